"""The `rigspace` command. Blender is imported only once a verb needs it."""

import argparse
import sys
import traceback
from contextlib import nullcontext
from pathlib import Path

from ..character import RetargetError
from . import console, edit_flags
from .library.verb import add_batch

SWITCHES = {
    "anchors": "let the hips follow the source's, whatever the body stands on",
    "contacts": "do not hold contacts, or keep the skin above the floor",
    "clean_up": "keep the source's own creeping, hovering and tilted contacts, and its drifting floor",
    "body": "let limbs go into the body, and touches miss",
}
AMOUNTS = {f"{stage}_strength": ("0..1", "the share of that stage to apply") for stage in SWITCHES} | {
    "body_margin": ("CM", "room between arms and body"),
    "floor_height": ("HEIGHT", "of the floor over the target's own, in its unit"),
    "hip_height": ("CM", "raise the hips; below zero, lower them"),
    "stance_width": ("CM", "more room between the feet"),
    "arm_spacing": ("DEGREES", "swing hanging arms outwards"),
}


def main() -> None:
    console.leave(run(sys.argv[1:]))


def run(words: list[str]) -> int:
    """The exit status: 0 if done, 1 if the input was refused, 2 for wrong usage, 3 for a fault of ours."""
    try:
        arguments = _parser().parse_args(words)
        if "command" in arguments:  # it leaves Blender to its workers, and prints as it goes
            return int(arguments.command(arguments))
        with nullcontext() if arguments.verbose else console.silenced():
            _import_blender()
            summary = arguments.job(arguments)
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
    print(summary)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rigspace", description="Move an animation from any biped to any other.")
    verbs = parser.add_subparsers(required=True, metavar="VERB")

    retarget = verbs.add_parser("retarget", help="put a clip on a character", allow_abbrev=False)
    retarget.add_argument("source", type=Path, help="the clip: .bvh, .fbx, .glb, .gltf, .vrm or .blend")
    retarget.add_argument("target", type=Path, help="the character, in any of the same kinds")
    retarget.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=".glb, .fbx, .bvh or .blend")
    retarget.add_argument("--action", metavar="NAME", help="the source's action, or a part of its name")
    _add_options(retarget)
    retarget.add_argument("--report", type=Path, metavar="FILE.json", help="write the quality report")
    edit_flags.add_pins(retarget)
    retarget.set_defaults(job=_retarget)

    batch = add_batch(verbs)
    _add_options(batch)
    edit_flags.add_edit(verbs)

    inspect = verbs.add_parser("inspect", help="show which bone is which, why, and how surely", allow_abbrev=False)
    inspect.add_argument("file", type=Path, help="a character or a clip")
    inspect.add_argument("--map", type=Path, metavar="MAP", help="apply this bone map first: .json or .bmap")
    inspect.add_argument("-o", "--save-map", type=Path, metavar="MAP.json", help="write the roles as a bone map")
    inspect.set_defaults(job=_inspect)

    demo = verbs.add_parser(
        "demo", help="retarget generated mannequins, into a .blend and a picture", allow_abbrev=False
    )
    demo.add_argument(
        "-o", "--output", type=Path, default=Path("rigspace-demo"), metavar="DIR", help="the folder to write"
    )
    demo.set_defaults(job=_demo)

    for verb in (retarget, batch, inspect, demo):
        verb.add_argument("--verbose", action="store_true", help="show what Blender prints")
    return parser


def _add_options(verb: argparse.ArgumentParser) -> None:
    """A flag for each field of `Options`, under its name; the bone maps; the mode."""
    for name, effect in SWITCHES.items():
        verb.add_argument(f"--no-{name.replace('_', '-')}", dest=name, action="store_false", help=effect)
    for name, (unit, effect) in AMOUNTS.items():
        verb.add_argument(
            f"--{name.replace('_', '-')}", type=float, default=argparse.SUPPRESS, metavar=unit, help=effect
        )
    edit_flags.add_root(verb)
    for side in ("source", "target"):
        verb.add_argument(f"--{side}-map", type=Path, metavar="MAP", help=f"the {side}'s bone map: .json or .bmap")
    verb.add_argument(
        "--mode", choices=("rig", "bones"), default="rig", help="bones: by mappers alone, for what is no biped"
    )


def _import_blender() -> None:
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        raise RetargetError(f"Blender's module does not load ({error}): see the README on installing.") from error


def _retarget(arguments: argparse.Namespace) -> str:
    from ..retarget import Options
    from .jobs import retarget_file

    options = Options(
        **{name: value for name, value in vars(arguments).items() if name in {*SWITCHES, *AMOUNTS, "root"}}
    )
    maps, pins = (arguments.source_map, arguments.target_map), edit_flags.pins_of(arguments)
    return retarget_file(
        arguments.source,
        arguments.target,
        arguments.output,
        arguments.action,
        options,
        arguments.report,
        maps,
        arguments.mode == "bones",
        pins,
    )


def _inspect(arguments: argparse.Namespace) -> str:
    from .inspection import inspect_file

    return inspect_file(arguments.file, arguments.map, arguments.save_map)


def _demo(arguments: argparse.Namespace) -> str:
    from ..demo.run import run_demo

    try:
        return "Wrote " + " and ".join(map(str, run_demo(arguments.output))) + "."
    except OSError as error:
        raise RetargetError(
            f"'{arguments.output}' cannot be written ({error.strerror}): pick another folder."
        ) from error
