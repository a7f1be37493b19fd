"""`rigspace together`: several characters in one world."""

import argparse
from pathlib import Path
from typing import Any

from ..character import RetargetError
from ..formats.kinds import listed
from . import console, flags

FOR_EACH_PAIR = ("action", "source_character", "target_character", "source_map", "target_map")
NONE = "-"


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(
        commands,
        "together",
        "retarget several characters as one, as for a dance or a handshake",
        "lead.bvh giant.glb follow.bvh child.glb -o dance.glb",
        epilog=f"Give {listed([flags.flag_of(name) for name in FOR_EACH_PAIR])}\n"
        f"once for all pairs, or once for each in their order. Write {NONE} for a pair that needs none.",
        conflict_handler="resolve",
    )
    command.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="SOURCE TARGET",
        help="a clip and the character that is to play it, for each pair",
    )
    flags.add_output(command)
    command.add_argument("--separate", action="store_true", help="write a file for each character, as OUT@NAME")
    command.add_argument("--action", metavar="NAME", help="the source's action to take, by its name or a part of it")
    flags.add_options(command)
    flags.add_writing(command)
    flags.add_reading(command)
    for name in FOR_EACH_PAIR:
        once = command._option_string_actions[flags.flag_of(name)]
        command.add_argument(flags.flag_of(name), action="append", default=[], metavar=once.metavar, help=once.help)
    command.add_argument("--mode", choices=["rig"], help=argparse.SUPPRESS)
    command.add_argument("--report", type=Path, metavar="FILE.json", help="also write the quality report to this file")
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    sources, targets = arguments.files[::2], arguments.files[1::2]
    if len(sources) != len(targets):
        arguments.command.error(f"'{sources[-1]}' has no character: give a source and a target for each pair")
    options, scenery = flags.options_from(arguments), flags.scenery_from(arguments)
    with console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.together import PairFiles, TogetherJob, retarget_files_together

        pairs = []
        for number, (source, target) in enumerate(zip(sources, targets, strict=True)):
            own = argparse.Namespace(**vars(arguments) | _of_pair(arguments, number, len(sources)))
            pairs.append(
                PairFiles(
                    source=source,
                    target=target,
                    action=own.action,
                    source_map=own.source_map and Path(own.source_map),
                    target_map=own.target_map and Path(own.target_map),
                    source_reading=flags.source_reading_from(own),
                    target_reading=flags.target_reading_from(own),
                )
            )
        job = TogetherJob(
            pairs=pairs,
            output=arguments.output,
            separate=arguments.separate,
            options=options,
            scenery=scenery,
            writing=flags.writing_from(arguments),
            report=arguments.report,
        )
        written = retarget_files_together(job)
    first = written.clips[0]
    files = ", ".join(map(str, job.outputs))
    print(f"Wrote {len(pairs)} characters to {files}: {first.frames} frames at {first.fps:g} a second.")
    for clip in written.clips:
        print(f"  '{clip.name}':")
        for line in (*clip.notes, *(f"Warning: {warning}" for warning in clip.warnings)):
            print(f"    {line}")
    for warning in written.warnings:
        print(f"Warning: {warning}")
    return 0


def _of_pair(arguments: argparse.Namespace, number: int, count: int) -> dict[str, Any]:
    own = {}
    for name in FOR_EACH_PAIR:
        given = getattr(arguments, name) or [NONE]
        if len(given) not in (1, count):
            raise RetargetError(
                f"{flags.flag_of(name)} is given {len(given)} times for {count} pairs: give it once, or once for each."
            )
        own[name] = None if (word := given[number % len(given)]) == NONE else word
    return own
