"""Fitting the rig, the skin patches and the body proxy to both characters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..character import Character, Motion, Skeleton
from ..character.engine_bones import under_new_root
from ..character.names import same_names
from ..character.reference.heading import without_sway
from ..character.reference.up_axis import other_up_axis, stood_up, up_axis_warning
from ..character.wording import advice
from ..geometry.vectors import Floats
from ..rig_template.fit import fit_rig, fit_rig_to, study_rest_pose
from ..rig_template.patches import Patches, body_patches
from ..rig_template.rig import Rig
from ..torso_proxy.body import Body, fit_body
from .contacts.pinned_hips import pinned_warning, with_hips_unpinned
from .hands.following import moves_fingers
from .hands.model import Hand, Hands
from .options import Options
from .quality.in_body import ArmSkin, sample_arms
from .repair.changes import Change
from .request import Request
from .root_motion.path import carried
from .world.scenery import World

SAME_PLACE = 1e-4  # leg lengths
SUNK = 0.3  # leg lengths


@dataclass(frozen=True, eq=False)
class FittedCharacter:
    """A character with everything that is fitted to it."""

    rig: Rig
    patches: Patches
    body: Body

    @cached_property
    def arm_skin(self) -> ArmSkin:
        """Only a target's report needs it."""
        return sample_arms(self.body)

    @cached_property
    def hands(self) -> Hands:
        return tuple(Hand(self.rig, arm) for arm in self.rig.arms)


@dataclass(frozen=True, eq=False)
class FittedPair:
    source: FittedCharacter
    target: FittedCharacter
    same_skeleton: bool  # they have one and the same skeleton, so every bone has a counterpart
    motion: Motion  # the source's, with Z up
    warnings: tuple[str, ...]
    travel: Floats | None  # (F, 4, 4) of the node above the source's bones, if that moves
    repairs: tuple[Change, ...] = ()  # what `motion` has had
    world: World | None = None
    is_lifted: bool = False  # as in `Request`

    @property
    def has_set_place(self) -> bool:
        """Whether it matters where in its world the clip plays."""
        return self.world is not None and self.world.is_fixed

    @cached_property
    def moves_fingers(self) -> bool:
        return moves_fingers(self.source.rig, self.motion)


# By each character that needs no clip to be fitted; or by a motion, for its source as `fit_source` fits it.
FitCache = dict[Character | Motion, FittedCharacter]


def fit_pair(request: Request, fits: FitCache) -> FittedPair:
    """What is fitted to either character is taken from `fits`, or added to it."""
    request = _with_targets_root(request)
    source, motion, clean_up = request.source, request.motion, request.options.strength("clean_up") > 0
    if motion in fits and request.target.skin is not None:
        resting, source_rig = source, fits[motion].rig
    else:
        resting, source, source_rig = _source_rig(source, motion, clean_up, fits)
    target_rig = _target_rig(request, resting, fits)
    if _same_skeleton(source_rig, target_rig):
        source_rig, target_rig = _sharing_one_fit(source_rig, target_rig)
        pair = FittedPair(_cached(source_rig, fits), _cached(target_rig, fits), True, motion, (), request.travel)
        return _on_the_floor(pair)

    warnings = []
    if axis := other_up_axis(source_rig.character, source_rig.own_roles, motion, source_rig.stance):
        source, motion = stood_up(source, motion, axis)
        source_rig = fit_rig(source, motion, clean_up)
        warnings.append(up_axis_warning(source, axis))
    warnings += [*source_rig.doubts, *target_rig.doubts, *_sunk(target_rig)]
    travel = None if axis else request.travel
    pair = FittedPair(_cached(source_rig, fits), _cached(target_rig, fits), False, motion, tuple(warnings), travel)
    if source_rig.character is source and not source_rig.needs_clip:
        fits[source] = pair.source
    return _on_the_floor(pair)


def fit_source(source: Character, motion: Motion, options: Options) -> FitCache:
    """What `fit_pair` would fit to the source of this clip, for a job that does it before the target is ready."""
    _, _, rig = _source_rig(source, motion, options.strength("clean_up") > 0, {})
    return {} if other_up_axis(rig.character, rig.own_roles, motion) else {motion: fit_character(rig)}


