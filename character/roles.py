"""Which bone is which."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..geometry.vectors import Floats, along_segment, angle_between, cross, distance_to_segment, reject, unit
from .digits import find_fingers, find_toes
from .errors import RetargetError
from .limbs import Chain, Pair, find_limbs
from .model import Character, main_bones
from .tree import Tree, anatomical_tree

SIDES = ("L", "R")
ON_THE_BONE = 0.1  # of a limb segment's length: how far off its line a twist bone may lie


@dataclass(frozen=True)
class Limb:
    """An arm or a leg, as bone indices."""

    upper: int
    lower: int
    end: int  # -1 for an arm with no hand bone
    upper_twists: tuple[int, ...] = ()
    lower_twists: tuple[int, ...] = ()
    shoulder: int = -1  # arms only; -1 if there is no clavicle
    fingers: dict[str, tuple[int, ...]] = field(default_factory=dict)
    toes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Roles:
    """Bone indices by body part. Chains run outwards from the hips; pairs are left, then right."""

    hips: int
    spine: tuple[int, ...]
    neck: tuple[int, ...]
    head: int
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]
    followers: dict[int, int]  # bones outside the body's hierarchy, and the bone that each is to follow

    @property
    def chest(self) -> int:
        return self.spine[-1] if self.spine else self.hips

    def base_of(self, limb: Limb) -> int:
        """The bone that carries a limb."""
        return limb.shoulder if limb.shoulder >= 0 else self.hips if limb in self.legs else self.chest


def find_roles(character: Character) -> Roles:
    """Decide from shape, skin and names together. Raises `RetargetError` for what is no biped."""
    try:
        return _find_roles(character)
    except RetargetError:
        if character.skin is None:
            raise
        return _find_roles(replace(character, skin=None))  # the skin may be only a prop


def _find_roles(character: Character) -> Roles:
    tree = anatomical_tree(character)
    legs, arms = find_limbs(tree)
    if legs is None or arms is None:
        lacks = ["two legs with knees and feet"] * (legs is None) + ["two arms with elbows"] * (arms is None)
        raise _no_biped(character, "it lacks " + " and ".join(lacks))
    hips, spine, neck_start = _trunk(tree, legs, arms)
    neck = _neck_and_head(tree, neck_start, [*legs, *arms])
    if not neck:
        raise _no_biped(character, "it lacks a head")
    if _on_all_fours(tree, legs, arms):
        raise _no_biped(character, "it stands on four legs")

    legs, arms = _left_first(character, tree, legs, arms)
    chest = spine[-1] if spine else hips
    neck = tree.path(chest, neck[-1])
    return Roles(
        hips,
        tuple(spine),
        tuple(neck[:-1]),
        neck[-1],
        (_arm(tree, arms[0]), _arm(tree, arms[1])),
        (_leg(tree, legs[0]), _leg(tree, legs[1])),
        _followers(character, tree, hips, chest, neck),
    )


def _no_biped(character: Character, reason: str) -> RetargetError:
    return RetargetError(f"'{character.name}' is no biped, as {reason}: pick the armature of a humanoid.")


def _centre(tree: Tree, pair: Pair) -> Floats:
    return (tree.positions[pair[0].upper] + tree.positions[pair[1].upper]) / 2


def _trunk(tree: Tree, legs: Pair, arms: Pair) -> tuple[int, list[int], int]:
    """The hips, the spine, and the bone from which the arms and the head branch."""
    hips, top = tree.parents[legs[0].branch], tree.parents[arms[0].branch]
    fork = tree.common_ancestor(hips, top)
    spine = tree.path(fork, top)
    hip_joints, shoulders = _centre(tree, legs), _centre(tree, arms)

    def height(bone: int) -> float:
        return float(along_segment(tree.positions[bone], hip_joints, shoulders))

    parent = tree.parents[hips]
    if hips == fork and parent >= 0 and not tree.named(hips, "hips"):
        # 3ds Max hangs the thighs from the first spine bone.
        unnamed = not tree.hints[parent].roles and abs(height(parent)) < 0.1 < height(hips) - 0.05
        if (tree.named(parent, "hips") and tree.named(hips, "spine")) or unnamed:
            hips, spine = parent, [hips, *spine]
    if hips == fork and len(spine) > 1 and height(hips) < -0.7 and abs(height(spine[0])) < 0.3:
        hips = spine.pop(0)  # the legs hang from a root on the ground
    # It also hangs the clavicles from the neck.
    if len(spine) > 1 and (tree.named(top, "neck") or (not tree.hints[top].roles and height(top) > 1.08)):
        spine.pop()
    return hips, spine, top


def _neck_and_head(tree: Tree, top: int, limbs: list[Chain]) -> list[int]:
    """The chain from the top of the trunk to the head, which is its last bone."""
    taken = {bone for limb in limbs for bone in tree.below(limb.branch)}
    free = [bone for bone in tree.below(top)[1:] if bone not in taken]
    free = [bone for bone in free if not (tree.hints[bone].tip or tree.hints[bone].side or tree.named(bone, "other"))]
    if not free:
        return []
    named = [bone for bone in free if tree.named(bone, "head")]
    if named:
        return tree.path(top, next((bone for bone in named if tree.hints[bone].stem == "head"), named[0]))

    def bulk(bone: int) -> float:
        return tree.skin_shares[tree.below(bone)].sum() if tree.skinned else len(tree.below(bone))

    chain = [top]
    while onward := [child for child in tree.children[chain[-1]] if child in free]:
        chain.append(max(onward, key=bulk))
    return chain[1 : 2 + _head_in(tree, chain[1:])]


def _head_in(tree: Tree, chain: list[int]) -> int:
    """Where the head is in a chain that runs up the neck and may go on into the crown or the face."""
    if len(chain) > 1 and tree.has_skin(chain[0]):
        # The head's joint is the last one under the middle of the skin that this chain moves.
        bones = tree.below(chain[0])
        centre = np.average(tree.skin_centres[bones], 0, tree.skin_shares[bones])
        under = along_segment(tree.positions[chain], tree.positions[chain[0]], centre) < 0.95
        large = [tree.skin_shares[tree.below(bone)].sum() > 0.2 * tree.skin_shares[bones].sum() for bone in chain]
        return int(np.flatnonzero(under & large)[-1])
    forks = [i for i, bone in enumerate(chain) if len(tree.children[bone]) > 1]
    ends_in_crown = len(chain) > 2 and tree.distance(*chain[-2:]) > 1.4 * tree.distance(*chain[-3:-1])
    return forks[0] if forks else max(0, len(chain) - 1 - ends_in_crown)


def _on_all_fours(tree: Tree, legs: Pair, arms: Pair) -> bool:
    """Whether all four limbs leave the trunk squarely, the same way, and end on one level."""
    limbs = [*legs, *arms]
    ends = tree.positions[[limb.end if limb.end >= 0 else limb.lower for limb in limbs]]
    spans = ends - tree.positions[[limb.upper for limb in limbs]]
    down, trunk = spans.mean(0), _centre(tree, arms) - _centre(tree, legs)
    square = abs(angle_between(down, trunk) - np.pi / 2) < np.radians(30)
    parallel = angle_between(spans, down).max() < np.radians(25)
    return bool(square and parallel and np.ptp(ends @ unit(down)) < 0.4 * np.linalg.norm(down))


def _left_first(character: Character, tree: Tree, legs: Pair, arms: Pair) -> tuple[Pair, Pair]:
    """Where the feet point tells left from right. It overrules the names, which a mirrored object gets wrong."""
    across = unit(tree.positions[legs[0].upper] - tree.positions[legs[1].upper])
    leftness = sum(_forwardness(character, tree, leg, across) for leg in legs) / 2
    named = {"L": 1.0, "R": -1.0, "": 0.0}[tree.hints[legs[0].upper].side]
    if leftness + 0.5 * named < 0:
        legs, across = legs[::-1], -across
    sides = [tree.hints[limb.upper].side for limb in (legs[0], arms[0])]
    on_the_left = np.dot(tree.positions[arms[0].upper] - tree.positions[arms[1].upper], across) > 0
    return legs, arms if (sides[0] == sides[1] if all(sides) else on_the_left) else arms[::-1]


def _forwardness(character: Character, tree: Tree, leg: Chain, left: Floats) -> float:
    """About 1 if this leg's foot and knee point forward, given that direction for the left; about -1 if backward."""
    hip, knee, ankle = tree.positions[[leg.upper, leg.lower, leg.end]]
    foot = tree.below(leg.end)
    points = tree.positions[foot[1:]] if len(foot) > 1 else character.skeleton.tails[foot]
    trust = 1.0 if len(foot) > 1 else 0.3
    if character.skin is not None and (own := np.isin(main_bones(character.skin), foot)).any():
        points, trust = character.skin.vertices[own], 1.0
    ahead = (points - ankle) @ cross(left, unit(knee - ankle)) / np.linalg.norm(hip - knee)
    bent = np.dot(reject(knee - hip, unit(ankle - hip)), cross(left, unit(hip - ankle))) / np.linalg.norm(hip - knee)
    return float(trust * np.clip(6 * (ahead.max() + ahead.min()), -1, 1) + np.clip(2 * bent, -0.4, 0.4))


