"""A clip that is added to an FBX file plays as it was solved, however the file builds its nodes."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from rigspace.character.clip import Property
from rigspace.formats.animation import NotInPlace
from rigspace.formats.fbx.document.objects import ObjectGraph
from rigspace.formats.fbx.nodes.tree import ModelTree
from rigspace.formats.fbx.reading import read_fbx
from rigspace.geometry import quaternions as quat
from rigspace.geometry.transforms import rotation_of
from rigspace.scene.files.opening import open_character
from rigspace.scene.read.armatures import read_skeleton
from rigspace.scene.write.rigs.bones import add_root_bone

from support.files.fbx_files import (
    IMPORTERS,
    Z_UP,
    Builder,
    Node,
    add_animation,
    body,
    child,
    curves_of,
    matrix,
    name_of,
    objects_of,
    parents_of,
    played_matrices,
    properties_of,
    skeleton_of,
    tumbling,
    write_fbx,
)

BONES = ("Hips", "Spine", "Arm", "Hand", "Leg", "Foot")
TURNED = {"Lcl Rotation": (10, 20, 30)}
PIVOTS = {
    "RotationPivot": (1, 2, 3),
    "RotationOffset": (-2, 1, 4),
    "ScalingPivot": (3, 1, -2),
    "ScalingOffset": (1, 1, 2),
}
ORIENTED = {"PreRotation": (20, -40, 70), "PostRotation": (5, 50, -30)}
CLOSE = 1e-5  # metres, or radians


def group(subclass="Null", scale=(1, 1, 1), name="Group", **properties):
    return [Node(name, None, (5, 40, 7), subclass, TURNED | {"Lcl Scaling": scale} | properties)]


def changed(nodes, **changes):
    return [replace(node, **changes.get(node.name, {})) for node in nodes]


def bound(nodes):
    """In another pose than their default."""
    for node in nodes:
        node.bind = (np.eye(4) if node.parent is None else nodes[node.parent].bind) @ matrix(node.offset, (10, 20, -15))
    return nodes


def written(folder, nodes, change=lambda animation: animation, **settings):
    target = write_fbx(folder / "target.fbx", nodes, **settings)
    animation = change(tumbling(skeleton_of(target)))
    assert add_animation(target, animation, folder / "out.fbx") == []
    return animation, folder / "out.fbx"


def assert_plays(path, animation, importer="python", turns=True):
    played = played_matrices(path, animation.skeleton.names, len(animation.motion), importer)
    assert np.abs(played[..., :3, 3] - animation.motion.positions).max() < CLOSE
    if turns:
        assert quat.angle(quat.relative(rotation_of(played), animation.motion.rotations)).max() < 10 * CLOSE


SKELETONS = {
    "joint orients": body(**{name: ORIENTED | TURNED | {"RotationOrder": i} for i, name in enumerate(BONES)}),
    "scaled group": body(group(scale=(2, 2, 2), **PIVOTS)),
    "mirrored group": body(group(scale=(-1, 1, 1))),
    "root as armature": body(group("Root")),
    "under a mesh": body(group("Mesh")),
    "no bones between bones": changed(body(), Spine={"subclass": "Null"}, Arm={"subclass": "Mesh"}),
    "another bind pose": bound(body(group())),
    "scaled since it was bound": bound(body(Spine={"Lcl Scaling": (2, 2, 2)})),
}


@pytest.mark.parametrize("importer", IMPORTERS)
@pytest.mark.parametrize("kind", SKELETONS)
def test_joints_play_as_solved_on_the_same_nodes(tmp_path, kind, importer):
    animation, output = written(tmp_path, SKELETONS[kind])

    assert_plays(output, animation, importer)
    assert repr(objects_of(output, b"Model")) == repr(objects_of(tmp_path / "target.fbx", b"Model"))
    assert parents_of(output) == parents_of(tmp_path / "target.fbx")
    assert [name for name, channel in curves_of(output) if channel == "Lcl Translation"] == ["Hips"]


@pytest.mark.parametrize("properties", [PIVOTS, ORIENTED | {"RotationActive": False, "RotationOrder": 3}])
def test_pivots_count_and_inactive_pre_rotations_do_not(tmp_path, properties):
    animation, output = written(tmp_path, body(**dict.fromkeys(BONES, TURNED | properties)))
    assert_plays(output, animation)


def test_axes_and_unit_are_the_files(tmp_path):
    animation, output = written(tmp_path, body(), axes=Z_UP, unit=2.54)
    assert_plays(output, animation)
    assert np.allclose(curves_of(output)["Hips", "Lcl Translation"][0], (0, 100, 3), atol=1e-4)


def test_a_mirrored_bone_starts_from_its_own_angles(tmp_path):
    _, output = written(tmp_path, body(Hips={"Lcl Scaling": (1, -1, 1)}, Arm=TURNED | {"Lcl Scaling": (-1, 1, 1)}))
    curves = curves_of(output)
    assert np.allclose(curves["Arm", "Lcl Rotation"][0], (10, 20, 30), atol=1e-3)
    assert [key for key in curves if key[1] != "Lcl Rotation"] == [("Hips", "Lcl Translation")]


@pytest.mark.parametrize(("inherit_type", "sizes"), [(0, (3, 1, 1)), (1, (1, 3, 1)), (2, (1, 1, 1))])
def test_a_parents_scale_reaches_its_child_as_the_inherit_type_says(tmp_path, inherit_type, sizes):
    """The child is turned by a quarter, so that its Y lies along the parent's stretched X."""
    nodes = body(Hips={"Lcl Scaling": (3, 1, 1)}, Leg={"InheritType": inherit_type, "Lcl Rotation": (0, 0, 90)})
    tree = ModelTree(ObjectGraph(read_fbx(write_fbx(tmp_path / "target.fbx", nodes, unit=100.0)).root))
    [leg] = [world for node, world in tree.in_world({}).items() if node and tree.name(node) == b"Leg"]
    assert np.allclose(np.linalg.norm(leg.linear, axis=0), sizes)
    assert np.allclose(leg.position, (27, -3, 94))


