"""What the user has put on a live rig outlasts Bake Rig and Remove Rig."""

import bpy
import numpy as np
import pytest

from rigspace.scene.live_rig.links import follows_rig, is_live_rig

from support.rigs.live_rigs import FRAMES, assert_same, nudge, walking
from support.scenes import empty, key_values, played, push_down, reopened

both_ways = pytest.mark.parametrize("leave", ["bake_rig", "remove_rig"])


@pytest.fixture
def rig(addon):
    addon.target = walking()
    bpy.ops.rigspace.build_rig()
    return addon.rig


def click(button):
    assert getattr(bpy.ops.rigspace, button)() == {"FINISHED"}


def paths(things):
    matrices = []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        matrices.append([np.array(thing.matrix_world) for thing in things])
    return np.array(matrices)


def prop_on(rig, control):
    prop = empty("Prop", location=(0.1, 0.2, 0.3), rotation_euler=(0.4, 0, 0), parent=rig)
    if control:
        prop.parent_type, prop.parent_bone = "BONE", control
    prop.matrix_parent_inverse.translation = (0, 0.1, 0)
    return prop


def constrained(rig, kind, control, **settings):
    thing = empty(kind, location=(0.3, 0, 0.2))
    constraint = thing.constraints.new(kind)
    for name, value in {"target": rig, "subtarget": control, **settings}.items():
        setattr(constraint, name, value)
    return thing


@both_ways
def test_stashed_and_own_actions_survive_saving(rig, leave, tmp_path):
    data = rig.animation_data
    first, second, third = data.action, data.action.copy(), data.action.copy()
    for action in (first, second):
        track = data.nla_tracks.new()
        track.strips.new("Stash", 1, action)
        track.mute = True
    data.action, third.name = third, "Polish"
    names = {first.name, second.name, "Polish"}
    click(leave)
    reopened(tmp_path / "shot.blend")
    assert names <= set(bpy.data.actions.keys())


@both_ways
def test_markers_of_the_rigs_action_and_strips_reach_the_character(addon, rig, leave):
    addon.target.animation_data.action.pose_markers.new("own").frame = 2
    motion = rig.animation_data.nla_tracks["Motion"].strips[0]
    motion.action.pose_markers.new("step").frame, motion.frame_start_ui = 4, 3
    rig.animation_data.action.pose_markers.new("wave").frame = 8
    bpy.ops.rigspace.key_at_rest(control="hand.L", first=3, last=5)
    click("add_layer")
    rig.animation_data.action.pose_markers.new("clap").frame = 9
    click(leave)
    markers = [(each.name, each.frame) for each in addon.target.animation_data.action.pose_markers]
    assert sorted(markers) == [("clap", 9), ("own", 2), ("step", 6), ("wave", 8)]


def test_markers_that_the_character_cannot_take_stay_on_the_rigs_action(addon, rig):
    push_down(addon.target)
    action = rig.animation_data.action
    action.pose_markers.new("step")
    click("remove_rig")
    assert action.use_fake_user and action.pose_markers.keys() == ["step"]


@both_ways
def test_what_is_parented_or_constrained_to_a_control_keeps_its_motion(addon, rig, leave):
    nudge(rig, "hand.R", "location", 2, 0.1)
    key_values(rig, "location", (1, 11), [(0, 0, 0), (0.5, 0, 0)])
    props = [prop_on(rig, control) for control in ("hand.R", "knee.L", "head", "")]
    key_values(props[0], "location", (1, 11), [(0, 0, 0), (0, 0.3, 0)])
    props += [
        constrained(rig, "CHILD_OF", "hand.R"),
        constrained(rig, "COPY_LOCATION", "foot.L", head_tail=0.5),
        constrained(rig, "DAMPED_TRACK", "hips"),
    ]
    key_values(props[4].constraints[0], "influence", (3, 8), (0, 1))
    before = paths(props)
    click(leave)
    assert not any(map(is_live_rig, bpy.data.objects))
    assert_same(paths(props), before, 1, 0.1)


@both_ways
def test_a_prop_that_the_hand_carries_goes_to_the_hands_bone(addon, rig, leave):
    sword, stone = prop_on(rig, "hand.R"), prop_on(rig, "")
    before = paths([sword, stone])
    click(leave)
    assert (sword.parent, stone.parent) == (addon.target, None) and sword.parent_bone.endswith("RightHand")
    assert_same(paths([sword, stone]), before, 1, 0.1)


def test_a_bone_of_the_character_goes_on_looking_at_a_control(addon, rig):
    head = next(bone for bone in addon.target.pose.bones if bone.name.endswith("Head"))
    look = head.constraints.new("DAMPED_TRACK")
    look.target, look.subtarget = rig, "hand.L"
    before = played(addon.target, FRAMES)
    click("bake_rig")
    assert look.target.type == "EMPTY"
    assert_same(played(addon.target, FRAMES), before, 0.2, 0.1)


def test_a_rig_that_a_driver_reads_stays_until_it_is_free(addon, rig):
    lamp = empty("Lamp")
    driver = lamp.driver_add("location", 2).driver
    driver.type, read = "SUM", driver.variables.new().targets[0]
    read.id, read.data_path = rig, 'pose.bones["hand.R"].location[1]'
    before = paths([lamp])
    click("bake_rig")
    assert not follows_rig(addon.target) and np.ptp(before, axis=0).max() > 0.1
    assert_same(paths([lamp]), before)
    lamp.driver_remove("location", 2)
    click("remove_rig")
    assert not any(map(is_live_rig, bpy.data.objects))
