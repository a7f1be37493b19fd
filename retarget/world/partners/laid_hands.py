"""A hand on a partner's body: on the back, a shoulder, the head, an arm or a leg."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, X, Z, along_segment, angle_between, cross, dot, length, ramp, unit
from ....rig_template.parts import Part
from ....rig_template.rig import RigLimb
from ....solver.coupled import Coupling
from ....solver.displacement import gradient
from ....solver.freedoms import MOVE_HIPS, Displacement, turn_of
from ....solver.residuals import EACH_AXIS
from ....torso_proxy.posed import Gap, PosedBody
from ....torso_proxy.segments import HEAD, TRUNK, Segment, end_segment
from ....torso_proxy.touches import NEAR_BODY, PRESS
from ...root_motion.path import LEVEL
from ..bodies.surfaces import bone_of, cone_gap, part_slopes, place_on_cone, surface_of_cone
from .collisions import AllowedOverlap
from .hand_holds import ON_ITS_WAY, beyond_slack
from .staging import Staged

ON_THE_SAME_SPOT, ON_AN_ARM, ON_THE_SKIN = (
    (800.0, 14.0),
    (800.0, 5.0),
    (2000.0, 10.0),
)  # stiffnesses, and the most force
IN_A_HOLLOW = 0.02  # on the stage
LYING_FLAT = 8.0  # how firmly a hand turns with the skin under it
STAYING_SPEED = (1.4, 0.7)  # body sizes a second, over the partner's skin
FACING_IT = (0.2, 0.6)  # cosines between a palm and the skin
MOST_SPIN, STRAINED = np.radians(110), np.radians([0, 40])  # and by how much more a wrist would be bent for that
ONLY_BRUSHING = 0.5  # the weight of a touch that never gets firm
THIGHS = Segment("thigh", "L"), Segment("thigh", "R")
BELOW = {HEAD: (TRUNK, *THIGHS), TRUNK: THIGHS}
ARM_PARTS = [Segment(kind, side) for side in "LR" for kind in ("upper_arm", "forearm")]  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class LaidHand:
    """On K keys."""

    partners: tuple[int, int]  # whose hand it is, and whose body
    arm: RigLimb
    part: Segment  # a cone, or one of `ARM_PARTS`
    weight: Floats  # (K,) 0 to 1: it is on its way, or there
    touching: Floats  # (K,) 0 to 1
    flat: Floats  # (K,) 0 to 1: it is the palm that lies there
    place: Floats  # (K, 3) for the hand's middle, from the other's hips in its rig space
    turn: Floats  # (K, 3) that lays the hand on the skin, on the stage
    slack: Floats  # (K,) the miss that may stay, while it is on its way

    @property
    def allowed_overlaps(self) -> list[AllowedOverlap]:
        """The balls bridge the hollows of the skin, and a hand may lie in one."""
        own, other = self.partners
        parts = {own: [end_segment(self.arm)], other: [self.part, *BELOW.get(self.part, ())]}
        return [AllowedOverlap(parts, IN_A_HOLLOW * self.weight)]

    def gap(self, bodies: Sequence[Staged]) -> tuple[Floats, Floats]:
        """On the stage, how far (K,) and which way (K, 3) it is from the hand to the skin."""
        own, other = (bodies[each] for each in self.partners)
        gap = self._to_skin(own, other)
        return gap.size * other.root.scale, -other.way(gap.nearest()[1])

    def _to_skin(self, own: Staged, other: Staged) -> Gap:
        """Of its part, or of one below that: a child's hand gets no higher than a giant's thigh."""
        parts = [self.part, *(each for each in BELOW.get(self.part, ()) if each in other.posed.body.cones)]
        gaps = [_gap_to(own, self.arm, other, part, np.where(self.touching > 0, np.inf, 0)) for part in parts]
        points, normals = (np.concatenate([getattr(gap, name) for gap in gaps], 1) for name in ("points", "normals"))
        return Gap(np.concatenate([gap.sizes for gap in gaps]), points, normals)

    def couplings(self, bodies: Sequence[Staged]) -> Iterator[Coupling]:
        own, other = (bodies[each] for each in self.partners)
        middle, place = own.posed.middle(end_segment(self.arm)), self._place(other)
        miss, taut = beyond_slack(own.root.to_world(middle) - other.root.to_world(place), self.slack)
        stiffness, force = ON_AN_ARM if self.part in ARM_PARTS else ON_THE_SAME_SPOT
        to_spot = self._slopes(own, other, middle, place, EACH_AXIS)
        # A giant does not stoop to be touched: a hand that cannot get to the very spot lies as near it as it can.
        if self.part not in ARM_PARTS:
            to_spot[1] = other.number, {MOVE_HIPS: to_spot[1][1][MOVE_HIPS] * LEVEL}
        yield Coupling(miss.T, to_spot, stiffness * taut * self.weight**3, force)
        gap = self._to_skin(own, other)
        point, normal = gap.nearest()
        slopes = self._slopes(own, other, own.root.from_world(other.root.to_world(point)), point, other.way(normal))
        stiffness_here = ON_THE_SKIN[0] * self.touching**4
        yield Coupling((gap.size + PRESS) * other.root.scale, slopes, stiffness_here, ON_THE_SKIN[1])
        on_skin = quat.multiply(other.turned(bone_of(other.posed.body, self.part)), quat.from_rotvec(self.turn))
        wanted = quat.power(on_skin, self.weight)
        turn = own.own_way(quat.to_rotvec(quat.multiply(own.turned(self.arm.bones.end), quat.inverse(wanted))))
        wrist = {turn_of(self.arm.control): EACH_AXIS}
        yield Coupling(turn.T, [(own.number, wrist)], LYING_FLAT * self.weight**2, np.inf)

    def _place(self, other: Staged) -> Floats:
        assert other.meant
        body = other.posed.body
        moved = PosedBody(body, other.meant).moved(other.posed.pose)
        points = (self.place + other.meant.positions[body.rig.roles.hips]).T[:, None]
        if self.part in ARM_PARTS:
            return moved.carried(bone_of(body, self.part), points)[:, 0].T
        return moved.carried_by_cone(self.part, points)[:, 0].T

    def _slopes(
        self, own: Staged, other: Staged, on_hand: Floats, on_body: Floats, way: Floats
    ) -> list[tuple[int, Displacement]]:
        assert own.state and other.state
        back = -other.own_way(way) * other.root.scale
        of_body = part_slopes(other.state, other.posed, self.part, on_body, back)
        of_hand = gradient(own.state, self.arm.bones.end, on_hand, own.own_way(way) * own.root.scale)
        return [(own.number, of_hand), (other.number, of_body)]


def find_laid_hands(
    sources: tuple[Staged, Staged], targets: tuple[Staged, Staged], taken: dict[Part, Floats], rate: float
) -> Iterator[LaidHand]:
    """The first's hands on the second. `taken` has (K,) weights of those that are in another hand."""
    bodies = sources[1].posed.body, targets[1].posed.body
    parts = [cone for cone in bodies[0].cones if cone in bodies[1].cones]
    parts += [part for part in ARM_PARTS if all(part in body.spheres for body in bodies)]
    for arms in zip(sources[0].posed.body.rig.arms, targets[0].posed.body.rig.arms, strict=True):
        if parts and all(end_segment(arms[0]) in each[0].posed.body.spheres for each in (sources, targets)):
            touches = _touches(sources, arms[0], parts, 1 - taken[arms[0].control], rate)
            for part, touching in touches.items():
                elsewhere = np.maximum(np.max(list(touches.values()), 0) - touching, 0)
                yield _laid_hand(sources, targets, arms, part, touching, elsewhere, rate)


