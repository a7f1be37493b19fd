"""One retarget, from files to a file."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...character import Character, RetargetError, limits
from ...character.bone_maps.files import read_map_file
from ...character.bone_maps.matching import load_map
from ...character.clip import Clip
from ...character.reference.rest_pose import with_usable_rest
from ...formats.atomic import atomic_write
from ...retarget import Options
from ...retarget.mappers import Mapper
from ...retarget.mappers.files import load_mappers
from ...retarget.pins.on_frames import FramePin, pins_on
from ...retarget.pipeline import solve
from ...retarget.progress import complete
from ...retarget.quality.report import report_as_json
from ...retarget.request import Mode, Request
from .common import WrittenClip, check_paths
from .delivery import open_source, open_target, write_result


@dataclass(frozen=True, kw_only=True)
class RetargetJob:
    source: Path
    target: Path
    output: Path
    action: str | None = None
    options: Options = field(default_factory=Options)
    mode: Mode = Mode.RIG
    pins: Sequence[FramePin] = ()
    source_map: Path | None = None
    target_map: Path | None = None
    report: Path | None = None


def retarget_file(job: RetargetJob) -> WrittenClip:
    """It may replace the open scene."""
    _check(job)
    clip, opened = open_source(job.source, job.action), open_target(job.target, job.output.suffix)
    limits.check_frames(clip.character.name, len(clip.motion), len(opened.character.skeleton))
    clip, target, mappers = _with_maps(job, clip, opened.character)
    if job.target_map and opened.armature:  # it stays on the armature, and so in a .blend that is written
        from ...scene.bone_maps import store_map

        store_map(opened.armature, target.bone_map)
    pins = pins_on(job.pins, clip.frames)
    result = complete(solve(Request(clip.character, clip.motion, target, job.options, job.mode, mappers, pins), {}))
    report = result.report(clip.frames)
    with atomic_write(job.report) if job.report else nullcontext() as draft:
        warnings = write_result(job.target, target, clip, result, job.output, lambda: opened.armature)
        if draft:
            about = {"source": str(job.source), "action": clip.name, "target": str(job.target), "warnings": warnings}
            draft.write_text(json.dumps(report_as_json(report) | about, indent=2) + "\n", encoding="utf-8")
    return WrittenClip(clip.name, len(clip.motion), clip.motion.fps, list(map(str, report.values())), warnings)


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
