"""The order in which the frames are tracked.

The model gets its colours from the frame that it starts on, so any error in that frame's pose stays. A first frame that
is a render of the scene has none. Of any other video the first second is tracked to find the frame that shows the body
best, and the tracking starts again from there, in both directions.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ...retarget.progress import Task, within
from ..frames import Pixels
from .matching.limb_search import CLOSING_IN, search_limbs
from .matching.outlines import agreement
from .matching.sides import swapped
from .opening.views import Opening
from .tracking import Tracker

SCOUTED_SECONDS, MOST_SCOUTED = 1.0, 40  # frames
ANCHORS_TRIED = 3
AGREEMENT_WORTH = 4.0  # beside the share of the skin that is seen


def track_all(tracker: Tracker, opening: Opening, pictures: Iterator[Pixels | None]) -> Task[None]:
    count = len(tracker.times)
    scouted = 1 if opening.is_exact else min(int((tracker.times <= SCOUTED_SECONDS).sum()), MOST_SCOUTED)
    early = list(islice(pictures, scouted))
    tracker.begin(0, opening.pose, early[0], opening.is_exact)
    share = scouted / (scouted + count)
    anchor = (yield from within(_anchored(tracker, early), 0, share)) if scouted > 1 else 0
    for frame in (*range(anchor - 1, -1, -1), *range(anchor + 1, count)):
        done, last = share + (1 - share) * len(tracker.fitted) / count, frame + (1 if frame < anchor else -1)
        yield from within(tracker.advance(frame, last, early[frame] if frame < scouted else next(pictures)), done, done)
        yield done


def _anchored(tracker: Tracker, pictures: list[Pixels | None]) -> Task[int]:
    """Leaves the tracker begun on the frame that it returns."""
    for frame in range(1, len(pictures)):
        done = 0.6 * frame / len(pictures)
        yield from within(tracker.advance(frame, frame - 1, pictures[frame]), done, done)
        yield done
    fits, poses = {}, {}
    for frame in _clearest_frames(tracker):
        fits[frame] = tracker.silhouette_fit(frame, pictures[frame])
        poses[frame] = fits[frame].refined(tracker.fitted[frame].pose, CLOSING_IN)
        yield 0.65
    for pair in tracker.puppet.linkage.pairs:  # one frame may not tell left from right, but several do
        others = {frame: swapped(fit, poses[frame], pair) for frame, fit in fits.items()}
        poses = min(poses, others, key=lambda each: sum(fit.cost(each[frame]) for frame, fit in fits.items()))
        yield 0.75
    merits = {}
    for frame, fit in fits.items():
        found, _ = yield from within(search_limbs(fit, poses[frame], frame, 0), 0.9, 0.9)
        raster = fit.raster(found)
        poses[frame], merits[frame] = (
            found,
            raster.openness + AGREEMENT_WORTH * agreement(raster.covered, fit.silhouette),
        )
    anchor = max(merits, key=merits.__getitem__)
    tracker.begin(anchor, poses[anchor], pictures[anchor], False)
    return anchor


def _clearest_frames(tracker: Tracker) -> list[int]:
    """The best first, and none beside another."""
    merits, kept = [each.openness + AGREEMENT_WORTH * each.agreement for each in tracker.fitted.values()], list[int]()
    for frame in np.argsort(merits)[::-1].tolist():
        if all(abs(frame - other) > 2 for other in kept):
            kept.append(frame)
    return kept[:ANCHORS_TRIED]
