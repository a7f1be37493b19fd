"""The ways in which a solve may move a rig, and what each costs."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..geometry.vectors import Floats
from ..rig_template.rig import RigLimb


class Dof(NamedTuple):
    """A degree of freedom, or some that belong together. Turns are rotation vectors in rig space."""

    action: Literal["move", "turn", "bend", "slide"]  # a slide is a level move
    control: str

    @property
    def size(self) -> int:
        return {"bend": 1, "slide": 2}.get(self.action, 3)


Displacement = dict[Dof, Floats]  # (F, size) each; also the slopes of something along each


def turn_of(control: str) -> Dof:
    return Dof("turn", control)


def swing_of(limb: RigLimb) -> Dof:
    """It swings and swivels the limb's control and pole together, about the limb's root."""
    return Dof("turn", limb.pole)


def bend_of(limb: RigLimb) -> Dof:
    """It moves the limb's control in or out, by bending the knee or the elbow."""
    return Dof("bend", limb.pole)


MOVE_HIPS = Dof("move", "hips")
TURN_HIPS, TURN_SPINE, TURN_NECK = map(turn_of, ("hips", "spine", "neck"))
TRUNK_DOFS = frozenset((MOVE_HIPS, TURN_HIPS, TURN_SPINE, TURN_NECK))


@dataclass(frozen=True)
class Cost:
    """What it costs to use a degree of freedom."""

    weight: float  # for each squared radian or leg length; swinging a limb has 1
    seconds: float  # changes quicker than this cost more for their acceleration than for their size


Freedoms = dict[Dof, Cost]
