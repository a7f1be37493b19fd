"""The least squares of one frame: points of the skin against pixels, and what is likely of a pose."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import dsyrk

from ....geometry import quaternions as quat
from ....geometry.matrices import times
from ....geometry.vectors import Floats, cross, dot, length
from ...camera import Camera
from .linkage import Linkage
from .puppet import PuppetPose, SkinnedPuppet, SkinPoints

# Animators bend joints far beyond their play. So past some squared plays a joint resists less, as under Student's t,
HEAVY_TAIL, WIDEST_PLAY = 4.0, 0.6  # until it is as loose as one with this play, in radians
SHIFT_PLAY = 0.6  # of the body's size: as `Linkage.play`, for the shift of the whole body
NEGLIGIBLE_WEIGHT = 0.08  # one over the uncertainty in pixels: a sighting with less is left out
CONTORTED = 8.0  # the strain of an average joint
HINGE_GIVE = 0.04  # radians by which a knee or an elbow gives, bent the wrong way


@dataclass(frozen=True, eq=False)
class Sightings:
    """Where a picture shows N points of the skin. Each is measured along D directions: one for an edge, or two."""

    points: SkinPoints
    pixels: Floats  # (N, 2)
    directions: Floats  # (N, D, 2), each over the uncertainty along it in pixels
    tolerance: float  # pixels: a point that is farther off counts less and less

    def __getitem__(self, kept: np.ndarray) -> "Sightings":
        return Sightings(self.points[kept], self.pixels[kept], self.directions[kept], self.tolerance)


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Half of a sum of squares, as a function of the step from some pose."""

    hessian: Floats  # (P, P)
    gradient: Floats  # (P,)

    def __add__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(self.hessian + other.hessian, self.gradient + other.gradient)

    def __mul__(self, weight: float) -> "Quadratic":
        return Quadratic(weight * self.hessian, weight * self.gradient)

    def best_step(self) -> Floats:
        return np.asarray(cho_solve(cho_factor(self.hessian, check_finite=False), -self.gradient, check_finite=False))


class PosedPuppet:
    """A puppet in one pose."""

    def __init__(self, puppet: SkinnedPuppet, pose: PuppetPose) -> None:
        self.puppet, self.pose = puppet, pose
        self.places, self.turns = puppet.joints(pose)
        self.vertices: Floats = puppet.binding @ puppet.transforms(self.places, self.turns)

    def slopes(self, points_world: Floats, influences: Floats, ways: Floats) -> Floats:
        """(N, P): how fast N points with (N, J) influences move along their (N, 3) ways, for each value of a step."""
        above = np.concatenate([np.eye(3)[None], self.turns[self.puppet.linkage.parents[1:]]])
        axes = above.swapaxes(1, 2)
        screws = np.concatenate([axes, cross(self.places[:, None], axes)], -1)  # Plücker coordinates of each axis
        turning = times(np.hstack([cross(points_world, ways), ways]), screws.reshape(-1, 6).T)
        return np.hstack([ways, turning * influences.repeat(3, 1)])

    def misfit(self, camera: Camera, sightings: list[Sightings]) -> Quadratic:
        """Reweighted as for Cauchy's loss."""
        rows = [(np.zeros((0, 3)), np.zeros((0, len(self.places))), np.zeros((0, 3)), np.zeros(0))]
        for each in sightings:
            blend = each.points.blend(len(self.vertices))
            points, influences = blend @ self.vertices, blend @ self.puppet.influences
            misses = dot(each.directions, (camera.project(points) - each.pixels)[:, None])
            off = length(misses) / np.maximum(length(each.directions).max(1), 1e-12)
            trust = 1 / np.sqrt(1 + (off / each.tolerance) ** 2)
            ways = np.einsum("ndi,nij->ndj", each.directions * trust[:, None, None], camera.slopes(points))
            point, way = np.nonzero(length(each.directions) * trust[:, None] > NEGLIGIBLE_WEIGHT)
            rows.append((points[point], influences[point], ways[point, way], misses[point, way] * trust[point]))
        points, influences, ways, residuals = map(np.concatenate, zip(*rows, strict=True))
        return sum_of_squares(self.slopes(points, influences, ways), residuals)


def sum_of_squares(slopes: Floats, residuals: Floats) -> Quadratic:
    if not len(residuals):
        return Quadratic(np.zeros((slopes.shape[1],) * 2), np.zeros(slopes.shape[1]))
    upper = dsyrk(1.0, slopes.T)
    return Quadratic(upper + np.triu(upper, 1).T, times(slopes.T, residuals))


