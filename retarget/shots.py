"""Cuts and loops: where smoothing must not reach across frames, and where it must reach round the ends."""

from dataclasses import dataclass, replace
from itertools import pairwise, repeat

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Ints, length
from ..rig_template.controls import Controls, concatenate
from ..rig_template.pose import Pose

CUT_JUMP = 0.08  # leg lengths that the joints jump on average, at the least
CUT_RATIO = 6  # times what they move on the frames before and after
HELD_POSE = 1e-6  # leg lengths
SAME_POSE = 0.004  # leg lengths
LEAST_TRAVEL = 0.15  # leg lengths a cycle; less is creep
LEAD = 3.0  # seconds of further cycles on either side of a loop
FEWEST_LOOP_FRAMES = 6


def _main_joints(pose: Pose) -> Floats:
    roles = pose.rig.roles
    limbs = [bone for limb in roles.legs + roles.arms for bone in (limb.upper, limb.lower, limb.end)]
    return np.stack([pose.positions[bone] for bone in (roles.hips, roles.head, *limbs)], 1) / pose.rig.size


def find_drawings(pose: Pose) -> tuple[Ints, Ints]:
    """The frames to solve, and which of those each frame shows. A clip stepped on twos or threes repeats its poses."""
    changes = np.flatnonzero(length(np.diff(_main_joints(pose), axis=0)).max(1) > HELD_POSE) + 1
    step = int(np.gcd.reduce(np.diff(changes))) if len(changes) > FEWEST_LOOP_FRAMES else 1
    shown = (np.arange(len(pose)) + (-changes[0] % step if step > 1 else 0)) // step
    return np.flatnonzero(np.diff(shown, prepend=-1)), shown


def find_shots(pose: Pose) -> list[slice]:
    """The stretches between cuts, such as the one after a T pose that was put in as the first frame."""
    jumps = length(np.diff(_main_joints(pose), axis=0)).mean(1)
    changes = np.flatnonzero(jumps > HELD_POSE)
    jumps, beside = jumps[changes], np.pad(jumps[changes], 1)
    cuts = changes[(jumps > CUT_JUMP) & (jumps > CUT_RATIO * np.maximum(beside[:-2], beside[2:]))] + 1
    edges = [0, *cuts.tolist(), len(pose)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


@dataclass(frozen=True, eq=False)
class Shot:
    """The target's controls over one stretch, and (F,) curves by name that show the working."""

    controls: Controls
    anchors: dict[str, Floats]
    contacts: dict[str, Floats]
    faults: dict[str, Floats]

    def __getitem__(self, frames: slice | Ints) -> "Shot":
        tables = ({name: values[frames] for name, values in table.items()} for table in self.tables)
        return Shot(self.controls[frames], *tables)

    @property
    def tables(self) -> tuple[dict[str, Floats], ...]:
        return self.anchors, self.contacts, self.faults


def join_shots(shots: list[Shot]) -> Shot:
    """End to end, with zeros where a shot has no curve of some name."""
    if len(shots) == 1:
        return shots[0]
    blanks = [np.zeros(len(shot.controls)) for shot in shots]

    def joined(tables: tuple[dict[str, Floats], ...]) -> dict[str, Floats]:
        names = dict.fromkeys(name for table in tables for name in table)
        return {name: np.concatenate(list(map(dict.get, tables, repeat(name), blanks))) for name in names}

    tables = zip(*(shot.tables for shot in shots), strict=True)
    return Shot(concatenate([shot.controls for shot in shots]), *map(joined, tables))


@dataclass(frozen=True, eq=False)
class Loop:
    count: int  # frames in the clip
    period: int  # one fewer, if the last frame repeats the first
    travel: Floats  # (3,) in one period
    lead: int  # frames

    def unroll(self, pose: Pose) -> Pose:
        """The clip with further cycles before and after it."""
        cycles, frames = np.divmod(np.arange(-self.lead, self.period + 1 + self.lead), self.period)
        last = self.lead + self.count - 1
        cycles[last], frames[last] = 0, self.count - 1  # the clip's own frames stay just as they are
        return pose[frames].changed(lambda positions: positions + cycles[:, None] * self.travel)

    @property
    def own_frames(self) -> slice:
        return slice(self.lead, self.lead + self.count)

    def close(self, shot: Shot, source: Controls) -> Shot:
        """The clip's own frames of an unrolled result, with what little seam is left spread over them.

        The ends are made to differ by what they differ in the unrolled `source`.
        """
        controls = shot.controls
        first, last = self.lead, self.lead + self.period
        share = np.arange(self.count) / self.period
        kept = controls[self.own_frames]

        def without_seam(values: Floats, theirs: Floats) -> Floats:
            seam = (values[last] - values[first]) - (theirs[last] - theirs[first])
            return values[self.own_frames] - np.multiply.outer(share, seam)

        closed = Controls({name: without_seam(at, source.positions[name]) for name, at in controls.positions.items()})
        for name in ("hips", "spine", "neck", "shoulder.L", "shoulder.R", "hand.L", "hand.R"):
            ours, theirs = controls.rotations[name], source.rotations[name]
            seam = quat.relative(ours[last], quat.multiply(ours[first], quat.relative(theirs[first], theirs[last])))
            closed.rotations[name] = quat.multiply(kept.rotations[name], quat.power(seam, share))
        return replace(shot[self.own_frames], controls=kept | closed)


def find_loop(pose: Pose, fps: float) -> Loop | None:
    """A clip loops if its last frame repeats the first, or leads into it as smoothly as any frame into the next."""
    count = len(pose)
    if count < FEWEST_LOOP_FRAMES:
        return None
    joints, lead = _main_joints(pose), round(LEAD * fps)
    across = np.array([1.0, 1.0, 0.0])
    travel = (joints[-1] - joints[0]).mean(0) * across
    travel = travel * (length(travel) > LEAST_TRAVEL)
    if length(joints[-1] - joints[0] - travel).max() < SAME_POSE:
        return Loop(count, count - 1, travel * pose.rig.size, lead)

    travel = (joints[-1] + (joints[-1] - joints[-2] + joints[1] - joints[0]) / 2 - joints[0])[0] * across
    travel = travel * (length(travel) > LEAST_TRAVEL)
    seam = length(np.diff(np.concatenate([joints[-2:], joints[:2] + travel]), 2, axis=0)).max(0)
    usual = length(np.diff(joints, 2, axis=0)).max(0)
    step = length(np.diff(joints[[-2, -1, 0, 1]], axis=0))[[0, 2]].max()
    if (seam < 1.5 * usual + SAME_POSE / 4).all() and length(joints[0] + travel - joints[-1]).max() < 1.5 * step:
        return Loop(count, count, travel * pose.rig.size, lead)
    return None
