"""The flags that several commands share."""

import argparse
import re
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..batch.jobs.scenery import METRES_IN, SceneryFiles
from ..formats.kinds import WRITABLE, listed
from ..formats.options import KEY_TOLERANCE, UP_AXES, ReadOptions, WriteOptions
from ..geometry.rotation_modes import from_euler
from ..retarget.options import HAND_CHOICES, PROP_CHOICES, RANGES, Options
from ..retarget.pins.on_frames import FramePin
from ..retarget.request import Mode

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
UNLESS_GIVEN = argparse.SUPPRESS  # as a default: `Options` has the values
SWITCHES = {
    "anchors": "let the hips follow the source's, instead of placing the body from what supports it",
    "contacts": "let feet and hands slide, and the mesh sink into the floor",
    "clean_up": "keep the source's own creeping, hovering and tilted contacts, and its drifting floor",
    "body": "let limbs go into the body, and touches miss",
}
POSTURE = {
    "floor_height": ("HEIGHT", "raise the whole clip by this distance, in the target's unit"),
    "hip_height": ("CM", "raise the hips, or lower them with a negative value"),
    "stance_width": ("CM", "add this distance between the feet"),
    "arm_spacing": ("DEGREES", "move hanging arms away from the body"),
    "body_margin": ("CM", "keep this gap between the arms and the body"),
}
ROOT_WORDS = ("bone", "object", "in-place", "hips")
ROOT_HELP = "put the root motion on the root bone, the object or the hips, or remove it"
REPAIR_HELP = "mend a broken capture, such as one that jitters, floats or has no travel"
HANDS_HELP = (
    "the shape of the fingers; auto, the default, keeps the source's finger motion, or poses them if it has none"
)
PROPS_HELP = (
    "the size of what the source carries, or none to leave it out; auto, the default, scales it with the character "
    "unless --keep-place is given"
)
UNSTATED = "what a file does not say"
ENCODING_HELP = "the encoding of a text file that is not UTF-8, such as shift_jis"
CHARACTER_HELP = "the character to take, if the file has several"
UP_HELP = "the up axis of an OBJ, STL or PLY file; write a negative one as in --up=-y"
_FRAME, _NUMBER = r"-?\d+(?:\.\d+)?", r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_THREE = rf"(\+?=)({_NUMBER},{_NUMBER},{_NUMBER})"
PIN = re.compile(rf"([\w.]+)@({_FRAME})(?:\.\.({_FRAME}))?(?=[+=:])(?:{_THREE})?(?::rot{_THREE})?")


def add_command(commands: Commands, name: str, effect: str, example: str, **settings: Any) -> argparse.ArgumentParser:
    """`example` is what follows its name."""
    command = commands.add_parser(name, help=effect, **settings)
    command.description = f"{effect[0].upper()}{effect[1:]}. For example:\n\n  {command.prog} {example}".strip()
    return command


def add_verbose(command: argparse.ArgumentParser) -> None:
    command.add_argument("--verbose", action="store_true", help="show what Blender prints")


def add_output(command: argparse.ArgumentParser, kinds: str = listed(WRITABLE)) -> None:
    command.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=f"the file to write: {kinds}")


