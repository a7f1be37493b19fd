"""A target with no root bone gets one on request, in whatever is written."""

import numpy as np
import pytest

from rigspace.batch.jobs import import_export
from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE
from rigspace.demo.gait import walk
from rigspace.demo.mannequins import mannequin
from rigspace.formats import load_clip
from rigspace.formats.bvh.writing import write_bvh

from support.files.gltf_sample import NAMES, Sample
from support.measures import distance


@pytest.fixture
def source(tmp_path):
    write_bvh(mannequin(AVERAGE).skeleton, walk(AVERAGE, cycles=1), tmp_path / "walk.bvh")
    return tmp_path / "walk.bvh"


def with_origin_at_hips(path):
    sample = Sample()
    nodes = sample.document["nodes"]
    next(node for node in nodes if node["name"] == "Rig")["translation"] = [0, 0.9, 0]
    next(node for node in nodes if node["name"] == NAMES["hips"])["translation"][1] -= 90
    return sample.save(path)


def written(output, *words, action=None):
    assert run([*map(str, words), "-o", str(output)]) == 0
    return load_clip(output, action)


@pytest.mark.parametrize("suffix", [".glb", ".bvh"])
def test_it_is_on_the_floor_though_the_origin_is_at_the_hips(source, tmp_path, suffix):
    target = with_origin_at_hips(tmp_path / "biped.glb")
    plain = written(tmp_path / "plain.glb", "retarget", source, target, "--no-body")
    assert abs(plain.motion.positions[..., 2].min()) < 0.05  # though it is the same skeleton, and the BVH's rests sunk
    edited = written(tmp_path / f"edited{suffix}", "edit", "root", tmp_path / "plain.glb")
    retargeted = written(tmp_path / f"rooted{suffix}", "retarget", source, target, "--no-body", "--root", "bone")
    for clip in (edited, retargeted):
        root = clip.motion.positions[:, 0]
        assert clip.character.skeleton.names[0] == "root" and np.abs(clip.character.skeleton.positions[0]).max() < 1e-5
        assert np.abs(root[:, 2]).max() < 1e-5 and distance(root[0], root[-1]) > 1
        assert distance(clip.motion.positions[:, 1:], plain.motion.positions).max() < 1e-3


def test_the_targets_own_clips_play_as_before_under_it(source, tmp_path):
    walking = tmp_path / "walking.glb"
    before = written(walking, "retarget", source, with_origin_at_hips(tmp_path / "biped.glb"), "--no-body")
    words = ["retarget", source.rename(tmp_path / "new.bvh"), walking, "--no-body", "--root", "bone", "--keep-clips"]
    after = written(tmp_path / "both.glb", *words, action="walk")
    assert distance(after.motion.positions[:, 1:], before.motion.positions).max() < 1e-5
    assert distance(after.character.skin.vertices, before.character.skin.vertices).max() < 1e-5


def test_a_dataset_has_it_in_its_character(tmp_path):
    settings = {"bone_map": None, "kind": "npz", "mode": "rig", "reading": {}, "writing": {}}
    files = import_export.read_target(Sample().save(tmp_path / "a.glb"), tmp_path, settings, "bone")
    with np.load(files["arrays"]) as arrays:
        assert arrays["names"][0] == "root" and arrays["roles"][1] == "hips"
