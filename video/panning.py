"""How the camera turns, from corners in the background; and where the video cuts."""

import numpy as np

from ..geometry.vectors import Floats, length, unit
from .camera import Camera
from .estimator.networks import Crop
from .extra import library
from .frames import Pixels

PANNING_SIDE = 480  # pixels of the pictures that are compared
MOST_CORNERS, FEWEST_CORNERS = 150, 12
FAINTEST_CORNER = 2e-4  # OpenCV's least eigenvalue: a plain wall or a bare horizon shows no motion
CORNER_SLIP = 0.7  # pixels by which a corner may disagree with the others
NARROWEST_SPREAD = 0.12  # of the picture: corners that are closer together may all be on one passer-by
STEADY_CAMERA = np.radians(0.3)
CUT_CHANGE = 0.08  # the mean change of brightness, from 0 to 1, that is a cut if the background is lost too


class Panning:
    def __init__(self, size: tuple[int, int]) -> None:
        self.cuts: list[float] = []  # the time of each shot's first frame, but for the first shot
        self._scale = min(PANNING_SIDE / max(size), 1)
        self._camera = Camera.usual((max(round(size[0] * self._scale), 1), max(round(size[1] * self._scale), 1)))
        self._turns: list[Floats] = []
        self._grey: np.ndarray | None = None
        self._corners = np.zeros((0, 2), np.float32)

    def add(self, picture: Pixels, time: float, person: Crop) -> None:
        cv2 = library("cv2")
        grey = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self._camera.size, interpolation=cv2.INTER_AREA)
        turn = np.eye(3)
        if self._grey is not None:
            step = self._step(self._grey, grey, person)
            if step is None and cv2.absdiff(grey, self._grey).mean() > 255 * CUT_CHANGE:
                self.cuts.append(time)
            else:
                turn = self._turns[-1] if step is None else step @ self._turns[-1]
        self._turns.append(turn)
        self._grey = grey

    def turns(self) -> Floats | None:
        """As in `Keypoints`."""
        turns = np.array(self._turns)
        return turns if largest_turn(turns) > STEADY_CAMERA else None

    def _step(self, before: np.ndarray, now: np.ndarray, person: Crop) -> Floats | None:
        """The turn between two pictures, if the background shows it."""
        cv2 = library("cv2")
        if len(self._turns) % 8 == 1 or 0 < len(self._corners) < FEWEST_CORNERS:
            self._corners = self._new_corners(before, person)
        starts = self._corners[length(self._corners - person.middle * self._scale) > 0.8 * person.radius * self._scale]
        if len(starts) < FEWEST_CORNERS:
            return None
        ends, is_found, _ = cv2.calcOpticalFlowPyrLK(before, now, starts, None, winSize=(15, 15), maxLevel=3)
        is_found = is_found[:, 0] > 0
        starts, self._corners = starts[is_found], ends[is_found]
        if len(starts) < FEWEST_CORNERS:
            return None
        _, agrees = cv2.findHomography(starts, self._corners, cv2.RANSAC, CORNER_SLIP, maxIters=200)
        agrees = agrees[:, 0] > 0
        starts, self._corners = starts[agrees], self._corners[agrees]
        if len(starts) < max(FEWEST_CORNERS, len(agrees) / 4):
            return None
        is_spread = (starts.std(0) / self._camera.size).max() > NARROWEST_SPREAD
        return turn_between(self._rays(starts), self._rays(self._corners)) if is_spread else np.eye(3)

    def _new_corners(self, grey: np.ndarray, person: Crop) -> np.ndarray:
        cv2 = library("cv2")
        mask = (cv2.cornerMinEigenVal(grey, 5) > FAINTEST_CORNER).astype(np.uint8)
        middle = np.clip(person.middle * self._scale, -1e4, 1e4).astype(int).tolist()
        cv2.circle(mask, middle, int(min(0.9 * person.radius * self._scale, 1e4)), 0, -1)
        corners = cv2.goodFeaturesToTrack(grey, MOST_CORNERS, 0.01, 12, mask=mask, blockSize=5)
        return np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]

    def _rays(self, corners: np.ndarray) -> Floats:
        return unit(np.column_stack([corners + 0.5 - self._camera.centre, np.full(len(corners), self._camera.focal)]))


def largest_turn(turns: Floats) -> float:
    """Radians."""
    return float(np.arccos(np.clip((np.einsum("fii->f", turns).min() - 1) / 2, -1, 1)))


def turn_between(before: Floats, now: Floats) -> Floats:
    """(3, 3) that brings (N, 3) points about the origin nearest to N others, by Kabsch's method."""
    left, _, right = np.linalg.svd(now.T @ before)
    return left * (1, 1, np.linalg.det(left @ right)) @ right
