"""A prop's plan, stated for the solver."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Z, length
from ....rig_template.pose import Pose
from ....solver.coupled import Coupling
from ....solver.displacement import DisplacedState, gradient
from ....solver.freedoms import Displacement, turn_of
from ....solver.residuals import EACH_AXIS, keep_out
from ....torso_proxy.body import Body
from ....torso_proxy.touches import PRESS
from ..bodies.surfaces import part_slopes
from .obstacles import Surroundings
from .parting import PropParting
from .paths import RigidPath, palm_path
from .plan import PropPlan

# Each is a stiffness and the most force.
PALM_ON_PROP, TURNED_WITH_PROP = (2e4, 14.0), (200.0, 4.0)
PROP_OUT_OF_BODY, PROP_OUT_OF_ARM, PROP_OVER_FLOOR = (3000.0, 12.0), (3000.0, 8.0), (3000.0, 10.0)
KEEPING_ITS_AIM = 12.0  # how firmly it points as it does in the source

PropSlopes = list[tuple[int, Displacement]]
Partings = dict[tuple[int, int | None], PropParting]  # by the numbers of a prop and of another; None for the world


class HeldProp:
    """A plan with a pose on the same frames."""

    def __init__(self, plan: PropPlan, body: Body, pose: Pose) -> None:
        self.plan, self.body, self.pose = plan, body, pose
        self.sides = [side for side, palm in enumerate(plan.palms) if palm]
        self.palms = [palm_path(body, pose, arm) for arm in body.rig.arms]

    def in_hand(self, side: int) -> RigidPath:
        """Where it is if that hand carries it."""
        palm = self.plan.palms[side]
        assert palm
        return self.palms[side] @ palm.inverse

    @cached_property
    def free(self) -> RigidPath:
        bone = self.plan.riding
        return (
            self.plan.free if bone < 0 else RigidPath(self.pose.positions[bone], self.pose.frame(bone)) @ self.plan.free
        )

    @cached_property
    def path(self) -> RigidPath:
        first, last = self.sides[0], self.sides[-1]
        carried = self.in_hand(first).towards(self.in_hand(last), self.plan.leading[:, last])
        return carried.towards(self.free, self.plan.loose)

    def miss(self, side: int, path: RigidPath) -> tuple[Floats, Floats]:
        """(F, 3) how far a palm is from its place on a prop with that path, and how far it is turned from it."""
        palm = self.plan.palms[side]
        assert palm
        own, wanted = self.palms[side], path @ palm
        return own.positions - wanted.positions, quat.to_rotvec(
            quat.multiply(own.rotations, quat.inverse(wanted.rotations))
        )

    def slopes(self, state: DisplacedState, point: Floats, direction: Floats) -> PropSlopes:
        """Of an (F, 3) point of it along a direction, as the hands carry it."""
        arms, leading = state.rig.arms, self.plan.leading
        return [
            (0, gradient(state, arms[side].bones.end, point, direction * leading[:, [side]])) for side in self.sides
        ]

    def widest_miss(self) -> Floats:
        """(F,) of the palms that hold it; NaN where none does."""
        holding = self.plan.holding > 0.5
        misses = [np.where(holding[:, side], length(self.miss(side, self.path)[0]), np.nan) for side in self.sides]
        return np.fmax.reduce(misses)


def keep_in_hand(state: DisplacedState, held: HeldProp, start: HeldProp) -> Iterator[Coupling]:
    """A hand meets the prop where it lies, and both keep their places on it."""
    plan, arms = held.plan, state.rig.arms

    def couplings(side: int, other: int | None, weights: Floats) -> Iterator[Coupling]:
        now, before = (each.miss(side, each.free if other is None else each.in_hand(other)) for each in (held, start))
        place, turn = (miss - (1 - weights[:, None]) * first for miss, first in zip(now, before, strict=True))
        point = held.palms[side].positions
        slopes = [(0, gradient(state, arms[side].bones.end, point, EACH_AXIS))]
        turn_slopes: PropSlopes = [(0, {turn_of(arms[side].control): EACH_AXIS})]
        if (bone := plan.riding if other is None else arms[other].bones.end) >= 0:
            slopes.append((0, gradient(state, bone, point - now[0], -EACH_AXIS)))
        if other is not None:
            turn_slopes.append((0, {turn_of(arms[other].control): -EACH_AXIS}))
        yield Coupling(place.T, slopes, PALM_ON_PROP[0] * weights**4, PALM_ON_PROP[1])
        yield Coupling(turn.T, turn_slopes, TURNED_WITH_PROP[0] * weights**3, TURNED_WITH_PROP[1])

    for side in held.sides:
        yield from couplings(side, None, plan.reaching[:, side] * plan.anchored)
        wrist, carrying = (
            turn_of(arms[side].control),
            plan.holding[:, side] * plan.leading[:, side] * (1 - plan.anchored),
        )
        off_aim = quat.to_rotvec(quat.multiply(held.in_hand(side).rotations, quat.inverse(plan.aim)))
        yield Coupling(off_aim.T, [(0, {wrist: EACH_AXIS})], KEEPING_ITS_AIM * carrying, np.inf)
    if len(held.sides) == 2:
        first = int(plan.leading[:, 1].mean() > 0.5)
        yield from couplings(1 - first, first, plan.reaching.min(1) * (1 - plan.loose))


def keep_prop_clear(state: DisplacedState, held: HeldProp, around: Surroundings) -> Iterator[Coupling]:
    """Of bodies and of a level floor, for as long as it is carried."""
    plan, carried = held.plan, 1 - held.plan.anchored
    for number, body in enumerate(around.bodies):
        for part, gap, weights in body.gaps(held.path, plan.shape):
            point, normal = gap.nearest()
            slopes = held.slopes(state, point, normal)
            if not number:
                slopes.append((0, part_slopes(state, body.posed, part, point, -normal)))
            barrier = PROP_OUT_OF_ARM if part.of_arm else PROP_OUT_OF_BODY
            yield _kept_out(gap.size + PRESS, slopes, weights * carried, barrier)
    if around.floor is not None:
        points = held.path.points(plan.shape.size * plan.shape.hull)
        lowest = points[:, points[2].argmin(0), np.arange(len(carried))].T
        gaps = lowest[:, 2] - around.floor - plan.lowest
        yield _kept_out(gaps, held.slopes(state, lowest, Z + 0 * lowest), carried, PROP_OVER_FLOOR)


def keep_props_parted(state: DisplacedState, props: Sequence[HeldProp], partings: Partings) -> Iterator[Coupling]:
    """From each other, and from the world. Of two props, whichever is carried gives way."""
    for (own, other), parting in partings.items():
        sides = [(props[own], 1.0)] if other is None else [(props[own], 1.0), (props[other], -1.0)]
        weights = parting.weights * np.max([1 - held.plan.anchored for held, _ in sides], 0)
        for gap in parting.gaps(*parted_paths(props, own, other)):
            point, normal = gap.nearest()
            slopes = [
                each
                for held, sign in sides
                for each in held.slopes(state, point, sign * normal * (1 - held.plan.loose[:, None]))
            ]
            yield _kept_out(gap.size, slopes, weights, PROP_OVER_FLOOR)


def parted_paths(props: Sequence[HeldProp], own: int, other: int | None) -> tuple[RigidPath, RigidPath]:
    """Of one of the `Partings`."""
    return props[own].path, RigidPath(np.zeros(3), quat.IDENTITY) if other is None else props[other].path


def _kept_out(gaps: Floats, slopes: PropSlopes, weights: Floats, barrier: tuple[float, float]) -> Coupling:
    residual = keep_out(gaps, {}, *barrier)
    return Coupling(residual.miss, slopes, residual.stiffness * weights, barrier[1])
