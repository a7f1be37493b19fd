"""What the user is told about a video that was followed."""

from collections.abc import Iterator

import numpy as np

from ...geometry.vectors import Bools
from ..remarks import stretches
from .opening.beginning import Beginning


def on_beginning(name: str, character: str, beginning: Beginning, tried_scene: bool) -> Iterator[str]:
    if beginning.footage and beginning.footage.camera_moves:
        yield (
            f"The camera of '{name}' moves, so '{character}' moves as that camera sees it, and its travel is wrong: "
            "use a video whose camera stands still."
        )
    if beginning.is_fitted and tried_scene:
        yield f"The scene's camera does not show '{character}' as '{name}' does, so one was fitted."


def on_markers(name: str, pinned: Bools, unmarked: Bools, bare_limbs: list[str]) -> Iterator[str]:
    """`unmarked` are the frames of the video that have neither markers nor automatic tracks."""
    if not pinned.all():
        yield f"Left out {np.count_nonzero(~pinned)} of the markers: start each one on the character."
    if unmarked.any():
        yield f"'{name}' has no markers on {_listed(unmarked)}, so the pose there is guessed from the frames around."
    if bare_limbs:
        listed = ", ".join(f"'{bone}'" for bone in bare_limbs)
        yield f"No marker is on {listed} or below, so the pose there is a guess on every frame: put markers there."


def on_following(name: str, character: str, mismatched: Bools, cut_off: Bools, too_fast: Bools) -> Iterator[str]:
    """All three are by frame of the video."""
    if cut_off.any():
        yield (
            f"The picture of '{name}' cuts off a part of the body on {_listed(cut_off)}, so that part is guessed "
            "there: keep the whole body in view."
        )
    if (unsure := mismatched & ~cut_off).any():
        yield (
            f"'{character}' does not match '{name}' well on {_listed(unsure)}, so its pose there is a guess: "
            "look at the overlay, and put markers on the parts that are lost."
        )
    if too_fast.any():
        yield (
            f"The limbs in '{name}' move very fast on {_listed(too_fast)}, so they are rough there, and may be "
            "taken for each other: use a video in slow motion, or put markers on them."
        )


def on_hidden(name: str, bones: list[str], hidden: Bools) -> Iterator[str]:
    """`hidden` is by frame of the video and by bone."""
    if hidden.any():
        listed = "; ".join(f"'{bones[each]}' on {_listed(hidden[:, each])}" for each in np.flatnonzero(hidden.any(0)))
        yield f"'{name}' does not show {listed}. What is hidden is guessed: film from where every limb shows."


def _listed(flags: Bools) -> str:
    """Counted from 1, as the Movie Clip Editor does."""
    return f"its {stretches(np.arange(len(flags)) + 1, flags)}"
