"""Finding legs by shape alone: chains that come down to the floor on both sides of the body."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...character.roles.tree import Tree
from ...geometry.vectors import Floats, Z, angle_between, length
from .walker import Leg, is_sprawled

NEAR_FLOOR = 0.16  # of the body's height: a chain that ends lower may be stood on
ASIDE = 0.01  # of the body's size: nearer to its middle is on neither side
SHORT_FOR_A_LEG = 0.4  # of the longest: such a chain is a fang or a feeler
SHORT_FOR_A_BODY = 0.08  # of the body's size
LIKE_ITS_PARTNER, LIKE_THE_OTHERS = 0.35, 0.05  # how far the lengths of two legs may differ
TOES_FORK = 0.75  # of the height of a leg's highest joint
ANKLE_ZONE = 0.25  # of the hip's height
STUB = 0.12  # of a leg's length: a first bone this short is part of the body
ON_END = np.radians(25)  # from straight down
CURLED_TIP = 0.05  # of a chain's length: an end that rises more, as a tentacle's may, is not stood on
BALL_AHEAD = 0.05  # of a leg's length: a toe joint lies at least this far ahead of the ankle


@dataclass(frozen=True, eq=False)
class LowChain:
    bones: list[int]
    points: Floats  # (N + 1, 3) their heads, and the last one's end

    @property
    def length(self) -> float:
        return float(length(np.diff(self.points, axis=0)).sum())


def find_legs(tree: Tree, names: tuple[str, ...], joints: Floats, ends: Floats, lows: Floats) -> list[Leg]:
    """From the rear, left before right. `joints` and `ends` are (J, 3), in walk space; `lows` is each bone's lowest."""
    bones = list(tree.parents)
    extent = np.ptp(np.vstack([joints[bones], ends[bones]]), axis=0)
    size, height = float(extent.max()), float(max(joints[bones, 2].max(), ends[bones, 2].max()))
    leaves = [bone for bone in bones if not tree.children[bone]]
    low = [bone for bone in leaves if lows[tree.above(bone)[:2]].min() < NEAR_FLOOR * height]
    low = [bone for bone in low if min(joints[bone, 2], ends[bone, 2], lows[bone]) < 2 * NEAR_FLOOR * height]
    feet = _one_for_each_foot(tree, low, joints, ends, ASIDE * size)
    chains = [_chain_to(tree, names, foot, feet, joints, ends) for foot in feet] if len(feet) > 1 else []
    chains = [chain for chain in chains if chain.length > SHORT_FOR_A_BODY * size and _comes_down(chain)]
    pairs = _paired(chains, ASIDE * size)
    longest = max((pair[0].length for pair in pairs), default=0.0)
    pairs = [pair for pair in pairs if pair[0].length > SHORT_FOR_A_LEG * longest]
    pairs.sort(key=lambda pair: -(pair[0].points[-1, 1] + pair[1].points[-1, 1]))
    legs = [_leg(tree, pair[side < 0], side, rank) for rank, pair in enumerate(pairs) for side in (1, -1)]
    paired = [chain for pair in pairs for chain in pair]
    odd = [chain for chain in chains if chain not in paired and any(_is_copy(chain, other) for other in paired)]
    return legs + [_leg(tree, chain, 0, 0) for chain in odd]


def _one_for_each_foot(tree: Tree, leaves: list[int], joints: Floats, ends: Floats, aside: float) -> list[int]:
    """Toes fork low down, and out to the side. Legs fork at the middle of the body."""
    dropped = set()
    for a, b in combinations(leaves, 2):
        fork = tree.common_ancestor(a, b)
        out = (ends[a, 0] + ends[b, 0]) / 2
        is_aside = min(abs(joints[fork, 0]), abs(out)) > aside and joints[fork, 0] * out > 0.5 * out**2
        if is_aside and joints[fork, 2] < TOES_FORK * joints[tree.above(fork), 2].max():
            dropped.add(min(a, b, key=lambda bone: (len(tree.above(bone)), -ends[bone, 1])))
    return [bone for bone in leaves if bone not in dropped]


def _chain_to(tree: Tree, names: tuple[str, ...], foot: int, feet: list[int], joints: Floats, ends: Floats) -> LowChain:
    fork = max((tree.common_ancestor(foot, other) for other in feet if other != foot), key=tree.depth.__getitem__)
    bones = [bone for bone in tree.path(fork, foot) if not _is_segment(tree, bone, names, joints, ends)]
    chain = LowChain(bones, np.vstack([joints[bones], ends[foot]]))
    if len(bones) > 1 and bones[-1] == foot and (tree.hints[foot].tip or (tree.skinned and not tree.has_skin(foot))):
        chain = LowChain(bones[:-1], joints[bones])  # it only marks where the chain ends
    lowest = int(chain.points[:, 2].argmin())
    if lowest > 2 and chain.points[-1, 2] - chain.points[lowest, 2] > CURLED_TIP * chain.length:
        return LowChain(bones[:lowest], chain.points[: lowest + 1])
    return chain


