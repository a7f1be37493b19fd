"""One retarget onto a robot, from files to a file."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....character import Clip, RetargetError
from ....character.bone_maps.matching import load_map
from ....character.reference.rest_pose import with_usable_rest
from ....formats.atomic import atomic_write
from ....formats.preparing import is_slow, prepare_sources
from ....retarget.pairing import FitCache
from ....retarget.progress import Task, complete
from ....retarget.quality.report import report_as_json, set_report_as_json
from ....retarget.repair.changes import sentences
from ....retarget.robots.pipeline import RobotResult
from ....retarget.sets.clip_set import naming_clip
from ..clip_choice import chosen_clips
from ..commands.retarget import RetargetJob
from ..common import WrittenClip, WrittenSet
from .common import check_settings, check_trajectory_kind, open_robot, solve_on_robot, write_trajectories
from .review import limit_notes, robot_facts


def retarget_to_robot(job: RetargetJob, watched: Callable[[Task[None]], Task[None]]) -> WrittenSet:
    """It may replace the open scene. The reading of videos is `watched`."""
    _check(job)
    fitted, fits = open_robot(job.target, job.target_reading, job.target_map), FitCache()
    if any(map(is_slow, job.sources)):
        complete(watched(prepare_sources(job.sources, job.source_reading)))
    chosen = chosen_clips(job.sources, job.actions, job.all_actions, job.source_reading)
    check_trajectory_kind(job.output.suffix, len(chosen), job.writing)
    results = {}
    for _, clip in chosen:
        with naming_clip(clip.name if job.is_set else None):
            results[clip.name] = solve_on_robot(
                _corrected(clip, job.source_map), fitted, job.options, job.writing, fits
            )
    clips = [_written_clip(job, clip, results[clip.name]) for _, clip in chosen]
    written = WrittenSet(clips, [result.report() for result in results.values()], [*fitted.robot.warnings])
    with atomic_write(job.report) if job.report else nullcontext() as draft:
        _write(results, job.output)
        if draft:
            report = _report(job, [path for path, _ in chosen], written, list(results.values()))
            draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return written


def _check(job: RetargetJob) -> None:
    """What can be told before the wait."""
    check_settings(job.mode, bool(job.scenery.paths))
    check_trajectory_kind(job.output.suffix, len(job.sources), job.writing)
    if job.pins:
        raise RetargetError("Pins do not work on a robot: pin the clip first, with `rigspace edit adjust`.")
    if job.report and job.report.suffix.lower() != ".json":
        raise RetargetError(f"'{job.report}' cannot take the report: name a .json file.")
    inputs = [path for path in (*job.sources, job.target, job.source_map, job.target_map) if path and path.exists()]
    for output in filter(None, (job.output, job.report)):
        if output.is_dir():
            raise RetargetError(f"'{output}' is a folder: name a file to write.")
        if output.exists() and any(map(output.samefile, inputs)):
            raise RetargetError(f"'{output}' is one of the inputs, and would be lost: write to another file.")


def _corrected(clip: Clip, bone_map: Path | None) -> Clip:
    if not bone_map:
        return clip
    corrections = load_map(bone_map, with_usable_rest(clip.character, clip.motion), True)
    return replace(clip, character=replace(clip.character, bone_map=corrections))


def _write(results: dict[str, RobotResult], output: Path) -> None:
    with atomic_write(output) as draft:
        if draft.suffix != ".blend":
            return write_trajectories(results, draft)
        from ....scene.files.families.blend import keep_backup
        from .in_blender import robot_as_blend

        write_trajectories(results, glb := draft.with_suffix(".glb"))
        robot_as_blend(glb, draft, next(iter(results.values())).trajectory.fps)
        keep_backup(output)


def _written_clip(job: RetargetJob, clip: Clip, result: RobotResult) -> WrittenClip:
    repairs, frames = result.stand_in.repairs, result.retargeted_rows
    notes = [*(sentences(repairs, frames) if job.options.repair else []), *map(str, result.report().values())]
    return WrittenClip(
        clip.name,
        len(result.trajectory),
        result.trajectory.fps,
        notes + limit_notes(result),
        [*clip.warnings, *result.warnings],
        [change.as_json(frames) for change in repairs],
    )


def _report(job: RetargetJob, paths: list[Path], written: WrittenSet, results: list[RobotResult]) -> dict[str, Any]:
    shared = [] if job.is_set else written.warnings
    reports = [
        report_as_json(report)
        | {"source": str(path), "action": clip.name, "target": str(job.target), "warnings": clip.warnings + shared}
        | {"repairs": clip.repairs, **robot_facts(result), "limits": [each._asdict() for each in result.saturations]}
        for path, clip, report, result in zip(paths, written.clips, written.reports, results, strict=True)
    ]
    return set_report_as_json(reports, written.warnings) if job.is_set else reports[0]