def add_options(command: argparse.ArgumentParser) -> None:
    """A flag for each field of `Options`, under its name; the bone maps; the mode."""
    for side in ("source", "target"):
        command.add_argument(f"--{side}-map", type=Path, metavar="MAP", help=f"the {side}'s bone map: .json or .bmap")
    modes = [mode.value for mode in Mode]
    about = "rig, the default, needs two bipeds; bones copies bone by bone, for toys and creatures"
    command.add_argument("--mode", choices=modes, default="rig", help=about)
    _add_corrections(command)
    _add_posture(command)
    _add_world(command)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _add_corrections(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("corrections")
    group.add_argument("--repair", action="store_true", help=f"first {REPAIR_HELP}")
    for name, effect in SWITCHES.items():
        group.add_argument(flag_of(f"no_{name}"), dest=name, action="store_false", help=effect)
        about = "apply that correction only in part"
        group.add_argument(flag_of(f"{name}_strength"), type=float, default=UNLESS_GIVEN, metavar="0..1", help=about)


def _add_posture(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("posture and placement", "Centimetres are those of a character 180 cm tall.")
    for name, (metavar, effect) in POSTURE.items():
        least, most = RANGES[name]
        about = f"{effect}; {least} to {most}" if np.isfinite(most) else effect
        group.add_argument(flag_of(name), type=float, default=UNLESS_GIVEN, metavar=metavar, help=about)
    about = f"{ROOT_HELP}; by default it stays where the source has it"
    group.add_argument("--root", type=root_mode, default=UNLESS_GIVEN, metavar="|".join(ROOT_WORDS), help=about)
    group.add_argument("--hands", type=str.lower, choices=HAND_CHOICES, default=UNLESS_GIVEN, help=HANDS_HELP)
    group.add_argument("--props", type=str.lower, choices=PROP_CHOICES, default=UNLESS_GIVEN, help=PROPS_HELP)


def _add_world(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("ground, seats and the take's place")
    about = "keep footprints, rungs and seats where the take has them, whatever the target's size"
    group.add_argument("--keep-place", action="store_true", help=about)
    about = "with --keep-place, scale the source's places by this; by default it is guessed from the characters' sizes"
    group.add_argument("--take-scale", type=float, default=UNLESS_GIVEN, metavar="FACTOR", help=about)
    group.add_argument("--ground", type=Path, metavar="MESH", help="walk on the meshes of this file")
    about = "bring a clip from slopes or stairs onto a level floor; --ground implies it"
    group.add_argument("--flatten", action="store_true", help=about)
    seats = group.add_mutually_exclusive_group()
    seats.add_argument("--seat", type=Path, metavar="MESH", help="sit on this, wherever the source sits")
    about = "sit at this height above the floor, in the target's unit"
    seats.add_argument("--seat-height", type=float, default=UNLESS_GIVEN, metavar="HEIGHT", help=about)
    about = f"the unit of the ground and the seat: {', '.join(METRES_IN)}, or a factor to scale them by"
    group.add_argument("--ground-unit", type=_ground_unit, metavar="UNIT", help=about)
    about = "the up axis of a ground or a seat that is an OBJ, STL or PLY file"
    group.add_argument("--ground-up", type=str.lower, choices=UP_AXES, help=about)


def _ground_unit(word: str) -> float:
    if word.lower() in METRES_IN:
        return METRES_IN[word.lower()]
    if not (re.fullmatch(_NUMBER, word) and 0 < float(word) < np.inf):
        raise argparse.ArgumentTypeError(f"'{word}' is no unit: give {', '.join(METRES_IN)}, or a number above 0")
    return float(word)


def refuse_idle(arguments: argparse.Namespace, names: tuple[str, ...], needed: str) -> None:
    """For flags that would do nothing, so that nobody takes the result for what they asked."""
    for name in names:
        if getattr(arguments, name, None):
            arguments.command.error(f"{flag_of(name)} needs {needed}")


def scenery_from(arguments: argparse.Namespace) -> SceneryFiles:
    if not (arguments.ground or arguments.seat):
        refuse_idle(arguments, ("ground_unit", "ground_up"), "--ground or --seat")
    return SceneryFiles(
        ground=arguments.ground, seat=arguments.seat, scale=arguments.ground_unit, up=arguments.ground_up
    )


def options_from(arguments: argparse.Namespace) -> Options:
    if not arguments.keep_place:
        refuse_idle(arguments, ("take_scale",), "--keep-place")
    return Options(**{each.name: getattr(arguments, each.name) for each in fields(Options) if each.name in arguments})


def add_reading(command: argparse.ArgumentParser) -> None:
    """The flags of `ReadOptions`."""
    group = command.add_argument_group(UNSTATED)
    for side in ("source", "target"):
        about = f"the character to take, if the {side}'s file has several"
        group.add_argument(f"--{side}-character", metavar="NAME", help=about)
    about = "the up axis of a target that is an OBJ, STL or PLY file"
    group.add_argument("--target-up", type=str.lower, choices=UP_AXES, help=about)
    add_unstated(group)


def add_unstated(group: argparse._ActionsContainer) -> None:
    """The flags that say how to read a clip's file."""
    group.add_argument("--encoding", metavar="NAME", help=ENCODING_HELP)
    group.add_argument("--source-fps", type=float, metavar="N", help="the frame rate of a source that states none")
    about = "the up axis of SMPL parameters or joint positions; write a negative one as in --source-up=-y"
    group.add_argument("--source-up", type=str.lower, choices=UP_AXES, help=about)
    group.add_argument("--body-model", type=Path, metavar="MODEL", help="your own SMPL model, as an .npz file")
    add_person(group)
    about = "also write each video into this folder, with the fitted skeleton drawn over it"
    group.add_argument("--overlays", type=Path, metavar="FOLDER", help=about)


def add_person(group: argparse._ActionsContainer) -> None:
    about = "the person to follow in a video, counted from 1 on the left; by default the largest"
    group.add_argument("--person", type=int, metavar="N", help=about)
    group.add_argument("--pose-model", type=Path, metavar="FOLDER", help="where you keep the pose model for videos")


def source_reading_from(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        character=getattr(arguments, "source_character", None),
        encoding=arguments.encoding,
        fps=arguments.source_fps,
        up=arguments.source_up,
        body_model=arguments.body_model,
        person=arguments.person,
        pose_model=arguments.pose_model,
        overlays=arguments.overlays,
    )


def target_reading_from(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        character=arguments.target_character,
        encoding=arguments.encoding,
        up=arguments.target_up,
        joint_speeds=tuple(getattr(arguments, "joint_speed", ())),
    )


def add_writing(command: argparse.ArgumentParser) -> None:
    """The flags of `WriteOptions`."""
    group = command.add_argument_group("what is written")
    group.add_argument("--keep-clips", action="store_true", help="keep the target's own clips too")
    group.add_argument("--animation-only", action="store_true", help="write the skeleton and the clips, and no meshes")
    group.add_argument("--fps", type=float, metavar="N", help="write the clips at this frame rate")
    group.add_argument("--reduce-keys", action="store_true", help="drop the keys that the motion does not need")
    about = f"reduce keys, and move no joint by more than this; --reduce-keys takes {KEY_TOLERANCE:g}"
    group.add_argument("--key-tolerance", type=float, metavar="MM", help=about)


def writing_from(arguments: argparse.Namespace) -> WriteOptions:
    tolerance = arguments.key_tolerance
    return WriteOptions(
        keep_clips=arguments.keep_clips,
        animation_only=arguments.animation_only,
        fps=arguments.fps,
        key_tolerance=KEY_TOLERANCE if tolerance is None and arguments.reduce_keys else tolerance,
        target_encoding=arguments.encoding,
        slow_down=getattr(arguments, "slow_down", False),
    )


def add_pins(command: argparse.ArgumentParser, required: bool = False) -> None:
    command.add_argument(
        "--pin",
        type=_pin,
        action="append",
        default=[],
        required=required,
        metavar="PART@FRAME[..LAST]=X,Y,Z[:rot=X,Y,Z]",
        help="bring hand.L, hand.R, foot.L, foot.R or hips to a place, a rotation in degrees, or both; with += "
        "instead of =, move or turn it by that much",
    )
    command.add_argument(
        "--radius", type=float, default=0.5, metavar="SECONDS", help="the length of a pin's fade; by default 0.5"
    )


def pins_from(arguments: argparse.Namespace) -> list[FramePin]:
    return [FramePin(**pin, radius=arguments.radius) for pin in arguments.pin]


def _pin(word: str) -> dict[str, Any]:
    if not (match := PIN.fullmatch(word)):
        raise argparse.ArgumentTypeError(
            f"'{word}' is no pin: write it as hand.R@40=0.3,-0.5,1 or hips@10..20+=0,0,-0.1 or "
            "hand.L@40=0.3,-0.5,1:rot=0,90,0"
        )
    part, first, last, sign, place, rotation_sign, degrees = match.groups()
    pin = {"part": part, "first": float(first), "last": float(last or first), "relative": sign != "="}
    pin["place"] = tuple(map(float, (place or "0,0,0").split(",")))
    if degrees:
        pin["rotation"] = tuple(from_euler(np.radians(np.array(degrees.split(","), float)), "XYZ"))
        pin["rotation_from"] = "world" if rotation_sign == "=" else "clip"
    return pin


def root_mode(word: str) -> str:
    if word.replace("_", "-") not in ROOT_WORDS:
        raise argparse.ArgumentTypeError(f"'{word}' is no place for the travel: pick one of {', '.join(ROOT_WORDS)}")
    return word.replace("-", "_")
