"""Carrying the body as a whole from its flat floor to its footings, and bending its limbs to them."""

import numpy as np

from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Z, cross, length, ramp
from ...rig_template.controls import Controls
from ...rig_template.evaluate import limb_root
from ...rig_template.limbs import Reach, control_to_joint
from ...rig_template.rig import RigLimb
from ...rig_template.state import RigState
from ...solver.displacement import displace
from ...solver.freedoms import TURN_HIPS, TURN_NECK
from ..root_motion.derived import steadied
from ..root_motion.path import LEVEL
from .ground.lying import LYING_TRUNK, Attitude
from .route import WorldRoute
from .stances import LimbFooting

RIDE_SECONDS = 0.22  # over which the hips even out what the footings ask of them
UPHILL_LEAN, LEAN_SECONDS = 0.3, 0.4  # radians for a grade of 1
SLOW_CLIMB = 0.4  # leg lengths a second: one who is slower leans less
LONGEST_LEG = 0.975  # of its length: a leg is not straightened more, unless the clip has it so
MOST_CROUCH, CROUCH_SECONDS = 0.35, 0.1  # leg lengths by which the hips go down for a foot; over which they do
UNDER_THE_HIPS = (0.2, 0.5)  # leg lengths
CLIMBERS_CROUCH = 0.25  # leg lengths at the most, for a climb of one leg length a second


def carried(state: RigState, attitude: Attitude) -> RigState:
    """Tilted about its hips, and moved."""
    tilts = {"hips": attitude.trunk}
    tilts |= {limb.control: attitude.legs if limb.sole else attitude.trunk for limb in state.rig.limbs}
    reaches = {name: Reach(quat.multiply(tilts[name], each.frame), each.bend) for name, each in state.reaches.items()}
    rotations = {name: quat.multiply(tilt, state.fk.rotations[name]) for name, tilt in tilts.items()}
    moved = Controls({"hips": state.fk.positions["hips"] + attitude.shift}, rotations)
    return RigState(state.rig, state.fk | moved, reaches)


def riding(footings: list[LimbFooting], flat: Controls, roughly: Controls, fps: float) -> Floats:
    """(F, 3) to add to the hips, which are `roughly` in place: the mean of what the footings need, made smooth."""
    total, weights = np.zeros((len(flat), 3)), np.zeros(len(flat))
    for each in footings:
        had = (roughly.positions[each.limb.control] - flat.positions[each.limb.control])[each.frames]
        total[each.frames] += each.shift - had
        weights[each.frames] += 1
    means = total / np.maximum(weights, 1)[:, None]
    # In flight it runs straight from take-off to landing, so that the arc stays ballistic.
    bridged = curves.fit_curve(means, np.minimum(weights, 1) + 1e-6, 0.0, (RIDE_SECONDS / 2) ** 2, fps)
    return curves.smooth(bridged, RIDE_SECONDS, fps)


def leaning_uphill(state: RigState, route: WorldRoute, fps: float) -> RigState:
    """A climber's trunk leans into the slope. One that is brought onto level ground straightens up again."""
    way = curves.velocity(steadied(state.fk.positions["hips"] * LEVEL, LEAN_SECONDS, fps), fps)
    own, source = (
        np.maximum(curves.velocity(steadied(level, LEAN_SECONDS, fps), fps), 0)
        for level in (route.level, route.source_level)
    )
    grade = np.clip((own - source)[:, None] * way / (length(way) ** 2 + SLOW_CLIMB**2)[:, None], -1, 1)
    upright = ramp(quat.rotate(state.fk.rotations["hips"], Z)[:, 2], *LYING_TRUNK[::-1])[:, None]
    turn = UPHILL_LEAN * upright * cross(Z, grade)
    return displace(state, {TURN_HIPS: turn, TURN_NECK: -turn / 2})


def spare_height(state: RigState, leg: RigLimb, goal: Controls, longest: Floats) -> Floats:
    """(F,) how far the hips could rise, with the leg still reaching its foot; 0 if that is not under them."""
    span = limb_root(state.trunk, leg) - joint_at(leg, goal)
    highest = np.sqrt(np.maximum(longest**2 - length(span[:, :2]) ** 2, 0))
    return (highest - span[:, 2]) * ramp(span[:, 2], *UNDER_THE_HIPS)


def crouch(spare: Floats, down: list[Floats], fps: float) -> Floats:
    """(F,) how far the hips have to go down, smoothly, for both legs to reach their feet."""
    drops = (np.clip(-spare, 0, MOST_CROUCH) * down).max(0)
    return curves.smooth(curves.widen(drops, 1.5 * CROUCH_SECONDS, fps), CROUCH_SECONDS, fps)


def straightening(spare: Floats, down: list[Floats], route: WorldRoute, fps: float) -> Floats:
    """(F,) how far they go up. On stairs the knees are bent, and that would be a crouch on a level floor."""
    climbing = np.abs(curves.velocity(steadied(route.source_level, RIDE_SECONDS, fps), fps))
    rises = np.minimum(np.maximum(spare + 1 - np.array(down), 0).min(0), CLIMBERS_CROUCH * climbing)
    return curves.smooth(-curves.widen(-rises, CROUCH_SECONDS, fps), CROUCH_SECONDS, fps)


def longest_span(state: RigState, limb: RigLimb) -> Floats:
    """(F,) from the limb's root to its end."""
    return np.maximum(length(state.reaches[limb.control].joints(limb)[1]), LONGEST_LEG * sum(limb.lengths))


def joint_at(limb: RigLimb, controls: Controls) -> Floats:
    """(F, 3) where the controls ask for the wrist or the ankle."""
    return controls.positions[limb.control] + control_to_joint(limb, controls)
