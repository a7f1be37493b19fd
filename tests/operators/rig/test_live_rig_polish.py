"""Polishing on the live rig: layers, IK and FK, spaces, props, and holding contacts."""

import bpy
import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import bone_names
from rigspace.geometry.transforms import rotation_of
from rigspace.retarget.progress import complete
from rigspace.scene.live_rig.polish.props import hold_to_prop
from rigspace.scene.live_rig.polish.ranges import FrameRange
from rigspace.scene.live_rig.replanting.holding import hold_rig_contacts

from support.measures import degrees_between, distance, frames_of
from support.rigs.live_rigs import assert_same, offset
from support.scenes import add, empty, joints, key, key_values, keys_of, played, reopened, snapshot, walker

ops, NAMES = bpy.ops.rigspace, bone_names(AVERAGE)
FRAMES, HALVES, STILL = range(1, 32), np.arange(1, 31.1, 0.5), (0, 0, 0)


@pytest.fixture
def hero(addon):
    addon.target = walker()
    ops.build_rig()
    return addon.target


@pytest.fixture
def rig(addon, hero):
    return addon.rig


def path(hero, role, frames=FRAMES):
    return joints(hero, frames, [NAMES[role]])[:, 0]


def tracks(rig):
    return [track.name for track in rig.animation_data.nla_tracks]


def carried_prop():
    """It keeps ahead of the walker's chest, and turns."""
    prop = empty("Prop")
    hips = path(bpy.context.scene.rigspace.target, "hips", (1, 31))
    key_values(
        prop, "location", FRAMES, np.linspace(*hips, 31) + np.linspace((-0.1, -0.3, 0.2), (-0.2, -0.25, 0.4), 31)
    )
    key_values(prop, "rotation_euler", (1, 31), [STILL, (0.5, 0, 0.8)])
    return prop


def seen_from(prop, armature, bone, frames):
    return np.array(
        [
            np.linalg.solve(np.array(prop.matrix_world), each)
            for frame in frames
            for each in played(armature, [frame], [bone])[0]
        ]
    )


def test_one_key_offsets_the_whole_motion_and_keys_at_rest_bound_it(hero, rig):
    names = [NAMES["hand.R"], NAMES["index.R"][:-1] + "2"]
    before = played(hero, FRAMES, names)
    assert tracks(rig) == ["Motion"] and not keys_of(rig)
    offset(rig, "hand.R", {16: (0, 0, 0.15)})
    offset(rig, "hand.R", {16: (0.3, 0, 0)}, "rotation_quaternion")
    offset(rig, "index.R", {16: (0, -0.25, 0)}, "scale")
    after = played(hero, FRAMES, names)
    assert np.allclose(degrees_between(rotation_of(after[:, 0]), rotation_of(before[:, 0])), 17.2, atol=0.1)
    assert (after - before)[:, 0, 2, 3].min() > 0.12

    for control in ("hand.R", "index.R"):
        ops.key_at_rest(control=control, first=6, last=26)
    bounded = played(hero, FRAMES, names)
    assert_same(bounded[np.r_[:6, 25:31, 15]], np.vstack([before[:6], before[25:], after[15:16]]), 0.1, 0.1)
    rise = np.diff((bounded - before)[:, 0, 2, 3])
    assert rise[:15].min() > -1e-4 and rise[15:].max() < 1e-4 and np.abs(rise).max() < 0.03
    assert {len(keys) for keys in keys_of(rig).values()} == {2, 3}
    ops.bake_rig()
    assert_same(played(hero, FRAMES, names), bounded, 0.1, 0.1)
    assert bpy.data.actions.keys() == ["Walk", "Walk edited"]


