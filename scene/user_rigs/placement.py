"""Rigid transforms over a clip."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Floats
from ..armatures import read_matrices, rotation_of


@dataclass(frozen=True, eq=False)
class Placement:
    """One that never changes has a single frame, which broadcasts."""

    rotation: Floats  # (F, 4)
    position: Floats  # (F, 3)

    @classmethod
    def of(cls, matrix: Floats) -> "Placement":
        """The rigid part of a (4, 4) matrix."""
        matrices = np.array(matrix, float)[None]
        return cls(rotation_of(matrices), matrices[:, :3, 3])

    @classmethod
    def by_bone(cls, bones: bpy.types.bpy_prop_collection, matrix: str) -> dict[str, "Placement"]:
        """The same for one matrix property of all bones, by their names."""
        matrices = read_matrices(bones, matrix)[:, None]
        return dict(zip(bones.keys(), map(cls, rotation_of(matrices), matrices[..., :3, 3]), strict=True))

    def __matmul__(self, other: "Placement") -> "Placement":
        return Placement(quat.multiply(self.rotation, other.rotation), self.carry(other.position))

    def inverse(self) -> "Placement":
        return Placement(quat.inverse(self.rotation), -quat.unrotate(self.rotation, self.position))

    def carry(self, point: Floats) -> Floats:
        return self.position + self.axis(point)

    def axis(self, direction: Floats) -> Floats:
        return quat.rotate(self.rotation, direction)

    def towards(self, other: "Placement", share: float) -> "Placement":
        if share == 1:
            return other
        position = self.position + share * (other.position - self.position)
        return Placement(quat.slerp(self.rotation, other.rotation, share), position)


UNMOVED = Placement(quat.identity(1), np.zeros((1, 3)))
