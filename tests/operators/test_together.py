"""The list of pairs, and props, in the sidebar."""

import bpy
import numpy as np
import pytest

from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.mannequins import bone_names
from rigspace.demo.objects import add_character
from rigspace.operators.checking.shown import overlays_shown
from rigspace.operators.partners import runs_of
from rigspace.scene.partners import retarget_pairs
from rigspace.scene.versions import curves_of
from rigspace.scene.write.props import prop_copies, prop_keys

from support.encounters import (
    CHILD,
    FPS,
    add_performer,
    add_skinned_staff,
    box_lift,
    handshake,
    least_gaps,
    off_staff,
    shown_skin,
    shown_staff,
    staff_drill,
)
from support.scenes import add, key, snapshot


@pytest.fixture
def pairs(addon):
    scene = bpy.context.scene
    scene.render.fps = FPS
    bpy.ops.rigspace.add_pair()
    for pair, (character, motion), build in zip(
        scene.rigspace_together.pairs, handshake(), (CHILD, SHORT_WIDE), strict=True
    ):
        pair.source, pair.target = add_character(character), add(build)
        key(pair.source, AVERAGE, motion[30:35], "Greeting")
    pair.target.location, pair.target.rotation_euler.z = (3, 1, 0), 1
    return scene.rigspace_together.pairs


def test_each_target_gets_an_action_and_the_overlays_show_the_hold(pairs):
    assert bpy.ops.rigspace.retarget_together() == {"FINISHED"}

    assert len(bpy.data.actions) == 4
    hands = [
        shown_skin(pair.target, 5, bone_names(build)["hand.R"])
        for pair, build in zip(pairs, (CHILD, SHORT_WIDE), strict=True)
    ]
    assert least_gaps(hands[:1], hands[1:])[0] < 0.01
    dots = [point for overlay in overlays_shown(bpy.context.scene) for point, held in overlay.contacts() if held > 0.9]
    assert (np.linalg.norm(dots - hands[0].mean(0), axis=1) < 0.08).sum() == 2


def test_stopped_while_the_second_is_keyed_it_leaves_nothing(pairs):
    before, task = snapshot(), retarget_pairs(bpy.context, runs_of(bpy.context.scene))
    for _ in task:
        if pairs[0].target.animation_data and pairs[0].target.animation_data.action:
            break
    task.close()
    assert snapshot() == before


def test_takes_that_do_not_overlap_and_one_target_twice_are_refused(pairs):
    key(pairs[1].source, AVERAGE, handshake()[1][1][:5], start=100)
    with pytest.raises(RuntimeError, match="never play together"):
        bpy.ops.rigspace.retarget_together()
    pairs[1].target = pairs[0].target
    with pytest.raises(RuntimeError, match="in two pairs"):
        bpy.ops.rigspace.retarget_together()


def test_a_staff_is_copied_once_and_the_sources_stays(addon):
    settings = bpy.context.scene.rigspace
    settings.source, original = add_performer(staff_drill().cut(slice(6)), "constrained")
    settings.target = add(SHORT_WIDE)
    settings.target.location, settings.target.scale = (2, 0, 0), (1.5,) * 3
    for _ in range(2):
        assert bpy.ops.rigspace.retarget() == {"FINISHED"}

    [staff] = prop_copies(settings.target)
    assert staff.data == original.data and original.constraints and not staff.constraints
    for side in "LR":
        palm = shown_skin(settings.target, 6, bone_names(SHORT_WIDE)[f"hand.{side}"])
        assert abs(off_staff(palm[None], shown_staff(staff)[None])[0]) < 0.01
    assert "missed_prop" in settings.report

    settings.props = "none"
    bpy.ops.rigspace.retarget()
    bpy.context.scene.frame_set(3)
    assert staff.scale.length == 0


def test_a_staff_that_is_a_part_of_the_sources_mesh_is_cut_out_of_it(addon):
    settings = bpy.context.scene.rigspace
    settings.source, settings.target = add_skinned_staff(staff_drill().cut(slice(6)), "under", True), add(SHORT_WIDE)
    [body] = settings.source.children
    count = len(body.data.vertices)
    assert bpy.ops.rigspace.retarget() == {"FINISHED"}

    [staff] = prop_copies(settings.target)
    assert (len(body.data.vertices), [each.name for each in staff.data.materials]) == (count, ["Wood"])
    palm = shown_skin(settings.target, 6, bone_names(SHORT_WIDE)["hand.L"])
    assert abs(off_staff(palm[None], shown_staff(staff)[None])[0]) < 0.01


def test_a_box_lies_still_until_it_is_lifted(addon):
    settings = bpy.context.scene.rigspace
    settings.source, _ = add_performer(box_lift().cut(slice(10, 45)), "keyed")
    settings.target, settings.keep_place, settings.root = add(CHILD), True, "object"
    assert bpy.ops.rigspace.retarget() == {"FINISHED"}

    [box], heights = prop_copies(settings.target), []
    for frame in (11, 22, 45):
        bpy.context.scene.frame_set(frame)
        heights.append(box.matrix_world.translation.z)
    assert heights[:2] == pytest.approx([0.6, 0.6], abs=0.002) and heights[2] > 0.7


def _prop_curves(target, action):
    [(_, own, slot)] = prop_keys(action, target)
    return {(curve.data_path, curve.array_index): curve for curve in curves_of(own, slot)}


def test_bakes_and_edits_show_and_move_a_prop_as_their_clips_do(addon):
    addon.source, _ = add_performer(box_lift().cut(slice(10, 45)), "keyed")
    addon.target, addon.props = (target := add(CHILD)), "none"
    bpy.ops.rigspace.retarget()
    bpy.ops.rigspace.root()
    empty_handed, addon.props = target.animation_data.action, "auto"
    bpy.ops.rigspace.retarget()
    assert _prop_curves(target, empty_handed)["scale", 0].evaluate(35) == 0

    def heights():
        curve = _prop_curves(target, target.animation_data.action)["location", 2]
        return [curve.evaluate(frame) for frame in (11, 40, 45)]

    lifted = heights()
    assert lifted[-1] > lifted[0] + 0.05
    bpy.ops.rigspace.root()
    assert heights() == pytest.approx(lifted, abs=1e-5)
    bpy.ops.rigspace.build_rig()
    bpy.ops.rigspace.bake_rig()
    assert heights() == pytest.approx(lifted, abs=1e-5)
