"""Fitting the rig to both characters, and placing the source's motion so that it can be handed over."""

from dataclasses import dataclass, replace

import numpy as np

from ..character import Character, Motion, RetargetError
from ..geometry.vectors import Floats, Z
from ..rig_template.controls import OFFSETS, Controls, translate
from ..rig_template.fit import fit_rig
from ..rig_template.pose import Pose
from ..rig_template.probes import Patch, body_patches
from ..rig_template.rig import Rig
from ..torso_proxy.body import Body, fit_body

SAME_JOINT = 1e-4  # leg lengths
AUTHORED_OFFSET = 1.5  # leg lengths: a clip that starts within this of its character's rest pose is meant to


@dataclass(frozen=True, eq=False)
class Fitted:
    """A character with everything that is fitted to it."""

    rig: Rig
    patches: dict[str, Patch]
    body: Body


@dataclass(frozen=True, eq=False)
class Pairing:
    source: Fitted
    target: Fitted
    twins: bool  # they have one and the same skeleton, so every bone has a counterpart


def pair_up(source: Character, motion: Motion, target: Character) -> Pairing:
    _check(source, motion)
    theirs, ours = fit_rig(source, motion), fit_rig(target)
    twins = source.skeleton.names == target.skeleton.names and bool(
        np.abs((theirs.rest - theirs.hips_pivot) - (ours.rest - ours.hips_pivot)).max() < SAME_JOINT
    )
    if twins and (ours.estimated or _same_skin(theirs, ours)):
        # What the clip has shown of the source, such as its flat feet, holds for the target too.
        root = replace(ours.root, position=ours.root.to_world(ours.hips_pivot - theirs.hips_pivot))
        ours = replace(theirs, character=target, root=root)
    return Pairing(_fitted(theirs), _fitted(ours), twins)


def _fitted(rig: Rig) -> Fitted:
    return Fitted(rig, body_patches(rig), fit_body(rig))


def _same_skin(a: Rig, b: Rig) -> bool:
    first, second = (rig.surface.skin.vertices - rig.hips_pivot for rig in (a, b))
    return first.shape == second.shape and bool(np.abs(first - second).max() < SAME_JOINT)


def start_of(pose: Pose, floor_level: float) -> Floats:
    """(3,) the point of the source's rig space that is to land on the target's origin."""
    start = pose.carry(pose.rig.roles.hips, pose.rig.hips_pivot)[0] * [1, 1, 0]
    authored = not pose.rig.estimated and np.linalg.norm(start) < AUTHORED_OFFSET * pose.rig.size
    return floor_level * Z + (0 if authored else start)


def put_back(rig: Rig, controls: Controls, start: Floats) -> Controls:
    """A character's own clip stays where it was, with the bones that no control carries, such as a root."""
    unmoved = controls.positions[OFFSETS] + (rig.carriers < 0)[:, None] * start
    return translate(controls, start) | Controls({OFFSETS: unmoved})


def _check(source: Character, motion: Motion) -> None:
    frames, bones = len(motion), len(source.skeleton)
    if not frames or motion.positions.shape != (frames, bones, 3) or motion.rotations.shape != (frames, bones, 4):
        raise RetargetError(f"The motion does not fit '{source.name}': give it one frame or more of all {bones} bones.")
    if not (np.isfinite(motion.positions).all() and np.isfinite(motion.rotations).all() and 0 < motion.fps < np.inf):
        raise RetargetError(f"The motion of '{source.name}' has values that are no numbers: mend its keys and rate.")
