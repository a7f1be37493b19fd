"""Poses a mannequin over a whole clip. It shares only `geometry` with the retargeter, so it can be used to test it."""

import numpy as np
from numpy.typing import ArrayLike

from ..character.model import Motion, Skin
from ..geometry import quaternions as quat
from ..geometry import two_bone
from ..geometry.vectors import Floats, X, Y, Z, cross, length, unit
from .bones import MIRROR, chest_key, orientations, t_pose
from .builds import Build
from .conventions import FINGER_KEYS

MIRROR_TURN = np.array([1.0, 1.0, -1.0, -1.0])


class Puppet:
    """F frames of a mannequin, set from the hips outwards. A bone that is not set follows its parent.

    A turn is a world-space rotation away from the T pose. Arguments for a limb are always written for the left one,
    and are mirrored here for the right.
    """

    def __init__(self, build: Build, pelvis: Floats, turn: Floats = quat.IDENTITY) -> None:
        """`pelvis` is the (F, 3) point midway between the hip joints."""
        self.build, self.bones, self.frames = build, t_pose(build), len(pelvis)
        self.hips = pelvis + quat.rotate(turn, self.bones["hips"].head - build.hip_height * Z)
        self.turns = {"root": quat.IDENTITY, "hips": turn}

    def turn(self, key: str) -> Floats:
        return self.turns[key] if key in self.turns else self.turn(self.bones[key].parent)

    def position(self, key: str) -> Floats:
        """(F, 3) head of a bone."""
        if key in ("root", "hips"):
            return self.hips if key == "hips" else np.zeros_like(self.hips)
        parent = self.bones[key].parent
        return self.position(parent) + quat.rotate(self.turn(parent), self.bones[key].head - self.bones[parent].head)

    def bend_spine(self, chest: Floats, head: Floats) -> None:
        spine, neck = ([key for key in self.bones if key.startswith(stem)] for stem in ("spine", "neck"))
        for keys, start, end in ((spine, self.turns["hips"], chest), ([*neck, "head"], chest, head)):
            for number, key in enumerate(keys, 1):
                self.turns[key] = quat.slerp(start, end, number / len(keys))

    def place_foot(self, side: str, ankle: Floats, foot: Floats, toe: Floats, knee_towards: Floats = -Y) -> None:
        self._reach(side, ("thigh", "shin", "foot"), ankle, foot, knee_towards)
        self.turns[f"toe.{side}"] = _sided_turn(side, toe)

    def place_hand(self, side: str, wrist: Floats, hand: Floats, elbow_towards: Floats) -> None:
        self._reach(side, ("upper_arm", "forearm", "hand"), wrist, hand, elbow_towards)

    def swing_arm(self, side: str, down: ArrayLike, forward: ArrayLike = 0.0, bend: ArrayLike = 0.0) -> None:
        """Radians, from the chest: lower the arm from the T pose, swing it forward, and bend the elbow."""
        upper = quat.multiply(quat.about(-X, forward), quat.about(Y, down))
        for part, turn in (("upper_arm", upper), ("forearm", quat.multiply(upper, quat.about(-Z, bend)))):
            self.turns[f"{part}.{side}"] = quat.multiply(self.turn(chest_key(self.build)), _sided_turn(side, turn))

    def shrug(self, side: str, angle: ArrayLike) -> None:
        lift = _sided_turn(side, quat.about(-Y, angle))
        self.turns[f"shoulder.{side}"] = quat.multiply(self.turn(chest_key(self.build)), lift)

    def curl_fingers(self, side: str, angle: ArrayLike) -> None:
        """Radians for each joint of the middle finger; the others curl a little more or less."""
        for finger, share in zip(FINGER_KEYS, (0.5, 0.85, 1.0, 1.1, 1.2), strict=True):
            first = self.bones[f"{finger}0.L"]
            hinge = cross(Z, unit(first.tail - first.head))
            if finger == "thumb":
                hinge = unit(hinge + Z)
            for number in range(3):
                curl = _sided_turn(side, quat.about(hinge, np.multiply(angle, share * (number + 1))))
                self.turns[f"{finger}{number}.{side}"] = quat.multiply(self.turn(f"hand.{side}"), curl)

    def motion(self, fps: float) -> Motion:
        positions, turns = self._transforms()
        return Motion(positions, quat.continuous(quat.multiply(turns, orientations(self.build, self.bones))), fps)

    def deform(self, skin: Skin) -> Floats:
        """(F, V, 3) vertices of the T-pose skin."""
        positions, turns = self._transforms()
        heads = np.array([bone.head for bone in self.bones.values()])
        moved = positions[:, skin.bones] + quat.rotate(turns[:, skin.bones], skin.vertices[:, None] - heads[skin.bones])
        return np.einsum("vk,fvki->fvi", skin.weights, moved)

    def _transforms(self) -> tuple[Floats, Floats]:
        turns = [np.broadcast_to(self.turn(key), (self.frames, 4)) for key in self.bones]
        return np.stack([self.position(key) for key in self.bones], 1), np.stack(turns, 1)

    def _reach(self, side: str, parts: tuple[str, str, str], goal: Floats, turn: Floats, towards: Floats) -> None:
        upper, lower, end = (f"{part}.{side}" for part in parts)
        flip = MIRROR if side == "R" else np.ones(3)
        upper_rest, lower_rest = np.diff([self.bones[key].head for key in (upper, lower, end)], axis=0)
        root = self.position(upper)
        middle, tip, hinge = two_bone.solve(
            root, goal * flip, root + towards * flip, *map(length, (upper_rest, lower_rest))
        )
        rest_hinge = cross(upper_rest, lower_rest)
        for key, rest, posed in ((upper, upper_rest, middle - root), (lower, lower_rest, tip - middle)):
            self.turns[key] = quat.multiply(
                quat.from_axes(hinge, posed), quat.inverse(quat.from_axes(rest_hinge, rest))
            )
        self.turns[end] = _sided_turn(side, turn)
        twist = quat.twist_angle(quat.relative(self.turns[lower], self.turns[end]), unit(lower_rest))
        self.turns[f"{parts[1]}_twist.{side}"] = quat.multiply(
            self.turns[lower], quat.about(unit(lower_rest), twist / 2)
        )


def _sided_turn(side: str, turn: Floats) -> Floats:
    return turn * MIRROR_TURN if side == "R" else turn
