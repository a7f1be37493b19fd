"""`retarget`, `inspect` and `batch` with a robot as the target, from files to files."""

import csv
import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from rigspace.cli.main import run
from rigspace.formats import load_clip

from support.batches.library import pairs_in
from support.files.motion_files import amass, demo_take, save
from support.robots import Played, cube_as_text_stl, links, mjcf, urdf

pytest.importorskip("mujoco", reason="needs the robot extra")

# As the Unitree H1's has, with a hinge that is no part of the robot.
MODEL = mjcf(links(), more='<worldbody><body pos="0 0 20"><joint name="unused"/><geom size=".01"/></body></worldbody>')


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, take = tmp_path_factory.mktemp("robots"), amass(demo_take("walk", 60))
    (folder / "robots" / "meshes").mkdir(parents=True)
    (folder / "robots" / "small.xml").write_text(MODEL)
    (folder / "robots" / "small.urdf").write_text(urdf(links()))
    (folder / "robots" / "scene.xml").write_text('<mujoco><include file="small.xml"/></mujoco>')
    (folder / "robots" / "package.xml").write_text("<package/>")
    (folder / "robots" / "notes.xml").write_text("<notes>a & b")
    (folder / "robots" / "other.urdf").write_text(urdf(links(), mesh="meshes/cube.stl"))
    (folder / "robots" / "meshes" / "cube.stl").write_text(cube_as_text_stl())
    save(folder / "walk.npz", take | {"poses": take["poses"][:41], "trans": take["trans"][:41]})
    return folder


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def retarget(output, *more, robot="robots/small.xml"):
    return run(["retarget", "walk.npz", robot, "-o", str(output), *more])


@pytest.fixture(scope="module")
def rows(folder):
    assert (
        run(["retarget", str(folder / "walk.npz"), str(folder / "robots/small.xml"), "-o", str(folder / "a.csv")]) == 0
    )
    return np.loadtxt(folder / "a.csv", delimiter=",")


def test_the_csv_has_30_rows_a_second_and_a_column_for_every_hinge(rows):
    assert rows.shape == (21, 7 + 30) and not rows[:, -1].any()
    assert rows[:, 6].min() > 0.95  # upright and facing +X, as xyzw


def test_the_urdf_gives_the_motion_of_the_mjcf(rows):
    assert retarget("b.csv", robot="robots/other.urdf") == 0
    assert np.loadtxt("b.csv", delimiter=",") == pytest.approx(rows[:, :-1], abs=0.005)


def test_the_npz_has_the_poses_that_mujoco_finds_and_their_velocities(rows):
    assert retarget("a.npz", "--report", "a.json") == 0
    file, played = np.load("a.npz"), Played(MODEL, rows)

    assert (file["format"], file["version"], file["fps"]) == ("rigspace-robot-motion", 1, 30)
    assert list(file["joint_names"]) == [played.model.joint(i).name for i in range(1, 31)]
    assert file["joint_pos"] == pytest.approx(rows[:, 7:], abs=1e-5)
    bodies = [played.model.body(name).id for name in file["body_names"]]
    assert file["body_pos_w"] == pytest.approx(played.places[:, bodies], abs=1e-5)
    assert np.abs((file["body_quat_w"] * played.rotations[:, bodies]).sum(-1)) == pytest.approx(1, abs=1e-5)
    assert file["body_lin_vel_w"] == pytest.approx(np.gradient(played.places[:, bodies], axis=0) * 30, abs=1e-3)
    thigh, shin = (list(file["body_names"]).index(name) for name in ("left_hip_yaw", "left_knee"))
    bending = file["body_ang_vel_w"][:, shin, 1] - file["body_ang_vel_w"][:, thigh, 1]
    assert bending == pytest.approx(file["joint_vel"][:, list(file["joint_names"]).index("left_knee_joint")], abs=0.1)
    planted = file["contacts"][:, list(file["contact_names"]).index("foot.L")]
    assert planted.any() and played.sole("left_ankle_roll")[planted, :, 2].min(1).max() < 0.005
    report = json.loads(Path("a.json").read_text())
    assert report["figures"]["foot_slide"]["mean"] < 1.5 and {"limits", "joints_at_limit"} <= report.keys()


