"""A result on some parts of the body only, with the rest playing the target's own motion."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..character import Motion
from ..geometry import quaternions as quat
from ..geometry.vectors import Ints
from ..rig_template.rig import Rig
from .keying import changed_bones
from .pipeline import Result

PARTS = ("legs", "spine", "head", "arm.L", "arm.R", "hand.L", "hand.R")  # "legs" has the hips, "hand" only the fingers
# The parts that each of the report's figures is about.
MEASURED = {"slide": "legs", "floor_depth": "legs", "unreached": "legs", "penetration": "arm", "missed_touch": "arm"}


def on_parts(result: Result, own: Motion, parts: Collection[str]) -> Result:
    """Each part is carried by the one that it hangs from. `keyed` tells which bones no longer move as in `own`."""
    assert result._pair
    rig, ours = result._pair.target.rig, result.motion
    count = ours.positions.shape[1]
    positions, rotations = own.positions.copy(), own.rotations.copy()
    taken = np.zeros(count, bool)

    def carry(bones: Ints, base: int, model: Motion) -> None:
        turn, shift = quat.IDENTITY, np.zeros(3)
        if base >= 0:
            turn = quat.multiply(rotations[:, base], quat.inverse(model.rotations[:, base]))[:, None]
            shift = positions[:, base, None] - quat.rotate(turn, model.positions[:, base, None])
        positions[:, bones] = quat.rotate(turn, model.positions[:, bones]) + shift
        rotations[:, bones] = quat.multiply(turn, model.rotations[:, bones])

    for part, (base, carriers) in _groups(rig).items():
        bones = np.flatnonzero(np.isin(rig.carriers[:count], carriers) & result.keyed)
        taken[bones] = part in parts
        carry(bones, base, ours if part in parts else own)
    parents = rig.character.skeleton.parents
    for rider in np.flatnonzero(~result.keyed & (parents >= 0)):  # hair and the like keep their own motion
        carry(np.array([rider]), parents[rider], own)

    motion = Motion(positions, rotations, ours.fps)
    faults = {
        name: values if any(part.startswith(MEASURED.get(name, "")) for part in parts) else values * np.nan
        for name, values in result._faults.items()
    }
    keyed = taken | changed_bones(motion, own, parents, rig.root.scale)
    return replace(result, motion=motion, keyed=keyed, _faults=faults)


def _groups(rig: Rig) -> dict[str, tuple[int, list[int]]]:
    """For each part, inner ones first: the bone that it hangs from, and the driven bones that are its own."""
    roles, count = rig.roles, len(rig.character.skeleton)
    groups = {"spine": (roles.hips, list(roles.spine)), "head": (roles.chest, [*roles.neck, roles.head])}
    for limb in rig.arms:
        arm = limb.bones
        bones = [arm.shoulder, arm.upper, arm.lower, arm.end, *arm.upper_twists, *arm.lower_twists]
        groups[f"arm.{limb.side}"] = roles.chest, [bone for bone in bones if bone >= 0]
        groups[limb.control] = arm.end if arm.end < count else arm.lower, [b for c in arm.fingers.values() for b in c]
    above = {bone for _, bones in groups.values() for bone in bones}
    return {"legs": (-1, [bone for bone in range(-1, count) if bone not in above])} | groups
