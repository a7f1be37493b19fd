"""A foot or a seat that rests on a partner: on a knee, a lap, a back or the shoulders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Z, along_segment, length, ramp, unit
from ....rig_template.controls import translate
from ....rig_template.parts import FEET, Part
from ....solver.coupled import Coupling
from ....solver.displacement import gradient
from ....solver.gauss_newton import key_frames, key_rate
from ....solver.residuals import EACH_AXIS
from ....torso_proxy.segments import TRUNK, Segment, end_segment
from ...quality.expectations import Curve
from ..bodies.surfaces import part_slopes
from .collisions import STANDING_OUT, Collider
from .hand_holds import beyond_slack
from .staging import Partner, Staged

UNDERS = (TRUNK, *(Segment(kind, side) for kind in ("thigh", "upper_arm") for side in "LR"))  # type: ignore[arg-type]
# Each is from "not at all" to "surely". Lengths are in the source's leg lengths.
FOOT_ON_IT, SEAT_ON_IT = (0.26, 0.2), (0.34, 0.28)  # from the axis of the part under it
ON_TOP, LEVEL_THIGH = (0.3, 0.5), (0.8, 0.6)  # cosines with the vertical: of that offset, and of a thigh that bears it
PERCHED_SPEED = (0.6, 0.3)  # a second, against each other
CARRIED_FROM = (0.1, 0.2)  # of a foot over the partner's floor, or of a seat over where it could sit with its feet down
BRIEFEST_PERCH, MOUNTING = 0.25, 0.15  # seconds
ON_A_PERCH = (2000.0, 50.0)  # the stiffness, and the most force


class Perching(NamedTuple):
    """As the sources do it."""

    partners: tuple[int, int]  # who rests, and on whom
    part: Part  # a foot, or the seat
    under: Segment
    weight: Floats  # (F,) 0 to 1


@dataclass(frozen=True, eq=False)
class Perch:
    """On K keys."""

    partners: tuple[int, int]
    part: Part
    under: Segment
    weight: Floats  # (K,) 0 to 1: it is on its way, or there
    resting: Floats  # (K,) 0 to 1
    shares: Floats  # (K,) along the axis of the part under it
    offset: Floats  # (K, 3) on the stage, from there
    slack: Floats  # (K,) the miss that may stay, while it is on its way

    def miss(self, bodies: Sequence[Staged]) -> Floats:
        """(K, 3)"""
        own, other = (bodies[each] for each in self.partners)
        return _middle_of(own, self.part) - _on_axis(other, self.under, self.shares) - self.offset

    def couplings(self, bodies: Sequence[Staged]) -> Iterator[Coupling]:
        own, other = (bodies[each] for each in self.partners)
        assert own.state and other.state
        middle = own.root.from_world(_middle_of(own, self.part))
        under = other.root.from_world(_on_axis(other, self.under, self.shares))
        way, back = own.own_way(EACH_AXIS) * own.root.scale, -other.own_way(EACH_AXIS) * other.root.scale
        slopes = [
            (own.number, gradient(own.state, own.state.rig.joint_of[self.part], middle, way)),
            (other.number, part_slopes(other.state, other.posed, self.under, under, back)),
        ]
        miss, taut = beyond_slack(self.miss(bodies), self.slack)
        yield Coupling(miss.T, slopes, ON_A_PERCH[0] * taut * self.weight**3, ON_A_PERCH[1])


def with_perchings(partners: Sequence[Partner], fps: float) -> tuple[list[Partner], list[Perching]]:
    """Alone, what rests on a partner seemed to rest on a floor. It is freed of that, and brought to its height."""
    count = len(partners[0].solution.solved.controls)
    keys, rate, frames = key_frames(count, fps), key_rate(fps), np.arange(count)
    sources = [each.staged_source(number, keys) for number, each in enumerate(partners)]
    freed, perchings = list(partners), []
    for both in permutations(range(len(partners)), 2):
        own, other = (sources[each] for each in both)
        for part in (*FEET, Part.SEAT):
            for under, weight in _perched(own, other, part, rate).items():
                perchings.append(Perching(both, part, under, np.interp(frames, keys, weight)))
        if found := [each for each in perchings if each.partners == both]:
            freed[both[0]] = _freed(freed, found, fps)
    return freed, perchings


def perch_of(
    perching: Perching, resting: Floats, sources: Sequence[Staged], targets: Sequence[Collider], rate: float
) -> Perch:
    """It lies over the same place as in the sources, as low as the two skins let it. `resting` is on the keys."""
    both, part, under, _ = perching
    shares, offset = _from_axis(sources[both[1]], under, _middle_of(sources[both[0]], part))
    own, other = (targets[each] for each in both)
    scale = (own.body.root.scale + other.body.root.scale) / sum(sources[each].root.scale for each in both)
    weight = curves.smooth(curves.widen(resting, 2 * MOUNTING, rate), MOUNTING, rate)
    perch = Perch(both, part, under, weight, resting, shares, scale * offset, 0 * weight)
    bodies = [each.body for each in targets]
    rise = _rise_to_touch(own, other, perch, -perch.miss(bodies))
    offset = perch.offset + curves.fit_curve(rise, resting + 1e-6, 0.0, MOUNTING**2, rate)[:, None] * Z
    perch = replace(perch, offset=offset)
    return replace(perch, slack=(1 - weight) * length(perch.miss(bodies)))


def _perched(own: Staged, other: Staged, part: Part, rate: float) -> dict[Segment, Floats]:
    """(K,) weights, by the part of the other that it is on. It stays with one for as long as it rests."""
    middle, leg, weights = _middle_of(own, part), other.root.scale, []
    unders = [each for each in UNDERS if each in other.posed.body.cones or each in other.posed.body.spheres]
    for under in unders:
        offset = _from_axis(other, under, middle)[1]
        speed = length(curves.smooth(curves.velocity(offset, rate), MOUNTING / 2, rate)) / leg
        weight = ramp(length(offset) / leg, *(FOOT_ON_IT if part in FEET else SEAT_ON_IT))
        weight *= ramp(unit(offset)[:, 2], *ON_TOP) * ramp(speed, *PERCHED_SPEED)
        if under.kind == "thigh":
            weight *= ramp(np.abs(unit(np.subtract(*other.axes[under]))[:, 2]), *LEVEL_THIGH)
        weights.append(weight * (1 - length(offset) / leg))
    found: dict[Segment, Floats] = {}
    for run in curves.runs(np.max([np.zeros(len(middle)), *weights], 0) > 0.4):
        if run.stop - run.start >= min(BRIEFEST_PERCH * rate, len(middle)):
            found.setdefault(unders[int(np.array(weights)[:, run].sum(1).argmax())], np.zeros(len(middle)))[run] = 1
    return found


def _freed(partners: Sequence[Partner], perchings: Sequence[Perching], fps: float) -> Partner:
    """The one who rests in these."""
    both, solved = perchings[0].partners, partners[perchings[0].partners[0]].solution.solved
    partner, frames = partners[both[0]], np.arange(len(solved.controls))
    source, source_under = (partners[each].staged_source(each, frames) for each in both)
    target, target_under = (partners[each].staged_target(each, frames) for each in both)
    floor = partners[both[1]].root.position[2]

    def rise_for(each: Perching) -> Floats:
        shares, offset = _from_axis(source_under, each.under, _middle_of(source, each.part))
        return (_on_axis(target_under, each.under, shares) + offset - _middle_of(target, each.part))[:, 2]

    def eased(weights: Floats) -> Floats:
        return curves.smooth(curves.widen(weights, 2 * MOUNTING, fps), MOUNTING, fps)

    weights, rises = np.array([each.weight for each in perchings]), np.array(list(map(rise_for, perchings)))
    rise = curves.fit_curve(
        (weights * rises).sum(0) / np.maximum(weights.sum(0), 1), weights.max(0) + 1e-6, 0.0, MOUNTING**2, fps
    )
    lowest = np.min([_middle_of(source, foot)[:, 2] for foot in FEET], 0) - source_under.root.position[2]
    seated = np.max([each.weight * (each.part == Part.SEAT) for each in perchings], 0)
    aloft = np.maximum(
        weights.max(0) * ramp(lowest / source.root.scale, *CARRIED_FROM), seated * ramp(rise, *CARRIED_FROM)
    )
    carried = eased(1.0 * (aloft > 0.5))

    free = dict.fromkeys((*FEET, Part.SEAT), carried)
    for each in perchings:
        free[each.part] = np.maximum(free[each.part], eased(each.weight))
    lower = min(floor - partner.root.position[2], 0) / partner.root.scale
    expected = dict(solved.expected)
    for (curve, of), values in solved.expected.items():
        if curve in (Curve.STILL, Curve.RESTING, Curve.MARKED) and of in free:
            expected[curve, of] = values * (1 - free[of])
        elif curve in (Curve.GROUND, Curve.FLOOR):
            expected[curve, of] = values + carried * np.minimum(lower - values, 0)
    contacts = {part: held * (1 - free.get(Part(part), 0)) for part, held in solved.contacts.items()}
    controls = translate(solved.controls, (carried * rise / partner.root.scale)[:, None] * Z)
    solved = replace(solved, controls=controls, contacts=contacts, expected=expected)
    return replace(partner, solution=replace(partner.solution, solved=solved))


def _rise_to_touch(own: Collider, other: Collider, perch: Perch, shift: Floats) -> Floats:
    """(K,) by which the one has to go up, once it is moved by (K, 3), to just touch the other from above."""
    legs = own.body.posed.body.rig.legs
    bearing = (
        [Segment("thigh", leg.side) for leg in legs] + [TRUNK]
        if perch.part == Part.SEAT
        else [end_segment(legs[FEET.index(perch.part)])]
    )
    keys, rises = np.flatnonzero(perch.resting), np.zeros(len(shift))
    is_own, is_other = own.is_of(bearing), other.is_of([perch.under])
    if perch.part == Part.SEAT:
        is_own &= own.packing.bones != own.body.posed.body.rig.roles.chest
    radii = np.add.outer(own.radii[:, is_own].ravel(), other.radii[:, is_other].ravel()) - STANDING_OUT
    for key in keys:
        above = own.centres[:, :, is_own, key].reshape(3, -1, 1) + shift[key, :, None, None]
        x, y, z = above - other.centres[:, :, is_other, key].reshape(3, 1, -1)
        over = x * x + y * y < radii**2
        if over.any():
            rises[key] = (np.sqrt((radii**2 - x * x - y * y)[over]) - z[over]).max()
    return rises


def _middle_of(body: Staged, part: Part) -> Floats:
    """(K, 3) on the stage, of a foot or of the pelvis."""
    rig, pose = body.posed.body.rig, body.posed.pose
    if part == Part.SEAT:
        return body.root.to_world(pose.carry(rig.roles.hips, rig.hips_pivot))
    leg = rig.legs[FEET.index(part)]
    assert leg.sole
    ahead = (leg.sole.heel + leg.sole.ball) / 2 - leg.joint_from_control
    return body.root.to_world(pose.positions[leg.bones.end] + quat.rotate(pose.frame(leg.bones.end), ahead))


def _on_axis(body: Staged, part: Segment, shares: Floats) -> Floats:
    start, end = body.axes[part]
    return start + shares[:, None] * (end - start)


def _from_axis(body: Staged, part: Segment, points: Floats) -> tuple[Floats, Floats]:
    """The (K,) shares along a part's axis that are nearest to (K, 3) points, and the points' offsets from there."""
    shares = np.clip(along_segment(points, *body.axes[part]), 0, 1)
    return shares, points - _on_axis(body, part, shares)
