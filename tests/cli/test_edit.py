"""`rigspace edit`, and the flags that `rigspace retarget` shares with it."""

import re
from pathlib import Path

import bpy
import numpy as np
import pytest

from rigspace.character.bone_maps.matching import find_bone
from rigspace.cli.main import run
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import bone_names
from rigspace.scene.files import opening, saving

from support.measures import distance
from support.scenes import key, walker

NAMES = bone_names(AVERAGE)


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    opening.empty_scene()
    armature = walker()
    key(armature, AVERAGE, clips.walk(AVERAGE, 42, cycles=1), "Slow")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "walks.blend"))
    saving.save_character(armature, folder / "slow.bvh")
    return folder / "walks.blend"


def bone_of(path, role):
    clip = opening.open_clip(path)
    return clip.motion.positions[:, clip.character.skeleton.index(find_bone(NAMES.get(role, role), clip.character))]


def test_each_verb_runs_from_the_command_line(walks, tmp_path):
    def edited(verb, *words, kind=".blend", role="hips"):
        assert run(["edit", verb, str(walks), "-o", str(tmp_path / f"{verb}{kind}"), *words]) == 0
        return bone_of(tmp_path / f"{verb}{kind}", role)

    hips = bone_of(walks, "hips")
    assert (edited("adjust", "--pin", "hips@20..22+=0,0,-0.1") - hips)[[0, 20], 2] == pytest.approx(
        [0, -0.1], abs=0.003
    )
    assert len(edited("blend", "--action", "Walk", "--action", "Slow", "--weight", "0.25")) == 34
    assert len(edited("join", "--action", "Walk", "--action", "Slow", "--sequence", "Slow", "1", "2")) > 85
    assert len(edited("loop", "--range", "1", "43")) == 43
    assert distance(edited("mirror", kind=".bvh"), hips * [-1, 1, 1]).max() < 1e-3
    assert distance(edited("root", role="root")[-1], hips[-1] - hips[0]) < 1e-3  # it gets a root bone
    for kind in (".glb", ".fbx"):
        assert distance(edited("root", "--to", "object", kind=kind), hips).max() < 1e-3


def test_a_join_tells_only_frames_that_its_clips_have(walks, tmp_path, capfd):
    slow = str(walks.with_name("slow.bvh"))
    assert run(["edit", "join", slow, slow, "-o", str(tmp_path / "twice.bvh")]) == 0
    told = re.findall(r"show '(.+)' from (\d+)(?:, round its loop,)? to (\d+)", capfd.readouterr().out)
    assert [name for name, *_ in told] == ["slow (1)", "slow (2)"]
    assert max(int(frame) for _, *frames in told for frame in frames) < len(bone_of(Path(slow), "hips"))


def test_a_pin_takes_a_rotation_in_degrees_with_or_without_a_place(walks, tmp_path):
    pins = ["--pin", "hand.R@10=-0.4,-0.7,1.1:rot=0,0,-90", "--pin", "hand.L@20:rot+=0,0,30"]
    output = tmp_path / "out.glb"
    assert run(["edit", "adjust", str(walks), *pins, "-o", str(output)]) == 0

    def fingers(path, side):
        return bone_of(path, f"middle.{side}") - bone_of(path, f"hand.{side}")

    assert fingers(output, "R")[9, 0] < -0.98 * distance(fingers(output, "R")[9], 0)
    before, after = (complex(*fingers(path, "L")[19, :2]) for path in (walks, output))
    assert np.angle(after / before, deg=True) == pytest.approx(30, abs=0.5)


def test_the_retarget_command_takes_pins_and_root_motion(walks, tmp_path):
    words = ["--root", "in-place", "--pin", "hips@20+=0,0,-0.1", "--no-body", "-o", str(tmp_path / "out.bvh")]
    assert run(["retarget", str(walks), str(walks), *words]) == 0
    hips = bone_of(tmp_path / "out.bvh", "hips")
    assert np.ptp(hips[:, 1]) < 0.1 and hips[19, 2] < hips[0, 2] - 0.08


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        (["adjust", "--pin", "hips=1"], 2, "is no pin"),
        (["adjust", "--pin", "hips@5:rot=1,2"], 2, "is no pin"),
        (["adjust", "--pin", "hips@500=0,0,1"], 1, "move it in"),
        (["blend"], 1, "takes 2 clips"),
        (["join", "--sequence", "1", "Run"], 1, "no clip 'Run'"),
        (["root", "--to", "object"], 1, "cannot hold an object's travel"),
    ],
)
def test_the_command_refuses_in_a_sentence_and_writes_nothing(walks, tmp_path, capsys, words, status, reason):
    assert (
        run(["edit", words[0], str(walks.with_name("slow.bvh")), "-o", str(tmp_path / "out.bvh"), *words[1:]]) == status
    )
    assert reason in capsys.readouterr().err and not list(tmp_path.iterdir())
