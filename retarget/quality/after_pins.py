"""Measuring again the frames that pins have moved, so that the report describes the result as it is handed back."""

from dataclasses import replace

import numpy as np

from ...geometry.vectors import Bools, Floats, Ints, Z
from ...rig_template.controls import translate
from ...rig_template.parts import Part
from ...rig_template.state import state_of
from .. import stages
from ..request import Request
from ..result import RigSolution
from ..timeline.timeline import work_on


def measure_pinned(solution: RigSolution, request: Request, moved: Bools) -> dict[str, Floats]:
    """The solution's faults, with new values on the (F,) frames that were `moved`."""
    timeline, kept = solution.timeline, request.kept_frames
    faults = {name: values.copy() for name, values in solution.solved.faults.items()}
    for poses in timeline.poses_by_window():
        frames = np.flatnonzero(np.isin(timeline.shown[kept], poses))
        if moved[frames].any():
            # A stepped clip shows each pose on several frames, and is measured on the first of them.
            poses, firsts, shown = np.unique(timeline.shown[kept][frames], return_index=True, return_inverse=True)
            for name, values in _measure(solution, request, poses, frames[firsts], moved).items():
                faults[name][frames] = np.where(moved[frames], values[shown], faults[name][frames])
    return faults


def _measure(solution: RigSolution, request: Request, poses: Ints, frames: Ints, moved: Bools) -> dict[str, Floats]:
    """The stages that study the source, and then those that measure the target."""
    work = work_on(solution.pair, solution.timeline, request.options, poses)
    work = stages.find_contacts(stages.invert(stages.clean_source(work)))
    # A pinned hand or foot is meant to leave the floor that the source's rests on.
    floor = dict(work.contacts.floor)
    for part in floor.keys() & {Part(pin.part) for pin in request.pins}:
        floor[part] = replace(floor[part], resting=floor[part].resting * ~moved[frames])
    controls = translate(solution.solved.controls[frames], -solution.floor_height * Z)
    target = state_of(solution.pair.target.rig, controls)
    work = replace(work, contacts=replace(work.contacts, floor=floor), target=target)
    return stages.measure(stages.find_body_goals(work)).faults
