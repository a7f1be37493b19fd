"""`rigspace follow`: any rigged model follows a video of itself."""

import argparse
from pathlib import Path

from ..formats.kinds import TARGET_KINDS, listed
from ..formats.options import UP_AXES, ReadOptions
from ..retarget.progress import complete
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(
        commands, "follow", "make any character follow a video of itself", "deer.mp4 deer.glb -o looks_up.glb"
    )
    command.add_argument("video", type=Path, metavar="VIDEO", help="a video of the character, or of something like it")
    command.add_argument("target", type=Path, metavar="CHARACTER", help=f"its file: {listed(TARGET_KINDS)}")
    flags.add_output(command)
    command.add_argument(
        "--overlay", type=Path, metavar="VIDEO.mp4", help="also write the video with the skeleton over it"
    )
    about = "use a .blend's own camera, or fit one to the first frame; auto takes the scene's if it matches the video"
    command.add_argument("--camera", type=str.lower, choices=("auto", "scene", "fit"), default="auto", help=about)
    about = "about where a fitted camera stands: 0 is in front of the character, 90 on its left, 180 behind it"
    command.add_argument("--view", type=float, metavar="DEGREES", help=about)
    command.add_argument("--lens", type=float, metavar="MM", help="a fitted camera's focal length, on a 36 mm sensor")
    about = "follow only the markers that a .blend has on this video, and track nothing"
    command.add_argument("--markers-only", action="store_true", help=about)
    command.add_argument("--character", metavar="NAME", help=flags.CHARACTER_HELP)
    command.add_argument("--up", type=str.lower, choices=UP_AXES, help=flags.UP_HELP)
    command.add_argument("--encoding", metavar="NAME", help=flags.ENCODING_HELP)
    flags.add_writing(command)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with console.progress_line("Following") as watched, console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.follow import FollowJob, follow_file
        from ..video.following import FollowOptions

        job = FollowJob(
            video=arguments.video,
            character=arguments.target,
            output=arguments.output,
            overlay=arguments.overlay,
            options=FollowOptions(
                camera=arguments.camera, view=arguments.view, lens=arguments.lens, markers_only=arguments.markers_only
            ),
            reading=ReadOptions(character=arguments.character, encoding=arguments.encoding, up=arguments.up),
            writing=flags.writing_from(arguments),
        )
        written = complete(watched(follow_file(job)))
    console.print_written(written, arguments.output)
    return 0
