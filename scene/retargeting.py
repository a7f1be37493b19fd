"""Retargeting from one armature in the scene to another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..character import Character, RetargetError, limits
from ..geometry.vectors import Bools
from ..retarget import Measure, Options, retarget
from . import borrow
from .characters import Clip, read_character, read_clip
from .skins import attached_meshes
from .timing import playing_curves, playing_strips, solo_tracks, strip_curves
from .user_rigs import key_target


@dataclass(frozen=True)
class Outcome:
    action: bpy.types.Action
    report: dict[str, Measure]  # with the scene's frame numbers
    warnings: tuple[str, ...]


def retarget_action(
    context: bpy.types.Context, source: bpy.types.Object, target: bpy.types.Object, options: Options | None = None
) -> Outcome:
    """Put what `source` plays on `target`, as a new action. A `RetargetError` leaves the scene as it was."""
    if reason := why_not_ready(context, source, target):
        raise RetargetError(reason)
    with borrow.out_of_edit_mode(context, [source, target, *attached_meshes(source), *attached_meshes(target)]):
        clip = read_clip(context, source)
        return apply_clip(context, clip, target, f"{clip.name} on {target.name}", options)


def apply_clip(
    context: bpy.types.Context,
    clip: Clip,
    target: bpy.types.Object,
    action_name: str,
    options: Options | None = None,
    target_name: str = "",
) -> Outcome:
    """Messages call the target `target_name`, if one is given."""
    with borrow.out_of_edit_mode(context, [target, *attached_meshes(target)]):
        character = replace(read_character(context, target), name=target_name or target.name)
        limits.check_frames(clip.character.name, len(clip.motion), len(character.skeleton))
        result = retarget(clip.character, clip.motion, character, options)
        # Keying comes last, so that no failure leaves an action behind.
        report, warnings = result.report(clip.frames), (*clip.warnings, *_warnings(target, character, result.keyed))
        keyed = key_target(target, character, result, clip.frames, action_name)
        return Outcome(keyed.action, report, warnings + keyed.warnings)


def _warnings(target: bpy.types.Object, character: Character, keyed: Bools) -> Iterator[str]:
    name = character.name
    drivers = target.animation_data.drivers if target.animation_data else []
    driven = {curve.data_path for curve in drivers if not curve.mute}
    bones = [target.pose.bones[character.skeleton.names[i]] for i in np.flatnonzero(keyed)]
    if overruled := [bone.name for bone in bones if driven & set(map(bone.path_from_id, borrow.TRANSFORMS))]:
        yield f"'{name}' has drivers that overrule some keys, such as on '{overruled[0]}': mute any that should not."
    if solo := solo_tracks(target):
        yield f"'{name}' plays only its NLA track '{solo[0].name}': turn off that track's Solo to see the animation."
    if _places_object([curve for strip in playing_strips(target) for curve in strip_curves(strip)]):
        yield f"'{name}' is also moved by an NLA strip, which will make its feet slide: mute that strip."
    parent = target
    while parent := parent.parent:
        if _places_object(
            playing_curves(parent) + [c for strip in playing_strips(parent) for c in strip_curves(strip)]
        ):
            yield f"'{name}' is also moved by its parent '{parent.name}', and the result is carried along with that."
    scales = np.linalg.svd(np.array(target.matrix_world)[:3, :3], compute_uv=False)
    if scales.max() > 1.01 * scales.min():
        yield f"'{name}' is scaled unevenly, so its limbs stretch as they turn and contacts slip: apply its scale."
    if target.data.pose_position == "REST":
        yield f"'{name}' shows its rest position: switch it to Pose Position to see the animation."


def _places_object(curves: list[bpy.types.FCurve]) -> bool:
    return any(
        curve.data_path.startswith(("location", "rotation_")) and len(curve.keyframe_points) > 1 for curve in curves
    )


def why_not_ready(context: bpy.types.Context, source: bpy.types.Object | None, target: bpy.types.Object | None) -> str:
    """What stands in the way, as a sentence for the user; empty if nothing does. It is quick enough for a redraw."""
    for role, thing in (("source", source), ("target", target)):
        if thing is None:
            return f"Pick an armature as the {role}."
        if thing.type != "ARMATURE":
            return f"'{thing.name}' is no armature: pick one as the {role}."
        if context.scene.objects.get(thing.name) is None:
            return f"'{thing.name}' is not in this scene: pick another {role}."
    assert source is not None and target is not None
    if source == target:
        return "The source and the target are the same armature: pick another target."
    if target.library and not target.override_library:
        return f"'{target.name}' is linked and cannot take an action: make a library override of it."
    if target.animation_data and target.animation_data.use_tweak_mode:
        return f"'{target.name}' has an NLA strip in Tweak Mode: leave it first."
    return ""
