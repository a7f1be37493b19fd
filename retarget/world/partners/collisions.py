"""Keeping one body out of another, by the balls that cover their skins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....geometry import components, curves
from ....geometry.vectors import Bools, Floats, Ints, dot, length, unit
from ....solver.coupled import Barriers, stride_of
from ....solver.coupled_equations import single
from ....solver.displacement import gradient
from ....solver.freedoms import Displacement
from ....torso_proxy.segments import Segment
from ...root_motion.path import LEVEL
from ..bodies.mover import GLIDE
from ..bodies.packing import BUNCH, Packing
from .staging import Staged

ARMS = [Segment(kind, side) for side in "LR" for kind in ("upper_arm", "forearm", "hand")]  # type: ignore[arg-type]
SKIN_STIFFNESS = 6000.0
# On the stage: by which two balls overlap when the skins just touch; a gap that one step may well close; and one
# within which a second place on the same two bones counts too.
STANDING_OUT, FORESEEN, CLOSE = 0.012, 0.1, 0.02
RUSHING = 0.035  # on the stage: a move against each other in half the time between two keys
TURNING_OUT = 3.0  # how fast the way out turns with depth, from the nearest one to the one that is given
BUNCHES_AT_ONCE = 2000  # pairs of bunches: their arrays stay in the processor's cache


class AllowedOverlap(NamedTuple):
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

    def balls(self, bunches: Ints, keys: Ints, times: Floats) -> Floats:
        """(3, BUNCH, G) the centres of G bunches. Each is at a time from -1 to 1 about its key, on a parabola."""
        centres, places = self.centres.reshape(3, BUNCH, -1), bunches * self.centres.shape[-1] + keys
        now = centres.take(places, 2)
        if len(off := np.flatnonzero(times)):
            before, after, times = (
                centres.take(places[off] - 1, 2),
                centres.take(places[off] + 1, 2),
                single(times[off]),
            )
            now[..., off] += times * (after - before) / 2 + times**2 * ((before + after) / 2 - now[..., off])
        return now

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

    def without(self, keys: Ints) -> "Collisions":
        kept = ~np.isin(self.keys, keys)
        sides = (Side(each.collider, each.bunches[kept], each.centres[kept]) for each in (self.first, self.second))
        return Collisions(self.keys[kept], self.gaps[kept], self.offsets[kept], *sides)

    @property
    def apart(self) -> Floats:
        """(K, 3) the level direction from the second body to the first."""
        return unit((self.first.collider.body.hips - self.second.collider.body.hips) * LEVEL)


def keep_apart(collisions: Collisions, ways_out: Floats, most_force: float) -> Barriers:
    """From deep inside, the nearest way out changes from key to key and from ball to ball. The (G, 3) given do not."""
    keys, gaps, offsets, first, second = collisions
    depths = np.maximum(-gaps, 0)
    normals = unit(offsets + TURNING_OUT * depths[:, None] * ways_out)
    along = dot(offsets, normals)
    gaps = np.where(gaps < 0, along - np.sqrt(along**2 + depths * (2 * length(offsets) + depths)), gaps)  # that way
    return Barriers(
        keys, gaps, [*first.slopes(keys, normals), *second.slopes(keys, -normals)], SKIN_STIFFNESS, most_force
    )


def stand_apart(collisions: Collisions, keys: Ints, apart: Floats, most_force: float) -> Barriers:
    """On these keys, the first body is to be wholly clear of the second along (G, 3) directions. That always can be."""
    first, second = collisions.first.collider, collisions.second.collider
    squares, gaps = np.square(np.add.outer(first.radii.ravel(), second.radii.ravel()) - STANDING_OUT), []
    for key, way in zip(keys, single(apart), strict=True):
        offsets = first.centres[..., key].reshape(3, -1, 1) - second.centres[..., key].reshape(3, 1, -1)
        along = components.dot(offsets, way[:, None, None])
        chords = squares - components.dot(offsets, offsets) + along**2
        gaps.append((along[chords > 0] - np.sqrt(chords[chords > 0])).min(initial=FORESEEN))
    slopes = [
        (each.body.number, np.arange(len(keys)), {GLIDE: each.body.own_way(way)[:, :2] * each.body.root.scale})
        for each, way in ((first, apart), (second, -apart))
    ]
    return Barriers(keys, np.array(gaps, float), slopes, SKIN_STIFFNESS, most_force)


def find_collisions(
    pair: tuple[Collider, Collider], allowed_overlaps: Sequence[AllowedOverlap], frames: Ints
) -> Collisions:
    """On each key, the least gap between each two of their bones; and of each bunch with each bone, if it is `CLOSE`.

    `frames` has the frame of each key. A gap is also looked at on the frames between them, as a spin is that fast.
    """
    bunches, keys, times = _near_bunches(pair, frames)
    gaps, offsets, balls = _least_gaps(pair, bunches, keys, times)
    allowed = np.zeros(len(keys))
    for parts, depth in allowed_overlaps:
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
        Side(each, at[kept], each.centres[:, ball[kept], at[kept], keys[kept]].T.astype(float))
        for each, at, ball in zip(pair, bunches, balls, strict=True)
    ]
    return Collisions(keys[kept], gaps[kept], offsets[kept], *sides)


def _near_bunches(pair: tuple[Collider, Collider], frames: Ints) -> tuple[Ints, Ints, Floats]:
    """(2, G) bunches, their keys, and their times about those. Two that rush past each other are there three times."""
    (own, own_radii), (other, other_radii) = pair[0].bounds, pair[1].bounds
    spare = components.length(own[:, :, None] - other[:, None]) - own_radii[:, None] - other_radii + STANDING_OUT
    near = np.array(np.nonzero(spare < FORESEEN))
    stride = stride_of(frames)
    is_even, away = np.pad(np.diff(frames) == stride, 1), stride // 2 / stride
    own_moves, other_moves = (
        away * curves.velocity(each.T, 1).T * (is_even[:-1] & is_even[1:]) for each in (own, other)
    )
    passing = np.array(np.nonzero(spare < components.length(own_moves)[:, None] + components.length(other_moves)))
    moves = own_moves[:, passing[0], passing[2]] - other_moves[:, passing[1], passing[2]]
    passing = passing[:, components.length(moves) > RUSHING]
    found = np.hstack([near, passing, passing])
    return found[:2], found[2], np.repeat([0, -away, away], [near.shape[1], passing.shape[1], passing.shape[1]])


def _least_gaps(
    pair: tuple[Collider, Collider], bunches: Ints, keys: Ints, times: Floats
) -> tuple[Floats, Floats, Sequence[Ints]]:
    """The (G,) gaps between G pairs of bunches, the (G, 3) offsets of their nearest balls, and which those are."""
    gaps, offsets, nearest = np.empty(len(keys)), np.empty((len(keys), 3)), np.empty(len(keys), int)
    for run in (slice(start, start + BUNCHES_AT_ONCE) for start in range(0, len(keys), BUNCHES_AT_ONCE)):
        own, other = (each.balls(at[run], keys[run], times[run]) for each, at in zip(pair, bunches, strict=True))
        radii = pair[0].radii.take(bunches[0, run], 1)[:, None] + pair[1].radii.take(bunches[1, run], 1)
        apart = (own[:, :, None] - other[:, None]).reshape(3, BUNCH**2, -1)
        sizes = components.length(apart) - radii.reshape(BUNCH**2, -1)
        nearest[run], each = sizes.argmin(0), np.arange(sizes.shape[1])
        gaps[run], offsets[run] = sizes[nearest[run], each], apart[:, nearest[run], each].T
    return gaps, offsets, np.divmod(nearest, BUNCH)
