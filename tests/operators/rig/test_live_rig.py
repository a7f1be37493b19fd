"""Build Rig, Bake Rig and Remove Rig, and what they leave in the user's file."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

from rigspace.demo.builds import AVERAGE, TALL_THIN
from rigspace.retarget.progress import complete
from rigspace.scene.files import opening
from rigspace.scene.live_rig import armature as making
from rigspace.scene.live_rig import bake, build
from rigspace.scene.live_rig.links import RECORD, character_of, follows_rig, is_live_rig, rig_of
from rigspace.scene.read.characters import read_clip

from support.measures import distance
from support.rigs.live_rigs import FRAMES, assert_same, nudge, walking
from support.scenes import add, joints, keys_of, played, snapshot

PLAY_ALONE = """
import os, sys, bpy, numpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
thing, joints = bpy.data.objects["Average"], []
for frame in range(1, 12):
    bpy.context.scene.frame_set(frame)
    joints.append([(thing.matrix_world @ thing.pose.bones[bone.name].head)[:] for bone in thing.data.bones])
numpy.save(sys.argv[2], joints)
os._exit("rigspace" in sys.modules)
"""


def everything():
    """`snapshot`, with all the data and every constraint."""
    blocks = {kind: sorted(getattr(bpy.data, kind).keys()) for kind in ("actions", "armatures", "meshes", "scenes")}
    bones = [bone for thing in bpy.data.objects if thing.pose for bone in thing.pose.bones]
    constraints = [(bone.name, each.name, each.enabled) for bone in bones for each in bone.constraints]
    return (
        snapshot()
        | blocks
        | {"constraints": constraints, "poses": [np.array(b.matrix_basis).round(5).tolist() for b in bones]}
    )


def assert_refused(operator, words, **arguments):
    before = everything()
    with pytest.raises(RuntimeError, match=words):
        operator(**arguments)
    assert everything() == before


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene.rigspace


@pytest.fixture
def hero(addon):
    addon.target = walking()
    bpy.context.scene.frame_set(4)
    return addon.target


def shown(armature):
    """The pose on screen, without a change of frame."""
    return np.array([[armature.matrix_world @ bone.matrix for bone in armature.pose.bones]])


def test_the_present_frame_looks_the_same_throughout(addon, hero):
    before = shown(hero)
    bpy.ops.rigspace.build_rig()
    assert_same(shown(hero), before)
    addon.rig.pose.bones["root"].location.z = 0.5
    before[..., 2, 3] += 0.5
    bpy.ops.rigspace.bake_rig()
    assert_same(shown(hero), before)


@pytest.mark.parametrize("mode", ["POSE", "EDIT"])
def test_building_needs_no_mode_and_keeps_the_users(addon, hero, mode):
    bpy.context.view_layer.objects.active = hero
    bpy.ops.object.mode_set(mode=mode)
    before = everything()
    assert bpy.ops.rigspace.build_rig() == {"FINISHED"}
    assert (hero.mode, bpy.context.object, bpy.context.scene.frame_current) == (mode, hero, 4)
    assert is_live_rig(addon.rig) and not is_live_rig(hero) and follows_rig(hero) and not follows_rig(addon.rig)
    assert (character_of(addon.rig), rig_of(hero), addon.rig[RECORD]["version"]) == (hero, addon.rig, 2)
    bpy.ops.rigspace.remove_rig()
    assert everything() == before and addon.rig is None


@pytest.mark.parametrize("fate", ["renamed", "deleted in the viewport", "deleted for good"])
def test_remove_restores_the_character_after_saving(addon, hero, tmp_path, fate):
    hero.pose.bones[3].constraints.new("LIMIT_ROTATION").name = "RigSpace Rotation"
    before, keys = everything(), keys_of(hero)
    bpy.ops.rigspace.build_rig()
    nudge(addon.rig, "hips", "location", 2, -0.2)
    addon.rig.name = hero.pose.bones[0].constraints[0].name = "Mine"
    if fate == "deleted in the viewport":
        with bpy.context.temp_override(selected_objects=[addon.rig]):
            bpy.ops.object.delete()
    elif fate == "deleted for good":
        bpy.data.objects.remove(addon.rig)
        assert_refused(bpy.ops.rigspace.bake_rig, "has been deleted")
    settings = reopen(tmp_path / "rigged.blend")
    bpy.ops.rigspace.remove_rig()
    assert everything() == before
    assert all(np.array_equal(values, keys[path]) for path, values in keys_of(settings.target).items())


def test_baking_keeps_the_edit_the_earlier_action_and_the_users_constraints(addon, hero, tmp_path):
    limit = hero.pose.bones["mixamorig:Head"].constraints.new("COPY_ROTATION")
    limit.target, limit.subtarget, limit.influence = hero, "mixamorig:LeftFoot", 0.5
    hero["mood"] = 1.0
    hero.keyframe_insert('["mood"]', frame=3)
    hero.animation_data.action.pose_markers.new("Step").frame = 5
    unrigged, before = played(hero, FRAMES), everything()
    bpy.ops.rigspace.build_rig()
    assert_same(played(hero, FRAMES), unrigged)
    nudge(addon.rig, "hand.L", "location", 2, 0.3)
    addon.rig.pose.bones["root"].keyframe_insert("location", frame=11)
    addon.rig.pose.bones["root"].location.x = 1
    addon.rig.pose.bones["root"].keyframe_insert("location", frame=15)
    live = played(hero, range(1, 16))
    assert distance(live[:11, :, :3, 3], unrigged[..., :3, 3]).max() > 0.25
    bpy.ops.rigspace.bake_rig()
    hero = reopen(tmp_path / "baked.blend").target
    assert_same(played(hero, range(1, 16)), live, 0.1, 0.1)
    after = everything()
    assert after["actions"] == ["Walk", "Walk edited"] and after["objects"].keys() == before["objects"].keys()
    assert all(after[kind] == before[kind] for kind in ("constraints", "armatures", "meshes"))
    assert ('["mood"]', 0) in keys_of(hero) and hero.animation_data.action.pose_markers["Step"].frame == 5


def test_the_file_plays_without_the_add_on_and_with_scripts_off(addon, hero, tmp_path):
    bpy.ops.rigspace.build_rig()
    bpy.ops.rigspace.switch_limb(control="foot.L", to="FK", first=3, last=6)
    bpy.ops.rigspace.switch_space(control="hand.R", space="CHEST")
    nudge(addon.rig, "hips", "location", 2, -0.15)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rigged.blend"))
    subprocess.run([sys.executable, "-c", PLAY_ALONE, tmp_path / "rigged.blend", tmp_path / "joints.npy"], check=True)
    assert distance(np.load(tmp_path / "joints.npy"), joints(hero, FRAMES)).max() < 1e-5


def test_a_character_without_animation_gets_a_rig_in_its_pose_and_can_be_a_source(addon):
    addon.source, addon.target = add(AVERAGE), add(TALL_THIN)
    addon.source.pose.bones["mixamorig:LeftArm"].rotation_quaternion = (0.9, 0.3, 0.1, 0.3)
    before = played(addon.source, [1])
    bpy.ops.rigspace.build_rig(character="SOURCE")
    assert_same(played(addon.source, [1]), before)
    assert not bpy.data.actions

    hips = addon.rig.pose.bones["hips"]
    for frame, height in ((1, 0), (12, -0.25)):
        hips.location.z = height
        hips.keyframe_insert("location", frame=frame)
    assert (
        distance(read_clip(bpy.context, addon.source).motion.positions, joints(addon.source, range(1, 13))).max() < 1e-5
    )
    bpy.ops.rigspace.retarget()
    assert np.ptp(joints(addon.target, [1, 12], ["hips"])[..., 2]) > 0.2


def test_a_second_build_is_refused_until_the_first_rig_is_gone(addon, hero):
    before = played(hero, FRAMES)
    bpy.ops.rigspace.build_rig()
    once = everything()
    assert_refused(bpy.ops.rigspace.build_rig, "already follows 'Average rig'")
    nudge(addon.rig, "hips", "location", 2, -0.2)
    bpy.context.scene.collection.objects.unlink(addon.rig)
    bpy.ops.rigspace.build_rig()
    again = everything()
    assert again["constraints"] == once["constraints"]
    assert all(len(again[kind]) == len(once[kind]) for kind in ("objects", "meshes", "armatures", "actions"))
    assert_same(played(hero, FRAMES), before)


def test_two_rigs_are_baked_one_after_the_other(addon, hero):
    addon.source, addon.reduce_keys = add(TALL_THIN), True
    bpy.ops.rigspace.build_rig()
    bpy.ops.rigspace.build_rig(character="SOURCE")
    bpy.ops.rigspace.bake_rig()
    assert not follows_rig(addon.source) and character_of(addon.rig) == hero
    bpy.ops.rigspace.bake_rig()
    assert not follows_rig(hero) and addon.rig is None


def test_what_cannot_work_is_refused_with_nothing_changed(addon):
    assert_refused(bpy.ops.rigspace.build_rig, "Pick an armature")
    assert_refused(bpy.ops.rigspace.bake_rig, "no live rig")
    assert_refused(bpy.ops.rigspace.remove_rig, "no live rig")
    addon.target = hero = add(TALL_THIN)
    assert_refused(bpy.ops.rigspace.build_rig, "Pick an armature as the source", character="SOURCE")
    hero.scale.z = 1.3
    assert_refused(bpy.ops.rigspace.build_rig, "apply its scale")
    hero.scale.z = 1
    ik = hero.pose.bones["shin.L"].constraints.new("IK")
    ik.target = hero.children[0]
    assert_refused(bpy.ops.rigspace.build_rig, "'IK' on 'shin.L'")
    ik.enabled = False
    bpy.ops.rigspace.build_rig()
    addon.source = addon.rig
    assert_refused(bpy.ops.rigspace.build_rig, "is a live rig itself", character="SOURCE")
    addon.rig[RECORD]["version"] = 3
    assert_refused(bpy.ops.rigspace.bake_rig, "newer RigSpace")


@pytest.mark.parametrize(("module", "name"), [(making, "_add_bone"), (build, "start_layer"), (build, "follow")])
def test_a_failure_while_building_leaves_nothing_behind(hero, monkeypatch, module, name):
    real = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: (real(*arguments), 1 / 0))
    assert_refused(bpy.ops.rigspace.build_rig, "ZeroDivisionError")


def test_a_failure_while_baking_keeps_the_rig(addon, hero, monkeypatch):
    bpy.ops.rigspace.build_rig()
    addon.reduce_keys = True
    monkeypatch.setattr(bake, "reduce_keys", lambda *_: 1 / 0)
    assert_refused(bpy.ops.rigspace.bake_rig, "ZeroDivisionError")


@pytest.mark.parametrize("last", ["bake_rig", "remove_rig"])
def test_each_is_one_undo_step(hero, last):
    bpy.ops.ed.undo_push(message="Start")
    bpy.ops.ed.undo_push(message="Picked")
    states = []
    for name in ("build_rig", last):
        states.append(everything())
        getattr(bpy.ops.rigspace, name)("EXEC_DEFAULT", True)
    for state in reversed(states):
        assert everything() != state
        bpy.ops.ed.undo()
        assert everything() == state


def test_a_disabled_character_in_its_rest_position_is_rigged_and_baked(addon, hero):
    before = played(hero, FRAMES)
    hero.hide_viewport, hero.data.pose_position = True, "REST"
    bpy.ops.rigspace.build_rig()
    addon.rig.hide_viewport = True
    bpy.ops.rigspace.bake_rig()
    assert (hero.hide_viewport, hero.data.pose_position) == (True, "REST")
    hero.hide_viewport, hero.data.pose_position = False, "POSE"
    assert_same(played(hero, FRAMES), before)


def test_a_library_override_keeps_its_rig_over_saving(hero, tmp_path):
    before, library = played(hero, FRAMES), str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {hero})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, loaded):
        loaded.objects = ["Average"]
    scene = bpy.context.scene
    scene.collection.objects.link(loaded.objects[0])
    scene.rigspace.target = loaded.objects[0]
    assert_refused(bpy.ops.rigspace.build_rig, "make a library override")
    scene.rigspace.target = loaded.objects[0].override_hierarchy_create(
        scene, bpy.context.view_layer, do_fully_editable=True
    )
    bpy.ops.rigspace.build_rig()
    nudge(scene.rigspace.rig, "root", "location", 2, 0.5)
    before[..., 2, 3] += 0.5
    assert_same(played(reopen(tmp_path / "shot.blend").target, FRAMES), before)
    bpy.ops.rigspace.bake_rig()
    hero = reopen(tmp_path / "shot.blend").target
    assert not follows_rig(hero)
    assert_same(played(hero, FRAMES), before)


def test_an_edit_on_an_nla_layer_is_baked_with_the_whole_clip(addon, hero):
    bpy.ops.rigspace.build_rig()
    hips = addon.rig.pose.bones["hips"]
    for frame in (4, 6):
        bpy.context.scene.frame_set(frame)
        hips.location.z -= 0.05
        hips.keyframe_insert("location", frame=frame)
    live = played(hero, FRAMES)
    assert len(read_clip(bpy.context, hero).frames) == len(FRAMES)
    bpy.ops.rigspace.bake_rig()
    assert_same(played(hero, FRAMES), live, 0.1, 0.1)


def test_a_rig_whose_character_is_gone_can_only_be_removed(addon, hero):
    bpy.ops.rigspace.build_rig()
    bpy.data.objects.remove(hero)
    assert_refused(bpy.ops.rigspace.bake_rig, "character of 'Average rig' has been deleted")
    bpy.ops.rigspace.remove_rig()
    assert bpy.data.objects.keys() == ["Average skin"]


def test_a_file_gives_its_skinless_character_rather_than_the_rig(addon, hero, tmp_path):
    bpy.data.objects.remove(hero.children[0])
    bpy.ops.rigspace.build_rig()
    nudge(addon.rig, "hips", "location", 2, -0.15)
    edited = joints(hero, FRAMES)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rigged.blend"))
    assert distance(opening.open_clip(tmp_path / "rigged.blend").motion.positions, edited).max() < 1e-5


@pytest.mark.parametrize("share", [0.15, 0.5])
def test_building_and_baking_stop_with_nothing_changed(empty_scene, share):
    character = walking(AVERAGE)
    for make in (build.build_rig, bake.bake_rig):
        before, steps = everything(), make(bpy.context, character, 2)
        while next(steps) < share:
            pass
        steps.close()
        assert everything() == before
        complete(make(bpy.context, character))
