"""When the source's hands hold a prop, and where on it the target's belong."""

import numpy as np
from scipy.spatial import cKDTree

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, X, length, ramp
from ....rig_template.rig import RigLimb
from ....torso_proxy.body import Body
from ....torso_proxy.segments import end_segment
from .paths import RigidPath, hand_length

# In hand lengths, and in those a second
AT_THE_PALM = 0.45
NEVER_SLIPS, STEADY_GRIP, LYING_STILL = 0.05, 1.2, 0.1
UNDER_THE_PALM, TOUCHING_IT, HANDLE_WIDTH = 0.3, 0.15, 0.4
BROAD_SIDE = 0.2  # the deviation of a surface across its narrower way
FIST_RADIUS = 0.25  # a hand without fingers that is this thick is a fist
BRIEFEST_GRIP, GRIP_SAMPLES = 0.2, 8  # seconds; and how many a second are looked at


def is_still(path: RigidPath, hand: float, fps: float) -> Bools:
    """(F,) on the frames from or to which it does not move."""
    return curves.least_beside(path.steps(hand)) * fps < LYING_STILL * hand


def find_holding(palms: list[RigidPath], points: Floats, still: Bools, hands: list[float], fps: float) -> Bools:
    """(2, F) from the paths of both palms in the prop's space. In a still pose, a far hand only seems to go with it."""
    holding = np.array([_holds(palm, points, still, hand, fps) for palm, hand in zip(palms, hands, strict=True)])
    gaps = np.array([cKDTree(points).query(palm.positions)[0].min() for palm in palms]) / hands
    if holding.any(1).all() and gaps.max() > gaps.min() + AT_THE_PALM:
        holding[gaps.argmax()] = False
    return holding


def _holds(palm: RigidPath, points: Floats, still: Bools, hand: float, fps: float) -> Bools:
    """(F,) a hand holds only what moves with it, or never leaves it."""
    speeds = curves.smooth(curves.least_beside(palm.steps(hand / 2)), 0.03, fps) * fps / hand
    distances = cKDTree(points).query(palm.positions, distance_upper_bound=3 * hand)[0] / hand
    if palm.steps(hand).sum() < NEVER_SLIPS * hand * max(1.0, len(speeds) / fps) and not (
        still.all() and distances[0] > AT_THE_PALM
    ):
        return np.isfinite(distances)
    holding = np.zeros(len(speeds), bool)
    for run in curves.runs(distances < AT_THE_PALM):
        steady = np.flatnonzero(speeds[run] < STEADY_GRIP) + run.start
        if run.stop - run.start == len(speeds) and not still.all():  # however it twirls
            holding[run] = True
        elif (~still[steady]).sum() >= min(BRIEFEST_GRIP * fps, len(speeds) / 2):
            holding[steady[0] if run.start else 0 : steady[-1] + 1 if run.stop < len(speeds) else None] = True
    # One that swivels in the hand may leave the palm for a moment.
    return holding | ((curves.bridge(holding * 1.0, BRIEFEST_GRIP, fps) > 0) & (distances < 2 * AT_THE_PALM))


def carried_frames(held: Bools, still: Bools) -> Bools:
    """(F,) it still lies in its place for as long as a hand that has come to it has not moved it."""
    carried = held.copy()
    for run in curves.runs(still):
        carried[run] &= held[run].all()
    return carried


def matching_palm(
    palm: RigidPath,
    holding: Bools,
    points: Floats,
    size: float,
    source_hand: float,
    target: Body,
    arm: RigLimb,
    fps: float,
) -> RigidPath:
    """The target's palm in the space of a prop that is `size` times the source's. A handle lies on its skin."""
    held = np.flatnonzero(holding)
    samples = np.union1d(
        held[:: max(1, round(fps / GRIP_SAMPLES))],
        [each for run in curves.runs(holding) for each in (run.start, run.stop - 1)],
    )
    grips = np.column_stack([palm.positions / source_hand, palm.rotations])[samples]
    _, distinct, same = np.unique(grips.round(2), axis=0, return_index=True, return_inverse=True)
    shifts = []
    for frame in samples[distinct]:
        seen = quat.unrotate(palm.rotations[frame], points - palm.positions[frame])
        own, wanted = _handle(seen, source_hand, size, target, arm)
        shifts.append(quat.rotate(palm.rotations[frame], size * own - wanted))
    shift = np.column_stack(
        [np.interp(np.arange(len(holding)), samples, axis) for axis in np.array(shifts)[same.ravel()].T]
    )
    return RigidPath(size * palm.positions + curves.smooth(shift, 1 / GRIP_SAMPLES, fps), palm.rotations)


def lies_flat_on(palm: RigidPath, holding: Bools, points: Floats, hand: float) -> bool:
    """Whether what it holds is too broad for its fingers to close round, as the side of a box is."""
    frame = np.flatnonzero(holding)[holding.sum() // 2]
    seen = quat.unrotate(palm.rotations[frame], points - palm.positions[frame])
    near = seen[(np.abs(seen[:, 0]) < UNDER_THE_PALM * hand) & (length(seen) < hand), 1:]
    return len(near) > 2 and bool(np.linalg.eigvalsh(np.cov(near.T))[0] > (BROAD_SIDE * hand) ** 2)


def _handle(seen: Floats, hand: float, size: float, target: Body, arm: RigLimb) -> tuple[Floats, Floats]:
    """The point of a prop that is held, from the source's palm, as its (N, 3) points are; and from the target's."""
    own_hand = hand_length(target, arm)
    under = seen[(length(seen * (1 - X)) < UNDER_THE_PALM * hand) & (np.abs(seen[:, 0]) < hand)]
    if not len(under):
        nearest = seen[length(seen).argmin()]
        return nearest, nearest * own_hand / hand
    # A slanting side is nearest at the rim of the palm, but is to touch its middle.
    heights = under[:, 0] + np.square(under[:, 1:]).sum(1) / (2 * UNDER_THE_PALM * hand)
    touch = under[heights < heights.min() + 0.01 * hand].mean(0)
    near, far = touch[0], under[:, 0].max()
    wanted = touch * own_hand / hand
    if near + far > -2 * HANDLE_WIDTH * hand:  # else it is on the back of the hand, as a shield is
        wanted[0] *= max(ramp(near / hand, TOUCHING_IT, 2 * TOUCHING_IT), ramp(abs(near) / hand, TOUCHING_IT / 2, 0))
        spheres = target.spheres.get(end_segment(arm))
        if spheres and not arm.bones.fingers and spheres.radii.max() > FIST_RADIUS * own_hand:
            through = -abs(arm.joint_from_control[0]) - size * (far - near) / 2
            wanted[0] += through * (far - near < HANDLE_WIDTH * hand)
    return touch, wanted
