"""The `rigspace` command: which commands it has, and its exit status."""

import argparse
import sys
import traceback

from ..character import RetargetError
from . import batch, console, demo, edit, inspect, retarget

COMMANDS = (retarget, batch, edit, inspect, demo)


def main(words: list[str] | None = None) -> None:
    console.leave(run(sys.argv[1:] if words is None else words))


def run(words: list[str]) -> int:
    """The exit status: 0 if done, 1 if the input was refused, 2 for wrong usage, 3 for a fault in RigSpace."""
    parser = argparse.ArgumentParser(prog="rigspace", description="Move an animation from any biped to any other.")
    commands = parser.add_subparsers(required=True, metavar="VERB")
    for command in COMMANDS:
        command.add_to(commands)
    try:
        arguments = parser.parse_args(words)
        return int(arguments.run(arguments))
    except SystemExit as stop:
        return int(stop.code or 0)
    except RetargetError as error:
        print(f"rigspace: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return 3
