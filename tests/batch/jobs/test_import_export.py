"""What `rigspace batch` asks of Blender: reading each input once, and writing Blender's formats."""

import bpy
import pytest

from rigspace.batch.jobs import import_export, solve
from rigspace.batch.jobs.scratch_files import load
from rigspace.scene.files import opening
from rigspace.scene.files.export.shading import studio, textures
from rigspace.scene.files.families import blend

from support.batches.library import FPS, batch, make_library, pairs_in
from support.files.exports import painted
from support.measures import distance


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """The library, the files that a result is written from, and the scene that is kept of its target."""
    folder = make_library(tmp_path_factory.mktemp("library"))
    opening.open_character(folder / "cast/wide.blend")
    bpy.ops.export_scene.gltf(filepath=str(folder / "wide.glb"))
    settings = {"bone_map": None, "kind": "fbx", "mode": "rig", "reading": {}, "writing": {}}
    target = import_export.read_target(folder / "wide.glb", folder, settings)
    source = import_export.read_source(folder / "clips/takes.blend", folder / "scratch", settings, "jump")
    [clip] = source["clips"]
    files = [clip["pickle"], clip["body"]["pickle"], target["pickle"], folder / "solved"]
    solve.solve_pair(*files, options={"body": False})
    return folder, [*files, folder / "wide.glb"], target["scene"]


def check_plays(path, files):
    clip, expected = opening.open_clip(path), load(files[3])[2].motion.positions
    order = [clip.character.skeleton.index(name) for name in load(files[2]).skeleton.names]
    assert clip.motion.fps == FPS and distance(clip.motion.positions[:, order], expected)[:, 1:].max() < 0.002
    assert path.suffix == ".bvh" or (clip.warnings == () and clip.character.skin is not None)


@pytest.mark.parametrize("kind", ["glb", "fbx", "blend"])
def test_a_result_plays_as_it_was_solved(solved, tmp_path, kind):
    _, files, scene = solved
    assert import_export.write_solved(files[4], tmp_path / f"out.{kind}", [files[3]], None, scene, {}) == ([], {})
    check_plays(tmp_path / f"out.{kind}", files)


def test_a_targets_materials_are_baked_for_its_first_pair_only(solved, tmp_path, monkeypatch):
    _, files, (scene, name) = solved
    blend.import_file(scene)
    [body] = bpy.data.objects[name].children
    body.data.materials.clear()
    tree, shader, _ = painted(body, None)
    for socket, kind in (("Base Color", "Noise"), ("Roughness", "Gradient")):
        tree.links.new(tree.nodes.new(f"ShaderNodeTex{kind}").outputs["Color"], shader.inputs[socket])
    blend.export_file(bpy.data.objects[name], scene := tmp_path / "painted.blend")
    baked, render = [], studio._render
    monkeypatch.setattr(textures, "SIDE", 32)
    monkeypatch.setattr(studio, "_render", lambda socket, *more: baked.append(socket.name) or render(socket, *more))

    for pair in ("first.glb", "second.glb"):
        assert import_export.write_solved(scene, tmp_path / pair, [files[3]], None, (scene, name), {})[0] == []
        assert baked == ["Base Color", "Roughness"]
    assert (tmp_path / "first.glb").read_bytes() == (tmp_path / "second.glb").read_bytes()


def test_the_command_reads_and_writes_in_a_blender_of_its_own(solved, tmp_path, monkeypatch):
    folder, files, _ = solved
    monkeypatch.chdir(folder)
    bpy.data.objects.new("The user's own", None)
    where = {"sources": "clips/takes.blend", "targets": "cast/wide.blend", "output": tmp_path}
    assert batch("--action", "jump", kind="bvh", **where) == 0
    assert "The user's own" in bpy.data.objects and list(pairs_in(tmp_path)) == ["motions/wide/takes/Jump.bvh"]
    check_plays(tmp_path / "motions/wide/takes/Jump.bvh", files)
