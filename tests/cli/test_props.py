"""Props from files to files: in edits, in sets, in `batch`, and with partners who each get a file."""

import bpy
import numpy as np
import pytest

from rigspace.character.props import hands_of
from rigspace.character.roles.biped import find_roles
from rigspace.cli.main import run
from rigspace.demo.builds import SHORT_WIDE
from rigspace.formats import load_clip
from rigspace.formats.options import READ_DEFAULTS
from rigspace.scene.files import opening

from support.encounters import FPS, add_performer, handing_over, off_hands, short_lift, staff_drill
from support.files.character_files import save_scene
from support.scenes import add


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("props")
    giver, taker = (each.cut(slice(16, 33)) for each in handing_over())
    clips = {"lift": short_lift(), "drill": staff_drill().cut(slice(3)), "giver": giver, "taker": taker}
    for name, clip in clips.items():
        opening.empty_scene()
        add_performer(clip, "parented" if name == "drill" else "keyed")
        save_scene(folder / f"{name}.glb")
    opening.empty_scene()
    bpy.context.scene.render.fps = FPS
    add(SHORT_WIDE)
    for suffix in (".glb", ".fbx"):
        save_scene(folder / f"wide{suffix}")
    return folder


def command(*words):
    assert run([str(each) for each in words]) == 0


def read(path):
    return load_clip(path) if path.suffix == ".glb" else opening.open_clip(path)


def wrists_off(clip):
    """(F,) how far the farther wrist is from the middle of its only prop."""
    [prop] = clip.props
    return off_hands(clip.motion.positions[:, hands_of(find_roles(clip.character))], prop.positions)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_box_that_is_picked_up_is_mirrored_with_the_hands(folder, tmp_path, suffix):
    lift, output = tmp_path / f"lift{suffix}", tmp_path / f"out{suffix}"
    command("retarget", folder / "lift.glb", folder / f"wide{suffix}", "-o", lift, "--no-body")
    command("edit", "mirror", lift, "-o", output)

    before, after = read(lift), read(output)
    assert before.props[0].positions[-1, 0] > 0.05 and np.ptp(wrists_off(before)) > 0.1  # it is let go
    assert after.props[0].positions == pytest.approx(before.props[0].positions * [-1, 1, 1], abs=0.005)
    assert wrists_off(after) == pytest.approx(wrists_off(before), abs=0.005)


@pytest.mark.parametrize("target", ["wide.fbx", "wide.glb"])
def test_a_prop_of_an_fbx_set_is_shown_only_in_its_own_clip(folder, tmp_path, target):
    output = tmp_path / "set.fbx"
    command("retarget", folder / "drill.glb", folder / "giver.glb", folder / target, "-o", output, "--no-body")

    shown = [[prop.name for prop in clip.read().props] for clip in opening.list_clips(output, READ_DEFAULTS)]
    assert sorted(shown) == [["Box"], ["Staff"]]


def test_batch_carries_a_prop_as_the_command_does(folder, tmp_path):
    source, target = folder / "drill.glb", folder / "wide.glb"
    command("batch", "--sources", source, "--targets", target, "-o", tmp_path / "out", "--format", "glb", "--jobs", 1)
    command("retarget", source, target, "-o", tmp_path / "one.glb")

    [made], [alone] = (load_clip(each).props for each in (*tmp_path.glob("out/**/*.glb"), tmp_path / "one.glb"))
    assert made.name == "Staff" and np.allclose(made.matrices, alone.matrices, atol=1e-5)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_box_that_is_handed_over_is_in_one_of_the_separate_files(folder, tmp_path, suffix):
    pairs = [each for name in ("giver", "taker") for each in (folder / f"{name}.glb", folder / f"wide{suffix}")]
    command("together", *pairs, "-o", tmp_path / f"out{suffix}", "--separate", "--no-body")

    clips = [read(each) for each in tmp_path.iterdir()]
    [[box]] = [clip.props for clip in clips if clip.props]
    assert len(clips) == 2
    for frame in (0, -1):  # it starts in the hand of one, and ends in the other's
        wrists = np.concatenate([clip.motion.positions[frame, hands_of(find_roles(clip.character))] for clip in clips])
        assert np.linalg.norm(wrists - box.positions[frame], axis=1).min() < 0.3
