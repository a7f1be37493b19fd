"""How much Blender's IK squashes and stretches a limb that is within reach.

Rigify lets its IK bones stretch, and the solver uses some of that whenever it bends or straightens them. How much
depends on the reach alone, so it is measured once for each limb, and a scale on the chain takes it out again.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.vectors import Floats, length, unit
from .channels import transforms
from .mechanism import Mechanism
from .rigify_bones import LimbBones
from .stand_in import StandIn

REACHES = np.array([0.15, 0.35, 0.55, 0.7, 0.8, 0.88, 0.93, 0.965, 0.985, 0.995, 1.0, 1.005, 1.015])  # limb lengths


@dataclass(frozen=True, eq=False)
class Give:
    lengths: Floats  # what the solver makes of the limb's length at each of `REACHES`, as a share of it

    def undone(self, reach: Floats) -> Floats:
        """(F,) the scale with which the solver gives the limb its own length, at (F,) reaches in limb lengths."""
        return 1 / np.interp(reach, np.maximum.accumulate(REACHES / self.lengths), self.lengths)


def measure_give(stand_in: StandIn, limbs: list[LimbBones]) -> list[Give]:
    """The stand-in must be at rest, and is left so."""
    mechanism = Mechanism(stand_in.evaluated())
    full = []
    for bones in limbs:
        root, middle, end = (mechanism.rest(name).position[0] for name in bones.originals)
        full.append(length(middle - root) + length(end - middle))
        shifts = root + REACHES[:, None] * full[-1] * unit(end - root) - end
        mechanism.place(bones.ik_control, position=mechanism.rest(bones.ik_control).position + shifts)
    channels = list(transforms(mechanism, mechanism.bases))
    lengths = np.empty((len(REACHES), len(limbs)))
    for i in range(len(REACHES)):
        posed = stand_in.show(channels, i).pose.bones
        lengths[i] = [posed[bones.ik_upper].vector.length + posed[bones.ik_lower].vector.length for bones in limbs]
    stand_in.show([(bones.ik_control, "location", np.zeros((1, 3))) for bones in limbs], 0)
    return [Give(column) for column in (lengths / full).T]
