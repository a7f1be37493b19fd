"""Easing the jolts that holding contacts and clearing the body have added to the source's motion.

A jolt is a sudden change in how fast a segment turns. A contact that starts or ends within a frame causes one, and so
does a capture's noise in a nearly straight limb whose end is held. The eye forgives a centimetre of slip for a frame
or two far sooner than that.
"""

import numpy as np

from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.easing import limit_acceleration, second_differences
from ..geometry.vectors import Floats, X, Y, Z, arctangent, cos_and_sin, cross, dot, length, unit
from ..rig_template.controls import Controls
from ..rig_template.evaluate import limb_root
from ..rig_template.limbs import Reach
from ..rig_template.parts import Part
from ..rig_template.patches import patches_by_part
from ..rig_template.pose import Pose, segment_directions
from ..rig_template.rig import RigLimb
from ..rig_template.state import RigState
from ..solver.displacement import displace
from ..solver.freedoms import TURN_HIPS, turn_of
from ..torso_proxy.support import Support
from .contacts.holding import SHORTEST_LEVER

INSTANT = 1 / 30  # seconds: a change within this time is sudden
UNSEEN_JOLT = np.radians(100)  # a second: a sudden change of speed that is this much greater than the source's
MISTIMED = 0.75  # of a jolt of the source's: what still counts as that one, an instant sooner or later
MARGIN = 0.3  # seconds beside a jolt that its easing may reach
HELD_WEIGHT = 8.0  # how much less a held limb is moved than a free one
ATTEMPTS = 4
LOW, UNSEEN_DEPTH = 0.15, 0.004  # leg lengths above the floor, from which easing may reach it; body sizes below it
PLANELESS = 0.02  # radians: a limb this near to straight, or to folded, keeps its plane


def ease_jolts(source: Pose, state: RigState, support: Support, fps: float, spared: float = 0.0) -> RigState:
    """Frames that are far from any jolt stay as they are. So does a limb whose jolts are within `spared` of unseen."""
    directions = segment_directions(state.pose)
    allowed = _own_jolts(segment_directions(source), fps) + UNSEEN_JOLT
    jolted, free = _jolts(directions, fps) > allowed + spared, np.zeros(len(state))
    if jolted[:, 0].any():
        trunk = _eased(directions[:, :1], allowed[:, :1], 1 + free, fps)
        state = displace(state, {TURN_HIPS: cross(directions[:, 0], trunk[:, 0])})
    for number, limb in enumerate(state.rig.limbs):
        if jolted[:, bones := slice(1 + 2 * number, 3 + 2 * number)].any():
            state = _ease_limb(state, limb, allowed[:, bones], support, fps)
    return state


def _ease_limb(state: RigState, limb: RigLimb, allowed: Floats, support: Support, fps: float) -> RigState:
    """It is tried again where that takes it into the floor, or asks for what a limb cannot do."""
    reach, free = state.reaches[limb.control], np.zeros(len(state))
    held = np.maximum(support.held.get(limb.control, free), support.resting.get(limb.control, free))
    pose = state.with_digits(fingers=not limb.sole)
    rooms = np.array([_room_under(pose, part, support) for part in (limb.pole, limb.control)])
    weights, asked = 1 + HELD_WEIGHT * held, allowed
    for _ in range(ATTEMPTS):
        eased, swivel = _along(reach, _eased(reach.directions.swapaxes(0, 1), asked, weights, fps))
        left = np.maximum(_jolts(eased.directions.swapaxes(0, 1), fps) - allowed, 0)
        drops = np.subtract(reach.joints(limb), eased.joints(limb))[..., 2]
        sunk = (drops - rooms).max(0) > UNSEEN_DEPTH * state.rig.size
        if not sunk.any() and left.max() < UNSEEN_JOLT / 5:
            break
        weights, asked = weights * np.where(sunk, HELD_WEIGHT, 1), np.maximum(asked - 1.5 * left, UNSEEN_JOLT / 3)
    unrolled = Controls(scalars={limb.limb_roll: state.fk.scalars[limb.limb_roll] - swivel})
    state = state.with_reaches({limb.control: eased}, unrolled)
    if limb.bones.shoulder < 0 or not held.any():
        return state
    return _shrugged(state, limb, held[:, None] * (reach.joints(limb)[1] - eased.joints(limb)[1]))


