"""The skeleton as one anatomical tree: without animators' controls, and with loose parts joined to the body."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.vectors import Floats, distance_to_segment, length
from .model import Character, Skin, main_bones, vertex_areas
from .names import Hint, read_names

NO_SKIN = 1e-6  # share of the skin's area below which a bone counts as having none


@dataclass(frozen=True, eq=False)
class Tree:
    """Some of a skeleton's bones, by their indices in it, with all the evidence on each."""

    parents: dict[int, int]  # -1 for a root
    positions: Floats  # (J, 3)
    hints: list[Hint]
    skin_shares: Floats  # (J,) of the skin's area; zeros for a character without one
    skin_centres: Floats  # (J, 3)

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
    def skinned(self) -> bool:
        return bool(self.skin_shares.any())

    def has_skin(self, bone: int) -> bool:
        return bool(self.skin_shares[self.below(bone)].sum() > NO_SKIN)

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


def anatomical_tree(character: Character) -> Tree:
    skeleton = character.skeleton
    skin = _skin_by_bone(character.skin, len(skeleton))
    whole = Tree(dict(enumerate(skeleton.parents.tolist())), skeleton.positions, read_names(skeleton.names), *skin)
    return _with_ends_joined(_with_one_root(_without_controls(whole)), skeleton.tails)


def nearest_bone(tree: Tree, bones: list[int], point: Floats) -> int:
    """Of `bones`, the one that passes closest to a point. A bone spans from its head to its children's."""
    among = set(bones)
    spans = [(bone, end) for bone in bones for end in [c for c in tree.children[bone] if c in among] or [bone]]
    starts, ends = tree.positions[np.array(spans).T]
    # A point past the end of one bone lies on the next, which is just as near: let the later one win.
    return spans[len(spans) - 1 - int(distance_to_segment(point, starts, ends)[::-1].argmin())][0]


def _skin_by_bone(skin: Skin | None, count: int) -> tuple[Floats, Floats]:
    """Each bone's share of the skin's area, and the centre of that share."""
    if skin is None:
        return np.zeros(count), np.zeros((count, 3))
    bones, areas = main_bones(skin), vertex_areas(skin)
    owned = np.maximum(np.bincount(bones, areas, count), 1e-30)
    centres = np.stack([np.bincount(bones, areas * axis, count) for axis in skin.vertices.T], -1) / owned[:, None]
    moved = np.bincount(skin.bones.ravel(), (skin.weights * areas[:, None]).ravel(), count)
    return (0.99 * owned + 0.01 * moved) / max(moved.sum(), 1e-20), centres


def _without_controls(tree: Tree) -> Tree:
    """Keep what moves skin, and what hangs from that. Without skin, go by the names."""
    kept: dict[int, int] = {}
    for bone in tree.below(-1)[1:]:
        parent = tree.parents[bone]
        if parent >= 0 and parent not in kept:
            continue
        if tree.skinned:
            on_body = parent >= 0 and tree.skin_shares[tree.above(parent)].sum() > NO_SKIN
            keep = tree.has_skin(bone) or (on_body and not tree.hints[bone].control)
        else:
            keep = not all(tree.hints[each].control for each in tree.below(bone))
        if keep:
            kept[bone] = parent
    return replace(tree, parents=kept)


def _with_one_root(tree: Tree) -> Tree:
    """Hang separate roots, as a deform-only export has, from the nearest bone of the trunk or of a larger part."""
    roots = sorted(tree.children[-1], key=lambda root: -tree.reach[root])
    if len(roots) < 2:
        return tree
    points = tree.positions[list(tree.parents)]
    middle = (points.min(0) + points.max(0)) / 2
    large = [root for root in roots if tree.reach[root] >= 0.5 * tree.reach[roots[0]]]
    trunk = min(large, key=lambda root: np.linalg.norm(tree.positions[tree.below(root)].mean(0) - middle))
    parents, joined = dict(tree.parents), tree.below(trunk)
    for root in roots:
        if root != trunk:
            parents[root] = nearest_bone(tree, joined, tree.positions[root])
            joined += tree.below(root) if tree.reach[root] > 0.3 * tree.reach[trunk] else []
    return replace(tree, parents=parents)


def _with_ends_joined(tree: Tree, tails: Floats) -> Tree:
    """Hang feet and hands that were IK goals, and so hang from the root, from their limbs."""
    parents = dict(tree.parents)
    tops = tree.children[-1] + [child for root in tree.children[-1] for child in tree.children[root]]
    for bone in [child for top in tops for child in tree.children[top]]:
        if tree.reach[bone] < 0.3 * tree.reach[tops[0]]:
            limb = _named_limb_of(tree, bone)
            limb = _limb_ending_at(tree, bone, tails) if limb is None else limb
            parents[bone] = parents[bone] if limb is None else limb
    return replace(tree, parents=parents)


def _named_limb_of(tree: Tree, end: int) -> int | None:
    hint = tree.hints[end]
    lower = "shin" if "foot" in hint.roles else "forearm" if "hand" in hint.roles else ""
    if not hint.side or tree.hints[tree.parents[end]].side or not lower:
        return None
    found = [b for b in tree.below(-1)[1:] if tree.named(b, lower) and tree.hints[b].side == hint.side]
    return next((bone for bone in reversed(found) if not (tree.hints[bone].tip or tree.hints[bone].helper)), None)


def _limb_ending_at(tree: Tree, end: int, tails: Floats) -> int | None:
    """The last real bone of a chain that stops where a far-flung, skinned bone begins."""
    parent = tree.parents[end]
    if tree.skin_shares[tree.above(parent)].sum() > NO_SKIN or not tree.has_skin(end):
        return None
    own = set(tree.below(end))
    leaves = [bone for bone in tree.parents if not tree.children[bone] and bone not in own]
    skinned = [tree.skin_shares[leaf] > NO_SKIN for leaf in leaves]
    stops = np.where(np.array(skinned)[:, None], tails[leaves], tree.positions[leaves]) if leaves else np.zeros((0, 3))
    gaps = length(stops - tree.positions[end])
    if not leaves or gaps.min() > 0.4 * tree.distance(end, parent):
        return None
    best = int(gaps.argmin())
    return leaves[best] if skinned[best] else tree.parents[leaves[best]]
