"""Writing what a live rig does to its character as a plain action."""

from contextlib import ExitStack
from dataclasses import dataclass

import bpy
import numpy as np

from ...character import RetargetError
from ...geometry import quaternions as quat
from ...geometry import rotation_modes
from ...geometry.sparse_curves import Track
from ...geometry.transforms import rotation_of
from ...geometry.vectors import Floats, length
from ...retarget.progress import Task, within
from .. import borrow
from ..key_reduction import reduce_keys
from ..polished import note_version, sole_action
from ..read.skins import attached_meshes
from ..versions import HAS_SLOTS, active_curves, assign_action
from ..write.edited_props import copy_props
from ..write.faces import copy_face
from ..write.fcurves import copy_curve
from ..write.layering import at_full_strength, show_in_full
from ..write.tracks import AT_REST, Tracks, rotation_channel, settled, write_tracks
from ..write.travel import HOME
from .character import switched_off, users_constraints, why_not_keyable
from .keeping import add_markers, markers_of
from .links import own_constraints
from .playing import refuse_no_number, show_frame, stepping_through_rig
from .remove import pair_of, part_ways, why_not_removable
from .stack import follow_motion, out_of_tweak_mode, rig_frames

NOISE = 2e-5  # radians, or of the skeleton's size


@dataclass(frozen=True)
class Baked:
    action: bpy.types.Action
    keys_kept: float  # from 0 to 1
    warnings: tuple[str, ...] = ()


def why_not_bakeable(thing: bpy.types.Object | None) -> str:
    """A sentence for the user; empty if nothing is in the way."""
    if reason := why_not_removable(thing):
        return reason
    character, rig = pair_of(thing)
    if character is None or rig is None:
        assert thing is not None
        lost = "rig" if rig is None else "character"
        return f"The {lost} of '{thing.name}' has been deleted: undo that, or click Remove Rig."
    return why_not_keyable(character)


def bake_rig(context: bpy.types.Context, thing: bpy.types.Object, tolerance: float | None = None) -> Task[Baked]:
    """Give a character, named by itself or its rig, the rig's motion as a new action, and remove the rig.

    Its earlier action stays in the file, and lends the new one every curve that the rig had no say in.
    `tolerance` is that of `reduce_keys`. A failure leaves the scene as it was.
    """
    if reason := why_not_bakeable(thing):
        raise RetargetError(reason)
    character, rig = pair_of(thing)
    assert character is not None and rig is not None
    with borrow.out_of_edit_mode(context, [character, *attached_meshes(character)]), out_of_tweak_mode(rig):
        return (yield from _bake(context, character, rig, tolerance))


def _bake(
    context: bpy.types.Context, character: bpy.types.Object, rig: bpy.types.Object, tolerance: float | None
) -> Task[Baked]:
    follow_motion(rig)
    frames = rig_frames(context.scene, character, rig)
    sampled = 1.0 if tolerance is None else 0.4
    tracks = yield from within(_sample(context, character, rig, frames), 0, sampled)

    earlier = character.animation_data.action if character.animation_data else None
    played = sole_action(character)
    with at_full_strength(character), ExitStack() as undo:
        action = bpy.data.actions.new(f"{(earlier or played or character).name} edited")
        undo.callback(bpy.data.actions.remove, action)
        _write(action, character, tracks, frames)
        add_markers(action, markers_of(character) + markers_of(rig))
        _play(character, action, undo)
        kept = 1.0
        if tolerance is not None:
            with switched_off([*users_constraints(character), *own_constraints(character)]):
                thinning = reduce_keys(context, character, tolerance, frames, {bone for bone, _ in tracks})
                kept = yield from within(thinning, sampled, 1)
        undo.pop_all()
    note_version(action, played, character)
    if earlier:
        copy_face(earlier, character)
        copy_props(earlier, character)
    if earlier and not earlier.users and not earlier.library:
        earlier.use_fake_user = True  # Blender would drop it on saving
    warnings = show_in_full(character)
    return Baked(action, kept, warnings + part_ways(context, character, rig))


def _sample(
    context: bpy.types.Context, character: bpy.types.Object, rig: bpy.types.Object, frames: Floats
) -> Task[Tracks]:
    """The channels that would put the following bones where Blender shows them."""
    names = list(dict.fromkeys(bone.name for bone, _ in own_constraints(character)))
    bases = np.empty((len(frames), len(names), 4, 4))
    with stepping_through_rig(context, rig, character), switched_off(users_constraints(character)):
        for i, frame in enumerate(frames):
            yield i / len(frames)
            shown = character.evaluated_get(show_frame(context, frame))
            for j, bone in enumerate(map(shown.pose.bones.get, names)):
                basis = shown.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")
                bases[i, j] = basis.row[0][:], basis.row[1][:], basis.row[2][:], basis.row[3][:]
    refuse_no_number(rig, frames, bases)

    size = np.ptp([bone.head_local for bone in character.data.bones], axis=0).max()
    tracks = {}
    for name, basis in zip(names, bases.swapaxes(0, 1), strict=True):
        mode = character.pose.bones[name].rotation_mode
        scales = length(basis[:, :3, :3].swapaxes(1, 2)) * np.copysign(1, np.linalg.det(basis))[:, None]
        for channel, values, noise in (
            ("location", basis[:, :3, 3], NOISE * size),
            (rotation_channel(mode), _rotations(rotation_of(basis), mode), NOISE),
            ("scale", scales, 10 * NOISE),
        ):
            tracks[name, channel] = Track(settled(values, noise, AT_REST[channel]))
    return tracks


def _rotations(rotations: Floats, mode: str) -> Floats:
    if mode == "QUATERNION":
        return quat.continuous(rotations * np.copysign(1, rotations[0, 0]))
    return rotation_modes.to_axis_angle(rotations) if mode == "AXIS_ANGLE" else rotation_modes.to_euler(rotations, mode)


def _write(action: bpy.types.Action, character: bpy.types.Object, tracks: Tracks, frames: Floats) -> None:
    make_curve = write_tracks(action, character, tracks, frames)
    replaced = {character.pose.bones[name].path_from_id(channel) for name, _ in tracks for channel in AT_REST}
    replaced |= {each.path_from_id(name) for _, each in own_constraints(character) for name in ("influence", "enabled")}
    for curve in active_curves(character):
        if curve.data_path not in replaced:
            group = curve.group.name if curve.group else "Object"
            copy_curve(curve, make_curve(curve.data_path, curve.array_index, group))
    earlier = character.animation_data.action if character.animation_data else None
    if earlier and HOME in earlier:
        action[HOME] = earlier[HOME].to_dict()


def _play(character: bpy.types.Object, action: bpy.types.Action, undo: ExitStack) -> None:
    if character.animation_data is None:
        undo.callback(character.animation_data_clear)
    data = character.animation_data_create()
    slot = ("action_slot",) if HAS_SLOTS and data.action else ()
    for name in (*slot, "action"):
        undo.callback(setattr, data, name, getattr(data, name))
    assign_action(character, action)
