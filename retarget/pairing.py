"""Fitting the rig to both characters, and placing the source's motion so that it can be handed over."""

from dataclasses import dataclass, replace

import numpy as np

from ..character import Character, Motion, RetargetError, Skeleton
from ..character.up_axis import other_up_axis, stood_up
from ..geometry.vectors import Floats, Z
from ..rig_template.controls import OFFSETS, Controls, translate
from ..rig_template.fit import fit_rig
from ..rig_template.pose import Pose
from ..rig_template.probes import Patch, body_patches
from ..rig_template.rig import Rig
from ..torso_proxy.body import Body, fit_body

SAME_JOINT = 1e-4  # leg lengths
SUNK = 0.3  # leg lengths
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
    motion: Motion  # the source's, with Z up
    warnings: tuple[str, ...]


Fits = dict[Character, Fitted]  # of characters that need no clip to be fitted


def pair_up(source: Character, motion: Motion, target: Character, clean_up: bool, fits: Fits) -> Pairing:
    check_motion(source, motion)
    theirs = (
        fits[source].rig if source in fits and not fits[source].rig.estimated else fit_rig(source, motion, clean_up)
    )
    if target.skin is None and _same_rest(source.skeleton, target.skeleton):  # what serves the one serves the other
        target = replace(target, skeleton=theirs.character.skeleton) if theirs.character is not source else target
    if target not in fits:
        fits[target] = _fitted(fit_rig(target))
    ours = fits[target].rig
    twins = (theirs.roles, source.skeleton.names) == (ours.roles, target.skeleton.names) and bool(
        np.abs((theirs.rest - theirs.hips_pivot) - (ours.rest - ours.hips_pivot)).max() < SAME_JOINT
    )
    warnings: tuple[str, ...] = ()
    if not twins and (axis := other_up_axis(theirs.character, theirs.own_roles, motion)):
        source, motion = stood_up(source, motion, axis)
        theirs = fit_rig(source, motion, clean_up)
        warnings = (f"'{source.name}' stands along {axis} all through its clip, so that was taken to be up.",)
    warnings += () if twins else theirs.doubts + ours.doubts + _sunk(ours)
    if twins and theirs.estimated and not ours.estimated:  # a clip saved without its skin, for the skin that it had
        theirs = _lent(ours, theirs)
    elif twins and (ours.estimated or _same_skin(theirs, ours)):  # what the clip has shown holds for both
        ours = _lent(theirs, ours)
    known = {each.rig: each for each in fits.values()}
    fitted = [known.get(rig) or _fitted(rig) for rig in (theirs, ours)]
    if theirs.character is source and not theirs.estimated and not twins:
        fits[source] = fitted[0]
    return Pairing(fitted[0], fitted[1], twins, motion, warnings)


def _sunk(rig: Rig) -> tuple[str, ...]:
    depth = rig.character.origin_height - rig.root.position[2]
    if rig.estimated or depth < SUNK * rig.root.scale:
        return ()
    name = rig.character.name
    return (f"'{name}' rests {depth:.3g} below its origin, and walks there: that floor height would lift it.",)


def _same_rest(a: Skeleton, b: Skeleton) -> bool:
    return a.names == b.names and np.allclose(a.positions - a.positions[0], b.positions - b.positions[0])


def _lent(rig: Rig, twin: Rig) -> Rig:
    """A rig's fit, for its twin where that stands."""
    root = replace(twin.root, position=twin.root.to_world(twin.hips_pivot - rig.hips_pivot))
    return replace(rig, character=twin.character, root=root)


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


def check_motion(source: Character, motion: Motion) -> None:
    frames, bones = len(motion), len(source.skeleton)
    if not frames or motion.positions.shape != (frames, bones, 3) or motion.rotations.shape != (frames, bones, 4):
        raise RetargetError(f"The motion does not fit '{source.name}': give it one frame or more of all {bones} bones.")
    if not (np.isfinite(motion.positions).all() and np.isfinite(motion.rotations).all() and 0 < motion.fps < np.inf):
        raise RetargetError(f"The motion of '{source.name}' has values that are no numbers: mend its keys and rate.")
