"""Finding what is no leg: the line from the hips to the head, tails and arms."""

from collections.abc import Sequence

import numpy as np

from ...character.roles.tree import Tree
from ...geometry.vectors import Floats, length
from .walker import Arm, Hierarchy, Leg

# In leg lengths.
SHORTEST_TAIL = 0.25
IN_THE_MIDDLE = 0.08
SMALLEST_ARM = 0.3

LONGEST_ARM = 0.7  # of the body's height: what is longer is a wing
RUNS_HOME = 0.3  # of the distance from its carrier at which a chain starts: it ends nearer than this
UPRIGHT_SLOPE = 0.4  # from the hips to the head; a body that is more level has wings, or holds its arms still
CLAVICLE = 0.35  # of an arm's length: a first bone that ends nearer than this to the middle is no upper arm


def line_to_head(tree: Tree, hips: int, legs: Sequence[Leg], joints: Floats, ends: Floats) -> tuple[int, ...]:
    """To a bone that is called a head, or else to the middle one that reaches farthest forwards and up."""
    in_legs = {bone for leg in legs for bone in tree.below(leg.bones[0])}
    free = [bone for bone in tree.below(hips) if bone not in in_legs]
    named = [bone for bone in free if tree.named(bone, "head")]
    snout = max(named or free, key=lambda bone: ends[bone, 2] - ends[bone, 1] - 2 * abs(ends[bone, 0]))
    line = [hips, *tree.path(hips, snout)]
    heads = [i for i, bone in enumerate(line) if tree.named(bone, "head")]
    return tuple(line[: heads[0] + 1] if heads else line)


def hung_from_their_ends(bones: Hierarchy, ends: Floats, trunk: Sequence[int]) -> Hierarchy:
    """A chain whose bones run from its tip to the body, as the tails of Rigify's cat and dog do, is turned round."""
    parents, joints = bones.parents.copy(), bones.joints.copy()
    for carrier in trunk:
        for tip in set(bones.children[carrier]) - set(trunk):
            chain = bones.below(tip)
            is_row = len(chain) > 1 and all(len(bones.children[bone]) < 2 for bone in chain)
            if is_row and length(ends[chain[-1]] - joints[carrier]) < RUNS_HOME * length(joints[tip] - joints[carrier]):
                parents[chain], joints[chain] = [*chain[1:], carrier], ends[chain]
    return Hierarchy(parents, joints)


def find_tails(
    bones: Hierarchy, own: Sequence[int], ends: Floats, trunk: Sequence[int], legs: Sequence[Leg]
) -> tuple[tuple[int, ...], ...]:
    """Chains that leave the middle of the trunk behind the hind legs, and point backwards."""
    joints, size, rear = bones.joints, legs[0].length, legs[0].joints[0]
    taken = {*trunk, *(leg.bones[0] for leg in legs)}
    free = {bone for bone in own if taken.isdisjoint(bones.below(bone))} - set(
        bones.below(*(leg.bones[0] for leg in legs))
    )
    tails = []
    for first in sorted(bone for bone in free if bones.parents[bone] not in free):
        chain = [first]
        while onward := [child for child in bones.children[chain[-1]] if child in free]:
            chain.append(
                max(onward, key=lambda child: (ends[bones.below(child), 1] - np.abs(ends[bones.below(child), 0])).max())
            )
        start, way = joints[first], ends[chain[-1]] - joints[first]
        is_placed = (
            abs(start[0] - joints[trunk[0], 0]) < IN_THE_MIDDLE * size and start[1] > rear[1] - SHORTEST_TAIL * size
        )
        is_low = start[2] < rear[2] + 2 * SHORTEST_TAIL * size
        if (
            is_placed
            and is_low
            and length(way) > SHORTEST_TAIL * size
            and way[1] > max(abs(way[0]), 0.25 * length(way))
        ):
            tails.append(tuple(chain))
    return tuple(tails)


def longest_chain(tree: Tree, first: int) -> list[int]:
    chain = [first]
    while onward := tree.children[chain[-1]]:
        chain.append(max(onward, key=lambda child: tree.distance(chain[-1], child) + tree.reach[child]))
    return chain


def find_arms(tree: Tree, trunk: Sequence[int], legs: Sequence[Leg], joints: Floats, ends: Floats) -> tuple[Arm, ...]:
    """Those of a creature that holds its chest up over its foremost legs, as a dinosaur or a centaur does."""
    hip, size, crown = legs[-1].joints[0], legs[0].length, ends[trunk[-1]]
    if crown[2] - hip[2] < (UPRIGHT_SLOPE if len(legs) == 2 else 1) * abs(crown[1] - hip[1]):
        return ()
    in_legs = {bone for leg in legs for bone in tree.above(leg.bones[0])}
    firsts = [child for bone in trunk[:-1] for child in tree.children[bone] if child not in {*trunk, *in_legs}]
    arms = []
    for first in firsts:
        chain = longest_chain(tree, first)
        points = np.vstack([joints[chain], ends[chain[-1]]])
        reach = float(length(np.diff(points, axis=0)).sum())
        is_aside = abs(points[-1, 0]) > max(0.3 * reach, IN_THE_MIDDLE * size)
        is_folded_wing = points[-1, 1] - points[0, 1] > 0.7 * reach
        if (
            is_aside
            and not is_folded_wing
            and points[0, 2] > hip[2]
            and SMALLEST_ARM * size < reach < LONGEST_ARM * crown[2]
        ):
            skip = int(len(chain) > 3 and 2 * abs(points[0, 0]) < abs(points[1, 0]) < CLAVICLE * reach)
            lower = chain[skip + 1] if len(chain) > 1 else -1
            three = points[skip : skip + 3] if lower >= 0 else np.linspace(points[0], points[1], 3)
            arms.append(Arm(chain[skip], lower, three, int(np.sign(points[-1, 0]))))
    return tuple(arms)
