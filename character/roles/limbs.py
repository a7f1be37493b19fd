"""Finding the two legs and the two arms, by scoring chains on their shape, their skin and their names together."""

import math
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, product
from typing import Literal

from ...geometry.vectors import unit
from ..role_names import ARM, LEG
from .tree import LEAST_SKIN, Tree

SPANNED = {LEG: 0.8, ARM: 0.62}  # the share of a limb's whole chain that its two long bones usually span
DEEPEST_END = 9  # bones from where a limb branches off to its wrist or ankle
NAME_WORTH = 1.5  # all scores are rough log-likelihoods
STATED_WORTH = 30.0
NO_HAND_COST = 3.0
NO_SKIN_COST = 2.0
ON_AXIS_COST = 6.0
LOPSIDED_COST = 2.0
MOST_CANDIDATES = 12
UPRIGHT_WORTH = 2.0
STRAIGHT_ON = 0.5  # radians
HOPELESS = -12.0


@dataclass(frozen=True)
class LimbCandidate:
    """One way to take a branch of the tree as a limb."""

    branch: int  # the branch's first bone
    upper: int
    lower: int
    end: int  # -1 for an arm that stops at its forearm
    score: float
    leads: tuple[float, ...] = ()  # for each joint, over the best candidate that puts it elsewhere

    @property
    def joints(self) -> tuple[int, int, int]:
        return self.upper, self.lower, self.end


LimbPair = tuple[LimbCandidate, LimbCandidate]
BipedCandidate = tuple[float, LimbPair, LimbPair]  # a score, legs and arms


def find_limbs(tree: Tree) -> tuple[LimbPair | None, LimbPair | None]:
    """The likeliest legs and arms, in no order of sides."""
    legs, arms = _pairs(tree, LEG), _pairs(tree, ARM)
    bodies = [
        (leg_score + arm_score + _layout_score(tree, leg, arm), leg, arm)
        for leg_score, leg in legs[:6]
        for arm_score, arm in arms[:6]
        if not any(a.branch in tree.above(b.branch) or b.branch in tree.above(a.branch) for a in leg for b in arm)
    ]
    if bodies:
        best, *others = sorted(bodies, key=lambda body: -body[0])
        return _with_lead(tree, best, others, 1), _with_lead(tree, best, others, 2)
    if legs and (not arms or legs[0][0] >= arms[0][0]):
        return legs[0][1], None
    return None, arms[0][1] if arms else None


def _with_lead(tree: Tree, best: BipedCandidate, others: list[BipedCandidate], which: Literal[1, 2]) -> LimbPair:
    """A limb's joints are no surer than that it is this branch at all. A copy in the same place is no rival."""
    a, b = best[which]
    rivals = [
        other[0]
        for other in others
        if not all(tree.coincide(a.lower, each.lower) or tree.coincide(b.lower, each.lower) for each in other[which])
    ]
    lead = best[0] - max(rivals, default=-math.inf)
    a, b = (replace(chain, leads=tuple(min(each, lead) for each in chain.leads)) for chain in (a, b))
    return a, b


def _pairs(tree: Tree, kind: tuple[str, str, str]) -> list[tuple[float, LimbPair]]:
    """Sibling branches that could be this kind of limb, best first."""
    found = []
    for siblings in tree.children.values():
        long = [bone for bone in siblings if tree.reach[bone] > 0.08 * tree.size]
        matched = [a for a in long if any(a != b and _unlikeness(tree, a, b) < 2.5 for b in long)]
        candidates = [each for bone in matched if (each := _candidates(tree, bone, kind))]
        for first, second in combinations(candidates, 2):
            pair = _best_pair(tree, first, second)
            found.append((pair[0].score + pair[1].score + _pair_score(tree, pair), pair))
    return sorted((each for each in found if each[0] > HOPELESS), key=lambda each: -each[0])


def _unlikeness(tree: Tree, a: int, b: int) -> float:
    """How far two branches are from mirroring each other, in length and in number of bones."""
    return 8 * abs(math.log(tree.reach[a] / tree.reach[b])) + abs(math.log(len(tree.below(a)) / len(tree.below(b))))


def _pair_score(tree: Tree, pair: LimbPair) -> float:
    a, b = pair
    uppers = [tree.distance(chain.upper, chain.lower) for chain in pair]
    score = -8 * abs(math.log(uppers[0] / uppers[1])) - _unlikeness(tree, a.branch, b.branch)
    score += 2 * min(0.0, math.log(sum(uppers) / (0.3 * tree.size)))
    sides = {tree.hints[chain.upper].side for chain in pair}
    score += 0 if sides == {""} else 2 if sides == {"L", "R"} else -6
    if tree.skinned:
        share = min(tree.skin_below[chain.branch] for chain in pair)
        score += min(0.0, math.log(share / 0.03 + 1e-3))
    return float(score)


def _layout_score(tree: Tree, legs: LimbPair, arms: LimbPair) -> float:
    """Legs start nearer the root of the body than arms do, and most characters stand."""
    hips = tree.common_ancestor(legs[0].branch, arms[0].branch)
    to_legs, to_arms = (sum(tree.distance(hips, chain.upper) for chain in pair) for pair in (legs, arms))
    trunk = tree.positions[[arm.upper for arm in arms]].sum(0) - tree.positions[[leg.upper for leg in legs]].sum(0)
    return 4 * (to_arms - to_legs) / max(to_arms + to_legs, 1e-30) + UPRIGHT_WORTH * float(unit(trunk)[2])


