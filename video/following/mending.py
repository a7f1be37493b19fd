"""Tracking that mends itself.

Small steps cannot bring back a limb that was hidden, quick or taken for another, nor put right a first frame that was
misread. So now and then a frame is searched afresh. What is found there is carried back through the frames before it,
for as long as it fits them better too.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ...geometry.vectors import length
from ...retarget.progress import Task, within
from ..frames import Pixels
from .matching.picture_fit import CLOSING_IN
from .matching.search import search_body, search_limbs
from .model.puppet import stack_poses
from .opening.views import Opening
from .tracking import TrackedFrame, Tracker

SHORTEST_PAUSE, LONGEST_PAUSE = 2, 8  # frames between two searches: it doubles while they find nothing
LIMB_LOST = 0.03  # by how much less the outlines agree than they have since the last search
ELSEWHERE = 0.04  # of the body's size: a pose that moves no bone so far is the same one, a little better by chance
POSES_RECALLED = 24
MOST_RETRACED, MOST_WORSE = 30, 2  # frames; and how many in a row may gain nothing
WORTH_RETRACING = 10.0  # of the cost, on each of them


def track_all(tracker: Tracker, opening: Opening, pictures: Iterator[Pixels | None]) -> Task[None]:
    count, last = len(tracker.times), tracker.begin(opening.pose, next(pictures), opening.is_exact)
    recent = deque([] if opening.is_exact else [last], MOST_RETRACED)
    pause, searched, agreement = (2 if opening.is_exact else 1) * SHORTEST_PAUSE, 0, last.fitted.agreement
    for frame, picture in zip(range(1, count), pictures, strict=False):
        last, done = tracker.advanced(last, picture), frame / count
        agreement = max(agreement, last.fitted.agreement)
        if frame >= min(searched + pause, count - 1) or last.fitted.agreement < agreement - LIMB_LOST:
            if found := (yield from within(_found_afresh(tracker, last, pause == SHORTEST_PAUSE), done, done)):
                yield from within(_retrace(tracker, found, recent), done, done)
            pause, last = SHORTEST_PAUSE if found else min(2 * pause, LONGEST_PAUSE), found or last
            searched, agreement = frame, last.fitted.agreement
        tracker.keep(last, picture)
        recent.append(last)
        yield done


def _found_afresh(tracker: Tracker, tracked: TrackedFrame, is_unsure: bool) -> Task[TrackedFrame | None]:
    """None if nothing else fits better. The body as a whole is searched only while the pose `is_unsure`."""
    if not tracked.look.fit:
        return None
    fit, frame, puppet = tracked.look.fit.coarse, tracked.look.frame, tracker.puppet
    earlier = np.unique(np.linspace(0, frame - 1, POSES_RECALLED).astype(int))
    found = settled = fit.refined(fit.match(tracked.fitted.pose), CLOSING_IN)
    if is_unsure:
        found = yield from search_body(fit, found)
    found = yield from search_limbs(fit, found, frame, stack_poses([tracker.frames[each].pose for each in earlier]))
    if length(puppet.bone_ends(found.pose) - puppet.bone_ends(settled.pose)).max() < ELSEWHERE * puppet.linkage.size:
        return None
    other = tracker.solved(tracked.look, found.pose, tracked, is_beside=False)
    return other if other.cost < tracked.cost else None


def _retrace(tracker: Tracker, found: TrackedFrame, recent: deque[TrackedFrame]) -> Task[None]:
    after, later_pose, waiting = found, found.fitted.pose, dict[int, TrackedFrame]()
    for number in reversed(range(len(recent))):
        expected = tracker.carried_on(later_pose, after.fitted.pose, after.look.frame, after.look.frame - 1)
        later_pose, after = after.fitted.pose, tracker.solved(recent[number].look, expected, after)
        waiting[number] = after
        if np.mean([recent[each].cost - other.cost for each, other in waiting.items()]) > WORTH_RETRACING:
            for each, other in waiting.items():
                recent[each], tracker.frames[other.look.frame] = other, other.fitted
            waiting.clear()
        elif len(waiting) >= MOST_WORSE:
            return
        yield 1
