"""Finding the subject on the first frame, and whether the character can be made to look like it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.ndimage import binary_dilation, binary_fill_holes, binary_opening

from ....character import RetargetError
from ....geometry.vectors import Bools
from ....retarget.progress import Task, within
from ...camera import Camera
from ...extra import library
from ...frames import Video
from ..footage import STRAY_PATCH, Footage, PictureArray, footage_at, prepare_footage
from ..matching.backdrop import main_patch
from ..matching.picture_fit import PictureFit
from ..matching.shading import ShadedModel
from ..model.puppet import SkinnedPuppet
from ..model.raster import rasterise
from ..options import FollowOptions
from .choice import find_opening
from .views import FirstFrame, Opening, is_as_rendered, likeness

LEAST_LIKENESS = 0.4
LITTLE_LEFT_OUT = 0.03  # of a silhouette
FURNITURE = 0.2  # of its pixels: so many more are miscoloured than of the subject's
GUESSED_BACKDROPS: dict[Literal["plain", "busy"], float] = {"plain": 0.1, "busy": 0.55}  # with the progress by then


@dataclass(frozen=True, eq=False)
class Beginning:
    footage: Footage | None  # None if only markers are followed
    opening: Opening
    is_fitted: bool  # its camera is not the scene's
    likeness: float

    @cached_property
    def model(self) -> ShadedModel:
        """On the whole of the first frame."""
        assert self.footage
        fit = PictureFit(self.opening.puppet, self.opening.camera, self.footage.first_cutout)
        return fit.match(self.opening.pose).model

    @property
    def miscoloured(self) -> float:
        """The share of the subject."""
        return float(
            self.model.wrong.sum() / max(np.count_nonzero(self.model.silhouette | self.model.raster.covered), 1)
        )


def find_beginning(
    video: Video | PictureArray,
    puppets: list[SkinnedPuppet],
    camera: Camera | None,
    options: FollowOptions,
    name: str,
    character: str,
) -> Task[Beginning]:
    """A render of the scene needs no more. Else the backdrop is taken to be plain, and if in doubt, to be busy."""
    if camera and options.camera != "fit":
        rendered = yield from within(_as_rendered(video, puppets[0], camera), 0, 0.1)
        if rendered:
            return rendered
    found: list[Beginning] = []
    for backdrop, start in GUESSED_BACKDROPS.items():
        if not (footage := (yield from within(prepare_footage(video, backdrop), start, start + 0.05))):
            continue
        frame, given = (FirstFrame(footage.first_cutout), camera and camera.resized(footage.size))
        if not frame.silhouette.any() or any(_adds_nothing(frame.silhouette, each) for each in found):
            continue
        opening = yield from within(find_opening(frame, puppets, given, options), start + 0.05, start + 0.45)
        found.append(Beginning(footage, opening, opening.camera is not given, likeness(frame, opening)))
    if not found:
        raise RetargetError(
            f"Nothing stands out from the background on the first frame of '{name}': use a video that starts with the "
            "character large in view, before a plain background of another colour."
        )
    if (best := max(found, key=lambda each: each.likeness * (1 - each.miscoloured))).likeness < LEAST_LIKENESS:
        still = " and a camera that stands still" * bool(best.footage and best.footage.camera_moves)
        raise RetargetError(
            f"Nothing that is shaped like '{character}' stands out on the first frame of '{name}': use a video that "
            f"starts with all of it in view, in about its own pose, with a plain background{still}."
        )
    return replace(best, footage=(yield from within(_seen_again(video, best), 0.95, 1)))


def _seen_again(video: Video | PictureArray, beginning: Beginning) -> Task[Footage]:
    """The model shows what the subject is, so its backdrop need not be guessed any more.

    What never moves, and is not like the model either, is furniture that was taken for a part of it.
    """
    cv2, footage, model = library("cv2"), beginning.footage, beginning.model
    assert footage
    may_be_a_limb = ~model.raster.covered & model.cutout.coloured_as(model.lighting.palette)  # that is yet to be found
    is_unlike = cv2.blur(model.unlike * ~may_be_a_limb, (5, 5)) > 0.5
    furniture = binary_opening(model.silhouette & footage.backdrop.still & is_unlike, iterations=2)
    subject = model.silhouette & binary_fill_holes(model.silhouette & ~binary_dilation(furniture, iterations=3))
    return (yield from footage_at(video, footage.size, footage.camera_moves, main_patch(subject, STRAY_PATCH)))


def _adds_nothing(silhouette: Bools, earlier: Beginning) -> bool:
    """What it leaves out of the earlier one is little, or is as like the model as the rest, and so is no furniture."""
    model = earlier.model
    left_out = model.cutout.silhouette & (
        library("cv2").resize(silhouette.view(np.uint8), model.raster.camera.size) == 0
    )
    if left_out.sum() < LITTLE_LEFT_OUT * model.cutout.silhouette.sum():
        return True
    return bool(earlier.likeness > LEAST_LIKENESS and model.unlike[left_out].mean() < earlier.miscoloured + FURNITURE)


def _as_rendered(video: Video | PictureArray, puppet: SkinnedPuppet, camera: Camera) -> Task[Beginning | None]:
    """None unless the first frame shows the start pose through this camera, before any backdrop."""

    def silhouette(size: tuple[int, int]) -> Bools:
        return rasterise(puppet.vertices(puppet.unmoved), puppet.triangles, camera.resized(size)).covered

    if not (footage := (yield from prepare_footage(video, silhouette))):
        return None
    frame = FirstFrame(footage.first_cutout)
    opening = Opening(puppet, camera.resized(footage.size), puppet.unmoved, is_exact=True)
    if not frame.silhouette.any() or not is_as_rendered(frame, opening):
        return None
    return Beginning(footage, opening, False, likeness(frame, opening))
