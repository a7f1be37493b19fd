"""The clips that a run is to retarget: what an armature plays, its actions, or those of a file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import numpy as np

from ..character import Character, Motion, RetargetError
from ..character.role_names import BoneMap
from . import actions, borrow, results
from .characters import Clip, read_clip
from .clip_files import read_file_clips
from .curves import SAME_FRAME
from .timing import Span, clip_frames, playing_strips, scene_fps
from .versions import HAS_SLOTS, assign_action, slot_named_for, slot_of


@dataclass(frozen=True)
class Source:
    place: bpy.types.Object | Path
    pattern: str | None = None  # take every action whose name fits this, instead of the one clip that plays
    span: Span | None = None  # of the scene's frames
    bone_map: BoneMap = field(default_factory=dict)  # for a file; an armature keeps its own

    @property
    def name(self) -> str:
        return str(self.place.name)


def action_names(source: bpy.types.Object, target: bpy.types.Object | None, pattern: str) -> list[str]:
    """The source's actions that fit. A target with the same bone names has its own, and our results, left out."""
    theirs = set()
    if target and target.animation_data:
        theirs = {target.animation_data.action, *(strip.action for strip in playing_strips(target))}
    active = source.animation_data.action if source.animation_data else None

    def is_own(action: bpy.types.Action) -> bool:
        if action == active or slot_named_for(action, source) or results.made_for(action) == source.name:
            return True
        return not (action in theirs or results.made_for(action) or (target and slot_named_for(action, target)))

    return [name for name in actions.fitting(actions.playable(source), pattern) if is_own(bpy.data.actions[name])]


def source_clips(context: bpy.types.Context, source: Source, target: bpy.types.Object) -> tuple[int, Iterator[Clip]]:
    """How many clips there are, and the clips, on the scene's frames. Each is read when it is asked for."""
    if isinstance(source.place, Path):
        clips = [_in_scene(context.scene, clip, source) for clip in read_file_clips(source.place, source.pattern)]
        return len(clips), iter(clips)
    armature = source.place
    if source.pattern is None:
        return 1, (_read(context, each, source.span, {}) for each in [armature])
    names = action_names(armature, target, source.pattern)
    if not names:
        fits = f" whose name fits '{source.pattern}': change the filter" if source.pattern else ": give it one"
        raise RetargetError(f"'{armature.name}' has no action{fits}.")

    def read_all() -> Iterator[Clip]:
        characters: dict[bytes, Character] = {}
        for name in names:
            with _playing(context, armature, bpy.data.actions[name]):
                clip = _read(context, armature, source.span, characters)
            yield clip

    return len(names), read_all()


def _read(
    context: bpy.types.Context, armature: bpy.types.Object, span: Span | None, characters: dict[bytes, Character]
) -> Clip:
    frames = clip_frames(armature)
    return read_clip(context, armature, frames[_within(frames, span, armature.name)], characters)


def _within(frames: np.ndarray, span: Span | None, name: str) -> np.ndarray:
    first, last = span or (-np.inf, np.inf)
    kept = (frames > first - SAME_FRAME) & (frames < last + SAME_FRAME)
    if not kept.any():
        raise RetargetError(
            f"'{name}' plays from frame {frames[0]:g} to {frames[-1]:g}, and none of that lies from {first:g} to "
            f"{last:g}: change the frame range."
        )
    return kept


def _in_scene(scene: bpy.types.Scene, clip: Clip, source: Source) -> Clip:
    """A file's clip starts with the scene, and keeps its speed."""

    def frame_of(own: np.ndarray | float) -> np.ndarray:
        return scene.frame_start + (own - clip.frames[0]) * scene_fps(scene) / clip.motion.fps

    kept = _within(frame_of(clip.frames), source.span, clip.name)
    return replace(
        clip,
        character=replace(clip.character, bone_map=source.bone_map) if source.bone_map else clip.character,
        motion=Motion(clip.motion.positions[kept], clip.motion.rotations[kept], clip.motion.fps),
        frames=frame_of(clip.frames)[kept],
        markers=tuple((name, float(frame_of(frame))) for name, frame in clip.markers),
    )


@contextmanager
def _playing(context: bpy.types.Context, armature: bpy.types.Object, action: bpy.types.Action) -> Iterator[None]:
    """The armature plays this action alone for a while, from its rest pose."""
    if armature.library or (armature.animation_data and armature.animation_data.use_tweak_mode):
        raise RetargetError(
            f"'{armature.name}' is linked or in Tweak Mode, so its action cannot be changed: take one clip."
        )
    with ExitStack() as stack:
        if armature.animation_data is None:
            stack.callback(armature.animation_data_clear)
        data = armature.animation_data or armature.animation_data_create()
        stack.enter_context(borrow.current_frame(context.scene))
        for name, value in (("use_nla", False), ("action_influence", 1.0), ("action_blend_type", "REPLACE")):
            stack.enter_context(borrow.setting(data, name, value))
        if HAS_SLOTS and data.action:
            stack.callback(setattr, data, "action_slot", slot_of(data))
        stack.callback(setattr, data, "action", data.action)
        assign_action(armature, action, actions.playable(armature)[action.name])
        actions.put_at_rest(armature)
        yield