def _touches(
    sources: tuple[Staged, Staged], arm: RigLimb, parts: list[Segment], free: Floats, rate: float
) -> dict[Segment, Floats]:
    """(K,) weights, by the parts that a hand is laid on. Between two, it is on the one that its palm is turned to."""
    (source, touched), size = sources, sources[1].posed.body.rig.size
    band = max(each.posed.body.rig.tolerances.touching_gap for each in sources)
    middle = touched.root.from_world(source.root.to_world(source.posed.middle(end_segment(arm))))
    palm, touches, scores = touched.own_way(_palm(source, arm)), {}, {}
    for part in parts:
        gap = _gap_to(source, arm, touched, part, NEAR_BODY[0] * size)
        if (near := ramp(gap.size / size, *band) * free).any():
            touches[part] = near * _staying(touched, part, middle, rate)
            scores[part] = curves.smooth(near * (2 - dot(palm, gap.nearest()[1])), 2 * ON_ITS_WAY, rate)
    best = np.max([0 * free, *scores.values()], 0)
    touches = {
        part: ramp(curves.smooth(touching * (scores[part] == best), ON_ITS_WAY, rate), 0.1, 0.8)
        for part, touching in touches.items()
    }
    return {part: touching for part, touching in touches.items() if touching.max() > ONLY_BRUSHING}


