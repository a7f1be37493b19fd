"""Opening a file of any supported kind in an empty scene, and finding the character and the clip in it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from ...character import Character, RetargetError, limits
from ...character.clip import Clip
from ...formats import clips as loading
from ...formats.contents import UnreadClip, action_named, clip_name, fitting, more_actions, with_own_names
from ...formats.frame_rates import exact_rate
from ...formats.kinds import check_readable, kind_of, reading
from ...formats.options import READ_DEFAULTS, ReadOptions
from ..control_rigs.extras import read_extras
from ..read import actions
from ..read.characters import read_clip
from ..read.imported_actions import whole_name
from ..read.playing.played_scales import read_played_scales
from ..read.playing.played_shapes import read_played_shapes
from ..read.playing.strip_scales import read_strip_scales
from ..read.properties import curves_of_take, read_properties
from ..read.props import read_props
from ..read.timing import action_seconds, clip_frames, scene_fps
from ..versions import active_curves, all_curves
from ..write.parts import tie
from .cast import Cast
from .families import family_of
from .props import with_model


def empty_scene() -> None:
    # Not `read_factory_settings`: that would disable the extension and delete its scipy.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def open_cast(path: Path, options: ReadOptions = READ_DEFAULTS) -> Cast:
    """Replace the scene by the file's, and return its characters."""
    open_scene(path, options)
    return Cast.in_scene(path.name, options.character)


def open_scene(path: Path, options: ReadOptions) -> None:
    with reading(path):
        try:
            empty_scene()
            family_of(path).import_file(path.absolute(), options)
        except RuntimeError as error:
            reason = last_line(error)
            raise RetargetError(f"Blender could not read '{path.name}' ({reason}): export it again.") from error
    _make_time_plain(bpy.context.scene)


def _make_time_plain(scene: bpy.types.Scene) -> None:
    """So that a frame of the scene is a frame of the keys, and every curve has keys that can be moved and written."""
    scene.render.frame_map_new = scene.render.frame_map_old
    for curve in (curve for action in bpy.data.actions for curve in all_curves(action) if curve.sampled_points):
        first, last = curve.range()
        curve.convert_to_keyframes(int(first), int(last) + 1)


def open_body(path: Path, options: ReadOptions) -> tuple[bpy.types.Object, tuple[str, ...]]:
    """Replace the scene by the file's. Returns its character's armature, which its parts now follow, and warnings."""
    cast = open_cast(path, options)
    for other, part in cast.parts[cast.main].items():
        tie(cast.main, other, part)
    return cast.main, cast.warnings(cast.main)


def open_character(path: Path, options: ReadOptions = READ_DEFAULTS) -> bpy.types.Object:
    return open_body(path, options)[0]


def open_clip(
    path: Path, action: str | None = None, with_properties: bool = False, options: ReadOptions = READ_DEFAULTS
) -> Clip:
    """A file's clip, with its frames numbered at its own rate. One that needs Blender replaces the scene."""
    check_readable(path)
    if kind_of(path).load:
        return loading.load_clip(path, action, options)
    return _imported_clip(open_cast(path, options), path, action, defaultdict(dict), with_properties)


def list_clips(path: Path, options: ReadOptions = READ_DEFAULTS) -> list[UnreadClip]:
    """Open the file once, for all of its clips. Read them before the scene is replaced.

    A file's only clip has no action, as it needs none to tell it from others.
    """
    check_readable(path)
    if kind_of(path).load:
        return loading.list_clips(path, options)
    cast = open_cast(path, options)
    performers = cast.performers()
    characters: dict[bpy.types.Object, dict[bytes, Character]] = defaultdict(dict)
    by_name = {whole_name(action): action for action in bpy.data.actions}

    def seconds(name: str) -> float:
        action = by_name[name]
        return action_seconds(bpy.context.scene, action, actions.playable(performers[name], [action])[action.name])

    if len(performers) < 2:
        # A scene may play its one action on strips, or be moved by something else.
        length = partial(seconds, *performers) if performers and not kind_of(path).is_scene else None
        return [UnreadClip("", path.stem, partial(_imported_clip, cast, path, None, characters), length)]

    def read(name: str) -> Clip:
        actions.put_at_rest(performers[name])
        return _imported_clip(cast, path, name, characters)

    return with_own_names(
        [
            UnreadClip(name, clip_name(name, each.name, path), partial(read, name), partial(seconds, name))
            for name, each in performers.items()
        ]
    )


