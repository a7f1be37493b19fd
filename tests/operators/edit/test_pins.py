"""Pins in the sidebar: adding them, their handles, and what dragging those does."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.mannequins import bone_names
from rigspace.geometry import quaternions as quat
from rigspace.geometry.transforms import rotation_of
from rigspace.operators.edit import pins_of
from rigspace.operators.edit.handles import pin_handles, read_for_handles
from rigspace.scene.pins.followed import FollowedObject

from support.measures import degrees_between, distance
from support.scenes import add, empty, joints, key_values, played, snapshot, walker

HAND = bone_names(AVERAGE)["hand.R"]


@pytest.fixture
def edit(addon):
    addon.target = walker()
    addon.target.location, addon.target.rotation_euler = (1, 2, 0), (0, 0, 0.7)
    bpy.context.scene.frame_set(16)
    return bpy.context.scene.rigspace_edit


def handle():
    """The first pin's, once Blender has been idle."""
    read_for_handles()
    return pin_handles(bpy.context)[0]


@pytest.mark.parametrize(("part", "hold"), [("hand.L", "WORLD"), ("foot.R", "FREE"), ("hips", "WORLD")])
def test_a_new_pin_changes_nothing(edit, addon, part, hold):
    before, scene = joints(addon.target, [12, 20, 16]), snapshot()
    bpy.ops.rigspace.add_pin(part=part)
    assert snapshot() == scene
    edit.pins[0].hold = hold
    bpy.ops.rigspace.adjust()
    assert distance(joints(addon.target, [12, 20, 16]), before).max() < 0.003 and not edit.warnings


def test_the_hand_goes_where_its_handle_is_dragged_and_turned(edit, addon):
    before = rotation_of(played(addon.target, [16], [HAND]))[0, 0]
    bpy.ops.rigspace.add_pin()
    edit.pins[0].hold, start = "WORLD", handle()
    assert start.label == "1: Right Hand, frame 16" and (start.place - start.part_place).length < 1e-4
    bpy.ops.rigspace.move_pin(shift=(-0.05, 0, 0.2), turn=(0, 0, 0.5))
    assert tuple(handle().place - start.place) == pytest.approx((-0.05, 0, 0.2), abs=1e-5)
    bpy.ops.rigspace.adjust()
    after = rotation_of(played(addon.target, [16], [HAND]))[0, 0]
    assert (handle().place - handle().part_place).length < 0.001
    assert degrees_between(after, quat.multiply(np.array(Quaternion((0, 0, 1), 0.5)), before)) < 0.2


def test_an_offsets_handle_stays_on_its_frame_and_on_its_clip(edit, addon):
    bpy.ops.rigspace.add_pin()
    pin, wanted = edit.pins[0], np.add(edit.pins[0].place, (0, 0, 0.2))
    pin.to, pin.offset, pin.radius = "OFFSET", (0, 0, 0.2), 0.3
    bpy.context.scene.frame_set(2)
    assert distance(np.array(handle().place), wanted) < 1e-4 and not handle().is_near
    edit.clip = addon.target.animation_data.action
    bpy.ops.rigspace.adjust()
    bpy.context.scene.frame_set(16)
    assert distance(np.array([handle().place, handle().part_place]), wanted).max() < 0.001


def test_in_a_retarget_it_is_not_offset_twice(edit, addon):
    addon.source, addon.target, addon.body, edit.pin_retargets = addon.target, add(SHORT_WIDE), False, True
    bpy.ops.rigspace.add_pin()
    edit.pins[0].to, edit.pins[0].offset = "OFFSET", (0, 0, 0.15)
    bpy.ops.rigspace.retarget()
    bpy.context.scene.frame_set(16)
    assert (handle().place - handle().part_place).length < 0.001


def test_a_hand_keeps_its_grip_on_a_prop_that_moves_and_turns(edit, addon):
    frames, wrist = [14, 16, 18], joints(addon.target, [14], [HAND])[0, 0]
    prop, start = empty("Prop", scale=(2, 2, 2)), played(addon.target, [14], [HAND])[0, 0]
    key_values(prop, "location", [14, 18], wrist + np.array([(0, 0, -0.1), (0.1, -0.15, 0.05)]))
    key_values(prop, "rotation_euler", [14, 18], [(0.3, 0, 0), (0.6, 0, 0.4)])
    pin = edit.pins.add()
    pin.to, pin.object, pin.hold, pin.first, pin.use_range, pin.last = "OBJECT", prop, "GRIP", 14, True, 18
    bpy.ops.rigspace.reset_pin()
    bpy.ops.rigspace.adjust()
    hands = [played(addon.target, [frame], [HAND])[0, 0] for frame in frames]
    props = [bpy.context.scene.frame_set(frame) or np.array(prop.matrix_world) for frame in frames]
    assert np.abs(hands[0] - start).max() < 0.003 and np.ptp(np.linalg.solve(props, hands), axis=0).max() < 0.003

    before = handle()
    bpy.ops.rigspace.move_pin(shift=(0, 0, 0.05), turn=(0.2, 0, 0))
    assert tuple(handle().place - before.place) == pytest.approx((0, 0, 0.05), abs=1e-5)
    assert tuple((handle().axes @ before.axes.inverted()).to_euler()) == pytest.approx((0.2, 0, 0), abs=1e-4)


def test_a_pin_reads_its_object_on_the_frames_of_the_keys_despite_time_stretching(addon):
    prop, bpy.context.scene.render.frame_map_new = empty("Prop"), 200
    key_values(prop, "location", [1, 11], [(0, 0, 0), (1, 0, 0)])
    assert FollowedObject(prop, prop.session_uid)(np.array([11.0]))[0, 0, 3] == pytest.approx(1)


def test_pins_are_equal_until_what_they_ask_for_changes(edit):
    pin = edit.pins.add()
    pin.to, pin.object = "OBJECT", empty("Prop")
    seen = {pins_of(edit)}
    pin.object.name, pin.object.location, pin.place, pin.turn = "Cup", (1, 0, 0), (1, 1, 1), (1, 0, 0)
    assert pins_of(edit) in seen
    for name, value in {"object": empty(), "on_object": (0, 0, 1), "hold": "GRIP", "turn": (0, 1, 0)}.items():
        setattr(pin, name, value)
        assert pins_of(edit) not in seen
        seen.add(pins_of(edit))


def test_without_a_character_a_pin_starts_at_the_cursor_and_has_a_handle(addon):
    bpy.context.scene.cursor.location = 1, 2, 3
    bpy.ops.rigspace.add_pin()
    assert tuple(handle().place) == (1, 2, 3) and handle().part_place is None
    with pytest.raises(RuntimeError, match="no biped"):
        bpy.ops.rigspace.reset_pin()
    with pytest.raises(RuntimeError, match="no pin 4"):
        bpy.ops.rigspace.move_pin(index=3)
