"""A batch's jobs on the user's files: reading an input into scratch files, and writing solved pairs.

Blender is loaded only for the files that need it.
"""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...character import Character
from ...character.anatomy import Anatomy, find_anatomy
from ...character.bone_maps.files import OwnMap, read_map_file
from ...character.bone_maps.matching import load_map
from ...character.clip import Clip
from ...character.reference.rest_pose import with_usable_rest
from ...character.roles.biped import find_roles
from ...editing.resampling import renumbered, resampled
from ...formats.clips import load_character
from ...formats.contents import fitting
from ...formats.gltf.output.writing import add_gltf_animations
from ...formats.kinds import kind_of
from ...formats.options import ReadOptions, WriteOptions
from ...retarget.request import Mode
from ...retarget.root_motion.modes import AS_AUTHORED
from ...retarget.seams.sets import make_clips_meet
from ...scene.files.worker.failures import reason
from ..output import npz
from ..output.names import folded, free_name
from .delivery import list_source, write_results
from .read_settings import ReadSettings
from .review import Review, review
from .scenery import store_scenery as store_scenery
from .scratch_files import load, new_path, save
from .targets import ready_target

CONVERSION_ERROR = 1e-5  # of the skeleton's size


def read_target(path: Path, folder: Path, settings: ReadSettings, root: str = AS_AUTHORED) -> dict[str, Any]:
    """Beside its scratch files it has what results are written from, so that no job has to read it again.

    That is a `copy` which needs no other file, with the `warnings` of making it; or else its `scene`, for Blender.
    """
    kind, mode, bone_map = settings["kind"], settings["mode"], settings["bone_map"]
    as_arrays, writing = kind == "npz", WriteOptions(**settings["writing"])
    target, _ = ready_target(
        path, None if as_arrays else f".{kind}", ReadOptions(**settings["reading"]), Mode(mode), root, bone_map, folder
    )
    character = target.character
    files = _saved(character, _anatomy(character, mode), folder, bone_map, as_arrays)
    files |= {"path": target.path, "used": target.used, "copy": None, "scene": None, "warnings": [*character.warnings]}
    if as_arrays:
        return files
    if not target.armature:
        return files | {"copy": _whole_copy(target.path, folder, writing)}
    from ...scene.files.families import blend

    blend.export_file(target.armature, scene := new_path(folder, ".blend"))
    files["scene"] = scene, target.armature.name
    if kind == "glb" and not (kind_of(path).is_scene or writing.keep_clips):
        files |= _converted_once(target.armature, character, new_path(folder, ".glb"))
    return files


def _converted_once(armature: Any, character: Character, copy: Path) -> dict[str, Any]:
    """An imported character has no rig that a pose could drive, so its one GLB can take every clip."""
    from .conversion import convert_at_rest

    warnings = convert_at_rest(armature, character, copy)
    skeleton, written = character.skeleton, load_character(copy).skeleton
    if sorted(written.names) != sorted(skeleton.names):
        return {}
    miss = np.abs(written.positions[list(map(written.index, skeleton.names))] - skeleton.positions).max()
    return (
        {"copy": copy, "warnings": [*character.warnings, *warnings]}
        if miss < CONVERSION_ERROR * np.ptp(skeleton.positions)
        else {}
    )


def _whole_copy(path: Path, folder: Path, options: WriteOptions) -> Path:
    if not kind_of(path).side_files:
        return Path(shutil.copyfile(path, new_path(folder, path.suffix)))
    add_gltf_animations(path, [], copy := new_path(folder, ".glb"), WriteOptions(keep_clips=options.keep_clips))
    return copy


def read_source(path: Path, folder: Path, settings: ReadSettings, pattern: str) -> dict[str, Any]:
    """The files that it `used`, and its `clips`: each one's `key` and `name`, and its scratch files or its `error`."""
    folder.mkdir()
    mode, bone_map, fps = settings["mode"], settings["bone_map"], WriteOptions(**settings["writing"]).fps
    as_arrays, clips = settings["kind"] == "npz", list[dict[str, Any]]()
    taken: set[str] = set()
    bodies: dict[Character, tuple[Anatomy, dict[str, Any]]] = {}
    for unread in list_source(path, ReadOptions(**settings["reading"])):
        # It is named before the filter, which must not change its name.
        key = unread.action and free_name(unread.name, unread.action, taken)
        taken.add(folded(key))
        if unread.action and not fitting([unread.action], pattern):
            continue
        try:
            clip = unread.read()
            clip = resampled(clip, fps or clip.motion.fps)
            if clip.character not in bodies:
                character = _corrected(clip, bone_map)
                anatomy = _anatomy(with_usable_rest(character, clip.motion), mode)
                bodies[clip.character] = anatomy, _saved(character, anatomy, folder, bone_map, as_arrays)
            clips.append(
                {"key": key, "number": len(clips)} | _source_clip(clip, *bodies[clip.character], folder, as_arrays)
            )
        except Exception as error:
            clips.append({"key": key, "name": unread.name, "error": reason(error)})
    if kind_of(path).load:
        return {"clips": clips, "used": []}
    from ...scene.files.used_files import used_files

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
    return {"name": clip.name, "frames": len(clip.motion), "body": body} | files


def write_solved(
    file: Path,
    output: Path,
    solved: list[Path],
    names: list[str] | None,
    scene: tuple[Path, str] | None,
    writing: dict[str, Any],
) -> tuple[list[str], dict[int, Review]]:
    """The pairs of one target, whose `file` it is: as a set under these `names`, or else a single pair.

    `scene` has the target's armature of that name. Returns the warnings of writing, and by its number a new review of
    each pair that was changed to meet another.
    """

    def armature() -> Any:
        import bpy

        from ...scene.files.export.shading.studio import bakes_kept_in
        from ...scene.files.families import blend

        assert scene
        if names is None:  # the target's other pairs are written from the same scene
            stack.enter_context(bakes_kept_in(scene[0].with_suffix(".bakes")))
        blend.import_file(scene[0])
        return bpy.context.scene.objects[scene[1]]

    clips, requests, results = zip(*map(load, solved), strict=True)
    named = [replace(clip, name=name) for clip, name in zip(clips, names, strict=True)] if names else clips
    keyed, met = [renumbered(clip, names is not None) for clip in named], make_clips_meet(requests, results)
    with ExitStack() as stack:
        warnings = write_results(file, requests[0].target, keyed, met, output, WriteOptions(**writing), armature)
    return warnings, {i: review(clips[i], result) for i, result in enumerate(met) if result is not results[i]}