def stiffness_of(linkage: Linkage, scales: Floats | None = None) -> Floats:
    """(P, P) the inverse of the covariance of a pose. The body's own turn is taken to be about the world's axes.

    (J, 3) `scales` multiply each joint's play. The body's shift goes by the largest of its turn's.
    """
    blocks = np.concatenate([np.eye(3)[None] / (SHIFT_PLAY * linkage.size) ** 2, linkage.stiffness])
    if scales is not None:
        blocks[0] /= scales[0].max() ** 2
        blocks[1:] = np.einsum("jai,ja,jak->jik", linkage.axes, (linkage.play * scales) ** -2, linkage.axes)
    matrix, each = np.zeros((len(blocks), 3, len(blocks), 3)), np.arange(len(blocks))
    matrix[each, :, each] = blocks
    return matrix.reshape(3 * len(blocks), -1)


def pull(pose: PuppetPose, goal: PuppetPose, stiffness: Floats) -> Quadratic:
    return Quadratic(stiffness, times(stiffness, pose.since(goal)))


def overstretch(linkage: Linkage, pose: PuppetPose) -> Floats:
    """(..., H) how far each hinge is bent the wrong way, in `HINGE_GIVE`. It is zero or less."""
    hinges = linkage.hinges
    bends = hinges.bends + dot(quat.to_rotvec(pose.turns[..., hinges.joints, :]), hinges.axes)
    return np.minimum(bends - np.minimum(hinges.bends, 0), 0) / HINGE_GIVE


def strain(linkage: Linkage, pose: PuppetPose) -> Floats:
    """(...,) how unlikely a pose is, wherever the body is and however it is turned."""
    wide, narrow = _precisions(linkage)
    squares = _about_axes(linkage, pose) ** 2
    each = wide * squares + HEAVY_TAIL * np.log1p(narrow * squares / HEAVY_TAIL)
    return np.asarray(each[..., 1:, :].sum((-1, -2)) + (overstretch(linkage, pose) ** 2).sum(-1))


def _precisions(linkage: Linkage) -> tuple[Floats, Floats]:
    """Two (J, 3) shares of one over the squared play: that which always resists, and that which yields."""
    wide = np.maximum(linkage.play, WIDEST_PLAY) ** -2
    return wide, linkage.play**-2 - wide


def _about_axes(linkage: Linkage, pose: PuppetPose) -> Floats:
    """(..., J, 3) how far each joint is turned about each of its axes."""
    return np.asarray(np.einsum("jai,...ji->...ja", linkage.axes, quat.to_rotvec(pose.turns)))


def contortion(linkage: Linkage, pose: PuppetPose) -> Floats:
    """(...,) 0 in the start pose, and about 1 in one that no body would take."""
    return strain(linkage, pose) / (CONTORTED * len(linkage))


def leap(linkage: Linkage, poses: PuppetPose, others: PuppetPose) -> Floats:
    """(...,) the sum of the squares of how far the joints turn between two poses, each in its own play."""
    turns = quat.to_rotvec(quat.multiply(poses.turns, quat.inverse(others.turns)))
    return np.asarray((np.einsum("jik,...jk->...ji", linkage.stiffness, turns) * turns).sum((-1, -2)))


def strides(linkage: Linkage, poses: PuppetPose) -> Floats:
    """(F - 1,) how far the joints turn from each pose to the next: the root mean square, each in its own play."""
    return np.sqrt(leap(linkage, poses[1:], poses[:-1]) / len(linkage))


def posture(linkage: Linkage, pose: PuppetPose) -> Quadratic:
    """`strain`, and that the body stays about upright."""
    wide, narrow = _precisions(linkage)
    scales = (wide + narrow / (1 + narrow * _about_axes(linkage, pose) ** 2 / HEAVY_TAIL)) ** -0.5 / linkage.play
    scales[0] = 1
    stiffness = stiffness_of(linkage, scales)
    stiffness[:3, :3] = stiffness[5, 5] = 0
    heading = quat.about(np.eye(3)[2], quat.twist_angle(pose.turns[0], np.eye(3)[2]))
    upright = PuppetPose(pose.shift, np.vstack([heading, quat.identity(len(linkage) - 1)]))
    wrong, hinges = overstretch(linkage, pose), linkage.hinges
    slopes = np.zeros((len(wrong), len(linkage) + 1, 3))
    slopes[np.arange(len(wrong)), hinges.joints + 1] = hinges.axes / HINGE_GIVE * (wrong < 0)[:, None]
    return pull(pose, upright, stiffness) + sum_of_squares(slopes.reshape(len(wrong), len(stiffness)), wrong)
