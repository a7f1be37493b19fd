"""`rigspace walk`: a generated walk, on any character with legs."""

import argparse
from pathlib import Path

from ..formats.kinds import TARGET_KINDS, listed
from ..formats.options import ReadOptions
from ..retarget.root_motion.modes import AS_AUTHORED
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(
        commands, "walk", "make any character with legs walk, with no clip", "fox.glb -o walk.glb"
    )
    command.add_argument("target", type=Path, metavar="CHARACTER", help=f"its file: {listed(TARGET_KINDS)}")
    flags.add_output(command)
    command.add_argument("--speed", type=float, metavar="M/S", help="its speed; by default one that suits its legs")
    command.add_argument("--seconds", type=float, metavar="S", help="the length of the loop; by default one stride")
    about = "the length of the file's unit, such as 0.01 for a character in centimetres"
    command.add_argument("--unit", type=float, metavar="METRES", help=about)
    root = command.add_mutually_exclusive_group()
    words = "|".join(flags.ROOT_WORDS)
    root.add_argument("--root", type=flags.root_mode, metavar=words, help=flags.ROOT_HELP)
    about = "walk on the spot, as --root in-place does"
    root.add_argument("--in-place", dest="root", action="store_const", const="in_place", help=about)
    command.add_argument(
        "--model", type=Path, metavar="MODEL.json", help="your own model of walks, from `rigspace learn`"
    )
    command.add_argument("--map", type=Path, metavar="MAP", help="a biped's bone map: .json or .bmap")
    command.add_argument("--character", metavar="NAME", help=flags.CHARACTER_HELP)
    command.add_argument("--encoding", metavar="NAME", help=flags.ENCODING_HELP)
    flags.add_writing(command)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.walk import WalkJob, walk_file
        from ..gait import WalkOptions

        writing = flags.writing_from(arguments)
        fps, root = writing.fps or WalkOptions.fps, arguments.root or AS_AUTHORED
        job = WalkJob(
            character=arguments.target,
            output=arguments.output,
            options=WalkOptions(speed=arguments.speed, seconds=arguments.seconds, fps=fps, root=root),
            unit=arguments.unit,
            model=arguments.model,
            bone_map=arguments.map,
            reading=ReadOptions(character=arguments.character, encoding=arguments.encoding),
            writing=writing,
        )
        written = walk_file(job)
    console.print_written(written, arguments.output)
    return 0
