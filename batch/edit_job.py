"""One edit, from files to a file."""

import argparse
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..character import Character, Motion, RetargetError, Skeleton
from ..character.roles import find_roles
from ..editing import Edit
from ..editing.performer import adopt
from ..scene import edit_verbs, export, files
from ..scene.characters import Clip, read_character
from ..scene.edits import free_bones, key_edit
from ..scene.root_bone import add_root_bone
from ..scene.timing import set_scene_fps
from ..scene.travel import at_home
from .edit_flags import pins_of
from .jobs import check_paths

SAME_REST = 1e-4  # of the skeleton's size


def edit_files(arguments: argparse.Namespace) -> str:
    """Replaces the open scene. Returns what to tell the user."""
    wanted, output = _clips_asked_for(arguments), arguments.output
    check_paths(arguments.files, output, None)
    clips = [files.open_clip(path, action) for path, action in wanted]
    verb, name = _verb(arguments, clips)
    armature = files.open_character(wanted[0][0])
    with at_home(armature, any_keys=True):
        armature = export.keep_only(armature)
    character, notes = _character(armature, wanted[0][0]), []
    if (
        arguments.edit == "root"
        and arguments.to == "bone"
        and character.skeleton.parents[find_roles(character).hips] < 0
    ):
        notes.append(f"Added the bone '{add_root_bone(armature)}' above the hips.")
        character = _character(armature, wanted[0][0])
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
    warnings = [*edited.warnings, *export.losses(armature, output)]
    lines = [f"Wrote '{edited.action.name}' to {output}: {len(edit.motion)} frames at {edit.motion.fps:g} a second."]
    export.save_character(armature, output)
    notes += _used(clips, edit) if arguments.edit in ("blend", "join", "loop") else []
    return "\n".join(lines + [f"  {note}" for note in notes] + [f"Warning: {warning}" for warning in warnings])


def _clips_asked_for(arguments: argparse.Namespace) -> list[tuple[Path, str | None]]:
    paths, names = arguments.files, arguments.action or [None] * len(arguments.files)
    paths = paths * len(names) if len(paths) == 1 else paths
    if len(paths) != len(names):
        raise RetargetError("The files and the actions do not pair up: give one --action for each file, or none.")
    count = {"blend": 2, "join": len(paths)}.get(arguments.edit, 1)
    if len(paths) != count:
        raise RetargetError(
            f"'{arguments.edit}' takes {count} clip{'s' * (count > 1)}, not {len(paths)}: give that many."
        )
    return list(zip(paths, names, strict=True))


def _verb(arguments: argparse.Namespace, clips: list[Clip]) -> edit_verbs.Named:
    match arguments.edit:
        case "adjust":
            return edit_verbs.adjusting(pins_of(arguments))
        case "blend":
            return edit_verbs.blending(arguments.weight)
        case "join":
            names = [clip.name for clip in clips]
            names = [f"{name} ({i})" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]
            by_number = {str(i): name for i, name in enumerate(names, 1)}
            sequence = [
                by_number[word]
                if word in by_number and word not in names
                else min((name for name in names if word in name), key=len, default=word)
                for word in arguments.sequence or names
            ]
            return edit_verbs.joining(names, sequence, arguments.fade)
        case "loop":
            return edit_verbs.looping(arguments.range)
        case "root":
            return edit_verbs.rooting(arguments.to)
    return edit_verbs.mirroring()


def _character(armature: bpy.types.Object, path: Path) -> Character:
    return replace(read_character(bpy.context, armature), name=path.name)


def _same_rest(a: Skeleton, b: Skeleton) -> bool:
    if a.names != b.names:
        return False
    near = np.abs(a.positions - b.positions).max() <= SAME_REST * np.ptp(a.positions, axis=0).max()
    return bool(near and np.abs((a.rotations * b.rotations).sum(1)).min() > 1 - SAME_REST**1.5)


def _by_name(clip: Clip, skeleton: Skeleton) -> Motion:
    """The clip for the bones as Blender orders them. One that it lacks is a new root, which rests."""
    theirs, count = clip.character.skeleton.names, len(clip.motion)
    if missing := sorted(set(theirs) - set(skeleton.names)):
        raise RetargetError(
            f"'{clip.name}' moves bones that the file's character lacks, such as '{missing[0]}': retarget it first."
        )
    order = [skeleton.index(name) for name in theirs]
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