def _leg(tree: Tree, chain: Chain) -> Limb:
    length = tree.distance(chain.upper, chain.lower) + tree.distance(chain.lower, chain.end)
    return replace(_limb(tree, chain), toes=find_toes(tree, chain.end, length))


def _arm(tree: Tree, chain: Chain) -> Limb:
    if chain.end >= 0:
        beside = tree.children[tree.parents[chain.end]]
        near = 0.3 * tree.distance(chain.lower, chain.end)
        if sum(bool(tree.children[bone]) and tree.distance(bone, chain.end) < near for bone in beside) > 2:
            chain = replace(chain, end=-1)  # the fingers grow straight from the forearm
    links = tree.path(tree.parents[chain.branch], chain.upper)[:-1]
    side = tree.hints[chain.upper].side
    loose = [b for b in tree.parents if side and tree.hints[b].side == side and b not in tree.below(chain.upper)]
    named = [bone for bone in links or loose if tree.named(bone, "shoulder") and not tree.hints[bone].helper]
    fingers = find_fingers(tree, chain.lower if chain.end < 0 else chain.end)
    return replace(_limb(tree, chain), shoulder=next(iter(named + links), -1), fingers=fingers)


def _limb(tree: Tree, chain: Chain) -> Limb:
    lower_twists = _twists(tree, chain.lower, chain.end) if chain.end >= 0 else ()
    return Limb(chain.upper, chain.lower, chain.end, _twists(tree, chain.upper, chain.lower), lower_twists)


