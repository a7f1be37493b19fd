"""Telling the subject from what lies behind it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from ....geometry.vectors import Bools, Ints
from ...extra import library
from ...frames import Pixels
from .cutout import SQUARE, Cutout, colour_bins, largest_difference, palette_of

BORDER_SHARE = 0.06  # of the picture's shorter side: its colours are taken to be the backdrop's
CHANGED = 12  # levels of 255 in any channel, above which a pixel is not what it was
REVEALED = 0.01  # of a patch: so much of a subject moves aside at some time, and none of the furniture does
OFTEN_CHANGED = 0.3  # of the frames
ON_THE_MOVE = 0.005  # of the pixels of a colour: at least so many of the subject's pass before the open backdrop
SHADES_INTO = 0.2  # of a smooth patch: if so much of it has the subject's colours, all of it is the subject's
BARELY_TOUCHING, HARDLY_CHANGING = 4, 0.1  # half of the pixels across a contact; a share of a patch
SMOOTH_SHADING, BLACK_BAR = 3, 20  # levels
SHADOW_TINT = 6  # levels by which a shadow may differ from a darker backdrop
SKY_TINT = 0.15  # and this share of its darkening too, as only the sky lights it
DARKEST_SHADOW, USUAL_SHADOW = 0.3, 0.62  # shares of the backdrop's brightness
COLOUR_BINS = 64  # to a channel
FIRST_IMPRESSION = 5  # pixels that the guess on a shadow counts for, against those that have been seen
HALF_CONTRAST, BLURRED_EDGE = 0.4, 3  # of the nearby change; pixels
SPECK = 20  # pixels
PLAIN_GAP = 0.25  # of a true gap, at least, is just as the plate has it
LARGEST_FALSE_HOLE = 0.01  # of the subject


@dataclass(frozen=True, eq=False)
class _Comparison:
    change: Pixels  # (height, width) from the plate
    doubtful: tuple[Ints, Ints]  # the rows and columns of N pixels that have changed as they would in a shadow
    bins: Ints  # (N,) of their colours
    guesses: Bools  # (N,) whether they are the subject's


class Backdrop:
    """The picture without its subject. It learns which dark colours are the subject's, and which are its shadow's."""

    def __init__(self, samples: list[Pixels], camera_moves: bool, subject: Bools | Literal["plain", "busy"]) -> None:
        """`samples` are frames from all through the video. If the camera moves, only colours can tell the two apart.

        `subject` is its silhouette on the first of them, if that is known. Else, before a "plain" backdrop it is all
        that has other colours and touches what moves, and before a "busy" one only what moves or has
        the colours of what moves.
        """
        frames = np.array(samples)
        median = np.sort(frames, axis=0)[len(frames) // 2]
        changed = np.array([largest_difference(frame, median) > CHANGED for frame in frames])
        self.still: Bools = ~changed.any(0)  # (height, width) all through the video
        self._usual, self._camera_moves = _border_colours(median, self.still), camera_moves
        for frame in frames if camera_moves else ():
            self._usual |= _border_colours(frame, np.ones_like(changed[0]))
        if isinstance(subject, str):
            staying, clear = _guessed_subject(median, frames, changed, self._usual, subject == "busy")
        else:
            staying, clear = _known_subject(median, frames, subject)
        self.plate, painted = _without_subject(median, frames, staying, clear)
        self._unsure = painted | ~self._usual[_bins(self.plate)]
        self._votes = np.zeros(COLOUR_BINS**3)  # for the subject
        shades = [(self.plate[::2, ::2] * share).astype(np.uint8) for share in np.linspace(USUAL_SHADOW, 1, 5)]
        self._palette = palette_of(np.array(shades))

    def cutout(self, picture: Pixels, box: tuple[slice, slice]) -> Cutout:
        """A box of the whole picture."""
        cv2, compared = library("cv2"), self._compared(picture, box)
        change, found = compared.change, compared.change > CHANGED
        found[compared.doubtful] = self._votes[compared.bins] + FIRST_IMPRESSION * (2 * compared.guesses - 1) > 0
        found |= _false_holes(found, change)
        # Pixels along the outline are blends, and each belongs to the side that it is more like.
        faint = change < HALF_CONTRAST * cv2.dilate(change, SQUARE, iterations=2)
        for _ in range(BLURRED_EDGE):
            found &= ~faint | (cv2.erode(found.view(np.uint8), SQUARE) > 0)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
        return Cutout(picture[box].copy(), found & (stats[:, cv2.CC_STAT_AREA] > SPECK)[labels], change, self._palette)

    def learn(self, picture: Pixels, box: tuple[slice, slice], covered: Bools) -> None:
        """From the pixels of a box that the fitted model covers."""
        compared = self._compared(picture, box)
        near = library("cv2").dilate(covered.view(np.uint8), SQUARE, iterations=3) > 0
        votes = covered[compared.doubtful] * 1.0 - ~near[compared.doubtful]
        self._votes += np.bincount(compared.bins, votes, len(self._votes))

    def _compared(self, picture: Pixels, box: tuple[slice, slice]) -> _Comparison:
        drift = np.median((picture[::8, ::8].astype(int) - self.plate[::8, ::8]).reshape(-1, 3), 0)  # of the exposure
        seen, plate = picture[box], library("cv2").add(self.plate[box], (*drift, 0))
        change = largest_difference(seen, plate)
        if self._camera_moves:
            change[self._usual[_bins(seen)]] = 0
        rows, columns = np.nonzero(change > CHANGED)
        colours, behind = seen[rows, columns], plate[rows, columns] + 1.0
        bins, brightness = _bins(colours), (colours * behind).sum(1) / (behind**2).sum(1)
        tint = np.abs(colours - brightness[:, None] * behind).max(1)
        shaded = (brightness > DARKEST_SHADOW) & (brightness < 1)
        lit_again = (brightness < 1 / USUAL_SHADOW) & self._usual[bins] & self._unsure[box][rows, columns]
        kept = (shaded | lit_again) & (tint < SHADOW_TINT + SKY_TINT * change[rows, columns])
        return _Comparison(change, (rows[kept], columns[kept]), bins[kept], brightness[kept] < USUAL_SHADOW)


def main_patch(found: Bools, gap: int) -> Bools:
    """The largest patch, with all that lies within `gap` pixels of it."""
    labels, count = ndimage.label(library("cv2").dilate(found.view(np.uint8), np.ones((gap + 1, gap + 1), np.uint8)))
    return np.asarray(found & (labels == np.bincount(labels[found], minlength=count + 1).argmax()))


def _false_holes(found: Bools, change: Pixels) -> Bools:
    """Small ones, where the subject only has much the backdrop's colour. Through a true gap the plate itself shows."""
    count, labels = library("cv2").connectedComponents((~found).view(np.uint8), connectivity=4)
    areas, plain = (np.bincount(labels[each], minlength=count) for each in (~found, change <= CHANGED / 2))
    false = (plain < PLAIN_GAP * areas) & (areas < LARGEST_FALSE_HOLE * found.sum())
    false[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    return np.asarray(false[labels])


def _bins(colours: Pixels) -> Ints:
    return colour_bins(colours, COLOUR_BINS)


def _border_colours(picture: Pixels, still: Bools) -> Bools:
    """By bin: those along the border, and those that it shades into, as under a studio's light.

    The blends along an edge are left out: they would let in every grey.
    """
    cv2, box = library("cv2"), _within_bars(picture)
    picture, still = np.ascontiguousarray(picture[box]), still[box]
    contrast = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, SQUARE).max(-1)
    border, width = still & (contrast < 2 * CHANGED), max(1, round(BORDER_SHARE * min(still.shape)))
    border[width:-width, width:-width] = False
    smooth = cv2.erode((still & (contrast <= SMOOTH_SHADING)).view(np.uint8), SQUARE)
    count, labels = cv2.connectedComponents(smooth, connectivity=4)
    border |= (smooth > 0) & (np.bincount(labels[border], minlength=count) > 0)[labels]
    counts = np.bincount(_bins(picture[border]), minlength=COLOUR_BINS**3).reshape((COLOUR_BINS,) * 3)
    return np.asarray(ndimage.maximum_filter(counts > 2, 3).ravel())


