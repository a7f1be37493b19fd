"""The skin, sorted by the bone that each vertex belongs to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.vectors import Floats, Ints
from .model import Skin, main_bones, vertex_areas

NO_SKIN = Skin(np.zeros((0, 3)), np.zeros((0, 3), np.int64), np.zeros((0, 1), np.int64), np.zeros((0, 1)))


@dataclass(frozen=True, eq=False)
class Surface:
    skin: Skin

    @cached_property
    def owners(self) -> Ints:
        return main_bones(self.skin)

    @cached_property
    def areas(self) -> Floats:
        return vertex_areas(self.skin) + 1e-12

    @cached_property
    def _bone_count(self) -> int:
        return int(self.skin.bones.max(initial=0)) + 1

    def indices(self, *bones: int) -> Ints:
        return np.flatnonzero(np.isin(self.owners, bones))

    def moved_by(self, *bones: int) -> Floats:
        """(V,) each vertex's weight on these bones together."""
        among = np.bincount([bone for bone in bones if bone >= 0], minlength=self._bone_count).clip(0, 1)
        return np.einsum("vk,vk->v", self.skin.weights, among[self.skin.bones])

    def of(self, *bones: int) -> tuple[Floats, Floats]:
        """The (N, 3) vertices that belong to these bones, and their (N,) areas."""
        own = self.indices(*bones)
        return self.skin.vertices[own], self.areas[own]

    def centre(self, *bones: int) -> Floats | None:
        points, areas = self.of(*bones)
        return np.average(points, 0, areas) if len(points) else None


def principal_axes(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The standard deviations of a cloud along its principal axes, least first, and those axes as rows."""
    centred = points - np.average(points, 0, weights)
    variances, axes = np.linalg.eigh((centred.T * weights) @ centred / weights.sum())
    return np.sqrt(np.maximum(variances, 0)), axes.T
