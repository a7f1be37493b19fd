"""One click of Follow Video: a new action on any armature with a skin."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...character import Character
from ...formats.atomic import atomic_write
from ...geometry import quaternions as quat
from ...retarget.keyed_bones import with_ancestors
from ...retarget.progress import Task, within
from ...video.following import FollowedVideo, FollowOptions
from ...video.following.overlay import check_overlay_path, write_followed_overlay
from ...video.following.pipeline import follow_video
from ...video.frames import open_video
from ..generating import key_generated, ready_to_animate, rig_and_animate
from ..keying import Outcome
from ..read.timing import scene_fps
from ..rigging.rigs import Rigged
from .paint import read_paint
from .reading import read_setup

FOLLOWED = "\nfollowed "  # before the video's path, in place of a source's identity, which cannot start so


def rig_and_follow(
    context: bpy.types.Context,
    mesh: bpy.types.Object,
    names: str,
    path: Path,
    options: FollowOptions,
    overlay: Path | None,
) -> Task[tuple[Rigged, Outcome]]:
    open_video(path)  # its faults are told before the wait
    return (
        yield from rig_and_animate(
            context, mesh, names, lambda rig: follow_action(context, rig, path, options, overlay)
        )
    )


def follow_action(
    context: bpy.types.Context, target: bpy.types.Object, path: Path, options: FollowOptions, overlay: Path | None
) -> Task[Outcome]:
    """At the scene's rate. Closed at any step, it leaves nothing behind."""
    check_overlay_path(overlay, path)
    scene, video, source = context.scene, open_video(path), FOLLOWED + str(path.resolve())
    with ready_to_animate(context, target) as ready:
        setup = replace(read_setup(context, target, video), paint=read_paint(context, target))
        options = replace(options, fps=scene_fps(scene))
        made = yield from within(follow_video(ready.character, video, path.name, setup, options), 0, 0.9)
        made = fit_for_connections(target, ready.character, made)
        if overlay:
            draft = ready.changes.enter_context(atomic_write(overlay))
            yield from within(write_followed_overlay(video, made, draft), 0.9, 0.95)
        return (yield from within(key_generated(scene, ready, made, source, path.stem), 0.95, 1))


def fit_for_connections(armature: bpy.types.Object, character: Character, made: FollowedVideo) -> FollowedVideo:
    """Blender ignores the location of a connected bone. If the body hangs from one, the bones above it go along."""
    skeleton, motion, keyed, bone = character.skeleton, made.motion, made.keyed.copy(), made.body_bone
    parent = skeleton.parents[bone]
    if parent < 0 or not armature.data.bones[skeleton.names[bone]].use_connect:
        return made
    joint = quat.unrotate(skeleton.rotations[parent], skeleton.positions[bone] - skeleton.positions[parent])
    shifts = motion.positions[:, bone] - motion.positions[:, parent] - quat.rotate(motion.rotations[:, parent], joint)
    above = with_ancestors(np.arange(len(skeleton)) == parent, skeleton.parents)
    positions = motion.positions + shifts[:, None] * (~made.in_body)[:, None]
    return replace(made, motion=replace(motion, positions=positions), keyed=keyed | above)
