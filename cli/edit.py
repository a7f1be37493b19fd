"""`rigspace edit`: adjust, blend, join, loop, root, mirror and repair."""

import argparse
from functools import partial
from pathlib import Path

from ..character import Clip, RetargetError
from ..editing import verbs
from ..retarget.root_motion.modes import AS_AUTHORED
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    edit = flags.add_command(
        commands, "edit", "change a biped's clip, and keep its feet planted", "loop walk.bvh -o cycle.bvh"
    )
    edits = edit.add_subparsers(required=True, metavar="EDIT", dest="edit", title="edits")

    def add(name: str, effect: str, example: str, several: bool = False) -> argparse.ArgumentParser:
        verb = flags.add_command(edits, name, effect, example)
        about = "the clips; the first file's character plays the result" if several else "a character with its clip"
        verb.add_argument("files", type=Path, nargs="+" if several else 1, metavar="FILE", help=about)
        flags.add_output(verb)
        about = "the action to take" + "; give it once for each file, or for each clip of one file" * several
        verb.add_argument("--action", action="append", default=[], metavar="NAME", help=about)
        about = "the character to take, if the first file has several" if several else flags.CHARACTER_HELP
        verb.add_argument("--character", dest="source_character", metavar="NAME", help=about)
        flags.add_unstated(verb.add_argument_group(flags.UNSTATED))
        flags.add_verbose(verb)
        verb.set_defaults(run=run)
        return verb

    adjust = add("adjust", "move or turn a hand, a foot or the hips", "walk.glb --pin hips@48+=0,0,-0.1 -o out.glb")
    flags.add_pins(adjust, required=True)
    blend = add("blend", "make a motion between two clips", "stroll.bvh march.bvh -o between.bvh", several=True)
    blend.add_argument("--weight", type=float, default=0.5, metavar="W", help="the second clip's share; by default 0.5")
    join = add("join", "play clips one after another", "idle.fbx walk.fbx -o start.fbx", several=True)
    join.add_argument(
        "--fade", type=float, default=0.3, metavar="SECONDS", help="the length of each transition; by default 0.3"
    )
    join.add_argument(
        "--sequence",
        nargs="+",
        metavar="CLIP",
        help="the clips to play, by name or number; the others are put in where they make a transition smoother",
    )
    loop = add("loop", "cut the best cycle from a clip, and make it repeat seamlessly", "walk.bvh -o cycle.bvh")
    loop.add_argument("--range", type=float, nargs=2, metavar=("FIRST", "LAST"), help="make the cycle of these frames")
    root = add("root", flags.ROOT_HELP, "walk.fbx --to in-place -o on_the_spot.fbx")
    places = "|".join(flags.ROOT_WORDS)
    root.add_argument(
        "--to", type=flags.root_mode, default="bone", metavar=places, help="where to put it; by default bone"
    )
    add("mirror", "swap left and right", "wave.glb -o wave_left.glb")
    add("repair", flags.REPAIR_HELP, "kinect.bvh -o mended.bvh")


def run(arguments: argparse.Namespace) -> int:
    with console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.edit import EditJob, edit_files

        job = EditJob(
            clips=_clips_asked_for(arguments),
            output=arguments.output,
            edit_for=partial(_edit_for, arguments),
            root=arguments.to if arguments.edit == "root" else AS_AUTHORED,
            retimes=arguments.edit in ("blend", "join", "loop"),
            reading=flags.source_reading_from(arguments),
        )
        written = edit_files(job)
    console.print_written(written, arguments.output)
    return 0


def _clips_asked_for(arguments: argparse.Namespace) -> list[tuple[Path, str | None]]:
    paths, names = arguments.files, arguments.action or [None] * len(arguments.files)
    paths = paths * len(names) if len(paths) == 1 else paths
    if len(paths) != len(names):
        raise RetargetError("The files and the actions do not pair up: give one --action for each file, or none.")
    count = {"blend": 2, "join": len(paths)}.get(arguments.edit, 1)
    if len(paths) != count:
        raise RetargetError(
            f"'{arguments.edit}' takes {count} clip{'s' * (count > 1)}, not {len(paths)}: give that many."
        )
    return list(zip(paths, names, strict=True))


def _edit_for(arguments: argparse.Namespace, clips: list[Clip]) -> verbs.Named:
    match arguments.edit:
        case "adjust":
            return verbs.adjusting(flags.pins_from(arguments))
        case "blend":
            return verbs.blending(arguments.weight)
        case "join":
            names = verbs.told_apart(clips)
            sequence = [_clip_meant(word, names) for word in arguments.sequence or names]
            return verbs.joining(names, sequence, arguments.fade)
        case "loop":
            return verbs.looping(arguments.range)
        case "root":
            return verbs.rooting(arguments.to)
        case "repair":
            return verbs.repairing()
    return verbs.mirroring()


def _clip_meant(word: str, names: list[str]) -> str:
    """By its name, its number or a part of its name."""
    by_number = {str(i): name for i, name in enumerate(names, 1)}
    if word in by_number and word not in names:
        return by_number[word]
    return min((name for name in names if word in name), key=len, default=word)
