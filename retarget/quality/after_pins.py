"""Measuring again the frames that pins have moved, so that the report describes the result as it is handed back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...geometry.vectors import Bools, Floats, Ints, Z
from ...rig_template.controls import translate
from ...rig_template.parts import HANDS, Part
from ...rig_template.state import state_of
from ...torso_proxy.segments import end_segment
from .. import stages
from ..request import Request
from ..result import RigSolution
from ..timeline.timeline import work_on
from ..work import Stage, Work


def measure_pinned(solution: RigSolution, request: Request, studies: Sequence[Stage]) -> RigSolution:
    """`studies` are the stages that find what the source asks of the target."""
    if solution.pinned is None:
        return solution
    timeline, faults = solution.timeline, {name: each.copy() for name, each in solution.solved.faults.items()}
    shown = timeline.shown[request.kept_frames]
    for window, own in timeline.poses_by_window():
        changed = solution.pinned & np.isin(shown, own)
        if not changed.any():
            continue
        poses = np.intersect1d(window, shown)
        work = work_on(solution.pair, timeline, request.options, poses)
        for study in studies:
            work = study(work)
        for frames in _showings(poses, shown):
            for name, values in _faults(work, solution, request, frames).items():
                faults[name][frames] = np.where(changed[frames], values, faults[name][frames])
    return replace(solution, solved=replace(solution.solved, faults=faults))


def _showings(poses: Ints, shown: Ints) -> Iterator[Ints]:
    """A frame for each pose. A stepped clip holds its poses, and pins move each frame: so the first, the second..."""
    firsts, stops = np.searchsorted(shown, poses), np.searchsorted(shown, poses, side="right")
    for later in range((stops - firsts).max()):
        yield np.minimum(firsts + later, stops - 1)


def _faults(work: Work, solution: RigSolution, request: Request, frames: Ints) -> dict[str, Floats]:
    assert solution.pinned is not None
    controls = translate(solution.solved.controls[frames], -solution.floor_height * Z)
    work = stages.find_body_goals(work.with_target(state_of(solution.pair.target.rig, controls)))
    parts = {Part(pin.part) for pin in request.pins}
    return stages.measure(_let_go(work, parts, ~solution.pinned[frames])).faults


def _let_go(work: Work, parts: set[Part], unpinned: Bools) -> Work:
    """A pinned hand or foot is meant to leave what the source's rests on or touches, so that is no fault."""
    floor = {
        part: replace(contact, resting=contact.resting * unpinned) if part in parts else contact
        for part, contact in work.contacts.floor.items()
    }
    goals = work.body_goals
    ends, on_keys = {end_segment(limb) for limb in work.target.rig.limbs if limb.control in parts}, unpinned[goals.keys]
    touches = [
        replace(touch, touching=touch.touching * on_keys) if touch.spheres in ends else touch for touch in goals.touches
    ]
    clasp = goals.clasp
    if clasp and not parts.isdisjoint(HANDS):
        clasp = replace(clasp, touching=clasp.touching * on_keys)
    return replace(
        work, contacts=replace(work.contacts, floor=floor), body_goals=replace(goals, touches=touches, clasp=clasp)
    )
