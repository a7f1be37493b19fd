"""A GLB that is written for a glTF target is the target's own document, with one animation added."""

import subprocess
import sys

import numpy as np
import pytest

from rigspace.cli.main import run
from rigspace.demo import gait
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.formats import load_character, load_clip
from rigspace.formats.bvh.writing import write_bvh
from rigspace.retarget import retarget

from support.files.gltf_sample import NAMES, PIXEL, Sample, unpacked
from support.measures import distance

ADDED_TO = ("animations", "accessors", "bufferViews", "buffers")


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "walk.bvh"
    write_bvh(mannequin(AVERAGE).skeleton, gait.walk(AVERAGE, 30000 / 1001, cycles=2), path)
    return path


def retargeted(clip, target, *flags):
    output = target.with_name("out.glb")
    assert run(["retarget", str(clip), str(target), "-o", str(output), *flags]) == 0
    return output


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.vrm"])
def test_nothing_but_the_animation_differs(walk, tmp_path, name):
    sample = Sample()
    sample.document["nodes"][sample.node("head")]["rotation"] = [0, 0.6, 0, 0.8]
    before, views = unpacked(sample.save(tmp_path / "before.glb"))
    after, views_after = unpacked(retargeted(walk, sample.save(tmp_path / name)))
    assert {key: after[key] for key in after if key not in ADDED_TO} == {
        key: before[key] for key in before if key not in ADDED_TO
    }
    assert after["accessors"][: len(before["accessors"])] == before["accessors"]
    assert views_after[: len(views)] == views
    assert [animation["name"] for animation in after["animations"]] == ["walk"]


@pytest.mark.parametrize("flags", [(), ("--root", "object")])
def test_it_plays_the_result_from_time_zero_at_the_exact_rate(walk, tmp_path, flags):
    target, source = Sample().save(tmp_path / "a.glb"), load_clip(walk)
    wanted = retarget(source.character, source.motion, load_character(target)).motion
    played = load_clip(output := retargeted(walk, target, *flags))
    assert distance(played.motion.positions, wanted.positions).max() < 1e-5
    assert (played.frames[0], played.motion.fps) == (0, 30000 / 1001)
    document, _ = unpacked(output)
    assert {document["accessors"][each["input"]]["min"][0] for each in document["animations"][0]["samplers"]} == {0}


def test_a_timecoded_take_starts_at_zero(tmp_path):
    take = Sample().animate("hips", "translation", 3600 + np.arange(9) / 30, [[0, 90, z] for z in range(9)])
    played = load_clip(retargeted(take.save(tmp_path / "take.glb"), Sample().save(tmp_path / "a.glb")))
    assert played.frames.tolist() == list(range(9))


def test_a_bone_with_a_matrix_is_given_parts_that_can_be_animated(walk, tmp_path):
    sample = Sample()
    node = sample.document["nodes"][sample.node("thigh.L")]
    node["matrix"] = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(place := node.pop("translation")), 1]
    written = unpacked(retargeted(walk, sample.save(tmp_path / "a.glb")))[0]["nodes"][sample.node("thigh.L")]
    assert "matrix" not in written and written["translation"] == pytest.approx(place)


def test_writing_again_does_not_grow_the_file(walk, tmp_path):
    once = retargeted(walk, Sample().save(tmp_path / "a.glb")).rename(tmp_path / "once.glb")
    assert retargeted(walk, once).stat().st_size == once.stat().st_size


def test_images_beside_the_file_are_taken_in_and_other_files_are_not(walk, tmp_path, capsys):
    sample = Sample()
    (tmp_path / "skin colour.png").write_bytes(PIXEL)
    (tmp_path / "diary.txt").write_text("private words")
    sample.document["images"] = [{"uri": "skin%20colour.png"}, {"uri": "diary.txt"}, {"uri": "/home/someone/lost.png"}]
    document, views = unpacked(output := retargeted(walk, sample.save(tmp_path / "a.gltf")))
    assert views[document["images"][0]["bufferView"]] == PIXEL
    assert b"private words" not in output.read_bytes() and b"someone" not in output.read_bytes()
    assert "needs the image 'lost.png'" in capsys.readouterr().out


