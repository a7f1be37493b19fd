"""FBX, glTF and .blend files as they come, and files that claim more than they hold."""

import base64
import json
import shutil
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from rigspace.character import RetargetError, limits
from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.gait import walk
from rigspace.demo.mannequins import mannequin
from rigspace.demo.objects import add_character, add_object
from rigspace.formats.kinds import FILE_KINDS
from rigspace.scene.files import background, opening, saving
from rigspace.scene.files.background import read_clip_file
from rigspace.scene.files.families import family_of, fbx_import
from rigspace.scene.files.worker import script
from rigspace.scene.read.characters import read_character
from rigspace.scene.versions import HAS_NEWER_FBX_IMPORTER

from support.files.bvh_sample import bvh_text
from support.measures import distance, placed, skinless
from support.scenes import add, joints, key, key_values, snapshot

FPS = 12
CHARACTER, WALK = mannequin(AVERAGE), walk(AVERAGE, FPS, cycles=1)
NAMES = CHARACTER.skeleton.names


def walking(character=CHARACTER):
    opening.empty_scene()
    bpy.context.scene.render.fps = FPS
    armature = add_character(character)
    key(armature, AVERAGE, WALK)
    return armature


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    armature = walking()
    saving.save_character(armature, folder / "walk.fbx")
    saving.save_character(armature, folder / "walk.glb")
    bpy.ops.export_scene.gltf(
        filepath=str(folder / "walk.gltf"), export_format="GLTF_SEPARATE", export_force_sampling=False
    )
    from support.files.fbx_text import as_ascii  # needs Blender's add-ons on the path

    (folder / "text.fbx").write_text(as_ascii(folder / "walk.fbx"))
    return folder


def assert_is_the_walk(clip, names=NAMES):
    order = [clip.character.skeleton.index(name) for name in names]
    assert clip.motion.fps == FPS and len(clip.motion) == len(WALK)
    assert distance(clip.motion.positions[:, order], WALK.positions).max() < 1e-3


@pytest.mark.parametrize("has_newer", sorted({False, HAS_NEWER_FBX_IMPORTER}))
def test_ascii_fbx_gives_the_same_clip_and_skin(folder, monkeypatch, has_newer):
    monkeypatch.setattr(fbx_import, "HAS_NEWER_FBX_IMPORTER", has_newer)
    clip = opening.open_clip(folder / "text.fbx")
    assert_is_the_walk(clip)
    assert distance(clip.character.skin.vertices, CHARACTER.skin.vertices).max() < 1e-4


def test_where_blender_cannot_read_fbx_6_it_says_which_can(folder, monkeypatch):
    monkeypatch.setattr(fbx_import, "HAS_NEWER_FBX_IMPORTER", False)
    (folder / "old.fbx").write_text((folder / "text.fbx").read_text().replace("FBXVersion: 7400", "FBXVersion: 6100"))
    with pytest.raises(RetargetError, match=r"needs Blender 4\.5"):
        opening.open_clip(folder / "old.fbx")


@pytest.mark.parametrize(("written", "read"), [((0, 0), [1, 1]), ((0, 1), [0, 1])])
def test_an_fbx_that_would_be_wholly_invisible_is_made_opaque(tmp_path, written, read):
    def alphas():
        return [each.node_tree.nodes["Principled BSDF"].inputs["Alpha"] for each in bpy.data.materials]

    opening.empty_scene()
    for build in (AVERAGE, SHORT_WIDE):
        add(build)
    for alpha, value in zip(alphas(), written, strict=True):
        alpha.default_value = value
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "clear.fbx"), bake_anim=False)
    opening.open_character(tmp_path / "clear.fbx")
    assert [alpha.default_value for alpha in alphas()] == read