def _within_bars(picture: Pixels) -> tuple[slice, slice]:
    """The picture without any black bars at its sides. A subject on black has none."""
    lit = picture.max(-1) > BLACK_BAR
    x, y, width, height = library("cv2").boundingRect(lit.view(np.uint8))
    box = slice(y, y + height), slice(x, x + width)
    return box if lit[box].sum() > 0.9 * width * height > lit.size / 4 else (slice(None), slice(None))


def _known_subject(median: Pixels, frames: Pixels, first: Bools) -> tuple[Bools, Bools]:
    """As `_guessed_subject`, from its silhouette on the first frame and the colours within that."""
    cv2 = library("cv2")
    colours = np.bincount(_bins(frames[0][cv2.erode(first.view(np.uint8), SQUARE) > 0]), minlength=COLOUR_BINS**3)
    own = ndimage.maximum_filter(colours.reshape((COLOUR_BINS,) * 3) > 0, 3).ravel()
    clear = np.array([cv2.dilate(own[_bins(frame)].view(np.uint8), SQUARE, iterations=2) == 0 for frame in frames])
    clear[0] = cv2.dilate(first.view(np.uint8), SQUARE, iterations=BLURRED_EDGE + 1) == 0
    return ~clear[0] | (largest_difference(frames[0], median) > CHANGED), clear


