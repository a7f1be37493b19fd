"""The jobs that need Blender: reading an input into parcels, and writing a result in one of Blender's formats."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...character import Character
from ...character.build import Build, find_build
from ...character.map_files import Own, read_map_file
from ...character.map_matching import load_map
from ...character.rest import with_usable_rest
from ...character.roles import find_roles
from ...scene import actions, export, files
from ...scene.bone_maps import store_map
from ...scene.characters import Clip, read_character
from ...scene.runs import key_result
from ...scene.timing import set_scene_fps
from . import npz
from .failures import reason
from .names import folded, free_name
from .parcels import new_path, pack, unpack


def read_target(path: Path, folder: Path, bone_map: Path | None, as_arrays: bool, mode: str) -> dict[str, Any]:
    """Unless the results are arrays, its scene is kept as a `.blend`, so that no export has to import it again."""
    armature = export.keep_only(files.open_character(path))
    character = replace(read_character(bpy.context, armature), name=path.name)
    if bone_map:
        character = replace(character, bone_map=load_map(bone_map, character, False))
        store_map(armature, character.bone_map)
    parcels = _packed(character, _build(character, mode), folder, bone_map, as_arrays)
    if not as_arrays:
        parcels |= {"scene": new_path(folder, ".blend"), "armature": armature.name}
        export.SAVERS[".blend"](armature, str(parcels["scene"]))
    return parcels


def read_source(
    path: Path, folder: Path, bone_map: Path | None, as_arrays: bool, mode: str, pattern: str
) -> list[dict[str, Any]]:
    """Each clip's `key` and `name`, and either its parcels or its `error`."""
    folder.mkdir()
    clips = []
    taken: set[str] = set()
    bodies: dict[Character, tuple[Build, dict[str, Any]]] = {}
    for take in files.open_takes(path):
        key = take.action and free_name(take.name, take.action, taken)  # before the filter, which must not change it
        taken.add(folded(key))
        if take.action and not actions.fitting([take.action], pattern):
            continue
        try:
            clip = take.read()
            if clip.character not in bodies:
                character = _corrected(clip, bone_map)
                build = _build(with_usable_rest(character, clip.motion), mode)
                bodies[clip.character] = build, _packed(character, build, folder, bone_map, as_arrays)
            clips.append({"key": key} | _source_clip(clip, *bodies[clip.character], folder, as_arrays))
        except Exception as error:
            clips.append({"key": key, "name": take.name, "error": reason(error)})
    return clips


def _corrected(clip: Clip, bone_map: Path | None) -> Character:
    if not bone_map:
        return clip.character
    return replace(clip.character, bone_map=load_map(bone_map, with_usable_rest(clip.character, clip.motion), True))


def _build(character: Character, mode: str) -> Build:
    if mode == "rig":
        find_roles(character)  # what is no biped is refused once, not for each pair
    return find_build(character)


def _packed(character: Character, build: Build, folder: Path, bone_map: Path | None, as_arrays: bool) -> dict[str, Any]:
    parcels: dict[str, Any] = {"parcel": pack(character, new_path(folder)), "mappers": None}
    if bone_map and isinstance(content := read_map_file(bone_map), Own) and content.mappers is not None:
        parcels["mappers"] = content.mappers, bone_map.name
    if as_arrays:
        parcels["arrays"] = new_path(folder, ".npz")
        npz.write_character(parcels["arrays"], build)
    return parcels


def _source_clip(clip: Clip, build: Build, body: dict[str, Any], folder: Path, as_arrays: bool) -> dict[str, Any]:
    # Not the clip itself: its class needs Blender, and its character is shared.
    fields = {name: value for name, value in vars(clip).items() if name != "character"}
    parcels = {"parcel": pack(fields, new_path(folder))}
    if as_arrays:
        parcels["arrays"] = new_path(folder, ".npz")
        npz.write_source(parcels["arrays"], build, clip.motion, clip.frames)
    return {"name": clip.name, "frames": len(clip.motion), "body": body, "blender": bpy.app.version_string} | parcels


def write_result(
    fields: Path, source: Path, target: Path, solved: Path, scene: Path, output: Path, armature: str
) -> list[str]:
    """Returns the warnings."""
    clip = Clip(character=unpack(source), **unpack(fields))
    files.OPENERS[".blend"](scene)
    thing = bpy.context.scene.objects[armature]
    set_scene_fps(bpy.context.scene, clip.motion.fps)
    outcome = key_result(thing, unpack(target), clip, unpack(solved), clip.name)
    warnings = [*outcome.warnings, *export.losses(thing, output)]
    export.save_character(thing, output)
    return warnings
