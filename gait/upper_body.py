"""All but the legs: the model's curves on the hips, the trunk and the arms; a steady head; folded wings; a tail."""

from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z, angle_between, cross, distance_to_segment, dot, length, unit
from .bodies.walker import Arm, Walker
from .footfalls import USUAL_STRIDE
from .learning.joints import joint_features
from .learning.model import WalkModel
from .timing import Gait

# The most that the model's curves may come to, either way: a rig may be unlike any that it has seen.
MOST_SHIFT = np.array([0.035, 0.015, 0.02])  # leg lengths
MOST_TRUNK_TURN = np.radians([3, 4.5, 8])
MOST_ARM_TURN = np.radians([32, 5, 12])
SWAY_SHARE = 0.065  # of the distance between two feet: the least that the hips sway
LEAST_ARM_SWING = np.radians(15)
HEAD_SHARE = 0.25  # of the turn that the model gives it
ELBOW_BEND, CLAW_BEND = np.radians([20, 55])  # a humanoid's on average, and a creature's
ARM_LEAN = np.radians(7)  # backwards, so that the hand of a bent arm swings about the hip
ARM_SPREADS = np.radians(np.arange(7, 76, 2))  # from hanging straight down
LOWEST_HAND = 0.8  # of the way from the shoulder to the floor
ARM_GAP = 0.015  # leg lengths
BIRDS_NECK = np.radians(45)  # above level
TAIL_SWING, TAIL_BOUNCE = np.radians([16, 3])  # at its tip
TAIL_DROOP = np.radians([12, 42])  # below level, at its root and a leg's length on
LEVEL_TAIL = np.radians(
    15
)  # one whose bones all rest nearer to level was modelled straight out, as a T pose's arms are
TAIL_LAG = 0.4  # cycles from its root to its tip


@dataclass(frozen=True, eq=False)
class UpperBody:
    shift: Floats  # (F, 3) of the hips
    turns: dict[int, Floats]  # (F, 4) by bone, in walk space


def upper_body(walker: Walker, model: WalkModel, gait: Gait, phases: Floats) -> UpperBody:
    effort = min(gait.stride / (USUAL_STRIDE * walker.leg_length), 1.25)
    calm = 2 / max(len(walker.legs), 2)  # more legs hold a body stiller
    features, sides = joint_features(walker)
    sides[[walker.own.index(bone) for bone in walker.trunk]] = 0
    curves = dict(zip(walker.own, model.curves(features, sides, phases), strict=True))

    shift = _limited(curves[walker.hips][:, :3], MOST_SHIFT * calm)
    shift[:, 2] = _at_least(shift[:, 2], -np.cos(4 * np.pi * (phases - 0.05)), 0)  # never against the steps
    if len(walker.legs) == 2:  # over the foot that bears the weight
        track = np.ptp([leg.joints[-1, 0] for leg in walker.legs]) / walker.leg_length
        sway = SWAY_SHARE * min(track, 1)
        shift[:, 0] = _at_least(shift[:, 0], np.sin(2 * np.pi * (phases - 0.05)), sway)
    swings = np.array([_limited(curves[bone][:, 3:], MOST_TRUNK_TURN * calm) for bone in walker.trunk]) * effort
    if len(swings) > 2:  # neighbours may be of different clusters
        swings[-1] *= HEAD_SHARE
        swings[1:-1] = (swings[:-2] + 2 * swings[1:-1] + swings[2:]) / 4
    swings[..., 0] -= _neck_lift(walker)[:, None]
    turns = dict(zip(walker.trunk, quat.from_rotvec(swings), strict=True))
    for arm in walker.arms:
        turns |= _arm_turns(walker, arm, curves, phases, effort)
    for wing in walker.wings:
        carrier = turns[walker.bones.parents[next(iter(wing))]]
        turns |= {bone: quat.multiply(carrier, fold) for bone, fold in wing.items()}
    for tail in walker.tails:
        turns |= _tail_turns(walker, tail, phases, np.sqrt(effort * calm))
    return UpperBody(shift * walker.leg_length * [1, effort, effort], turns)


def _neck_lift(walker: Walker) -> Floats:
    """Radians for each bone of the trunk. A bird that was modelled in flight raises its neck to walk."""
    lifts, trunk = np.zeros(len(walker.trunk)), list(walker.trunk)
    if walker.wings and len(walker.legs) == 2:
        chest = trunk.index(walker.bones.parents[next(iter(walker.wings[0]))])
        if chest + 2 < len(trunk):
            neck = walker.bones.joints[trunk[-1]] - walker.bones.joints[trunk[chest + 1]]
            shares = np.minimum(np.linspace(0, 1.5, len(trunk) - chest - 1)[1:], 1)
            lifts[chest + 1 : -1] = shares * max(BIRDS_NECK - np.arctan2(neck[2], -neck[1]), 0)
    return lifts


