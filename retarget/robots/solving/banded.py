"""The normal equations of F frames of N coordinates, where a residual ties a frame to the next two at most."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.linalg import solveh_banded

from ....geometry.vectors import Bools, Floats, Ints

IMMOVABLE = 1e20
IN_CACHE = 32  # frames


class Rows(NamedTuple):
    """R errors, each on one frame. Its slope along a coordinate that moves it is its wrench times that one's twist."""

    frames: Ints
    errors: Floats
    wrenches: Floats  # (R, 6)
    moves: Floats  # (R, N) 1 for a coordinate that moves it, and -1 for one that moves what it is measured from
    weights: Floats


class BandedSystem:
    """Each method adds a sum of weighted squared errors. A weight with no error only resists a change."""

    def __init__(self, twists: Floats) -> None:
        """For the (F, 6, N) twists of the coordinates."""
        frames, _, count = twists.shape
        self._twists = twists
        self._gradient = np.zeros((frames, count))
        self._diagonals = np.zeros((3, frames, count))  # of a frame's own block, and of those with the next two
        self._dense: list[tuple[Floats, Floats]] = []  # errors and slopes, each times the root of its weight
        self._rows: list[Rows] = []
        self._steps: list[tuple[Rows, Rows]] = []

    def add(self, errors: Floats, slopes: Floats, weights: Floats) -> None:
        """(F, M) errors of single frames, with their (F, M, N) slopes."""
        roots = np.sqrt(weights)
        self._dense.append((errors * roots, slopes * roots[..., None]))

    def add_rows(self, rows: Rows) -> None:
        self._rows.append(rows)

    def add_steps(self, rows: Rows, next_wrenches: Floats) -> None:
        """Errors that are something on the next frame, less something on the rows' own."""
        ends = rows._replace(wrenches=-rows.wrenches), rows._replace(frames=rows.frames + 1, wrenches=next_wrenches)
        self._rows += ends
        self._steps.append(ends)

    def add_differences(self, order: int, errors: Floats, weights: Floats) -> None:
        """(F - order, N) errors of the coordinates themselves, or of their first or second differences."""
        stencil, count = ((1,), (-1, 1), (1, -2, 1))[order], len(errors)
        for i, first in enumerate(stencil):
            self._gradient[i : i + count] += first * weights * errors
            for j, second in enumerate(stencil[i:]):
                self._diagonals[j, i : i + count] += first * second * weights

    def solve(self, held: Bools) -> Floats:
        """The (F, N) change that makes the sum least, with none on the `held` frames."""
        (frames, count), gradient = self._gradient.shape, self._gradient.copy()
        # By frame and coordinate, its column of the matrix from the diagonal down: LAPACK's band storage.
        band = np.zeros((frames, count, 2 * count + 1))
        frame, column, entry = band.strides
        columns, lower = as_strided(band, (frames, count, 2 * count), (frame, column - entry, entry)), np.tri(count).T
        rows, twists = _ByFrame(self._rows, self._twists), self._twists
        firsts = _ByFrame([first for first, _ in self._steps], twists)
        seconds = _ByFrame([second for _, second in self._steps], twists)
        for start in range(0, frames, IN_CACHE):
            piece, step = slice(start, start + IN_CACHE), slice(start, min(start + IN_CACHE, frames - 1))
            terms = [rows.on(piece), *((errors[piece], slopes[piece]) for errors, slopes in self._dense)]
            errors, slopes = (np.concatenate(each, 1) for each in zip(*terms, strict=True))
            gradient[piece] += (errors[:, None] @ slopes)[:, 0]
            np.multiply(slopes.swapaxes(1, 2) @ slopes, lower, out=columns[piece, :, :count])
            after = seconds.on(slice(step.start + 1, step.stop + 1))[1]
            columns[step, :, count:] += firsts.on(step)[1].swapaxes(1, 2) @ after
        band[:, :, ::count] += np.moveaxis(self._diagonals, 0, -1)
        band[held, :, 0] = IMMOVABLE
        packed = band.reshape(frames * count, -1).T[: frames * count]
        change = solveh_banded(packed, -gradient.ravel(), overwrite_ab=True, lower=True, check_finite=False)
        return change.reshape(frames, count) * ~held[:, None]


class _ByFrame:
    """Rows side by side on each frame. Their slopes are worked out for a few frames at a time, to stay in the cache."""

    def __init__(self, rows: list[Rows], twists: Floats) -> None:
        count, _, coordinates = twists.shape
        empty = Rows(np.zeros(1, int), np.zeros(1), np.zeros((1, 6)), np.zeros((1, coordinates), np.int8), np.zeros(1))
        frames, errors, wrenches, moves, weights = map(np.concatenate, zip(*rows, empty, strict=True))
        frames = frames[:-1]
        self._counts, self._twists, roots = np.bincount(frames, minlength=count), twists, np.sqrt(weights)
        order = np.argsort(frames, kind="stable")
        places = np.arange(len(frames)) - (np.cumsum(self._counts) - self._counts)[frames[order]]
        self._numbers = np.full((count, self._counts.max()), len(frames))  # that of the empty row
        self._numbers[frames[order], places] = order
        self._errors, self._wrenches, self._moves = errors * roots, wrenches * roots[:, None], moves

    def on(self, frames: slice) -> tuple[Floats, Floats]:
        """(F, M) errors and their (F, M, N) slopes, each times the root of its weight."""
        numbers = self._numbers[frames, : self._counts[frames].max(initial=0)]
        slopes = self._wrenches.take(numbers, 0) @ self._twists[frames]
        slopes *= self._moves.take(numbers, 0)
        return self._errors.take(numbers), slopes
