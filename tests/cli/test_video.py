"""The real estimator on a painted walker: in the commands, and in the sidebar."""

import shutil
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest

from rigspace.character import RetargetError
from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.clips import walk
from rigspace.formats import load_clip
from rigspace.formats.options import ReadOptions
from rigspace.operators.bones.roles import inspected
from rigspace.operators.outcomes import asked_run
from rigspace.retarget.progress import complete
from rigspace.scene.retargeting import retarget_clips
from rigspace.scene.videos import after_preparing
from rigspace.video.capture import capture_video
from rigspace.video.estimator.networks import Crop, PoseNetworks
from rigspace.video.estimator.people import HUMAN, humanness
from rigspace.video.frames import Video, open_video, write_video

from support.filmed import camera_on, empty_room, limb_error, needs_pose_model, paint, travel_of, true_points
from support.films import camera_at, filmed
from support.rigs.creatures import quadruped, trot
from support.scenes import add, snapshot

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
FPS, SIZE = 20, (640, 480)
WALK = true_points(walk(AVERAGE, FPS, cycles=1))[:20]
CAMERA = camera_on(WALK, view=60, distance=3.6)
BYSTANDER = WALK[0] + CAMERA.to_world(np.array([1.9, 0, 5])) * (1, 1, 0) - WALK[0].mean(0) * (1, 1, 0)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A walker, and to the right of them someone who stands farther off."""
    needs_pose_model()
    path, room = tmp_path_factory.mktemp("clips") / "walk.mp4", paint(empty_room(), BYSTANDER, CAMERA, (40, 150, 70))
    write_video(path, (paint(room.copy(), pose, CAMERA) for pose in WALK), SIZE, FPS)
    return path


@pytest.fixture(scope="module")
def hero(tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    add(SHORT_WIDE)
    path = tmp_path_factory.mktemp("cast") / "hero.glb"
    bpy.ops.export_scene.gltf(filepath=str(path))
    return path


def test_the_largest_person_walks_onto_a_character(video, hero, capfd):
    assert run(["retarget", str(video), str(hero), "-o", "out.glb"]) == 0

    said, clip = capfd.readouterr().out, load_clip(video)
    assert "shows 2 people" in said and "number 1 from the left: pick another with --person" in said
    assert limb_error(clip, WALK) < 15 and travel_of(clip) == pytest.approx(np.ptp(WALK[:, 0, 1]), rel=0.3)
    result = load_clip("out.glb").motion
    assert (len(result), result.fps) == (len(WALK), FPS) and np.ptp(result.positions, axis=0).max() > 0.5


def test_another_person_can_be_picked(video, capfd):
    assert travel_of(load_clip(video, options=ReadOptions(person=2))) < 0.15
    assert run(["video", "show", str(video), "-o", "fit.mp4", "--person", "3"]) == 1
    assert "shows 2 people, so none is number 3" in capfd.readouterr().err and not any(Path().iterdir())


def test_the_overlay_has_the_skeleton_on_the_person(video):
    assert run(["video", "show", str(video), "-o", "fit.mp4"]) == 0

    before, after = (next(open_video(path).frames(only={19})).astype(int) for path in (video, Path("fit.mp4")))
    drawn = np.argwhere(np.abs(after - before).max(2)[60:-20] > 80)[:, ::-1] + (0, 60)
    gaps = np.linalg.norm(drawn[:, None] - CAMERA.project(WALK[19]), axis=-1)
    assert len(drawn) > 500 and np.median(gaps.min(0)) < 8


def test_a_video_is_never_written_over_itself(video, capfd):
    assert run(["video", "show", str(video), "-o", str(video)]) == 1
    assert "would be lost" in capfd.readouterr().err


def test_a_batch_takes_videos_and_says_which_show_nobody(video, hero, capfd):
    Path("takes").mkdir()
    shutil.copy(video, "takes")
    write_video(Path("takes/empty.mp4"), [empty_room()] * 2, SIZE, FPS)

    words = ["--sources", "takes", "--targets", str(hero), "-o", "set", "--overlays", "fits", "--jobs", "1"]
    assert run(["batch", *words]) == 1

    said = "".join(capfd.readouterr())
    assert "1 made" in said and "No person was found in 'empty.mp4'" in said
    assert [path.match("takes-walk-*.fit.mp4") for path in Path("fits").iterdir()] == [True]


def test_joints_that_are_imagined_count_for_far_less_than_a_person():
    needs_pose_model()
    networks, pixels = PoseNetworks(), CAMERA.project(WALK[0])
    walker = Crop(pixels.mean(0), np.array([0, -0.7 * np.ptp(pixels[:, 1])]))
    assert humanness(networks, paint(empty_room(), WALK[0], CAMERA), walker) > 1.5 * HUMAN
    dog = filmed(quadruped(), trot(quadruped())[:1], camera_at(30))[0]
    assert humanness(networks, dog, Crop(np.array([100.0, 75]), np.array([0.0, -70]))) < HUMAN / 1.5


def test_the_sidebar_takes_a_video(addon, video):
    addon.use_source_file, addon.source_file, addon.target = True, str(video), add(SHORT_WIDE)

    assert inspected(bpy.context, "SOURCE").findings
    assert bpy.ops.rigspace.retarget() == {"FINISHED"}
    assert bpy.ops.rigspace.show_fit(filepath=str(Path("fit.mp4").absolute())) == {"FINISHED"}

    assert addon.target.animation_data.action.name.startswith("walk on") and "2 people" in addon.warnings
    assert open_video(Path("fit.mp4")).count == len(WALK)


def test_watching_shows_its_progress_and_can_be_stopped(addon, video):
    addon.use_source_file, addon.source_file, addon.target = True, shutil.copy(video, Path.cwd()), add(SHORT_WIDE)
    before, asked = snapshot(), asked_run(bpy.context.scene)

    task = after_preparing(asked.source, retarget_clips(bpy.context, asked))
    shares = [next(task) for _ in range(8)]
    task.close()

    assert 0 < shares[-1] < 0.3 and snapshot() == before


def test_a_deer_is_no_person(video, shared_data, tmp_path):
    deer = open_video(shared_data / "videos" / "deer_guide.mp4")
    write_video(tmp_path / "deer.mp4", deer.frames(only={5}), deer.size, FPS)
    with pytest.raises(RetargetError, match="No person was found"):
        load_clip(tmp_path / "deer.mp4")


def test_a_picture_that_is_only_repeated_is_not_guessed(video, monkeypatch):
    """As the second field of each interlaced frame is."""
    whole = open_video(video)
    pictures = list(whole.frames(only=range(0, 8, 2)))
    monkeypatch.setattr(Video, "frames", lambda _, size, only: (pictures[number // 2] for number in sorted(only)))
    assert not complete(capture_video(replace(whole, times=whole.times[:7]))).guessed.any()


def test_a_real_man_stands_on_one_planted_foot(video, shared_data):
    clip = load_clip(shared_data / "videos" / "balance_cam03.mp4")
    left, right = (clip.motion.positions[20:65, clip.character.skeleton.names.index(f"toe.{side}")] for side in "LR")
    assert (
        clip.warnings == () and np.ptp(left, axis=0).max() < 0.03 and left[:, 2].max() < 0.05 < 0.3 < right[:, 2].max()
    )
