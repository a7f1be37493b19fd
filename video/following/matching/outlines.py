"""The silhouette's term: the model's outline and the subject's, each drawn to the nearest part of the other."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ....geometry.vectors import Bools, Floats, Ints, dot, unit
from ...extra import library
from ..model.equations import Sightings
from ..model.puppet import SkinPoints
from ..model.raster import Raster

OUTLINE_NOISE = 2.0  # pixels. It is more than one point's own, as neighbours err together
FACING_WORTH = 6.0  # pixels of distance that a radian between two outlines' normals counts for
SAME_SHAPE, MOST_DISCOUNT = 1.0, 3.0  # pixels within which three quarters of the outlines lie; times the noise
STILL_FAR = 6.0  # pixels of tolerance, from which a gap is the pose's fault and not the shape's
ALONG_OUTLINE = 2.5  # pixels
OUTLINE_SPACING = 2  # one in so many of its pixels is used


@dataclass(frozen=True, eq=False)
class Contour:
    rows: Ints  # (N,) of the pixels just inside it
    columns: Ints
    normals: Floats  # (N, 2)

    @property
    def pixels(self) -> Floats:
        return np.column_stack([self.columns, self.rows]) + 0.5


def outline_of(covered: Bools) -> Contour:
    """The picture's edge is no part of it."""
    cv2 = library("cv2")
    inner = cv2.erode(covered.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    rows, columns = np.nonzero(covered & (inner == 0))
    soft = cv2.GaussianBlur(covered.astype(np.float32), (0, 0), 1.2)
    slopes = [cv2.Sobel(soft, -1, *axis)[rows, columns] for axis in ((1, 0), (0, 1))]
    return Contour(rows, columns, -unit(np.column_stack(slopes).astype(float)))


def overlap(a: Bools, b: Bools) -> float:
    """Intersection over union."""
    return float(np.count_nonzero(a & b) / max(np.count_nonzero(a | b), 1))


def outline_gaps(a: Contour, b: Contour, shape: tuple[int, ...]) -> Floats:
    """From each pixel of both to the other one. A thin leg counts as much as a trunk does."""
    return np.concatenate([distances_to(other, shape)[own.rows, own.columns] for own, other in ((a, b), (b, a))])


def agreeing_share(gaps: Floats) -> float:
    """Of both outlines: how much of each runs along the other."""
    return float(np.count_nonzero(gaps < ALONG_OUTLINE) / max(len(gaps), 1))


class OutlineMatcher:
    """The model's outline keeps to the points of the skin that made it in one raster, as the pose changes a little."""

    def __init__(self, raster: Raster, subject: Contour) -> None:
        self._subject, self._own = subject, outline_of(raster.covered)
        self._camera = raster.camera
        self.points: SkinPoints = raster.points_at(self._own.rows, self._own.columns)
        self._places = np.hstack([subject.pixels, FACING_WORTH * subject.normals])
        self._tree = cKDTree(self._places)

    def sightings(self, vertices: Floats, tolerance: float) -> list[Sightings]:
        if not len(self.points) or not len(self._places):
            return []
        pixels = self._camera.project(self.points.among(vertices))
        own = np.hstack([pixels, FACING_WORTH * self._own.normals])
        outwards, inwards = (np.arange(0, len(each), OUTLINE_SPACING) for each in (own, self._places))
        ours = np.concatenate([outwards, cKDTree(own).query(self._places[inwards])[1]])
        theirs = np.concatenate([self._tree.query(own[outwards])[1], inwards])
        goals, normals = self._subject.pixels[theirs], self._subject.normals[theirs]
        facing = np.clip(dot(normals, self._own.normals[ours]), 0, 1)
        # Near its goal a point may slide along the outline. From afar it heads for the goal itself.
        gaps = goals - pixels[ours]
        ways = unit(normals + gaps * np.sign(dot(gaps, normals))[:, None] / FACING_WORTH)
        # A subject of another shape leaves gaps that no pose closes, and the joints must not be wrung to close them.
        unlike = np.percentile(np.abs(dot(gaps, normals)), 75) / SAME_SHAPE if tolerance < STILL_FAR else 1
        noise = OUTLINE_NOISE * np.clip(unlike, 1, MOST_DISCOUNT)
        return [Sightings(self.points[ours], goals, (ways * facing[:, None] / noise)[:, None], tolerance)]


def distances_to(outline: Contour, shape: tuple[int, ...]) -> Floats:
    """From each pixel of a picture."""
    cv2, others = library("cv2"), np.ones(shape, np.uint8)
    others[outline.rows, outline.columns] = 0
    return np.asarray(np.minimum(cv2.distanceTransform(others, cv2.DIST_L2, 3), sum(shape)))