def _candidates(tree: Tree, branch: int, kind: tuple[str, str, str]) -> list[LimbCandidate]:
    """The best few, best first."""
    shortest = 0.08 * tree.reach[branch]
    candidates = []
    paths = [[branch]]
    for path in paths:
        last = path[-1]
        segments = sum(
            bool(tree.hints[a].roles) and tree.hints[a].roles == tree.hints[b].roles for a, b in pairwise(path)
        )
        if len(path) - min(segments, DEEPEST_END) < DEEPEST_END and not (
            len(path) > 2 and _bears_digits(tree, path[-2])
        ):
            paths += [[*path, child] for child in tree.children[last]]
        for upper, lower in combinations(path, 2):
            if tree.distance(upper, lower) <= shortest:
                continue
            if tree.distance(lower, last) > shortest:
                candidates.append(
                    LimbCandidate(branch, upper, lower, last, _score(tree, path, (upper, lower, last), kind))
                )
            elif lower == last and kind is ARM:
                score = _score(tree, path, (upper, lower), kind) - NO_HAND_COST
                candidates.append(LimbCandidate(branch, upper, lower, -1, score))
    return sorted(candidates, key=lambda chain: -chain.score)[:MOST_CANDIDATES]


def _best_pair(tree: Tree, first: list[LimbCandidate], second: list[LimbCandidate]) -> LimbPair:
    """Two limbs are read alike, unless much speaks against it."""
    depths = {id(chain): [len(tree.above(bone)) for bone in chain.joints] for chain in first + second}

    def score(pair: LimbPair) -> float:
        return pair[0].score + pair[1].score - LOPSIDED_COST * (depths[id(pair[0])] != depths[id(pair[1])])

    pairs = sorted(product(first, second), key=lambda pair: -score(pair))

    def lead(side: int, joint: int) -> float:
        best = pairs[0][side].joints[joint]
        rivals = (score(pair) for pair in pairs if not _same_joint(tree, pair[side].joints[joint], best))
        return (score(pairs[0]) - next(rivals, -math.inf)) / 2

    a, b = (replace(pairs[0][side], leads=tuple(lead(side, joint) for joint in range(3))) for side in range(2))
    return a, b


def _same_joint(tree: Tree, a: int, b: int) -> bool:
    return a == b or (min(a, b) >= 0 and tree.coincide(a, b))


def _bears_digits(tree: Tree, bone: int) -> bool:
    return sum(tree.reach[child] > 0 for child in tree.children[bone]) > 3


def _score(tree: Tree, path: list[int], joints: tuple[int, ...], kind: tuple[str, str, str]) -> float:
    score = sum(_name_score(tree, bone, role, joints) for bone, role in zip(joints, kind, strict=False))
    lengths = []
    for start, end in pairwise(joints):
        lengths.append(tree.distance(start, end))
        for skipped in path[path.index(start) + 1 : path.index(end)]:  # a twist segment lies on the line; a joint not
            score -= 0.3 + min(2.0, 6 * tree.detour(start, skipped, end))
        if tree.skinned and tree.skin_below[start] - tree.skin_below[end] < LEAST_SKIN:
            score -= NO_SKIN_COST  # a chain beside the one that moves the skin
    score -= _root_cost(tree, path, joints, kind)
    if len(joints) == 3:
        score -= min(4.0, 0.5 * (math.log(lengths[1] / lengths[0] / 0.95) / 0.3) ** 2)
        score += 1.0 if kind is ARM and len(tree.children[joints[2]]) > 1 else 0.0  # fingers
    spanned = sum(lengths) / tree.reach[path[0]] / SPANNED[kind]
    return float(score - min(6.0, 0.5 * (min(0.0, math.log(spanned)) / 0.22) ** 2))


def _root_cost(tree: Tree, path: list[int], joints: tuple[int, ...], kind: tuple[str, str, str]) -> float:
    """No limb starts on the body's axis. And a link from the pelvis runs sideways: what runs down is the thigh."""
    fork, link = tree.parents[path[0]], tree.parents[joints[0]]
    if fork < 0 or tree.coincide(fork, joints[0]):
        return ON_AXIS_COST
    if kind is ARM or tree.coincide(link, fork) or tree.coincide(link, joints[0]):
        return 0.0
    upper, lower = tree.distance(link, joints[0]), tree.distance(*joints[:2])
    in_line = tree.distance(link, joints[1]) ** 2 > upper**2 + lower**2 + 2 * upper * lower * math.cos(STRAIGHT_ON)
    as_long = upper > 0.7 * lower  # the first of a leg's three parts
    return NAME_WORTH * (in_line + 2 * as_long)


def _name_score(tree: Tree, bone: int, role: str, joints: tuple[int, ...]) -> float:
    hint = tree.hints[bone]
    if hint.stated:
        return STATED_WORTH if role in hint.roles else -STATED_WORTH
    score = NAME_WORTH / math.sqrt(len(hint.roles)) if role in hint.roles else -NAME_WORTH * bool(hint.roles)
    if len(hint.roles) > 1 and any(tree.hints[child].roles == {role} for child in tree.children[bone]):
        score -= NAME_WORTH  # a "shoulder" above an "upper arm" is the clavicle
    score += NAME_WORTH * (hint.stem == role == "foot" and not tree.named(tree.parents[bone], "foot"))
    score -= NAME_WORTH * (hint.helper + hint.tip + hint.control)
    # Of a run of bones that could all have the role, such as a thigh's two segments, the first is the joint.
    parent = tree.parents[bone]
    if hint.roles and parent >= 0 and parent not in joints and tree.hints[parent].roles == hint.roles:
        score -= NAME_WORTH
    return score
