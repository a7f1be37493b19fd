"""Keeping one body out of another, by the balls that cover their skins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....geometry import components
from ....geometry.vectors import Bools, Floats, Ints, unit
from ....solver.coupled import Barriers, stride_of
from ....solver.coupled_equations import single
from ....solver.displacement import gradient
from ....solver.freedoms import Displacement
from ....torso_proxy.segments import Segment
from ..bodies.packing import BUNCH, Packing
from .staging import Staged

SKIN_STIFFNESS = 6000.0
# On the stage: by which two balls overlap when the skins just touch; a gap that one step may well close; and one
# within which a second place on the same two bones counts too.
STANDING_OUT, FORESEEN, CLOSE = 0.012, 0.1, 0.02
TURNING_OUT = 3.0  # how fast the way out turns with depth, from the nearest one to the one that is given
BUNCHES_AT_ONCE = 2000  # pairs of bunches: their arrays stay in the processor's cache


class Leeway(NamedTuple):
    """Parts of two partners that may press into each other."""

    parts: Mapping[int, Sequence[Segment]]  # by the number of each
    depth: Floats  # (K,) on the stage


@dataclass(frozen=True, eq=False)
class Collider:
    """A body as its B bunches of balls, on the stage. Its pose has fingers and toes."""

    body: Staged
    packing: Packing

    @cached_property
    def centres(self) -> Floats:
        """(3, BUNCH, B, K)"""
        own = self.packing.posed(self.body.posed.pose)
        return single(self.body.points(own.swapaxes(0, 1))).take(self.packing.balls.T, 1)

    @cached_property
    def radii(self) -> Floats:
        """(BUNCH, B)"""
        return single(self.packing.radii.T * self.body.root.scale)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The (3, B, K) centres and the (B, K) radii of a ball round each bunch."""
        middles = (self.centres.min(1) + self.centres.max(1)) / 2
        return middles, (components.length(self.centres - middles[:, None]) + self.radii[..., None]).max(0)

    def balls(self, bunches: Ints, keys: Ints) -> tuple[Floats, Floats]:
        """The (3, BUNCH, G) centres and the (BUNCH, G) radii of G bunches, each on its key."""
        places = bunches * self.centres.shape[-1] + keys
        return self.centres.reshape(3, BUNCH, -1).take(places, 2), self.radii.take(bunches, 1)

    def around(self, bunches: Ints, balls: Ints, keys: Ints) -> Floats:
        """(3, 3, G) the centres of G balls on the key before theirs, on that one, and on the next."""
        count = self.centres.shape[-1]
        places = (balls * len(self.packing.parts) + bunches) * count + np.add.outer([-1, 0, 1], keys).clip(0, count - 1)
        return self.centres.reshape(3, -1).take(places, 1).swapaxes(0, 1)

    def is_of(self, parts: Sequence[Segment]) -> Bools:
        """(B,)"""
        return np.array([part in parts for part in self.packing.parts])


class Side(NamedTuple):
    """One body's half of G collisions."""

    collider: Collider
    bunches: Ints  # (G,)
    centres: Floats  # (G, 3) of its ball that is nearest to the other's

    def slopes(self, keys: Ints, ways: Floats) -> Iterator[tuple[int, Ints, Displacement]]:
        """Of those centres along (G, 3) directions, bone by bone."""
        body, bones = self.collider.body, self.collider.packing.bones[self.bunches]
        assert body.state
        origins = np.broadcast_to(body.root.position, (len(body.state), 3))[keys]
        points, ways = body.own_way(self.centres - origins) / body.root.scale, body.own_way(ways) * body.root.scale
        for bone in np.unique(bones).tolist():
            own = np.flatnonzero(bones == bone)
            yield body.number, own, gradient(body.state.for_slopes(keys[own]), bone, points[own], ways[own])


class Collisions(NamedTuple):
    """G places at which two bodies are near each other."""

    keys: Ints  # (G,)
    gaps: Floats  # (G,) between their skins, with what is allowed. Negative where they overlap
    offsets: Floats  # (G, 3) from the second's ball to the first's, when they are nearest
    first: Side
    second: Side


