"""Clearing a window's target of its world, with all that the contact solve has settled kept."""

from dataclasses import replace

import numpy as np

from ....rig_template.state import RigState
from ...work import Work
from ..ground.floors import floors_under
from .clearing import cleared


def keep_out_of_world(work: Work, smooth: RigState | None = None) -> Work:
    """Given a `smooth` state, the limbs also lose what they can of the jolts that it does not have."""
    assert work.marks
    marks, contacts = work.marks, work.contacts
    if marks.route.solids is None:
        return work
    held = contacts.held
    for part, contact in contacts.floor.items():
        held[part] = np.maximum(held[part], contact.resting)
    for limb, path in marks.paths.items():
        held[limb.control] = np.maximum(held.get(limb.control, 0), path.planted(work.fps))
    target = cleared(work.target, marks.route.solids, marks.sunk, held, work.keys, work.fps, smooth)
    if marks.route.ground:
        floors = floors_under(marks.route, target, marks.flat, work.pair.target.patches, contacts, work.keys)
        contacts = replace(contacts, deepest=floors)
    return replace(work.with_target(target), contacts=contacts)
