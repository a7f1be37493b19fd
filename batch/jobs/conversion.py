"""A target in Blender, for an output that is not its own file with an animation added."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...character import Character, Clip, Motion
from ...editing.result import Edit
from ...formats.animation import Animation
from ...formats.clips import load_character
from ...formats.kinds import kind_of
from ...formats.options import ReadOptions, WriteOptions
from ...geometry.vectors import Floats
from ...retarget.progress import complete
from ...retarget.result import Result
from ...scene.edits import key_edit
from ...scene.expressions import store_expressions
from ...scene.files import opening, saving
from ...scene.files.clips.takes import SceneTake, blocks_of, playing_now, stop
from ...scene.files.export.contents import note_import
from ...scene.files.export.members import mark_props
from ...scene.files.used_files import used_files
from ...scene.keying import key_result
from ...scene.read.characters import read_character
from ...scene.read.timing import set_scene_fps
from ...scene.write.keys import write_action
from ...scene.write.props import add_props, key_props
from ...scene.write.rigs.bones import add_root_bone
from ...scene.write.rigs.characters import add_armature_and_skin
from ...scene.write.rigs.loose_vertices import binding_loose_vertices
from ...scene.write.travel import at_home


def open_alone(
    path: Path, at_first_key: bool, options: ReadOptions, with_props: bool = False
) -> tuple[Character, bpy.types.Object, list[str]]:
    """Replace the scene by the file's character at rest. If keys carry it, it may stand where they start.

    Returns it with its armature, and the other files that Blender read for it.
    """
    armature, warnings = opening.open_body(path, options)
    used = used_files(path)
    if with_props:
        mark_props(armature)
    with at_home(armature, any_keys=True) if at_first_key else nullcontext():
        armature = saving.keep_only(armature, path.stem)
    if kind_of(path).load:  # the importer drops a VRM's expressions
        store_expressions(armature, load_character(path, options).face.expressions)
    character = _character(armature, path)
    if character.skin and character.skin.unweighted:
        with binding_loose_vertices(armature) as told:
            note_import([], told)
            character = _character(armature, path)
    return replace(character, warnings=warnings), armature, used


def build_alone(character: Character, path: Path) -> tuple[Character, bpy.types.Object]:
    """Replace the scene by a character that no importer can make. Returns it as Blender has it, and its armature."""
    opening.empty_scene()
    armature = add_armature_and_skin(character, path.stem)
    built = _character(armature, path)
    return replace(built, origin_height=character.origin_height, file_roles=character.file_roles), armature


def open_with_actions(path: Path, options: ReadOptions) -> tuple[Character, list[str]]:
    cast = opening.open_cast(path, options)
    warnings = cast.warnings(cast.main)
    return replace(_character(cast.main, path), warnings=warnings), list(cast.performers())


def with_root_bone(armature: bpy.types.Object, path: Path, place: Floats) -> Character:
    add_root_bone(armature, place)
    return _character(armature, path)


def _character(armature: bpy.types.Object, path: Path) -> Character:
    return replace(read_character(bpy.context, armature), name=path.name)


def convert_results(
    armature: bpy.types.Object,
    character: Character,
    clips: Sequence[Clip],
    results: Sequence[Result],
    output: Path,
    options: WriteOptions,
) -> list[str]:
    """Returns the warnings, without those that the clips and the results have already."""
    add_props(armature, results)
    kept, blocks = saving.stashed_takes(armature, options), blocks_of(armature)
    set_scene_fps(bpy.context.scene, clips[0].motion.fps)
    takes, warnings = [], []
    for clip, result in zip(clips, results, strict=True):
        outcome = key_result(armature, character, clip, result, clip.name)
        warnings += [each for each in outcome.warnings if each not in (*clip.warnings, *result.warnings)]
        stop(bindings := playing_now(blocks))
        takes.append(SceneTake(clip.name, bindings, clip.frames, clip.motion.fps))
    return [*dict.fromkeys(warnings), *saving.save_takes(armature, takes, kept, output, options)]


def convert_edit(
    armature: bpy.types.Object,
    character: Character,
    clips: Sequence[Clip],
    edit: Edit,
    animation: Animation,
    output: Path,
) -> list[str]:
    set_scene_fps(bpy.context.scene, edit.motion.fps)
    home = np.array(armature.matrix_world)
    edited = complete(key_edit(bpy.context, armature, character, clips, edit, animation.name, animation.properties))
    key_props(armature, character, animation, edited.frames, home)
    return [*edited.warnings, *saving.save_character(armature, output, animation.name)]


def convert_at_rest(armature: bpy.types.Object, character: Character, output: Path) -> list[str]:
    """With one clip, of its rest pose. Returns the warnings."""
    skeleton = character.skeleton
    write_action(armature, Motion(skeleton.positions[None], skeleton.rotations[None], 1), np.zeros(1), "Rest")
    return saving.save_character(armature, output)