def _laid_hand(
    sources: tuple[Staged, Staged],
    targets: tuple[Staged, Staged],
    arms: tuple[RigLimb, RigLimb],
    part: Segment,
    touching: Floats,
    elsewhere: Floats,
    rate: float,
) -> LaidHand:
    (source, touched), (target, other), hand = sources, targets, end_segment(arms[0])
    trust = min(each.posed.body.rig.tolerances.gap_trust for each in sources)
    middle = touched.root.from_world(source.root.to_world(source.posed.middle(hand)))
    (spot, normal), (own_spot, own_normal) = _matching_spots(touched, other, part, middle)
    normal, own_normal = touched.way(normal), unit(curves.smooth(other.way(own_normal), ON_ITS_WAY, rate))
    palm = _palm(source, arms[0])
    facing = ramp(-dot(palm, normal), *FACING_IT)
    # A capture's wrist is seldom right: a palm that is turned towards the skin is laid flat on it.
    turn = quat.between(unit(normal - (1 - trust) * facing[:, None] * (palm + normal)), own_normal)
    turn = curves.smooth(quat.to_rotvec(turn), ON_ITS_WAY, rate)
    off = np.maximum(dot(touched.way(middle - spot), normal) * touched.root.scale, 0)
    height = _thickness(target, hand, quat.rotate(quat.from_rotvec(-turn), own_normal))
    height += (1 - touching) * np.maximum(off - height, 0)
    place = own_spot + other.own_way(own_normal) * (height / other.root.scale)[:, None]
    spin = _easing_spin(target, arms[1], other.root.to_world(place), turn, own_normal)
    spin = quat.from_rotvec(own_normal * curves.smooth(spin, 2 * ON_ITS_WAY, rate)[:, None])
    weight = curves.smooth(curves.widen(touching, 2 * ON_ITS_WAY, rate), 1.5 * ON_ITS_WAY, rate) * (1 - elsewhere)
    miss = length(target.root.to_world(target.posed.middle(hand)) - other.root.to_world(place))
    from_hips = place - other.posed.pose.positions[other.posed.body.rig.roles.hips]
    return LaidHand(
        partners=(source.number, touched.number),
        arm=arms[1],
        part=part,
        weight=weight,
        touching=touching,
        flat=touching * facing,
        place=curves.smooth(from_hips, ON_ITS_WAY / 2, rate),
        turn=quat.to_rotvec(quat.multiply(spin, quat.from_rotvec(turn))),
        slack=(1 - weight) * miss,
    )


def _palm(body: Staged, arm: RigLimb) -> Floats:
    """(K, 3) the way that it faces on the stage."""
    return body.way(quat.rotate(body.posed.pose.frame(arm.bones.end), X))