def _guessed_subject(
    median: Pixels, frames: Pixels, changed: Bools, usual: Bools, is_busy: bool
) -> tuple[Bools, Bools]:
    """Where the subject may be in the median, as it stays there; and on each frame, where it surely is not."""
    cv2 = library("cv2")
    clear = np.array([_open_backdrop(frame, usual) for frame in frames])
    core = cv2.morphologyEx((~_open_backdrop(median, usual)).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    labels, count = ndimage.label(core, SQUARE)
    moving = ndimage.mean(changed.any(0), labels, np.arange(count + 1)) > REVEALED
    moving &= ndimage.mean((clear & changed).any(0), labels, np.arange(count + 1)) > 0
    staying = ndimage.binary_propagation(moving[labels] & (labels > 0), SQUARE, ~_open_backdrop(median, usual))
    staying &= cv2.dilate((changed.any(0) | (core > 0)).view(np.uint8), SQUARE, iterations=3) > 0
    if is_busy:
        staying &= _enclosed(_stirring(frames, median) | _coloured_as_what_moves(median, frames, clear))
        staying &= ~_still_beside(staying & (core > 0), changed.any(0))
    return staying, clear


def _without_subject(median: Pixels, frames: Pixels, staying: Bools, clear: Bools) -> tuple[Pixels, Bools]:
    """The plate, from the glimpses that the subject allows; and where it had to be painted in for want of any."""
    cv2 = library("cv2")
    glimpses = np.sort(np.where(clear[:, staying, None], frames[:, staying], 255), axis=0)
    plate, painted = median.copy(), staying & ~clear.any(0)
    plate[staying] = glimpses[clear[:, staying].sum(0) // 2, np.arange(staying.sum())]
    return cv2.inpaint(plate, painted.view(np.uint8), 3, cv2.INPAINT_TELEA), painted


def _stirring(frames: Pixels, median: Pixels) -> Bools:
    """Where the picture is seldom as its median has it."""
    return np.asarray(np.mean([largest_difference(each, median) > CHANGED / 2 for each in frames], 0) > OFTEN_CHANGED)


def _coloured_as_what_moves(median: Pixels, frames: Pixels, clear: Bools) -> Bools:
    """A colour that is seen where another frame has the open backdrop is the subject's. Furniture never gives way."""
    cv2 = library("cv2")
    solid = np.array([cv2.erode((~each).view(np.uint8), SQUARE, iterations=BLURRED_EDGE) > 0 for each in clear])
    counts = (np.bincount(_bins(frames[each]), minlength=COLOUR_BINS**3) for each in (solid & clear.any(0), solid))
    moving, seen = (ndimage.uniform_filter(1.0 * each.reshape((COLOUR_BINS,) * 3), 3).ravel() for each in counts)
    found = (moving > ON_THE_MOVE * np.maximum(seen, 1))[_bins(median)] & solid.any(0)
    found = cv2.medianBlur(found.view(np.uint8), 7)
    patches, count = ndimage.label(
        solid.all(0) & (cv2.morphologyEx(median, cv2.MORPH_GRADIENT, SQUARE).max(-1) < CHANGED)
    )
    found |= (ndimage.mean(found, patches, np.arange(count + 1)) > SHADES_INTO)[patches] & (patches > 0)
    return np.asarray(cv2.dilate(found, SQUARE, iterations=BLURRED_EDGE) > 0)


def _still_beside(found: Bools, changing: Bools) -> Bools:
    """Patches that hardly change, and barely touch the largest one: furniture that has one of the subject's colours."""
    cv2 = library("cv2")
    labels, count = ndimage.label(cv2.erode(found.view(np.uint8), SQUARE, iterations=BARELY_TOUCHING))
    is_still = ndimage.mean(changing, labels, np.arange(count + 1)) < HARDLY_CHANGING
    is_still[[0, np.bincount(labels[labels > 0], minlength=1).argmax()]] = False
    return ~changing & (cv2.dilate(is_still[labels].view(np.uint8), SQUARE, iterations=2 * BARELY_TOUCHING) > 0)


def _enclosed(found: Bools) -> Bools:
    """With all that it surrounds."""
    cv2 = library("cv2")
    return np.asarray(
        ndimage.binary_fill_holes(cv2.morphologyEx(found.view(np.uint8), cv2.MORPH_CLOSE, SQUARE, iterations=4))
    )


def _open_backdrop(picture: Pixels, usual: Bools) -> Bools:
    """Wide stretches of the usual colours. Beside the subject a pixel is tinged by it, so they keep off it."""
    cv2 = library("cv2")
    plain = cv2.erode(usual[_bins(picture)].view(np.uint8), SQUARE)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(plain, connectivity=4)
    return np.asarray((plain > 0) & (stats[:, cv2.CC_STAT_AREA] > plain.size / 200)[labels])
