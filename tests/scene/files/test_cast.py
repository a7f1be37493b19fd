"""A character in several armatures moves as one, and of several characters the right one is taken."""

import bpy
import numpy as np
import pytest

from rigspace.batch.jobs.commands.inspection import inspect_file
from rigspace.batch.jobs.commands.retarget import RetargetJob, retarget_files
from rigspace.character import RetargetError
from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE, TALL_THIN
from rigspace.demo.gait import walk
from rigspace.demo.mannequins import mannequin
from rigspace.formats import load_character, load_clip
from rigspace.formats.options import ReadOptions
from rigspace.retarget import Options
from rigspace.scene import retarget_action
from rigspace.scene.files import opening
from rigspace.scene.read.parts import part_on
from rigspace.scene.write.keys import write_action
from rigspace.scene.write.rigs.characters import add_armature_and_skin

from support.files.exports import go_to_end, reopen, vertices
from support.files.gltf_sample import Sample
from support.files.gltf_variants import add_skeleton
from support.scenes import editing

QUARTER, STILL = [0, 0, np.sqrt(0.5), np.sqrt(0.5)], [0, 0, 0, 1]
QUICK = {"anchors": False, "contacts": False, "clean_up": False, "body": False}


@pytest.fixture(scope="module")
def stride(tmp_path_factory):
    """Four frames in which the hips go a metre and the head nods."""
    sample = Sample().animate("hips", "translation", [0, 0.1], [[0, 95, 0], [0, 95, 100]])
    return sample.animate("head", "rotation", [0, 0.1], [STILL, QUARTER]).save(
        tmp_path_factory.mktemp("clip") / "a.glb"
    )


def retargeted(source, target, output, **more):
    options = Options(**QUICK, root=more.pop("root", Options().root))
    written = retarget_files(RetargetJob(sources=[source], target=target, output=output, options=options, **more))
    opening.open_cast(output) if output.suffix == ".fbx" else reopen(output)  # so that nothing is tied anew
    go_to_end()
    return written.warnings


def skin_of(name):
    return vertices(next(child.name for child in bpy.data.objects[name].children if child.type == "MESH"))


def walker(name, beside=0.0):
    armature = add_armature_and_skin(mannequin(AVERAGE), name)
    write_action(armature, walk(AVERAGE)[:6], np.arange(6.0), f"{name}Walk")
    armature.location.x = beside
    return armature


@pytest.mark.parametrize(
    ("given", "written", "parent", "root"),
    [
        (".glb", ".glb", "Rig", "object"),
        (".glb", ".fbx", None, None),
        (".fbx", ".fbx", None, "object"),
        (".blend", ".glb", "Rig", None),
    ],
)
def test_an_outfit_and_hair_move_with_the_body(tmp_path, stride, given, written, parent, root):
    target = add_skeleton(add_skeleton(Sample(), "Outfit", parent), "Hair", only="head").save(tmp_path / "in.glb")
    opening.open_cast(target)
    on_head = np.linalg.norm(skin_of("Hair")[:, None] - skin_of("Rig")[::50], axis=-1).min(1)
    if given == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(target := tmp_path / "in.fbx"), add_leaf_bones=False)
    elif given == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(target := tmp_path / "in.blend"))
    warnings = retargeted(stride, target, tmp_path / f"out{written}", **({"root": root} if root else {}))
    assert not any("several" in each or "converted" in each for each in warnings)
    body, outfit, hair = (vertices(name) for name in ("Body", "OutfitSkin", "HairSkin"))
    assert body[:, 1].mean() < -0.9
    assert np.abs(np.sort(outfit, 0)[[0, -1]] - np.sort(body, 0)[[0, -1]]).max() < 1e-3
    assert np.linalg.norm(hair[:, None] - body, axis=-1).min(1).max() < on_head.max() + 1e-3


def test_in_the_scene_an_outfit_with_other_bone_axes_follows_and_a_bystander_does_not(empty_scene):
    source, body, outfit, other = (
        walker("Actor"),
        *(add_armature_and_skin(mannequin(AVERAGE), name) for name in ("A", "Outfit", "C")),
    )
    with editing(outfit) as bones:
        for bone in bones:
            bone.roll += 1
    other.location.x = 1
    for armature in (body, outfit):
        armature.scale, armature.location.y = (0.5, 0.5, 0.5), 3
    outcome = retarget_action(bpy.context, source, body, Options(**QUICK))
    bpy.context.scene.frame_set(5)
    assert np.abs(skin_of("A") - skin_of("Outfit")).max() < 1e-4
    assert ["'Outfit' is worn by 'A'" in each for each in outcome.warnings] == [True]
    assert not any(bone.constraints for each in (source, other) for bone in each.pose.bones)

    retarget_action(bpy.context, source, outfit, Options(**QUICK))
    assert not any(bone.constraints for each in (body, outfit) for bone in each.pose.bones)


def test_a_failed_retarget_leaves_the_outfit_as_it_was(empty_scene):
    source, body, outfit = (add_armature_and_skin(mannequin(AVERAGE), name) for name in ("S", "A", "Outfit"))
    with pytest.raises(RetargetError, match="no animation"):
        retarget_action(bpy.context, source, body)
    assert not any(bone.constraints for bone in outfit.pose.bones)


