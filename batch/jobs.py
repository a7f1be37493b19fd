"""One retarget, from files to a file."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import bpy

from ..character import RetargetError
from ..character.map_files import read_map_file
from ..character.map_matching import load_map
from ..character.rest import with_usable_rest
from ..retarget import Options
from ..retarget.mappers import Mapper
from ..retarget.mappers.files import load_mappers
from ..retarget.report import report_as_json
from ..scene import export, files
from ..scene.bone_maps import store_map
from ..scene.characters import Clip, read_character
from ..scene.retargeting import apply_clip
from ..scene.runs import Mapping
from ..scene.timing import set_scene_fps


def retarget_file(
    source: Path,
    target: Path,
    output: Path,
    action: str | None,
    options: Options,
    report: Path | None,
    maps: tuple[Path | None, Path | None] = (None, None),
    bones_only: bool = False,
) -> str:
    """Replaces the open scene. Returns what to tell the user."""
    _check_paths([source, target], output, report)
    if report and report.exists() and any(path.exists() and report.samefile(path) for path in filter(None, maps)):
        raise RetargetError(f"'{report}' is one of the bone maps, and would be lost: write the report elsewhere.")
    for path in filter(None, maps):
        read_map_file(path)  # a slip in a map is told before the wait
    clip = files.open_clip(source, action)
    armature = export.keep_only(files.open_character(target))
    set_scene_fps(bpy.context.scene, clip.motion.fps)
    clip, mappers = _with_maps(clip, armature, target.name, *maps) if any(maps) else (clip, None)
    outcome = apply_clip(bpy.context, clip, armature, clip.name, options, target.name, Mapping(bones_only, mappers))

    warnings = [*outcome.warnings, *export.losses(armature, output)]
    with export.whole_or_not_at_all(report) if report else nullcontext() as draft:
        if draft:
            about = {"source": str(source), "action": clip.name, "target": str(target), "warnings": warnings}
            draft.write_text(json.dumps(report_as_json(outcome.report) | about, indent=2) + "\n", encoding="utf-8")
        export.save_character(armature, output)

    lines = [f"Wrote '{clip.name}' to {output}: {len(clip.motion)} frames at {clip.motion.fps:g} a second."]
    lines += [f"  {measure}" for measure in outcome.report.values()]
    return "\n".join(lines + [f"Warning: {warning}" for warning in warnings])


def _with_maps(
    clip: Clip, armature: bpy.types.Object, name: str, source_map: Path | None, target_map: Path | None
) -> tuple[Clip, list[Mapper] | None]:
    """The clip with its corrections, and any mappers.

    The target's are kept on its armature, and so in a .blend that is written.
    """
    source = with_usable_rest(clip.character, clip.motion)
    target = replace(read_character(bpy.context, armature), name=name)
    if target_map:
        target = replace(target, bone_map=load_map(target_map, target, False, source))
        store_map(armature, target.bone_map)
    if source_map:
        clip = replace(clip, character=replace(clip.character, bone_map=load_map(source_map, source, True, target)))
    listed = (load_mappers(path, source, target) for path in (target_map, source_map) if path)
    return clip, next((mappers for mappers in listed if mappers is not None), None)


def _check_paths(inputs: list[Path], output: Path, report: Path | None) -> None:
    for path in inputs:
        files.check_readable(path)
    export.check_writable(output)
    if report and (report.suffix.lower() != ".json" or report.is_dir()):
        raise RetargetError(f"'{report}' cannot take the report: name a .json file.")
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise RetargetError(f"'{output}' is one of the inputs, and would be lost: write to another file.")