def test_angles_do_not_flip(tmp_path):
    nodes = body(**{name: ORIENTED | {"RotationOrder": i} for i, name in enumerate(BONES)})
    _, output = written(tmp_path, nodes, lambda animation: tumbling(animation.skeleton, 2000, reach=15))
    angles = np.hstack([values for (_, channel), values in curves_of(output).items() if channel == "Lcl Rotation"])
    assert np.ptp(angles, axis=0).max() > 720
    assert np.abs(np.diff(angles, axis=0)).max() < 90


def test_a_bone_that_rides_on_its_parent_gets_no_keys(tmp_path):
    def with_a_still_hand(animation):
        skeleton, motion = animation.skeleton, animation.motion
        hand, arm = skeleton.index("Hand"), skeleton.index("Arm")
        at_rest = quat.relative(skeleton.rotations[arm], skeleton.rotations[hand])
        motion.rotations[:, hand] = quat.multiply(motion.rotations[:, arm], at_rest)
        animation.keyed[hand] = False
        return animation

    _, output = written(tmp_path, body(Hand=TURNED), with_a_still_hand)
    assert {name for name, _ in curves_of(output)} == set(BONES) - {"Hand"}


def test_long_names_and_repeated_names_find_their_nodes(tmp_path):
    long, twin = {"name": "ä" * 40}, {"name": "Twin"}
    animation, output = written(tmp_path, changed(body(), Spine=twin, Leg=twin, Foot=twin, Arm=long, Hand=long))
    assert "Twin.002" in animation.skeleton.names
    assert_plays(output, animation)


def test_of_two_skeletons_with_the_same_names_the_one_that_was_read_gets_the_keys(tmp_path):
    first, second = body(group())[:-1], body(group(name="Other"))
    second = [node if node.parent is None else replace(node, parent=node.parent + len(first)) for node in second]
    _, output = written(tmp_path, first + second)
    assert len(curves_of(output)) == 7
    bpy.ops.wm.read_homefile(use_empty=True)
    IMPORTERS["python"](filepath=str(output))
    assert [thing.name for thing in bpy.data.objects if thing.animation_data] == ["Other"]


def test_a_skeleton_of_another_file_is_left_to_blender(tmp_path):
    other = skeleton_of(write_fbx(tmp_path / "other.fbx", changed(body(), Hand={"name": "Claw"})))
    with pytest.raises(NotInPlace, match="Claw"):
        add_animation(write_fbx(tmp_path / "target.fbx", body()), tumbling(other), tmp_path / "out.fbx")


def test_an_armature_that_an_old_take_carried_off_stays_at_its_default(tmp_path):
    def carried_off(animation):
        turn, old = quat.from_rotvec(np.array([0.3, 0.2, 2.5])), animation.skeleton
        positions = quat.rotate(turn, old.positions) + 1
        return tumbling(replace(old, positions=positions, rotations=quat.multiply(turn, old.rotations)))

    animation, output = written(tmp_path, bound(body(group("Root"))), carried_off)
    assert_plays(output, animation)


@pytest.mark.parametrize(("above", "carrier"), [((), "RootMotion"), (group("Root", (2, 2, 2), **PIVOTS), "Group")])
def test_travel_goes_on_the_node_that_carries_the_skeleton(tmp_path, above, carrier):
    travel = np.array([matrix((0, -0.2 * frame, 0), (0, 0, 25 * frame)) for frame in range(12)])
    animation, output = written(tmp_path, body(above), lambda animation: replace(animation, travel=travel))

    assert parents_of(output) == parents_of(tmp_path / "target.fbx") | {"Hips": carrier, carrier: None}
    positions = animation.motion.positions @ travel[:, :3, :3].swapaxes(1, 2) + travel[:, None, :3, 3]
    assert_plays(output, replace(animation, motion=replace(animation.motion, positions=positions)), turns=False)
    assert {(carrier, "Lcl Translation"), (carrier, "Lcl Rotation")} <= curves_of(output).keys()