def test_the_glb_and_the_blend_show_the_robot_moving(rows):
    played = Played(MODEL, rows)
    assert retarget("a.glb") == retarget("a.blend") == 0
    clip = load_clip(Path("a.glb"))
    elbow = clip.motion.positions[:, clip.character.skeleton.index("left_elbow")]
    assert elbow == pytest.approx(played.place("left_elbow"), abs=1e-4)

    bpy.ops.wm.open_mainfile(filepath=str(Path("a.blend").absolute()))
    scene = bpy.context.scene
    scene.frame_set(scene.frame_end)
    [skin] = [
        each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in scene.objects if each.type == "MESH"
    ]
    shown, corners = np.array([skin.matrix_world @ each.co for each in skin.data.vertices]), played.corners[-1, :-1]
    assert (scene.frame_end, scene.render.fps) == (20, 30)
    assert [shown.min(0), shown.max(0)] == pytest.approx(np.array([corners.min((0, 1)), corners.max((0, 1))]), abs=1e-3)


def test_the_rate_and_the_speeds_can_be_given(capsys):
    assert retarget("c.csv", "--fps", "50", "--joint-speed", "robots/other.urdf", "--joint-speed", "*knee*=1") == 0
    played = Played(MODEL, np.loadtxt("c.csv", delimiter=","))

    assert len(played.angles) == 34 and np.abs(np.diff(played.angle("left_knee"))).max() * 50 <= 1
    assert "At its speed limit: left_knee_joint, at frames" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["x.fbx"], "use .csv, .npz, .glb or .blend"),
        (["walk.npz"], "would be lost"),
        (["x.csv", "--mode", "bones"], "Bones mode"),
        (["x.csv", "--root", "in-place"], "its own root"),
        (["x.csv", "--ground", "robots/meshes/cube.stl"], "level floor only"),
        (["x.csv", "--reduce-keys"], "every frame"),
    ],
)
def test_what_a_robot_cannot_take_is_refused(words, cause, capsys):
    assert retarget(*words) == 1 and cause in capsys.readouterr().err
    assert not list(Path().glob("x.*"))


def test_inspect_shows_the_parts_and_writes_a_map_that_corrects_them(capsys):
    assert run(["inspect", "robots/small.xml", "-o", "map.json"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "foot.L left_ankle_roll by its shape its sole is 18.0 by 7.0 cm, 6.0 cm under the ankle" in shown
    assert "7 waist_yaw_joint waist" in shown and "36 unused rests" in shown

    Path("map.json").write_text(Path("map.json").read_text().replace('"left_wrist_2"', "null"))
    assert retarget("d.csv", "--target-map", "map.json") == 0
    played = Played(MODEL, np.loadtxt("d.csv", delimiter=","))
    assert not played.angle("left_wrist_0").any() and played.angle("right_wrist_0").any()


def test_a_batch_takes_a_folder_of_robots_and_indexes_their_figures(rows, folder, capsys):
    words = ["batch", "--sources", "walk.npz", "--targets", "robots", "-o", "set", "--jobs", "1"]
    assert run(words) == 0

    assert sorted(pairs_in(folder / "set")) == ["motions/other/walk.csv", "motions/small/walk.csv"]
    assert Path("set/motions/small/walk.csv").read_bytes() == Path("a.csv").read_bytes()
    with Path("set/index.csv").open(encoding="utf-8-sig") as file:
        assert all(float(row["foot_slide_mean"]) < 1.5 and row["slowed_by"] == "1.0" for row in csv.DictReader(file))
    page = Path("set/report.html").read_text()
    assert "Self-collision" in page and "Buried arms" not in page and "data:image/svg" in page
    assert run(words) == 0 and "0 made, 2 up to date" in capsys.readouterr().out
