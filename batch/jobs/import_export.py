"""The jobs that need Blender: reading an input into scratch files, and writing a result in one of Blender's formats."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...character import Character
from ...character.anatomy import Anatomy, find_anatomy
from ...character.bone_maps.files import OwnMap, read_map_file
from ...character.bone_maps.matching import load_map
from ...character.clip import Clip
from ...character.reference.rest_pose import with_usable_rest
from ...character.roles.biped import find_roles
from ...retarget.request import Mode
from ...scene.bone_maps import store_map
from ...scene.files import blend, opening, saving
from ...scene.files.used_files import used_files
from ...scene.files.worker.failures import reason
from ...scene.keying import key_result
from ...scene.read import actions
from ...scene.read.characters import read_character
from ...scene.read.timing import set_scene_fps
from ..output import npz
from ..output.names import folded, free_name
from .scratch_files import load, new_path, save


def read_target(path: Path, folder: Path, bone_map: Path | None, as_arrays: bool, mode: str) -> dict[str, Any]:
    """Unless the results are arrays, its scene is kept as a `.blend`, so that no export has to import it again."""
    armature = opening.open_character(path)
    used = used_files(path)
    armature = saving.keep_only(armature)
    character = replace(read_character(bpy.context, armature), name=path.name)
    if bone_map:
        character = replace(character, bone_map=load_map(bone_map, character, False))
        store_map(armature, character.bone_map)
    files = _saved(character, _anatomy(character, mode), folder, bone_map, as_arrays)
    if not as_arrays:
        files |= {"scene": new_path(folder, ".blend"), "armature": armature.name}
        blend.export_file(armature, files["scene"])
    return files | {"used": used}


def read_source(
    path: Path, folder: Path, bone_map: Path | None, as_arrays: bool, mode: str, pattern: str
) -> dict[str, Any]:
    """The files that it `used`, and its `clips`: each one's `key` and `name`, and its scratch files or its `error`."""
    folder.mkdir()
    clips = []
    taken: set[str] = set()
    bodies: dict[Character, tuple[Anatomy, dict[str, Any]]] = {}
    for unread in opening.list_clips(path):
        # It is named before the filter, which must not change its name.
        key = unread.action and free_name(unread.name, unread.action, taken)
        taken.add(folded(key))
        if unread.action and not actions.fitting([unread.action], pattern):
            continue
        try:
            clip = unread.read()
            if clip.character not in bodies:
                character = _corrected(clip, bone_map)
                anatomy = _anatomy(with_usable_rest(character, clip.motion), mode)
                bodies[clip.character] = anatomy, _saved(character, anatomy, folder, bone_map, as_arrays)
            clips.append({"key": key} | _source_clip(clip, *bodies[clip.character], folder, as_arrays))
        except Exception as error:
            clips.append({"key": key, "name": unread.name, "error": reason(error)})
    return {"clips": clips, "used": used_files(path)}


def _corrected(clip: Clip, bone_map: Path | None) -> Character:
    if not bone_map:
        return clip.character
    return replace(clip.character, bone_map=load_map(bone_map, with_usable_rest(clip.character, clip.motion), True))


def _anatomy(character: Character, mode: str) -> Anatomy:
    if mode == Mode.RIG:
        find_roles(character)  # what is no biped is refused once, not for each pair
    return find_anatomy(character)


def _saved(
    character: Character, anatomy: Anatomy, folder: Path, bone_map: Path | None, as_arrays: bool
) -> dict[str, Any]:
    files: dict[str, Any] = {"pickle": save(character, new_path(folder)), "mappers": None}
    if bone_map and isinstance(content := read_map_file(bone_map), OwnMap) and content.mappers is not None:
        files["mappers"] = content.mappers, bone_map.name
    if as_arrays:
        files["arrays"] = new_path(folder, ".npz")
        npz.write_character(files["arrays"], anatomy)
    return files


def _source_clip(clip: Clip, anatomy: Anatomy, body: dict[str, Any], folder: Path, as_arrays: bool) -> dict[str, Any]:
    # Without its character, which the file's clips share.
    fields = {name: value for name, value in vars(clip).items() if name != "character"}
    files = {"pickle": save(fields, new_path(folder))}
    if as_arrays:
        files["arrays"] = new_path(folder, ".npz")
        npz.write_source(files["arrays"], anatomy, clip.motion, clip.frames)
    return {"name": clip.name, "frames": len(clip.motion), "body": body, "blender": bpy.app.version_string} | files


def write_result(
    fields: Path, source: Path, target: Path, solved: Path, scene: Path, output: Path, armature: str
) -> list[str]:
    """Returns the warnings."""
    clip = Clip(character=load(source), **load(fields))
    blend.import_file(scene)
    thing = bpy.context.scene.objects[armature]
    set_scene_fps(bpy.context.scene, clip.motion.fps)
    outcome = key_result(thing, load(target), clip, load(solved), clip.name)
    return [*outcome.warnings, *saving.save_character(thing, output)]
