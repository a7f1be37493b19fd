"""Objects that a clip's character may carry."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.transforms import composed, decomposed
from ..geometry.vectors import Floats, Ints, cross, length
from .errors import RetargetError
from .model import Character, Motion
from .roles.biped import Roles, find_roles

SURFACE_POINTS = 6000
# In lengths of the upper arm
WITHIN_GRASP, ON_THE_HAND, JEWELLERY, FASTENED = 1.2, 1.1, 0.15, 0.01
COINCIDING = 0.02, 0.2  # that near, as a share of an object's length, over that share of its surface


class SkinPiece(NamedTuple):
    """The V vertices of a character's skin that are a prop."""

    mesh: str  # that they are of
    vertices: Ints  # in that mesh
    in_skin: Ints
    bone: int  # the one that weighs most on them
    places: Floats  # (V, 3) in the prop's own space, which is that bone's


@dataclass(frozen=True, eq=False)
class Prop:
    """A rigid object over a clip's F frames, in the clip's world."""

    name: str
    points: Floats  # (N, 3) spread evenly over its surface, in its own space
    positions: Floats  # (F, 3)
    rotations: Floats  # (F, 4)
    scales: Floats  # (F, 3)
    model: bytes = b""  # a GLB of it alone, in its own space. Empty for an object of the open scene
    piece: SkinPiece | None = None  # if it is skinned

    @classmethod
    def from_mesh(cls, name: str, vertices: Floats, triangles: Ints, matrices: Floats) -> "Prop":
        """With its (F, 4, 4) world matrices. It may be scaled to nothing on some, to hide it."""
        whole, shown = shown_matrices(matrices)
        _, rotations, scales = decomposed(whole)
        points = _on_surface(np.asarray(vertices, float), np.asarray(triangles, np.int64).reshape(-1, 3))
        return cls(name, points, matrices[:, :3, 3].copy(), quat.continuous(rotations), scales * shown[:, None])

    def __getitem__(self, frames: slice | Ints) -> "Prop":
        return replace(
            self, positions=self.positions[frames], rotations=self.rotations[frames], scales=self.scales[frames]
        )

    @property
    def matrices(self) -> Floats:
        return composed(self.positions, self.rotations, self.scales)

    @property
    def full_scale(self) -> Floats:
        """(3,) its largest."""
        return self.scales[np.abs(self.scales).sum(1).argmax()]


@dataclass(frozen=True, eq=False)
class CarriedProp:
    """A source's prop as a target has it."""

    prop: Prop
    bone: str  # the hand that carries it the most
    in_bone: Floats  # (F, 4, 4) against that bone, in the world's unit
    is_let_go: bool  # it leaves that hand on some frame
    is_own: bool = False  # the target's file has this very object, as when its own clip is edited

    def in_world(self, character: Character, motion: Motion, travel: Floats | None = None) -> Floats:
        """(F, 4, 4), for the target's motion."""
        bone = character.skeleton.index(self.bone)
        hand = composed(motion.positions[:, bone], motion.rotations[:, bone], np.ones(3))
        return (hand if travel is None else travel @ hand) @ self.in_bone


def bone_moves(character: Character, motion: Motion, bone: int) -> Floats:
    """(F, 4, 4) what takes a point of the rest pose along with a bone."""
    skeleton = character.skeleton
    turns = quat.multiply(motion.rotations[:, bone], quat.inverse(skeleton.rotations[bone]))
    return composed(motion.positions[:, bone] - quat.rotate(turns, skeleton.positions[bone]), turns, np.ones(3))


def shown_matrices(matrices: Floats) -> tuple[Floats, Floats]:
    """With those that are scaled to nothing as the last that is not; and (F,) 1 for the others."""
    shown = np.abs(np.linalg.det(matrices[:, :3, :3])) > 0
    if not shown.any():
        return np.tile(np.eye(4), (len(matrices), 1, 1)), shown * 1.0
    return matrices[np.flatnonzero(shown)[np.maximum(np.cumsum(shown) - 1, 0)]], shown * 1.0


def hands_of(roles: Roles) -> list[int]:
    """Both, or the forearm of an arm that has none."""
    return [arm.end if arm.end >= 0 else arm.lower for arm in roles.arms]


def upper_arm_length(character: Character, roles: Roles) -> float:
    return float(length(np.subtract(*character.skeleton.positions[[roles.arms[0].upper, roles.arms[0].lower]])))


