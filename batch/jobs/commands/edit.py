"""One edit, from files to a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....character import Character, Motion, RetargetError, Skeleton
from ....character.clip import Clip, Properties, left_out
from ....character.names import same_names
from ....character.props import CarriedProp
from ....editing import Edit, verbs
from ....editing.carrying.properties import retimed_properties
from ....editing.carrying.travel import with_travel
from ....editing.performer import adopt
from ....editing.result import edit_notes, edit_warnings
from ....formats.animation import Animation
from ....formats.kinds import FileKind, kind_of
from ....formats.options import READ_DEFAULTS, ReadOptions, WriteOptions
from ....retarget.root_motion.modes import AS_AUTHORED
from ....retarget.root_motion.path import carried
from ..common import WrittenClip, check_paths
from ..delivery import deliver, open_performer, open_source
from ..root_bone import ready_for_root

SAME_REST = 1e-4  # of the skeleton's size


@dataclass(frozen=True, kw_only=True)
class EditJob:
    clips: list[tuple[Path, str | None]]  # each one's file and action. The first file's character plays the result
    output: Path
    edit_for: Callable[[list[Clip]], verbs.Named]  # gets the clips, as an edit may go by their names
    root: str = AS_AUTHORED  # where the edit puts the root motion. Else any on the node above the bones stays there
    retimes: bool = False  # so the notes say which frames went where
    reading: ReadOptions = READ_DEFAULTS


def edit_files(job: EditJob) -> WrittenClip:
    """It may replace the open scene."""
    check_paths([path for path, _ in job.clips], job.output, None)
    of_first = [path.samefile(job.clips[0][0]) for path, _ in job.clips]
    unnamed = replace(job.reading, character=None)
    clips = [
        open_source(path, action, with_properties=True, options=job.reading if is_first else unnamed)
        for (path, action), is_first in zip(job.clips, of_first, strict=True)
    ]
    verb, name = job.edit_for(clips)
    target = open_performer(job.clips[0][0], clips[0], job.output.suffix, job.reading)
    kind, written = kind_of(target.path), kind_of(job.output)
    target, notes = ready_for_root(target, job.root, written.holds_travel, clips[0].motion)
    character, keyed = target.character, np.ones(len(target.character.skeleton), bool)
    own = _by_name(clips[0], character.skeleton)
    for i, clip in enumerate(clips):
        clip = clip if of_first[i] else _without_foreign_properties(clip, kind_of(job.clips[i][0]))
        if i == 0 or _same_rest(clip.character.skeleton, clips[0].character.skeleton):
            motion = _by_name(replace(clip, character=clips[0].character), character.skeleton)
            clips[i] = replace(clip, motion=motion)
        else:
            clips[i] = replace(clip, motion=adopt(character, own, clip.character, clip.motion), travel=None, props=())
            notes.append(f"Retargeted '{clip.name}' onto the first file's character.")
    edit, name = verb(character, clips), name.format(*(clip.name for clip in clips))
    props = _props(character, clips, edit)
    if job.root == AS_AUTHORED and written.holds_travel:
        edit = with_travel(character, clips, edit)

    def animation(select: Callable[[Properties], Properties]) -> Animation:
        """A file's own curves may be read twice over: as the file has them, and as Blender does."""
        kept = [
            replace(clip, properties=select(clip.properties)) if is_own else clip
            for clip, is_own in zip(clips, of_first, strict=True)
        ]
        properties = retimed_properties(kept, edit, character.skeleton)
        return Animation(
            name, character.skeleton, edit.motion, keyed, edit.travel, properties, character=character, props=props
        )

    keeps_curves = bool(kind.convert_with_curves) and kind.family == written.family  # those of its props too

    def convert(properties: Properties, output: Path) -> list[str]:
        from .. import conversion

        clip = replace(in_place, properties=properties, props=() if keeps_curves else props)
        return conversion.convert_edit(target.armature, character, clips, edit, clip, output)

    def converted() -> list[str]:
        if kind.convert_with_curves and keeps_curves:
            properties = animation(dict).properties
            return kind.convert_with_curves(target.path, properties, edit.motion.fps, convert, job.output)
        return convert(in_place.properties, job.output)

    writing = WriteOptions(target_encoding=job.reading.encoding)
    in_place = animation(kind.for_own_file if kind.family == written.family else kind.for_other_file)
    warnings = deliver(target.path, [in_place], job.output, edit_warnings(clips, edit), converted, writing)
    notes += _used(clips, edit) if job.retimes else []
    notes += edit_notes(clips[0], edit)
    return WrittenClip(name, len(edit.motion), edit.motion.fps, notes, warnings)


def _props(character: Character, clips: list[Clip], edit: Edit) -> tuple[CarriedProp, ...]:
    if not any(clip.props for clip in clips):
        return ()
    from ....editing.carrying.props import edited_props

    motion = edit.motion if edit.travel is None else carried(edit.motion, edit.travel)
    return edited_props(character, clips, replace(edit, motion=motion))


def _without_foreign_properties(clip: Clip, kind: FileKind) -> Clip:
    properties = kind.for_other_file(clip.properties)
    foreign = [key for key in properties if key.is_of_one_file]
    kept = {key: values for key, values in properties.items() if key not in foreign}
    return replace(clip, properties=kept, warnings=(*clip.warnings, *left_out(foreign)))


def _same_rest(a: Skeleton, b: Skeleton) -> bool:
    if not same_names(a.names, b.names):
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
    for clip, name, shown in zip(clips, verbs.told_apart(clips), edit.sources.T, strict=True):
        at = np.flatnonzero(np.isfinite(shown))
        for run in np.split(at, np.flatnonzero((np.diff(at) > 1) | (np.diff(shown[at]) < 0)) + 1) if len(at) else []:
            ends, length = shown[run[[0, -1]]], max(len(clip.motion) - 1, 1)
            laps = np.maximum(ends - 0.5, 0) // length  # a loop plays on past its last frame
            first, last = clip.frames[0] + ends - laps * length
            way = ", round its loop," if laps[1] > laps[0] else ""
            start, stop = clips[0].frames[0] + run[[0, -1]]
            lines.append((start, f"Frames {start:g} to {stop:g} show '{name}' from {first:.0f}{way} to {last:.0f}."))
    return [line for _, line in sorted(lines, key=lambda pair: pair[0])]
