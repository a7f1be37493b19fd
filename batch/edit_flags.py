"""The words of `rigspace edit`, and those that `retarget` shares with it."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..scene.pins import ScenePin

ROOT_WORDS = ("bone", "object", "in-place")
ROOT_HELP = "move travel and heading to the root bone or the object, or drop them"
_FRAME, _NUMBER = r"-?\d+(?:\.\d+)?", r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
PIN = re.compile(rf"([\w.]+)@({_FRAME})(?:\.\.({_FRAME}))?(\+?=)({_NUMBER}),({_NUMBER}),({_NUMBER})")


def add_edit(verbs: Any) -> None:
    edit = verbs.add_parser("edit", help="change a clip, and keep its contacts", allow_abbrev=False)
    edits = edit.add_subparsers(required=True, metavar="VERB", dest="edit")

    def add(name: str, effect: str, count: int | str, what: str) -> argparse.ArgumentParser:
        verb = edits.add_parser(name, help=effect, description=effect.capitalize() + ".", allow_abbrev=False)
        verb.add_argument("files", type=Path, nargs=count, metavar="FILE", help=what)
        verb.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=".glb, .fbx, .bvh or .blend")
        verb.add_argument(
            "--action", action="append", default=[], metavar="NAME", help="once for each file, or each clip of one file"
        )
        verb.add_argument("--verbose", action="store_true", help="show what Blender prints")
        verb.set_defaults(job=_edit)
        return verb

    one, several = "a character with its clip", "the clips; the first file's character plays the result"
    add_pins(add("adjust", "bring a hand, a foot or the hips to a place", 1, one), required=True)
    blend = add("blend", "make a motion between two clips", "+", several)
    blend.add_argument(
        "--weight", type=float, default=0.5, metavar="W", help="the second clip's share; 0.5 unless given"
    )
    join = add("join", "play clips one after another", "+", several)
    join.add_argument(
        "--fade", type=float, default=0.3, metavar="SECONDS", help="for each transition; 0.3 unless given"
    )
    join.add_argument(
        "--sequence",
        nargs="+",
        metavar="CLIP",
        help="clips by name or number; the others fill in where that is smoother",
    )
    loop = add("loop", "cut the best cycle from a clip, and close it", 1, one)
    loop.add_argument("--range", type=float, nargs=2, metavar=("FIRST", "LAST"), help="close these frames instead")
    root = add("root", ROOT_HELP, 1, one)
    root.add_argument("--to", type=_root_mode, default="bone", metavar="|".join(ROOT_WORDS), help="bone, unless given")
    add("mirror", "swap left and right", 1, one)


def add_root(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--root", type=_root_mode, default=argparse.SUPPRESS, metavar="|".join(ROOT_WORDS), help=ROOT_HELP
    )


def add_pins(verb: argparse.ArgumentParser, required: bool = False) -> None:
    verb.add_argument(
        "--pin",
        type=_pin,
        action="append",
        default=[],
        required=required,
        metavar="PART@FRAME[..LAST]=X,Y,Z",
        help="bring hand.L, hand.R, foot.L, foot.R or hips to a place; with += instead, move it by that much",
    )
    verb.add_argument(
        "--radius", type=float, default=0.5, metavar="SECONDS", help="over which each pin fades; 0.5 unless given"
    )


def pins_of(arguments: argparse.Namespace) -> "list[ScenePin]":
    from ..scene.pins import ScenePin

    return [ScenePin(**pin, radius=arguments.radius) for pin in arguments.pin]


def _pin(word: str) -> dict[str, Any]:
    if not (match := PIN.fullmatch(word)):
        raise argparse.ArgumentTypeError(
            f"'{word}' is no pin: write it as hand.R@40=0.3,-0.5,1 or hips@10..20+=0,0,-0.1"
        )
    part, first, last, sign, *place = match.groups()
    frames = {"first": float(first), "last": float(last or first)}
    return {"part": part, "place": tuple(map(float, place)), "relative": sign == "+="} | frames


def _root_mode(word: str) -> str:
    if word.replace("_", "-") not in ROOT_WORDS:
        raise argparse.ArgumentTypeError(f"'{word}' is no place for the travel: pick one of {', '.join(ROOT_WORDS)}")
    return word.replace("-", "_")


def _edit(arguments: argparse.Namespace) -> str:
    from .edit_job import edit_files

    return edit_files(arguments)