def _is_segment(tree: Tree, bone: int, names: tuple[str, ...], joints: Floats, ends: Floats) -> bool:
    """Whether it only carries on the bone above it, with no joint: a twist bone, or a part of one of Rigify's."""
    above = tree.parents[bone]
    is_part = names[bone].startswith("DEF-") and names[bone][:-1].startswith(names[above].removesuffix(".001") + ".00")
    is_straight = angle_between(joints[bone] - joints[above], ends[bone] - joints[bone]) < np.radians(1)
    return bool((is_part or tree.hints[bone].twist) and is_straight and above >= 0)


def _comes_down(chain: LowChain) -> bool:
    """Not as a helper that lies on the floor, or a fin."""
    return bool(chain.points[:, 2].max() - chain.points[-1, 2] > 0.1 * chain.length)


def _paired(chains: list[LowChain], aside: float) -> list[tuple[LowChain, LowChain]]:
    """Left and right, the best mirror images first."""

    def unlikeness(pair: tuple[LowChain, LowChain]) -> float:
        left, right = (chain.points[[0, -1]] for chain in pair)
        return float(length(left - right * [-1, 1, 1]).sum())

    lefts, rights = ([chain for chain in chains if side * chain.points[1:, 0].mean() > aside] for side in (1, -1))
    options = [(a, b) for a in lefts for b in rights if abs(np.log(a.length / b.length)) < LIKE_ITS_PARTNER]
    pairs: list[tuple[LowChain, LowChain]] = []
    for left, right in sorted(options, key=unlikeness):
        if not any(left is a or right is b for a, b in pairs):
            pairs.append((left, right))
    return pairs


def _is_copy(a: LowChain, b: LowChain) -> bool:
    """As a tripod's third leg is of the others, and a tail is not."""
    if len(a.bones) != len(b.bones):
        return False
    return bool(np.abs(a.points[:, 2] - b.points[:, 2]).max() + abs(a.length - b.length) < LIKE_THE_OTHERS * b.length)


def _leg(tree: Tree, chain: LowChain, side: int, rank: int) -> Leg:
    points, sprawled = chain.points, is_sprawled(chain.points)
    zone = ANKLE_ZONE * points[:, 2].max()
    ankle = next((i for i in range(1, len(points)) if points[i:, 2].max() < zone), len(points) - 1)
    if ankle == 1 and len(points) > 2 and sprawled:
        ankle = len(points) - 1
    if not sprawled and ankle + 1 < len(chain.bones) and _is_cannon(points[ankle + 1] - points[ankle], chain.length):
        ankle += 1
    hip, is_upright = 0, not is_sprawled(points[: ankle + 1])
    while ankle - hip > 2 and (
        (ankle - hip > 3 and tree.named(chain.bones[hip], "shoulder"))  # a shorter leg needs it for its reach
        or _is_girdle(points[hip + 1] - points[hip], chain.length, is_upright)
    ):
        hip += 1
    leg = Leg(tuple(chain.bones[hip:ankle]), points[hip : ankle + 1], -1, (), side, rank)
    if ankle == len(chain.bones):
        return leg
    if leg.is_sprawled and length((points[-1] - points[ankle])[:2]) < BALL_AHEAD * leg.length:  # a claw's mere tip
        return replace(leg, joints=np.vstack([leg.joints[:-1], points[-1]]))
    ahead = [i for i in range(ankle + 1, len(chain.bones)) if points[ankle, 1] - points[i, 1] > BALL_AHEAD * leg.length]
    toes = tree.children[tree.parents[chain.bones[ahead[0]]]] if ahead else []
    return replace(leg, foot=chain.bones[ankle], toes=tuple(toes))


def _is_cannon(bone: Floats, leg_length: float) -> bool:
    """A long bone that stands on end above the toes, as that below a dog's wrist does, is no foot."""
    return bool(length(bone) > STUB * leg_length and angle_between(bone, -Z) < ON_END)


def _is_girdle(bone: Floats, leg_length: float, is_upright: bool) -> bool:
    """A shoulder blade or a pelvis: short, or lying across the top of an upright leg."""
    return bool(length(bone) < STUB * leg_length or (is_upright and -bone[2] < max(abs(bone[0]), 0.7 * abs(bone[1]))))
