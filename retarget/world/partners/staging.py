"""One space for all partners, sources and targets alike: the *stage*. It is the world, in mean body sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from ....character import RetargetError
from ....character.wording import advice
from ....geometry import quaternions as quat
from ....geometry.vectors import Floats, Ints, Z, length
from ....rig_template.controls import OFFSETS, Controls, translate
from ....rig_template.pose import Pose, pose_of
from ....rig_template.rig import Rig, Root
from ....rig_template.state import state_of
from ....solver.displacement import DisplacedState
from ....torso_proxy.posed import PosedBody
from ....torso_proxy.segments import HEAD, TRUNK, Segment, end_segment
from ...quality.expectations import Curve
from ...result import RigSolution
from ..bodies.packing import Packing, pack
from ..placing import stretch_of

Axes = dict[Segment, Floats]  # (2, K, 3) on the stage: the two ends of each part of a body

HAND_LENGTH, HEAD_LENGTH = 0.16, 0.15  # leg lengths
STAGE_CENTIMETRE = 0.011  # of partners whose mean height is 180 cm
ONE_FLOOR = 0.15  # leg lengths: floors that are found this near each other are the same one
ONE_SPOT = 0.1  # leg lengths between two sources' hips, which two bodies cannot keep up
OFF_ITS_FEET, WITHIN_ARMS = 0.05, 1.0  # leg lengths: by which feet rise more than a partner's; between their hips
MOST_TIMES_AS_TALL = 12  # times as tall: more than this is a wrong unit


@dataclass(frozen=True, eq=False)
class Partner:
    """One pair, turned to face as its source does among the others."""

    solution: RigSolution
    kept: slice  # of its source's frames
    source_root: Root  # where its source's rig space lies on the stage
    root: Root  # and its target's, with the floor at zero

    @cached_property
    def packing(self) -> Packing:
        """A giant's is finer than its size alone asks for, as it meets smaller ones."""
        rig = self.solution.pair.target.rig
        return pack(rig, min(rig.centimetre, STAGE_CENTIMETRE / self.root.scale))

    @property
    def turn(self) -> Floats:
        """(4,) by which its body has been turned in its rig space."""
        return quat.relative(self.root.rotation, self.source_root.rotation)

    def source_pose(self, frames: Ints) -> Pose:
        pair = self.solution.pair
        return pose_of(pair.source.rig, pair.motion[self.kept][frames])

    def staged_source(self, number: int, frames: Ints) -> "Staged":
        return Staged(number, PosedBody(self.solution.pair.source.body, self.source_pose(frames)), self.source_root)

    def staged_target(self, number: int, frames: Ints) -> "Staged":
        """As it has been solved so far."""
        target, controls = self.solution.pair.target, self.solution.solved.controls[frames]
        pose = state_of(target.rig, translate(controls, -self.solution.floor_height * Z)).pose
        return Staged(number, PosedBody(target.body, pose), self.root)


