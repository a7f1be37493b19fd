"""Dynamic time warping: which frame of one clip goes with which of another."""

import numpy as np

from ..geometry.vectors import Floats

MOVES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))  # no clip stands still, or runs over three times as fast
UNEVEN_COST = 0.15  # of the usual cost, for each frame by which a move favours one clip
REWARD = 1.1  # of the usual cost, for each frame that is matched


def align(costs: Floats, whole_first: bool = False) -> Floats:
    """(N, 2) rising pairs of frames through (A, B) costs.

    The clips may start and stop at different points of a stride, so the path runs from the start of either to the end
    of either. A long one that matches well is best. With `whole_first` it covers all of the first clip.
    """
    rows, columns = costs.shape
    usual = float(costs.mean()) + 1e-6
    gains = np.pad(costs - REWARD * usual, (3, 0))
    totals, taken = np.full(gains.shape, np.inf), np.full(gains.shape, -1, np.int8)
    totals[3, 3:] = 0
    totals[4:, 3] = np.inf if whole_first else 0
    for row in range(4, rows + 3):  # each row needs those before it, and is done in one go
        options = []
        for down, across in MOVES:
            span = max(down, across)
            cells = [gains[row - k * down // span, 4 - k * across // span :][: columns - 1] for k in range(span)]
            along = np.mean(cells, 0) * (down + across) / 2 + UNEVEN_COST * usual * abs(down - across)
            options.append(totals[row - down, 4 - across :][: columns - 1] + along)
        totals[row, 4:], taken[row, 4:] = np.min(options, 0), np.argmin(options, 0)

    ends = [(rows + 2, 4 + int(totals[-1, 4:].argmin()))]
    ends += [] if whole_first else [(4 + int(totals[4:, -1].argmin()), columns + 2)]
    path = [min(ends, key=lambda cell: totals[cell])]
    while (move := taken[path[-1]]) >= 0 and np.isfinite(totals[path[-1]]):
        path.append((path[-1][0] - MOVES[move][0], path[-1][1] - MOVES[move][1]))
    return np.array(path[::-1], float) - 3
