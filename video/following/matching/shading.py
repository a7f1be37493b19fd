"""What the model would look like in the video, from its own colours and the way that its skin faces.

The light and the grading are unknown, and a subject that is only shaped like the model has other colours. So they are
fitted to the picture, as a sum of logarithms: of the paint, of a shade for each normal, and of a tint for each part.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dsyrk

from ....geometry.matrices import times
from ....geometry.vectors import Bools, Floats, Ints
from ...extra import library
from ...frames import Pixels
from ..model.paint import facet_axes
from ..model.puppet import SkinnedPuppet, SkinPoints
from ..model.raster import Raster
from .cutout import SQUARE, Cutout, largest_difference, palette_of
from .outlines import Contour, outline_of

BLACK_LEVEL, MID_GREY = 20.0, 128.0  # of 255. The first is added before the logarithm, as noise swamps what is darker
PAINT = slice(9, 12)  # of the terms of a surface
LIGHT_SAMPLES = 1500  # pixels
LIGHT_PRIOR, TINT_PRIOR, GLOSS_PRIOR = 0.5, 4.0, 0.3  # samples that say that there is no shade, no tint and no gloss
GLOSS_CELLS, GLOSS_BLUR = 32, 1.3  # across the normals that face the camera
BACK_FACE = 0.4  # of a normal, away from the camera: so much is the inside of a cloth, and not a smooth rim
OTHER_PAINT, SEEN_PART = 0.2, 20  # the usual tint of a subject that is coloured otherwise; samples
ODD_COLOUR = 0.12  # in the logarithm: a sample that is so far off counts half
HALF_WRONG = 10.0  # levels by which a pixel differs when it counts as half wrong
WRONGNESS = (np.arange(256) ** 2 / (np.arange(256) ** 2 + HALF_WRONG**2)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Lighting:
    weights: Floats  # (K, 3) of the terms of a surface
    tints: Floats  # (V, 3)
    gloss: Floats  # (GLOSS_CELLS ** 2, 3) levels to add, by the normal
    palette: Bools  # of the colours that the model has in it


@dataclass(frozen=True, eq=False)
class Drawing:
    picture: Pixels
    known: Bools  # the pixels whose colours are the model's


@dataclass(frozen=True, eq=False)
class ShadedModel:
    """A raster in the light of a cutout."""

    raster: Raster
    cutout: Cutout
    lighting: Lighting
    drawing: Drawing

    @cached_property
    def subject(self) -> Bools:
        """The cutout's silhouette, less what has colours that only the backdrop has."""
        return self.cutout.without_backdrop(self.lighting.palette)

    @cached_property
    def silhouette(self) -> Bools:
        """`subject`, with what that lacks where it has the colour of the backdrop or of a shadow."""
        cv2, covered, found = library("cv2"), self.raster.covered, self.subject
        is_alike = (
            largest_difference(self.drawing.picture, self.cutout.picture) < int(HALF_WRONG) + self.cutout.change // 2
        )
        whole = cv2.morphologyEx((found | (covered & is_alike)).view(np.uint8), cv2.MORPH_CLOSE, SQUARE, iterations=2)
        return np.asarray(found | (covered & (whole > 0)))

    @cached_property
    def outline(self) -> Contour:
        """Of `silhouette`."""
        return outline_of(self.silhouette)

    @cached_property
    def wrong(self) -> Floats:
        """(height, width) from 0 to 1: the model has a colour that is nowhere near, or leaves the subject bare."""
        cv2, drawn, (darkest, lightest) = library("cv2"), self.drawing.picture, self.cutout.colour_range
        misses = largest_difference(drawn, cv2.min(cv2.max(drawn, darkest), lightest))
        return np.where(self.raster.covered, cv2.LUT(misses, WRONGNESS), self.subject)

    @property
    def unlike(self) -> Floats:
        """As `wrong`, for any pixel: one that the model does not cover is 1."""
        return np.where(self.raster.covered, self.wrong, 1)


