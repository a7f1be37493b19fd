"""The residuals that keep planted parts flat and still, and the centre of mass where it belongs."""

import numpy as np

from ....geometry.vectors import Floats, X, Y, Z, cross
from ....rig_template.parts import FEET, HANDS
from ..balance import Balance
from ..fitting import FittedRobot
from ..kinematics import moved, swivels, turned
from .banded import BandedSystem, Rows
from .posed import PosedRobot, pushing, turning

# Of a foot. Speeds are in leg lengths and radians a second.
HEIGHT_WEIGHT, SLIDE_WEIGHT, SWIVEL_WEIGHT, FLAT_WEIGHT = 1e4, 300.0, 3.0, 1000.0
HAND_FIRMNESS, OTHER_FIRMNESS = 0.03, 0.001  # of those weights
UNHINGED_TILT = 50.0  # the weight of a sole's roll, if no hinge of the ankle can take it up
TOUCHING_DEPTH = 0.004  # leg lengths over a part's lowest point within which others touch too
PIVOTING_SPEED = 0.05  # leg lengths a second: of the points that touch, those that are slower hold the contact
SWIVELLING = 1.0  # radians a second: a planted foot that turns more slowly than this keeps its heading
MOVING_BALANCE, STANDING_BALANCE = 10.0, 1000.0


def add_contacts(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot, fps: float, firmness: float) -> None:
    """`firmness` is the share of each weight to use."""
    size, goals = fitted.anatomy.leg_length, posed.goals
    shares = [
        1 if each.part in FEET else HAND_FIRMNESS if each.part in HANDS else OTHER_FIRMNESS for each in fitted.bearers
    ]
    bearers, frames = np.nonzero(goals.planted.T)
    planted = firmness * np.array(shares)[bearers] * goals.planted[frames, bearers] ** 3
    links, segments = np.array([(each.link, each.segment) for each in fitted.bearers])[bearers].T
    own, points, moves = posed.transforms[frames, links], fitted.bearing_points[bearers], posed.moves[links]

    heights = (own[:, 2:3, :3].astype(np.float32) @ points)[:, 0]
    lowest = heights.min(1)
    touching = np.exp(np.maximum((lowest[:, None] - heights) / (TOUCHING_DEPTH * size), -30))
    errors = (lowest + own[:, 2, 3] - goals.heights[frames, bearers]) / size
    wrenches = pushing(moved(own, _mean(points, touching)), Z) / size
    system.add_rows(Rows(frames, errors, wrenches, moves, HEIGHT_WEIGHT * planted))

    # In each step one point stays put: one that touches, and that its goal keeps still.
    now = np.flatnonzero((np.diff(bearers) == 0) & (np.diff(frames) == 1) & (goals.joined[frames[:-1]] > 0))
    wanted, holding = posed.wanted[frames, segments], fps**2 * np.minimum(planted[now], planted[now + 1])
    steps = ((wanted[now + 1, :2] - wanted[now, :2]) * fps / (PIVOTING_SPEED * size)).astype(np.float32)
    speeds = (steps[..., :3] @ points[now] + steps[..., 3:]) ** 2
    pivots = _mean(points[now], (touching[now] + touching[now + 1]) / (1 + speeds[:, 0] + speeds[:, 1]))
    before, after = moved(own[now], pivots), moved(own[now + 1], pivots)
    for axis in (X, Y):
        errors, wrenches = (after - before) @ axis / size, pushing(before, axis) / size
        rows = Rows(frames[now], errors, wrenches, moves[now], SLIDE_WEIGHT * holding)
        system.add_steps(rows, pushing(after, axis) / size)

    # A planted foot turns about the vertical only if the source's clearly does.
    now, holding = now[bearers[now] < 2], holding[bearers[now] < 2]
    turns, goal = (swivels(each[now], each[now + 1]) for each in (own, wanted))
    goal /= 1 + (SWIVELLING / np.maximum(np.abs(goal) * fps, 1e-9)) ** 4
    wrenches = turning(np.tile(Z, (len(now), 1)))
    system.add_steps(Rows(frames[now], turns - goal, wrenches, moves[now], SWIVEL_WEIGHT * holding), wrenches)


def _mean(points: Floats, weights: Floats) -> Floats:
    """(R, 3) of (R, 3, V) points."""
    return (points @ weights[..., None])[..., 0] / weights.sum(1, keepdims=True)


def add_flatness(system: BandedSystem, fitted: FittedRobot, posed: PosedRobot, firmness: float) -> None:
    """The heights of the ends of each sole's two axes: its roll, and its pitch."""
    for leg, flat in zip(fitted.anatomy.legs, posed.goals.flat.T, strict=True):
        frames, axes = np.flatnonzero(flat), leg.end.frame.T[:2]
        directions = turned(posed.transforms[frames, leg.end.link, None], axes).reshape(-1, 3)
        is_hinged = (np.abs(fitted.robot.hinges.axes[list(leg.end_hinges)] @ axes[::-1].T) > 0.5).any(0)
        weights = firmness * np.outer(flat[frames] ** 3, np.where(is_hinged, FLAT_WEIGHT, UNHINGED_TILT)).ravel()
        moves = np.tile(posed.moves[leg.end.link], (len(weights), 1))
        system.add_rows(Rows(frames.repeat(2), directions[:, 2], turning(cross(directions, Z)), moves, weights))


def add_balance(
    system: BandedSystem, fitted: FittedRobot, posed: PosedRobot, balance: Balance, wanted: Floats, firmness: float
) -> None:
    """The centre of mass keeps its (F, 2) place over the feet, so the body makes up for what a limb cannot do."""
    size, legs = fitted.anatomy.leg_length, fitted.anatomy.legs
    moments = np.einsum("flij,lj->fil", posed.transforms[:, :, :3], fitted.moments)
    carried = (moments.reshape(-1, len(posed.moves)) @ posed.moves).reshape(len(moments), 3, -1)
    masses = fitted.moments[:, 3] @ posed.moves
    slopes = np.cross(posed.twists[:, :3], carried, axis=1) + posed.twists[:, 3:] * masses
    links = np.array([leg.end.link for leg in legs])
    ankles = moved(posed.transforms[:, links], np.array([leg.end.pivot for leg in legs]))
    offsets = moments.sum(-1) - np.einsum("fs,fsi->fi", balance.shares, ankles)
    slopes -= np.einsum("fs,fsin->fin", balance.shares, posed.point_slopes(links, ankles))
    weights = MOVING_BALANCE + firmness * STANDING_BALANCE * balance.standing[:, None] ** 2
    system.add((offsets[:, :2] - wanted) / size, slopes[:, :2] / size, weights)
