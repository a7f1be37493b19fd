"""Finding the subject on the first frame, and whether the character can be made to look like it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ....character import RetargetError
from ....geometry.vectors import Bools
from ....retarget.progress import Task, within
from ...camera import Camera
from ...extra import library
from ...frames import Video
from ..footage import Footage, PictureArray, prepare_footage
from ..matching.outlines import overlap
from ..model.puppet import SkinnedPuppet
from ..model.raster import rasterise
from ..options import FollowOptions
from .choice import find_opening
from .views import SURE_LIKENESS, FirstFrame, Opening, is_as_rendered, likeness

LEAST_LIKENESS = 0.4
SAME_SILHOUETTE = 0.95  # of their union
GUESSED_BACKDROPS: dict[Literal["plain", "busy"], float] = {"plain": 0.1, "busy": 0.55}  # with the progress by then


@dataclass(frozen=True, eq=False)
class Beginning:
    footage: Footage | None  # None if only markers are followed
    opening: Opening
    is_fitted: bool  # its camera is not the scene's
    likeness: float


def find_beginning(
    video: Video | PictureArray,
    puppets: list[SkinnedPuppet],
    camera: Camera | None,
    options: FollowOptions,
    name: str,
    character: str,
) -> Task[Beginning]:
    """A render of the scene needs no more. Else the backdrop is taken to be plain, and failing that, to be busy."""
    if camera and options.camera != "fit":
        rendered = yield from within(_as_rendered(video, puppets[0], camera), 0, 0.1)
        if rendered:
            return rendered
    found: list[Beginning] = []
    for backdrop, start in GUESSED_BACKDROPS.items():
        if not (footage := (yield from within(prepare_footage(video, backdrop), start, start + 0.05))):
            continue
        frame, given = (
            FirstFrame(footage.first_picture, footage.first_silhouette()),
            camera and camera.resized(footage.size),
        )
        if not frame.silhouette.any() or any(_has_silhouette(each.footage, frame.silhouette) for each in found):
            continue
        opening = yield from within(find_opening(frame, puppets, given, options), start + 0.05, start + 0.45)
        found.append(Beginning(footage, opening, opening.camera is not given, likeness(frame, opening)))
        if found[-1].likeness > SURE_LIKENESS:
            break
    if not found:
        raise RetargetError(
            f"Nothing stands out from the background on the first frame of '{name}': use a video that starts with the "
            "character large in view, before a plain background of another colour."
        )
    if (best := max(found, key=lambda each: each.likeness)).likeness < LEAST_LIKENESS:
        still = " and a camera that stands still" * bool(best.footage and best.footage.camera_moves)
        raise RetargetError(
            f"Nothing that is shaped like '{character}' stands out on the first frame of '{name}': use a video that "
            f"starts with all of it in view, in about its own pose, with a plain background{still}."
        )
    return best


def _has_silhouette(footage: Footage | None, silhouette: Bools) -> bool:
    """Whatever the sizes of the two pictures."""
    assert footage
    return (
        overlap(library("cv2").resize(silhouette.view(np.uint8), footage.size) > 0, footage.first_silhouette())
        > SAME_SILHOUETTE
    )


def _as_rendered(video: Video | PictureArray, puppet: SkinnedPuppet, camera: Camera) -> Task[Beginning | None]:
    """None unless the first frame shows the start pose through this camera, before any backdrop."""

    def silhouette(size: tuple[int, int]) -> Bools:
        return rasterise(puppet.vertices(puppet.unmoved), puppet.triangles, camera.resized(size)).covered

    if not (footage := (yield from prepare_footage(video, silhouette))):
        return None
    frame = FirstFrame(footage.first_picture, footage.first_silhouette())
    opening = Opening(puppet, camera.resized(footage.size), puppet.unmoved, is_exact=True)
    if not frame.silhouette.any() or not is_as_rendered(frame, opening):
        return None
    return Beginning(footage, opening, False, likeness(frame, opening))
