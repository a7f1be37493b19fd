"""Posing a puppet to one picture with no tracks to go by: its outline, and the edges where it hides itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ....geometry.vectors import Bools, Floats, dot, unit
from ...camera import Camera
from ...extra import library
from ...frames import Pixels
from ..model.equations import PosedPuppet, Sightings, leap, posture, pull, stiffness_of, strain
from ..model.puppet import PuppetPose, SkinnedPuppet
from ..model.raster import Raster, rasterise
from .appearance import Cutout, KeyFrame, miscoloured
from .outlines import FACING_WORTH, OUTLINE_NOISE, Contour, OutlineMatcher, distances_to, outline_of

DEPTH_GAP = 0.025  # of the body's size: a step in depth that makes an edge
EDGE_SLOPES = (20, 45)  # Canny's two thresholds
EDGE_TOLERANCE = 1.5  # pixels
EDGE_WORTH = 0.6  # what one pixel of an edge that is found takes off the cost
CHANCE_EDGE = 0.4  # the share of them that a wrong pose finds too
OUTLINE_TOLERANCE = 2.5  # pixels
OUTLINE_WORTH = 0.25
STRAIN_WORTH = 3.0  # the flaws of a silhouette would else decide between two poses
COLOUR_WORTH = 1.0  # of each pixel
USUAL_LEAP = 1.0  # plays from where it was expected, at which a limb is found again
BLOCKED_STEP = 2.0  # times the prior: it keeps a step short while the matches are still wrong


@dataclass(frozen=True, eq=False)
class SilhouetteFit:
    puppet: SkinnedPuppet
    camera: Camera
    picture: Pixels
    silhouette: Bools
    expected: PuppetPose | None = None  # from the frames beside it
    keys: Sequence[KeyFrame] = ()  # that the model has colours from

    @cached_property
    def outline(self) -> Contour:
        return outline_of(self.silhouette)

    @cached_property
    def to_outline(self) -> Floats:
        return distances_to(self.outline, self.silhouette.shape)

    def raster(self, pose: PuppetPose) -> Raster:
        return rasterise(self.puppet.vertices(pose), self.puppet.triangles, self.camera)

    def refined(self, pose: PuppetPose, tolerances: tuple[float, ...], stiffening: float = 0.0) -> PuppetPose:
        """It is drawn once for each tolerance in pixels. `stiffening` multiplies the joints' resistance."""
        posed, stiffness = PosedPuppet(self.puppet, pose), stiffness_of(self.puppet.linkage)
        damping = BLOCKED_STEP * stiffness
        damping[6:, 6:] += stiffening * stiffness[6:, 6:]
        for tolerance in tolerances:
            raster = rasterise(posed.vertices, self.puppet.triangles, self.camera)
            matcher, edges = OutlineMatcher(raster, self.outline), self._edge_sightings(raster)
            for _ in range(2):
                cost = posed.misfit(self.camera, matcher.sightings(posed.vertices, tolerance) + edges)
                cost += posture(self.puppet.linkage, posed.pose) + pull(posed.pose, posed.pose, damping)
                posed = PosedPuppet(self.puppet, posed.pose.stepped(cost.best_step()))
        return posed.pose

    def cost(self, pose: PuppetPose) -> float:
        """Lower for a pose that fits better, and is likelier."""
        raster = self.raster(pose)
        own, subject = outline_of(raster.covered), self.outline
        to_own = distances_to(own, raster.covered.shape)
        gaps = np.append(self.to_outline[own.rows, own.columns], to_own[subject.rows, subject.columns])
        apart = OUTLINE_WORTH * OUTLINE_TOLERANCE**2 * np.log1p((gaps / OUTLINE_TOLERANCE) ** 2).sum()
        found = np.exp(-((self._nearest_edges(self._hiding_edges(raster))[0] / (2 * EDGE_TOLERANCE)) ** 2))
        if self.keys:
            apart += COLOUR_WORTH * miscoloured(
                raster, self.keys, Cutout(self.picture, self.silhouette, self.picture[0, 0])
            )
        return float(apart - EDGE_WORTH * (found - CHANCE_EDGE).sum() + STRAIN_WORTH * self.unlikeliness(pose))

    def unlikeliness(self, poses: PuppetPose) -> Floats:
        """(...,) a sum of squares: how far the joints are forced, and how far they are from where they should be."""
        linkage = self.puppet.linkage
        if self.expected is None:
            return strain(linkage, poses)
        return strain(linkage, poses) + leap(linkage, poses, self.expected) / USUAL_LEAP**2

    @cached_property
    def _edges(self) -> tuple[cKDTree, Floats]:
        """Those within the subject, once for each side: their pixels with their normals, and those normals."""
        cv2 = library("cv2")
        inner = cv2.erode(self.silhouette.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        rows, columns = np.nonzero((cv2.Canny(self.picture, *EDGE_SLOPES, L2gradient=True) > 0) & inner)
        slopes = np.stack([cv2.Sobel(self.picture, cv2.CV_64F, *axis)[rows, columns] for axis in ((1, 0), (0, 1))], -1)
        normals = unit(slopes[np.arange(len(rows)), (slopes**2).sum(-1).argmax(1)])
        normals = np.vstack([normals, -normals])
        pixels = np.tile(np.column_stack([columns, rows]) + 0.5, (2, 1))
        return cKDTree(np.hstack([pixels, FACING_WORTH * normals])), normals

    def _hiding_edges(self, raster: Raster) -> Contour:
        """Where one part of the model passes in front of another."""
        cv2, cross = library("cv2"), np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8)
        depths = np.where(raster.covered, raster.nearest - raster.depths.min() + self.puppet.linkage.size, 0)
        steps = cv2.dilate(depths, cross) - depths > DEPTH_GAP * self.puppet.linkage.size
        rows, columns = np.nonzero(steps & (cv2.erode(raster.covered.view(np.uint8), np.ones((3, 3), np.uint8)) > 0))
        slopes = [cv2.Sobel(depths, -1, *axis)[rows, columns] for axis in ((1, 0), (0, 1))]
        return Contour(rows, columns, unit(np.column_stack(slopes)))

    def _nearest_edges(self, own: Contour) -> tuple[Floats, np.ndarray]:
        distances, nearest = self._edges[0].query(np.hstack([own.pixels + own.normals / 2, FACING_WORTH * own.normals]))
        return distances, nearest

    def _edge_sightings(self, raster: Raster) -> list[Sightings]:
        own, (tree, normals) = self._hiding_edges(raster), self._edges
        if not tree.n or not len(own.rows):
            return []
        nearest = self._nearest_edges(own)[1]
        ways = normals[nearest] * np.clip(dot(normals[nearest], own.normals), 0, 1)[:, None] / OUTLINE_NOISE
        goals = tree.data[nearest, :2] - own.normals / 2
        return [Sightings(raster.points_at(own.rows, own.columns), goals, ways[:, None], EDGE_TOLERANCE)]
