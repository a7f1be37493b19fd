"""Whether a robot that stands nearly still has its centre of mass over its feet."""

from typing import NamedTuple

import numpy as np

from ...geometry import curves
from ...geometry.vectors import Floats, length, ramp
from .fitting import FittedRobot
from .goals import RobotGoals
from .kinematics import heights_of

ROUND_THE_FEET = np.stack([f(np.linspace(0, 2 * np.pi, 32, endpoint=False)) for f in (np.cos, np.sin)])
# In leg lengths, and leg lengths a second. Pairs run from "not at all" to "surely".
NEARLY_STILL = (0.3, 0.15)  # of the centre of mass
STANDING_ALONE = (0.3, 0.2)  # a centre of mass that is farther than this from the feet is held up by a chair or a wall
BEARING_LAYER = 0.02  # the part of a foot that is this near its lowest point can bear weight
BALANCE_MARGIN = 0.025  # to keep from the edge of what supports it
STANDING_SECONDS = 0.15


class Balance(NamedTuple):
    standing: Floats  # (F,) 0 to 1: it stands nearly still, and on its feet alone
    shares: Floats  # (F, 2) of each foot in the point between the feet that the centre of mass is held against


def centre_of_mass(fitted: FittedRobot, transforms: Floats) -> Floats:
    """(F, 3) from the (F, H + 1, 4, 4) transforms of the links."""
    return np.einsum("flij,lj->fi", transforms[:, :, :3], fitted.moments)


def plan_balance(fitted: FittedRobot, goals: RobotGoals, fps: float) -> Balance:
    """A robot's mass is not spread as a human's is, so a pose that the source holds may topple it."""
    size, centre = fitted.anatomy.leg_length, _centre(fitted, goals)
    speed = length(curves.velocity(curves.smooth(centre, STANDING_SECONDS / 3, fps), fps)) / size
    standing = ramp(speed, *NEARLY_STILL) * goals.planted[:, :2].max(1) * (1 - goals.planted[:, 2:].max(1))
    frames = np.flatnonzero(standing)
    standing[frames] *= ramp(distance_outside(_support(fitted, goals[frames]), centre[frames]) / size, *STANDING_ALONE)
    standing = curves.smooth(-curves.widen(-standing, 2 * STANDING_SECONDS, fps), STANDING_SECONDS / 2, fps)
    shares = curves.smooth(goals.planted[:, :2] + 1e-3, STANDING_SECONDS, fps)
    return Balance(standing, shares / shares.sum(1, keepdims=True))


def balanced_offsets(fitted: FittedRobot, goals: RobotGoals, balance: Balance, fps: float) -> Floats:
    """(F, 2) where the centre of mass should be, from between the feet."""
    centre, needed, frames = _centre(fitted, goals), np.zeros((len(goals), 2)), balance.standing >= 0.5
    support, margin = _support(fitted, goals[frames]), BALANCE_MARGIN * fitted.anatomy.leg_length
    needed[frames] = _brought_inside(support, centre[frames], margin) - centre[frames]
    shift = curves.fit_curve(needed, 1 + 100 * balance.standing, 0.0, (2 * STANDING_SECONDS) ** 2, fps)
    ankles = goals.pivots[:, [foot.segment for foot in fitted.bearers[:2]], :2]
    return centre + shift - np.einsum("fs,fsi->fi", balance.shares, ankles)


def _centre(fitted: FittedRobot, goals: RobotGoals) -> Floats:
    moments = np.zeros((goals.pivots.shape[1], 4))
    np.add.at(moments, fitted.anatomy.link_segments, fitted.moments)
    return np.einsum("fsij,sj->fi", goals.transforms(fitted)[:, :, :2], moments)


def _support(fitted: FittedRobot, goals: RobotGoals) -> Floats:
    feet = goals.transforms(fitted)[:, [foot.segment for foot in fitted.bearers[:2]]]
    return support_of(fitted, feet, goals.planted)


def distance_outside(support: Floats, centre: Floats) -> Floats:
    """(F,) from the (F, 2) centre of mass to the support."""
    return np.maximum((centre @ ROUND_THE_FEET - support).max(1), 0)


def support_of(fitted: FittedRobot, feet: Floats, planted: Floats) -> Floats:
    """(F, B) how far the planted soles reach along each bearing, for the feet's (F, 2, 4, 4) transforms."""
    reaches = []
    for side, foot in enumerate(fitted.bearers[:2]):
        heights = heights_of(feet[:, side], foot.points)
        is_low = heights < heights.min(1, keepdims=True) + BEARING_LAYER * fitted.anatomy.leg_length
        along = (ROUND_THE_FEET.T @ feet[:, side, :2]).reshape(-1, 4)
        reach = np.full((len(feet), ROUND_THE_FEET.shape[1]), -np.inf)
        for point, low in zip(foot.points[is_low.any(0)], is_low.T[is_low.any(0)], strict=True):
            np.maximum(reach, (along @ np.append(point, 1)).reshape(reach.shape), out=reach, where=low[:, None])
        reach[(planted[:, side] < 0.5) & (planted[:, 1 - side] >= 0.5)] = -np.inf  # in the air, it is both
        reaches.append(reach)
    return np.maximum(*reaches)


def _brought_inside(support: Floats, centre: Floats, margin: float) -> Floats:
    """A support that is too narrow for the margin gets the point on its middle line."""
    widths = support + np.roll(support, support.shape[1] // 2, 1)
    edges = support - np.minimum(margin, widths.min(1, keepdims=True) / 3)
    for _ in range(8):
        beyond = centre @ ROUND_THE_FEET - edges
        centre = centre - np.maximum(beyond.max(1), 0)[:, None] * ROUND_THE_FEET.T[beyond.argmax(1)]
    return centre
