"""A hand in a partner's hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ....geometry import components, curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Z, length, ramp, reject
from ....rig_template.parts import Part
from ....rig_template.rig import RigLimb
from ....solver.coupled import Coupling
from ....solver.displacement import gradient
from ....solver.freedoms import Displacement, turn_of
from ....solver.residuals import EACH_AXIS
from ....torso_proxy.posed import Gap
from ....torso_proxy.segments import Segment, end_segment
from ....torso_proxy.touches import FAINT, PRESS
from .collisions import AllowedOverlap
from .staging import Staged

# Between the middles of the hands, in hand lengths: from "not at all" to "surely".
REACHING_OUT, IN_HAND = (1.8, 1.15), (1.1, 0.8)
HAND_ON_HAND_SPEED = (5.0, 2.5)  # hand lengths a second, against each other
SETTLING_STEPS = 4
LACING, ON_A_WRIST = 0.04, 0.012  # of the smaller body's size: how deep the fingers may then press in
LEAST_HAND = 0.2  # body sizes: the length of a hand, if its own is less
HAND_IN_HAND, TURNING_AS_ONE = (4000.0, 12.0), (12.0, 1.5)  # stiffnesses, and the most force
ONLY_NEAR = 0.2  # of that force, for hands that come near but do not hold
ON_ITS_WAY = 0.1  # seconds: a hand sets out sooner than this before it is there, and as gently


@dataclass(frozen=True, eq=False)
class HandHold:
    """On K keys."""

    partners: tuple[int, int]
    arms: tuple[RigLimb, RigLimb]  # the targets'
    weight: Floats  # (K,) 0 to 1: they are on their way, or there
    holding: Floats  # (K,) 0 to 1: they hold, and do not only pass
    firmness: Floats  # (K,) 0 to 1: the nearer they are, the more the bodies do for it
    apart: Floats  # (K, 3) on the stage, from the second's middle to the first's
    slack: Floats  # (K,) the miss that may stay, while they are on their way
    smaller: float  # the body size of the smaller of the two, on the stage

    @property
    def hands(self) -> tuple[Part, Part]:
        return self.arms[0].control, self.arms[1].control

    @property
    def allowed_overlaps(self) -> list[AllowedOverlap]:
        """Fingers may lace, and close on a wrist."""
        near, (first, second) = self.smaller * ramp(self.weight, 0, 0.7), self.partners
        hands, wrists = ([Segment(kind, arm.side) for arm in self.arms] for kind in ("hand", "forearm"))
        return [
            AllowedOverlap({first: hands[:1], second: hands[1:]}, LACING * near),
            AllowedOverlap({first: hands[:1], second: wrists[1:]}, ON_A_WRIST * near),
            AllowedOverlap({first: wrists[:1], second: hands[1:]}, ON_A_WRIST * near),
        ]

    def miss(self, bodies: Sequence[Staged]) -> Floats:
        """(K, 3)"""
        first, second = (_middle(bodies[each], arm) for each, arm in zip(self.partners, self.arms, strict=True))
        return first - second - self.apart

    def couplings(self, bodies: Sequence[Staged]) -> Iterator[Coupling]:
        slopes, turn_slopes, turns = [], list[tuple[int, Displacement]](), []
        for number, arm, sign in zip(self.partners, self.arms, (1, -1), strict=True):
            body = bodies[number]
            assert body.state
            middle, axes = body.root.from_world(_middle(body, arm)), sign * body.own_way(EACH_AXIS)
            slopes.append((number, gradient(body.state, arm.bones.end, middle, axes * body.root.scale)))
            turn_slopes.append((number, {turn_of(arm.control): axes}))
            turns.append(body.turned(arm.bones.end))
        # The smaller one's arm has the less leverage, and mostly the farther to go.
        force = HAND_IN_HAND[1] * np.maximum(self.firmness * self.weight, 1e-3)
        miss, taut = beyond_slack(self.miss(bodies), self.slack)
        yield Coupling(miss.T, slopes, HAND_IN_HAND[0] * taut * self.weight**3, force / self.smaller**0.5)
        turn = quat.to_rotvec(quat.multiply(turns[0], quat.inverse(turns[1])))
        yield Coupling(turn.T, turn_slopes, TURNING_AS_ONE[0] * (self.holding * self.weight) ** 2, TURNING_AS_ONE[1])


def beyond_slack(miss: Floats, slack: Floats) -> tuple[Floats, Floats]:
    """What is left of a (K, 3) miss on a leash of that length, and (K,) how taut that is."""
    shares = slack / np.maximum(length(miss), 1e-9)
    return miss * np.maximum(1 - shares, 0)[:, None], ramp(shares, 2, 1)


def find_hand_holds(
    sources: tuple[Staged, Staged], targets: tuple[Staged, Staged], rate: float, clean_up: bool
) -> Iterator[HandHold]:
    for sides in product(range(2), repeat=2):
        arms, own_arms = (
            (pair[0].posed.body.rig.arms[sides[0]], pair[1].posed.body.rig.arms[sides[1]])
            for pair in (sources, targets)
        )
        hands = [end_segment(arm) for arm in arms]
        if not all(hand in body.posed.body.spheres for hand, body in zip(hands * 2, sources + targets, strict=True)):
            continue
        size, own_size = (np.mean(list(map(_hand_length, pair, hands))) for pair in (sources, targets))
        usual = max(size, LEAST_HAND * np.mean([each.root.scale * each.posed.body.rig.size for each in sources]))
        offset = _middle(sources[0], arms[0]) - _middle(sources[1], arms[1])
        near = ramp(length(offset) / usual, *REACHING_OUT)
        if near.max() < FAINT:
            continue
        speed = length(curves.smooth(curves.velocity(offset, rate), ON_ITS_WAY, rate)) / usual
        close = ramp(length(offset) / usual, *IN_HAND)
        holding = curves.smooth(close * ramp(speed, *HAND_ON_HAND_SPEED), ON_ITS_WAY, rate)
        ratio = 1 + (own_size / size - 1) * near
        apart, palms = offset * ratio[:, None], _palms(targets, own_arms)
        trust = min(each.posed.body.rig.tolerances.gap_trust for each in sources)
        wanted = trust * ratio * _gap(*_palms(sources, arms), offset).size
        # A capture's hands hover, or pass through each other: those that hold are made to touch.
        wanted += (1 - trust) * (np.maximum(_gap(*palms, apart).size, 0) * (1 - holding * clean_up) - PRESS)
        for _ in range(SETTLING_STEPS):
            gap = _gap(*palms, apart)
            apart += curves.smooth(gap.nearest()[1] * (near * (wanted - gap.size))[:, None], ON_ITS_WAY / 2, rate)
        weight = curves.smooth(curves.widen(near, 1.5 * ON_ITS_WAY, rate), ON_ITS_WAY, rate)
        weight = np.maximum(weight, holding)
        firmness = curves.smooth(curves.widen(close, ON_ITS_WAY, rate), ON_ITS_WAY / 2, rate)
        firmness = ONLY_NEAR + (1 - ONLY_NEAR) * firmness
        slack = (1 - weight) * length(_middle(targets[0], own_arms[0]) - _middle(targets[1], own_arms[1]) - apart)
        yield HandHold(
            (sources[0].number, sources[1].number), own_arms, weight, holding, firmness, apart, slack, _smaller(targets)
        )


class SharedGrip(NamedTuple):
    """Two partners' hands on one prop."""

    partners: tuple[int, int]
    sides: tuple[int, int]
    together: Floats  # (F,) 0 to 1
    ratio: float  # the prop's size on the stage, against the source's