def fit_lighting(puppet: SkinnedPuppet, raster: Raster, cutout: Cutout) -> Lighting:
    """The pixels that the pose has wrong count less and less."""
    rows, columns = np.nonzero(raster.covered & (cutout.silhouette | (cutout.change > HALF_WRONG)))
    rows, columns = (each[:: len(each) // LIGHT_SAMPLES + 1] for each in (rows, columns))
    (terms, points), logs = _surface(puppet, raster, rows, columns), _logarithm(cutout.picture[rows, columns])
    table, count = np.hstack([terms, points.among(puppet.parts), logs - terms[:, PAINT]]), terms.shape[1]
    prior = np.diag(np.repeat([1e-6, LIGHT_PRIOR, TINT_PRIOR], [1, count - 1, puppet.parts.shape[1]]))
    weights, trust, misses = np.zeros((len(prior), 3)), np.ones(len(rows)), logs
    for step in range(3 if len(rows) else 0):
        upper = dsyrk(1.0, (table * trust[:, None]).T)
        weights = np.linalg.solve(upper[:-3, :-3] + np.triu(upper[:-3, :-3], 1).T + prior, upper[:-3, -3:])
        misses = table.dot(np.vstack([weights, -np.eye(3)]))
        trust = 1 / np.sqrt(1 + (misses**2).mean(1) / ODD_COLOUR**2)
        if not step:  # if most parts need no tint, the paint is right, and a part that seems to is in the wrong place
            usual = np.average(
                np.abs(weights[count:]).mean(1), weights=np.minimum(table[:, count:-3].sum(0), SEEN_PART)
            )
            prior[count:, count:] *= max(OTHER_PAINT / (usual + 0.01), 1) ** 2
    left, cells = _levels(logs) - _levels(logs + misses), _gloss_cells(terms)
    sums = np.stack([np.bincount(cells, trust * each, GLOSS_CELLS**2) for each in (*left.T, 1)], 1).astype(float)
    sums = library("cv2").GaussianBlur(sums.reshape(GLOSS_CELLS, -1, 4), (0, 0), GLOSS_BLUR).reshape(-1, 4)
    gloss = sums[:, :3] / (sums[:, 3:] + GLOSS_PRIOR)
    palette = palette_of(np.clip(_levels(logs + misses) + gloss[cells], 0, 255).astype(np.uint8))
    weights[PAINT] += np.eye(
        3
    )  # as it was left out of what was fitted: where the picture says nothing, the paint holds
    return Lighting(weights[:count], times(puppet.parts, weights[count:]), gloss, palette)


def shaded(puppet: SkinnedPuppet, raster: Raster, cutout: Cutout, lighting: Lighting) -> ShadedModel:
    rows, columns = np.nonzero(raster.covered)
    (terms, points), picture = _surface(puppet, raster, rows, columns), np.full(cutout.picture.shape, cutout.blank[0])
    levels = _levels(times(terms, lighting.weights) + points.among(lighting.tints))
    picture[rows, columns] = np.clip(levels + lighting.gloss.take(_gloss_cells(terms), 0), 0, 255)
    return ShadedModel(raster, cutout, lighting, Drawing(picture, raster.covered))


def _surface(puppet: SkinnedPuppet, raster: Raster, rows: Ints, columns: Ints) -> tuple[Floats, SkinPoints]:
    """(N, K) terms of the skin under these pixels: spherical harmonics of its normal, and its paint."""
    faces, points, camera = raster.shown[rows, columns], raster.points_at(rows, columns), raster.camera
    rays = np.column_stack([(raster.pixels - camera.centre) / camera.focal, np.ones(len(raster.depths))])
    is_shown = np.bincount(faces, minlength=len(puppet.triangles)) > 0
    axes = facet_axes((rays * raster.depths[:, None]).take(puppet.triangles[is_shown], 0))
    texels, terms = puppet.coat.texels(faces, points.shares), np.ones((12, len(faces)))
    normals = np.einsum("nai,na->in", axes.take(np.cumsum(is_shown)[faces] - 1, 0), puppet.coat.normals.take(texels, 0))
    terms[1:4] = x, y, z = normals * np.where(normals[2] > BACK_FACE, -1, 1)
    terms[4:9] = x * y, x * z, y * z, x * x - y * y, z * z
    terms[PAINT] = _logarithm(255 * puppet.coat.colours.take(texels, 0)).T
    return terms.T, points


def _gloss_cells(terms: Floats) -> Ints:
    across, down = np.clip((terms[:, 1:3].T + 1) / 2 * GLOSS_CELLS, 0, GLOSS_CELLS - 1).astype(int)
    return np.asarray(down * GLOSS_CELLS + across)


def _logarithm(levels: np.ndarray) -> Floats:
    return np.asarray(np.log((levels + BLACK_LEVEL) / MID_GREY, dtype=np.float32))


def _levels(logarithms: Floats) -> Floats:
    return np.asarray(MID_GREY * np.exp(np.minimum(logarithms, 1), dtype=np.float32) - BLACK_LEVEL)
