"""Cuts and stepped frames: where smoothing must not reach from one frame to the next."""

from itertools import pairwise

import numpy as np

from ...geometry.vectors import Floats, Ints, length
from ...rig_template.pose import Pose

CUT_JUMP = 0.08  # body sizes that the joints jump on average, at the least
CUT_RATIO = 6  # times what they move on the frames before and after
HELD_POSE = 1e-6  # body sizes
FEWEST_STEPS = 7  # changes of pose that it takes to tell a stepped clip


def main_joints(pose: Pose) -> Floats:
    """(F, 14, 3) in body sizes."""
    roles = pose.rig.roles
    limbs = [bone for limb in roles.legs + roles.arms for bone in (limb.upper, limb.lower, limb.end)]
    return np.stack([pose.positions[bone] for bone in (roles.hips, roles.head, *limbs)], 1) / pose.rig.size


def find_distinct_poses(pose: Pose) -> tuple[Ints, Ints]:
    """The frames to solve, and which of those each frame shows. A clip stepped on twos or threes repeats its poses."""
    changes = np.flatnonzero(length(np.diff(main_joints(pose), axis=0)).max(1) > HELD_POSE) + 1
    step = int(np.gcd.reduce(np.diff(changes))) if len(changes) >= FEWEST_STEPS else 1
    shown = (np.arange(len(pose)) + (-changes[0] % step if step > 1 else 0)) // step
    return np.flatnonzero(np.diff(shown, prepend=-1)), shown


def find_shots(pose: Pose) -> list[slice]:
    """The stretches between cuts, such as the one after a T pose that was put in as the first frame."""
    jumps = length(np.diff(main_joints(pose), axis=0)).mean(1)
    changes = np.flatnonzero(jumps > HELD_POSE)
    jumps, beside = jumps[changes], np.pad(jumps[changes], 1)
    cuts = changes[(jumps > CUT_JUMP) & (jumps > CUT_RATIO * np.maximum(beside[:-2], beside[2:]))] + 1
    edges = [0, *cuts.tolist(), len(pose)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