def within_grasp(character: Character, motion: Motion, objects: Iterable[tuple[Prop, int, bool]]) -> list[Prop]:
    """Those that a hand may carry. Each comes with the bone that it hangs from, or -1, and whether it counts as skin.

    What is worn is left out: a hat, a glove, a ring, and the parts of a robot. So is an arsenal: if two objects lie in
    each other in one hand, the character shows all that it can be equipped with, and the clip uses none in particular.
    """
    if objects := [each for each in objects if len(each[0].points) and each[0].full_scale.all()]:
        with suppress(RetargetError):  # what is no biped has no hands
            roles = find_roles(character)
            grasped = [each for each in objects if _is_grasped(character, motion, roles, *each)]
            on_bones = [(prop, bone) for prop, bone, _ in grasped if bone >= 0]
            is_arsenal = any(a[1] == b[1] and _coincide(a[0], b[0]) for a, b in combinations(on_bones, 2))
            return [prop for prop, bone, _ in grasped if bone < 0 or not is_arsenal]
    return []


def _coincide(a: Prop, b: Prop) -> bool:
    """Throughout, with both shown. The parts of one object, such as a blade and its hilt, only meet."""
    from scipy.spatial import KDTree  # slow to import, and few clips have two props

    in_b = quat.unrotate(b.rotations, a.positions - b.positions)
    near = COINCIDING[0] * max(np.ptp(each.points * each.full_scale, axis=0).max() for each in (a, b))
    if not (a.scales.all() and b.scales.all()) or np.ptp(in_b, axis=0).max() > near:
        return False
    first, second = (
        quat.rotate(each.rotations[0], each.points * each.scales[0]) + each.positions[0] for each in (a, b)
    )
    shares = [(KDTree(own).query(other)[0] < near).mean() for own, other in ((first, second), (second, first))]
    return bool(min(shares) > COINCIDING[1])


def _is_grasped(character: Character, motion: Motion, roles: Roles, prop: Prop, bone: int, is_skin: bool) -> bool:
    skeleton, points = character.skeleton, prop.points * prop.full_scale
    above = [bone]
    while above[-1] >= 0:
        above.append(int(skeleton.parents[above[-1]]))
    body = {roles.hips, *roles.spine, *roles.neck, roles.head}
    body |= {each for limb in roles.arms + roles.legs for each in (limb.upper, limb.lower, limb.end)}
    holder = next(each for each in above if each in body or each < 0)
    hands, arm_length = hands_of(roles), upper_arm_length(character, roles)
    if bone < 0 and not (np.ptp(prop.positions, axis=0).any() or np.ptp(prop.rotations, axis=0).any()):
        return False
    # A control rig's objects hang from its mechanism, which only moves as its body does.
    fastened = [
        each for each in ([holder] if holder >= 0 else [*hands, *body]) if _is_fastened(prop, motion, each, arm_length)
    ]
    for arm, hand in zip(roles.arms, hands, strict=True):
        wrists = motion.positions[:, hand]
        if arm.end < 0:
            span = quat.unrotate(skeleton.rotations[hand], skeleton.positions[hand] - skeleton.positions[arm.upper])
            wrists = wrists + quat.rotate(motion.rotations[:, hand], span)
        wrists = quat.unrotate(prop.rotations, wrists - prop.positions)
        outside = length(np.maximum(np.maximum(points.min(0) - wrists, wrists - points.max(0)), 0))
        if outside.min() < WITHIN_GRASP * arm_length and (hand in fastened or not fastened):
            is_snug = length(points - wrists[0]).max() < ON_THE_HAND * arm_length
            is_ring = np.ptp(points, axis=0).max() < JEWELLERY * arm_length and bool(fastened or holder == hand)
            is_glove = is_snug and bool(fastened) and not outside[0]
            return not (is_ring or is_glove or (is_skin and (is_snug or holder != hand)))
    return False


def _is_fastened(prop: Prop, motion: Motion, bone: int, arm_length: float) -> bool:
    places = quat.unrotate(prop.rotations, motion.positions[:, bone] - prop.positions)
    turns = quat.relative(prop.rotations, motion.rotations[:, bone])
    return bool(
        max(np.ptp(places, axis=0).max() / arm_length, quat.angle(quat.relative(turns[0], turns)).max()) < FASTENED
    )


def _on_surface(vertices: Floats, triangles: Ints) -> Floats:
    a, b, c = vertices[triangles.T]
    areas = np.cumsum(length(cross(b - a, c - a)))
    if not (len(areas) and 0 < areas[-1] < np.inf):
        return np.zeros((0, 3))
    faces = np.searchsorted(areas, (np.arange(SURFACE_POINTS) + 0.5) / SURFACE_POINTS * areas[-1])
    return np.einsum("nc,nca->na", _corner_shares(), vertices[triangles].take(faces, 0))


@cache
def _corner_shares() -> Floats:
    return np.random.default_rng(0).dirichlet(np.ones(3), SURFACE_POINTS)
