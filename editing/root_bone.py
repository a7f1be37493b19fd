"""A root bone for a skeleton that has none."""

from dataclasses import replace

import numpy as np

from ..character import Character, Motion, Skeleton
from ..character.names import distinct_names
from ..geometry import quaternions as quat
from ..geometry.vectors import Y, Z

UP_IN_THE_BODY = 0.25  # of the skeleton's size


def origin_above_floor(character: Character, motion: Motion) -> float:
    """How high the origin is, if it is up in the body, as a Biped's is. Else 0: it is taken to be on the floor."""
    rest = character.skeleton.positions
    margin, feet = UP_IN_THE_BODY * np.ptp(rest, axis=0).max(), float(np.median(motion.positions[..., 2].min(1)))
    if character.origin_height - max(rest[:, 2].min(), feet) < margin:
        return 0.0
    return character.origin_height - (0.0 if abs(feet) < margin else feet)


def with_root(character: Character) -> Character:
    """It is the first bone, above every other, and stands at the origin with the world's axes."""
    old, skin = character.skeleton, character.skin
    place = Z * character.origin_height
    skeleton = Skeleton(
        (distinct_names([*old.names, "root"])[-1], *old.names),
        np.append(-1, old.parents + 1),
        np.vstack([place, old.positions]),
        np.vstack([quat.IDENTITY, old.rotations]),
        np.vstack([place + Y * np.ptp(old.positions, axis=0).max() / 5, old.tails]),
    )
    return replace(character, skeleton=skeleton, skin=skin and replace(skin, bones=skin.bones + 1))
