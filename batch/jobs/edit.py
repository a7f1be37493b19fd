"""One edit, from files to a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np

from ...character import Character, Motion, RetargetError, Skeleton
from ...character.clip import Clip
from ...character.roles.biped import find_roles
from ...editing import Edit
from ...editing.performer import adopt
from ...scene import edit_verbs
from ...scene.edits import free_bones, key_edit
from ...scene.files import opening, saving
from ...scene.read.characters import read_character
from ...scene.read.timing import set_scene_fps
from ...scene.write.bones import add_root_bone
from ...scene.write.travel import at_home
from .common import WrittenClip, check_paths

SAME_REST = 1e-4  # of the skeleton's size


@dataclass(frozen=True, kw_only=True)
class EditJob:
    clips: list[tuple[Path, str | None]]  # each one's file and action. The first file's character plays the result
    output: Path
    edit_for: Callable[[list[Clip]], edit_verbs.Named]  # gets the clips, as an edit may go by their names
    needs_root_bone: bool = False  # one is added to a skeleton that has none
    retimes: bool = False  # so the notes say which frames went where


def edit_files(job: EditJob) -> WrittenClip:
    """Replaces the open scene."""
    check_paths([path for path, _ in job.clips], job.output, None)
    clips = [opening.open_clip(path, action) for path, action in job.clips]
    verb, name = job.edit_for(clips)
    path, notes = job.clips[0][0], []
    armature = opening.open_character(path)
    with at_home(armature, any_keys=True):
        armature = saving.keep_only(armature)
    character = _character(armature, path)
    if job.needs_root_bone and character.skeleton.parents[find_roles(character).hips] < 0:
        notes.append(f"Added the bone '{add_root_bone(armature)}' above the hips.")
        character = _character(armature, path)
    keyed = free_bones(armature, character)
    own = _by_name(clips[0], character.skeleton)
    for i, clip in enumerate(clips):
        if i == 0 or _same_rest(clip.character.skeleton, clips[0].character.skeleton):
            clips[i] = replace(clip, motion=_by_name(clip, character.skeleton))
        else:
            clips[i] = replace(clip, motion=adopt(character, own, clip.character, clip.motion))
            notes.append(f"Retargeted '{clip.name}' onto the first file's character.")
    edit = verb(character, clips)
    set_scene_fps(bpy.context.scene, edit.motion.fps)
    edited = key_edit(bpy.context, armature, character, clips, edit, name.format(*(c.name for c in clips)), keyed)
    name, warnings = edited.action.name, list(edited.warnings)
    warnings += saving.save_character(armature, job.output)
    notes += _used(clips, edit) if job.retimes else []
    return WrittenClip(name, len(edit.motion), edit.motion.fps, notes, warnings)


def _character(armature: bpy.types.Object, path: Path) -> Character:
    return replace(read_character(bpy.context, armature), name=path.name)


def _same_rest(a: Skeleton, b: Skeleton) -> bool:
    if a.names != b.names:
        return False
    near = np.abs(a.positions - b.positions).max() <= SAME_REST * np.ptp(a.positions, axis=0).max()
    return bool(near and np.abs((a.rotations * b.rotations).sum(1)).min() > 1 - SAME_REST**1.5)


def _by_name(clip: Clip, skeleton: Skeleton) -> Motion:
    """The clip for the bones as Blender orders them. One that it lacks is a new root, which rests."""
    names, count = clip.character.skeleton.names, len(clip.motion)
    if missing := sorted(set(names) - set(skeleton.names)):
        raise RetargetError(
            f"'{clip.name}' moves bones that the file's character lacks, such as '{missing[0]}': retarget it first."
        )
    order = [skeleton.index(name) for name in names]
    positions, rotations = np.tile(skeleton.positions, (count, 1, 1)), np.tile(skeleton.rotations, (count, 1, 1))
    positions[:, order], rotations[:, order] = clip.motion.positions, clip.motion.rotations
    return Motion(positions, rotations, clip.motion.fps)


def _used(clips: list[Clip], edit: Edit) -> list[str]:
    """Which frames of which clips went where."""
    lines = []
    for clip, shown in zip(clips, edit.sources.T, strict=True):
        at = np.flatnonzero(np.isfinite(shown))
        for run in np.split(at, np.flatnonzero((np.diff(at) > 1) | (np.diff(shown[at]) < 0)) + 1) if len(at) else []:
            first, last = clip.frames[0] + shown[run[[0, -1]]]
            start, stop = clips[0].frames[0] + run[[0, -1]]
            lines.append((start, f"Frames {start:g} to {stop:g} show '{clip.name}' from {first:.0f} to {last:.0f}."))
    return [line for _, line in sorted(lines, key=lambda pair: pair[0])]
