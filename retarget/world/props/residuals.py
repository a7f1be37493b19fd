"""A prop's plan, stated for the solver."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, length
from ....rig_template.pose import Pose
from ....solver.coupled import Coupling
from ....solver.displacement import DisplacedState, gradient
from ....solver.freedoms import Displacement, turn_of
from ....solver.residuals import EACH_AXIS, keep_out
from ....torso_proxy.body import Body
from ....torso_proxy.posed import Gap
from ....torso_proxy.segments import Segment
from ....torso_proxy.touches import PRESS
from ..bodies.surfaces import part_slopes
from .obstacles import Surroundings
from .paths import RigidPath, palm_path
from .plan import PropPlan

# Each is a stiffness and the most force.
PALM_ON_PROP, TURNED_WITH_PROP = (2e4, 14.0), (200.0, 4.0)
PROP_OUT_OF_BODY, PROP_OUT_OF_ARM, PROP_OVER_FLOOR = (3000.0, 12.0), (3000.0, 8.0), (3000.0, 10.0)
KEEPING_ITS_AIM = 12.0  # how firmly it points as it does in the source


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
        turn_slopes: list[tuple[int, Displacement]] = [(0, {turn_of(arms[side].control): EACH_AXIS})]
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
    """For as long as it is carried."""
    plan, carried, ends = held.plan, 1 - held.plan.anchored, [arm.bones.end for arm in state.rig.arms]

    def kept_out(gap: Gap, weights: Floats, barrier: tuple[float, float], part: Segment | None = None) -> Coupling:
        point, normal = gap.nearest()
        slopes = [(0, gradient(state, ends[side], point, normal * plan.leading[:, [side]])) for side in held.sides]
        if part:
            slopes.append((0, part_slopes(state, around.bodies[0].posed, part, point, -normal)))
        residual = keep_out(gap.size + PRESS, {}, *barrier)
        return Coupling(residual.miss, slopes, residual.stiffness * weights, barrier[1])

    for number, body in enumerate(around.bodies):
        for part, gap, weights in body.gaps(held.path, plan.shape):
            barrier = PROP_OUT_OF_ARM if part.of_arm else PROP_OUT_OF_BODY
            yield kept_out(gap, weights * carried, barrier, None if number else part)
    gap = around.ground.gap(held.path.points(plan.shape.size * plan.shape.hull))
    yield kept_out(replace(gap, sizes=gap.sizes - plan.lowest - PRESS), carried, PROP_OVER_FLOOR)
