"""The roles that a bone can be given, by the names that users see."""

from collections.abc import Mapping, Sequence

BoneMap = Mapping[str, str | Sequence[str]]  # bone names by role; none for a role that the skeleton lacks

SIDES = ("L", "R")
FINGERS = ("thumb", "index", "middle", "ring", "little")
TRUNK_ROLES = ("hips", "spine", "chest", "neck", "head")
ARM = ("upper_arm", "forearm", "hand")
LEG = ("thigh", "shin", "foot")
ROLES = (
    *TRUNK_ROLES,
    *(f"{part}.{side}" for parts in (("shoulder", *ARM), (*LEG, "toe"), FINGERS) for side in SIDES for part in parts),
)
CHAINS = frozenset({"spine", "neck", "toe", *FINGERS})  # parts that may have several bones
NEEDED = frozenset({"hips", "head", "upper_arm", "forearm", *LEG})


def part_of(role: str) -> str:
    return role.partition(".")[0]


def side_of(role: str) -> str:
    return role.partition(".")[2]


def spoken(role: str) -> str:
    """`upper_arm.L` is the "left upper arm"."""
    part = part_of(role)
    words = f"{part} finger" if part in FINGERS[1:] else part.replace("_", " ")
    return {"L": "left ", "R": "right ", "": ""}[side_of(role)] + words


def names_in(entry: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, [entry] if isinstance(entry, str) else entry))
