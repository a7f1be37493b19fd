"""Finding a limb that is too far from where it belongs for small steps to lead there."""

from dataclasses import dataclass

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.matrices import times
from ....geometry.vectors import Floats, Ints, cross, length
from ...extra import library
from ..model.equations import strain
from ..model.linkage import Linkage
from ..model.puppet import PuppetPose
from ..model.raster import rasterise
from .picture_fit import Match, PictureFit
from .shading import ShadedModel, shaded

# The pixels are those of a coarse fit.
THROWS, THROWS_BRED = 120, 10  # random poses of a limb in each round; the best, about which the next round's lie
# For each round: how far the joints are thrown, in their play; and the pixels beyond which a miss counts no more.
THROWING_ROUNDS = ((1.0, 8.0), (0.3, 5.0))
THROWS_REFINED = 3
BARE_POINTS, BARE_CELL = 80, 2  # on what the rest of the body leaves bare: at most one in each square of these pixels
SLIVER = 1.2  # pixels along the body's outline, which are no limb's
REACHING_STEPS, REACHING_DAMPING = 3, 4.0  # pixels
UNLIKELY_THROW = 0.005  # pixels that one of `strain` counts for
SAME_THROW = 2.0  # pixels: two poses of a limb whose points lie so near on average are one


@dataclass(frozen=True, eq=False)
class _LimbTarget:
    """By points alone: those of a limb should lie within the silhouette, and near to what is bare of it."""

    fit: PictureFit
    binding: Floats  # (N, 4J) of the limb's points
    bare: Floats  # (B, 2) pixels
    depths: Floats  # (height, width) of the rest of the body

    def points(self, throws: PuppetPose) -> Floats:
        """(K, N, 3) of K poses."""
        puppet = self.fit.puppet
        transforms = puppet.transforms(*puppet.joints(throws)).swapaxes(0, 1).reshape(self.binding.shape[1], -1)
        return times(self.binding, transforms).reshape(len(self.binding), -1, 3).swapaxes(0, 1)

    def misses(self, throws: PuppetPose, points: Floats, farthest: float) -> Floats:
        fit, pixels = self.fit, self.fit.camera.project(points)
        x, y = (np.clip(pixels[..., axis], 0, side - 1).astype(int) for axis, side in enumerate(fit.camera.size))
        outside = np.minimum(fit.to_silhouette[y, x], farthest).mean(1)
        squares = (pixels**2).sum(-1, keepdims=True) - 2 * times(pixels, self.bare.T)
        squares[fit.camera.to_camera(points)[..., 2] > self.depths[y, x]] = np.inf
        unclaimed = np.sqrt(np.clip(squares.min(1) + (self.bare**2).sum(1), 0, farthest**2)).mean(1)
        return np.asarray(outside + unclaimed + UNLIKELY_THROW * strain(fit.puppet.linkage, throws))


