"""Displacements of the controls, and how a point of the body moves with each.

A displacement maps names to (F, n) values. `hips.move` is a translation. `hips`, `spine`, `neck`, `shoulder.L` and
`hand.L` are rotation vectors in rig space. A limb's control and pole move together, in polar form about its root:
`knee.L` swings and swivels them, and `knee.L.bend` moves the control in or out. The polar form is what keeps a nearly
straight limb from snapping: there, a millimetre of reach costs what it should, which is many degrees of bend.
"""

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, cross, dot
from .controls import Controls
from .figure import Displacement, Figure, bones_of
from .limbs import Reach
from .rig import RigLimb

STRAIGHT = 1e-3  # radians
TRUNK = frozenset(("hips.move", "hips", "spine", "neck"))


def displace(figure: Figure, displacement: Displacement) -> Figure:
    """What it does not move is not evaluated again."""
    rig, moves = figure.rig, {name: values for name, values in displacement.items() if values.any()}
    turns = {name: quat.from_rotvec(values) for name, values in moves.items() if not name.endswith((".move", ".bend"))}
    reaches, rates = dict(figure.reaches), {}
    for limb in rig.limbs:
        frame, bend = reaches[limb.control].frame, reaches[limb.control].bend
        if (change := moves.get(f"{limb.pole}.bend")) is not None:
            bend, rates[limb.control] = _bend(bend, change[:, 0])
        if limb.pole in turns or change is not None:
            reaches[limb.control] = Reach(quat.multiply(turns.get(limb.pole, quat.IDENTITY), frame), bend)
    shift = moves.get("hips.move")
    positions = {} if shift is None else {"hips": figure.turns.positions["hips"] + shift}
    controls = figure.turns | Controls(positions, _turned(figure, turns))
    displaced = Figure(rig, controls, reaches, displacement, rates)
    if not TRUNK.isdisjoint(turns):
        return displaced

    shrugged = [arm.bones for arm in rig.arms if f"shoulder.{arm.side}" in turns]
    limbs = [limb.bones for limb in rig.limbs if moves.keys() & {limb.control, limb.pole, f"{limb.pole}.bend"}]
    known = figure.trunk if shift is None else figure.known.changed(lambda positions: positions + shift)
    return displaced.knowing(known, but=bones_of(limbs + shrugged) | {arm.shoulder for arm in shrugged})


def _turned(figure: Figure, turns: dict[str, Floats]) -> dict[str, Floats]:
    """The controls' rotations that change with these (F, 4) turns in rig space."""
    old, arms = figure.turns.rotations, figure.rig.arms
    rotations = {
        arm.control: quat.multiply(turns[arm.control], old[arm.control]) for arm in arms if arm.control in turns
    }
    on_chest = [name for name in turns if name.startswith(("shoulder", "neck"))]
    chest_turns = "hips" in turns or "spine" in turns
    if on_chest or chest_turns:
        hips = quat.multiply(turns.get("hips", quat.IDENTITY), old["hips"])
        chest = quat.multiply(turns.get("spine", quat.IDENTITY), hips, old["spine"])
        if chest_turns:
            rotations |= {"hips": hips, "spine": quat.relative(hips, chest)}
        for name in on_chest:
            rotations[name] = quat.relative(chest, quat.multiply(turns[name], chest, old[name]))
    return rotations


def part_way(start: Figure, end: Figure, share: float) -> Figure:
    """Between a figure and the same one displaced."""
    a, b = start.turns, end.turns
    turns = Controls(
        {"hips": a.positions["hips"] + share * (b.positions["hips"] - a.positions["hips"])},
        {name: quat.slerp(rotation, b.rotations[name], share) for name, rotation in a.rotations.items()},
    )
    reaches = {
        name: Reach(quat.slerp(one.frame, other.frame, share), one.bend + share * (other.bend - one.bend))
        for (name, one), other in zip(start.reaches.items(), end.reaches.values(), strict=True)
    }
    return Figure(start.rig, a | turns, reaches)


def _bend(bend: Floats, change: Floats) -> tuple[Floats, Floats]:
    """The new bend and its slope. It nears straight or folded ever more slowly, and never gets there."""
    room = np.maximum(np.where(change < 0, bend, np.pi - bend), STRAIGHT)
    share = np.tanh(change / room)
    return np.clip(bend + room * share, 0, np.pi), 1 - share**2


def gradient(figure: Figure, bone: int, point: Floats, direction: Floats) -> Displacement:
    """How far an (F, 3) point on a bone goes along `direction` for a unit of each displacement.

    If the figure is displaced, but not in its trunk, the trunk's slopes are left out.
    """
    rig, pose = figure.rig, figure.pose
    slopes: Displacement = {"hips.move": np.broadcast_to(direction, point.shape)}
    limb = next((each for each in rig.limbs if bone in (each.bones.upper, each.bones.lower, each.bones.end)), None)
    if limb:
        slopes |= _limb_gradient(figure, limb, bone, point, direction)
        # A limb keeps its direction while the trunk turns, so for the trunk the limb's root is the point.
        point, bone = pose.positions[limb.bones.upper], rig.roles.hips if limb.sole else rig.roles.chest
        if limb.bones.shoulder >= 0:
            slopes[f"shoulder.{limb.side}"] = cross(point - pose.positions[limb.bones.shoulder], direction)
    if figure.displacement and TRUNK.isdisjoint(figure.displacement):
        return slopes
    slopes["hips"] = cross(point - figure.turns.positions["hips"], direction)

    upwards = [rig.roles.hips, *rig.roles.spine, *rig.roles.neck, rig.roles.head]
    below = upwards[: upwards.index(bone) + 1]
    for name, chain in (("spine", rig.roles.spine), ("neck", rig.roles.neck or (rig.roles.head,))):
        levers = [point - pose.positions[joint] for joint in chain if joint in below]
        if levers:
            slopes[name] = cross(np.sum(levers, 0) / len(chain), direction)
    return slopes


def _limb_gradient(figure: Figure, limb: RigLimb, bone: int, point: Floats, direction: Floats) -> Displacement:
    root, middle, end = (figure.pose.positions[joint] for joint in (limb.bones.upper, limb.bones.lower, limb.bones.end))
    slopes = {}
    if bone == limb.bones.end:  # it keeps its rotation while the limb moves
        slopes[limb.control], point = cross(point - end, direction), end
    # Bending turns the upper bone back by half the angle, and the lower one forward by half.
    lever = root - point if bone == limb.bones.upper else (point - middle) - (middle - root)
    rate = figure.bend_rates.get(limb.control, 1.0) / 2
    slopes[f"{limb.pole}.bend"] = (rate * dot(cross(lever, direction), figure.hinges[limb.control]))[:, None]
    return slopes | {limb.pole: cross(point - root, direction)}
