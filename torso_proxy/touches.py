"""Where the source touches itself, and the matching places on the target."""

from dataclasses import dataclass

import numpy as np

from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, angle_between, cross, dot, length, ramp, unit
from .body import Body, rest_pose
from .gauge import FAR
from .posed import PosedBody, Watch
from .segments import BOTH_HANDS, CHIN, TRUNK, Segment, limb_ending_in

# Body sizes, from "not at all" to "surely".
NEAR_BODY = (0.16, 0.03)
PUT_THERE = (0.055, 0.11)  # how much nearer than at rest a foot or the chin has come
CHANCE_PULL = (0.16, 0.08)  # how far a hand may be drawn without proof that the source means it
TOO_DEEP = (0.07, 0.04)  # a hand that is deeper in than this was not laid there
BRUSHING = 0.4  # how much its place matters to a hand that touches what it hangs beside
NEARER = 0.05  # a part that is this much farther off than another has no say
PRESS = 0.005  # skin that touches gives a little
RESTING_SPEED = (0.5, 0.2)  # a second, over the body
FAINT = 0.05  # a touch that is less sure than this pulls on nothing
TOUCH_SECONDS = 0.06  # seconds
TOUCHERS = (*BOTH_HANDS, Segment("foot", "L"), Segment("foot", "R"), CHIN)


@dataclass(frozen=True, eq=False)
class Touch:
    """A hand, a foot or the chin near one cone, over F frames."""

    spheres: Segment
    cone: Segment
    near: Floats  # (F,) 0 to 1
    touching: Floats  # (F,) 0 to 1
    gap: Floats  # (F,) that the target is to have
    place: Floats  # (F, 3) for the middle of the target's spheres
    turn: Floats  # (F, 3) rotation vector from the slope of the source's skin there to the target's
    normal: Floats  # (F, 3) of the source's skin there
    watch: Watch

    @property
    def is_met(self) -> bool:
        """Whether it ever comes to more than being near."""
        return bool(self.touching.max() > FAINT)


def touchable(body: Body, spheres: Segment) -> list[Segment]:
    """The cones that the spheres of an arm, a foot or the chin can meet."""
    if spheres.of_arm:
        return list(body.cones)
    other_thigh = Segment("thigh", "R" if spheres.side == "L" else "L")
    return [cone for cone in ([TRUNK] if spheres == CHIN else [TRUNK, other_thigh]) if cone in body.cones]


def size_ratio(source: Body, target: Body, spheres: Segment) -> float:
    """How much larger the target's hand or foot is."""
    return float(np.clip(target.spheres[spheres].extent / source.spheres[spheres].extent, 0.5, 3))


def find_touches(source: PosedBody, target: PosedBody, fps: float, clean_up: bool) -> list[Touch]:
    rig = source.body.rig
    touches = []
    touchers = [name for name in TOUCHERS if name in source.body.spheres and name in target.body.spheres]
    pairs = [(name, cone) for name in touchers for cone in touchable(source.body, name) if cone in target.body.cones]
    measured = source.gaps(Watch(*pair, NEAR_BODY[0] * rig.size) for pair in pairs)
    for spheres in touchers:
        gaps = {watch.obstacle: gap.size for watch, gap in measured.items() if watch.spheres == spheres}
        for cone, gap in gaps.items():
            if gap.min() > NEAR_BODY[0] * rig.size:
                continue
            near, touching, resting = _nearness(source, spheres, cone, gap, fps)
            if spheres.kind != "hand":  # a chin that is near the chest at rest has not been put there
                near = touching = touching * ramp(_gap_at_rest(source.body, spheres, cone) - gap, *PUT_THERE)
            near = near * ramp(gap - np.min(list(gaps.values()), 0), NEARER, 0)
            if max(near.max(), touching.max()) < 0.01:
                continue
            wanted = gap
            if clean_up:
                wanted = np.maximum(gap, 0) * (1 - touching) - PRESS * touching
            place, turn, normal = _matching_place(source, target, spheres, cone, gap, fps)
            drawn = _drawn(place - target.middle(spheres), quat.rotate(quat.from_rotvec(turn), normal))
            meant = _meant(near, touching * resting * ramp(-gap / rig.size, *TOO_DEEP), drawn / target.body.rig.size)
            near, touching = near * meant, touching * meant
            # The hand has to be on its way before the touch, to be there when it starts.
            near, touching = (
                curves.smooth(curves.widen(each, TOUCH_SECONDS, fps), TOUCH_SECONDS, fps) for each in (near, touching)
            )
            watch = Watch(spheres, cone, 2 * NEAR_BODY[0] * target.body.rig.size * (touching > FAINT))
            touches.append(Touch(spheres, cone, near, touching * (gap < FAR), wanted, place, turn, normal, watch))
    return touches


