"""Tracks that do not drift: the model is drawn with colours from key frames, and that picture is matched to the video.

Flow from one frame to the next adds up its errors. Flow from a drawing of the present estimate has none to add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....geometry.vectors import Bools, Floats
from ...extra import library
from ...frames import Pixels
from ..model.equations import Sightings
from ..model.raster import Raster
from .backdrop import largest_difference

SAME_SURFACE = 4.0  # pixels' widths in depth
MOST_MAGNIFIED = 3.0  # a key frame that shows a triangle this many times smaller is too blurred for it
TRACK_SPACING = 4  # pixels
TRACK_NOISE = 2.0  # pixels. It is more than one point's own, as neighbours err together
CLEAR_EDGE = 4.0  # levels of 255 to a pixel: a track across a slope this steep counts half
OTHER_COLOUR = 18.0  # levels: a track whose two ends differ so much counts half
WRONG_COLOUR = 30  # levels: light and shade change a part of the skin by less
SMALLEST_FLOW_PICTURE = 32  # pixels on a side


@dataclass(frozen=True, eq=False)
class Cutout:
    """The part of a frame that is round the subject."""

    picture: Pixels
    silhouette: Bools
    blank: Pixels  # (3,) a colour that stands out from the subject's

    @cached_property
    def on_blank(self) -> Pixels:
        """A backdrop that stands still would hold the flow back."""
        return np.where(self.silhouette[..., None], self.picture, self.blank)


@dataclass(frozen=True, eq=False)
class KeyFrame:
    cutout: Cutout
    raster: Raster  # of the model as it was fitted to it
    corner: Floats  # (2,) of both, in the whole picture

    @property
    def extent(self) -> Floats:
        """(2, 2) the corners of the box round the subject, in the whole picture; (0, 2) if there is no subject."""
        x, y, width, height = library("cv2").boundingRect(self.cutout.silhouette.view(np.uint8))
        return self.corner + np.array([[x, y], [x + width, y + height]])[: 2 * bool(width)]


@dataclass(frozen=True, eq=False)
class Drawing:
    picture: Pixels
    known: Bools  # the pixels that have their colour from a key frame


def draw(raster: Raster, keys: Sequence[KeyFrame], cutout: Cutout) -> Drawing:
    """Each pixel comes from the first key frame that shows its point of the skin well, or else from the cutout."""
    rows, columns = np.nonzero(raster.covered)
    points, faces = raster.points_at(rows, columns), raster.shown[rows, columns]
    picture, known = np.where(raster.covered[..., None], cutout.picture, cutout.blank), np.zeros_like(raster.covered)
    for key in keys:
        then, (width, height) = key.raster, key.raster.camera.size
        x, y, depths = points.among(np.column_stack([then.pixels * then.depths[:, None], then.depths])).T
        x, y = x / depths, y / depths
        at = np.clip(y, 0, height - 1).astype(int), np.clip(x, 0, width - 1).astype(int)
        seen = (x >= 0) & (x < width) & (y >= 0) & (y < height) & key.cutout.silhouette[at]
        seen &= depths < then.nearest[at] * (1 + SAME_SURFACE / then.camera.focal)
        seen &= then.areas[faces] / raster.areas[faces] > 1 / MOST_MAGNIFIED
        picture[rows[seen], columns[seen]] = _sampled(key.cutout.picture, x[seen], y[seen])
        known[rows[seen], columns[seen]] = True
        rows, columns, points, faces = rows[~seen], columns[~seen], points[~seen], faces[~seen]
    return Drawing(picture, known)


def miscoloured(raster: Raster, keys: Sequence[KeyFrame], cutout: Cutout) -> int:
    """How many pixels of the subject the model would give a colour that the cutout has nowhere near."""
    cv2, drawing, near = library("cv2"), draw(raster, keys, cutout), np.ones((5, 5), np.uint8)
    darkest, lightest = cv2.erode(cutout.picture, near), cv2.dilate(cutout.picture, near)
    beyond = largest_difference(drawing.picture, cv2.min(cv2.max(drawing.picture, darkest), lightest))
    return int(np.count_nonzero((beyond > WRONG_COLOUR) & drawing.known & cutout.silhouette))


def track(raster: Raster, drawing: Drawing, cutout: Cutout, tolerance: float) -> list[Sightings]:
    """Where the cutout shows a grid of the drawing's points. A point on an edge counts only across that edge."""
    cv2, step = library("cv2"), TRACK_SPACING
    rows, columns = (step * each for each in np.nonzero(drawing.known[::step, ::step]))
    if not len(rows) or min(drawing.known.shape) < SMALLEST_FLOW_PICTURE:
        return []
    drawn, seen = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (drawing.picture, cutout.on_blank))
    matcher = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    matcher.setFinestScale(0)
    matcher.setVariationalRefinementIterations(0)
    goals = np.column_stack([columns, rows]) + 0.5 + matcher.calc(drawn, seen, None)[rows, columns]

    across, down = (cv2.Sobel(drawn, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(each, (5, 5))[rows, columns] for each in (across * across, across * down, down * down))
    strengths, ways = np.linalg.eigh(np.stack([xx, xy, xy, yy], 1).reshape(-1, 2, 2).astype(float))
    strengths = np.maximum(strengths - 0.1 * strengths[:, 1:], 0)  # the steps of a slanted edge are no corners
    found = _sampled(cv2.blur(cutout.on_blank, (3, 3)), *goals.T)
    unlike = largest_difference(cv2.blur(drawing.picture, (3, 3))[None, rows, columns], found[None])[0] / OTHER_COLOUR
    trust = strengths / (strengths + CLEAR_EDGE**2) / (1 + unlike[:, None] ** 2)
    directions = ways.swapaxes(1, 2) * np.sqrt(trust)[..., None] / TRACK_NOISE
    return [Sightings(raster.points_at(rows, columns), goals, directions, tolerance)]


def _sampled(picture: Pixels, x: Floats, y: Floats) -> Pixels:
    """(N, 3) between pixels."""
    cv2, row = library("cv2"), 1024  # OpenCV takes no map with a side of 32,767 or more
    if not len(x):
        return np.zeros((0, 3), np.uint8)
    maps = [np.resize(each - 0.5, (len(x) // row + 1, row)).astype(np.float32) for each in (x, y)]
    colours = cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(colours.reshape(-1, 3)[: len(x)])
