"""A proxy over the frames of a clip, which follows the limbs as the solve moves them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..geometry import components
from ..geometry import quaternions as quat
from ..geometry.components import Components
from ..geometry.vectors import Floats
from ..rig_template.pose import Pose
from .body import Body
from .gauge import FAR, Gauge
from .shells import Shell

SOFTNESS = 0.004  # leg lengths: spheres within about this of the deepest share its demand


@dataclass(frozen=True, eq=False)
class Gap:
    """The gaps from N spheres to something on each of F frames, negative where they overlap."""

    sizes: Components  # (N, F)
    points: Components  # (3, N, F) the spheres' centres
    normals: Components  # (3, N, F) the ways that they must go to widen it

    @cached_property
    def size(self) -> Floats:
        """(F,) the least."""
        return self.sizes.min(0).astype(float)

    def nearest(self) -> tuple[Floats, Floats]:
        """(F, 3) the point and the unit normal of the least. Near ties are blended, or the solve would dither."""
        shares = np.exp(np.maximum((self.size - self.sizes) / SOFTNESS, -30))
        point, normal = ((shares * each).sum(1) for each in (self.points, self.normals))
        return (point / shares.sum(0)).T, components.unit(normal).T


@dataclass(frozen=True, eq=False)
class Watch:
    """A string of spheres whose gap to a cone, or to another string, is wanted."""

    spheres: str
    obstacle: str
    within: float  # a wider gap is given as `FAR`
    allowed: Floats | float = 0.0  # the gap of each sphere that counts as none


@dataclass(frozen=True, eq=False)
class PosedBody:
    body: Body
    pose: Pose
    skinned: "PosedBody | None" = None  # the same body as it was skinned, if its limbs have moved since
    gauges: dict[str, Gauge] = field(default_factory=dict, init=False)
    _centres: dict[str, Components] = field(default_factory=dict, init=False)
    _turns: dict[int, Components | None] = field(default_factory=dict, init=False)

    def moved(self, pose: Pose) -> "PosedBody":
        """`pose` needs no fingers or toes."""
        return PosedBody(self.body, pose, self)

    @cached_property
    def shells(self) -> dict[str, Shell]:
        return {name: Shell(cone, self.pose) for name, cone in self.body.cones.items()}

    def centres(self, spheres: str) -> Components:
        """(3, S, F) of a string of spheres."""
        if spheres not in self._centres:
            own = self.body.spheres[spheres]
            centres = own.posed(self.pose) if self.skinned is None else self.skinned.centres(spheres)
            self._centres[spheres] = self.carried(own.bone, centres)
        return self._centres[spheres]

    def carried(self, bone: int, points: Components) -> Components:
        """(3, N, F) points moved as the bone has since the body was skinned."""
        if self.skinned is None or (turn := self._turn(bone)) is None:
            return points
        start, end = (np.ascontiguousarray(each.pose.positions[bone].T) for each in (self.skinned, self))
        return components.combined(turn.swapaxes(0, 1), points - start[:, None]) + end[:, None]

    def _turn(self, bone: int) -> Components | None:
        """(3, 3, 1, F) how it has turned since; None if it has neither turned nor moved."""
        if self.skinned is not None and bone not in self._turns:
            before, after = self.skinned.pose, self.pose
            changes = after.positions[bone] - before.positions[bone], after.turns[bone] - before.turns[bone]
            self._turns[bone] = None
            if any(np.abs(change).max() > 1e-6 for change in changes):
                turn = quat.to_matrix(quat.multiply(after.turns[bone], quat.inverse(before.turns[bone])))
                self._turns[bone] = np.ascontiguousarray(turn.transpose(1, 2, 0))[:, :, None]
        return self._turns.get(bone)

    def _seen_from(self, cone: str) -> Components:
        """The centres of `Body.reaching`, as the cone's shell takes them."""
        bone = self.body.cones[cone].bones[0]
        centres = self.shells[cone].local(self._reaching)
        turn = None if cone == "trunk" else self._turn(bone)
        return centres if turn is None else components.combined(turn.astype(np.float32), centres)

    def gaps(self, watches: Iterable[Watch], every_sphere: bool = False) -> dict[Watch, Gap]:
        """All that is watched at one cone is measured at once. A moved cone is taken to have moved rigidly, not far.

        Without `every_sphere`, the gaps that cannot be the least of their string may be rough.
        """
        by_cone: dict[str, list[Watch]] = {}
        for watch in watches:
            by_cone.setdefault(watch.obstacle, []).append(watch)
        return dict(pair for cone, own in by_cone.items() for pair in self._gaps_at_cone(cone, own, every_sphere))

    def _gaps_at_cone(self, cone: str, watches: list[Watch], every_sphere: bool) -> Iterator[tuple[Watch, Gap]]:
        skinned, strings = self.skinned or self, self.body.reaching
        within, allowed = np.full((2, len(self._reaching[0])), [[-np.inf], [0]], np.float32)
        for watch in watches:
            own = strings[watch.spheres]
            within[own] = max(within[own.start], watch.within)
            allowed[own] = np.minimum(allowed[own], watch.allowed)

        centres = self._seen_from(cone)
        if cone not in skinned.gauges:
            radii = np.concatenate([self.body.spheres[name].radii for name in strings])
            skinned.gauges[cone] = Gauge(skinned.shells[cone], centres, radii)
        rivals = [] if every_sphere else [strings[name] for name in dict.fromkeys(each.spheres for each in watches)]
        sizes, normals = skinned.gauges[cone].gaps(centres, within, allowed, rivals)
        for watch in watches:
            own = strings[watch.spheres]
            seen = sizes[own] if np.float32(watch.within) == within[own.start] else _up_to(sizes[own], watch.within)
            yield watch, Gap((seen.T - watch.allowed).T, self.centres(watch.spheres), normals[:, own])

    @cached_property
    def _reaching(self) -> Components:
        """(3, S, F) the centres of `Body.reaching`."""
        return np.concatenate([self.centres(name) for name in self.body.reaching], 1)


def _up_to(sizes: Components, widest: float) -> Components:
    return np.where(sizes < widest, sizes, FAR)
