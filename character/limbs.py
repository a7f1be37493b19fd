"""Finding the two legs and the two arms, by scoring chains on their shape, their skin and their names together."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

from .tree import Tree

LEG = ("thigh", "shin", "foot")
ARM = ("upper_arm", "forearm", "hand")
SPANNED = {LEG: 0.8, ARM: 0.62}  # the share of a limb's whole chain that its two long bones usually span
DEEPEST_END = 9  # bones from where a limb branches off to its wrist or ankle
NAME_WORTH = 1.5  # all scores are rough log-likelihoods
NO_HAND_COST = 3.0
HOPELESS = -12.0


@dataclass(frozen=True)
class Chain:
    """A reading of a branch of the tree as a limb."""

    branch: int  # the branch's first bone
    upper: int
    lower: int
    end: int  # -1 for an arm that stops at its forearm
    score: float


Pair = tuple[Chain, Chain]


def find_limbs(tree: Tree) -> tuple[Pair | None, Pair | None]:
    """The likeliest legs and arms, in no order of sides."""
    legs, arms = _pairs(tree, LEG), _pairs(tree, ARM)
    bodies = [
        (leg_score + arm_score + _layout_score(tree, leg, arm), leg, arm)
        for leg_score, leg in legs[:6]
        for arm_score, arm in arms[:6]
        if not any(a.branch in tree.above(b.branch) or b.branch in tree.above(a.branch) for a in leg for b in arm)
    ]
    if bodies:
        return max(bodies, key=lambda body: body[0])[1:]
    if legs and (not arms or legs[0][0] >= arms[0][0]):
        return legs[0][1], None
    return None, arms[0][1] if arms else None


def _pairs(tree: Tree, kind: tuple[str, str, str]) -> list[tuple[float, Pair]]:
    """Sibling branches that could be this kind of limb, best first."""
    size = max(tree.reach.values(), default=0.0)
    found = []
    for siblings in tree.children.values():
        long = [bone for bone in siblings if tree.reach[bone] > 0.08 * size]
        matched = [a for a in long if any(a != b and _unlikeness(tree, a, b) < 2.5 for b in long)]
        chains = [chain for bone in matched if (chain := _best_chain(tree, bone, kind))]
        for pair in combinations(chains, 2):
            found.append((pair[0].score + pair[1].score + _pair_score(tree, pair, size), pair))
    return sorted((each for each in found if each[0] > HOPELESS), key=lambda each: -each[0])


def _unlikeness(tree: Tree, a: int, b: int) -> float:
    """How far two branches are from mirroring each other, in length and in number of bones."""
    return 8 * abs(math.log(tree.reach[a] / tree.reach[b])) + abs(math.log(len(tree.below(a)) / len(tree.below(b))))


def _pair_score(tree: Tree, pair: Pair, size: float) -> float:
    a, b = pair
    uppers = [tree.distance(chain.upper, chain.lower) for chain in pair]
    score = -8 * abs(math.log(uppers[0] / uppers[1])) - _unlikeness(tree, a.branch, b.branch)
    score += 2 * min(0.0, math.log(sum(uppers) / (0.3 * size)))
    sides = {tree.hints[chain.upper].side for chain in pair}
    score += 0 if sides == {""} else 2 if sides == {"L", "R"} else -6
    if tree.skinned:
        share = min(tree.skin_shares[tree.below(chain.branch)].sum() for chain in pair)
        score += min(0.0, math.log(share / 0.03 + 1e-3))
    return float(score)


def _layout_score(tree: Tree, legs: Pair, arms: Pair) -> float:
    """Legs start nearer the root of the body than arms do."""
    hips = tree.common_ancestor(legs[0].branch, arms[0].branch)
    to_legs, to_arms = (sum(tree.distance(hips, chain.upper) for chain in pair) for pair in (legs, arms))
    return 4 * (to_arms - to_legs) / max(to_arms + to_legs, 1e-30)


def _best_chain(tree: Tree, branch: int, kind: tuple[str, str, str]) -> Chain | None:
    shortest = 0.08 * tree.reach[branch]
    readings = []
    paths = [[branch]]
    for path in paths:
        last = path[-1]
        if len(path) < DEEPEST_END and not (len(path) > 2 and _bears_digits(tree, path[-2])):
            paths += [[*path, child] for child in tree.children[last]]
        for upper, lower in combinations(path, 2):
            if tree.distance(upper, lower) <= shortest:
                continue
            if tree.distance(lower, last) > shortest:
                readings.append(Chain(branch, upper, lower, last, _score(tree, path, (upper, lower, last), kind)))
            elif lower == last and kind is ARM:
                score = _score(tree, path, (upper, lower), kind) - NO_HAND_COST
                readings.append(Chain(branch, upper, lower, -1, score))
    return max(readings, key=lambda chain: chain.score, default=None)


def _bears_digits(tree: Tree, bone: int) -> bool:
    return sum(tree.reach[child] > 0 for child in tree.children[bone]) > 3


def _score(tree: Tree, path: list[int], joints: tuple[int, ...], kind: tuple[str, str, str]) -> float:
    score = sum(_name_score(tree, bone, role, joints) for bone, role in zip(joints, kind, strict=False))
    lengths = []
    for start, end in pairwise(joints):
        lengths.append(tree.distance(start, end))
        for skipped in path[path.index(start) + 1 : path.index(end)]:  # a twist segment lies on the line; a joint not
            score -= 0.3 + min(2.0, 6 * tree.detour(start, skipped, end))
    if len(joints) == 3:
        score -= min(4.0, 0.5 * (math.log(lengths[1] / lengths[0] / 0.95) / 0.3) ** 2)
        score += 1.0 if kind is ARM and len(tree.children[joints[2]]) > 1 else 0.0  # fingers
    spanned = sum(lengths) / tree.reach[path[0]] / SPANNED[kind]
    return float(score - min(6.0, 0.5 * (min(0.0, math.log(spanned)) / 0.22) ** 2))


def _name_score(tree: Tree, bone: int, role: str, joints: tuple[int, ...]) -> float:
    hint = tree.hints[bone]
    score = NAME_WORTH / math.sqrt(len(hint.roles)) if role in hint.roles else -NAME_WORTH * bool(hint.roles)
    score -= NAME_WORTH * (hint.helper + hint.tip + hint.control)
    # Of a run of bones that could all have the role, such as a thigh's two segments, the first is the joint.
    parent = tree.parents[bone]
    if hint.roles and parent >= 0 and parent not in joints and tree.hints[parent].roles == hint.roles:
        score -= NAME_WORTH
    return score