def test_bounding_keeps_a_pose_that_is_not_keyed_yet_and_layers_add_up(hero, rig):
    before = path(hero, "hand.L")
    for _ in range(2):
        bpy.context.scene.frame_set(16)
        rig.pose.bones["hand.L"].location.z += 0.1
        ops.key_at_rest(control="hand.L", first=6, last=26)
        ops.add_layer()
    assert np.allclose((path(hero, "hand.L") - before)[[5, 15, 25], 2], [0, 0.2, 0], atol=1e-4)
    ops.edit_motion()
    assert rig.animation_data.action.name == "Walk controls" and distance(path(hero, "hand.L"), before).max() < 1e-4
    with pytest.raises(RuntimeError, match="switch off Edit Motion"):
        ops.key_at_rest(control="hand.L")
    ops.bake_rig()
    assert np.isclose((path(hero, "hand.L") - before)[15, 2], 0.2, atol=1e-4)


@pytest.mark.parametrize(
    ("control", "upper", "lower"), [("hand.L", "upper_arm_fk.L", "forearm_fk.L"), ("foot.R", "thigh_fk.R", "shin_fk.R")]
)
def test_switching_a_limb_keeps_the_pose_that_the_layer_gives(hero, rig, control, upper, lower):
    offset(rig, control, {8: STILL, 14: (0, -0.05, 0.12), 24: STILL})
    offset(rig, control, {12: (0.2, 0.1, 0)}, "rotation_quaternion")
    before, keys = played(hero, HALVES), keys_of(rig)
    ops.switch_limb(control=control, to="FK", first=10, last=20, blend=4)
    after = played(hero, HALVES)
    assert_same(after[::2], before[::2], 0.3, 0.1)
    assert_same(after, before, 6, 2)
    assert all(np.array_equal(points, keys[name]) for name, points in keys_of(rig).items())

    offset(rig, upper, {15: (0.3, 0.2, 0.1)}, "rotation_quaternion")
    offset(rig, lower, {15: (0.4, 0.3, 0.2)}, "rotation_quaternion")
    posed = played(hero, FRAMES)
    moved = distance(posed[..., :3, 3], before[::2, :, :3, 3]).max(1)
    assert moved[9:20].min() > 0.05 and moved[np.r_[:6, 23:31]].max() < 1e-4
    ops.switch_limb(control=control, to="IK")
    assert_same(played(hero, FRAMES), posed, 1, 0.3)
    offset(rig, upper, {15: (0.5, 0, 0)}, "rotation_quaternion")
    assert_same(played(hero, FRAMES), posed, 1, 0.3)


def test_spaces_switch_with_no_jump_and_then_carry_the_control(hero, rig):
    prop = carried_prop()
    offset(rig, "hand.R", {1: (0, -0.1, 0.15), 31: (0.05, -0.1, 0.25)})
    offset(rig, "hand.R", {10: (0.2, 0.3, 0)}, "rotation_quaternion")
    before = played(hero, HALVES)
    ops.switch_space(control="hand.R", space="CHEST")
    ops.switch_space(control="hand.R", space="OBJECT", prop="Prop", first=8, last=12, blend=3)
    ops.switch_space(control="hand.R", space="OTHER_HAND", first=20, last=24, blend=3)
    ops.switch_space(control="foot.L", space="HIPS", first=5, last=9)
    ops.switch_space(control="head", space="WORLD", first=10, last=20)
    after = played(hero, HALVES)
    assert_same(after[::2], before[::2], 0.3, 0.1)
    assert_same(after, before, 4, 1)  # between frames, it now takes an arc

    hand, head = path(hero, "hand.R"), played(hero, [15], [NAMES["head"]])
    prop.delta_location.z = 0.05
    offset(rig, "hand.L", {1: (0.03, 0, 0)})
    offset(rig, "hips", {1: (0, 0, -0.04)})
    moved = path(hero, "hand.R") - hand
    for frames, shift in (
        (np.r_[:5, 14:17, 26:31], (0, 0, -0.04)),
        (np.r_[7:12], (0, 0, 0.05)),
        (np.r_[19:24], (0.03, 0, 0)),
    ):
        assert distance(moved[frames], shift).max() < 0.001
    offset(rig, "spine", {1: (0, 0, 0.4)}, "rotation_quaternion")
    assert degrees_between(rotation_of(played(hero, [15], [NAMES["head"]])), rotation_of(head)) < 0.1

    polished = played(hero, FRAMES)
    ops.switch_space(control="hand.R", space="WORLD")
    bpy.data.objects.remove(prop)
    assert_same(played(hero, FRAMES), polished, 0.3, 0.1)
    ops.switch_space(control="hand.L", space="OTHER_HAND")


