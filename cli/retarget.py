"""`rigspace retarget`: one clip on one character."""

import argparse
from pathlib import Path

from ..formats.kinds import READABLE, listed
from ..retarget.request import Mode
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    command = commands.add_parser("retarget", help="put a clip on a character", allow_abbrev=False)
    command.add_argument("source", type=Path, help=f"the clip: {listed(READABLE)}")
    command.add_argument("target", type=Path, help="the character, in any of the same kinds")
    flags.add_output(command)
    command.add_argument("--action", metavar="NAME", help="the source's action, or a part of its name")
    flags.add_options(command)
    command.add_argument("--report", type=Path, metavar="FILE.json", help="write the quality report")
    flags.add_pins(command)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with console.with_blender(arguments.verbose):
        from ..batch.jobs.retarget import RetargetJob, retarget_file

        job = RetargetJob(
            source=arguments.source,
            target=arguments.target,
            output=arguments.output,
            action=arguments.action,
            options=flags.options_from(arguments),
            mode=Mode(arguments.mode),
            pins=flags.pins_from(arguments),
            source_map=arguments.source_map,
            target_map=arguments.target_map,
            report=arguments.report,
        )
        written = retarget_file(job)
    console.print_written(written, arguments.output)
    return 0