def open_clips(path: Path, pattern: str, options: ReadOptions = READ_DEFAULTS) -> list[Clip]:
    """A file's only clip, or all of those whose names fit the pattern. The file is opened once."""
    clips = [
        unread.read() for unread in list_clips(path, options) if not unread.action or fitting([unread.action], pattern)
    ]
    if not clips:
        raise RetargetError(f"'{path.name}' has no action whose name fits '{pattern}': change the filter.")
    return clips


def _imported_clip(
    cast: Cast,
    path: Path,
    action: str | None,
    read_before: dict[bpy.types.Object, dict[bytes, Character]],
    with_properties: bool = False,
) -> Clip:
    performers, by_name = cast.performers(), False
    if action is None:
        armature = actions.find_performer(cast.bodies, path.name)
    else:
        armature = performers[action := action_named(performers, action, path.name)]
        picked = next(each for each in bpy.data.actions if whole_name(each) == action)
        by_name = (armature.animation_data and armature.animation_data.action) != picked
        actions.play_named(armature, picked.name, path.name)
    characters = read_before[armature]
    frames = clip_frames(armature, path.name)
    seconds = frames / scene_fps(bpy.context.scene)
    if actions.bring_into_timeline(frames[0], frames[-1]):
        frames = frames - frames[0]
    clip = read_clip(bpy.context, armature, frames, characters)

    clip = replace(clip, props=tuple(map(with_model, read_props(bpy.context, armature, clip, frames, by_name))))
    properties = read_properties(curves_of_take(armature, by_name), frames)
    if not with_properties:  # an edit takes those, and its character keeps its drivers
        properties |= read_played_shapes(bpy.context, armature, frames, by_name)
        properties |= read_strip_scales(bpy.context, armature, frames)
        properties |= read_played_scales(bpy.context, armature, clip, properties)
    elif read_more := kind_of(path).read_properties:
        take = clip.name.removeprefix(f"{armature.name}|")
        properties |= read_more(path, replace(clip, properties=properties), take, seconds)
    else:
        properties |= read_extras(armature, clip.character, active_curves(armature), frames)

    start = limits.keyable_start(round(frames[0] / scene_fps(bpy.context.scene) * clip.motion.fps), len(frames))
    for place, character in characters.items():
        characters[place] = character if character.name == path.name else replace(character, name=path.name)
    rate = clip.motion.fps / scene_fps(bpy.context.scene)
    return replace(
        clip,
        motion=replace(clip.motion, fps=exact_rate(clip.motion.fps)),
        name=clip_name(clip.name, armature.name, path),
        character=next(each for each in characters.values() if each.skeleton is clip.character.skeleton),
        markers=tuple((name, start + (frame - frames[0]) * rate) for name, frame in clip.markers),
        frames=start + np.arange(len(frames), dtype=float),
        warnings=(*clip.warnings, *cast.warnings(armature), *_warnings(path, 0 if action else len(performers) - 1)),
        properties=properties,
    )


def _warnings(path: Path, other_actions: int) -> Iterator[str]:
    if other_actions > 0:
        yield more_actions(path.name, other_actions)
    drivers = [
        curve.driver for thing in bpy.data.objects if thing.animation_data for curve in thing.animation_data.drivers
    ]
    if any(driver.type == "SCRIPTED" and not driver.is_simple_expression and not driver.is_valid for driver in drivers):
        yield f"'{path.name}' has drivers that need its scripts, which were not run: bake what they move."


def last_line(error: Exception | str) -> str:
    """The gist of what one of Blender's operators reported, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").strip().rstrip(".") if lines else "no reason given"