@pytest.mark.parametrize(("start", "scale", "reverse"), [(11, 1, False), (5, 2, True)])
def test_switches_follow_the_motion_when_it_is_moved_or_retimed(hero, rig, start, scale, reverse):
    ops.switch_limb(control="foot.L", to="FK", first=10, last=12, blend=2)
    before, strip = played(hero, FRAMES[::5]), rig.animation_data.nla_tracks["Motion"].strips[0]
    strip.scale, strip.use_reverse, strip.frame_start_ui = scale, reverse, start
    bpy.context.view_layer.update()
    frames = (start + scale * np.arange(0, 31, 5))[:: -1 if reverse else 1]
    assert_same(played(hero, frames), before, 0.3, 0.1)
    ops.switch_space(control="hand.L", space="CHEST", first=20, last=25, blend=2)
    assert_same(played(hero, frames), before, 0.3, 0.1)


def test_a_switch_takes_in_no_muted_layer_and_lets_the_motion_be_trimmed(hero, rig):
    offset(rig, "chest", {1: (0, 0.1, 0)})
    ops.add_layer()
    before, (motion, layer) = played(hero, (3, 9)), rig.animation_data.nla_tracks
    layer.mute = True
    ops.switch_limb(control="hand.L", to="FK", first=20, last=21, blend=1)
    layer.mute, motion.strips[0].action_frame_end = False, 10
    ops.bake_rig()
    assert tuple(hero.animation_data.action.frame_range) == (1, 10)
    assert_same(played(hero, (3, 9)), before, 0.1, 0.1)


def test_neither_keys_at_rest_nor_time_stretching_change_the_length_of_a_bake(hero, rig):
    for control, frame, first, last in (("hand.R", 28, 20, 40), ("hand.L", 2, -5, 9)):
        offset(rig, control, {frame: (0, 0, 0.1)})
        ops.key_at_rest(control=control, first=first, last=last)
        if control == "hand.R":
            ops.add_layer()
    before, render = played(hero, FRAMES[::3]), bpy.context.scene.render
    render.frame_map_new = 200
    ops.bake_rig()
    assert render.frame_map_new == 200 and tuple(hero.animation_data.action.frame_range) == (1, 31)
    render.frame_map_new = 100
    assert_same(played(hero, FRAMES[::3]), before, 0.1, 0.1)


def test_a_hand_is_held_to_a_moving_prop_and_stays_on_it_when_baked(hero, rig, tmp_path):
    prop, before = carried_prop(), played(hero, FRAMES)
    ops.switch_limb(control="hand.R", to="FK")
    ops.hold_to_prop(control="hand.R", prop="Prop", first=12, last=22, blend=6)
    assert distance(seen_from(prop, rig, "hand.R", HALVES[22:43])[:, :3, 3], 0).max() < 0.0005
    assert_same(played(hero, FRAMES)[np.r_[:6, 27:31]], before[np.r_[:6, 27:31]], 1, 0.3)
    offset(rig, "hand.R", {15: (0.02, 0, 0.03)})  # which turns with the prop
    things = reopened(tmp_path / "held.blend")
    ops.bake_rig()
    grip = seen_from(things["Prop"], things["Average"], NAMES["hand.R"], range(12, 23))
    assert_same(grip, grip[[0] * 11], 0.5, 0.1)
    assert distance(grip[0, :3, 3], 0) < 0.12


