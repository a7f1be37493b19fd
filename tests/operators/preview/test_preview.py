"""The live preview. With no window, these tests call its timer themselves."""

from itertools import count
from math import radians

import bpy
import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.formats import load_clip
from rigspace.operators.memory import state
from rigspace.operators.preview import timer
from rigspace.scene.bones.bone_maps import store_map
from rigspace.scene.versions import all_curves

from support.rigs.control_rigs import copying_rig
from support.scenes import add, empty, joints, key, key_values, snapshot

WALK, PLAYHEAD = clips.walk(AVERAGE, cycles=1)[:16], 8


@pytest.fixture
def settings(addon, monkeypatch):
    monkeypatch.setattr(timer, "QUIET_SPELL", -1)
    monkeypatch.setattr(timer, "SLICE", (0, 0))
    bpy.context.scene.render.fps = 30
    addon.source, addon.target, addon.body = add(AVERAGE), add(SHORT_WIDE), False
    key(addon.source, AVERAGE, WALK)
    bpy.context.scene.frame_set(PLAYHEAD)
    return addon


def settle():
    timer.tick()
    while state.preview.is_working:
        timer.tick()


def shown(armature):
    """The joints as they are, with no change of frame."""
    bpy.context.view_layer.update()
    return np.array([armature.matrix_world @ bone.head for bone in armature.pose.bones])


def all_keys():
    return {
        (action.name, curve.data_path, curve.array_index): [tuple(point.co) for point in curve.keyframe_points]
        for action in bpy.data.actions
        for curve in all_curves(action)
    }


def assert_is_as_a_fresh_retarget_leaves_it(settings):
    assert not state.preview_fault
    previewed = all_keys(), sorted(bpy.data.actions.keys()), [row.worst for row in settings.report]
    pose = shown(settings.target)
    bpy.ops.rigspace.retarget()
    assert (all_keys(), sorted(bpy.data.actions.keys()), [row.worst for row in settings.report]) == previewed
    assert np.abs(joints(settings.target, [PLAYHEAD])[0] - pose).max() < 1e-5


def add_pin(to, **values):
    edit = bpy.context.scene.rigspace_edit
    pin, edit.pin_retargets = edit.pins.add(), True
    for name, value in {"part": "hand.R", "first": PLAYHEAD, "to": to, **values}.items():
        setattr(pin, name, value)


def test_a_change_shows_at_once_and_is_keyed_afterwards_in_the_same_action(settings):
    bpy.ops.rigspace.retarget()
    action, keys, before = settings.target.animation_data.action, all_keys(), shown(settings.target)
    settings.hip_height = -15
    timer.tick()
    draft = shown(settings.target)
    assert all_keys() == keys and (before - draft)[:, 2].max() > 0.08
    later_draft = joints(settings.target, [PLAYHEAD + 2, PLAYHEAD])[0]
    settle()
    assert settings.target.animation_data.action == action
    assert np.abs(joints(settings.target, [PLAYHEAD + 2, PLAYHEAD]) - [later_draft, draft]).max() < 0.02
    assert_is_as_a_fresh_retarget_leaves_it(settings)


