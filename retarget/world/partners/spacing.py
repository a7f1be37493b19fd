"""Where each partner is to stand: its own path, shifted just enough that they are as near as their sources are.

It is the interaction mesh of Ho, Komura and Tai (2010), with a translation of each body as the only unknown.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ....geometry import curves
from ....geometry.vectors import Floats, dot, length, ramp, unit
from ....rig_template.pose import Pose
from ....rig_template.rig import Root
from ....torso_proxy.body import Body, rest_pose
from ....torso_proxy.segments import HEAD, TRUNK
from ...quality.expectations import Curve
from ...timeline.shots import main_joints
from .staging import Partner

SPACING_RATE = 6  # samples a second
IN_COMPANY = (1.4, 0.4)  # leg lengths between the nearest joints, from where two are apart to where they meet
WHILE_APART = 0.004  # how much the distance between two that are apart matters
NEIGHBOURHOOD = 0.2  # leg lengths: joints about this near each other count the most
STRIDE_CHANGE, LONGEST_STANCE = 0.2, 6.0  # seconds


def find_shifts(partners: Sequence[Partner], fps: float) -> list[Floats]:
    """(F, 3) for each, on the stage. The first one starts where it would alone."""
    count, stride = len(partners[0].solution.solved.controls), max(1, round(fps / SPACING_RATE))
    cuts = np.max([each.solution.solved.expected[Curve.CUT, None] for each in partners], 0)[:-1] > 0
    ends = np.flatnonzero(cuts)
    keys = np.unique([*range(0, count, stride), count - 1, *ends, *ends + 1])
    sources = [_joints(each.source_pose(keys), each.source_root) for each in partners]
    targets = [_joints(each.staged_target(number, keys).posed.pose, each.root) for number, each in enumerate(partners)]
    girths = [
        [_girth(each.solution.pair.target.body) * each.root.scale for each in partners],
        [_girth(each.solution.pair.source.body) * each.source_root.scale for each in partners],
    ]

    blocks: list[list[sparse.sparray | None]] = [[None] * len(partners) for _ in partners]
    pulls, own_weights = np.zeros((len(partners), len(keys), 2)), np.full((len(partners), len(keys)), 1e-9)
    for first, second in combinations(range(len(partners)), 2):
        wanted, weights = _wanted_offset(sources[first], sources[second], targets[first], targets[second])
        girth, source_girth = (each[first] + each[second] for each in girths)
        apart, as_taken = (_hips(each[first]) - _hips(each[second]) for each in (targets, sources))
        least = np.minimum(girth, length(as_taken) + girth - source_girth)
        wanted += unit(as_taken) * np.maximum(least - dot(apart + wanted, unit(as_taken)), 0)[:, None]
        blocks[first][second] = blocks[second][first] = sparse.diags_array(-weights)
        own_weights[[first, second]] += weights
        pulls[first] += weights[:, None] * wanted
        pulls[second] -= weights[:, None] * wanted
    steps = sparse.eye_array(len(keys) - 1, len(keys), k=1) - sparse.eye_array(len(keys) - 1, len(keys))
    for number, partner in enumerate(partners):
        stiffness = _stance_stiffness(list(partner.solution.solved.contacts.values()), count, fps)[keys[:-1]]
        stiffness = np.where(cuts[keys[:-1]], 1e-3, stiffness * (fps / stride / partner.root.scale) ** 2)
        blocks[number][number] = sparse.diags_array(own_weights[number]) + steps.T @ (steps * stiffness[:, None])
    shifts = spsolve(sparse.block_array(blocks, format="csc"), pulls.reshape(-1, 2)).reshape(pulls.shape)
    shifts -= shifts[0, 0].copy()
    frames = np.arange(count)
    return [np.column_stack([*(np.interp(frames, keys, axis) for axis in each.T), 0 * frames]) for each in shifts]


def _stance_stiffness(held: Sequence[Floats], count: int, fps: float) -> Floats:
    """(F,) as a step weight of `fit_curve`. A body can change its place only as fast as it takes steps."""
    seconds = np.zeros(count)
    for weights in held:
        for run in curves.runs(weights > 0.5):
            seconds[run] = np.maximum(seconds[run], (run.stop - run.start) / fps)
    return STRIDE_CHANGE**2 + np.minimum(seconds / 2, LONGEST_STANCE) ** 4


def _joints(pose: Pose, root: Root) -> Floats:
    return root.to_world(main_joints(pose) * pose.rig.size)


def _hips(joints: Floats) -> Floats:
    return joints[:, 0, :2]


def _girth(body: Body) -> float:
    """About how far its trunk or its head stands out from over its hips."""
    cones = (body.cones[part] for part in (TRUNK, HEAD) if part in body.cones)
    skins = (cone.patch.coordinates(rest_pose(body.rig))[:, :2, 0] - body.rig.hips_pivot[:2] for cone in cones)
    return max((float(np.percentile(length(skin), 80)) for skin in skins), default=0.0)


def _wanted_offset(first: Floats, second: Floats, own: Floats, other: Floats) -> tuple[Floats, Floats]:
    """(K, 2) the first target's move against the second, and how much it matters. Of (K, J, 3) joints."""
    distances = length(first[:, :, None] - second[:, None])
    shares = (NEIGHBOURHOOD + distances) ** -4.0
    shares /= shares.sum((1, 2), keepdims=True)
    offset = np.einsum("kj,kja->ka", shares.sum(2), first - own) - np.einsum(
        "kj,kja->ka", shares.sum(1), second - other
    )
    return offset[:, :2], WHILE_APART + ramp(distances.min((1, 2)), *IN_COMPANY)