def hold_through_prop(
    grip: SharedGrip, together: Floats, sources: Sequence[Staged], targets: Sequence[Staged], rate: float
) -> Iterator[HandHold]:
    """They keep their places on it, and so against each other. `together` is the grip's on the keys."""
    ends = [
        (bodies[number], bodies[number].posed.body.rig.arms[side])
        for bodies in (sources, targets)
        for number, side in zip(grip.partners, grip.sides, strict=True)
    ]
    if together.any() and all(end_segment(arm) in body.posed.body.spheres for body, arm in ends):
        first, second, own, other = (_middle(*end) for end in ends)
        apart = grip.ratio * (first - second)
        weight = curves.smooth(curves.widen(together, 3 * ON_ITS_WAY, rate), 1.5 * ON_ITS_WAY, rate)
        slack = (1 - weight) * length(own - other - apart)
        yield HandHold(
            grip.partners,
            (ends[2][1], ends[3][1]),
            weight,
            0 * weight,
            np.ones(len(weight)),
            apart,
            slack,
            _smaller([targets[each] for each in grip.partners]),
        )


def _middle(body: Staged, arm: RigLimb) -> Floats:
    """(K, 3) half way along the open hand, which is at the knuckles: the same point with fingers and in a mitten."""
    pose, spheres = body.posed.pose, body.posed.body.spheres[end_segment(arm)]
    wrist, along = pose.positions[arm.bones.end], quat.rotate(pose.frame(arm.bones.end), Z)
    return body.root.to_world(
        wrist + reject(body.posed.middle(end_segment(arm)) - wrist, along) + along * spheres.extent / 2
    )


def _smaller(bodies: Sequence[Staged]) -> float:
    return min(each.root.scale * each.posed.body.rig.size for each in bodies)


def _hand_length(body: Staged, hand: Segment) -> float:
    return body.posed.body.spheres[hand].extent * body.root.scale


def _palms(bodies: tuple[Staged, Staged], arms: tuple[RigLimb, RigLimb]) -> tuple[Floats, Floats]:
    """For N pairs of their spheres, the (3, N, K) offsets if their middles were one, and the (N, 1) sums of radii.

    Fingers may lace, so they are left out.
    """
    centres, radii = [], []
    for body, arm in zip(bodies, arms, strict=True):
        spheres = body.posed.body.spheres[hand := end_segment(arm)]
        palm = spheres.middle_shares > 0
        centres.append(body.points(body.posed.centres(hand)[:, palm]) - _middle(body, arm).T[:, None])
        radii.append(spheres.radii[palm] * body.root.scale)
    offsets = centres[0][:, :, None] - centres[1][:, None]
    return offsets.reshape(3, -1, offsets.shape[-1]), np.add.outer(*radii).reshape(-1, 1)


def _gap(offsets: Floats, radii: Floats, apart: Floats) -> Gap:
    """Between two `_palms` whose middles are (K, 3) `apart`."""
    offsets = offsets + apart.T[:, None]
    return Gap(components.length(offsets) - radii, offsets, offsets)