def claiming(data, array, count):
    """A binary FBX whose first array of that name has another length."""
    at = data.index(bytes([len(array)]) + array) + len(array) + 2
    return data[:at] + struct.pack("<I", count) + data[at + 4 :]


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("walk.fbx", lambda data: claiming(data, b"KeyTime", 10**9), "1,000,000,000 frames"),
        ("walk.fbx", lambda data: claiming(data, b"Vertices", 10**9), "over 5,000,000 vertices"),
        ("walk.fbx", lambda data: claiming(data, b"Weights", 10**9), "Weights, which it does not hold"),
        ("walk.fbx", lambda data: data[:31] + b"\xff" * 4 + data[35:], "cut off or damaged"),
        ("walk.fbx", lambda data: data[: len(data) // 2], "cut off or damaged"),
        ("text.fbx", lambda data: data.replace(b"KeyTime: *", b"KeyTime: *1000000000"), "frames: cut it"),
        ("text.fbx", lambda data: data.replace(b"Vertices: *", b"Vertices: *100000"), "over 5,000,000 vertices"),
        ("text.fbx", lambda data: data + b'Model: 1, "Model::a", "LimbNode" {\n}\n' * 5001, "over 5,000 bones"),
        ("walk.glb", lambda data: data[: len(data) // 2], "is cut off"),
        ("walk.gltf", lambda data: data[:200], r"is no glTF \(line \d+"),
        ("walk.gltf", lambda data: data, "needs 'walk.bin', which is missing"),
    ],
)
def test_a_damaged_file_is_refused_before_anything_is_imported(folder, tmp_path, name, change, words):
    (tmp_path / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(RetargetError, match=words):
        opening.open_clip(tmp_path / name)
    assert not bpy.data.objects


def test_the_bones_of_a_binary_fbx_are_counted_before_it_is_imported(folder, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BONES", len(NAMES) - 1)
    with pytest.raises(RetargetError, match="bones"):
        opening.open_character(folder / "walk.fbx")
    assert not bpy.data.objects


def accessor_of(document, what):
    if what == "input":
        return document["accessors"][document["animations"][0]["samplers"][0]["input"]]
    return document["accessors"][document["meshes"][0]["primitives"][0]["attributes"][what]]


def last_key_at(document, seconds):
    times = accessor_of(document, "input")
    data = np.linspace(0, seconds, times["count"], dtype="<f4").tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document["buffers"].append({"byteLength": len(data), "uri": uri})
    document["bufferViews"].append({"buffer": 1, "byteLength": len(data)})
    times.update(bufferView=len(document["bufferViews"]) - 1, max=[1])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda document: accessor_of(document, "input").update(count=10**9), "1,000,000,000 frames"),
        (lambda document: accessor_of(document, "POSITION").update(count=10**9), "over 5,000,000 vertices"),
        (lambda document: accessor_of(document, "NORMAL").update(count=10**6), "which it cannot hold"),
        (lambda document: document["accessors"].append({"count": 10**9, "type": "MAT4"}), "which it cannot hold"),
        (lambda document: document["skins"][0].update(joints=[0] * 5001), "over 5,000 bones"),
        (lambda document: document["nodes"][0].update(children=[0]), "its own ancestor"),
        (lambda document: accessor_of(document, "NORMAL").update(count="many"), "missing or malformed"),
        (lambda document: last_key_at(document, 4e7), r"'walk.gltf' has a clip of [\d,]{11,} frames"),
    ],
)
def test_a_small_gltf_that_claims_too_much_is_refused(folder, tmp_path, change, words):
    document = json.loads((folder / "walk.gltf").read_text())
    change(document)
    (tmp_path / "walk.gltf").write_text(json.dumps(document))
    shutil.copy(folder / "walk.bin", tmp_path)
    with pytest.raises(RetargetError, match=words):
        opening.open_clip(tmp_path / "walk.gltf")


def test_a_blend_is_opened_without_running_its_scripts(tmp_path):
    armature, mark = walking(skinless(CHARACTER)), tmp_path / "ran"
    code = f"open({str(mark)!r}, 'w').close()"
    script = bpy.data.texts.new("setup.py")
    script.write(code)
    script.use_module = True
    armature.driver_add("location", 0).driver.expression = f"{code} or 0"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scripted.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scripted.blend"), use_scripts=True)
    assert mark.exists()  # so the file does run them for a user who trusts it
    opening.empty_scene()
    mark.unlink()
    for read in (opening.open_clip, read_clip_file):
        clip = read(tmp_path / "scripted.blend")
        assert_is_the_walk(clip)
        assert not mark.exists() and "scripts, which were not run" in clip.warnings[0]


def test_a_blend_whose_source_only_follows_an_object_is_a_clip(tmp_path):
    opening.empty_scene()
    armature, handle = add_character(skinless(CHARACTER)), add_object("Handle", None)
    key_values(handle, "location", [1, 5], [(0, 0, 1), (0, 2, 1)])
    armature.pose.bones[0].constraints.new("COPY_LOCATION").target = handle
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "puppet.blend"))
    clip = opening.open_clip(tmp_path / "puppet.blend")
    assert len(clip.motion) == 5 and clip.motion.positions[-1, 0] == pytest.approx([0, 2, 1])


def test_a_files_only_action_is_played_under_a_moving_parent(tmp_path):
    armature = walking(skinless(CHARACTER))
    armature.animation_data.action.use_fake_user = True
    armature.animation_data.action, armature.parent = None, add_object("Mover", None)
    key_values(armature.parent, "location", [1, 5], [(0, 0, 0)] * 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "idle.blend"))
    assert_is_the_walk(opening.open_clip(tmp_path / "idle.blend"))


def test_a_clip_stamped_with_the_time_of_day_starts_on_frame_0(tmp_path):
    armature = walking(skinless(CHARACTER))
    key(armature, AVERAGE, WALK, start=2_000_000)
    armature.pose.bones[0].constraints.new("LIMIT_SCALE")  # so that the scene has to be stepped through
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "late.blend"))
    clip = opening.open_clip(tmp_path / "late.blend")
    assert_is_the_walk(clip)
    assert clip.frames[0] == 0


