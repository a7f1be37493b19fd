"""A rest as the target has it, and the residuals that keep it there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....geometry.vectors import Floats, Ints, dot, length, ramp
from ....rig_template.parts import ELBOWS, HANDS, Part
from ....rig_template.patches import Patches, patches_by_part
from ....rig_template.pose import Pose
from ....solver.displacement import DisplacedState
from ....solver.residuals import EACH_AXIS, Probe, Residual
from ...contacts.holding import FIRM, FIRM_FORCE, RESTING, RESTING_FORCE
from ..route import WorldRoute
from .rests import Rest

SITTING_DOWN = 0.45  # body sizes from its seat at which the body starts to make for it
LONGEST_APPROACH, QUICKEST_APPROACH = 1.5, 0.35  # seconds
SEAT_NEARBY = 0.6  # body sizes: how far the body moves to a seat or a wall that it was not led to
ON_AN_ELBOW = (1e4, 15.0)  # the stiffness and the most force: less than lifts a foot
HOLD_SECONDS = 0.05


class RestSetting(NamedTuple):
    """What the rests of one window are planned from, over its F frames."""

    source: Pose
    source_patches: Patches
    pose: Pose  # the target's, on its flat floor
    patches: Patches
    route: WorldRoute
    base: Floats  # (F, 3) the shift that the target would have if it rested on nothing
    fps: float


@dataclass(frozen=True, eq=False)
class Resting:
    """One rest of the target's, over all F frames of its window."""

    rest: Rest
    held: Floats  # (F,) 0 to 1
    near: Floats  # (F,) 0 to 1: the body is on its way there, or back
    shift: Floats  # (F, 3) of the hips from their flat floor
    place: Floats  # (F, 3) of the hips' pivot, or of the joint of an arm that leans
    limits: Floats  # (P, F) for each point of the part's skin, how far it may go along `press`; inf if it is free
    press: Floats  # (3,) the way that the skin presses
    scoot: Floats  # (2,) by which it sits elsewhere than the clip would have it, so as to meet the seat or the wall
    is_set: bool = False  # it leans on a part of the ground
    is_found: bool = True  # else a seat was given, and there is none here
    is_askew: bool = False  # its seat faces another way

    def on(self, frames: Ints) -> "Resting":
        return replace(
            self,
            held=self.held[frames],
            near=self.near[frames],
            place=self.place[frames],
            limits=self.limits[:, frames],
        )

    def reached_from(self, shift: Floats) -> Floats:
        """(F, 3) the hips' `shift`, with this rest in it. A body that has to get up onto its seat rises first."""
        change, shares = self.shift - shift, np.tile(self.near[:, None], 3)
        shares[:, 2] = np.where(change[:, 2] > 0, self.near * (2 - self.near), self.near)
        return shift + shares * change

    def gaps(self, skin: Floats) -> Floats:
        """(P, F) of the part's (P, F, 3) skin."""
        return self.limits - dot(skin, self.press)


def skin_of(pose: Pose, patches: Patches, part: Part) -> Floats:
    """(P, F, 3)"""
    own = patches_by_part(patches)[part].values()
    return np.concatenate([patch.coordinates(pose) for patch in own]).swapaxes(1, 2)


def hips_of(pose: Pose) -> Floats:
    return pose.carry(pose.rig.roles.hips, pose.rig.hips_pivot)


def keep_resting(state: DisplacedState, patches: Patches, resting: Resting) -> Iterator[Residual]:
    """A hand that leans is held as a footing."""
    part, keys = resting.rest.part, np.arange(len(state))
    if part in HANDS:
        return
    bone = state.rig.joint_of[part]
    if part in ELBOWS:
        elbow = state.pose.positions[bone]
        firmly = np.asarray(ON_AN_ELBOW[0] * resting.held**4 + RESTING * resting.near**2, float)
        yield Residual((elbow - resting.place).T, Probe(bone, elbow, EACH_AXIS), firmly, ON_AN_ELBOW[1])
        return
    skin = skin_of(state.pose, patches, part)
    gaps = resting.gaps(skin)
    nearest = gaps.argmin(0)
    firmness, force = (FIRM, FIRM_FORCE) if part is Part.SEAT else (RESTING, RESTING_FORCE)
    stiffness = firmness * resting.held**4
    yield Residual(gaps[nearest, keys], Probe(bone, skin[nearest, keys], -resting.press), stiffness, force)
    if part is Part.SEAT:
        hips = hips_of(state.pose)
        yield Residual((hips - resting.place).T[:2], Probe(bone, hips, EACH_AXIS[:2]), stiffness, force)


def held_on(frames: slice, count: int, fps: float) -> Floats:
    """(F,) 1 on these frames, and fading beside them."""
    return ramp(np.abs(np.arange(count) - nearest_of(frames, count)) / fps, 2 * HOLD_SECONDS, 0)


def nearest_of(frames: slice, count: int) -> Ints:
    """(F,) the nearest of these frames."""
    return np.clip(np.arange(count), frames.start, frames.stop - 1)


def rest_weights(hips: Floats, frames: slice, fps: float) -> tuple[Floats, Floats]:
    """(F,) how firmly it rests, and how far it has got with sitting down or has still to go with getting up."""
    nearest = nearest_of(frames, len(hips))
    seconds = np.abs(np.arange(len(hips)) - nearest) / fps
    away = length(hips - hips[nearest])
    away[frames.stop :] = np.maximum.accumulate(away[frames.stop :])
    away[: frames.start] = np.maximum.accumulate(away[: frames.start][::-1])[::-1]
    near = ramp(away, SITTING_DOWN, 0) * ramp(seconds, LONGEST_APPROACH, LONGEST_APPROACH / 2)
    return held_on(frames, len(hips), fps), np.maximum(near, ramp(seconds, QUICKEST_APPROACH, 0))
