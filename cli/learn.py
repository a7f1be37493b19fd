"""`rigspace learn`: a model for `rigspace walk`, from the user's own walks."""

import argparse
from pathlib import Path

from . import console, flags


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(
        commands, "learn", "make a model for `rigspace walk` from your own walks", "my_walks -o my_walks.json"
    )
    command.add_argument(
        "walks", type=Path, nargs="+", metavar="WALKS", help="folders or files of forward walks, on any rigs"
    )
    command.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json", help="the model to write")
    about = "whose walks they are, to be kept in the model; repeat it for more"
    command.add_argument("--credit", action="append", default=[], metavar="TEXT", help=about)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.walk import learn_walks

        learnt, skipped = learn_walks(arguments.walks, arguments.output, arguments.credit)
    print(f"Wrote a model of {len(learnt)} walk{'s' * (len(learnt) > 1)} to {arguments.output}:")
    for name in learnt:
        print(f"  {name}")
    for warning in skipped:
        print(f"Warning: {warning}")
    return 0
