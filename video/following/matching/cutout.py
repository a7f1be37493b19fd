"""The part of a frame that is round the subject."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter

from ....geometry.vectors import Bools, Ints
from ...extra import library
from ...frames import Pixels

SQUARE = np.ones((3, 3), np.uint8)
PALETTE_BINS = 16  # to a channel


@dataclass(frozen=True, eq=False)
class Cutout:
    picture: Pixels
    silhouette: Bools
    change: Pixels  # (height, width) from the empty backdrop
    palette: Bools  # of that backdrop, in light and in shadow

    def __getitem__(self, box: tuple[slice, slice]) -> "Cutout":
        return Cutout(self.picture[box], self.silhouette[box], self.change[box], self.palette)

    def halved(self) -> "Cutout":
        """Both of its sides must be even."""
        cv2, size = library("cv2"), (self.picture.shape[1] // 2, self.picture.shape[0] // 2)
        picture, silhouette, change = (
            cv2.resize(each, size, interpolation=cv2.INTER_AREA)
            for each in (self.picture, 255 * self.silhouette.view(np.uint8), self.change)
        )
        return Cutout(picture, silhouette > 127, change, self.palette)

    @cached_property
    def blank(self) -> Pixels:
        """(3,) the grey that least of the subject is near to in brightness."""
        greys, own = np.arange(0, 256, 32), self.picture[::4, ::4][self.silhouette[::4, ::4]].mean(1)
        return np.full(3, greys[np.exp(-(((own[:, None] - greys) / 40) ** 2)).sum(0).argmin()], np.uint8)

    @cached_property
    def colour_range(self) -> tuple[Pixels, Pixels]:
        """The darkest and the lightest within a pixel of each."""
        cv2 = library("cv2")
        return cv2.erode(self.picture, SQUARE), cv2.dilate(self.picture, SQUARE)

    def without_backdrop(self, subjects: Bools) -> Bools:
        """The silhouette, less the patches whose colours are the backdrop's and not in the palette `subjects`.

        Such are left where the plate is flawed, as behind a subject that never moves aside.
        """
        kept = self.silhouette & self.coloured_as(subjects | ~self.palette)
        return np.asarray(self.silhouette & (library("cv2").dilate(kept.view(np.uint8), SQUARE) > 0))

    def coloured_as(self, palette: Bools) -> Bools:
        return palette[self._bins]

    @cached_property
    def _bins(self) -> Ints:
        return colour_bins(self.picture, PALETTE_BINS)

    def on_blank(self, kept: Bools) -> Pixels:
        """A backdrop that stands still would hold the flow back."""
        blank = np.full(self.picture.shape, self.blank[0])
        return np.asarray(library("cv2").copyTo(self.picture, kept.view(np.uint8), blank))


def largest_difference(a: Pixels, b: Pixels) -> Pixels:
    """(height, width) of any channel."""
    red, green, blue = np.moveaxis(library("cv2").absdiff(a, b), -1, 0)
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def palette_of(colours: Pixels) -> Bools:
    """By bin of the colour cube: whether more than a few of (..., 3) colours lie in it or beside it."""
    counts = np.bincount(colour_bins(colours, PALETTE_BINS).ravel(), minlength=PALETTE_BINS**3)
    return np.asarray(maximum_filter(counts.reshape((PALETTE_BINS,) * 3) > 2, 3).ravel())


def colour_bins(colours: Pixels, count: int) -> Ints:
    """Of (..., 3) colours, in a cube with so many bins to a channel."""
    red, green, blue = np.moveaxis(colours // (256 // count), -1, 0).astype(np.int32)
    return np.asarray((red * count + green) * count + blue)
