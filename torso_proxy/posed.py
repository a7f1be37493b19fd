"""A proxy over the frames of a clip, which follows the limbs as the solve moves them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, least_along_rows, unit
from ..rig_template.pose import Pose
from .body import Body
from .shells import FAR, Gauge, Shell

SOFTNESS = 0.004  # leg lengths: spheres within about this of the deepest share its demand


@dataclass(frozen=True, eq=False)
class Gap:
    """The least gap between two things on each of F frames, negative if they overlap."""

    size: Floats  # (F,)
    point: Floats  # (F, 3) on the first
    normal: Floats  # (F, 3) the way that the first must go to widen it


def least_gap(sizes: Floats, points: Floats, normals: Floats) -> Gap:
    """Of (F, N) gaps, with their (F, N, 3) points and normals. Near ties are blended, or the solve would dither."""
    least = least_along_rows(sizes)
    if least.min() >= FAR:
        return Gap(least, points[:, 0], normals[:, 0])
    shares = np.exp(np.maximum((least[:, None] - sizes) / SOFTNESS, -30))[:, None]
    return Gap(least, (shares @ points)[:, 0] / shares.sum(2), unit((shares @ normals)[:, 0]))


@dataclass(frozen=True, eq=False)
class PosedBody:
    body: Body
    pose: Pose
    skinned: "PosedBody | None" = None  # the same body as it was skinned, if its limbs have moved since
    gauges: dict[tuple[str, str], Gauge] = field(default_factory=dict, init=False)
    _centres: dict[str, Floats] = field(default_factory=dict, init=False)
    _moves: dict[int, tuple[Floats, Floats] | None] = field(default_factory=dict, init=False)

    def moved(self, pose: Pose) -> "PosedBody":
        """`pose` needs no fingers or toes."""
        return PosedBody(self.body, pose, self)

    @cached_property
    def shells(self) -> dict[str, Shell]:
        return {name: Shell(cone, self.pose) for name, cone in self.body.cones.items()}

    def centres(self, spheres: str) -> Floats:
        """(F, S, 3) of a string of spheres."""
        if spheres not in self._centres:
            own = self.body.spheres[spheres]
            centres = own.posed(self.pose) if self.skinned is None else self.skinned.centres(spheres)
            self._centres[spheres] = self.carried(own.bone, centres)
        return self._centres[spheres]

    def carried(self, bone: int, points: Floats, back: bool = False) -> Floats:
        """(F, N, 3) points moved as the bone has since the body was skinned, or moved `back`."""
        if self.skinned is None:
            return points
        if bone not in self._moves:
            before, after = self.skinned.pose, self.pose
            turn = quat.to_matrix(quat.multiply(before.turns[bone], quat.inverse(after.turns[bone])))
            shift = after.positions[bone][:, None] - before.positions[bone][:, None] @ turn
            self._moves[bone] = (
                None if max(np.abs(shift).max(), np.abs(turn - np.eye(3)).max()) < 1e-6 else (turn, shift)
            )
        if (move := self._moves[bone]) is None:
            return points
        return (points - move[1]) @ move[0].swapaxes(1, 2) if back else points @ move[0] + move[1]

    def sphere_gaps(
        self, spheres: str, cone: str, within: float, allowed: Floats | float | None = None
    ) -> tuple[Floats, Floats]:
        """`Gauge.gaps` of a string of spheres. A moved cone is taken to have moved rigidly, and not far.

        With `allowed`, only the least gap is wanted.
        """
        skinned, centres = self.skinned or self, self.centres(spheres)
        if cone != "trunk":
            centres = self.carried(self.body.cones[cone].bones[0], centres, back=True)
        if (spheres, cone) not in skinned.gauges:
            skinned.gauges[spheres, cone] = Gauge(skinned.shells[cone], centres, self.body.spheres[spheres].radii)
        return skinned.gauges[spheres, cone].gaps(
            centres, within, 0.0 if allowed is None else allowed, allowed is not None
        )

    def gap(self, spheres: str, cone: str, within: float, allowed: Floats | float = 0.0) -> Gap:
        """The least gap from a string of spheres to a cone, less what is `allowed` each sphere."""
        sizes, normals = self.sphere_gaps(spheres, cone, within, allowed)
        return least_gap(sizes - allowed, self.centres(spheres), normals)
