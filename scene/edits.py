"""An edit of an armature's clips, keyed as a new action."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..character import Character, RetargetError
from ..character.clip import Clip, Properties
from ..character.roles.biped import find_roles
from ..editing import Edit
from ..editing.carrying.properties import retimed_properties
from ..editing.result import edit_notes, edit_warnings, same_frames
from ..editing.root_bone import lacks_root, root_place
from ..editing.verbs import Verb
from ..geometry.vectors import Floats
from ..retarget.progress import Task, within
from ..retarget.result import Performance
from . import borrow
from .control_rigs import key_target_in_steps
from .control_rigs.dependencies import node_of_path
from .control_rigs.extras import body_controls, is_extra, read_extras, with_extras_mirrored
from .control_rigs.other_objects import playing_beside
from .live_rig.links import follows_rig, is_live_rig
from .read import actions
from .read.characters import read_character, read_clip
from .read.curves import read_keys
from .read.properties import OWN, SHAPES_OF, read_properties, shape_keys_of
from .read.skins import attached_meshes
from .read.timing import is_animated, scene_fps
from .target_checks import target_warnings, why_no_new_action
from .versions import active_curves, curves_of
from .write import results
from .write.edited_props import carry_props
from .write.faces import copy_face, face_keys, stop_face
from .write.fcurves import copy_other_curves
from .write.keys import write_action
from .write.layering import at_full_strength, show_in_full
from .write.properties import before_scales, key_properties, not_keyed_yet
from .write.rigs.root_bone import new_root_bone
from .write.rollback import undone_on_failure
from .write.travel import at_home, check_connections, key_travel

READ_SHARE, SOLVED_SHARE = 0.25, 0.9  # how much of the work is done after each
SOLVED_SHARE_ON_CONTROLS = 0.5
UNTIL_NAMED = "RigSpace draft"


@dataclass(frozen=True)
class Edited:
    action: bpy.types.Action
    frames: Floats
    warnings: tuple[str, ...]
    notes: list[str]  # what a repair has changed


def why_not_editable(context: bpy.types.Context, armature: bpy.types.Object | None) -> str:
    """A sentence for the user; empty if nothing is in the way. It is quick enough for a redraw."""
    if armature is None or armature.type != "ARMATURE" or context.scene.objects.get(armature.name) is None:
        return "Pick an armature of this scene as the character to edit."
    if is_live_rig(armature) or follows_rig(armature):
        return f"'{armature.name}' is part of a live rig: bake or remove that first, and edit the character."
    return why_no_new_action(armature)


def why_no_clip(armature: bpy.types.Object) -> str:
    return "" if is_animated(armature) else f"'{armature.name}' plays nothing: give it an action, or pick a clip."


def edit_actions(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    chosen: Sequence[bpy.types.Action | None],
    verb: Verb,
    name: str,
    needs_root_bone: bool = False,
) -> Task[Edited]:
    """Edit these actions, where None is what the armature plays. In `name`, {0} is the first one's, and so on.

    Closed at any step, or on a `RetargetError`, it leaves the scene as it was.
    """
    if reason := why_not_editable(context, armature):
        raise RetargetError(reason)
    with (
        borrow.out_of_edit_mode(context, [armature, *attached_meshes(armature)]),
        at_home(armature, any_keys=True) as go_home,
        ExitStack() as changes,
    ):
        character, added = read_character(context, armature), []
        if needs_root_bone and lacks_root(character):
            place = root_place(character, _read(context, armature, character, chosen[0])[0].motion)
            go_home()
            added.append(changes.enter_context(new_root_bone(armature, place)))
            character = read_character(context, armature)
        body = body_controls(armature, character)
        read = []
        for action in chosen:
            read.append(_read(context, armature, character, action))
            yield READ_SHARE * len(read) / len(chosen)
        clips, curves = zip(*read, strict=True)
        edit = verb(character, list(clips))
        yield (share := SOLVED_SHARE_ON_CONTROLS if body else SOLVED_SHARE)
        go_home()
        home = np.array(armature.matrix_world)
        with undone_on_failure(armature), at_full_strength(armature):
            properties = retimed_properties(clips, edit, character.skeleton)
            is_mirror = edit.opposites is not None
            if kept := np.array_equal(edit.sources, same_frames(clips[0].motion)):
                properties = _keyed_anew(armature, character, properties, body, is_mirror)
            name = name.format(*(clip.name for clip in clips))
            playing = armature.animation_data and armature.animation_data.action
            original = chosen[0] or playing
            if is_mirror and playing:  # or the eye that it winks with would stay shut
                stop_face(playing, armature)
            edited = yield from within(key_edit(context, armature, character, clips, edit, name, properties), share, 1)
            if kept:
                others = [curve for curve in curves[0] if not _is_replaced(armature, curve, body, is_mirror)]
                copy_other_curves(others, armature, with_travel=False)
            if kept and original and not is_mirror:
                copy_face(original, armature)
            carry_props([action or playing for action in chosen], armature, character, clips, edit, edited.frames, home)
    lost = []
    if edit.travel is None and any(
        curve.data_path == "location" and np.ptp(read_keys(curve)[:, 1]) > 0 for curve in curves[0]
    ):
        lost.append("The new action has no keys on the object: to have the travel there again, use Root.")
    return replace(edited, warnings=(*added, *edited.warnings, *lost, *show_in_full(armature)))


def _keyed_anew(
    armature: bpy.types.Object, character: Character, properties: Properties, body: set[str], is_mirror: bool
) -> Properties:
    """Of an edit that keeps the timing. The curves of all the other properties are copied, key for key."""
    scaled = set(character.skeleton.names) - character.constrained
    if body:
        scaled = scaled | body if is_mirror else body
    return {
        key: values
        for key, values in properties.items()
        if (key.kind == "scale" and key.owner in scaled)
        or (is_mirror and (key.kind == "shape" or is_extra(armature, key)))
    }


def _is_replaced(armature: bpy.types.Object, curve: bpy.types.FCurve, body: set[str], is_mirror: bool) -> bool:
    """On a control rig: whether it moves a control that the new keys take to be at rest, or one that changed sides."""
    is_transform = curve.data_path.endswith(borrow.TRANSFORMS)
    bone = node_of_path(armature, curve.data_path).bone if body and is_transform else ""
    return bool(bone and (is_mirror or bone in body))


def key_edit(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    character: Character,
    clips: Sequence[Clip],
    edit: Edit,
    name: str,
    properties: Properties,
) -> Task[Edited]:
    """It starts on the frame that the first clip starts on. Where constraints move the body, its controls are keyed."""
    check_connections(armature, character.skeleton, find_roles(character).hips, edit.motion)
    frames = clips[0].frames[0] + np.arange(len(edit.motion)) * scene_fps(context.scene) / edit.motion.fps
    body = body_controls(armature, character)
    keyed = ~np.isin(character.skeleton.names, [] if body else list(character.constrained))
    warnings = [*edit_warnings(clips, edit), *target_warnings(armature, character, keyed)]
    if body:
        scales = {key: values for key, values in properties.items() if key.kind == "scale" and key.owner in body}
        performance = Performance(motion=edit.motion, keyed=keyed, travel=edit.travel, properties=scales)
        keys = yield from key_target_in_steps(armature, character, performance, frames, UNTIL_NAMED)
        others = {key: values for key, values in properties.items() if key not in scales}
        others = others if edit.opposites is None else with_extras_mirrored(armature, others)
        action, properties = keys.action, keys.unkeyed | not_keyed_yet(armature, others)
        warnings += keys.warnings
    else:
        motion = before_scales(armature, character.skeleton, edit.motion, properties)
        action = write_action(armature, motion, frames, UNTIL_NAMED, keyed)
    action.name = results.free_action_name(name, action)
    key_travel(armature, edit.travel, frames)
    warnings += key_properties(armature, properties, frames)
    for marker, frame in dict.fromkeys(_markers(clips, edit, frames)):
        action.pose_markers.new(marker).frame = frame
    return Edited(action, frames, tuple(dict.fromkeys(warnings)), edit_notes(replace(clips[0], frames=frames), edit))


def _read(
    context: bpy.types.Context, armature: bpy.types.Object, character: Character, action: bpy.types.Action | None
) -> tuple[Clip, list[bpy.types.FCurve]]:
    if action and action.name not in actions.playable(armature):
        raise RetargetError(f"'{action.name}' moves no bone of '{armature.name}': retarget it onto that first.")
    with ExitStack() as stack:
        if action:
            stack.enter_context(actions.playing(context, armature, action))
            stack.enter_context(playing_beside(armature, action))
        known = {np.array(armature.matrix_world).tobytes(): character}
        clip, curves = read_clip(context, armature, None, known), active_curves(armature)
        meshes = {shapes: SHAPES_OF + mesh for mesh, shapes in shape_keys_of(armature).items()}
        played = armature.animation_data and armature.animation_data.action
        faces = face_keys(played, armature) if played else ()
        keyed = {OWN: curves} | {meshes[shapes]: curves_of(own, slot) for shapes, own, slot in faces}
        properties = read_properties(keyed, clip.frames) | read_extras(armature, character, curves, clip.frames)
        return replace(clip, properties=properties), curves


def _markers(clips: Sequence[Clip], edit: Edit, frames: Floats) -> Iterator[tuple[str, int]]:
    """Each marker, wherever the result shows its frame."""
    for clip, shown in zip(clips, edit.sources.T, strict=True):
        last = max(len(clip.frames) - 1, 1)
        for name, frame in clip.markers:
            if clip.frames[0] - 0.5 <= frame <= clip.frames[-1] + 0.5:
                ahead = shown - np.interp(frame, clip.frames, np.arange(len(clip.frames)))
                ahead = np.where(shown > last, (ahead + last / 2) % last - last / 2, ahead)  # a loop's later cycles
                gaps = np.pad(np.nan_to_num(np.abs(ahead), nan=np.inf), 1, constant_values=np.inf)
                reach = max(0.5, clip.motion.fps / edit.motion.fps) if len(clips) > 1 else 0.5
                nearest = (gaps[1:-1] <= reach) & (gaps[1:-1] < gaps[:-2]) & (gaps[1:-1] <= gaps[2:])
                yield from ((name, round(at)) for at in frames[nearest])