def _limited(curves: Floats, most: Floats) -> Floats:
    """Scaled, not clipped, so that they stay smooth."""
    return curves * (most / np.maximum(np.abs(curves).max(0), most))


def _at_least(curve: Floats, wave: Floats, least: float) -> Floats:
    """The (F,) curve, with at least this much of a wave whose amplitude is 1."""
    return curve + wave * max(0.0, least - 2 * float(np.mean(curve * wave)))


def _arm_turns(walker: Walker, arm: Arm, curves: dict[int, Floats], phases: Floats, effort: float) -> dict[int, Floats]:
    """It hangs clear of the body, and is back while the leg of its side is forward."""
    upper, lower = np.diff(arm.joints, axis=0)
    spread = _spread(walker, arm)
    way, against = np.array([arm.side * np.sin(spread), 0, -np.cos(spread)]), arm.side * np.cos(2 * np.pi * phases)
    swing = _limited(curves[arm.upper][:, 3:], MOST_ARM_TURN)
    swing[:, 0] = _at_least(swing[:, 0], against, LEAST_ARM_SWING)
    is_raised = angle_between(upper, -Z) > spread
    lean = ARM_LEAN * X * walker.is_humanoid
    turn = quat.multiply(quat.from_rotvec(swing * effort + lean), quat.between(upper, way if is_raised else upper))
    if arm.lower < 0:
        return {arm.upper: turn}
    usual = ELBOW_BEND if walker.is_humanoid else max(CLAW_BEND - float(angle_between(upper, lower)), 0)
    bend = _limited(swing[:, 0] - curves[arm.lower][:, 3], 0.7 * ELBOW_BEND)
    bend = _at_least(bend, -against, 0.3 * ELBOW_BEND)
    elbow = quat.about(unit(cross(upper, -Y)), usual + effort * bend)
    return {arm.upper: turn, arm.lower: quat.multiply(turn, elbow)}


def _spread(walker: Walker, arm: Arm) -> float:
    """The least angle from hanging straight down at which the arm clears the flank and the floor."""
    vertices, shoulder = walker.skin.vertices, arm.joints[0]
    reach = float(length(np.diff(arm.joints, axis=0)).sum())
    own = vertices[walker.vertices_below(arm.upper)]
    forearm = own[(length(own - shoulder) > 0.4 * reach) & (length(own - shoulder) < reach)]
    off_line = np.minimum(*(distance_to_segment(forearm, *arm.joints[i : i + 2]) for i in range(2)))
    room = (0.8 * float(np.median(off_line)) if len(forearm) else 0.08 * reach) + ARM_GAP * walker.leg_length
    apart = [*(each.upper for each in walker.arms), walker.trunk[-1], *(tail[0] for tail in walker.tails)]
    body = np.delete(vertices, walker.vertices_below(*apart), axis=0) - shoulder
    body = body[np.abs(body[:, 1]) < 0.5 * reach]
    out, down = arm.side * body[:, 0], -body[:, 2]
    longest = dot(own - shoulder, unit(arm.joints[2] - shoulder)).max(initial=reach)
    for spread in ARM_SPREADS:
        along, across = out * np.sin(spread) + down * np.cos(spread), out * np.cos(spread) - down * np.sin(spread)
        if (
            longest * np.cos(spread) < LOWEST_HAND * shoulder[2]
            and not ((along > 0.55 * reach) & (along < 1.25 * reach) & (across > -room)).any()
        ):
            break
    return float(spread)


def _tail_turns(walker: Walker, tail: tuple[int, ...], phases: Floats, effort: float) -> dict[int, Floats]:
    """A wave that starts with the hips' turn, and grows as it runs to the tip."""
    ways = np.diff(walker.bones.joints[list(tail)], axis=0)
    spans, turns = np.append(0, np.cumsum(length(ways))), {}
    is_beast = len(walker.legs) == 4 and not walker.legs[0].is_sprawled  # others hold theirs out, for balance
    droops = (is_beast or walker.is_humanoid) and len(ways) and (angle_between(ways, Y) < LEVEL_TAIL).all()
    for bone, span in zip(tail, spans, strict=True):
        share = span / max(spans[-1], walker.leg_length)
        late, grown = 2 * np.pi * (phases - 0.1 - TAIL_LAG * share), effort * (0.35 + 0.65 * share)
        swing, bounce = -TAIL_SWING * grown * np.cos(late), TAIL_BOUNCE * grown * np.cos(2 * late)
        droop = np.interp(span, [0, walker.leg_length], TAIL_DROOP) if droops else 0
        turns[bone] = quat.multiply(quat.about(Z, swing), quat.about(X, bounce - droop))
    return turns