@dataclass(frozen=True, eq=False)
class Staged:
    """A body as it is posed, on the stage. It is a source, or a target in the middle of a solve."""

    number: int  # among the partners
    posed: PosedBody
    root: Root  # its position may differ from key to key
    meant: Pose | None = None  # of a target: as it was solved alone
    state: DisplacedState | None = None

    @property
    def hips(self) -> Floats:
        """(K, 3) on the stage."""
        return self.root.to_world(self.posed.pose.positions[self.posed.body.rig.roles.hips])

    @cached_property
    def axes(self) -> Axes:
        pose, roles = self.posed.pose, self.posed.body.rig.roles
        at = pose.positions

        def onwards(bone: int, distance: float) -> list[Floats]:
            return [at[bone], at[bone] + distance * quat.rotate(pose.frame(bone), Z)]

        ends = {TRUNK: [at[roles.hips], at[(*roles.neck, roles.head)[0]]], HEAD: onwards(roles.head, HEAD_LENGTH)}
        for limb in self.posed.body.rig.limbs:
            upper, lower, end = (at[bone] for bone in (limb.bones.upper, limb.bones.lower, limb.bones.end))
            ends[Segment("thigh" if limb.sole else "upper_arm", limb.side)] = [upper, lower]
            ends[Segment("shin" if limb.sole else "forearm", limb.side)] = [lower, end]
            ends[end_segment(limb)] = [end, end] if limb.sole else onwards(limb.bones.end, HAND_LENGTH)
        return {part: self.root.to_world(np.array(each)) for part, each in ends.items()}

    def turned(self, bone: int) -> Floats:
        """(K, 4) on the stage: how a target's bone has turned from what was meant."""
        assert self.meant
        now, before = (quat.multiply(self.root.rotation, each.turns[bone]) for each in (self.posed.pose, self.meant))
        return quat.multiply(now, quat.inverse(before))

    def points(self, own: Floats) -> Floats:
        """(3, N, K) on the stage, from its rig space."""
        return np.einsum("ab,bnk->ank", self._matrix * self.root.scale, own) + self._origin

    def own_points(self, points: Floats) -> Floats:
        return np.einsum("ba,bnk->ank", self._matrix / self.root.scale, points - self._origin)

    def way(self, own: Floats) -> Floats:
        """(..., 3) directions on the stage, from its rig space."""
        return quat.rotate(self.root.rotation, own)

    def own_way(self, way: Floats) -> Floats:
        return quat.unrotate(self.root.rotation, way)

    @property
    def _origin(self) -> Floats:
        return self.root.position.T.reshape(3, 1, -1)

    @cached_property
    def _matrix(self) -> Floats:
        return quat.to_matrix(self.root.rotation)


def set_stage(solutions: Sequence[RigSolution], kept: slice, keep_place: bool) -> list[Partner]:
    """The first stays as it would be alone. The others face as their sources do, and stand on its floor.

    With `keep_place` they are all where they belong already.
    """
    sources, targets = [each.pair.source.rig for each in solutions], [each.pair.target.rig for each in solutions]
    _check_sizes(sources)
    _check_sizes(targets)
    unit = float(np.mean([rig.root.scale * rig.size for rig in targets]))
    scale, turn = 1.0, quat.IDENTITY
    if not keep_place:
        scale = stage_scale(sources, targets)
        turn = quat.multiply(targets[0].root.rotation, quat.inverse(sources[0].root.rotation))
        floors = _floors(solutions, scale)
        solutions = [_placed(each, turn, floor) for each, floor in zip(solutions, floors, strict=True)]
    partners = []
    for solution, source, target in zip(solutions, sources, targets, strict=True):
        place = target.root.to_world(solution.floor_height * Z)
        if keep_place:  # its take has been moved so that the two rig spaces differ only in size
            size = stretch_of(solution.pair) * target.root.scale / unit
            floor = (solution.timeline.route.floor if solution.timeline.route else 0.0) * target.root.scale / unit
            source_root = Root(
                place / unit + (floor - size * solution.timeline.origin[2]) * Z, target.root.rotation, size
            )
        else:
            position, rotation = quat.rotate(turn, source.root.position), quat.multiply(turn, source.root.rotation)
            source_root = Root(position * scale / unit, rotation, source.root.scale * scale / unit)
        root = Root(place / unit, target.root.rotation, target.root.scale / unit)
        partners.append(Partner(solution, kept, source_root, root))
    return partners


def stage_scale(sources: Sequence[Rig], targets: Sequence[Rig]) -> float:
    """The targets' units in one of the sources', for a take that is scaled to suit them all."""
    return float(np.mean(list(map(_height, targets))) / np.mean(list(map(_height, sources))))