def keep_apart(collisions: Collisions, ways_out: Floats, most_force: float) -> Barriers:
    """From deep inside, the nearest way out changes from key to key and from ball to ball. The (G, 3) given do not."""
    keys, gaps, offsets, first, second = collisions
    normals = unit(offsets + TURNING_OUT * np.maximum(-gaps, 0)[:, None] * ways_out)
    return Barriers(
        keys, gaps, [*first.slopes(keys, normals), *second.slopes(keys, -normals)], SKIN_STIFFNESS, most_force
    )


def find_collisions(pair: tuple[Collider, Collider], leeways: Sequence[Leeway], frames: Ints) -> Collisions:
    """On each key, the least gap between each two of their bones; and of each bunch with each bone, if it is `CLOSE`.

    `frames` has the frame of each key. A gap is also looked at on the frames between them, as a spin is that fast.
    """
    (own, own_radii), (other, other_radii) = pair[0].bounds, pair[1].bounds
    spare = components.length(own[:, :, None] - other[:, None]) - own_radii[:, None] - other_radii
    *bunches, keys = np.nonzero(spare < FORESEEN - STANDING_OUT)
    gaps, balls = _least_gaps(pair, bunches, keys)
    centres = [each.around(at, ball, keys) for each, at, ball in zip(pair, bunches, balls, strict=True)]
    offsets = _nearest_about(centres[0] - centres[1], frames, keys)
    gaps += components.length(offsets) - components.length(centres[0][1] - centres[1][1])
    allowed = np.zeros(len(keys))
    for parts, depth in leeways:
        if parts.keys() == {each.body.number for each in pair}:
            first, second = (each.is_of(parts[each.body.number])[at] for each, at in zip(pair, bunches, strict=True))
            allowed = np.maximum(allowed, depth[keys] * first * second)
    gaps += allowed + STANDING_OUT

    bones = [each.packing.bones[at] for each, at in zip(pair, bunches, strict=True)]
    order = np.argsort(gaps)

    def least(first: Ints, second: Ints, limit: float) -> Ints:
        near = order[gaps[order] < limit]
        return near[np.unique(keys[near] << 32 | first[near] << 16 | second[near], return_index=True)[1]]

    kept = np.concatenate(
        [least(bones[0], bones[1], FORESEEN), least(bunches[0], bones[1], CLOSE), least(bones[0], bunches[1], CLOSE)]
    )
    kept = np.unique(kept)
    sides = [
        Side(each, at[kept], own[1].T[kept].astype(float)) for each, at, own in zip(pair, bunches, centres, strict=True)
    ]
    return Collisions(keys[kept], gaps[kept], offsets.T[kept].astype(float), *sides)


def _nearest_about(offsets: Floats, frames: Ints, keys: Ints) -> Floats:
    """(3, G) the shortest of offsets on the way from or to their keys. They are given as by `Collider.around`."""
    stride, (before, now, after) = stride_of(frames), offsets
    if stride == 1:
        return now
    is_even = np.pad(np.diff(frames) == stride, 1)
    away = stride // 2 / stride * (is_even[:-1] & is_even[1:])[keys]
    middle, move = now + away**2 * ((before + after) / 2 - now), away * (after - before) / 2
    tried = np.stack([now, middle - move, middle + move], 1)
    return np.take_along_axis(tried, components.length(tried).argmin(0)[None, None], 1)[:, 0]


def _least_gaps(pair: tuple[Collider, Collider], bunches: Sequence[Ints], keys: Ints) -> tuple[Floats, Sequence[Ints]]:
    """The (G,) gaps between G pairs of bunches, and which ball of each is the nearest."""
    gaps, nearest = np.empty(len(keys)), np.empty(len(keys), int)
    for run in (slice(start, start + BUNCHES_AT_ONCE) for start in range(0, len(keys), BUNCHES_AT_ONCE)):
        (own, own_radii), (other, other_radii) = (
            each.balls(at[run], keys[run]) for each, at in zip(pair, bunches, strict=True)
        )
        sizes = components.length(own[:, :, None] - other[:, None]) - own_radii[:, None] - other_radii
        sizes = sizes.reshape(BUNCH**2, -1)
        gaps[run], nearest[run] = sizes.min(0), sizes.argmin(0)
    return gaps, np.divmod(nearest, BUNCH)
