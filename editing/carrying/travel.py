"""Root motion on the node above the bones. An edit works in the world, and this puts the travel back on that node."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...character import Character, Clip, Motion, Skeleton
from ...character.clip import Property
from ...geometry import quaternions as quat
from ...geometry.transforms import composed, rotation_of
from ...geometry.vectors import Floats, Z, length, unit
from ...retarget.root_motion.derived import derived_path, heading_of
from ...retarget.root_motion.path import LEVEL, RIGID, without_travel
from ...rig_template.pose import pose_of
from ...rig_template.rig import Rig
from ..edits.mirroring import POINT, TURN
from ..performer import fit_to
from ..result import Edit, same_frames
from .properties import retimed_properties

OFFSET = Property("custom", "")  # the node against the hips is retimed and mixed as a property is


def with_travel(character: Character, clips: Sequence[Clip], edit: Edit) -> Edit:
    """If the first clip has any. The node keeps the place against the hips that it had, and no joint moves."""
    travels = [travel_of(clip, character.skeleton) for clip in clips]
    if (first := travels[0]) is None:
        return edit
    if edit.opposites is None and not edit.loops and np.array_equal(edit.sources, same_frames(clips[0].motion)):
        return _carried(edit, first)
    rig, upright = fit_to(character, [clip.motion for clip in clips]), _is_upright(first)
    offsets = []
    for clip, travel in zip(clips, travels, strict=True):
        if upright and (travel is None or not _is_upright(travel)):
            travel = derived_path(rig, clip.motion).in_world(rig)
        if travel is None:  # it rides on the hips as it does when the first clip starts
            offset = _offsets(rig, clips[0].motion[:1], first[:1], upright)
        else:
            offset = _offsets(rig, clip.motion, travel, upright)
        offsets.append(replace(clip, properties={OFFSET: offset}))
    mixed = retimed_properties(offsets, edit, character.skeleton)[OFFSET]
    shifts, turns = mixed[:, :3], unit(mixed[:, 3:])
    if edit.opposites is not None:
        shifts, turns = shifts * POINT, turns * TURN
    places, axes = _anchor(rig, edit.motion, upright)
    turns = quat.multiply(axes, turns, quat.inverse(rig.root.rotation))
    shifts = places + quat.rotate(axes, shifts) - quat.rotate(turns, rig.root.position)
    return _carried(edit, composed(shifts, turns, np.ones(3)))


def travel_of(clip: Clip, skeleton: Skeleton) -> Floats | None:
    """From where this skeleton rests. The clip's own character stands where the clip starts."""
    own = clip.character.skeleton
    if clip.travel is None:
        return None
    bone = skeleton.index(own.names[0])
    turn = quat.multiply(own.rotations[0], quat.inverse(skeleton.rotations[bone]))
    return clip.travel @ composed(own.positions[0] - quat.rotate(turn, skeleton.positions[bone]), turn, np.ones(3))


def _is_upright(travel: Floats) -> bool:
    """An engine's root is. The node above a Biped's bones tilts with its hips."""
    return bool(length(travel[:, :3, 2] - Z).max() < 10 * RIGID)


def _anchor(rig: Rig, motion: Motion, upright: bool) -> tuple[Floats, Floats]:
    """The hips, with the character's left as X. For an `upright` node, their place on the floor and their heading."""
    turns = quat.multiply(rig.root.rotation, pose_of(rig, motion).frame(rig.roles.hips))
    places = motion.positions[:, rig.roles.hips]
    return (places * LEVEL, quat.about(Z, heading_of(turns, motion.fps))) if upright else (places, turns)


def _offsets(rig: Rig, motion: Motion, travel: Floats, upright: bool) -> Floats:
    """(F, 7) the shift and the turn from the anchor to where the travel takes the rig's root."""
    places, axes = _anchor(rig, motion, upright)
    shifts = quat.unrotate(axes, travel[:, :3, :3] @ rig.root.position + travel[:, :3, 3] - places)
    turns = quat.continuous(quat.relative(axes, quat.multiply(rotation_of(travel), rig.root.rotation)))
    return np.hstack([shifts, turns * np.copysign(1, turns[:, 0].sum())])


def _carried(edit: Edit, travel: Floats) -> Edit:
    return replace(edit, motion=without_travel(edit.motion, travel), travel=travel)
