"""`rigspace batch`: every clip of a library on every character. It leaves Blender to its workers."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ..batch.inputs import Input, find_inputs
from ..batch.jobs.robots.targets import find_targets, format_for
from ..batch.output.folder import SET_ASIDE
from ..batch.plan import Order
from ..batch.progress import Progress, clock_time, printable
from ..batch.run import Resources, run_batch
from ..character.bone_maps.files import read_map_file
from ..formats.kinds import WRITABLE, kind_of
from ..retarget.sets.parallel import usable_cores
from . import flags, robots

FORMATS = (*(suffix.removeprefix(".") for suffix in WRITABLE), "npz", "csv")
TIMEOUT = 1200.0  # seconds


def add_to(commands: flags.Commands) -> None:
    batch = flags.add_command(
        commands, "batch", "put every clip on every character", "--sources mocap --targets cast -o out --format fbx"
    )
    for name, what in (("sources", "clips"), ("targets", "characters")):
        about = f"the {what}: folders, files or patterns"
        batch.add_argument(f"--{name}", nargs="+", action="extend", required=True, metavar="PATH", help=about)
    batch.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder to write")
    about = "the kind of file to write; by default glb, or csv if all the targets are robots"
    batch.add_argument("--format", type=str.lower, choices=FORMATS, help=about)
    about = "from a file with several actions, take only those whose names contain this; * matches any text"
    batch.add_argument("--action", default="", metavar="PATTERN", help=about)
    about = "how many jobs run at once on this machine; by default one for each core"
    batch.add_argument("--jobs", type=_count, default=usable_cores(), metavar="N", help=about)
    batch.add_argument("--scheduler", metavar="ADDRESS", help="solve on this Dask cluster")
    about = f"the time limit for reading or writing one file, or solving one pair; by default {TIMEOUT:g}"
    batch.add_argument("--timeout", type=_seconds, default=TIMEOUT, metavar="SECONDS", help=about)
    batch.add_argument("--force", action="store_true", help="also redo the pairs that are up to date")
    batch.add_argument("--one-file", action="store_true", help="write one file for each character, with all its clips")
    flags.add_options(batch)
    flags.add_writing(batch)
    flags.add_reading(batch)
    robots.add_flags(batch)
    flags.add_verbose(batch)
    batch.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    progress, output = Progress(sys.stderr), arguments.output
    targets = find_targets(arguments.targets, arguments.target_map, output)
    robots.check_flags(arguments, (each.path for each in targets))
    order = Order(
        format_for(targets, arguments.format),
        asdict(flags.options_from(arguments)),
        arguments.mode,
        arguments.action,
        arguments.force,
        flags.source_reading_from(arguments),
        flags.target_reading_from(arguments),
        flags.writing_from(arguments),
        arguments.one_file,
        flags.scenery_from(arguments),
    )
    for path in filter(None, (arguments.source_map, arguments.target_map)):
        read_map_file(path)  # a slip in a map is told before the wait
    sources = _sources(arguments, progress)
    resources = Resources(arguments.jobs, arguments.timeout, arguments.scheduler, arguments.verbose)
    set_aside = run_batch(sources, targets, output, order, resources, progress)
    print(*map(printable, _summary(progress, output, len(set_aside))), sep="\n")
    return 1 if progress.failed else 0


def _sources(arguments: argparse.Namespace, progress: Progress) -> list[Input]:
    """Without the arrays and tables that lie among the clips and hold something else."""
    reading, others = flags.source_reading_from(arguments), []

    def is_other(path: Path) -> bool:
        if found := (holds_other_data := kind_of(path).holds_other_data) and holds_other_data(path, reading):
            others.append(path)
        return bool(found)

    sources = find_inputs(arguments.sources, arguments.source_map, arguments.output, is_other)
    if others:
        files = f"{len(others):,} files that hold no motion, such as" if others[1:] else "a file that holds no motion,"
        progress.say(f"Passed over {files} {min(others)}: `rigspace inspect` says what it holds.")
    return sources


def _summary(progress: Progress, output: Path, set_aside: int) -> Iterator[str]:
    counts = f"{progress.made:,} made, {progress.kept:,} up to date, {progress.failed:,} failed"
    speed = f": {progress.frames:,} frames, {progress.frames / progress.seconds:,.0f} a second" if progress.made else ""
    yield f"{counts}, in {clock_time(progress.seconds)}{speed}."
    if set_aside:
        yield f"Files of yours, or changed by you, were in the way: {set_aside:,} moved to {output / SET_ASIDE}."
    yield f"See {output / 'report.html'}."


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(word)


def _seconds(word: str) -> float:
    if not word.replace(".", "", 1).isdecimal() or not float(word):
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(word)
