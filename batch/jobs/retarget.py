"""One retarget, from files to a file."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy

from ...character import Character, RetargetError, limits
from ...character.bone_maps.files import read_map_file
from ...character.bone_maps.matching import load_map
from ...character.clip import Clip
from ...character.reference.rest_pose import with_usable_rest
from ...formats.atomic import atomic_write
from ...retarget import Options
from ...retarget.mappers import Mapper
from ...retarget.mappers.files import load_mappers
from ...retarget.pipeline import solve
from ...retarget.progress import complete
from ...retarget.quality.report import report_as_json
from ...retarget.request import Mode, Request
from ...scene.bone_maps import store_map
from ...scene.files import opening, saving
from ...scene.keying import key_result
from ...scene.pins import ScenePin, pins_on
from ...scene.read.characters import read_character
from ...scene.read.timing import set_scene_fps
from .common import WrittenClip, check_paths


@dataclass(frozen=True, kw_only=True)
class RetargetJob:
    source: Path
    target: Path
    output: Path
    action: str | None = None
    options: Options = field(default_factory=Options)
    mode: Mode = Mode.RIG
    pins: Sequence[ScenePin] = ()
    source_map: Path | None = None
    target_map: Path | None = None
    report: Path | None = None


def retarget_file(job: RetargetJob) -> WrittenClip:
    """Replaces the open scene."""
    _check(job)
    clip = opening.open_clip(job.source, job.action)
    armature = saving.keep_only(opening.open_character(job.target))
    set_scene_fps(bpy.context.scene, clip.motion.fps)
    target = replace(read_character(bpy.context, armature), name=job.target.name)
    limits.check_frames(clip.character.name, len(clip.motion), len(target.skeleton))
    clip, target, mappers = _with_maps(job, clip, target)
    if job.target_map:  # it stays on the armature, and so in a .blend that is written
        store_map(armature, target.bone_map)
    pins = pins_on(bpy.context, job.pins, clip.frames)
    result = complete(solve(Request(clip.character, clip.motion, target, job.options, job.mode, mappers, pins), {}))
    outcome = key_result(armature, target, clip, result, clip.name)
    with atomic_write(job.report) if job.report else nullcontext() as draft:
        warnings = [*outcome.warnings, *saving.save_character(armature, job.output)]
        if draft:
            about = {"source": str(job.source), "action": clip.name, "target": str(job.target), "warnings": warnings}
            draft.write_text(json.dumps(report_as_json(outcome.report) | about, indent=2) + "\n", encoding="utf-8")
    return WrittenClip(clip.name, len(clip.motion), clip.motion.fps, list(map(str, outcome.report.values())), warnings)


def _check(job: RetargetJob) -> None:
    """What can be told before the wait."""
    check_paths([job.source, job.target], job.output, job.report)
    for path in filter(None, (job.source_map, job.target_map)):
        if job.report and job.report.exists() and path.exists() and job.report.samefile(path):
            raise RetargetError(
                f"'{job.report}' is one of the bone maps, and would be lost: write the report elsewhere."
            )
        read_map_file(path)


def _with_maps(job: RetargetJob, clip: Clip, target: Character) -> tuple[Clip, Character, list[Mapper] | None]:
    """Both with their corrections, and any mappers: those of the target's map, else of the source's."""
    if not (job.source_map or job.target_map):
        return clip, target, None
    source = with_usable_rest(clip.character, clip.motion)
    if job.target_map:
        target = replace(target, bone_map=load_map(job.target_map, target, False, source))
    if job.source_map:
        corrected = replace(clip.character, bone_map=load_map(job.source_map, source, True, target))
        clip = replace(clip, character=corrected)
    listed = (load_mappers(path, source, target) for path in (job.target_map, job.source_map) if path)
    return clip, target, next((mappers for mappers in listed if mappers is not None), None)
