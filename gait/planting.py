"""Posing the legs, so that the skin of each foot stays still on the floor, and clears it in the air."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Ints, X, Y, Z
from .bodies.walker import Walker
from .carriage import Carriage, ceiling_of
from .footfalls import FootPath
from .leg_ik import Bending
from .upper_body import UpperBody

PLANTING_ROUNDS, LAST_ROUNDS = 8, 4  # in the last ones the body stays where it is
TOUCHING_WITHIN = 0.004  # leg lengths above a foot's lowest point
FOOT_HEIGHT = 0.12  # leg lengths: skin that stands higher never comes to the floor
MOST_SOLE_VERTICES = 1500
GAIN = 0.8  # the share of a correction that is made: skin that also hangs from the shin moves more than the ankle
BLUR = 0.02  # cycles
TAIL_LIFTS = np.radians(np.arange(0, 31, 1.5))


def planted(
    walker: Walker, bendings: list[Bending], body: UpperBody, carriage: Carriage, stride: float
) -> tuple[Floats, Floats]:
    """(F, J, 3) positions and (F, J, 4) turns of one cycle, on the spot."""
    turns, places = dict(body.turns), {walker.hips: carriage.hips}
    for tail in walker.tails:
        turns |= _off_the_floor(walker, tail, turns, places)
    roots = walker.bones.posed(turns, places)[0]
    paths, soles = carriage.paths, [_sole(walker, bending) for bending in bendings]
    for remaining in range(PLANTING_ROUNDS, -1, -1):
        if remaining >= LAST_ROUNDS:
            dip = min(_spare_height(bending, path, roots) for bending, path in zip(bendings, paths, strict=True)) * Z
            roots, places[walker.hips] = roots + dip, places[walker.hips] + dip
        for bending, path in zip(bendings, paths, strict=True):
            leg = bending.leg
            own, give = bending.solve(roots[:, leg.bones[0]], path.ankle, path.swing)
            turns |= dict(zip(leg.bones, own.swapaxes(0, 1), strict=True))
            if len(leg.bones) == 1:  # with no knee, it slides into the body
                places[leg.bones[0]] = roots[:, leg.bones[0]] + give
            if leg.foot >= 0:
                turns |= {leg.foot: quat.about(X, path.pitch)} | dict.fromkeys(leg.toes, quat.about(X, path.toe_pitch))
        pose = walker.bones.posed(turns, places)
        if remaining:
            skins = (walker.bones.skinned(walker.skin, *pose, sole) for sole in soles)
            paths = [_corrected(path, skin, stride, walker.leg_length) for path, skin in zip(paths, skins, strict=True)]
    return pose


def _spare_height(bending: Bending, path: FootPath, positions: Floats) -> float:
    """Below zero if a corrected path is out of the leg's reach."""
    return min(0.0, float(ceiling_of(path.ankle - positions[:, bending.leg.bones[0]], bending.reach).min()))


def _sole(walker: Walker, bending: Bending) -> Ints:
    """The vertices of a leg that may come to the floor."""
    leg = bending.leg
    own = walker.vertices_below(leg.bones[-1])
    own = np.union1d(own, walker.vertices_below(leg.foot)) if leg.foot >= 0 else own
    heights = walker.skin.vertices[own, 2]
    own = own[heights <= heights.min(initial=np.inf) + FOOT_HEIGHT * walker.leg_length]
    return own[:: 1 + len(own) // MOST_SOLE_VERTICES]


def _corrected(path: FootPath, skin: Floats, stride: float, size: float) -> FootPath:
    """By what the (F, V, 3) skin shows. A foot that rolls does so without slipping, whatever its shape and weights."""
    count, down = len(skin), path.swing == 0
    if not skin.shape[1]:
        return path
    lowest = skin[..., 2].min(1)
    above = skin[..., 2] - lowest[:, None]
    above = above + np.roll(above, -1, 0)
    weights = np.exp(-(above - above.min(1, keepdims=True)) / (TOUCHING_WITHIN * size))
    steps = np.roll(skin, -1, 0) - skin - Y * stride / count
    slips = np.einsum("fv,fvc->fc", weights / weights.sum(1, keepdims=True), steps)

    stance = np.roll(np.arange(count), -int((down & ~np.roll(down, 1)).argmax()))[: down.sum()]
    slid = np.cumsum(slips[stance], 0) - slips[stance]
    mended = slid.mean(0) - slid
    mended[:, 2] = -lowest[stance]
    blend = (path.swing**2 * (3 - 2 * path.swing))[:, None]
    change = mended[-1] + blend * (mended[0] - mended[-1])
    change[stance] = mended

    arch = np.sin(np.pi * path.swing)
    lacking = np.maximum(path.lift - lowest - change[:, 2], 0) / np.maximum(arch, 0.25) * ~down
    lacking = gaussian_filter1d(
        maximum_filter1d(lacking, 1 + 2 * round(BLUR * count), mode="wrap"), BLUR * count, mode="wrap"
    )
    return replace(path, ankle=path.ankle + GAIN * (change + np.outer(lacking * arch, Z)))


def _off_the_floor(
    walker: Walker, tail: tuple[int, ...], turns: dict[int, Floats], places: dict[int, Floats]
) -> dict[int, Floats]:
    """The tail's turns, raised by as little as keeps it above the floor while the body dips."""
    own = walker.vertices_below(tail[0])
    own = own[:: 1 + len(own) // MOST_SOLE_VERTICES]
    for lift in TAIL_LIFTS:
        raised = {bone: quat.multiply(quat.about(X, lift), turns[bone]) for bone in tail}
        if (
            not len(own)
            or walker.bones.skinned(walker.skin, *walker.bones.posed(turns | raised, places), own)[..., 2].min() >= 0
        ):
            break
    return raised