@pytest.mark.parametrize("kind", [".glb", ".fbx", ".bvh"])
def test_a_hidden_armature_with_odd_bone_names_is_written_with_its_clip(tmp_path, kind):
    armature = walking(skinless(CHARACTER))
    for bone in armature.data.bones:
        bone.name = f'"骨"\\é{bone.name}'
    armature.hide_viewport = True
    saving.save_character(armature, tmp_path / f"out{kind}")
    names = [name.replace(":", "_") if kind == ".bvh" else name for name in NAMES]
    assert_is_the_walk(opening.open_clip(tmp_path / f"out{kind}"), [f'"骨"\\é{name}' for name in names])


def test_a_blend_that_links_its_character_is_a_target(folder, tmp_path):
    opening.empty_scene()
    add(SHORT_WIDE)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    opening.empty_scene()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (there, here):
        here.objects = there.objects
    for thing in here.objects:
        bpy.context.scene.collection.objects.link(thing)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    words = [folder / "walk.glb", tmp_path / "shot.blend", "-o", tmp_path / "out.glb", "--no-body"]
    assert run(["retarget", *map(str, words)]) == 0
    clip = opening.open_clip(tmp_path / "out.glb")
    assert clip.character.skin and distance(*clip.motion.positions[[0, -1], 1]) > 0.5


@pytest.mark.parametrize("scale", [100, 0.01])
def test_rigid_parts_on_a_scaled_armature_stay_on_their_bones_into_and_out_of_glb(tmp_path, scale):
    opening.empty_scene()
    bpy.context.scene.render.fps = FPS
    armature = add_character(placed(skinless(CHARACTER), scale=1 / scale)[0])
    armature.scale = (scale,) * 3
    bones = ["mixamorig:LeftArm", "mixamorig:RightLeg"]
    for name in bones:  # a triangle about the bone's head
        part = add_object(f"On {name}", bpy.data.meshes.new(name))
        part.data.from_pydata([(0.1, 0, 0), (0, 0.1, 0), (-0.1, -0.1, 0)], [], [(0, 1, 2)])
        part.parent, part.parent_type, part.parent_bone = armature, "BONE", name
        bpy.context.view_layer.update()
        part.matrix_world = Matrix.Translation(armature.matrix_world @ armature.data.bones[name].head_local)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "theirs.glb"))

    armature = opening.open_character(tmp_path / "theirs.glb")
    centres = read_character(bpy.context, armature).skin.vertices.reshape(2, 3, 3).mean(1)
    assert distance(centres, CHARACTER.skeleton.positions[[NAMES.index(name) for name in bones]]).max() < 1e-3

    key_values(armature.pose.bones["mixamorig:Hips"], "rotation_quaternion", [0, 9], [(1, 0, 0, 0), (0.6, 0.8, 0, 0)])
    expected = joints(armature, [9], bones)[0]
    saving.save_character(armature, tmp_path / "ours.glb")
    opening.empty_scene()
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "ours.glb"))  # as it is, with nothing mended
    bpy.context.scene.frame_set(9)
    parts = np.array([bpy.data.objects[f"On {name}"].matrix_world.translation for name in bones])
    assert distance(parts, expected).max() < 1e-3


def test_a_clip_file_is_read_with_no_trace_in_the_open_scene(folder, tmp_path, monkeypatch):
    (tmp_path / "walk.bvh").write_text(bvh_text())
    (tmp_path / "cut.fbx").write_bytes((folder / "walk.fbx").read_bytes()[:5000])
    bpy.context.view_layer.objects.active = armature = walking()
    armature.select_set(True)
    bpy.context.scene.render.fps = 25
    bpy.ops.object.mode_set(mode="EDIT")
    before = snapshot()

    assert_is_the_walk(read_clip_file(folder / "walk.fbx", "Walk"))
    assert read_clip_file(str(tmp_path / "walk.bvh")).motion.fps == 10
    with pytest.raises(RetargetError, match=r"'cut\.fbx' is cut off"):
        read_clip_file(tmp_path / "cut.fbx")
    (tmp_path / "crash.py").write_text("raise SystemExit('out of memory')")
    monkeypatch.setattr(script, "__file__", str(tmp_path / "crash.py"))
    with pytest.raises(RetargetError, match=r"stopped while reading 'walk\.fbx' \(.*out of memory\)"):
        read_clip_file(folder / "walk.fbx")
    assert snapshot() == before


def test_a_file_that_hangs_blender_is_given_up_on(folder, monkeypatch):
    monkeypatch.setattr(background, "LONGEST_WAIT", 0.001)
    with pytest.raises(RetargetError, match=r"no answer in .* while reading 'walk\.fbx'"):
        read_clip_file(folder / "walk.fbx")


@pytest.mark.parametrize("suffix", [suffix for suffix, kind in FILE_KINDS.items() if not kind.motion_only])
def test_every_kind_of_file_has_its_way_into_blender_and_out(suffix):
    family = family_of(Path("any" + suffix))
    kind = FILE_KINDS[suffix]
    assert callable(family.import_file)
    assert not kind.writable or callable(family.export_file if kind.has_meshes else kind.add_animations)
