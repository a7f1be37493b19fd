"""A low-detail skeleton for a humanoid, such as a physics engine takes."""

import numpy as np

from ...character import Character, Skeleton
from ...character.anatomy import find_anatomy
from ...character.roles.biped import find_roles
from ...geometry import quaternions as quat
from ...geometry.vectors import X, Z, length
from .kinds import Chain, Direct, Mapper, UpperBack


def make_ragdoll(character: Character, clavicles: bool = False) -> tuple[Character, list[Mapper]]:
    """A skeleton of up to 17 bones that rests where the character does, and the mappers from the character to it.

    With `clavicles` it has two more, and so follows a shrug.
    """
    roles, anatomy, skeleton = find_roles(character), find_anatomy(character), character.skeleton
    bones: dict[str, tuple[str, int, int]] = {}  # each one's parent, and the first and last bone that it stands for
    mappers: list[Mapper] = []

    def add(name: str, parent: str, chain: tuple[int, ...]) -> str:
        """Returns what the next bone is to hang from."""
        if not chain or min(chain) < 0:
            return parent
        bones[name] = parent, chain[0], chain[-1]
        first, last = skeleton.names[chain[0]], skeleton.names[chain[-1]]
        mappers.append(
            Chain((first, last), (name,)) if chain[1:] else Direct((first,), (name,), align=False, translate=not parent)
        )
        return name

    chest = add("chest", add("spine", add("hips", "", (roles.hips,)), roles.spine[:-1]), roles.spine[-1:])
    neck = (*roles.neck, roles.head)[0]
    if chest == "chest" and not clavicles:
        triangle = (roles.chest, neck, roles.arms[0].upper, roles.arms[1].upper)
        own_bones = "chest", "neck" if roles.neck else "head", "upper_arm.L", "upper_arm.R"
        mappers[-1] = UpperBack(tuple(skeleton.names[bone] for bone in triangle), own_bones)
    add("head", add("neck", chest, roles.neck), (roles.head,))
    for parent, parts, pair in (
        (chest, ("upper_arm", "forearm", "hand"), roles.arms),
        ("hips", ("thigh", "shin", "foot"), roles.legs),
    ):
        for side, limb in zip("LR", pair, strict=True):
            above = add(f"shoulder.{side}", parent, (limb.shoulder,) if clavicles else ())
            for part, bone in zip(parts, (limb.upper, limb.lower, limb.end), strict=True):
                above = add(f"{part}.{side}", above, (bone,))

    names = tuple(bones)
    heads = skeleton.positions[[first for _, first, _ in bones.values()]]
    tails = anatomy.ends[[last for _, _, last in bones.values()]]
    tails = np.where(
        length(tails - heads)[:, None] > 0, tails, heads + 0.1 * anatomy.leg_length * quat.rotate(anatomy.frame, Z)
    )
    rotations = quat.multiply(
        quat.from_axes(quat.rotate(anatomy.frame, X), tails - heads), quat.about(X, np.pi / 2)
    )  # Y along each
    parents = np.array([names.index(parent) if parent else -1 for parent, _, _ in bones.values()])
    return Character(
        f"{character.name} ragdoll", Skeleton(names, parents, heads, rotations, tails), None, character.origin_height
    ), mappers
