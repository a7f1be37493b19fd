"""Holding every contact at once, with the smallest and smoothest change to the controls over the whole clip."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..geometry import curves
from ..geometry.vectors import Floats, Ints, Z, cross, dot, length, ramp, unit
from ..rig_template.displacement import displace, gradient, part_way
from ..rig_template.evaluate import limb_root
from ..rig_template.figure import Figure
from ..rig_template.limbs import reach_farther
from ..rig_template.pose import Pose
from ..rig_template.probes import Patch, part_of
from ..rig_template.rig import Rig, RigLimb
from ..rig_template.solver import SKIN, Demand, Demands, Freedom, keep_out, key_frames, solve
from .contacts import Contacts
from .scope import Scope, within_scope
from .slips import Slip, find_slips

# Costs are relative to swinging a limb by one radian.
TRUNK = {
    "hips.move": Freedom(3, 8.0, 0.075),
    "hips": Freedom(3, 16.0, 0.1),
    "spine": Freedom(3, 8.0, 0.1),
    "neck": Freedom(3, 1.0, 0.1),
}
SWING, BEND = Freedom(3, 1.0, 0.06), Freedom(1, 0.3, 0.08)
FIRM, FIRM_FORCE = 2e4, 30.0  # a planted foot or hand, and the floor against any part
RESTING, RESTING_FORCE = 600.0, 4.0  # a knee, the seat or another part that lies on the floor
BARRIER = (3e3, 15.0)
MOST_SHRUG, SHORTEST_LEVER = 0.15, 0.04  # radians; leg lengths
CLEARANCE = 40.0  # the height of a foot or hand that passes low over it
STRAYING = 0.15  # seconds over which a part in the air returns to where the transfer put it


@dataclass(frozen=True, eq=False)
class Goal:
    """Where a part belongs on each of F frames."""

    bone: int  # the one whose joint is held
    place: Floats  # (F, 3) of that joint
    held: Floats  # (F, 3) 0 to 1, for each axis
    height: Floats  # (F,) of its lowest skin
    resting: Floats  # (F,)
    near: Floats  # (F,)

    def on(self, frames: Ints) -> "Goal":
        arrays = (self.place, self.held, self.height, self.resting, self.near)
        return Goal(self.bone, *(values[frames] for values in arrays))


def hold_contacts(
    figure: Figure,
    patches: dict[str, Patch],
    contacts: Contacts,
    fps: float,
    strength: float,
    scope: Scope | None = None,
    slips: list[Slip] | None = None,
) -> Figure:
    """`slips` are the figure's, if they are known."""
    rig, pose = figure.rig, figure.pose
    if slips is None:
        slips = find_slips(figure.with_digits(contacts.hands_down), patches, contacts, fps)
    goals = _goals(pose, slips, fps, scope)
    deepest = _deepest(patches, contacts)
    keys = key_frames(len(pose), fps)
    # Hands and feet keep their rotation and shape, so their lowest points stay where they are from wrist and ankle.
    keyed = figure.on_frames(keys).with_digits()
    ends = {
        name: patches[name].lowest(keyed) - keyed.positions[limb.bones.end]
        for limb in rig.limbs
        if (name := f"{limb.control}/") in patches
    }
    on_keys = {part: goal.on(keys) for part, goal in goals.items()}
    demands: Demands = partial(_demands, patches, ends, on_keys, {name: depth[keys] for name, depth in deepest.items()})
    freedoms = TRUNK | {limb.pole + kind: each for limb in rig.limbs for kind, each in (("", SWING), (".bend", BEND))}
    if scope:
        demands = within_scope(demands, scope, freedoms, fps)
    held = _touch_up(displace(figure, solve(figure, freedoms, demands, fps)), patches, goals, deepest)
    return held if strength == 1 else part_way(figure, held, strength)


def _deepest(patches: dict[str, Patch], contacts: Contacts) -> dict[str, Floats]:
    overall = np.min(list(contacts.deepest.values()), 0)
    return {name: contacts.deepest.get(name, overall) for name in patches}


def _held_bone(rig: Rig, part: str) -> int:
    bones = {"seat": rig.roles.hips, "back": rig.roles.chest, "head": rig.roles.head}
    for limb in rig.limbs:
        bones |= {limb.control: limb.bones.end, limb.pole: limb.bones.lower}
    return bones[part]