def check_apart(partners: Sequence[Partner]) -> None:
    rigs = [each.solution.pair.source.rig for each in partners]
    frames = np.unique(np.linspace(0, len(partners[0].solution.solved.controls) - 1, 20).astype(int))
    hips = [
        each.source_root.to_world(each.source_pose(frames).positions[rig.roles.hips])
        for each, rig in zip(partners, rigs, strict=True)
    ]
    for (first, own, one), (second, other, _) in combinations(zip(rigs, hips, partners, strict=True), 2):
        if np.median(length(own - other)) < ONE_SPOT * one.source_root.scale:
            raise RetargetError(
                f"'{first.character.name}' and '{second.character.name}' play on the same spot, one inside the other: "
                "give takes that were made together"
                + advice("name each one of a file with {character}", otherwise="move one", lead=", or ")
            )


def is_lifted(partner: Partner, partners: Sequence[Partner]) -> bool:
    """Whether its feet slowly leave the floor of one that is beside it. Alone, that looks like a floor that drifts."""

    def drift(each: Partner) -> Floats:
        timeline = each.solution.timeline
        return timeline.floor_drift[timeline.shown[each.kept]] * each.source_root.scale

    def hips(each: Partner) -> Floats:
        pose = each.source_pose(np.arange(len(own)))
        return each.source_root.to_world(pose.positions[pose.rig.roles.hips])

    own, leg = drift(partner), partner.source_root.scale
    for other in partners if np.ptp(own) > OFF_ITS_FEET * leg else ():
        beside = length(hips(partner) - hips(other)) < WITHIN_ARMS * leg
        if beside.any() and np.ptp(own[beside]) - np.ptp(drift(other)[beside]) > OFF_ITS_FEET * leg:
            return True
    return False


def _height(rig: Rig) -> float:
    return 180 * rig.centimetre * rig.root.scale


def _check_sizes(rigs: Sequence[Rig]) -> None:
    small, large = min(rigs, key=_height), max(rigs, key=_height)
    if _height(large) > MOST_TIMES_AS_TALL * _height(small):
        raise RetargetError(
            f"'{large.character.name}' is {_height(large) / _height(small):.0f} times as tall as "
            f"'{small.character.name}', so they cannot meet: save both in the same unit."
        )


def _floors(solutions: Sequence[RigSolution], scale: float) -> Floats:
    """The height in the world of each target's floor. A source may stand on something, above the others."""
    roots = [each.pair.source.rig.root for each in solutions]
    levels = np.array([root.to_world(each.timeline.origin)[2] for root, each in zip(roots, solutions, strict=True)])
    raised = levels - levels.min()
    raised *= raised > ONE_FLOOR * np.mean([root.scale for root in roots])
    first = solutions[0]
    return first.pair.target.rig.root.to_world(first.floor_height * Z)[2] + scale * raised


def _placed(solution: RigSolution, turn: Floats, floor: float) -> RigSolution:
    source, rig = solution.pair.source.rig, solution.pair.target.rig
    own_turn = quat.multiply(quat.inverse(rig.root.rotation), turn, source.root.rotation)
    floor_height = float(rig.root.from_world(floor * Z)[2])
    controls = translate(_turned(rig, solution.solved.controls, own_turn), (floor_height - solution.floor_height) * Z)
    expected = solution.solved.expected
    ways = {key: quat.rotate(own_turn, expected[key]) for key in ((Curve.DIRECTIONS, None), (Curve.GAZE, None))}
    solved = replace(solution.solved, controls=controls, expected=expected | ways)
    return replace(solution, solved=solved, floor_height=floor_height)


def _turned(rig: Rig, controls: Controls, turn: Floats) -> Controls:
    """The whole body, about the origin. All other rotations are against another control's."""
    positions = {name: quat.rotate(turn, at) for name, at in controls.positions.items() if name != OFFSETS}
    free = ("hips", *(limb.control for limb in rig.limbs))
    return controls | Controls(positions, {name: quat.multiply(turn, controls.rotations[name]) for name in free})