def _twists(tree: Tree, start: int, end: int) -> tuple[int, ...]:
    """The bones that share a limb segment's twist, whether they lie in its chain or hang off it."""
    in_chain, beyond = tree.path(start, end), set(tree.below(end))
    a, b = tree.positions[[start, end]]

    def twists(bone: int) -> bool:
        hint, point = tree.hints[bone], tree.positions[bone]
        if distance_to_segment(point, a, b) > ON_THE_BONE * tree.distance(start, end) or hint.tip:
            return False
        unnamed = not (hint.roles or hint.helper) and tree.has_skin(bone) and 0.1 < along_segment(point, a, b) < 0.9
        return hint.twist or bone in in_chain or bool(unnamed)

    return tuple(bone for bone in tree.below(start)[1:] if bone not in beyond and twists(bone))


def _followers(character: Character, tree: Tree, hips: int, chest: int, neck: list[int]) -> dict[int, int]:
    real = character.skeleton.parents
    followers = {bone: parent for bone, parent in tree.parents.items() if parent != real[bone]}
    for bone, parent in followers.items():  # a chin is nearer the neck's bone than the head's
        if parent in neck and tree.distance(bone, neck[-1]) < tree.distance(bone, neck[0]):
            followers[bone] = neck[-1]
    fork = tree.common_ancestor(hips, chest)
    # Where the pelvis is the spine's sibling, their parent carries the travel; a root on the ground does not.
    if fork != hips and tree.distance(fork, hips) < tree.distance(hips, chest):
        followers[fork] = hips
    return followers
