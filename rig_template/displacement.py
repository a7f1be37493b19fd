"""Displacements of the controls, and how a point of the body moves with each.

A displacement maps names to (F, n) values. `hips.move` is a translation. `hips`, `spine`, `neck`, `shoulder.L` and
`hand.L` are rotation vectors in rig space. A limb's control and pole move together, in polar form about its root:
`knee.L` swings and swivels them, and `knee.L.bend` moves the control in or out. The polar form is what keeps a nearly
straight limb from snapping: there, a millimetre of reach costs what it should, which is many degrees of bend.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, cross, dot
from .controls import Controls
from .evaluate import add_digits, add_limb, evaluate_trunk, limb_root
from .limbs import Reach, place_limb, reach_of
from .pose import Pose
from .rig import Rig, RigLimb

Displacement = dict[str, Floats]
STRAIGHT = 1e-3  # radians
TRUNK = frozenset(("hips.move", "hips", "spine", "neck"))


@dataclass(frozen=True, eq=False)
class Figure:
    """A rig's controls with its limbs solved, ready to be displaced."""

    rig: Rig
    turns: Controls  # the limbs' positions in it are out of date: `reaches` stands for them
    reaches: dict[str, Reach]  # by the limb's control
    displacement: Displacement = field(default_factory=dict)  # the one that led here
    bend_rates: dict[str, Floats] = field(default_factory=dict)  # radians of bend for a unit of it
    upright: Pose | None = None  # the trunk of a figure that is the same from hips to head

    def reaching(self, reaches: dict[str, Reach]) -> "Figure":
        """With these limbs solved anew."""
        return Figure(self.rig, self.turns, self.reaches | reaches, upright=self.trunk)

    @cached_property
    def trunk(self) -> Pose:
        return evaluate_trunk(self.rig, self.turns, self.upright)

    @cached_property
    def pose(self) -> Pose:
        """The bones, without fingers and toes."""
        pose = self.trunk[:]
        for limb in self.rig.limbs:
            add_limb(pose, limb, limb_root(pose, limb), self.reaches[limb.control], self.turns)
        return pose

    def with_digits(self, fingers: bool = True) -> Pose:
        """Every driven bone. Fingers cost more than all the rest."""
        pose = self.pose[:]
        for limb in self.rig.limbs if fingers else self.rig.legs:
            add_digits(pose, limb, self.turns)
        return pose

    @cached_property
    def controls(self) -> Controls:
        controls = self.turns
        for limb in self.rig.limbs:
            controls |= place_limb(limb, controls, limb_root(self.trunk, limb), self.reaches[limb.control])
        return controls

    def end_of(self, limb: RigLimb) -> Floats:
        return limb_root(self.trunk, limb) + self.reaches[limb.control].joints(limb)[1]

    @cached_property
    def hinges(self) -> dict[str, Floats]:
        return {name: quat.rotate(reach.frame, X) for name, reach in self.reaches.items()}


def figure_of(rig: Rig, controls: Controls) -> Figure:
    trunk = evaluate_trunk(rig, controls)
    return Figure(rig, controls, {limb.control: reach_of(limb, controls, limb_root(trunk, limb)) for limb in rig.limbs})


def displace(figure: Figure, displacement: Displacement) -> Figure:
    def turn(name: str) -> Floats:
        return quat.from_rotvec(displacement[name]) if name in displacement else quat.IDENTITY

    old = figure.turns.rotations
    hips = quat.multiply(turn("hips"), old["hips"])
    chest = quat.multiply(turn("spine"), hips, old["spine"])
    rotations = {
        "hips": hips,
        "spine": quat.relative(hips, chest),
        "neck": quat.relative(chest, quat.multiply(turn("neck"), chest, old["neck"])),
    }
    for arm in figure.rig.arms:
        shoulder = f"shoulder.{arm.side}"
        if shoulder in displacement:
            rotations[shoulder] = quat.relative(chest, quat.multiply(turn(shoulder), chest, old[shoulder]))
        if arm.control in displacement:
            rotations[arm.control] = quat.multiply(turn(arm.control), old[arm.control])

    reaches, rates = dict(figure.reaches), {}
    for limb in figure.rig.limbs:
        if limb.pole in displacement:
            reach = reaches[limb.control]
            change = displacement.get(f"{limb.pole}.bend", np.zeros((len(reach.bend), 1)))
            bend, rates[limb.control] = _bend(reach.bend, change[:, 0])
            reaches[limb.control] = Reach(quat.multiply(turn(limb.pole), reach.frame), bend)
    position = figure.turns.positions["hips"] + displacement.get("hips.move", 0.0)
    turns, upright = figure.turns | Controls({"hips": position}, rotations), TRUNK.isdisjoint(displacement)
    return Figure(figure.rig, turns, reaches, displacement, rates, figure.trunk if upright else None)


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
