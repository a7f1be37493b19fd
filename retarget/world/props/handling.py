"""Putting a source's props into the target's hands: plan each, solve the body for all, and say where each one goes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from ....character.props import CarriedProp, hands_of
from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.transforms import composed
from ....geometry.vectors import Floats, Ints, length, ramp
from ....rig_template.controls import Controls
from ....rig_template.parts import HANDS, Part
from ....rig_template.pose import Pose, pose_of
from ....rig_template.state import RigState
from ....solver.coupled import Coupling, solve_coupled
from ....solver.displacement import DisplacedState
from ....solver.gauss_newton import key_frames, key_rate
from ....solver.residuals import Residual
from ....torso_proxy.clearance import WATCHED
from ....torso_proxy.posed import PosedBody
from ....torso_proxy.segments import Segment
from ...hands.posing import CLOSING_SECONDS, eased_into
from ...pairing import FittedPair
from ...progress import Task, complete
from ...request import Request
from ...result import RigSolution
from ..bodies.mover import Mover, reaching, turned_hand
from ..bodies.pieces import SolvedPiece, cutting_of, on_all_frames, solve_again
from ..route import WorldRoute, plain_route
from ..solids.intrusions import OVER_THE_HEAD
from .obstacles import SAME_SPACE, Bystander, Obstacle, Surroundings, meant_inside, own_hands, prop_gaps
from .parting import from_prop, from_world
from .paths import RigidPath
from .plan import PropPlan, is_own_body, plan_prop, standing_pose
from .residuals import HeldProp, Partings, keep_in_hand, keep_prop_clear, keep_props_parted, parted_paths

HANDLING_DAMPING = (0, 0.1, 0.3, 0.5, 1, 2, 3, 6)
TAKEN_UP = (0.06, 0.03)  # leg lengths: a miss this small is made up by the arm alone


def hold_props(solution: RigSolution, request: Request) -> RigSolution:
    plans = [plan for prop in request.props if (plan := plan_prop(solution, request, prop))]
    return holding(solution, request, plans, [])


def holding(
    solution: RigSolution, request: Request, plans: Sequence[PropPlan], others: Sequence[Bystander]
) -> RigSolution:
    if not plans:
        return solution
    busy = np.max([plan.reaching for plan in plans], 0).T > 0
    # A hand that is on a prop does not keep to the partner's hand beside it.
    holds = {
        hand.value: solution.holds[hand] * ~own for hand, own in zip(HANDS, busy, strict=True) if hand in solution.holds
    }
    solution = replace(solution, holds=holds)
    cutting = cutting_of([solution], request.kept_frames)
    if any(plan.loose.any() for plan in plans):  # what lies still does not come round with a loop
        cutting = replace(cutting, period=None)
    handle = partial(_handle, solution, request, plans, others, cutting.fps)
    [solution] = complete(solve_again([solution], cutting, handle))
    return replace(solution, props=tuple(_carried(solution, request, plans)))


def _handle(
    solution: RigSolution,
    request: Request,
    whole: Sequence[PropPlan],
    others: Sequence[Bystander],
    fps: float,
    frames: Ints,
) -> Task[list[SolvedPiece]]:
    pair, keys, plans = solution.pair, key_frames(len(frames), fps), [plan[frames] for plan in whole]
    body, arms = pair.target.body, pair.target.rig.arms
    holds = {arm.control: np.max([plan.holding[:, side] for plan in plans], 0) for side, arm in enumerate(arms)}
    mover = _with_pins_held(Mover.of(solution, frames, keys, fps), request, frames)
    if request.options.hands == "auto":
        mover = _with_grips(mover, solution, plans)
    starts = [HeldProp(plan[keys], body, mover.start.pose) for plan in plans]
    source = pose_of(pair.source.rig, pair.motion[request.kept_frames][frames])
    timeline = solution.timeline
    route = timeline.route and timeline.route[timeline.shown[request.kept_frames][frames[keys]]]
    route = route or plain_route(len(keys))
    floor, partings = None if route.ground else route.level, _partings(route, starts, key_rate(fps))
    surroundings = [
        Surroundings(_obstacles(pair, mover, source[keys], start.plan, others, frames[keys]), floor) for start in starts
    ]
    is_cleared = request.options.strength("body") > 0

    def residuals(states: list[DisplacedState]) -> tuple[list[Iterable[Residual]], list[Coupling]]:
        [state] = states
        posed, couplings = mover.start.moved(state.pose), list[Coupling]()
        props = [HeldProp(start.plan, body, state.pose) for start in starts]
        couplings += keep_props_parted(state, props, partings)
        for held, start, around in zip(props, starts, surroundings, strict=True):
            couplings += keep_in_hand(state, held, start)
            couplings += keep_prop_clear(
                state, held, around.with_carrier(posed) if is_cleared else Surroundings([], floor)
            )
        return [mover.residuals(state, posed)], couplings

    freedoms = mover.arm_freedoms if request.is_partial else mover.freedoms
    [displacement] = yield from solve_coupled([mover.state], [freedoms], residuals, keys, fps, HANDLING_DAMPING)
    state = mover.moved(displacement, source, holds)
    for plan in plans:
        state = _on_its_grips(mover, state, plan)
    faults = _faults(
        PosedBody(body, state.on_frames(keys).with_digits()), [start.plan for start in starts], surroundings, partings
    )
    faults = {name: on_all_frames(each, keys, len(frames)) for name, each in faults.items()}
    return [SolvedPiece(mover.controls_of(state), {hand.value: each for hand, each in holds.items()}, faults)]


def _partings(route: WorldRoute, starts: Sequence[HeldProp], rate: float) -> Partings:
    """`route` is on the keys."""
    plans, partings = [start.plan for start in starts], Partings()
    for (number, plan), (other, other_plan) in combinations(enumerate(plans), 2):
        partings[number, other] = from_prop(
            (plan.shape, other_plan.shape), (plan.source_path, other_plan.source_path), rate
        )
    if route.solids:
        pose = starts[0].pose
        ceilings = pose.positions[pose.rig.roles.head][:, 2] + OVER_THE_HEAD * pose.rig.size
        for number, plan in enumerate(plans):
            partings[number, None] = from_world(route.solids.volume, plan.shape, -plan.lowest, ceilings)
    return partings


def _obstacles(
    pair: FittedPair, mover: Mover, source: Pose, plan: PropPlan, others: Sequence[Bystander], frames: Ints
) -> list[Obstacle]:
    """The carrier and its partners, on the keys."""
    shape, rate = replace(plan.shape, size=1.0), key_rate(mover.fps)
    own = meant_inside(prop_gaps(plan.source_path, shape, PosedBody(pair.source.body, source)), rate)
    # One that goes through its own trunk is a fault of the source, which only the same character keeps.
    own = {part: weights for part, weights in own.items() if part.of_arm or is_own_body(pair)}
    for hand, weights in own_hands(pair.target.body, plan.reaching).items():
        own[hand] = np.maximum(own.get(hand, 0), weights)
    obstacles = [Obstacle(mover.start, SAME_SPACE, own)]
    for other in others:
        posed = PosedBody(other.pair.source.body, other.source_pose[frames])
        gaps = prop_gaps(plan.source_path, shape, posed, other.source_root)
        inside = meant_inside(gaps, rate)
        # A partner's arm whose hand is on it follows it.
        on_it = meant_inside({part: replace(gap, sizes=gap.sizes - WATCHED) for part, gap in gaps.items()}, rate)
        for part in other.pair.target.body.spheres:
            if part.of_arm and (hand := Segment("hand", part.side)) in on_it:
                inside[part] = np.maximum(inside.get(part, 0), on_it[hand])
        posed = PosedBody(other.pair.target.body, other.pose[frames])
        obstacles.append(Obstacle(posed, other.root, inside))
    return obstacles


def _with_pins_held(mover: Mover, request: Request, frames: Ints) -> Mover:
    """A pinned hand stays on its pin, and the other one goes with it."""
    held = dict(mover.support.held)
    for pin in request.pins:
        part = Part.SEAT if pin.part == Part.HIPS else Part(pin.part)
        pinned = curves.widen(1.0 * ((frames >= pin.first) & (frames < pin.stop)), 1 / key_rate(mover.fps), mover.fps)
        held[part] = np.maximum(held.get(part, 0), pinned)
    return replace(mover, support=replace(mover.support, held=held))


def _with_grips(mover: Mover, solution: RigSolution, plans: Sequence[PropPlan]) -> Mover:
    pair, fingers = solution.pair, Controls()
    for side, (source, hand) in enumerate(zip(pair.source.hands, pair.target.hands, strict=True)):
        for plan in plans if mover.may_pose(hand, source, pair.moves_fingers) else ():
            closing = curves.smooth(plan.holding[:, side], CLOSING_SECONDS, mover.fps)
            fingers |= eased_into(hand, mover.state.fk | fingers, plan.shapes[side], closing)
    return mover.with_fingers(fingers)


def _on_its_grips(mover: Mover, state: RigState, plan: PropPlan) -> RigState:
    """The solve works on keys, with springs. What it leaves on each frame, the arms take up."""
    body = mover.fitted.body
    held = HeldProp(plan, body, state.pose)
    for side in held.sides:
        arm, (miss, turn) = body.rig.arms[side], held.miss(side, held.path)
        shares = (plan.reaching[:, side] ** 8 * ramp(length(miss), *TAKEN_UP))[:, None]
        goal = held.palms[side].positions - shares * miss
        state = turned_hand(state, arm, quat.from_rotvec(-shares * turn))
        for _ in range(2):
            state = reaching(state, arm, goal - HeldProp(plan, body, state.pose).palms[side].positions)
    return state


def _faults(
    posed: PosedBody, plans: Sequence[PropPlan], surroundings: Sequence[Surroundings], partings: Partings
) -> dict[str, Floats]:
    props = [HeldProp(plan, posed.body, posed.pose) for plan in plans]
    depths = [
        -gap.size * (held.plan.loose < 1) * (weights > 0.5)
        for held, around in zip(props, surroundings, strict=True)
        for body in around.with_carrier(posed).bodies
        for _, gap, weights in body.gaps(held.path, held.plan.shape)
    ]
    for (own, other), parting in partings.items():
        depths.append(parting.depths(*parted_paths(props, own, other)) * (props[own].plan.anchored < 1))
    faults = {
        "missed_prop": np.fmax.reduce([held.widest_miss() for held in props]),
        "prop_in_body": np.max([np.zeros(len(posed.pose)), *depths], 0) + 0.0,
    }
    return {name: each / posed.body.rig.centimetre for name, each in faults.items()}


def _carried(solution: RigSolution, request: Request, plans: Sequence[PropPlan]) -> Iterable[CarriedProp]:
    """Each against its hand, so that it goes along with whatever becomes of the root."""
    target, rig = solution.pair.target, solution.pair.target.rig
    pose = standing_pose(solution)
    to_world = composed(rig.root.position, rig.root.rotation, np.full(3, rig.root.scale))
    for plan in plans:
        side = int(
            (plan.leading * (1 - plan.loose[:, None])).sum(0).argmax() if all(plan.palms) else bool(plan.palms[1])
        )
        bone = hands_of(rig.own_roles)[side]
        from_rest = RigidPath(pose.carry(bone, np.zeros(3)), pose.turns[bone])
        at_rest = from_rest.inverse @ HeldProp(plan, target.body, pose).path
        scales = plan.size * plan.prop.scales[request.kept_frames]
        matrices = to_world @ composed(at_rest.positions, quat.continuous(at_rest.rotations), scales)
        is_let_go = bool(plan.loose.any() or plan.leading[:, side].min() < 0.5)
        skeleton = rig.character.skeleton
        in_bone = RigidPath(skeleton.positions[bone], skeleton.rotations[bone]).inverse.matrices @ matrices
        yield CarriedProp(plan.prop, skeleton.names[bone], in_bone, is_let_go)