def test_a_still_character_takes_a_mesh_by_its_nearest_point(addon):
    addon.target, bpy.context.scene.frame_end = add(AVERAGE), 12
    addon.target.pose.bones[NAMES["upper_arm.L"]].rotation_quaternion = (0.9, 0.3, 0.1, 0.3)
    ops.build_rig()
    left = path(addon.target, "hand.L", [1])
    bpy.ops.mesh.primitive_cube_add(size=0.2, location=(-0.2, -0.3, 1.3))
    key_values(bpy.data.objects["Cube"], "location", (1, 12), [(-0.2, -0.3, 1.3), (-0.3, -0.3, 1.2)])
    ops.hold_to_prop(control="hand.R", prop="Cube")
    palm = seen_from(bpy.data.objects["Cube"], addon.rig, "hand.R", (1, 12))[:, :3, 3]
    assert np.allclose(np.abs(palm).max(1), 0.1, atol=1e-4) and distance(*palm) < 1e-4
    assert distance(path(addon.target, "hand.L", [1, 12]), left).max() < 1e-4

    addon.rig.pose.bones["hand.R"].location.z += 0.01  # a better grip, which is not keyed
    bpy.context.view_layer.update()
    posed = np.linalg.solve(
        np.array(bpy.data.objects["Cube"].matrix_world),
        np.array(addon.rig.matrix_world @ addon.rig.pose.bones["hand.R"].matrix),
    )
    ops.hold_to_prop(control="hand.R", prop="Cube")
    assert_same(seen_from(bpy.data.objects["Cube"], addon.rig, "hand.R", (1, 12)), np.array([posed] * 2), 0.1, 0.1)


def test_what_cannot_be_switched_is_refused_with_nothing_changed(hero, rig):
    sword = empty("Sword", parent=hero, parent_type="BONE", parent_bone=NAMES["hand.R"])
    ops.switch_space(control="hand.L", space="OBJECT", prop=sword.name, first=3, last=6)
    poses, before = played(hero, [5, 20]), snapshot()
    for operator, arguments, words in (
        (ops.hold_to_prop, {"control": "hand.R", "prop": "Sword"}, "moves with 'hand.R'"),
        (ops.switch_space, {"control": "hand.R", "space": "OTHER_HAND"}, "each follow the other"),
        (ops.switch_space, {"control": "foot.R", "space": "OTHER_HAND"}, "no Other Hand space"),
        (ops.switch_space, {"control": "hips"}, "has no spaces"),
        (ops.hold_to_prop, {"control": "hand.R"}, "Pick a prop"),
        (ops.switch_limb, {"control": "head"}, "no limb"),
        (ops.switch_limb, {"control": "hand.R", "first": 9, "last": 3}, "swap its frames"),
        (ops.switch_limb, {"control": "hand.R", "first": 90}, "outside the clip"),
        (ops.key_at_rest, {}, "No control is selected"),
    ):
        with pytest.raises(RuntimeError, match=words):
            operator(**arguments)
    holding = hold_to_prop(bpy.context, rig, "foot.L", (sword, ""), FrameRange(4, 8))
    while next(holding) < 0.95:
        pass
    holding.close()
    assert snapshot() == before
    assert_same(played(hero, [5, 20]), poses, 0.01, 0.1)


def stance_of(hero, role="toe.L"):
    """The rows of its longest one."""
    still = np.flatnonzero(distance(*(lambda toe: (toe[1:], toe[:-1]))(path(hero, role))) < 1e-5)
    return max(np.split(still, np.flatnonzero(np.diff(still) > 1) + 1), key=len)