def test_such_a_job_runs_without_blender(walk, tmp_path):
    script = "import sys; sys.modules['bpy'] = None; from rigspace.cli.main import run; sys.exit(run(sys.argv[1:]))"
    target, first, second = Sample().save(tmp_path / "a.glb"), tmp_path / "b.glb", tmp_path / "c.bvh"
    for words in (["retarget", walk, target, "-o", first], ["edit", "root", first, "-o", second], ["inspect", first]):
        subprocess.run([sys.executable, "-P", "-c", script, *words], check=True)
    assert load_clip(second).character.skeleton.names[0] == "root"
    words = ["retarget", walk, target, "-o", tmp_path / "d.blend"]
    refused = subprocess.run([sys.executable, "-P", "-c", script, *words], capture_output=True, text=True)
    assert refused.returncode == 1 and "Blender's module does not load" in refused.stderr


def test_a_new_root_bone_is_a_joint_and_leaves_the_skin_where_it_was(walk, tmp_path):
    walking = retargeted(walk, Sample().save(tmp_path / "a.glb"))
    assert run(["edit", "root", str(walking), "-o", str(tmp_path / "rooted.glb")]) == 0
    before, after = load_clip(walking), load_clip(tmp_path / "rooted.glb")
    assert after.character.skeleton.names == ("root", *before.character.skeleton.names)
    assert distance(after.character.skin.vertices, before.character.skin.vertices).max() < 1e-5
    assert distance(after.motion.positions[:, 1:], before.motion.positions).max() < 1e-5
    assert distance(*after.motion.positions[[0, -1], 0]) > 1


@pytest.fixture(scope="module")
def grinning(walk, tmp_path_factory):
    """A walk in which a smile grows steadily, and the left arm with it."""
    path = retargeted(walk, Sample().save(tmp_path_factory.mktemp("face") / "a.glb"))
    sample, (document, views) = Sample(), unpacked(path)
    sample.document, sample.data = document | {"bufferViews": []}, bytearray()
    for view in views:
        sample.add_view(view)
    times = [0, (len(load_clip(path).motion) - 1) * 1001 / 30000]
    sample.animate("Body", "weights", times, [[0, 0], [1, 0]], name="walk")
    return sample.animate("upper_arm.L", "scale", times, [[1, 1, 1], [1.3, 1.1, 1.2]], name="walk").save(path)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
def test_an_edit_keeps_the_face_and_the_scales_in_every_kind(grinning, tmp_path, suffix):
    from rigspace.scene.files import opening

    output, before = tmp_path / f"rooted{suffix}", load_clip(grinning)
    assert run(["edit", "root", str(grinning), "-o", str(output)]) == 0
    assert run(["edit", "root", str(output), "-o", str(tmp_path / f"again{suffix}")]) == 0
    after = opening.open_clip(tmp_path / f"again{suffix}", with_properties=True)
    order = [after.character.skeleton.index(name) for name in before.character.skeleton.names]
    assert distance(after.motion.positions[:, order], before.motion.positions).max() < 1e-4
    for name in ("Smile", NAMES["upper_arm.L"]):
        [was], [now] = ([values for key, values in clip.properties.items() if name in key] for clip in (before, after))
        assert now == pytest.approx(was, abs=1e-3)


def test_a_mirrored_scale_changes_sides(grinning, tmp_path):
    assert run(["edit", "mirror", str(grinning), "-o", str(tmp_path / "mirrored.glb")]) == 0
    scaled = [key.owner for key in load_clip(tmp_path / "mirrored.glb").properties if key.kind == "scale"]
    assert scaled == [NAMES["upper_arm.R"]]


def test_a_bvh_says_what_it_cannot_hold(grinning, tmp_path, capsys):
    assert run(["edit", "mirror", str(grinning), "-o", str(tmp_path / "mirrored.bvh")]) == 0
    assert "holds no shape key animation" in capsys.readouterr().out
