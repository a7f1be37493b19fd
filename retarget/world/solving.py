"""The contact solve again, with hands and feet on their paths through the world."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, length
from ...rig_template.evaluate import limb_root
from ...rig_template.patches import Region
from ...rig_template.rig import RigLimb
from ...rig_template.state import RigState
from ...solver.displacement import DisplacedState
from ...solver.residuals import EACH_AXIS, Probe, Residual
from ..contacts.holding import ContactGoal, meet_goals
from ..posture import reaching
from ..root_motion.path import LEVEL
from ..work import Work
from . import carrying
from .ground.floors import floors_under
from .marks import WorldMarks
from .paths import LimbPath
from .route import WorldRoute
from .seats.resting import Resting, keep_resting
from .solids.bearing import ON_A_KNEE

PASSING = 0.3  # how firmly a hand or a foot is held on its way between two footings
OVERREACH = 0.02  # leg lengths beyond a limb's reach, for which the trunk is asked to give way
Paths = dict[RigLimb, LimbPath]


def held_on_paths(work: Work, route: WorldRoute, body: RigState, paths: Paths, restings: list[Resting]) -> Work:
    patches, keys, fps, fk = work.pair.target.patches, work.keys, work.fps, body.fk
    joints = {limb: carrying.joint_at(limb, path.controls) for limb, path in paths.items()}
    for path in paths.values():
        fk |= path.controls
    reaches = {limb.control: reaching(body, limb, joint) for limb, joint in joints.items()}
    posed = RigState(body.rig, fk, reaches)
    floors = floors_under(route, posed, work.target, patches, work.contacts, keys)

    goals, floor, pose = {}, dict(work.contacts.floor), posed.with_digits()
    for part, contact in work.contacts.floor.items():
        if part not in reaches and (own := [each for region, each in floors.items() if region.part is part]):
            height = np.max(own, 0) + np.maximum(contact.height - route.source_level, 0)
            floor[part] = contact = replace(contact, height=height)
            bone = body.rig.joint_of[part]
            moved = posed.pose.positions[bone] - work.target.pose.positions[bone]
            place = work.target.pose.positions[bone] + curves.fit_curve(
                moved, np.ones(len(moved)), 0.0, 1e-3 + 1e4 * contact.holds**4, fps
            )
            held = contact.planted[:, None] * LEVEL
            goals[part] = ContactGoal(bone, place, held, height, contact.resting, contact.near)
    for limb, path in paths.items():
        if path.bound.any():
            goals[limb.control] = _limb_goal(posed, limb, path, joints[limb], route.lying, fps)
        if limb.control in floor and Region(limb.control) in floors:
            contact = floor[limb.control]
            planted, resting = contact.planted * path.down, contact.resting * path.down
            still = contact.still * np.minimum(path.down[1:], path.down[:-1])
            height = patches[Region(limb.control)].lowest_height(pose) + (joints[limb] - posed.end_of(limb))[:, 2]
            if route.ground:  # a foot on a rung is as high as its mark says
                resting = resting * ~np.isnan(path.ground_level)
            floor[limb.control] = replace(contact, planted=planted, resting=resting, still=still, height=height)

    for leg in (each for each in body.rig.legs if paths[each].kneeling.any()):  # it is held below, and more firmly
        goal, free = goals[leg.pole], 1 - paths[leg].kneeling
        goals[leg.pole] = replace(goal, held=goal.held * free[:, None], near=goal.near * free)
    knees = {leg: _knee_at(work.target, leg, paths[leg])[keys] for leg in body.rig.legs if paths[leg].kneeling.any()}
    on_keys = [each.on(keys) for each in restings]

    def residuals(state: DisplacedState) -> Iterator[Residual]:
        for each in on_keys:
            yield from keep_resting(state, patches, each)
        for leg, place in knees.items():
            knee, stiffness = state.pose.positions[leg.bones.lower], ON_A_KNEE[0] * paths[leg].kneeling[keys] ** 4
            yield Residual((knee - place).T, Probe(leg.bones.lower, knee, EACH_AXIS), stiffness, ON_A_KNEE[1])

    target = meet_goals(posed, patches, goals, floors, fps, keys, more=residuals)
    contacts = replace(work.contacts, floor=floor, deepest=floors)
    marks = WorldMarks(route, work.target, paths, restings)
    return replace(work.with_target(target), contacts=contacts, marks=marks)


def _knee_at(flat: RigState, leg: RigLimb, path: LimbPath) -> Floats:
    """(F, 3) if the shin has gone with the foot."""
    turn = quat.multiply(path.controls.rotations[leg.control], quat.inverse(flat.fk.rotations[leg.control]))
    shin = flat.pose.positions[leg.bones.lower] - flat.end_of(leg)
    return carrying.joint_at(leg, path.controls) + quat.rotate(turn, shin)


def _limb_goal(posed: RigState, limb: RigLimb, path: LimbPath, joint: Floats, lying: Floats, fps: float) -> ContactGoal:
    """A step that is far out of reach is brought nearer: the foot then leaves early, and the body keeps its pose."""
    root, count = limb_root(posed.trunk, limb), len(posed)
    reach = sum(limb.lengths) + (OVERREACH + lying if limb.sole else np.inf)
    place = root + (joint - root) * np.minimum(reach / np.maximum(length(joint - root), 1e-9), 1)[:, None]
    held = np.maximum(path.planted(fps), PASSING * path.bound)
    zeros = np.zeros(count)
    return ContactGoal(limb.bones.end, place, np.tile(held[:, None], 3), zeros, zeros, zeros)
