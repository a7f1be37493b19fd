"""`rigspace demo`: generated mannequins, retargeted."""

import argparse
from pathlib import Path

from ..character import RetargetError
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(commands, "demo", "write the demo's scenes, as .blend files and pictures", "-o demo")
    folder = Path("rigspace-demo")
    command.add_argument(
        "-o", "--output", type=Path, default=folder, metavar="DIR", help=f"the folder to write; by default {folder}"
    )
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with console.with_blender(arguments.verbose):
        from ..demo.run import run_demo

        try:
            written = run_demo(arguments.output)
        except OSError as error:
            raise RetargetError(
                f"'{arguments.output}' cannot be written ({error.strerror}): pick another folder."
            ) from error
    print(f"Wrote {', '.join(map(str, written))}.")
    return 0