def _room_under(pose: Pose, part: Part, support: Support) -> Floats:
    """(F,) how far it may go down."""
    room = np.full(len(pose), np.inf)
    for region, patch in patches_by_part(support.patches).get(part, {}).items():
        deepest = support.deepest[region]
        room = np.minimum(room, patch.height(pose, deepest + LOW) - deepest)
    return np.maximum(room, 0)


def _shrugged(state: RigState, arm: RigLimb, shift: Floats) -> RigState:
    """With the arm moved by (F, 3), as far as its clavicle can. A capture's noise is mostly the clavicle's own."""
    lever = limb_root(state.trunk, arm) - state.trunk.positions[arm.bones.shoulder]
    turn = cross(lever, shift) / (dot(lever, lever) + SHORTEST_LEVER**2)[:, None]
    return displace(state, {turn_of(arm.shoulder): turn})


def _eased(directions: Floats, allowed: Floats, weights: Floats, fps: float) -> Floats:
    """(F, N, 3) directions that jolt no more than (F, N) `allowed`."""
    lag, eased = _lag(fps), directions.copy()
    jolted = (_jolts(directions, fps) > allowed).any(1)
    for frames in curves.runs(curves.widen(1.0 * jolted, max(MARGIN, 2 / fps), fps) > 0):
        limits = allowed[frames] * lag / fps
        eased[frames] = limit_acceleration(directions[frames], limits, weights[frames], lag)
    return unit(eased)


def _along(reach: Reach, bones: Floats) -> tuple[Reach, Floats]:
    """With its bones along (F, 2, 3) directions near their own. Also the (F,) angle that its plane swivels by.

    A straight limb does not say where its bend points, nor a folded one where it reaches: there the old frame decides.
    """
    halves = np.array([bones[:, 0] + bones[:, 1], bones[:, 0] - bones[:, 1]]) / 2
    frame, (cosine, sine) = reach.frame, cos_and_sin(reach.bend / 2)
    along, out = quat.unrotate(frame, halves)
    pitch = arctangent(sine * out[:, 2] - cosine * along[:, 1], cosine * along[:, 2] + sine * out[:, 1])
    frame = quat.multiply(frame, quat.about(X, pitch))
    along = quat.unrotate(frame, halves[0])
    frame = quat.multiply(frame, quat.about(Y, arctangent(along[:, 0], np.abs(along[:, 2]) + PLANELESS)))
    out = quat.unrotate(frame, halves[1])
    frame = quat.multiply(frame, quat.about(Z, swivel := arctangent(-out[:, 0], np.abs(out[:, 1]) + PLANELESS)))
    along, out = np.maximum(quat.unrotate(frame, halves), 0)
    return Reach(frame, 2 * arctangent(out[:, 1], along[:, 2])), swivel


def _jolts(directions: Floats, fps: float) -> Floats:
    """(F, N) radians a second, of (F, N, 3) unit vectors. It is 0 at either end of a clip."""
    lag, jolts = _lag(fps), np.zeros(directions.shape[:-1])
    if len(directions) > 2 * lag:
        jolts[lag:-lag] = length(second_differences(directions, lag)) * fps / lag
    return jolts


def _own_jolts(source_directions: Floats, fps: float) -> Floats:
    """(F, N) how far a result may jolt, and still only do what its source does."""
    lag = _lag(fps)
    own = np.pad(_jolts(source_directions, fps), [(lag, lag), (0, 0)])
    return np.maximum(own[lag:-lag], MISTIMED * np.maximum(own[: -2 * lag], own[2 * lag :]))


def _lag(fps: float) -> int:
    return max(1, round(INSTANT * fps))
