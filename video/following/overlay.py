"""The video with the followed skeleton drawn over it."""

from pathlib import Path

import numpy as np

from ...character import RetargetError
from ...retarget.progress import Task
from ..extra import library
from ..frames import Video, video_writer
from ..overlay import GUESSED_COLOUR, SIDE_COLOURS, write_label
from .pipeline import FollowedVideo

BONE_INKS = {1: SIDE_COLOURS["L"], -1: SIDE_COLOURS["R"], 0: SIDE_COLOURS[""]}
OVERLAY_SIDE = 1280  # pixels, at most


def check_overlay_path(overlay: Path | None, video: Path) -> None:
    if overlay and (overlay.suffix.lower() != ".mp4" or overlay.is_dir()):
        raise RetargetError(f"'{overlay}' cannot take the overlay: name an .mp4 file.")
    if overlay and overlay.exists() and video.exists() and overlay.samefile(video):
        raise RetargetError(f"'{overlay}' is the video itself, and would be lost: write the overlay to another file.")


def write_followed_overlay(video: Video, followed: FollowedVideo, path: Path) -> Task[None]:
    """As an H.264 .mp4 with the video's own timing."""
    cv2, size = library("cv2"), video.size_within(OVERLAY_SIDE)
    width = max(round(max(size) / 400), 1)
    ends = np.clip(followed.bone_pixels * max(size) / max(video.size), -1e5, 1e5).astype(int).tolist()
    with video_writer(path, size, video.fps) as add:
        for frame, picture in enumerate(map(np.copy, video.frames(size))):
            is_guessed = bool(followed.guessed[frame])
            for (head, tail), side, is_hidden in zip(
                ends[frame], followed.bone_sides, followed.hidden[frame], strict=True
            ):
                cv2.line(picture, head, tail, (0, 0, 0), width + 2, cv2.LINE_AA)
                cv2.line(
                    picture,
                    head,
                    tail,
                    GUESSED_COLOUR if is_guessed or is_hidden else BONE_INKS[side],
                    width,
                    cv2.LINE_AA,
                )
            label, ink = f"frame {frame + 1}" + ": guessed" * is_guessed, GUESSED_COLOUR if is_guessed else BONE_INKS[0]
            write_label(picture, label, np.array([0.02, 0.05]) * max(size), ink, 1)
            add(picture, float(video.times[frame]))
            yield frame / video.count
