"""A retarget's prop in the edits of a scene."""

import bpy
import numpy as np
import pytest

from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import bone_names
from rigspace.editing import verbs
from rigspace.retarget.progress import complete
from rigspace.scene.edits import edit_actions
from rigspace.scene.write.props import prop_copies

from support.encounters import add_performer, off_hands, short_lift
from support.scenes import add, joints, key

HANDS = [bone_names(AVERAGE)[f"hand.{side}"] for side in "LR"]


def shown(target, frames):
    """The (F, 3) places of its prop, and how far that is from the hands."""
    [box], places = prop_copies(target), []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        places.append(box.matrix_world.translation[:])
    return np.array(places), off_hands(joints(target, frames, HANDS), np.array(places))


def test_a_box_that_is_picked_up_stays_in_the_hands_through_mirror_and_join(addon):
    clip = short_lift()
    addon.source, addon.target, addon.body = add_performer(clip, "keyed")[0], add(AVERAGE), False
    target = addon.target
    target.location.x = 2
    bpy.ops.rigspace.retarget()
    lift, (places, gaps) = target.animation_data.action, shown(target, range(1, 22))

    complete(edit_actions(bpy.context, target, [lift], *verbs.mirroring()))
    mirrored, mirrored_gaps = shown(target, range(1, 22))
    assert mirrored == pytest.approx(places * [-1, 1, 1] + [4, 0, 0], abs=0.002)
    assert mirrored_gaps == pytest.approx(gaps, abs=0.002)

    elsewhere = clip.motion[np.zeros(12, int)]
    elsewhere.positions[...] += [1, 0.5, 0]
    key(target, AVERAGE, elsewhere, "Waiting")
    chosen, names = [target.animation_data.action, lift], ["Waiting", "Lift"]
    last = int(complete(edit_actions(bpy.context, target, chosen, *verbs.joining(names, names, 0.1))).frames[-1])
    joined, joined_gaps = shown(target, range(last - 11, last + 1))
    assert joined_gaps == pytest.approx(gaps[-12:], abs=0.005) and np.abs(joined - places[-12:]).max() > 0.5
