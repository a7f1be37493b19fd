"""Motion files in each command, and in the sidebar."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from rigspace.cli import batch
from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE
from rigspace.formats import load_clip
from rigspace.operators.settings import reading_of, unstated_by_source

from support.files.motion_files import LAYOUTS, body_model, demo_take, in_smpl_order, save
from support.measures import distance
from support.scenes import add

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
WALK = demo_take("walk", 10)


def saved(layout):
    return str(save(Path(layout), LAYOUTS[layout](WALK)))


def test_inspect_says_what_it_assumed(capfd):
    assert run(["inspect", saved("hmr4d_results.pt"), "--source-up", "Y"]) == 0
    said = capfd.readouterr().out
    assert "22 bones, no skin" in said and "so 30 was taken" in said and "up axis" not in said and "UNSURE" not in said


@pytest.mark.parametrize("kind", [".bvh", ".glb"])
def test_an_edit_writes_the_solved_skeleton(kind):
    assert run(["edit", "mirror", saved("joints.npy"), "--source-fps", "25", "-o", f"out{kind}"]) == 0
    clip = load_clip(f"out{kind}")
    assert clip.motion.fps == 25 and distance(in_smpl_order(clip)[:, 8], WALK.joints[:, 7] * (-1, 1, 1)).max() < 0.02


def test_an_edit_writes_the_body_model_s_skin():
    model = str(save(Path("model.npz"), body_model()))
    assert run(["edit", "mirror", saved("amass.npz"), "--body-model", model, "-o", "out.glb"]) == 0
    assert len(load_clip("out.glb").character.skin.triangles) == len(body_model()["f"])


def test_a_motion_file_is_no_target(capfd):
    assert run(["retarget", saved("joints.npy"), saved("amass.npz"), "-o", "out.glb"]) == 1
    assert "'amass.npz' holds a motion and no character" in capfd.readouterr().err


def test_a_batch_passes_over_what_lies_beside_the_clips(capfd, monkeypatch):
    clips = [saved(layout) for layout in ("amass.npz", "points.csv", "vectors.npy")]
    others = {"shape.npz": {"betas": np.ones(16)}, "Mean.npy": np.ones(263), "index.csv": "id,x\n", "bbx.pt": {"a": 1}}
    others["old.npz"] = LAYOUTS["points.npz"](WALK) | {"format": "rigspace-motion"}
    for name, content in (others | {"cut_off.npz": "PK", "hero.bvh": ""}).items():
        save(Path(name), content)
    found = []
    monkeypatch.setattr(batch, "run_batch", lambda *inputs: found.extend(inputs[:2]) or [])
    run(["batch", "--sources", ".", "Mean.npy", "--targets", ".", "-o", "out"])
    sources, targets = ({each.path.name for each in side} for side in found)
    assert sources == {*clips, "cut_off.npz", "hero.bvh", "Mean.npy"} and targets == {"hero.bvh"}
    assert "Passed over 5 files" in capfd.readouterr().err


def test_the_sidebar_has_the_settings_that_a_file_needs(addon):
    addon.use_source_file, addon.source_file, addon.source_fps, addon.source_up = True, "walk.fbx", 10, "y"
    assert unstated_by_source(addon) == ("character",) and reading_of(addon).fps is None
    addon.source_file, addon.target = str(Path(saved("joints.npy")).absolute()), add(AVERAGE)
    assert bpy.ops.rigspace.retarget() == {"FINISHED"} and "states no" not in addon.warnings
    first, last = addon.target.animation_data.action.frame_range
    assert (last - first) / bpy.context.scene.render.fps == pytest.approx((len(WALK.joints) - 1) / 10, abs=0.05)
