"""A character follows a video, from their files to a file."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ....character import Character, Clip, Motion, RetargetError
from ....character.errors import NoArmature
from ....formats.atomic import atomic_write
from ....formats.clips import load_contents
from ....formats.kinds import check_holds, kind_of
from ....formats.options import READ_DEFAULTS, WRITE_DEFAULTS, ReadOptions, WriteOptions
from ....geometry import quaternions as quat
from ....retarget.progress import Task, within
from ....video.following import FollowOptions, Paint, VideoSetup
from ....video.following.opening.start_poses import MOST_CLIPS_READ
from ....video.following.overlay import check_overlay_path, write_followed_overlay
from ....video.following.pipeline import follow_video
from ....video.frames import Video, open_video
from ..common import WrittenClip, check_paths
from ..delivery import OpenTarget, write_results
from ..rigging.on_the_way import open_or_rig


@dataclass(frozen=True, kw_only=True)
class FollowJob:
    video: Path
    character: Path
    output: Path
    overlay: Path | None = None
    options: FollowOptions = field(default_factory=FollowOptions)
    reading: ReadOptions = READ_DEFAULTS
    writing: WriteOptions = WRITE_DEFAULTS


def follow_file(job: FollowJob) -> Task[WrittenClip]:
    """A bare mesh is rigged first. It may replace the open scene."""
    check_paths([job.character], job.output, None)
    check_holds(job.output, 1, job.writing)
    check_overlay_path(job.overlay, job.video)
    video = open_video(job.video)
    setup = _scene_setup(job, video) if kind_of(job.character).is_scene else VideoSetup()
    with TemporaryDirectory() as scratch, ExitStack() as drafts:
        target = open_or_rig(job.character, job.output.suffix, job.reading, Path(scratch))
        character, options = target.character, replace(job.options, fps=job.writing.fps)
        setup = replace(setup, poses=setup.poses or _own_poses(job, character), paint=_paint(job, target))
        made = yield from within(follow_video(character, video, job.video.name, setup, options), 0, 0.95)
        if target.armature:
            from ....scene.following.action import fit_for_connections

            made = fit_for_connections(target.armature, character, made)
        if job.overlay:
            draft = drafts.enter_context(atomic_write(job.overlay))
            yield from within(write_followed_overlay(video, made, draft), 0.95, 1)
        clip = Clip(job.video.stem, character, made.motion, np.arange(len(made.motion), dtype=float))
        written = write_results(
            target.path, character, [clip], [made], job.output, job.writing, lambda: target.armature
        )
    warnings = [*character.warnings, *made.warnings, *written]
    return WrittenClip(clip.name, len(made.motion), made.motion.fps, [str(made)], warnings)


def _own_poses(job: FollowJob, character: Character) -> Motion | None:
    """The first frame of each clip of the character's file. One that cannot be read without Blender gives none."""
    skeleton, positions, rotations, clips = character.skeleton, [], [], []
    with suppress(RetargetError):
        clips = load_contents(job.character, job.reading).clips
    for unread in clips[:MOST_CLIPS_READ]:
        with suppress(RetargetError):
            clip = unread.read()
            if set(skeleton.names) <= set((own := clip.character.skeleton).names):
                bones = [own.index(name) for name in skeleton.names]
                turns = quat.multiply(clip.motion.rotations[0], quat.inverse(own.rotations))
                positions.append(clip.motion.positions[0, bones])
                rotations.append(quat.multiply(turns[bones], skeleton.rotations))
    return Motion(np.array(positions), np.array(rotations), 1.0) if positions else None


def _paint(job: FollowJob, target: OpenTarget) -> Paint | None:
    """Blender reads the materials of a glTF file too. One that it cannot import is followed by its shape alone."""
    import bpy

    from ....scene.files.opening import open_character
    from ....scene.following.paint import read_paint

    armature = target.armature
    if not armature and kind_of(target.path).family == "gltf":
        with suppress(RetargetError):
            armature = open_character(target.path, job.reading if target.path == job.character else READ_DEFAULTS)
    return armature and read_paint(bpy.context, armature)


def _scene_setup(job: FollowJob, video: Video) -> VideoSetup:
    """Before the scene is cut down to its character."""
    import bpy

    from ....scene.files.opening import open_body
    from ....scene.following.reading import read_setup

    armature = None
    with suppress(NoArmature):
        armature = open_body(job.character, job.reading)[0]
    return read_setup(bpy.context, armature, video)