@pytest.mark.parametrize("polish", ["slid and lifted", "hips raised", "FK hips moved", "FK thigh turned"])
def test_hold_contacts_plants_a_foot_again(hero, rig, polish):
    rows, before = stance_of(hero), path(hero, "toe.L")
    bump = dict.fromkeys((int(rows[2]) + 1, int(rows[-2]) + 1), STILL), int(rows[len(rows) // 2]) + 1
    if polish.startswith("FK"):
        ops.switch_limb(control="foot.L", to="FK")
    if polish == "slid and lifted":
        offset(rig, "foot.L", bump[0] | {bump[1]: (0.06, 0, 0.05)})
    elif polish == "FK thigh turned":
        offset(rig, "thigh_fk.L", bump[0] | {bump[1]: (0.15, 0.2, 0)}, "rotation_quaternion")
    else:
        offset(rig, "hips", {1: (0, 0, 0.12) if polish == "hips raised" else (0.05, 0, -0.08)})
    assert distance(path(hero, "toe.L"), before)[rows].max() > 0.03
    keys = keys_of(rig)
    assert not complete(hold_rig_contacts(bpy.context, rig)).warnings
    after = path(hero, "toe.L")
    assert distance(after, before)[rows].max() < 0.001
    assert distance(np.diff(after - before, axis=0), 0).max() < 0.03
    assert all(np.array_equal(points, keys[name]) for name, points in keys_of(rig).items())


def test_hold_contacts_keeps_what_was_meant_and_replaces_its_last_correction(hero, rig):
    rows, before = stance_of(hero), played(hero, FRAMES)
    toe = path(hero, "toe.L")
    offset(rig, "hips", {1: (0, 0, -0.05)})
    offset(rig, "root", {1: (0.3, 0, 0.5)})
    offset(rig, "hand.R", {1: (0, 0, 0.2)})
    ops.hold_contacts()
    assert tracks(rig) == ["Motion"]
    offset(rig, "foot.L", {1: (0.05, 0, 0.03), int(rows[len(rows) // 2]) + 1: (0.1, 0, 0.03), 31: (0.05, 0, 0.03)})
    for _ in range(2):
        ops.hold_contacts()
        assert tracks(rig) == ["Motion", "Contacts"]
        assert distance((path(hero, "toe.L") - toe)[rows], (0.4, 0, 0.53)).max() < 0.001
    rig.animation_data.action_influence = 0
    ops.hold_contacts()
    assert tracks(rig) == ["Motion"]
    assert_same(played(hero, FRAMES), before, 0.1, 0.1)


@pytest.mark.parametrize(("clip", "role"), [(clips.kneel, "shin.R"), (clips.push_up, "hand.L")], ids=["knee", "hand"])
def test_hold_contacts_brings_the_body_down_to_a_knee_or_a_hand(addon, clip, role):
    bpy.context.scene.render.fps, addon.target = 15, add(AVERAGE)
    motion = frames_of(clip(AVERAGE), slice(None, None, 2))
    key(addon.target, AVERAGE, motion)
    frames = range(1, len(motion) + 1)
    ops.build_rig()
    before = path(addon.target, role, frames)
    down = before[:, 2] < before[:, 2].min() + 0.002
    offset(addon.rig, "hips", {1: (0, 0, 0.08)})
    assert distance(path(addon.target, role, frames), before)[down].max() > 0.04
    ops.hold_contacts()
    assert np.abs(path(addon.target, role, frames) - before)[down, 2].max() < 0.005


def test_a_step_that_the_polish_adds_is_kept(addon):
    addon.target, bpy.context.scene.frame_end = add(AVERAGE), 31
    ops.build_rig()
    ops.add_layer()
    offset(addon.rig, "hips", {1: (0, 0, -0.08)})
    offset(addon.rig, "foot.L", {10: STILL, 15: (0, -0.1, 0.08), 20: (0, -0.2, 0)})
    before = path(addon.target, "foot.L")
    ops.hold_contacts()
    assert distance(path(addon.target, "foot.L"), before).max() < 0.005


@pytest.mark.parametrize("leave", ["bake_rig", "delete"])
def test_the_characters_bones_are_hidden_while_its_rig_is_up(addon, leave, tmp_path):
    addon.target, addon.source = add(AVERAGE), add(AVERAGE)
    addon.target.select_set(True)
    addon.source.hide_set(True)
    ops.build_rig(character="SOURCE")
    ops.build_rig()
    assert not addon.target.visible_get() and addon.target.children[0].visible_get()
    reopened(tmp_path / "rigged.blend")
    settings = bpy.context.scene.rigspace
    for _ in range(2):
        if leave == "delete":
            with bpy.context.temp_override(
                selected_objects=[next(each for each in bpy.context.scene.objects if "rig" in each.name)]
            ):
                bpy.ops.object.delete()
        else:
            getattr(ops, leave)()
    assert settings.target.visible_get() and settings.target.select_get() and settings.source.hide_get()
    assert "rigspace_hidden" not in bpy.context.view_layer
