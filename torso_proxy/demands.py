"""Clearances, touches and pinned contacts, stated for the solver."""

from collections.abc import Iterator

import numpy as np

from ..geometry.vectors import Floats, Z, length, ramp, unit
from ..rig_template.displacement import gradient
from ..rig_template.figure import Displacement, Figure
from ..rig_template.pose import Pose
from ..rig_template.solver import SKIN, Demand, keep_out
from .clasp import HANDS, Clasp, closest_gap, gap_along
from .clearance import Clearance
from .gauge import FAR
from .posed import Gap, PosedBody
from .touches import FAINT, Touch, middle_of

# Each is a stiffness and the most force. A force of 1 swings a hanging arm by some 30 degrees, so where a body leaves
# no room the pose gives way only so far.
OUT_OF_BODY, OUT_OF_LIMB = (1500.0, 6.0), (500.0, 0.8)
SHORT_LEVER = 1.6  # times the force, for the upper arm against the flank: so near the shoulder it swings the arm less
TOUCH, PLACE = (800.0, 2.0), (60.0, 1.6)
CLAP, APART = (3000.0, 6.0), (300.0, 2.0)
PINNED = (2e4, 30.0)
FOLLOW_SKIN, FOLLOW_ARM = 3.0, 0.6  # how firmly a hand turns with the skin that it lies on, or with its forearm
MOST_SWING, PAST_MOST_SWING = np.radians(29), 60.0
LOW = 0.15  # leg lengths: a joint this near the floor goes no lower


def keep_clear(figure: Figure, posed: PosedBody, clearance: Clearance, gap: Gap) -> Iterator[Demand]:
    room, spheres = gap.size - clearance.least, posed.body.spheres
    if room.min() < SKIN:
        nearest = gap.nearest()
        slopes = gradient(figure, spheres[clearance.spheres].bone, *nearest)
        if not clearance.is_cone:
            slopes = _less(slopes, gradient(figure, spheres[clearance.obstacle].bone, *nearest))
        stiffness, force = OUT_OF_BODY if clearance.is_cone else OUT_OF_LIMB
        force *= SHORT_LEVER if clearance.spheres.startswith("upper_arm") and clearance.obstacle == "trunk" else 1
        yield keep_out(room, slopes, stiffness, force / figure.rig.size)


def keep_touching(figure: Figure, posed: PosedBody, touch: Touch, gap: Gap | None) -> Iterator[Demand]:
    bone, middle = posed.body.spheres[touch.spheres].bone, middle_of(posed, touch.spheres)
    place = posed.carried(posed.body.cones[touch.cone].bones[0], touch.place.T[:, None])[:, 0].T
    for axis, miss in zip(np.eye(3), (middle - place).T, strict=True):
        yield Demand(miss, gradient(figure, bone, middle, axis), PLACE[0] * touch.near**2, PLACE[1])
    if gap:
        stiffness = np.where(gap.size < FAR, TOUCH[0] * touch.touching**4, 0.0)
        yield Demand(gap.size - touch.gap, gradient(figure, bone, *gap.nearest()), stiffness, TOUCH[1])
        if touch.spheres in HANDS:
            yield from _turn_hand(figure, touch.spheres, touch.turn, FOLLOW_SKIN * touch.touching * touch.near)


def keep_clasped(figure: Figure, posed: PosedBody, clasp: Clasp) -> Iterator[Demand]:
    left, right = (middle_of(posed, hand) for hand in HANDS)
    bones = [posed.body.spheres[hand].bone for hand in HANDS]

    def parting(direction: Floats) -> Displacement:
        return _less(gradient(figure, bones[0], left, direction), gradient(figure, bones[1], right, direction))

    room = gap_along(posed, clasp.line) - clasp.least
    if (room < SKIN).any():
        yield keep_out(room, parting(clasp.line), *CLAP)
    if clasp.approach.any():
        # Hands that have gone through each other have a gap again, which is not one to close.
        gap = closest_gap(posed)
        stiffness = np.where((room > -0.02) & (gap < FAR), CLAP[0] * clasp.approach**4, 0.0)
        yield Demand(np.maximum(gap - clasp.gap, 0), parting(clasp.line), stiffness, CLAP[1])
    if clasp.near.max() > FAINT:
        for axis, miss in zip(np.eye(3), (left - right - clasp.apart).T, strict=True):
            yield Demand(miss, parting(axis), APART[0] * clasp.near**3, APART[1])
        # Hands that meet turn as one.
        turns = [figure.displacement.get(hand, np.zeros_like(left)) for hand in HANDS]
        for axis, miss in zip(np.eye(3), (turns[0] - turns[1]).T, strict=True):
            yield Demand(miss, {HANDS[0]: axis, HANDS[1]: -axis}, 30 * clasp.near**2, np.inf)


def keep_contacts(figure: Figure, start: Pose, pinned: dict[str, Floats]) -> Iterator[Demand]:
    """Held hands, feet, knees and elbows stay where they are, and none goes down into the floor."""
    for limb in figure.rig.limbs:
        if limb.pole not in figure.displacement:
            continue
        for part, bone in ((limb.control, limb.bones.end), (limb.pole, limb.bones.lower)):
            point, was = figure.pose.positions[bone], start.positions[bone]
            held = pinned.get(part, np.zeros(len(point))) ** 4
            low = ramp(was[:, 2], 3 * LOW, LOW) ** 4 * (part == limb.control or was[:, 2] < LOW)
            for axis, miss in zip(np.eye(3), (point - was).T, strict=True):
                weight = np.maximum(held, low) if axis @ Z else held
                if weight.any():
                    yield Demand(miss, gradient(figure, bone, point, axis), PINNED[0] * weight, PINNED[1])
            if part in HANDS:
                yield from _turn_hand(figure, part, np.zeros(3), PINNED[0] * np.maximum(held, low))


def keep_wrists(figure: Figure) -> Iterator[Demand]:
    """A hand keeps its direction in the main, but goes some of the way with an arm that is swung aside."""
    for arm in figure.rig.arms:
        if arm.pole in figure.displacement:
            misses = figure.displacement[arm.control] - figure.displacement[arm.pole]
            for axis, miss in zip(np.eye(3), misses.T, strict=True):
                yield Demand(miss, {arm.control: axis, arm.pole: -axis}, np.full(len(miss), FOLLOW_ARM), np.inf)


def keep_recognisable(figure: Figure) -> Iterator[Demand]:
    """Where a body leaves no room, it is better to go into it than to turn a pose into another."""
    for arm in figure.rig.arms:
        bend = f"{arm.pole}.bend"  # it turns each bone by half as much
        change = np.column_stack([figure.displacement[arm.pole], figure.displacement[bend] / 2])
        room, back = MOST_SWING - length(change), -unit(change)
        if (room < 0).any():
            slopes = {arm.pole: back[:, :3], bend: back[:, 3:] / 2}
            yield Demand(np.minimum(room, 0), slopes, PAST_MOST_SWING * (room < 0), np.inf)


def _turn_hand(figure: Figure, hand: str, turn: Floats, stiffness: Floats) -> Iterator[Demand]:
    if stiffness.any():
        misses = figure.displacement.get(hand, np.zeros((len(stiffness), 3))) - turn
        for axis, miss in zip(np.eye(3), misses.T, strict=True):
            yield Demand(miss, {hand: axis}, stiffness, np.inf)


def _less(first: Displacement, second: Displacement) -> Displacement:
    return first | {name: first.get(name, 0) - slope for name, slope in second.items()}