def _goals(pose: Pose, slips: list[Slip], fps: float, scope: Scope | None) -> dict[str, Goal]:
    """Each part's own path, changed just enough that it stops slipping. That settles where each footprint lies."""
    goals, count = {}, len(pose)
    staying = scope.staying if scope else np.ones(count)
    for part in dict.fromkeys(slip.part for slip in slips):
        own = [slip for slip in slips if slip.part == part]
        holds = [slip.contact.planted[:, None] * [1, 1, slip.grips] for slip in own]
        stiffnesses = [1e4 * slip.contact.holds[:, None] ** 4 * [1, 1, slip.grips] for slip in own]
        stiffness = STRAYING**2 + np.sum(stiffnesses, 0)
        steps = np.sum([each * slip.steps for each, slip in zip(stiffnesses, own, strict=True)], 0) / stiffness
        shift = [curves.fit_curve(np.zeros(count), staying, steps[:, i], stiffness[:, i], fps) for i in range(3)]
        bone, contact = _held_bone(pose.rig, part), own[0].contact
        place = scope.paths[bone] if scope and bone in scope.paths else pose.positions[bone] + np.stack(shift, 1)
        goals[part] = Goal(bone, place, np.max(holds, 0), contact.height, contact.resting, contact.near)
    return goals


def _demands(
    patches: dict[str, Patch],
    ends: dict[str, Floats],
    goals: dict[str, Goal],
    deepest: dict[str, Floats],
    figure: Figure,
) -> Iterator[Demand]:
    pose = figure.pose
    lowest = {
        name: pose.positions[patch.bone] + ends[name] if name in ends else patch.lowest(pose)
        for name, patch in patches.items()
        if name in ends or part_of(name) in goals or (patch.least_height(pose) - deepest[name]).min() < SKIN
    }
    for name, point in lowest.items():
        gap, goal = point[:, 2] - deepest[name], goals.get(part_of(name))
        if not (goal or (gap < SKIN).any()):
            continue
        slopes = gradient(figure, patches[name].bone, point, Z)
        if (gap < SKIN).any():
            yield keep_out(gap, slopes, *BARRIER)
        if goal and name in ends:
            stiffness = np.asarray(FIRM * goal.resting**4 + CLEARANCE * goal.near**2, float)
            yield Demand(np.minimum(gap, point[:, 2] - goal.height), slopes, stiffness, FIRM_FORCE)
        elif goal:
            level = np.min([other[:, 2] for each, other in lowest.items() if part_of(each) == part_of(name)], 0)
            stiffness = np.where(point[:, 2] <= level, RESTING * goal.near**2, 0.0)
            yield Demand(np.minimum(gap, point[:, 2] - goal.height), slopes, stiffness, RESTING_FORCE)

    limb_ends = [limb.bones.end for limb in figure.rig.limbs]
    for goal in goals.values():
        firmness, force = (FIRM, FIRM_FORCE) if goal.bone in limb_ends else (RESTING, RESTING_FORCE)
        joint = pose.positions[goal.bone]
        stiffnesses = firmness * goal.held**4  # not column by column, for the reason that `arctangent` gives
        for axis, miss, stiffness in zip(np.eye(3), (joint - goal.place).T, stiffnesses.T, strict=True):
            if stiffness.any():
                yield Demand(miss, gradient(figure, goal.bone, joint, axis), stiffness, force)


def _touch_up(figure: Figure, patches: dict[str, Patch], goals: dict[str, Goal], deepest: dict[str, Floats]) -> Figure:
    """The solve leaves fractions of a millimetre, and a capture's jitter between its keys: the limbs take those up."""
    pose, ends = figure.with_ends(limb for limb in figure.rig.limbs if limb.control in goals), {}
    for limb in figure.rig.limbs:
        if goal := goals.get(limb.control):
            end = pose.positions[limb.bones.end]
            shift = (goal.place - end) * ramp(goal.held, 0.3, 0.9)
            if patch := patches.get(f"{limb.control}/"):
                height = patch.lowest_height(pose)
                shift[:, 2] += (goal.height - height) * ramp(goal.resting, 0.3, 0.9)
                shift[:, 2] = np.maximum(shift[:, 2], deepest[f"{limb.control}/"] - height)
            ends[limb] = end + shift
    figure = _reaching(figure, ends)
    # An arm that hangs straight cannot give along its length, but its clavicle can.
    shrugs = {f"shoulder.{arm.side}": _shrug(figure, arm, ends[arm]) for arm in ends if arm.bones.shoulder >= 0}
    return _reaching(displace(figure, shrugs), ends) if shrugs else figure


def _reaching(figure: Figure, ends: dict[RigLimb, Floats]) -> Figure:
    reaches = {
        limb.control: reach_farther(limb, figure.reaches[limb.control], end - figure.end_of(limb))
        for limb, end in ends.items()
    }
    return figure.reaching(reaches)


def _shrug(figure: Figure, arm: RigLimb, goal: Floats) -> Floats:
    """(F, 3) the small turn of the clavicle that makes up what an arm falls short along its length."""
    root, end = limb_root(figure.trunk, arm), figure.end_of(arm)
    along = unit(end - root)
    slope = cross(root - figure.trunk.positions[arm.bones.shoulder], along)
    turn = dot(goal - end, along) * length(slope) / (dot(slope, slope) + SHORTEST_LEVER**2)
    return unit(slope) * np.clip(turn, -MOST_SHRUG, MOST_SHRUG)[:, None]
