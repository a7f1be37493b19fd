"""The smoothest motion that keeps its contacts and stays out of the world.

Each time that skin is found inside, it is given a plane to stay before. The planes add up, so a part that has been
moved out does not fall back in.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints, dot, ramp
from ....rig_template.limbs import reach_farther
from ....rig_template.parts import FEET, HANDS, Part
from ....rig_template.pose import Pose
from ....rig_template.rig import Rig
from ....rig_template.state import RigState
from ....solver.displacement import STRAIGHT, DisplacedState, displace
from ....solver.freedoms import (
    MOVE_HIPS,
    TURN_HIPS,
    TURN_NECK,
    TURN_SPINE,
    Cost,
    Displacement,
    Freedoms,
    bend_of,
    swing_of,
    turn_of,
)
from ....solver.gauss_newton import solve_displacement
from ....solver.residuals import EACH_AXIS, Probe, Residual, keep_out
from ...contacts.holding import FIRM, FIRM_FORCE, RESTING, RESTING_FORCE
from ...progress import complete
from .bearing import ON_A_KNEE, BearingPart, DrawnPoint
from .intrusions import Solids

HIPS_MOVE = Cost(8.0, 0.14)  # for a body size
TRUNK_TURNS = {TURN_HIPS: Cost(16.0, 0.12), TURN_SPINE: Cost(8.0, 0.12), TURN_NECK: Cost(4, 0.12)}
LIMB_SWING, LIMB_BEND, TURN_END = 1.0, 0.25, Cost(0.15, 0.08)
# Over which a limb's change is smooth. One that is short for its body turns more for the same move, and takes longer.
LIMB_SECONDS, CRAWLERS_SECONDS = 0.105, 0.16
SHRUG = Cost(2.0, 0.12)  # of a crawler, whose elbow has to come down
ON_ITS_PATH = (20.0, 2.0)  # the stiffness and the most force with which a free foot keeps to its path
SOLID = (6e3, 30.0)  # the same, with which the world keeps skin out
LEFT_INSIDE = (0.001, 0.006)  # body sizes beyond the give: of what is free, and of what would slide if it were moved
PLANE_ROOM = 0.004  # body sizes
PLANE_PASSES, DAMPINGS = 5, (0.1, 0.5)
STAYS_PUT = 0.9  # how firmly such a hand or foot is held
LASTING_SECONDS = 0.5
BEARING_DRAG = 1.0  # the most force that keeps a knee or an elbow from sliding as it comes down
NEARLY = 0.95  # of the way to straight or folded


@dataclass(frozen=True, eq=False)
class _Plane:
    """On K keys."""

    bone: int
    points: Floats  # (K, 3) of the skin, from the bone's joint and as the bone rests
    normals: Floats  # (K, 3)
    offsets: Floats  # (K,) -inf where there is no plane


class Holds(NamedTuple):
    """What the body is to keep of its contacts, over F frames."""

    held: dict[Part, Floats]  # (F,) 0 to 1: it stays where it is
    bearings: dict[Part, BearingPart]  # these come down onto the ground
    sunk: dict[int, Floats]  # (F,) by bone: how deep its skin may be in the world
    crawls: bool


def cleared(
    state: RigState, solids: Solids, holds: Holds, keys: Ints, fps: float, smooth: RigState | None = None
) -> RigState:
    """Given a `smooth` state, the limbs also lose what they can of the jolts that it does not have."""
    # The solve takes all keys for evenly spaced, and its displacement is large: a near last one would be a jolt.
    last, keys = keys[-1], keys[:-1] if np.diff(keys[-3:], 2).any() else keys
    rig, meant, (held, bearings, sunk, _) = state.rig, state, holds
    start = _like(smooth, state, fps) if smooth else state
    displacement, planes, pulls = _between(start, state), list[_Plane](), list[DrawnPoint]()
    on_keys = {part: weights[keys] for part, weights in held.items() if weights.any()}
    drawn = {part: bearing.weights[keys] > 0.1 for part, bearing in bearings.items()}
    freedoms = _freedoms(rig, holds.crawls)

    def residuals(moved: DisplacedState) -> Iterator[Residual]:
        yield from _keep_held(moved, meant.on_frames(keys).pose, on_keys, drawn)
        yield from (pull.residual(moved.pose) for pull in pulls)
        for plane in planes:
            yield _keep_before(moved.pose, plane)

    for number in range(PLANE_PASSES):
        found = list(_planes(state, solids, sunk, on_keys, keys))
        pose = state.on_frames(keys).pose
        pulls[:] = [pull for bearing in bearings.values() for pull in bearing.pulls(pose, keys)]
        hovers = any(pull.hovers(pose) for pull in pulls)
        if not (found or hovers) and (number or not smooth):
            break
        planes += found
        displacement = complete(solve_displacement(start, freedoms, residuals, keys, fps, displacement, DAMPINGS))
        state = displace(start, {dof: _run_on(values, keys[-1], last) for dof, values in displacement.items()})
        state = _held_between_keys(state, meant, held, keys)
    return state


def _freedoms(rig: Rig, crawls: bool) -> Freedoms:
    seconds = CRAWLERS_SECONDS if crawls else LIMB_SECONDS * float(np.sqrt(rig.size))
    freedoms = TRUNK_TURNS | {MOVE_HIPS: Cost(HIPS_MOVE.weight / rig.size**2, HIPS_MOVE.seconds)}
    for limb in rig.limbs:
        freedoms |= {swing_of(limb): Cost(LIMB_SWING, seconds), bend_of(limb): Cost(LIMB_BEND, seconds)}
        freedoms[turn_of(limb.control)] = TURN_END
    return freedoms | {turn_of(arm.shoulder): SHRUG for arm in rig.arms if crawls and arm.bones.shoulder >= 0}


def _like(smooth: RigState, state: RigState, fps: float) -> RigState:
    """The `state`, with limbs that differ from the `smooth` ones only in what lasts, such as a crouch."""
    start = state.with_reaches(smooth.reaches)
    changes = _between(start, state)
    return displace(start, {dof: curves.smooth(each, LASTING_SECONDS, fps) for dof, each in changes.items()})


def _run_on(values: Floats, last_key: int, last: int) -> Floats:
    """(F, N) going on from the last key to the `last` frame, at the speed that they have there."""
    beyond = np.clip(np.arange(len(values)), last_key, last) - last_key
    return values + beyond[:, None] * (values[last_key] - values[last_key - 1])


def _held_between_keys(state: RigState, meant: RigState, held: dict[Part, Floats], keys: Ints) -> RigState:
    """With hands and feet no farther from their places on any frame than the keys have them."""
    reaches = {}
    for limb in (each for each in state.rig.limbs if each.control in held):
        miss = meant.end_of(limb) - state.end_of(limb)
        shift = (miss - curves.spline(keys, miss[keys], len(miss))) * ramp(held[limb.control], 0.3, 0.9)[:, None]
        reaches[limb.control] = reach_farther(limb, state.reaches[limb.control], shift)
    return state.with_reaches(reaches)


def _between(start: RigState, end: RigState) -> Displacement:
    """What takes the limbs of the one to those of the other."""
    displacement = {}
    for limb in start.rig.limbs:
        own, other = start.reaches[limb.control], end.reaches[limb.control]
        room = np.maximum(np.where(other.bend < own.bend, own.bend, np.pi - own.bend), STRAIGHT)
        displacement[swing_of(limb)] = quat.to_rotvec(quat.multiply(other.frame, quat.inverse(own.frame)))
        shares = np.clip((other.bend - own.bend) / room, -NEARLY, NEARLY)
        displacement[bend_of(limb)] = (room * np.arctanh(shares))[:, None]
    return displacement


def _planes(
    state: RigState, solids: Solids, sunk: dict[int, Floats], held: dict[Part, Floats], keys: Ints
) -> Iterator[_Plane]:
    """A foot can cut a corner between two keys, so it is looked at on every frame."""
    rig, pose = state.rig, state.on_frames(keys).with_digits()
    feet = {leg.bones.end for leg in rig.legs}
    planted = {rig.joint_of[part]: weights > STAYS_PUT for part, weights in held.items() if part in FEET + HANDS}
    for frames, bones in ((keys, solids.patches.keys() - feet), (np.arange(keys[0], keys[-1] + 1), feet)):
        seen = state.on_frames(frames).with_digits(fingers=bones != feet)
        for bone, out in solids.intrusions(seen, {bone: sunk[bone][frames] for bone in bones}).items():
            depths, stays = np.where(np.isfinite(out.depths), out.depths, 0), planted.get(bone, False)
            own = np.searchsorted(frames, keys)
            worst = np.where(stays, own, _deepest_beside(depths, own))
            if (counts := depths[worst] > np.where(stays, LEFT_INSIDE[1], LEFT_INSIDE[0]) * rig.size).any():
                points = quat.unrotate(seen.turns[bone], out.points - seen.positions[bone])[worst]
                now = dot(pose.positions[bone] + quat.rotate(pose.turns[bone], points), out.ways[worst])
                offsets = np.where(counts, now + depths[worst] + PLANE_ROOM * rig.size, -np.inf)
                yield _Plane(bone, points, out.ways[worst], offsets)


def _deepest_beside(depths: Floats, keys: Ints) -> Ints:
    """(K,) for each key, the deepest frame after the key before it and before the next."""
    starts, stops = np.append(0, keys[:-1] + 1), np.append(keys[1:], len(depths))
    return np.array([start + depths[start:stop].argmax() for start, stop in zip(starts, stops, strict=True)])


def _keep_before(pose: Pose, plane: _Plane) -> Residual:
    points = pose.positions[plane.bone] + quat.rotate(pose.turns[plane.bone], plane.points)
    gaps = np.minimum(dot(points, plane.normals) - plane.offsets, 1)
    return keep_out(gaps, Probe(plane.bone, points, plane.normals), *SOLID)


def _keep_held(
    state: DisplacedState, meant: Pose, held: dict[Part, Floats], drawn: dict[Part, Bools]
) -> Iterator[Residual]:
    for part, bone in state.rig.joint_of.items():
        point = state.pose.positions[bone]
        miss, probe = (point - meant.positions[bone]).T, Probe(bone, point, EACH_AXIS)
        if part in FEET:
            yield Residual(miss, probe, np.full(len(point), ON_ITS_PATH[0]), ON_ITS_PATH[1])
        if part in held and part in drawn:
            forces = np.where(drawn[part], BEARING_DRAG * np.array([[1], [1], [1e-3]]), ON_A_KNEE[1])
            yield Residual(miss, probe, np.where(drawn[part], RESTING, ON_A_KNEE[0]) * held[part] ** 4, forces)
        elif part in held:
            is_firm = part in (*FEET, *HANDS, Part.SEAT)
            firmness, force = (FIRM, FIRM_FORCE) if is_firm else (RESTING, RESTING_FORCE)
            stiffness = firmness * held[part] ** 4
            yield Residual(miss, probe, stiffness, force)
            if is_firm:
                turn = TURN_HIPS if part is Part.SEAT else turn_of(part)
                yield Residual(state.displacement[turn].T, {turn: EACH_AXIS}, stiffness / 10, FIRM_FORCE)
