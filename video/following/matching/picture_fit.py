"""Posing a puppet to one picture with no tracks to go by: by its outline, its colours and its shading."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ....geometry.vectors import Floats, Ints
from ...camera import Camera
from ..model.equations import PosedPuppet, Quadratic, Sightings, posture, stiffness_of, strain
from ..model.puppet import PuppetPose, SkinnedPuppet
from ..model.raster import Raster, cropped, rasterise
from .cutout import Cutout
from .flow import track
from .outlines import Contour, OutlineMatcher, agreeing_share, distances_to, outline_gaps, outline_of
from .shading import Lighting, ShadedModel, fit_lighting, shaded

OUTLINE_TOLERANCE = 2.5  # pixels
OUTLINE_WORTH, COLOUR_WORTH = 1.5, 0.6  # of a pixel of the outline that is well off, and of one with a wrong colour
DOUBLING_STRAIN = 400.0  # it doubles the cost: the less a subject is like the model, the less are joints forced
BLOCKED_STEP = 2.0  # times the prior: it keeps a step short while the matches are still wrong
CLOSING_IN = (3.0, 2.0, 1.5)  # pixels


@dataclass(frozen=True, eq=False)
class Match:
    """A pose, and how it fits."""

    pose: PuppetPose
    cost: float  # lower for one that fits better, and is likelier
    agreement: float  # of the outlines
    model: ShadedModel


@dataclass(frozen=True, eq=False)
class PictureFit:
    puppet: SkinnedPuppet
    camera: Camera
    cutout: Cutout
    pixel: int = 1  # how many of the footage's lie across one of its own

    @cached_property
    def coarse(self) -> "PictureFit":
        """At half the size, which is enough to search by. Its costs are about the same."""
        width, height = (side // 2 for side in self.camera.size)
        box = slice(0, 2 * height), slice(0, 2 * width)
        camera = cropped(self.camera, box).resized((width, height))
        return replace(self, camera=camera, cutout=self.cutout[box].halved(), pixel=2 * self.pixel)

    @cached_property
    def outline(self) -> Contour:
        return outline_of(self.cutout.silhouette)

    @cached_property
    def to_silhouette(self) -> Floats:
        return distances_to(self.outline, self.cutout.silhouette.shape) * ~self.cutout.silhouette

    def raster(self, pose: PuppetPose) -> Raster:
        return rasterise(self.puppet.vertices(pose), self.puppet.triangles, self.camera)

    def drawn_near(self, pose: PuppetPose, tolerances: tuple[float, ...], stiffening: float = 0.0) -> PuppetPose:
        """By the outlines alone, once for each tolerance in pixels. `stiffening` multiplies the joints' resistance."""
        for tolerance in tolerances:
            matcher = OutlineMatcher(self.raster(pose), self.outline)
            pose = self._stepped(pose, partial(matcher.sightings, tolerance=tolerance), None, stiffening)
        return pose

    def refined(
        self, match: Match, tolerances: tuple[float, ...], only: Ints | None = None, stiffening: float = 0.0
    ) -> Match:
        """The best that it passes through. If `only` some joints turn, the rest of the body and the light stay."""
        best = match
        for tolerance in tolerances:
            model = match.model
            tracks = track(model, model.drawing, tolerance, in_detail=self.pixel > 1)
            sight = partial(_both, OutlineMatcher(model.raster, model.outline), tracks, tolerance)
            match = self.match(
                self._stepped(match.pose, sight, only, stiffening), None if only is None else model.lighting
            )
            best = cheapest(best, match)
        return best

    def match(self, pose: PuppetPose, lighting: Lighting | None = None) -> Match:
        """With no `lighting`, that is fitted to this very pose."""
        raster = self.raster(pose)
        model = shaded(self.puppet, raster, self.cutout, lighting or fit_lighting(self.puppet, raster, self.cutout))
        gaps = outline_gaps(outline_of(raster.covered), model.outline, raster.covered.shape) * self.pixel
        cost = OUTLINE_WORTH * self.pixel * np.log1p((gaps / OUTLINE_TOLERANCE) ** 2).sum()
        cost += COLOUR_WORTH * self.pixel**2 * model.wrong.sum()
        cost *= 1 + strain(self.puppet.linkage, pose) / DOUBLING_STRAIN
        return Match(pose, float(cost), agreeing_share(gaps), model)

    def _stepped(
        self, pose: PuppetPose, sight: Callable[[Floats], list[Sightings]], only: Ints | None, stiffening: float
    ) -> PuppetPose:
        """By two steps of Gauss-Newton. `sight` says where the picture has the skin, given the posed vertices."""
        linkage, stiffness = self.puppet.linkage, stiffness_of(self.puppet.linkage)
        damping = BLOCKED_STEP * stiffness
        damping[6:, 6:] += stiffening * stiffness[6:, 6:]
        free = np.arange(len(damping)) if only is None else (3 + 3 * only[:, None] + np.arange(3)).ravel()
        moving = self.puppet.influences[:, [0] if only is None else only].any(1)
        for _ in range(2):
            posed, step = PosedPuppet(self.puppet, pose), np.zeros(len(damping))
            sightings = [each[moving[each.points.corners[:, 0]]] for each in sight(posed.vertices)]
            cost = posed.misfit(self.camera, sightings) * self.pixel**2 + posture(linkage, pose)
            step[free] = Quadratic((cost.hessian + damping)[np.ix_(free, free)], cost.gradient[free]).best_step()
            pose = pose.stepped(step)
        return pose


def cheapest(*matches: Match) -> Match:
    return min(matches, key=lambda each: each.cost)


def _both(matcher: OutlineMatcher, tracks: list[Sightings], tolerance: float, vertices: Floats) -> list[Sightings]:
    return matcher.sightings(vertices, tolerance) + tracks
