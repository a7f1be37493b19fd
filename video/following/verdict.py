"""Whether what was tracked explains the video. What does not is never handed over."""

import numpy as np

from ...character import RetargetError
from ...geometry.vectors import Bools
from .model.equations import contortion
from .model.puppet import stack_poses
from .tracking import Tracker

EASIEST_FRAMES = 10  # per cent
MOST_DOUBT = 0.045  # the outline's misfit times the contortion: a like body has had 0.036, and wrong ones from 0.06
LOST_ALTOGETHER = 0.55  # of the outlines, on the usual frame


def check_explained(tracker: Tracker, in_view: Bools, name: str, character: str) -> None:
    """By the frames that have all of the body `in_view`, if there are any.

    Joints can be wrung into almost any outline. But a wrong view or a wrong body has them wrung on every frame, while a
    true motion passes through easy poses; and even so, its outline fits less well.
    """
    frames = [each for each, is_whole in zip(tracker.frames, in_view, strict=True) if is_whole] or tracker.frames
    agreement = float(np.median([each.agreement for each in frames]))
    forced = contortion(tracker.puppet.linkage, stack_poses([each.pose for each in frames]))
    if (1 - agreement) * np.percentile(forced, EASIEST_FRAMES) > MOST_DOUBT:
        raise RetargetError(
            f"'{character}' cannot take the poses that '{name}' shows from any view that was tried: use a video that "
            "opens with a render of it, give the view, or pose it in a scene as the video opens."
        )
    # A model that has lost its subject may have left the picture itself, so here every frame counts.
    if np.median([each.agreement for each in tracker.frames]) < LOST_ALTOGETHER:
        raise RetargetError(
            f"'{character}' loses what '{name}' shows on most of its frames: use a slower video with one shot and a "
            "plain background, or follow your own markers alone."
        )
