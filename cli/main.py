"""The `rigspace` command: which commands it has, and its exit status."""

import argparse
import gc
import signal
import sys
import traceback
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NoReturn

from ..character import RetargetError
from ..character.wording import flag_wording, worded
from ..scene.files.worker import streams
from . import console

# Each is a module, imported only if it may be meant.
COMMANDS = ("retarget", "together", "batch", "edit", "rig", "walk", "follow", "learn", "video", "inspect", "demo")
# Bytes. Once glibc has freed such a block it reuses memory, instead of mapping it for each array.
LARGE_BLOCK = 30 << 20
REFUSED, WRONG_USAGE, FAULT, INTERRUPTED = 1, 2, 3, 130  # exit statuses


class _ShortUsage(argparse.RawDescriptionHelpFormatter):
    """Names only what has to be given: fifty flags would push the message of a mistake out of sight."""

    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], groups: Iterable[Any], prefix: str | None = None
    ) -> None:
        named = [action for action in actions if action.required]
        if usage is None and prefix is None and all(action.nargs != argparse.PARSER for action in named):
            named.append(argparse.Action([], "options", nargs=argparse.OPTIONAL))
        super().add_usage(usage, named, [], prefix)


class _Parser(argparse.ArgumentParser):
    """The arguments say which parser took them: that of the innermost command."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, formatter_class=_ShortUsage, allow_abbrev=False)
        self.set_defaults(command=self)

    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_USAGE, f"{self.format_usage()}See `{self.prog} --help`.\n{self.prog}: error: {message}\n")

    def flags(self) -> list[str]:
        return [flag for flag, action in self._option_string_actions.items() if action.help != argparse.SUPPRESS]


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:  # type: ignore[override]
        from ..batch.output.version import version

        print(f"RigSpace {version()}")
        parser.exit()


def main(words: list[str] | None = None) -> NoReturn:
    """Ends the process, whatever happens."""
    status = FAULT
    gc.freeze()  # what has been imported stays, so no search has to go through it
    bytes(LARGE_BLOCK)
    try:
        output = streams.make_forgiving()
        if signal.getsignal(signal.SIGINT) is None:  # the Blender program has taken Ctrl+C, and would play on
            signal.signal(signal.SIGINT, signal.default_int_handler)
        status = run(sys.argv[1:] if words is None else words)
        output.flush()
        if output.error and output.error.errno not in streams.READER_GONE:
            print(f"rigspace: Its messages could not be written ({output.error.strerror}).", file=sys.stderr)
            status = status or REFUSED
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:
        traceback.print_exc()
    finally:
        console.leave(status)


def run(words: list[str]) -> int:
    """The exit status: 0 if done, 1 if the input was refused, 2 for wrong usage, 3 for a fault in RigSpace."""
    parser = _Parser(
        prog="rigspace",
        description="Move an animation from any biped to any other.",
        epilog="Each command has its own --help. Start with:\n\n  rigspace retarget walk.bvh hero.fbx -o hero_walk.glb",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show RigSpace's version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", title="commands")
    for name in words[:1] if words and words[0] in COMMANDS else COMMANDS:
        import_module(f".{name}", __package__).add_to(commands)
    try:
        arguments, unknown = parser.parse_known_args(words)
        if unknown:
            arguments.command.error(f"unrecognized arguments: {' '.join(unknown)}")
        with worded(flag_wording(arguments.command.flags())):
            return int(arguments.run(arguments))
    except SystemExit as stop:
        return int(stop.code or 0)
    except RetargetError as error:
        print(f"rigspace: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        traceback.print_exc()
        return FAULT
