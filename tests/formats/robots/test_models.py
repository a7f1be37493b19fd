"""Reading an MJCF or a URDF, as makers really ship them."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from rigspace.character import RetargetError
from rigspace.formats import ReadOptions
from rigspace.formats.robots.documents import side_files
from rigspace.formats.robots.reading import load_robot
from rigspace.retarget.robots.fitting import fit_robot

from support.robots import cube_as_text_stl, links, mjcf, urdf

pytest.importorskip("mujoco", reason="needs the robot extra")


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def assert_alike(robot, other):
    """But for where the model stands."""
    assert robot.hinges.names == other.hinges.names and robot.bodies.names == other.bodies.names
    shift = other.bodies.positions[0] - robot.bodies.positions[0]
    assert robot.hinges.anchors + shift == pytest.approx(other.hinges.anchors, abs=1e-6)
    assert robot.hinges.ranges == pytest.approx(other.hinges.ranges)
    for own, theirs in zip(robot.geoms, other.geoms, strict=True):
        for end in (np.min, np.max):
            assert end(own.vertices, 0) + shift == pytest.approx(end(theirs.vertices, 0), abs=1e-6)


@pytest.fixture
def plain(tmp_path):
    return load_robot(written(tmp_path / "plain.xml", mjcf(links())))


@pytest.mark.parametrize(
    "named",
    [
        "package://small_description/meshes/cube.stl",
        "../meshes/cube.stl",
        r"C:\robots\meshes\cube.stl",
        "../meshes/cube.dae",
    ],
)
def test_a_urdf_finds_its_meshes_and_is_the_same_robot(tmp_path, plain, named):
    cube = written(tmp_path / "renamed" / "meshes" / "cube.stl", cube_as_text_stl())
    model = written(tmp_path / "renamed" / "urdf" / "small.urdf", urdf(links(), mesh=named))

    assert_alike(load_robot(model), plain)
    assert [each.resolve() for each in side_files(model)] == [cube.resolve()]


def collada_cube(place="0 0 0"):
    """In centimetres, and said to have Y up."""
    corners = " ".join(re.findall(r"vertex (.*)", cube_as_text_stl()))
    mesh = f"""<source id="p"><float_array id="a" count="108">{corners}</float_array><technique_common>
        <accessor source="#a" count="36" stride="3">{"".join(f'<param name="{x}" type="float"/>' for x in "XYZ")}
        </accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <triangles count="12"><input semantic="VERTEX" source="#v" offset="0"/><p>{" ".join(map(str, range(36)))}</p>
        </triangles>"""
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">
        <asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
        <library_geometries><geometry id="g"><mesh>{mesh}</mesh></geometry></library_geometries>
        <library_visual_scenes><visual_scene id="s"><node><scale>100 100 100</scale><translate>{place}</translate>
        <instance_geometry url="#g"/></node>
        </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@pytest.mark.parametrize(("place", "is_turned"), [("0 0 5", False), ("0 5 0", True)])
def test_the_up_axis_of_collada_meshes_is_heeded_only_if_that_puts_them_on_their_links(
    tmp_path, plain, place, is_turned
):
    written(tmp_path / "cube.dae", collada_cube(place))
    model = ElementTree.fromstring(urdf(links(), mesh="cube.dae"))
    for shape in model.iter("collision"):  # so it expects a cube that is 5 up along Z
        x, y, z = map(float, shape.find("origin").get("xyz").split())
        height = float(shape.find("geometry/mesh").get("scale").split()[2])
        shape.find("origin").set("xyz", f"{x} {y} {z - 5 * height}")

    robot = load_robot(written(tmp_path / "small.urdf", ElementTree.tostring(model, "unicode")))

    assert_alike(robot, plain)
    assert ["up axis" in each for each in robot.warnings] == [True] * is_turned


def test_a_collada_mesh_is_read_in_its_own_unit(tmp_path, plain):
    written(tmp_path / "cube.dae", collada_cube())

    assert_alike(load_robot(written(tmp_path / "small.urdf", urdf(links(), mesh="cube.dae"))), plain)


def test_a_floating_base_a_flat_mesh_and_impossible_inertias_are_taken(tmp_path, plain):
    written(tmp_path / "flat.obj", "v 0 0 0\nv .01 0 0\nv .01 .01 0\nv 0 .01 0\nf 1 2 3\nf 1 3 4\n")
    logo = '<collision><geometry><mesh filename="flat.obj"/></geometry></collision>'
    base = '<link name="odom"/><joint name="f" type="floating"><parent link="odom"/><child link="pelvis"/></joint>'
    text = (
        urdf(links())
        .replace('ixx="0.01"', 'ixx="-1"')
        .replace('<link name="pelvis">', f'{base}<link name="pelvis">{logo}')
    )

    robot = load_robot(written(tmp_path / "small.urdf", text))

    assert robot.bodies.names == plain.bodies.names and robot.bodies.masses == pytest.approx(plain.bodies.masses)
    assert len(robot.geoms) == len(plain.geoms) + 1 and all(geom.collides for geom in robot.geoms)
    assert fit_robot(robot).anatomy.leg_length == pytest.approx(0.6, abs=0.001)


@pytest.mark.parametrize(
    ("kind", "halves"),
    [
        ("sphere", (1, 1, 1)),
        ("ellipsoid", (1, 2, 3)),
        ("capsule", (1, 1, 3)),
        ("cylinder", (1, 1, 2)),
        ("box", (1, 2, 3)),
    ],
)
def test_each_primitive_has_its_size(tmp_path, kind, halves):
    text = f'<mujoco><worldbody><body><joint/><geom type="{kind}" size="1 2 3"/></body></worldbody></mujoco>'
    [geom] = load_robot(written(tmp_path / "a.xml", text)).geoms

    assert geom.vertices.max(0) == pytest.approx(halves) and geom.vertices.min(0) == pytest.approx(np.negative(halves))
    assert (np.linalg.det(geom.vertices[geom.triangles]) > 0).all()  # they face outwards


def test_a_scene_gives_its_robot_without_the_floor_the_props_or_any_plugin(tmp_path, plain, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plugins = """<extension><plugin plugin="nobody.has.this"><instance name="i"/></plugin></extension>
        <asset><mesh name="gear"><plugin instance="i"/></mesh><texture name="t" type="2d" file="gone.png"/></asset>
        <actuator><plugin joint="left_knee_joint" plugin="nobody.has.this"/></actuator>"""
    written(tmp_path / "parts" / "small.xml", mjcf(links(), free=False, more=plugins))
    things = """<geom type="plane" size="5 5 .1"/><geom type="sdf" mesh="gear"><plugin instance="i"/></geom>
        <body pos="2 0 1"><freejoint/><geom size=".1"/></body>"""
    scene = f'<mujoco><worldbody>{things}</worldbody><include file="parts/small.xml"/></mujoco>'

    assert_alike(load_robot(written(tmp_path / "scene.xml", scene)), plain)
    assert not list(tmp_path.glob("*.TXT"))


def test_a_scene_may_attach_its_robot(tmp_path, plain):
    written(tmp_path / "cube.stl", cube_as_text_stl())
    text = mjcf(links(), more='<asset><mesh file="cube.stl" scale=".01 .01 .01"/></asset>')
    written(tmp_path / "small.xml", text.replace("<freejoint />", '<freejoint /><geom type="mesh" mesh="cube"/>'))
    scene = """<mujoco><asset><model name="small" file="small.xml"/></asset>
        <worldbody><attach model="small" body="pelvis" prefix="a/"/></worldbody></mujoco>"""

    robot = load_robot(written(tmp_path / "scene.xml", scene))

    assert robot.hinges.names == tuple(f"a/{name}" for name in plain.hinges.names)
    assert len(robot.geoms) == len(plain.geoms) + 1


def test_speeds_come_from_the_user_then_the_urdf_beside_it_and_are_else_assumed(tmp_path, plain):
    assert set(plain.hinges.speeds) == {12} and "12 rad/s" in plain.warnings[0]
    written(tmp_path / "plain.urdf", urdf(links(), speed=30))
    beside = load_robot(tmp_path / "plain.xml")
    assert set(beside.hinges.speeds) == {30} and not beside.warnings
    scene = written(tmp_path / "scene.xml", '<mujoco><include file="plain.xml"/></mujoco>')
    assert set(load_robot(scene).hinges.speeds) == {30}

    hinges = load_robot(tmp_path / "plain.xml", ReadOptions(joint_speeds=(("*KNEE*", 5),))).hinges

    assert {name for name, speed in zip(hinges.names, hinges.speeds, strict=True) if speed == 5} == {
        "left_knee_joint",
        "right_knee_joint",
    }
    with pytest.raises(RetargetError, match="no joint like 'tail'"):
        load_robot(tmp_path / "plain.xml", ReadOptions(joint_speeds=(("tail", 5),)))


@pytest.mark.parametrize("speed", [0, 50000])
def test_a_speed_of_zero_or_one_that_no_joint_has_is_one_that_nobody_filled_in(tmp_path, speed):
    assert set(load_robot(written(tmp_path / "small.urdf", urdf(links(), speed=speed))).hinges.speeds) == {12}


def test_a_urdfs_mimic_joint_follows(tmp_path):
    child = '<child link="waist_roll" />'
    text = urdf(links()).replace(child, child + '<mimic joint="waist_yaw_joint" multiplier="0.1" offset="0.02"/>')
    robot = load_robot(written(tmp_path / "small.urdf", text))

    angles = robot.with_mimics(np.ones((1, len(robot.hinges))))[0]

    assert angles[robot.hinges.names.index("waist_roll_joint")] == pytest.approx(0.12)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.urdf", urdf(links(), mesh="package://x/gone.stl"), "meshes that are missing.*gone.stl"),
        ("a.urdf", urdf(links(), mesh="only.ply"), "cannot be read, such as 'only.ply'"),
        ("a.urdf", urdf(links(), mesh="empty.dae"), "no COLLADA mesh"),
        ("a.urdf", urdf(links(), mesh="pointer.stl"), "Git LFS"),
        ("a.urdf", '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:leg/></robot>', "run xacro"),
        ("a.xml", '<mujoco><include file="a.xml"/></mujoco>', "includes itself"),
        ("a.xml", '<mujoco><include file="gone.xml"/></mujoco>', "includes 'gone.xml', which is missing"),
        ("a.xml", mjcf(links())[:500], "no valid XML"),
        ("a.xml", "<package/>", "no robot model"),
        ("a.xml", "<mujoco/>", "no hinge joints"),
        ("a.xml", mjcf(links()).replace('type="box"', 'type="blob"'), "MuJoCo cannot read"),
    ],
    ids=range(11),
)
def test_a_model_that_cannot_be_read_says_why(tmp_path, name, text, cause):
    written(tmp_path / "only.ply", "ply")
    written(tmp_path / "empty.dae", "<COLLADA/>")
    written(tmp_path / "pointer.stl", "version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(RetargetError, match=cause):
        load_robot(written(tmp_path / name, text))


def test_without_mujoco_it_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(RetargetError, match=r"\.\[robot\]"):
        load_robot(written(tmp_path / "small.xml", mjcf(links())))


def test_a_tendon_that_runs_through_space_is_ignored(tmp_path):
    tendon = '<tendon><spatial name="cable" range="0 1"><site site="a"/><site site="b"/></spatial></tendon>'
    text = mjcf(links(), more=tendon + '<equality><tendon tendon1="cable"/></equality>')

    assert not load_robot(written(tmp_path / "small.xml", text)).tendons
