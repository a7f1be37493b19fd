"""Lifting a foot over what lies between two footholds."""

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats
from .terrain import Terrain

SWING_ROOM = 0.03  # leg lengths that a foot keeps from an edge, if it was as far from its flat floor
ARC_SECONDS = 0.12  # a quicker change of lift costs more for its acceleration than for its size
QUICKEST_LIFT = 50.0  # leg lengths a second squared
ARC_STIFFNESS = 1e6
ARC_PASSES = 12


def over_edges(
    terrain: Terrain, skin: Floats, ceilings: Floats, room: Floats, swings: list[slice], fps: float
) -> Floats:
    """(F,) the lift of a foot with this (P, F, 3) skin, so that it keeps (F,) `room` in its swings.

    It settles on which side the foot passes. What it cannot clear in time is left to `solids.clearing`.
    """
    lift = np.zeros(count := len(room))
    for swing in swings:
        own = slice(max(swing.start - 1, 0), swing.stop + 1)  # with a frame of the stances before and after
        needs = room[own] - (skin[:, own, 2] - terrain.top(skin[:, own], ceilings[own])).min(0)
        if needs[1:-1].max(initial=0) > 0:
            lift[own] = _arc(needs, swing.start > 0, swing.stop < count, fps)
    return lift


def _arc(needs: Floats, leaves: bool, lands: bool, fps: float) -> Floats:
    """(N,) the least and smoothest lift that meets the `needs`. It comes to rest at an end that is a stance."""
    seconds = np.arange(len(needs)) / fps
    seconds = np.minimum(seconds if leaves else np.inf, seconds[::-1] if lands else np.inf)
    # It is better to graze an edge than to be flung over it.
    needs = np.pad(np.clip(needs, -1, np.minimum(QUICKEST_LIFT * seconds**2 / 2, 1)), 1, constant_values=-1)
    fixed = np.zeros(len(needs), bool)
    fixed[:2], fixed[-2:] = leaves, lands
    needs[fixed] = 0
    lift, pressed = np.zeros(len(needs)), fixed | (needs > 0)
    for _ in range(ARC_PASSES):
        weights = ARC_STIFFNESS * pressed[:, None]
        costs = np.ones(1), np.full(1, ARC_SECONDS)
        lift = curves.smooth_step(0 * weights, weights[..., None], -weights * needs[:, None], *costs, fps)[:, 0]
        if ((now := fixed | (lift < needs)) == pressed).all():
            break
        pressed = now
    return np.maximum(lift, np.maximum(needs, 0))[1:-1]
