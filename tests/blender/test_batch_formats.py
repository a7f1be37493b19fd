"""What `rigspace batch` asks of Blender: reading each input once, and writing Blender's formats."""

import bpy
import pytest
from batch_library import FPS, batch, make_library, pairs_in
from checks import distance

from rigspace.batch.library import blender_jobs, inputs, solving, verb
from rigspace.batch.library.parcels import unpack
from rigspace.scene import export, files


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """The library, the files that a result is written from, and its armature's name."""
    folder = make_library(tmp_path_factory.mktemp("library"))
    files.open_character(folder / "cast/wide.blend")
    bpy.ops.export_scene.gltf(filepath=str(folder / "wide.glb"))
    target = blender_jobs.read_target(folder / "wide.glb", folder, None, False, "rig")
    (folder / "wide.glb").unlink()  # it is not imported again
    [clip] = blender_jobs.read_source(folder / "clips/takes.blend", folder / "parcels", None, False, "rig", "jump")
    parcels = [clip["parcel"], clip["body"]["parcel"], target["parcel"], folder / "solved"]
    solving.solve(*parcels, {"body": False})
    return folder, [*parcels, target["scene"]], target["armature"]


def check_plays(path, parcels):
    clip, expected = files.open_clip(path), unpack(parcels[3]).motion.positions
    order = [clip.character.skeleton.index(name) for name in unpack(parcels[2]).skeleton.names]
    assert clip.motion.fps == FPS and distance(clip.motion.positions[:, order], expected)[:, 1:].max() < 0.002
    assert path.suffix == ".bvh" or (len(bpy.data.actions) == 1 and clip.character.skin is not None)


@pytest.mark.parametrize("kind", ["glb", "fbx", "blend"])
def test_a_result_plays_as_it_was_solved(solved, tmp_path, kind):
    _, parcels, armature = solved
    assert blender_jobs.write_result(*parcels, tmp_path / f"out.{kind}", armature) == []
    check_plays(tmp_path / f"out.{kind}", parcels)


def test_the_command_reads_and_writes_in_a_blender_of_its_own(solved, tmp_path, monkeypatch):
    folder, parcels, _ = solved
    monkeypatch.chdir(folder)
    bpy.data.objects.new("The user's own", None)
    where = {"sources": "clips/takes.blend", "targets": "cast/wide.blend", "output": tmp_path}
    assert batch("--action", "jump", kind="bvh", **where) == 0
    assert "The user's own" in bpy.data.objects and list(pairs_in(tmp_path)) == ["motions/wide/takes/Jump.bvh"]
    check_plays(tmp_path / "motions/wide/takes/Jump.bvh", parcels)


def test_a_batch_knows_every_kind_of_file_without_asking_blender():
    assert set(inputs.KINDS) == set(files.OPENERS)
    assert {f".{kind}" for kind in verb.FORMATS} == {*export.SAVERS, ".npz"}