def best_throws(
    fit: PictureFit,
    match: Match,
    number: int,
    random: np.random.Generator,
    recalled: PuppetPose | None,
) -> list[PuppetPose]:
    """Of one limb, from the poses that it or its twin has now, starts in, or has had in the `recalled` ones.

    With those it has been tracked and is seldom wrong, so a throw must miss less than it at first sight.
    """
    puppet, limb, pose = fit.puppet, fit.puppet.linkage.limbs[number], match.pose
    in_limb = (puppet.influences[:, limb[0]] > 0.5)[puppet.triangles].all(1)
    rest = rasterise(puppet.vertices(pose), puppet.triangles, fit.camera, ~in_limb)
    points, (bare, jutting) = (
        puppet.limb_points[number],
        _bare_pixels(shaded(puppet, rest, fit.cutout, match.model.lighting)),
    )
    if not len(points) or not len(bare):
        return []
    target = _LimbTarget(fit, puppet.binding[points].toarray(), bare, rest.nearest)
    known = np.concatenate([[pose.turns, puppet.unmoved.turns], *([] if recalled is None else [recalled.turns])])
    bred = np.concatenate([known, puppet.mirrored(PuppetPose(pose.shift, known)).turns])[:, limb]
    for spread, farthest in THROWING_ROUNDS:
        angles = random.normal(size=(THROWS, len(limb), 3)) * random.uniform(0.3, 1.3, (THROWS, 1, 1))
        angles[: len(bred)] = 0
        turns = np.repeat(pose.turns[None], THROWS + 1, 0)
        turns[1:, limb] = _turned(puppet.linkage, limb, bred[np.arange(THROWS) % len(bred)], spread * angles)
        throws = PuppetPose(np.tile(pose.shift, (THROWS + 1, 1)), turns)
        if spread == THROWING_ROUNDS[0][0]:  # few throws would hit a thin leg by chance
            goals = random.choice(bare, THROWS - max(len(bred), THROWS_BRED), p=jutting**3 / (jutting**3).sum())
            turns[-len(goals) :] = _reaching(fit, throws[-len(goals) :], limb, points[0], goals)
        misses = target.misses(throws, places := target.points(throws), farthest)
        best = np.argsort(misses)[:THROWS_BRED]
        bred = turns[best][:, limb]
    kept, pixels = [0], fit.camera.project(places)
    for throw in best[misses[best] < (np.inf if recalled is None else misses[0])]:
        if length(pixels[kept] - pixels[throw]).mean(1).min() > SAME_THROW:
            kept.append(int(throw))
    return [throws[throw] for throw in kept[1 : THROWS_REFINED + 1]]


def _turned(linkage: Linkage, limb: Ints, turns: Floats, angles: Floats) -> Floats:
    """The limb's (K, J, 4) turns, turned on by (K, J, 3) angles about its joints' own axes, in their play."""
    steps = np.einsum("kja,jai->kji", angles * linkage.play[limb], linkage.axes[limb])
    return quat.multiply(quat.from_rotvec(steps), turns)


def _reaching(fit: PictureFit, poses: PuppetPose, limb: Ints, tip: int, goals: Floats) -> Floats:
    """The turns of K poses, with the limb bent as little as brings the vertex `tip` to each of (K, 2) pixels."""
    puppet, linkage, turns = fit.puppet, fit.puppet.linkage, poses.turns.copy()
    binding = puppet.binding[[tip]].toarray()[0]
    plays = linkage.axes[limb] * (linkage.play[limb] * puppet.influences[tip, limb, None])[..., None]
    for _ in range(REACHING_STEPS):
        places, in_world = puppet.joints(PuppetPose(poses.shift, turns))
        tips = np.einsum("n,kni->ki", binding, puppet.transforms(places, in_world))
        axes = plays @ in_world[:, linkage.parents[limb]].swapaxes(-1, -2)
        moves = cross(axes, (tips[:, None] - places[:, limb])[:, :, None]).reshape(len(goals), -1, 3)
        slopes = moves @ fit.camera.slopes(tips).swapaxes(1, 2)
        gaps = (goals - fit.camera.project(tips))[..., None]
        pulls = np.linalg.solve(slopes.swapaxes(1, 2) @ slopes + REACHING_DAMPING**2 * np.eye(2), gaps)
        angles = np.einsum("kni,kio->kn", slopes, pulls)
        turns[:, limb] = _turned(linkage, limb, turns[:, limb], np.clip(angles, -1, 1).reshape(len(goals), -1, 3))
    return turns


def _bare_pixels(rest: ShadedModel) -> tuple[Floats, Floats]:
    """(B, 2) of the subject that the rest of the body leaves bare or miscoloured, and how deep within that each is."""
    cv2 = library("cv2")
    others = rest.raster.covered & (cv2.blur(rest.wrong, (3, 3)) < 0.5)
    jutting = np.minimum(cv2.distanceTransform((~others).view(np.uint8), cv2.DIST_L2, 3), sum(others.shape))
    bare = np.argwhere(rest.subject & (jutting > SLIVER))
    bare = bare[np.unique((bare // BARE_CELL) @ [others.shape[1], 1], return_index=True)[1]]
    bare = bare[np.linspace(0, len(bare) - 1, min(len(bare), BARE_POINTS)).astype(int)]
    return bare[:, ::-1] + 0.5, jutting[tuple(bare.T)].astype(float)