@pytest.mark.parametrize("beside", [0, 2])
def test_each_clip_of_a_gltf_plays_on_its_own_character(tmp_path, beside):
    sample = add_skeleton(Sample(), "Bob", beside=beside).animate(
        "thigh.L", "rotation", [0, 1], [STILL, QUARTER], name="Kick"
    )
    sample.animate("hips", "translation", [0, 1], [[0, 95, 0], [0, 95, 300]], name="Leave")
    sample.document["animations"][1]["channels"][0]["target"]["node"] = sample.document["skins"][1]["joints"][0]
    clip = load_clip(path := sample.save(tmp_path / "two.glb"), "Leave")
    assert clip.motion.positions[-1, 0] == pytest.approx([beside, -3, 0.95])
    assert "'Bob' was taken: for Rig," in clip.warnings[0]
    assert load_clip(path, options=ReadOptions(character="bob")).name == "Leave"
    assert "'Rig' was taken" in inspect_file(path).warnings[0]
    with pytest.raises(RetargetError, match="no character named 'Eve': pick one of Rig, Bob"):
        load_character(path, ReadOptions(character="Eve"))


def test_the_named_target_is_the_one_that_moves(tmp_path, stride):
    target = add_skeleton(Sample(), "Bob", beside=2).save(tmp_path / "two.glb")
    warnings = retargeted(stride, target, tmp_path / "out.glb", target_reading=ReadOptions(character="Bob"))
    assert vertices("BobSkin").mean(0)[:2] == pytest.approx([2, -1], abs=0.1)
    assert not any("several" in each for each in warnings)


def without_skin(armature, is_cut):
    """Delete the vertices at these places."""
    import bmesh  # which exists only once bpy is loaded

    editable = bmesh.new()
    editable.from_mesh(mesh := armature.children[0].data)
    bmesh.ops.delete(editable, geom=[each for each in editable.verts if is_cut(each.co)])
    editable.to_mesh(mesh)


@pytest.mark.parametrize(
    ("is_cut", "is_worn"),
    [
        (lambda at: False, False),
        (lambda at: at.z < 0.5, True),
        (lambda at: at.z > AVERAGE.hip_height + 0.55, True),
        (lambda at: at.z > AVERAGE.hip_height + 0.55 and at.y < -0.02, True),
    ],
    ids=["whole", "no feet", "no head", "a hood"],
)
def test_a_second_skeleton_on_the_same_spot_is_worn_unless_it_is_a_whole_character(empty_scene, is_cut, is_worn):
    ann, bob = (add_armature_and_skin(mannequin(AVERAGE), name) for name in ("Ann", "Bob"))
    for vertex in bob.children[0].data.vertices:
        vertex.co.y *= 1.2
    without_skin(bob, is_cut)
    assert bool(part_on(bpy.context, ann, bob)) == is_worn


@pytest.mark.parametrize(
    ("second", "named", "moved"),
    [
        ("Bob", None, [True, False]),
        ("Bob", "bob", [False, True]),
        ("Bob", "Rig+Bob", [True, True]),
        ("Suit", "Suit", [False, True]),
    ],
)
def test_naming_says_who_moves_of_two_on_one_spot(tmp_path, stride, second, named, moved):
    target = add_skeleton(Sample(), second).save(tmp_path / "two.glb")
    retargeted(stride, target, tmp_path / "out.glb", target_reading=ReadOptions(character=named))
    assert [vertices(name)[:, 1].mean() < -0.5 for name in ("Body", f"{second}Skin")] == moved
    cast = opening.open_cast(target, ReadOptions(character=named))
    assert [
        name in (cast.main.name, *(each.name for each in cast.parts[cast.main])) for name in ("Rig", second)
    ] == moved


def test_an_edit_takes_the_character_that_is_named(tmp_path):
    sample = add_skeleton(Sample(), "Bob", beside=2).animate("hips", "translation", [0, 0.1], [[0, 95, 0], [50, 95, 0]])
    channels = sample.document["animations"][0]["channels"]
    channels.append(
        channels[0] | {"target": channels[0]["target"] | {"node": sample.document["skins"][1]["joints"][0]}}
    )
    source, output = sample.save(tmp_path / "two.glb"), tmp_path / "out.glb"
    assert run(["edit", "mirror", str(source), "--character", "Bob", "-o", str(output)]) == 0
    clips = [load_clip(output, options=ReadOptions(character=name)) for name in ("Rig", "Bob")]
    assert [clip.motion.positions[-1, 0, 0] for clip in clips] == pytest.approx([0.5, 1.5], abs=1e-3)


def test_an_action_of_a_blend_plays_on_its_owner(tmp_path, empty_scene):
    walker("Bob", beside=2)
    add_armature_and_skin(mannequin(TALL_THIN), "Ann"), walker("Cy", beside=-2)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "three.blend"))
    clips = {unread.action: unread.read() for unread in opening.list_clips(path)}
    assert {name: clip.character.armature for name, clip in clips.items()} == {"BobWalk": "Bob", "CyWalk": "Cy"}
    assert "'Cy' was taken: for Ann or Bob" in " ".join(opening.open_clip(path, "cy").warnings)
    assert opening.open_clip(path, "Walk", options=ReadOptions(character="Bob")).name == "BobWalk"
