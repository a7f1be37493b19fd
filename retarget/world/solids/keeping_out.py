"""Clearing a window's target of its world, with all that the contact solve has settled kept."""

from dataclasses import replace

import numpy as np

from ....rig_template.state import RigState
from ...work import Work
from ..ground.floors import floors_under
from .bearing import find_bearings
from .clearing import Holds, cleared


def keep_out_of_world(work: Work, carried: RigState | None = None) -> Work:
    """Given the body as it was `carried` to its place, the limbs also lose what they can of the jolts that it lacks."""
    assert work.marks
    marks, route, contacts = work.marks, work.marks.route, work.contacts
    if route.solids is None:
        return work
    held, bearings = contacts.held, {}
    for part, contact in contacts.floor.items():
        held[part] = np.maximum(held[part], contact.resting)
    for limb, path in marks.paths.items():
        held[limb.control] = np.maximum(held.get(limb.control, 0), path.planted(work.fps))
    if route.ground and route.lying.any():
        bearings = find_bearings(route.ground, route.solids, marks.flat.pose, contacts, route.source_level)
        for leg, path in marks.paths.items():  # a knee that has been landed stays where it is
            if bearing := bearings.get(leg.pole):
                bearings[leg.pole] = replace(bearing, weights=bearing.weights * (1 - path.kneeling))
    holds = Holds(held, bearings, marks.sunk, crawls=bool(route.lying.mean() > 0.5))
    target = cleared(work.target, route.solids, holds, work.keys, work.fps, carried)
    if route.ground:
        floors = floors_under(route, target, marks.flat, work.pair.target.patches, contacts, work.keys)
        contacts = replace(contacts, deepest=floors)
    return replace(work.with_target(target), contacts=contacts)