def _drawn(pull: Floats, normal: Floats) -> Floats:
    """(F,) how far a pull goes towards the skin or along it. Away from it, a wider body leaves no choice."""
    return length(pull - np.maximum(dot(pull, normal), 0)[:, None] * normal)


def _meant(near: Floats, deliberate: Floats, drawn: Floats) -> Floats:
    """(F,) from 0 to 1, and the same throughout each approach: whether the source's part is near on purpose.

    A big head is near any raised hand, and a hip is near a runner's. So the farther the target's hand would be `drawn`,
    the more it takes for a touch to count: the source's has to come to rest on the skin.
    """
    meant = np.ones(len(near))
    for run in curves.runs(near > 0):
        pull = np.average(drawn[run], weights=near[run] ** 2 + 1e-12)
        meant[run] = max(ramp(pull, *CHANCE_PULL), deliberate[run].max())
    return meant


def _gap_at_rest(body: Body, spheres: Segment, cone: Segment) -> float:
    if (spheres, cone) not in body.rest_gaps:
        (gap,) = PosedBody(body, rest_pose(body.rig)).gaps([Watch(spheres, cone, FAR)]).values()
        body.rest_gaps[spheres, cone] = float(gap.size[0])
    return body.rest_gaps[spheres, cone]


def _nearness(source: PosedBody, spheres: Segment, cone: Segment, gap: Floats, fps: float) -> tuple[Floats, ...]:
    """(F,) from 0 to 1: how much the place matters, whether it is touched, and whether the part stays there."""
    rig, pose, tolerances = source.body.rig, source.pose, source.body.rig.tolerances
    placed = np.ones(len(gap))
    if limb := limb_ending_in(rig, spheres):
        root, hinge, end = (pose.positions[bone] for bone in (limb.bones.upper, limb.bones.lower, limb.bones.end))
        placed = ramp(angle_between(hinge - root, end - hinge), *tolerances.placing_bend)
    # Where a gap cannot tell a touch from a near miss, a hand that was put there and stays put can.
    bone = source.body.cones[cone].bones[0]
    local = quat.unrotate(pose.turns[bone], source.middle(spheres) - pose.positions[bone])
    speed = curves.widen(length(curves.smooth(curves.velocity(local, fps), TOUCH_SECONDS, fps)), 2 * TOUCH_SECONDS, fps)
    touching = ramp(gap / rig.size, *tolerances.touching_gap)
    resting = ramp(speed, *RESTING_SPEED)
    for evidence in (resting, placed):
        touching = touching * np.maximum(evidence, tolerances.gap_trust)
    return ramp(gap / rig.size, *NEAR_BODY) * np.maximum(0.1 + 0.9 * placed, BRUSHING * touching), touching, resting


def _matching_place(
    source: PosedBody, target: PosedBody, spheres: Segment, cone: Segment, gap: Floats, fps: float
) -> tuple[Floats, Floats, Floats]:
    """Unskin the source's point, find its place on the cone, and rebuild it over that place on the target's."""
    middle, target_middle = source.middle(spheres), target.middle(spheres)
    cones = np.array([source.body.cone_table.numbers[cone]])
    (rows, columns, _), _ = source.shells.place_under(cones, np.arange(len(gap)), middle.T)
    (on_source, source_normal), (on_target, target_normal) = (
        _place(each, cone, rows, columns) for each in (source, target)
    )
    turn = quat.between(source_normal, target_normal)
    # The gap keeps its size; the rest of the way to the hand's middle goes with the size of the hand.
    kept = np.clip(gap, 0, NEAR_BODY[0])[:, None] * source_normal
    offset = kept + (middle - on_source - kept) * size_ratio(source.body, target.body, spheres)
    shift = curves.smooth(on_target + quat.rotate(turn, offset) - target_middle, TOUCH_SECONDS, fps)
    return target_middle + shift, curves.smooth(quat.to_rotvec(turn), TOUCH_SECONDS, fps), source_normal


def _place(posed: PosedBody, cone: Segment, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """A place on the surface, and the normal of the stretch of it that a hand would cover."""
    rises, turns = 1.5 * np.array([[0, 0, 0, 1, -1], [0, 1, -1, 0, 0]])[..., None]
    cones = np.array([posed.body.cone_table.numbers[cone]])
    points = posed.shells.surface_at(cones, np.arange(len(rows)), rows + rises, columns + turns)[0]
    middle, after, before, above, below = points.transpose(1, 2, 0)
    return middle, unit(cross(after - before, above - below))