CHANGES = {
    "hands": lambda settings: setattr(settings, "hands", "rest"),
    "root on the object": lambda settings: setattr(settings, "root", "object"),
    "parts": lambda settings: setattr(settings, "parts", {"spine", "arm.L"}),
    "mode": lambda settings: setattr(settings, "mode", "BONES"),
    "fewer keys": lambda settings: setattr(settings, "reduce_keys", True),
    "a bone of the target": lambda settings: store_map(settings.target, {"shoulder.L": ()}),
    "a bone of the source": lambda settings: store_map(settings.source, {"shoulder.L": ()}),
    "a pin": lambda settings: add_pin("OFFSET", offset=(0, 0, 0.1)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_end_state_is_that_of_a_fresh_retarget(settings, change):
    bpy.ops.rigspace.retarget()
    keys = all_keys()
    CHANGES[change](settings)
    settle()
    assert all_keys() != keys
    assert_is_as_a_fresh_retarget_leaves_it(settings)


def test_root_motion_comes_off_the_object_again(settings):
    settings.root, settings.target.location = "object", (2, 1, 0)
    bpy.ops.rigspace.retarget()
    settings.root = "hips"
    settle()
    assert settings.target.location[:] == (2, 1, 0)
    assert_is_as_a_fresh_retarget_leaves_it(settings)


def test_every_result_of_a_set_follows_with_its_face_and_its_strip_but_for_an_edited_one(settings):
    for armature in (settings.source, settings.target):
        armature.children[0].shape_key_add(name="Basis")
        armature.children[0].shape_key_add(name="jawOpen")
    key_values(settings.source.children[0].data.shape_keys.key_blocks[1], "value", [1, 16], [0, 1])
    key(settings.source, AVERAGE, clips.squat(AVERAGE)[:10], "Squat")
    key(settings.source, AVERAGE, clips.clap(AVERAGE)[:10], "Clap")
    settings.clips, settings.push_to_nla = "ACTIONS", True
    bpy.ops.rigspace.retarget()
    edited = bpy.data.actions[f"Squat on {settings.target.name}"]
    all_curves(edited)[0].keyframe_points[0].co.y += 1
    keys, before, settings.arm_spacing = all_keys(), snapshot(settings.target), radians(20)
    settle()
    changed = {name.split()[0] for (name, *path), values in all_keys().items() if keys.get((name, *path)) != values}
    assert changed == {"Walk", "Clap"} and snapshot(settings.target) == before


def test_a_rig_with_controls_follows_too(settings):
    settings.target = copying_rig()
    bpy.ops.rigspace.retarget()
    keys, settings.hip_height = all_keys(), -15
    settle()
    assert all_keys() != keys
    assert_is_as_a_fresh_retarget_leaves_it(settings)


def test_an_edit_of_the_source_and_a_move_of_the_target_are_taken_in_with_the_next_change(settings):
    bpy.ops.rigspace.retarget()
    for point in all_curves(bpy.data.actions["Walk"])[14].keyframe_points:
        point.co.y += 0.2
    bpy.data.actions["Walk"].update_tag()
    settings.target.rotation_euler.z = 1
    bpy.context.view_layer.update()
    settings.stance_width = 10
    settle()
    assert_is_as_a_fresh_retarget_leaves_it(settings)


def test_it_follows_the_object_that_a_hand_is_pinned_to(settings):
    prop = empty(location=(-0.4, -0.5, 0.9))
    add_pin("OBJECT", object=prop)
    bpy.ops.rigspace.retarget()
    keys, prop.location.z = all_keys(), 1.0
    bpy.context.view_layer.update()
    settle()
    assert all_keys() != keys
    timer.tick()
    assert not state.preview.is_working
    assert_is_as_a_fresh_retarget_leaves_it(settings)


def edit_a_key(settings):
    all_curves(settings.target.animation_data.action)[0].keyframe_points[0].co.y += 0.01


LEFT_ALONE = {
    "switched off": (lambda settings: setattr(settings, "live_preview", False), ""),
    "another source": (lambda settings: setattr(settings, "source", add(AVERAGE)), ""),
    "another name": (lambda settings: setattr(settings, "action_name", "Other"), ""),
    "not playing": (lambda settings: setattr(settings.target.animation_data, "action", None), ""),
    "edited": (edit_a_key, "has your edits"),
    "a pin outside the clip": (lambda settings: add_pin("OFFSET", first=99), "move it in"),
}


@pytest.mark.parametrize("case", LEFT_ALONE)
def test_a_result_that_is_not_to_follow_stays_as_it_is(settings, case):
    bpy.ops.rigspace.retarget()
    change, fault = LEFT_ALONE[case]
    change(settings)
    keys, before, settings.hip_height = all_keys(), snapshot(), -15
    settle()
    assert all_keys() == keys and snapshot() == before
    assert fault in state.preview_fault and bool(fault) == bool(state.preview_fault)


def test_stopped_at_any_step_of_keying_it_leaves_the_scene_as_it_was_and_later_ends_the_same(settings):
    bpy.ops.rigspace.retarget()
    keys, before, settings.root = all_keys(), snapshot(), "object"
    for steps in count(1):
        timer.tick()
        while state.preview.is_working and not state.preview.is_ready_to_key:
            timer.tick()
        for _ in range(steps):
            timer.tick()
        if not state.preview.is_working:
            break
        timer.pause()
        assert all_keys() == keys and snapshot() == before
    assert steps > 2
    assert_is_as_a_fresh_retarget_leaves_it(settings)


def test_an_export_has_what_the_draft_showed(settings, tmp_path):
    bpy.ops.rigspace.retarget()
    settings.hip_height = -15
    timer.tick()
    highest = shown(settings.target)[:, 2].max()
    bpy.ops.rigspace.export(filepath=str(tmp_path / "hero.bvh"))
    written = load_clip(tmp_path / "hero.bvh").motion.positions[PLAYHEAD - 1]
    assert written[:, 2].max() == pytest.approx(highest, abs=0.02)