def _easing_spin(body: Staged, arm: RigLimb, place: Floats, turn: Floats, normal: Floats) -> Floats:
    """(K,) radians by which a hand turns on the skin, where its arm comes from so far above or below that it must."""
    pose = body.posed.pose
    shoulder, elbow, wrist = (
        body.root.to_world(pose.positions[each]) for each in (arm.bones.upper, arm.bones.lower, arm.bones.end)
    )
    forearm = quat.rotate(quat.between(wrist - shoulder, place - shoulder), unit(wrist - elbow))
    own = body.way(quat.rotate(pose.frame(arm.bones.end), Z))
    fingers = quat.rotate(quat.from_rotvec(turn), own)
    excess = angle_between(forearm, fingers) - np.maximum(angle_between(wrist - elbow, own), np.pi / 2)
    # Fingers that point back along the arm go round by the outside, as a forearm turns most easily that way.
    outwards = body.way(quat.rotate(pose.frame(body.posed.body.rig.roles.chest), X)) * (1 if arm.side == "L" else -1)
    return MOST_SPIN * ramp(excess, *STRAINED) * np.tanh(4 * dot(cross(normal, fingers), forearm + outwards))


def _ends(body: Staged, part: Segment) -> tuple[int, int]:
    """The bones at the two ends of a part of an arm."""
    bones = body.posed.body.rig.arms["LR".index(part.side)].bones
    return (bones.upper, bones.lower) if part.kind == "upper_arm" else (bones.lower, bones.end)


def _on_axis(body: Staged, part: Segment, points: Floats, shares: Floats | None = None) -> tuple[Floats, Floats]:
    """The points of an arm's bone that are nearest to (..., K, 3) points, or at these shares of it; and the shares."""
    start, end = (body.posed.pose.positions[bone] for bone in _ends(body, part))
    shares = np.clip(along_segment(points, start, end), 0, 1) if shares is None else shares
    return start + shares[..., None] * (end - start), shares


def _girth(body: Staged, part: Segment) -> float:
    return float(body.posed.body.spheres[part].radii.mean())


def _gap_to(own: Staged, arm: RigLimb, other: Staged, part: Segment, within: Floats | float) -> Gap:
    """From a hand's spheres, in the other's rig space."""
    hand = end_segment(arm)
    centres = other.own_points(own.points(own.posed.centres(hand)))
    radii = own.posed.body.spheres[hand].radii * own.root.scale / other.root.scale
    if part not in ARM_PARTS:
        return cone_gap(other.posed, part, centres, radii, within)
    points = centres.transpose(1, 2, 0)
    out = points - _on_axis(other, part, points)[0]
    return Gap(length(out) - radii[:, None] - _girth(other, part), centres, unit(out).transpose(2, 0, 1))


def _staying(touched: Staged, part: Segment, middle: Floats, rate: float) -> Floats:
    """(K,) 0 to 1: a hand that only sweeps past is not laid there."""
    body, pose = touched.posed.body, touched.posed.pose
    bone = bone_of(body, part)
    local = quat.unrotate(pose.turns[bone], middle - pose.positions[bone])
    return ramp(length(curves.smooth(curves.velocity(local, rate), ON_ITS_WAY, rate)) / body.rig.size, *STAYING_SPEED)


def _matching_spots(source: Staged, target: Staged, part: Segment, middle: Floats) -> list[tuple[Floats, Floats]]:
    """On each, in its rig space: the (K, 3) skin under the source's hand, and its normal."""
    if part not in ARM_PARTS:
        places = place_on_cone(source.posed, part, middle)
        return [surface_of_cone(each.posed, part, *places) for each in (source, target)]
    on_axis, shares = _on_axis(source, part, middle)
    frame, own_frame = (each.posed.pose.frame(_ends(each, part)[0]) for each in (source, target))
    normal = unit(middle - on_axis)
    own_normal = quat.rotate(own_frame, quat.unrotate(frame, normal))
    own_spot = _on_axis(target, part, middle, shares)[0] + own_normal * _girth(target, part)
    return [(on_axis + normal * _girth(source, part), normal), (own_spot, own_normal)]


def _thickness(body: Staged, hand: Segment, normal: Floats) -> Floats:
    """(K,) on the stage: how high its middle is over skin with this normal that the hand just touches."""
    offsets = body.posed.centres(hand).transpose(1, 2, 0) - body.posed.middle(hand)
    radii = body.posed.body.spheres[hand].radii[:, None]
    return (radii - dot(offsets, body.own_way(normal))).max(0) * body.root.scale
