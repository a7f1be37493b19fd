"""A video at the size that suits its subject, with its backdrop."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ...geometry.vectors import Bools, Floats, length
from ...retarget.progress import Task, within
from ..extra import library
from ..frames import Pixels, Video
from .matching.backdrop import Backdrop, main_patch
from .matching.cutout import Cutout

BACKDROP_SAMPLES = 17
GLANCE_SIDE = 400  # pixels of the pictures in which the subject is first looked for
SUBJECT_SPAN, LARGEST_PICTURE = 300, 1600  # pixels of the subject, and at most of the picture, while it is followed
MOST_ENLARGED = 2.0
SMALLEST_SUBJECT = 0.05  # of the picture's longer side
STRAY_PATCH = 8  # pixels from the subject
RIM_SHARE = 0.15  # of each side: the corners that lie there are taken to be the backdrop's
RIM_CORNERS = 12  # fewer say nothing of the camera
STILL_CAMERA = 0.004  # of the picture's longer side
# As for a `Backdrop`. The function gives the first frame's silhouette at any size.
SubjectHint = Callable[[tuple[int, int]], Bools] | Literal["plain", "busy"]
WHOLE_PICTURE = (slice(None), slice(None))


@dataclass(frozen=True, eq=False)
class PictureArray:
    """Pictures in memory, which stand in for a `Video`."""

    pictures: Pixels  # (F, height, width, 3)
    fps: float

    @property
    def times(self) -> Floats:
        return np.arange(len(self.pictures)) / self.fps

    @property
    def size(self) -> tuple[int, int]:
        return self.pictures.shape[2], self.pictures.shape[1]

    def frames(self, size: tuple[int, int], only: Container[int] | None = None) -> Iterator[Pixels]:
        cv2 = library("cv2")
        for number, picture in enumerate(self.pictures):
            if only is None or number in only:
                yield cv2.resize(picture, size, interpolation=cv2.INTER_AREA if size < self.size else cv2.INTER_LINEAR)


@dataclass(frozen=True, eq=False)
class Footage:
    size: tuple[int, int]
    backdrop: Backdrop
    first_picture: Pixels
    camera_moves: bool

    @cached_property
    def first_cutout(self) -> Cutout:
        cutout = self.backdrop.cutout(self.first_picture, WHOLE_PICTURE)
        return replace(cutout, silhouette=main_patch(cutout.silhouette, STRAY_PATCH))


def prepare_footage(video: Video | PictureArray, subject: SubjectHint) -> Task[Footage | None]:
    """None if its first frame shows no subject."""
    size = _scaled(video, min(GLANCE_SIDE / max(video.size), 1))
    glance = yield from within(footage_at(video, size, None, subject(size) if callable(subject) else subject), 0, 0.4)
    pixels = np.argwhere(glance.first_cutout.silhouette)
    share = np.ptp(pixels, axis=0).max() / max(glance.size) if len(pixels) else 0
    if share < SMALLEST_SUBJECT:
        return None
    size = _scaled(video, min(min(SUBJECT_SPAN / share, LARGEST_PICTURE) / max(video.size), MOST_ENLARGED))
    known = subject(size) if callable(subject) else subject
    return (yield from within(footage_at(video, size, glance.camera_moves, known), 0.4, 1))


def footage_at(
    video: Video | PictureArray,
    size: tuple[int, int],
    camera_moves: bool | None,
    subject: Bools | Literal["plain", "busy"],
) -> Task[Footage]:
    """If it is not known whether the camera moves, that is found out."""
    samples = []
    for picture in video.frames(size, set(np.linspace(0, len(video.times) - 1, BACKDROP_SAMPLES).round().tolist())):
        samples.append(picture)
        yield len(samples) / BACKDROP_SAMPLES
    camera_moves = _camera_moves(samples) if camera_moves is None else camera_moves
    return Footage(size, Backdrop(samples, camera_moves, subject), samples[0], camera_moves)


def _scaled(video: Video | PictureArray, scale: float) -> tuple[int, int]:
    return max(round(video.size[0] * scale), 1), max(round(video.size[1] * scale), 1)


def _camera_moves(samples: list[Pixels]) -> bool:
    """By the corners round the picture's rim. Before a plain backdrop it cannot be told, and does no harm."""
    cv2 = library("cv2")
    first, *later = (cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY) for sample in samples)
    rim = (cv2.cornerMinEigenVal(first, 5) > 1e-4).view(np.uint8)
    top, left = (round(RIM_SHARE * side) for side in first.shape)
    rim[top:-top, left:-left] = 0
    corners = cv2.goodFeaturesToTrack(first, 100, 0.01, 12, mask=rim, blockSize=5)
    if corners is None or len(corners) < RIM_CORNERS:
        return False
    moves = np.array(
        [length(cv2.calcOpticalFlowPyrLK(first, each, corners, None)[0] - corners)[:, 0] for each in later]
    )
    moved, is_left = np.median(moves, 0) > STILL_CAMERA * max(first.shape), corners[:, 0, 0] < first.shape[1] / 2
    # The subject may stand at one side, but not at both.
    return all(2 * moved[half].sum() > half.sum() for half in (is_left, ~is_left))
