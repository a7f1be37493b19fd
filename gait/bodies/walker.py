"""A character as it stands ready to walk, and posing it.

Everything here is in *walk space*: lengths are in metres, the floor is at zero, and the character faces -Y with its
left along +X.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...character import Skin
from ...character.anatomy import Anatomy
from ...character.model import main_bones
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Ints, length
from ...rig_template.rig import Root

SPRAWL = 1.0  # a leg that reaches this many times farther out than down is sprawled, as a spider's is


@dataclass(frozen=True, eq=False)
class Leg:
    bones: tuple[int, ...]  # the N that bend, from the hip down
    joints: Floats  # (N + 1, 3) their heads, then the ankle; or the tip, if it has no foot
    foot: int  # -1 if it stands on the tip of its last bone
    toes: tuple[int, ...]  # the bones that hinge at the ball of the foot
    side: int  # 1 for left, -1 for right, 0 for a leg without a partner
    rank: int  # of its pair, counted from the rear

    @property
    def length(self) -> float:
        return float(length(np.diff(self.joints, axis=0)).sum())

    @property
    def is_sprawled(self) -> bool:
        return is_sprawled(self.joints)


def is_sprawled(joints: Floats) -> bool:
    span = joints[0] - joints[-1]
    return bool(length(span[:2]) > SPRAWL * span[2])


@dataclass(frozen=True, eq=False)
class Arm:
    upper: int
    lower: int  # -1 if it has no elbow
    joints: Floats  # (3, 3) shoulder, elbow and wrist
    side: int


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """J bones, each with the bone that carries it in the body. That may not be its parent in the skeleton."""

    parents: Ints  # (J,)
    joints: Floats  # (J, 3)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {bone: [] for bone in range(-1, len(self.parents))}
        for bone, parent in enumerate(self.parents.tolist()):
            children[parent].append(bone)
        return children

    def below(self, *bones: int) -> list[int]:
        """These bones and all that they carry, parents first."""
        found = list(bones)
        for each in found:
            found += self.children[each]
        return found

    def posed(self, turns: dict[int, Floats], places: dict[int, Floats]) -> tuple[Floats, Floats]:
        """(F, J, 3) positions and (F, J, 4) turns, from those of some bones. The others ride on their parents."""
        count = len(next(iter(turns.values())))
        positions, turned = np.tile(self.joints, (count, 1, 1)), quat.identity(count, len(self.parents))
        level = self.children[-1]
        while level:
            bones = np.array(level)
            if (parents := self.parents[bones])[0] >= 0:
                turned[:, bones] = turned[:, parents]
                offsets = quat.rotate(turned[:, parents], self.joints[bones] - self.joints[parents])
                positions[:, bones] = positions[:, parents] + offsets
            for bone in level:
                turned[:, bone] = turns.get(bone, turned[:, bone])
                positions[:, bone] = places.get(bone, positions[:, bone])
            level = [child for bone in level for child in self.children[bone]]
        return positions, turned

    def skinned(self, skin: Skin, positions: Floats, turns: Floats, vertices: Ints | slice = slice(None)) -> Floats:
        """(F, V, 3) of a pose."""
        rest, moved = skin.vertices[vertices], 0.0
        for bones, weights in zip(skin.bones[vertices].T, skin.weights[vertices].T, strict=True):
            carried = positions[:, bones] + quat.rotate(turns[:, bones], rest - self.joints[bones])
            moved = moved + weights[:, None] * carried
        return np.asarray(moved)


@dataclass(frozen=True, eq=False)
class Walker:
    anatomy: Anatomy
    space: Root  # where walk space lies in the world
    bones: Hierarchy  # standing
    standing: Floats  # (J, 4) each bone's turn from its rest pose to standing
    skin: Skin  # standing. A bare skeleton has a stand-in
    own: tuple[int, ...]  # the bones of the body proper, without controls and IK helpers
    hips: int  # it carries the whole body
    trunk: tuple[int, ...]  # the bones that the body bends at, from the hips to the head
    tails: tuple[tuple[int, ...], ...]
    legs: tuple[Leg, ...]  # the rearmost left one is first
    arms: tuple[Arm, ...]
    is_humanoid: bool  # it walks upright, on its heels and toes
    doubts: tuple[str, ...] = ()  # sentences on bones whose roles are unsure
    wings: tuple[dict[int, Floats], ...] = ()  # for each, the (4,) turns that fold it, by bone from its root
    to_heads: Floats | None = None  # (J, 3) from each joint to its bone's head, if some bones hang from their ends

    @property
    def name(self) -> str:
        return self.anatomy.character.name

    @cached_property
    def leg_length(self) -> float:
        """From the hip to the floor under the foot, as it stands."""
        return float(np.mean([length(leg.joints[0] - leg.joints[-1] * [1, 1, 0]) for leg in self.legs]))

    @cached_property
    def in_body(self) -> Bools:
        """(J,) the bones that the hips carry."""
        return np.isin(np.arange(len(self.standing)), self.bones.below(self.hips))

    @property
    def has_root_bone(self) -> bool:
        parent = self.anatomy.character.skeleton.parents[self.hips]
        return bool(parent >= 0 and not self.in_body[parent])

    @cached_property
    def _owners(self) -> Ints:
        return main_bones(self.skin)

    def vertices_below(self, *bones: int) -> Ints:
        """Those that belong to these bones, or to any that they carry."""
        return np.flatnonzero(np.isin(self._owners, self.bones.below(*bones)))
