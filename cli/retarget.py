"""`rigspace retarget`: one clip, or a whole set, on one character."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..batch.jobs.common import WrittenSet
from ..formats.kinds import READABLE, TARGET_KINDS, WRITABLE, listed
from ..formats.robots.kinds import ROBOT_KINDS, TRAJECTORY_KINDS, is_robot
from ..retarget.request import Mode
from ..retarget.sets.parallel import usable_cores
from . import console, flags, robots


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(commands, "retarget", "put clips on a character", "walk.bvh hero.fbx -o hero_walk.glb")
    command.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help=f"the clips: {listed(READABLE)}")
    about = f"the character: {listed(TARGET_KINDS)}; or a robot: {listed(ROBOT_KINDS)}"
    command.add_argument("target", type=Path, metavar="TARGET", help=about)
    flags.add_output(command, f"{listed(WRITABLE)}; for a robot, {listed(TRAJECTORY_KINDS)}")
    which = command.add_mutually_exclusive_group()
    about = "the source's action to take, by its name or a part of it; repeat it for more"
    which.add_argument("--action", action="append", default=[], metavar="NAME", help=about)
    which.add_argument("--all-actions", action="store_true", help="take every action of every source")
    command.add_argument("--report", type=Path, metavar="FILE.json", help="also write the quality report to this file")
    flags.add_pins(command)
    flags.add_options(command)
    flags.add_writing(command)
    flags.add_reading(command)
    robots.add_flags(command)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    robots.check_flags(arguments, [arguments.target])
    options, scenery = flags.options_from(arguments), flags.scenery_from(arguments)
    with console.progress_line("Watching") as watched, console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.retarget import RetargetJob, retarget_files

        job = RetargetJob(
            sources=arguments.sources,
            target=arguments.target,
            output=arguments.output,
            actions=arguments.action,
            all_actions=arguments.all_actions,
            options=options,
            mode=Mode(arguments.mode),
            pins=flags.pins_from(arguments),
            scenery=scenery,
            source_map=arguments.source_map,
            target_map=arguments.target_map,
            source_reading=flags.source_reading_from(arguments),
            target_reading=flags.target_reading_from(arguments),
            writing=flags.writing_from(arguments),
            report=arguments.report,
            cores=usable_cores(),
        )
        if is_robot(job.target):
            from ..batch.jobs.robots.retarget import retarget_to_robot

            written = retarget_to_robot(job, watched)
        else:
            written = retarget_files(job, watched)
    if job.is_set:
        _print_set(written, arguments.output)
    else:
        [clip] = written.clips
        console.print_written(replace(clip, warnings=clip.warnings + written.warnings), arguments.output)
    return 0


def _print_set(written: WrittenSet, path: Path) -> None:
    """A line for each clip, with the figures that are flagged. A warning that all clips share is said once."""
    print(f"Wrote {len(written.clips)} clip{'s' * (len(written.clips) > 1)} to {path}:")
    shared = [each for each in written.clips[0].warnings if all(each in clip.warnings for clip in written.clips)]
    for clip, report in zip(written.clips, written.reports, strict=True):
        print(f"  '{clip.name}': {clip.frames} frame{'s' * (clip.frames > 1)} at {clip.fps:g} a second.")
        for repair in clip.repairs:
            print(f"    {repair['text']}")
        for measure in (each for each in report.values() if each.flagged):
            print(f"    {measure}")
        for warning in (each for each in clip.warnings if each not in shared):
            print(f"    Warning: {warning}")
    for warning in shared + written.warnings:
        print(f"Warning: {warning}")
