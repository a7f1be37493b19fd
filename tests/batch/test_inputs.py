"""Finding a batch's inputs, naming them, and telling how long they will take."""

import io
import json
from pathlib import Path

import pytest

from rigspace.batch.inputs import find_inputs
from rigspace.batch.jobs.robots.targets import find_targets
from rigspace.batch.progress import OVERHEAD, Progress, printable

from support.batches.folders import OUT, planned, write

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def labels(*words):
    return [each.label for each in find_inputs(list(words), None, OUT)]


def test_names_never_collide_and_never_change_hands():
    write("a/walk.bvh", "a/Walk.fbx", "a/walk!.glb", "b/walk.bvh", "a/x/y.bvh", "a/x_y.bvh")
    first = planned("b")
    both = planned("a", "b")
    assert first == {"b/walk.bvh": "walk"} and len({name.lower() for name in both.values()}) == 6
    assert planned("b") | planned("a/x") | planned("a") == both
    Path("a").rename("moved")
    assert list(planned("moved", "b").values()) == list(both.values())


def test_folders_files_and_patterns_are_found_once_and_results_are_not():
    write("lib/a.BVH", "lib/deep/b [1].fbx", "lib/._a.bvh", "lib/notes.txt", "lib/.git/c.glb")
    write("lib/old/.rigspace/state.sqlite", "lib/old/motions/hero/a.glb", "out/motions/hero/a.glb")
    assert labels("lib") == labels("lib", "lib/a.BVH") == ["a", "deep/b [1]"]
    assert labels("lib/**/*.fbx") == labels("lib/d*") == ["deep/b [1]"] and labels("lib/deep/b [1].fbx") == ["b [1]"]
    assert labels(".") == ["lib/a", "lib/deep/b [1]"]


def test_a_robot_can_be_named_as_a_file_among_the_targets():
    Path("g1.xml").write_text("<mujoco/>")
    Path("h1.urdf").write_text("<robot/>")
    write("hero.glb")
    assert [each.label for each in find_targets(["g1.xml", "h1.urdf", "hero.glb"], None, OUT)] == ["g1", "h1", "hero"]


def test_the_hash_of_a_gltf_takes_in_its_buffers():
    Path("hero.gltf").write_text(json.dumps({"buffers": [{"uri": "hero%20data.bin"}]}))
    hashes = set()
    for content in ("one", "two"):
        Path("hero data.bin").write_text(content)
        hashes.add(find_inputs(["hero.gltf"], None, OUT)[0].sha256)
    assert len(hashes) == 2


def test_the_time_left_takes_in_files_that_are_not_read_yet():
    write("a.bvh", "b.bvh")
    now, log = [0.0], io.StringIO()
    progress = Progress(log, lambda: now[0])
    progress.expect(sources := find_inputs(["*.bvh"], None, OUT))
    progress.found(sources[0], [1000 - OVERHEAD] * 2)
    now[0], progress.made = 100.0, 1
    progress.finished(1000 - OVERHEAD)
    progress.show()
    progress.show()
    assert log.getvalue() == "[#####...............]  25%  1/2+ pairs, 0:05:00 left\n"
    assert printable("a\x1b[2J\nb") == "a\\x1b[2J\\nb"