def _source_rig(source: Character, motion: Motion, clean_up: bool, fits: FitCache) -> tuple[Character, Character, Rig]:
    """The source in a rest pose that is a pose; the source with any sway taken out of its heading; and its rig."""
    known = fits[source].rig if source in fits and not fits[source].rig.needs_clip else None
    rest = known or study_rest_pose(source, motion)
    resting, facing = rest.character, rest.root.rotation if isinstance(rest, Rig) else rest.facing
    squared = without_sway(resting, rest.own_roles, facing, motion)
    if squared is not resting:
        source, rest = squared, study_rest_pose(squared, motion)
    return resting, source, rest if isinstance(rest, Rig) else fit_rig_to(rest, motion, clean_up)


def _on_the_floor(pair: FittedPair) -> FittedPair:
    motion = with_hips_unpinned(pair.source.rig, pair.source.patches, pair.motion)
    if motion is pair.motion:
        return pair
    return replace(pair, motion=motion, warnings=(*pair.warnings, pinned_warning(pair.source.rig.character.name)))


def _with_targets_root(request: Request) -> Request:
    """A source that has the target's skeleton, but for a root bone above it, gets one too: so they are the same."""
    source, motion, own, wanted = request.source, request.motion, request.source.skeleton, request.target.skeleton
    if not (same_names(wanted.names[1:], own.names) and np.array_equal(wanted.parents, [-1, *own.parents + 1])):
        return request
    rooted = under_new_root(source, wanted.positions[0] - wanted.positions[1] + own.positions[0])
    skeleton = replace(rooted.skeleton, names=(wanted.names[0], *own.names))
    if np.ptp(skeleton.positions - wanted.positions, axis=0).max() > SAME_PLACE * np.ptp(own.positions, axis=0).max():
        return request
    travel = np.tile(np.eye(4), (len(motion), 1, 1)) if request.travel is None else request.travel
    root = carried(Motion(skeleton.positions[None, :1], skeleton.rotations[None, :1], motion.fps), travel)
    motion = Motion(
        np.hstack([root.positions, motion.positions]), np.hstack([root.rotations, motion.rotations]), motion.fps
    )
    return replace(request, source=replace(rooted, skeleton=skeleton), motion=motion)


def fit_character(rig: Rig) -> FittedCharacter:
    return FittedCharacter(rig, body_patches(rig), fit_body(rig))


def _cached(rig: Rig, fits: FitCache) -> FittedCharacter:
    return next((fitted for fitted in fits.values() if fitted.rig is rig), None) or fit_character(rig)


def _target_rig(request: Request, resting: Character, fits: FitCache) -> Rig:
    """If the source's rest pose was no pose and was replaced by `resting`'s, a bare copy of it gets that too."""
    source, target = request.source, request.target
    if resting is not source and target.skin is None and _same_rest(source.skeleton, target.skeleton):
        target = replace(target, skeleton=resting.skeleton)
    if target not in fits:
        fits[target] = fit_character(fit_rig(target))
    return fits[target].rig


def _same_skeleton(a: Rig, b: Rig) -> bool:
    if a.roles != b.roles or not same_names(a.character.skeleton.names, b.character.skeleton.names):
        return False
    return bool(np.abs((a.rest - a.hips_pivot) - (b.rest - b.hips_pivot)).max() < SAME_PLACE)


def _sharing_one_fit(source: Rig, target: Rig) -> tuple[Rig, Rig]:
    """For one skeleton on both sides, the better of its two fits."""
    if source.estimated and not target.estimated:  # a clip that was saved without its skin
        return _lent(target, source), target
    if target.estimated or _same_skin(source, target):  # what the clip has shown holds for both
        return source, _lent(source, target)
    return source, target


def _sunk(rig: Rig) -> tuple[str, ...]:
    """An armature's origin may be at its hips, and a scene's ground may be below zero: a sunk body is under both."""
    depth = min(rig.character.origin_height, 0.0) - rig.root.position[2]
    if rig.estimated or depth < SUNK * rig.root.scale:
        return ()
    name = rig.character.name
    return (
        f"'{name}' rests {depth:.3g} below the ground, and walks there"
        + advice("lift it by that much with {floor_height}"),
    )


def _same_rest(a: Skeleton, b: Skeleton) -> bool:
    return same_names(a.names, b.names) and np.allclose(a.positions - a.positions[0], b.positions - b.positions[0])


def _lent(rig: Rig, other: Rig) -> Rig:
    """A rig's fit, for another character with the same skeleton, where that stands."""
    root = replace(other.root, position=other.root.to_world(other.hips_pivot - rig.hips_pivot))
    return replace(rig, character=other.character, root=root)


def _same_skin(a: Rig, b: Rig) -> bool:
    first, second = (rig.surface.skin.vertices - rig.hips_pivot for rig in (a, b))
    return first.shape == second.shape and bool(np.abs(first - second).max() < SAME_PLACE)
