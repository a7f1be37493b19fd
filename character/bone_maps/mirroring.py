"""A bone map's corrections on one side, for the other."""

import re
from collections.abc import Callable

import numpy as np

from ...geometry.vectors import X, length, unit
from ..errors import RetargetError
from ..model import Character
from ..role_names import BoneMap, names_in, part_of, side_of
from ..roles.biped import find_roles

MIRROR_TOLERANCE = 0.05  # of the skeleton's size


def mirrored_map(character: Character, from_side: str, flip_name: Callable[[str], str]) -> BoneMap:
    """The character's map with this side's entries copied across: by their names, else by where the bones lie."""
    other, names = "LR".replace(from_side, ""), character.skeleton.names
    own = {role: names_in(entry) for role, entry in character.bone_map.items() if side_of(role) == from_side}
    if not own:
        raise RetargetError(f"'{character.name}' has no corrections on that side: pick some bones first.")

    def opposite(name: str) -> str:
        flips = (flip_name(name), sides_swapped(name))
        return next((each for each in flips if each != name and each in names), None) or _opposite(character, name)

    copies = {f"{part_of(role)}.{other}": tuple(map(opposite, bones)) for role, bones in own.items()}
    return {**character.bone_map, **copies}


def sides_swapped(name: str) -> str:
    swaps = {"Left": "Right", "left": "right", "左": "右", "L": "R", "l": "r"}
    swaps |= {right: left for left, right in swaps.items()}
    return re.sub(r"[Ll]eft|[Rr]ight|[左右]|(?<![A-Za-z])[LRlr](?![a-z])", lambda match: swaps[match[0]], name)


def _opposite(character: Character, name: str) -> str:
    skeleton = character.skeleton
    points = skeleton.positions
    try:
        thighs = points[[leg.upper for leg in find_roles(Character(character.name, skeleton, character.skin)).legs]]
        middle, across = thighs.mean(0), unit(thighs[0] - thighs[1])
    except RetargetError:
        middle, across = points.mean(0), X
    if name in skeleton.names:
        ends = np.stack([points, skeleton.tails], 1)
        own = ends[skeleton.index(name)]
        gaps = length(ends - (own - 2 * np.outer((own - middle) @ across, across))) @ [1, 0.1]
        if gaps.min() < MIRROR_TOLERANCE * np.ptp(points, axis=0).max() and skeleton.names[gaps.argmin()] != name:
            return skeleton.names[gaps.argmin()]
    raise RetargetError(
        f"'{name}' of '{character.name}' has no counterpart on the other side: pick that bone yourself."
    )
