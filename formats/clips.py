"""Loading a file's clip without Blender."""

from dataclasses import replace
from pathlib import Path

from ..character import Clip, RetargetError
from .kinds import kind_of, reading

RATE_ROUNDING = 5e-4  # a BVH frame time of .00833 means 120 frames a second


def load_clip(path: Path | str, action: str | None = None) -> Clip:
    """The file's clip, with its character. `action`, if given, has to be a part of the clip's name."""
    path = Path(path)
    with reading(path):
        if (load := kind_of(path).load_clip) is None:
            raise RetargetError(f"'{path.name}' can only be read in Blender: use rigspace.scene.read_clip_file.")
        clip = load(path)
    if action is not None and action.lower() not in clip.name.lower():
        raise RetargetError(f"'{path.name}' has no action named '{action}': pick {clip.name}, or name none.")
    return at_a_round_rate(clip)


def at_a_round_rate(clip: Clip) -> Clip:
    fps = clip.motion.fps
    fps = round(fps) if abs(fps - round(fps)) < RATE_ROUNDING * fps else fps
    return replace(clip, motion=replace(clip.motion, fps=float(fps)))
