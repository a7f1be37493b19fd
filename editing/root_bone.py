"""A root bone for a skeleton that has none."""

from dataclasses import replace

import numpy as np

from ..character import Character, Skeleton
from ..character.names import distinct_names
from ..geometry import quaternions as quat
from ..geometry.vectors import Y, Z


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
