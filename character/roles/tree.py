"""A tree of bones, with all the evidence on each."""

import math
from dataclasses import dataclass
from functools import cached_property

from ...geometry.vectors import Floats
from .name_hints import Hint

LEAST_SKIN = 1e-10  # share of the skin's area below which a bone counts as having none
SAME_JOINT = 1e-3  # of the longest chain


@dataclass(frozen=True, eq=False)
class Tree:
    """Some of a skeleton's bones, by their indices in it."""

    parents: dict[int, int]  # -1 for a root
    positions: Floats  # (J, 3)
    hints: list[Hint]
    skin_shares: Floats  # (J,) of the skin's area; zeros for a character without one
    skin_centres: Floats  # (J, 3)
    joined: frozenset[int] = frozenset()  # bones whose parents here are a guess from where they lie

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """The roots are listed under -1."""
        children: dict[int, list[int]] = {bone: [] for bone in [-1, *self.parents]}
        for bone, parent in self.parents.items():
            children[parent].append(bone)
        return children

    @cached_property
    def reach(self) -> dict[int, float]:
        """The length of the longest chain from each bone down."""
        reach: dict[int, float] = {}
        for bone in reversed(self.below(-1)[1:]):
            reach[bone] = max((reach[c] + self.distance(bone, c) for c in self.children[bone]), default=0.0)
        return reach

    @cached_property
    def size(self) -> float:
        return max(self.reach.values(), default=0.0)

    @cached_property
    def skinned(self) -> bool:
        return bool(self.skin_shares.any())

    def has_skin(self, bone: int) -> bool:
        return self.skin_below[bone] > LEAST_SKIN

    @cached_property
    def skin_below(self) -> dict[int, float]:
        """The share of the skin on each bone and its descendants."""
        shares: dict[int, float] = {}
        for bone in reversed(self.below(-1)[1:]):
            shares[bone] = float(self.skin_shares[bone]) + sum(shares[child] for child in self.children[bone])
        return shares

    def below(self, bone: int) -> list[int]:
        """A bone and its descendants, parents first."""
        found = [bone]
        for each in found:
            found += self.children[each]
        return found

    def above(self, bone: int) -> list[int]:
        """A bone and its ancestors, upwards."""
        found = []
        while bone >= 0:
            found.append(bone)
            bone = self.parents[bone]
        return found

    def path(self, ancestor: int, bone: int) -> list[int]:
        """The bones after `ancestor`, down to and with `bone`."""
        upwards = self.above(bone)
        return upwards[: upwards.index(ancestor)][::-1]

    def common_ancestor(self, a: int, b: int) -> int:
        ancestors = set(self.above(a))
        return next(bone for bone in self.above(b) if bone in ancestors)

    def coincide(self, a: int, b: int) -> bool:
        return self.distance(a, b) <= SAME_JOINT * self.size

    def distance(self, a: int, b: int) -> float:
        return math.dist(self._points[a], self._points[b])

    def detour(self, start: int, via: int, end: int) -> float:
        """About how far `via` lies off the line between two other joints, as a share of their distance."""
        direct = self.distance(start, end)
        return math.sqrt(max(0.0, ((self.distance(start, via) + self.distance(via, end)) / direct) ** 2 - 1)) / 2

    @cached_property
    def _points(self) -> list[list[float]]:
        return self.positions.tolist()  # the search asks for thousands of distances, one at a time

    def named(self, bone: int, role: str) -> bool:
        return role in self.hints[bone].roles
