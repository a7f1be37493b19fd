"""`rigspace video`: the pose model's download, and a video with the fitted skeleton drawn over it."""

import argparse
from pathlib import Path

from ..formats.options import ReadOptions
from ..retarget.progress import complete
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    video = flags.add_command(
        commands, "video", "download the pose model for videos of people, or show its fit", "download"
    )
    verbs = video.add_subparsers(required=True, metavar="COMMAND", title="commands")

    about = "download the pose model: the only command that uses the internet"
    download = flags.add_command(verbs, "download", about, "")
    about = "keep it in this folder instead of RigSpace's own, and name that later with --pose-model"
    download.add_argument("--to", type=Path, metavar="FOLDER", help=about)
    download.set_defaults(run=_download)

    show = flags.add_command(verbs, "show", "draw the fitted skeleton over a video", "dance.mp4 -o fit.mp4")
    show.add_argument("video", type=Path, metavar="VIDEO", help="a video of a person")
    show.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.mp4", help="the video to write")
    show.add_argument("--source-fps", type=float, metavar="N", help="the rate at which a slow motion was filmed")
    flags.add_person(show)
    flags.add_verbose(show)
    show.set_defaults(run=_show)


def _download(arguments: argparse.Namespace) -> int:
    from ..video.estimator.weights import MAKERS_PACKAGE, WEIGHTS_FOLDER, download_weights, has_weights

    folder = arguments.to or WEIGHTS_FOLDER
    if not has_weights(folder):
        print(f"Downloading Google's {MAKERS_PACKAGE} (36 MB), to take the pose model out of it.", flush=True)
        download_weights(folder)
    print(f"The pose model is in {folder}.")
    return 0


def _show(arguments: argparse.Namespace) -> int:
    from ..formats.kinds import reading
    from ..formats.video.sources import show_fit

    options = ReadOptions(fps=arguments.source_fps, person=arguments.person, pose_model=arguments.pose_model)
    with (
        console.progress_line("Watching") as watched,
        console.with_blender(arguments.verbose),
        reading(arguments.video),
    ):
        capture = complete(watched(show_fit(arguments.video, options, arguments.output)))
    print(f"Wrote {arguments.output}: of {len(capture.times):,} frames, {capture.guessed.sum():,} were guessed.")
    for warning in capture.clip.warnings:
        print(f"Warning: {warning}")
    return 0
