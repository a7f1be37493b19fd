"""A proxy over the frames of a clip, which follows the limbs as the solve moves them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..geometry import components
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats
from ..rig_template.pose import Pose
from .body import Body
from .gauge import FAR, Gauge
from .segments import TRUNK, Segment
from .shells import Shell

SOFTNESS = 0.004  # leg lengths: spheres within about this of the deepest share its residual


@dataclass(frozen=True, eq=False)
class Gap:
    """The gaps from N spheres to something on each of F frames, negative where they overlap."""

    sizes: Floats  # (N, F)
    points: Floats  # (3, N, F) the spheres' centres
    normals: Floats  # (3, N, F) the ways that they must go to widen it

    @cached_property
    def size(self) -> Floats:
        """(F,) the least."""
        return self.sizes.min(0)

    def nearest(self) -> tuple[Floats, Floats]:
        """(F, 3) the point and the unit normal of the least. Near ties are blended, or the solve would dither."""
        shares = np.exp(np.maximum((self.size - self.sizes) / SOFTNESS, -30))
        point, normal = ((shares * each).sum(1) for each in (self.points, self.normals))
        return (point / shares.sum(0)).T, components.unit(normal).T


@dataclass(frozen=True, eq=False)
class Watch:
    """A string of spheres whose gap to a cone, or to another string, is wanted."""

    spheres: Segment
    obstacle: Segment
    within: Floats | float  # on each frame or on all: a wider gap is given as `FAR`
    allowed: Floats | float = 0.0  # the gap of each sphere that counts as none


@dataclass(eq=False)
class PosedBody:
    """It keeps what it has skinned and measured, since a solve asks for much the same on every step."""

    body: Body
    pose: Pose
    skinned: "PosedBody | None" = None  # the same body as it was skinned, if its limbs have moved since
    _gauges: dict[tuple[Segment, ...], Gauge] = field(default_factory=dict, init=False)
    _centres: dict[Segment, Floats] = field(default_factory=dict, init=False)
    _turns: dict[int, Floats | None] = field(default_factory=dict, init=False)

    def moved(self, pose: Pose) -> "PosedBody":
        """`pose` needs no fingers or toes."""
        return PosedBody(self.body, pose, self)

    @cached_property
    def shells(self) -> dict[Segment, Shell]:
        return {name: Shell(cone, self.pose) for name, cone in self.body.cones.items()}

    def centres(self, spheres: Segment) -> Floats:
        """(3, S, F) of a string of spheres."""
        if spheres not in self._centres:
            own = self.body.spheres[spheres]
            centres = own.posed(self.pose) if self.skinned is None else self.skinned.centres(spheres)
            self._centres[spheres] = self.carried(own.bone, centres)
        return self._centres[spheres]

    def carried(self, bone: int, points: Floats, back: bool = False) -> Floats:
        """(3, N, F) points moved as the bone has since the body was skinned, or moved `back`."""
        if self.skinned is None or (turn := self._turn(bone)) is None:
            return points
        start, end = (np.ascontiguousarray(each.pose.positions[bone].T)[:, None] for each in (self.skinned, self))
        columns, start, end = (turn, end, start) if back else (turn.swapaxes(0, 1), start, end)
        moved = components.combined(columns, points)
        moved += end - components.combined(columns, start)
        return moved

    def _turn(self, bone: int) -> Floats | None:
        """(3, 3, 1, F) how it has turned since; None if it has neither turned nor moved."""
        if self.skinned is not None and bone not in self._turns:
            before, after = self.skinned.pose, self.pose
            changes = after.positions[bone] - before.positions[bone], after.turns[bone] - before.turns[bone]
            self._turns[bone] = None
            if any(np.abs(change).max() > 1e-6 for change in changes):
                turn = quat.to_matrix(quat.multiply(after.turns[bone], quat.inverse(before.turns[bone])))
                self._turns[bone] = np.ascontiguousarray(turn.transpose(1, 2, 0))[:, :, None]
        return self._turns.get(bone)

    def gaps(self, watches: Iterable[Watch], every_sphere: bool = False) -> dict[Watch, Gap]:
        """All that is watched at one cone is measured at once. A moved cone is taken to have moved rigidly, not far.

        Without `every_sphere`, the gaps that cannot be the least of their string may be rough.
        """
        by_cone: dict[Segment, list[Watch]] = {}
        for watch in watches:
            by_cone.setdefault(watch.obstacle, []).append(watch)
        return dict(pair for cone, own in by_cone.items() for pair in self._gaps_at_cone(cone, own, every_sphere))

    def _gaps_at_cone(self, cone: Segment, watches: list[Watch], every_sphere: bool) -> Iterator[tuple[Watch, Gap]]:
        radii = {name: self.body.spheres[name].radii for name in sorted({watch.spheres for watch in watches})}
        ends = list(accumulate(map(len, radii.values())))
        strings = {name: slice(end - len(own), end) for (name, own), end in zip(radii.items(), ends, strict=True)}
        within, allowed = np.zeros((ends[-1], len(self.pose))), np.zeros(ends[-1])
        for watch in watches:
            own = strings[watch.spheres]
            within[own] = np.maximum(within[own.start], watch.within)
            allowed[own] = np.minimum(allowed[own], watch.allowed)

        centres = np.concatenate([self.centres(name) for name in strings], 1)
        if cone != TRUNK:
            centres = self.carried(self.body.cones[cone].bones[0], centres, back=True)
        skinned, key = self.skinned or self, (cone, *strings)
        if key not in skinned._gauges:
            skinned._gauges[key] = Gauge(skinned.shells[cone], centres, np.concatenate(list(radii.values())))
        sizes, normals = skinned._gauges[key].gaps(
            centres, within, allowed, [] if every_sphere else [*strings.values()]
        )
        for watch in watches:
            own = strings[watch.spheres]
            seen = np.where(sizes[own] < watch.within, sizes[own], FAR)
            yield watch, Gap((seen.T - watch.allowed).T, self.centres(watch.spheres), normals[:, own])
