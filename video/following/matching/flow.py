"""Tracks that do not drift: the model is drawn in its present pose, and that picture is matched to the video.

Flow from one frame to the next adds up its errors. Flow from a drawing of the present estimate has none to add up.
"""

import numpy as np

from ....geometry.vectors import Floats
from ...extra import library
from ...frames import Pixels
from ..model.equations import Sightings
from .cutout import largest_difference
from .shading import Drawing, ShadedModel

SAME_SURFACE = 4.0  # pixels' widths in depth
MOST_MAGNIFIED = 3.0  # a frame that shows a triangle this many times smaller is too blurred for it
TRACK_SPACING = 4  # pixels
TRACK_NOISE = 2.0  # pixels. It is more than one point's own, as neighbours err together
CLEAR_EDGE = 4.0  # levels of 255 to a pixel: a track across a slope this steep counts half
OTHER_COLOUR = 18.0  # levels: a track whose two ends differ so much counts half
SMALLEST_FLOW_PICTURE = 32  # pixels on a side


def as_seen_in(other: ShadedModel, model: ShadedModel) -> Drawing:
    """The model in the colours that its skin has in the `other` one's cutout, wherever that shows it well."""
    raster, then, (rows, columns) = model.raster, other.raster, np.nonzero(model.raster.covered)
    points, faces, (width, height) = raster.points_at(rows, columns), raster.shown[rows, columns], then.camera.size
    x, y, depths = points.among(np.column_stack([then.pixels * then.depths[:, None], then.depths])).T
    x, y = x / depths, y / depths
    at = np.clip(y, 0, height - 1).astype(int), np.clip(x, 0, width - 1).astype(int)
    seen = (x >= 0) & (x < width) & (y >= 0) & (y < height) & other.silhouette[at]
    seen &= depths < then.nearest[at] * (1 + SAME_SURFACE / then.camera.focal)
    seen &= then.areas[faces] / raster.areas[faces] > 1 / MOST_MAGNIFIED
    picture, known = model.drawing.picture.copy(), np.zeros_like(raster.covered)
    picture[rows[seen], columns[seen]] = _sampled(other.cutout.picture, x[seen], y[seen])
    known[rows[seen], columns[seen]] = True
    return Drawing(picture, known)


def track(model: ShadedModel, drawing: Drawing, tolerance: float, in_detail: bool) -> list[Sightings]:
    """Where the cutout shows a grid of the drawing's points. A point on an edge counts only across that edge.

    Unless it is `in_detail`, the flow is found at half the size, in a quarter of the time.
    """
    cv2, step = library("cv2"), TRACK_SPACING
    rows, columns = (step * each for each in np.nonzero(drawing.known[::step, ::step]))
    if not len(rows) or min(drawing.known.shape) < SMALLEST_FLOW_PICTURE:
        return []
    picture = model.cutout.on_blank(model.silhouette)
    drawn, seen = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (drawing.picture, picture))
    matcher = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    matcher.setFinestScale(0 if in_detail else 1)
    matcher.setVariationalRefinementIterations(0)
    goals = np.column_stack([columns, rows]) + 0.5 + matcher.calc(drawn, seen, None)[rows, columns]

    across, down = (cv2.Sobel(drawn, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(each, (5, 5))[rows, columns] for each in (across * across, across * down, down * down))
    strengths, ways = np.linalg.eigh(np.stack([xx, xy, xy, yy], 1).reshape(-1, 2, 2).astype(float))
    strengths = np.maximum(strengths - 0.1 * strengths[:, 1:], 0)  # the steps of a slanted edge are no corners
    found = _sampled(cv2.blur(picture, (3, 3)), *goals.T)
    unlike = largest_difference(cv2.blur(drawing.picture, (3, 3))[None, rows, columns], found[None])[0] / OTHER_COLOUR
    trust = strengths / (strengths + CLEAR_EDGE**2) / (1 + unlike[:, None] ** 2)
    directions = ways.swapaxes(1, 2) * np.sqrt(trust)[..., None] / TRACK_NOISE
    return [Sightings(model.raster.points_at(rows, columns), goals, directions, tolerance)]


def _sampled(picture: Pixels, x: Floats, y: Floats) -> Pixels:
    """(N, 3) between pixels."""
    cv2, row = library("cv2"), 1024  # OpenCV takes no map with a side of 32,767 or more
    if not len(x):
        return np.zeros((0, 3), np.uint8)
    maps = [np.resize(each - 0.5, (len(x) // row + 1, row)).astype(np.float32) for each in (x, y)]
    colours = cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(colours.reshape(-1, 3)[: len(x)])