@pytest.mark.parametrize("name", [None, "Group", "root"])
def test_a_new_root_bone_gets_a_node_unless_one_above_has_its_name(tmp_path, name):
    target = write_fbx(tmp_path / "target.fbx", bound(body(group("Root", name=name) if name else ())))
    armature = open_character(target)
    add_root_bone(armature, armature.matrix_world.translation)
    skeleton = read_skeleton(armature)
    skeleton.positions[0, 2] -= 0.3 if name == "Group" else 0
    animation, output = tumbling(skeleton), tmp_path / "out.fbx"

    add_animation(target, animation, output)

    assert parents_of(output) == parents_of(target) | {"Hips": "root", "root": "Group" if name == "Group" else None}
    assert_plays(output, animation, turns=False)
    default_poses = [played_matrices(path, BONES, 1, use_anim=False) for path in (target, output)]
    assert np.abs(default_poses[0] - default_poses[1]).max() < CLOSE
    [armature] = [thing for thing in bpy.data.objects if thing.pose]
    assert np.abs(read_skeleton(armature).positions[-6:] - skeleton.positions[-6:]).max() < CLOSE
    [pose] = objects_of(output, b"Pose")
    assert child(pose, b"NbPoseNodes").props == [len(parents_of(output))]


def test_a_scaled_bone_carries_its_children_once(tmp_path):
    scales = np.linspace(1, 0, 12)[:, None] * np.ones(3)

    def with_a_shrinking_leg(animation):
        leg, foot = (animation.motion.positions[:, animation.skeleton.index(name)] for name in ("Leg", "Foot"))
        foot[:] = leg + (foot - leg) * scales
        return replace(animation, properties={Property("scale", "Leg"): scales})

    animation, output = written(tmp_path, body(), with_a_shrinking_leg)

    assert_plays(output, animation, turns=False)
    assert np.allclose(curves_of(output)["Leg", "Lcl Scaling"], scales)
    assert np.allclose(curves_of(output)["Foot", "Lcl Translation"][:-1], (1, -85, -3), atol=1e-3)


@pytest.mark.parametrize("importer", IMPORTERS)
def test_shape_keys_and_custom_properties_get_curves(tmp_path, importer):
    file = Builder([*body(group()), Node("Face", None, subclass="Mesh")])
    file.add_triangle(file.models[-1], shape="Smile")
    target, ramp = file.write(tmp_path / "target.fbx"), np.linspace(0, 1, 12)[:, None]
    properties = {
        Property("curve", "OBJECT Face", "scale 0"): np.ones((12, 1)),
        Property("shape", "Face", "Smile"): ramp,
        Property("custom", "Hand", "grip"): 2 * ramp,
        Property("custom", "", "tint"): ramp * (1, 2, 3),
        Property("shape", "Face", "Frown"): ramp,
    }
    output = tmp_path / "out.fbx"

    [warning] = add_animation(target, replace(tumbling(skeleton_of(target)), properties=properties), output)

    assert "Frown" in warning
    assert np.allclose(curves_of(output)["Hand", "grip"], 2 * ramp)
    assert np.allclose(curves_of(output)["Group", "tint"], ramp * (1, 2, 3))
    played_matrices(output, BONES, 6, importer)
    assert bpy.data.objects["Face"].data.shape_keys.key_blocks[1].value == pytest.approx(5 / 11)
    assert bpy.data.objects["Group"].pose.bones["Hand"]["grip"] == 0


def test_only_the_limits_that_would_clamp_the_clip_are_switched_off(tmp_path):
    limits = {"RotationMin": (0, -400, 0), "RotationMax": (0, 400, 0)}
    limits |= dict.fromkeys(("RotationMinX", "RotationMaxX", "RotationMinY", "RotationMaxY"), True)
    target, output = write_fbx(tmp_path / "target.fbx", body(Leg=limits)), tmp_path / "out.fbx"

    [warning] = add_animation(target, tumbling(skeleton_of(target)), output)

    assert "'Leg'" in warning
    [leg] = [properties_of(model) for model in objects_of(output, b"Model") if name_of(model) == "Leg"]
    angles = curves_of(output)["Leg", "Lcl Rotation"][:, 0]
    assert [leg["RotationMinX"], leg["RotationMaxX"]] == [[angles.min() > -0.01], [angles.max() < 0.01]]
    assert leg["RotationMinY"] == leg["RotationMaxY"] == [1]
