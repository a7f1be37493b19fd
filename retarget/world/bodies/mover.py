"""One solved character that is to move again, and all that it has to keep while it does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, X, Z, angle_between, cross, dot, ramp, unit
from ....rig_template.controls import Controls, translate
from ....rig_template.limbs import reach_farther
from ....rig_template.parts import FEET, Part
from ....rig_template.patches import Region
from ....rig_template.pose import Pose
from ....rig_template.rig import Rig, RigLimb
from ....rig_template.state import RigState, state_of
from ....solver.coupled import Dragging, stride_of
from ....solver.displacement import DisplacedState, displace, gradient
from ....solver.freedoms import (
    MOVE_HIPS,
    TURN_HIPS,
    TURN_NECK,
    TURN_SPINE,
    Cost,
    Displacement,
    Dof,
    Freedoms,
    bend_of,
    swing_of,
    turn_of,
)
from ....solver.residuals import EACH_AXIS, Residual
from ....torso_proxy.clearance import Clearance, find_clearances, measure_gaps, within_reach
from ....torso_proxy.posed import PosedBody
from ....torso_proxy.residuals import keep_clear
from ....torso_proxy.segments import BOTH_HANDS, Segment
from ....torso_proxy.support import (
    LOW_ANKLE,
    Hold,
    LowSkin,
    Support,
    find_holds,
    find_low_skin,
    keep_above_floor,
    keep_held,
)
from ...hands.following import has_fingers
from ...hands.model import Hand
from ...jolts import ease_jolts
from ...pairing import FittedCharacter
from ...quality.expectations import Curve, Expectations, curves_of
from ...result import RigSolution
from ...transfer import forearm_twist
from .stooping import keep_poised

TRUNK_COSTS = {
    MOVE_HIPS: Cost(20.0, 0.15),
    TURN_HIPS: Cost(6.0, 0.15),
    TURN_SPINE: Cost(5.0, 0.15),
    TURN_NECK: Cost(2.0, 0.12),
}
LEG_COSTS, ARM_COSTS = (Cost(2.0, 0.08), Cost(0.6, 0.08)), (Cost(1.0, 0.1), Cost(0.4, 0.1))  # to swing, and to bend
WRIST_COST, CLAVICLE_COST = Cost(0.6, 0.12), Cost(3.0, 0.14)
WITH_FOREARM = 1.0  # how firmly a hand turns with it
OWN_TOUCH = (400.0, 2.0)  # the stiffness and the most force with which a hand stays on its own body
MOST_WRIST_BEND, PAST_WRIST_BEND = np.radians(70), (20.0, 2.0)  # and the same with which it goes no farther
STEP_ASIDE = 0.15  # seconds over which a foot in the air goes over to its next footprint's shift
GLIDE = Dof("slide", "root")  # of the whole body but its footprints, among others. Only they and those feel it
GLIDING_COST, FOOTPRINT_COST = Cost(2.5, 0.28), Cost(0.2, 0.1)
UNDER_THE_BODY = 25.0  # the stiffness with which a footprint goes where its body does
DRAG, FOOT_FORCE = 0.1, 100.0  # how a planted footprint resists change; the most force with which its foot stays on it
STIFF_FINGERS = np.radians(2)


@dataclass(frozen=True, eq=False)
class Mover:
    """On F frames, in its rig space with the floor at zero."""

    fitted: FittedCharacter
    state: RigState  # what a solve starts from
    meant: RigState  # and what it is to stay like
    support: Support
    expected: Expectations
    floor_height: float
    keys: Ints
    fps: float
    footprints: dict[Part, Floats]  # (F, 3) from each held part of `meant` to where it belongs

    @classmethod
    def of(cls, solution: RigSolution, frames: Ints, keys: Ints, fps: float) -> "Mover":
        target, solved = solution.pair.target, solution.solved[frames]
        ground = solved.expected[Curve.GROUND, None]
        held = {Part(part): weights for part, weights in solved.contacts.items()}
        held |= {Part(part): np.maximum(own[frames], held.get(Part(part), 0)) for part, own in solution.holds.items()}
        resting = curves_of(solved.expected, Curve.RESTING)
        deepest = {region: solved.expected.get((Curve.FLOOR, region), ground) for region in target.patches}
        support = Support(held, resting, target.patches, deepest)
        state = state_of(target.rig, translate(solved.controls, -solution.floor_height * Z))
        return cls(target, state, state, support, solved.expected, solution.floor_height, keys, fps, {})

    def shifted(self, shift: Floats, steps: dict[Part, Floats] | None = None) -> "Mover":
        """With the body moved by (F, 3). Each footprint is to move as a whole: by its `steps`, or as the body does."""
        footprints = {}
        for part in self.support.held:
            wanted, easing = (steps[part], 0.0) if steps and part in steps else (shift, STEP_ASIDE**2)
            stepped = curves.fit_curve(wanted, np.ones(len(shift)), 0.0, easing + self._stillness(part), self.fps)
            footprints[part] = self.footprints.get(part, 0) + stepped - shift
        state, meant = (displace(each, {MOVE_HIPS: shift}) for each in (self.state, self.meant))
        return replace(self, state=state, meant=meant, footprints=footprints)

    def stepped(self, displacement: Displacement) -> "Mover":
        """As its `step_freedoms` have shifted it."""
        if GLIDE not in displacement:
            return self
        steps = {foot: on_the_level(displacement[step_of(foot)]) for foot in FEET}
        return self.shifted(on_the_level(displacement[GLIDE]), steps)

    def displaced(self, displacement: Displacement) -> "Mover":
        """For a solve that goes on from another's result. Its slopes and its proxy are then true again."""
        return replace(self, state=displace(self.state, displacement))

    def with_fingers(self, fingers: Controls) -> "Mover":
        return replace(self, state=self.state.with_fingers(fingers))

    def between_keys(self, values: Floats) -> Floats:
        """(F,) from (K,)."""
        return np.interp(np.arange(len(self.state)), self.keys, values)

    @property
    def rig(self) -> Rig:
        return self.fitted.rig

    @cached_property
    def start(self) -> PosedBody:
        """On the keys."""
        return PosedBody(self.fitted.body, self.state.on_frames(self.keys).with_digits())

    @cached_property
    def meant_pose(self) -> Pose:
        """On the keys."""
        return self.meant.on_frames(self.keys).pose

    @cached_property
    def arm_freedoms(self) -> Freedoms:
        freedoms: Freedoms = {}
        for arm in self.rig.arms:
            freedoms |= {swing_of(arm): ARM_COSTS[0], bend_of(arm): ARM_COSTS[1], turn_of(arm.control): WRIST_COST}
            if arm.bones.shoulder >= 0:
                freedoms[turn_of(arm.shoulder)] = CLAVICLE_COST
        return freedoms

    @cached_property
    def freedoms(self) -> Freedoms:
        legs = {
            dof(leg): cost for leg in self.rig.legs for dof, cost in zip((swing_of, bend_of), LEG_COSTS, strict=True)
        }
        return TRUNK_COSTS | {MOVE_HIPS: self.by_size(TRUNK_COSTS[MOVE_HIPS])} | legs | self.arm_freedoms

    @cached_property
    def step_freedoms(self) -> Freedoms:
        """It may stand elsewhere. A footprint moves as a whole, and the body stays while anything else holds it."""

        def dragging(cost: Cost, parts: list[Part]) -> Dragging:
            stillness = np.max([np.full(len(self.state) - 1, 1e-6), *map(self._stillness, parts)], 0)
            give = np.diff(np.append(0, np.cumsum(1 / (stillness + 1e-4)))[self.keys])  # springs, end to end
            drag = self.fps**2 / stride_of(self.keys) / give * DRAG / self.rig.size**2
            return Dragging(self.by_size(cost).weight, cost.seconds, drag)

        feet = {step_of(foot): dragging(FOOTPRINT_COST, [foot] * (foot in self.support.held)) for foot in FEET}
        return {GLIDE: dragging(GLIDING_COST, [part for part in self.support.held if part not in FEET]), **feet}

    @property
    def stances(self) -> list[slice]:
        """The runs of keys on which a part stays on one footprint."""
        stillness = (np.append(self._stillness(part), 0)[self.keys] for part in self.support.held)
        return [run for each in stillness for run in curves.runs(each > 1)]

    def by_size(self, cost: Cost) -> Cost:
        """For a move in leg lengths, from its cost in body sizes."""
        return replace(cost, weight=cost.weight / self.rig.size**2)

    def may_pose(self, hand: Hand, source: Hand, moves_fingers: bool) -> bool:
        """Whether it has fingers of which the source says nothing. A capture's that never curl are not recorded."""
        if not (moves_fingers and has_fingers(source.rig, source.arm)):
            return bool(hand.digits)
        curls = [self.state.fk.scalars.get(hand.arm.finger(name), np.zeros(1)) for name in hand.fingers]
        return (
            bool(curls)
            and source.rig.tolerances.is_capture
            and bool(np.median(list(map(np.ptp, curls))) < STIFF_FINGERS)
        )

    def residuals(self, state: DisplacedState, posed: PosedBody) -> Iterator[Residual]:
        """Its contacts stay held, its touches touch, and it goes no deeper into the floor or into itself."""
        yield from self._keep_held(state)
        yield from keep_above_floor(posed, self._low_skin)
        if TURN_HIPS in state.displacement:
            yield from keep_poised(state, self.meant_pose, self._on_feet)
        gaps = measure_gaps(posed, self._clearances)
        for clearance in self._clearances:
            yield from keep_clear(state, posed, clearance, gaps[clearance.watch])
        yield from self._keep_touches(state, posed)
        yield from self._keep_wrists(state)

    def moved(self, displacement: Displacement, source: Pose, busy: dict[Part, Floats]) -> RigState:
        """On all frames, with no jolt that the source lacks. `busy` has (F,) weights of the hands that hold on."""
        return self.eased(self._on_footprints(displace(self.state, displacement)), source, busy)

    def eased(self, state: RigState, source: Pose, busy: dict[Part, Floats], spared: float = 0.0) -> RigState:
        held_too = {part: np.maximum(weights, self.support.held.get(part, 0)) for part, weights in busy.items()}
        return ease_jolts(source, state, replace(self.support, held=self.support.held | held_too), self.fps, spared)

    def nudged(self, displacement: Displacement) -> "Mover":
        """By a smooth displacement, with its steps. Its jolts have been eased, and its feet keep what that did."""
        as_eased = replace(self, meant=self.state, footprints={}).stepped(displacement)
        return replace(
            self.stepped(displacement), state=as_eased._on_footprints(displace(as_eased.state, displacement))
        )

    def controls_of(self, state: RigState) -> Controls:
        """As the solution has them. A forearm takes its share of what its wrist has been twisted by."""
        twists = {}
        for arm in self.rig.arms:
            after, before = (
                forearm_twist(self.rig, arm, each.reaches[arm.control], each.fk, self.fps)
                for each in (state, self.meant)
            )
            twists[arm.forearm_twist] = state.fk.scalars[arm.forearm_twist] + after - before
        return translate(state.controls | Controls(scalars=twists), self.floor_height * Z)

    def _on_footprints(self, state: RigState) -> RigState:
        for limb in (limb for limb in self.rig.limbs if limb.control in self.support.held):
            place = self.meant.end_of(limb) + self.footprints.get(limb.control, 0)
            held = self.support.held[limb.control]
            down = np.maximum(held, self.support.resting.get(limb.control, 0))
            state = reaching(state, limb, (place - state.end_of(limb)) * ramp(np.array([held, held, down]).T, 0.3, 0.9))
        return state

    def _stillness(self, part: Part) -> Floats:
        """(F - 1,) as step weights of `fit_curve`."""
        down = np.maximum(self.support.held[part], self.support.resting.get(part, 0))
        return 1e4 * np.minimum(down[1:], down[:-1]) ** 4

    def _keep_held(self, state: DisplacedState) -> Iterator[Residual]:
        for hold in self._holds:
            is_free = step_of(hold.part) in state.displacement
            yield from self._keep_on_footprint(state, hold) if is_free else keep_held(state, [hold])

    def _keep_on_footprint(self, state: DisplacedState, hold: Hold) -> Iterator[Residual]:
        """A foot stays on a footprint that the solve moves, and that stays under the body."""
        step, level = step_of(hold.part), EACH_AXIS[..., :2]
        aside = on_the_level(state.displacement[step] - state.displacement[GLIDE])
        [held] = keep_held(state, [replace(hold, place=hold.place + aside)])
        of_foot = gradient(state, hold.bone, state.pose.positions[hold.bone], EACH_AXIS)
        yield replace(held, slopes=of_foot | {step: -level, GLIDE: level}, most_force=FOOT_FORCE)
        if hold.part in self.footprints:
            aside += self.footprints[hold.part][self.keys]
        stiffness = np.full(len(aside), UNDER_THE_BODY / self.rig.size**2)
        yield Residual(aside.T, {step: level, GLIDE: -level}, stiffness, np.inf)

    @cached_property
    def _holds(self) -> list[Hold]:
        support = self.support.on(self.keys)
        for leg in self.rig.legs:  # a low foot keeps its height over a raised ground too
            height = self.meant_pose.positions[leg.bones.end][:, 2] - support.deepest.get(Region(leg.control), 0)
            support.resting[leg.control] = np.maximum(support.resting.get(leg.control, 0), ramp(height, *LOW_ANKLE))
        holds = find_holds(self.meant_pose, support)
        shifts = {part: shift[self.keys] for part, shift in self.footprints.items()}
        return [replace(hold, place=hold.place + shifts.get(hold.part, 0)) for hold in holds]

    @cached_property
    def _on_feet(self) -> Floats:
        others = [held for part, held in self.support.held.items() if part not in FEET]
        return 1 - np.max([np.zeros(len(self.state)), *others], 0)[self.keys]

    @cached_property
    def _low_skin(self) -> list[LowSkin]:
        pose, support = self.start.pose, self.support.on(self.keys)
        low_skin = find_low_skin(pose, support, self.freedoms)
        # Legs go far here: a thick shin leans into the floor at its ankle, and a long foot hangs into it.
        for region in (Region(*name) for foot in FEET for name in ((None, foot), (foot, ""))):
            if patch := support.patches.get(region):
                points = patch.coordinates(pose).swapaxes(0, 1)
                low_skin.append(LowSkin(patch.bone, points, np.minimum(support.deepest[region], points[2].min(0))))
        return low_skin

    @cached_property
    def _clearances(self) -> list[Clearance]:
        return within_reach(self.start, find_clearances(self.start, self.start, 0.0, clean_up=False, arms=True))

    def _keep_wrists(self, state: DisplacedState) -> Iterator[Residual]:
        """A hand goes with its forearm in the main. Whatever else it is asked for, a wrist bends only so far."""
        for arm in self.rig.arms:
            hinge = state.hinges[arm.control] * state.bend_rates.get(arm.control, np.ones(1))[:, None] / 2
            start, reach = self.meant.on_frames(self.keys), state.reaches[arm.control]

            def slopes(axis: Floats, arm: RigLimb = arm, hinge: Floats = hinge) -> Displacement:
                return {turn_of(arm.control): axis, swing_of(arm): -axis, bend_of(arm): -dot(axis, hinge)[..., None]}

            bent = quat.about(X, (reach.bend - start.reaches[arm.control].bend) / 2)
            forearm = quat.multiply(reach.frame, bent, quat.inverse(start.reaches[arm.control].frame))
            with_forearm = quat.multiply(forearm, start.fk.rotations[arm.control])
            turn = quat.to_rotvec(quat.multiply(state.fk.rotations[arm.control], quat.inverse(with_forearm)))
            yield Residual(turn.T, slopes(EACH_AXIS), np.full(len(turn), WITH_FOREARM), np.inf)
            now, before = _at_wrist(state, arm), _at_wrist(start, arm)
            excess = angle_between(*now) - np.maximum(angle_between(*before), MOST_WRIST_BEND)
            stiffness, force = PAST_WRIST_BEND
            yield Residual(np.maximum(excess, 0), slopes(unit(cross(*now))), stiffness * (excess > 0), force)

    def _keep_touches(self, state: DisplacedState, posed: PosedBody) -> Iterator[Residual]:
        body = self.fitted.body
        for (spheres, cone), touching in curves_of(self.expected, Curve.TOUCHING).items():
            place = posed.carried_by_cone(cone, self.start.middle(spheres).T[:, None])[:, 0].T
            yield self._together(state, posed, spheres, body.cones[cone].bones[-1], place, touching)
        if (clasping := self.expected.get((Curve.CLASPING, None))) is not None and clasping.any():
            left, right = BOTH_HANDS
            place = posed.carried(body.spheres[right].bone, self.start.middle(left).T[:, None])[:, 0].T
            yield self._together(state, posed, left, body.spheres[right].bone, place, clasping)

    def _together(
        self, state: DisplacedState, posed: PosedBody, spheres: Segment, bone: int, place: Floats, weights: Floats
    ) -> Residual:
        """The middle of some spheres stays on a (K, 3) place that rides on a bone."""
        middle = posed.middle(spheres)
        own = gradient(state, posed.body.spheres[spheres].bone, middle, EACH_AXIS)
        other = gradient(state, bone, place, EACH_AXIS)
        slopes = own | {dof: own.get(dof, 0) - slope for dof, slope in other.items()}
        return Residual((middle - place).T, slopes, OWN_TOUCH[0] * weights[self.keys] ** 4, OWN_TOUCH[1])


def step_of(foot: Part) -> Dof:
    """It moves the foot's footprints."""
    return Dof("slide", foot)


def on_the_level(slide: Floats) -> Floats:
    """(F, 3) from (F, 2)."""
    return np.column_stack([slide, np.zeros(len(slide))])


def _at_wrist(state: RigState, arm: RigLimb) -> tuple[Floats, Floats]:
    """(F, 3) the directions of the forearm and of the hand."""
    return state.reaches[arm.control].directions[1], quat.rotate(state.fk.rotations[arm.control], Z)


def reaching(state: RigState, limb: RigLimb, shift: Floats) -> RigState:
    """With a limb's end moved by a small (F, 3) shift."""
    return state.with_reaches({limb.control: reach_farther(limb, state.reaches[limb.control], shift)})


def turned_hand(state: RigState, arm: RigLimb, turn: Floats) -> RigState:
    """By (F, 4), about its wrist."""
    return displace(state, {turn_of(arm.control): quat.to_rotvec(turn)})
