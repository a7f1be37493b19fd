"""Writing one character, with any number of clips, to a file of any supported kind."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import bpy

from ...character import RetargetError
from ...character.names import distinct_names
from ...formats.animation import names_beside
from ...formats.atomic import atomic_write
from ...formats.contents import told_apart
from ...formats.kinds import kind_of
from ...formats.options import WRITE_DEFAULTS, WriteOptions
from ..read.actions import put_at_rest
from ..read.imported_actions import whole_name
from ..read.playing.playback import refresh
from .clips.finding import mechanism_actions, name_of_clip, own_clips
from .clips.library import arrange_takes
from .clips.stash import stash, unstash
from .clips.takes import Binding, SceneTake, blocks_of, play, playing_now, relax_shape_keys, stop, take_of
from .converting import write_skeleton, write_with_meshes
from .export import contents, privacy
from .export.contents import Feature, Item
from .export.members import GEOMETRY, followers, needed_by
from .families import blend
from .opening import last_line


def keep_only(armature: bpy.types.Object, file_stem: str = "") -> bpy.types.Object:
    """Reduce the scene to this character at rest. Its own clips are stashed, in case they are to be written too.

    Returns the armature, which is a local one if it was linked. A clip with no telling name gets `file_stem`.
    """
    armature = made_local(armature)
    clips = own_clips(armature)
    wanted = [name_of_clip(action, armature, file_stem) for action in clips]
    names = distinct_names(told_apart(list(map(whole_name, clips)), wanted))
    isolate(armature, [each for bindings in clips.values() for each in bindings])
    for name, bindings in zip(names, clips.values(), strict=True):
        stash(name, bindings)
    return armature


def isolate(armature: bpy.types.Object, spared: Sequence[Binding]) -> None:
    """Leave what the armature moves and what those things need, at rest, and of all actions only the `spared`."""
    refresh(bpy.context, armature)
    kept = needed_by(followers(armature))
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing not in kept])
    blocks = [*bpy.data.user_map(), *blocks_of(armature)]
    blocks = [block for block in dict.fromkeys(blocks) if getattr(block, "animation_data", None)]
    for block in blocks:
        block.animation_data.use_tweak_mode = False
    relax_shape_keys(playing_now(blocks))
    for data in (block.animation_data for block in blocks):
        data.action, data.action_influence, data.action_blend_type = None, 1, "REPLACE"
        for track in list(data.nla_tracks):
            track.is_solo = False
            data.nla_tracks.remove(track)
    needed = mechanism_actions() | {each.action for each in spared}
    bpy.data.batch_remove([action for action in bpy.data.actions if action not in needed])
    armature.data.pose_position = "POSE"
    put_at_rest(armature)


def made_local(armature: bpy.types.Object) -> bpy.types.Object:
    if not bpy.data.libraries:
        return armature
    name = armature.name
    bpy.ops.object.make_local(type="ALL")
    return bpy.context.scene.objects[name]


def stashed_takes(armature: bpy.types.Object, options: WriteOptions) -> list[SceneTake]:
    """Those of the clips that `keep_only` stashed which are to be written. Ask before the scene's rate changes."""
    clips = unstash(blocks_of(armature))
    return [take_of(*clip).at_rate(options.fps) for clip in clips.items()] if options.keep_clips else []


def save_character(armature: bpy.types.Object, path: Path, name: str = "") -> list[str]:
    """`save_takes` for the one clip that the character plays, under this name or that of its action."""
    armature = made_local(armature)
    blocks = blocks_of(armature)
    unstash(blocks)
    stop(bindings := playing_now(blocks))
    try:
        return save_takes(armature, [take_of(name or bindings[0].action.name, bindings)], [], path)
    finally:
        play(bindings)


def save_takes(
    armature: bpy.types.Object,
    takes: Sequence[SceneTake],
    kept: Sequence[SceneTake],
    path: Path,
    options: WriteOptions = WRITE_DEFAULTS,
    file_per_clip: bool = False,
) -> list[str]:
    """Write the character with these clips and its own `kept` ones, none of which is playing.

    Returns warnings of what the files lack. Each appears whole or not at all. The scene is changed by it.
    """
    kind = kind_of(path)
    imported, warnings = contents.take_import_note()
    names, renamed = names_beside([take.name for take in kept], [take.name for take in takes])
    kept = [replace(take, name=name) for take, name in zip(kept, names, strict=True)]
    files = files_for(path, [*takes, *kept], options) if file_per_clip else [path]
    privacy.shorten_paths_in_properties()
    try:
        with ExitStack() as stack:
            drafts = [stack.enter_context(atomic_write(file)) for file in files]
            if kind.is_scene:
                warnings += arrange_takes(takes, kept, options) if takes else []
                warnings += _save_scene(armature, imported, drafts[0], path, options)
            elif kind.has_meshes:
                warnings += write_with_meshes(armature, [*takes, *kept], imported, drafts, path, options, file_per_clip)
            else:
                warnings += write_skeleton(armature, [*takes, *kept], drafts, options)
    except RuntimeError as error:
        raise RetargetError(
            f"Blender could not write '{path.name}' ({last_line(error)}): check that the disk has room, or try "
            "another kind."
        ) from error
    return list(dict.fromkeys(renamed + warnings))


def files_for(path: Path, takes: Sequence[SceneTake], options: WriteOptions) -> list[Path]:
    """With a file for each clip: the character's, if meshes are written, and then those of the clips."""
    has_character = kind_of(path).is_scene or (kind_of(path).has_meshes and not options.animation_only)
    return ([path] if has_character else []) + files_of_clips(path, [take.name for take in takes])


def files_of_clips(path: Path, clips: Iterable[str]) -> list[Path]:
    """NAME@CLIP, as Unity has it. A .blend is never split."""
    files = {}
    for clip in [] if kind_of(path).is_scene else clips:
        plain = re.sub(r"[^\w.-]+", "_", clip)
        name = next(each for each in chain([plain], (f"{plain}_{i}" for i in count(2))) if each.casefold() not in files)
        files[name.casefold()] = path.with_stem(f"{path.stem}@{name}")
    return list(files.values())


def _save_scene(
    armature: bpy.types.Object, imported: set[Item], draft: Path, path: Path, options: WriteOptions
) -> list[str]:
    if options.animation_only:
        needed = needed_by([armature])
        bpy.data.batch_remove([each for each in bpy.data.objects if each.type in GEOMETRY and each not in needed])
    privacy.keep_one_scene()
    outside = privacy.pack_files(path.absolute().parent)
    blend.export_file(armature, draft)
    blend.keep_backup(path)
    # The importer has made nodes of what material extensions say.
    lost = {item for item in imported if item.feature != Feature.MATERIAL_EXTENSION}
    return contents.loss_warnings(lost | outside, path)
