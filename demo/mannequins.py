"""Skinned artist's mannequins: metres, Z up, facing -Y, left at +X, soles at z = 0."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..character.model import Character, Skeleton
from ..geometry import quaternions as quat
from ..geometry.vectors import Y, Z, length
from .body import t_pose_skin
from .bones import chest_key
from .builds import AVERAGE, SHORT_WIDE, TALL_THIN, Build
from .conventions import BLENDER, FINGER_KEYS, LIMB_PARTS, MIXAMO, SIDE_KEYS, UNREAL, Convention, names_by_key
from .posing import Puppet

__all__ = [
    "AVERAGE",
    "BLENDER",
    "MIXAMO",
    "SHORT_WIDE",
    "TALL_THIN",
    "UNREAL",
    "Build",
    "Convention",
    "bone_names",
    "mannequin",
]


@lru_cache(maxsize=16)
def mannequin(build: Build, convention: Convention | None = None, arms_down: float | None = None) -> Character:
    """`arms_down` is in radians below the horizontal; it changes the rest pose only, so the same clips still fit.

    Clips for another convention come from `replace(build, convention=convention)`.
    """
    build = replace(build, convention=convention or build.convention)
    pose = Puppet(build, build.hip_height * Z[None])
    for side in SIDE_KEYS:
        pose.swing_arm(side, build.convention.arms_down if arms_down is None else arms_down)
    rest, keys, names = pose.motion(1), list(pose.bones), names_by_key(build.convention)
    spans = np.array([length(bone.tail - bone.head) for bone in pose.bones.values()])
    skeleton = Skeleton(
        names=tuple(names[key] for key in keys),
        parents=np.array([keys.index(bone.parent) if bone.parent else -1 for bone in pose.bones.values()]),
        positions=rest.positions[0],
        rotations=rest.rotations[0],
        tails=rest.positions[0] + quat.rotate(rest.rotations[0], spans[:, None] * Y),
    )
    skin = t_pose_skin(build)
    vertices = pose.deform(skin)[0]
    vertices[skin.vertices[:, 2] == 0, 2] = 0  # skinning leaves rounding errors on the soles
    return Character(build.name, skeleton, replace(skin, vertices=vertices))


def bone_names(build: Build, convention: Convention | None = None) -> dict[str, str]:
    """The bone that truly plays each role; for a finger, its first phalanx."""
    build = replace(build, convention=convention or build.convention)
    keys = {"hips": "hips", "chest": chest_key(build), "head": "head"}
    for side in SIDE_KEYS:
        keys |= {f"{part}.{side}": f"{part}.{side}" for part in LIMB_PARTS}
        keys |= {f"{finger}.{side}": f"{finger}0.{side}" for finger in FINGER_KEYS}
    names = names_by_key(build.convention)
    return {role: names[key] for role, key in keys.items()}
