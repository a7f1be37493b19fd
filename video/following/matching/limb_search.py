"""Finding a limb that is too far from where it belongs for small steps to lead there."""

from dataclasses import dataclass

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.matrices import times
from ....geometry.vectors import Floats, Ints, cross, length
from ....retarget.progress import Task
from ...extra import library
from ..model.linkage import Linkage
from ..model.puppet import PuppetPose
from ..model.raster import rasterise
from .silhouette_fit import SilhouetteFit

THROWS, THROWS_BRED = 120, 10  # random poses of a limb in each round; the best, about which the next round's lie
# For each round: how far the joints are thrown, in their play; and the pixels beyond which a miss counts no more.
THROWING_ROUNDS = ((1.0, 16.0), (0.3, 10.0))
THROWS_REFINED = 2
BARE_POINTS, BARE_CELL = 80, 3  # on what the rest of the body leaves bare: at most one in each square of these pixels
SLIVER = 2.5  # pixels along the body's outline, which are no limb's
REACHING_STEPS, REACHING_DAMPING = 3, 8.0  # pixels
UNLIKELY_THROW = 0.01  # pixels that one of `SilhouetteFit.unlikeliness` counts for
CLOSING_IN = (5.0, 3.0, 2.0)  # pixels
SAME_THROW = 4.0  # pixels: two poses of a limb whose points lie so near on average are one


def search_limbs(
    fit: SilhouetteFit, pose: PuppetPose, seed: int, least_gain: float = -np.inf
) -> Task[tuple[PuppetPose, float]]:
    """The best pose that is found by throwing the limbs about, one at a time, and its cost.

    A throw is followed up only if at first sight it is `least_gain` pixels better than the limb's present pose.
    """
    cost, random, limbs = fit.cost(pose), np.random.default_rng(seed), fit.puppet.linkage.limbs
    better = []
    for number, limb in enumerate(limbs):
        for thrown in _best_throws(fit, pose, number, random, least_gain):
            if (its_cost := fit.cost(settled := fit.refined(thrown, CLOSING_IN))) < cost:
                better.append((its_cost, limb, settled))
            yield number / len(limbs)
    # Several limbs may have reached for the same foot. The one that fits it best has it.
    for rank, (its_cost, limb, other) in enumerate(sorted(better, key=lambda each: each[0])):
        if rank:
            turns = pose.turns.copy()
            turns[limb] = other.turns[limb]
            its_cost = fit.cost(other := fit.refined(PuppetPose(pose.shift, turns), CLOSING_IN[1:]))
        if its_cost < cost:
            pose, cost = other, its_cost
        yield 1
    return pose, cost


@dataclass(frozen=True, eq=False)
class _LimbTarget:
    """By points alone: those of a limb should lie within the silhouette, and near to what is bare of it."""

    fit: SilhouetteFit
    binding: Floats  # (N, 4J) of the limb's points
    bare: Floats  # (B, 2) pixels

    def pixels(self, throws: PuppetPose) -> Floats:
        """(K, N, 2) of K poses."""
        puppet = self.fit.puppet
        transforms = puppet.transforms(*puppet.joints(throws)).swapaxes(0, 1).reshape(self.binding.shape[1], -1)
        return self.fit.camera.project(times(self.binding, transforms).reshape(len(self.binding), -1, 3).swapaxes(0, 1))

    def misses(self, throws: PuppetPose, pixels: Floats, farthest: float) -> Floats:
        fit = self.fit
        x, y = (np.clip(pixels[..., axis], 0, side - 1).astype(int) for axis, side in enumerate(fit.camera.size))
        outside = np.minimum(fit.to_outline[y, x] * ~fit.silhouette[y, x], farthest).mean(1)
        squares = (pixels**2).sum(-1, keepdims=True) - 2 * times(pixels, self.bare.T)
        unclaimed = np.sqrt(np.clip(squares.min(1) + (self.bare**2).sum(1), 0, farthest**2)).mean(1)
        return np.asarray(outside + unclaimed + UNLIKELY_THROW * fit.unlikeliness(throws))


def _best_throws(
    fit: SilhouetteFit, pose: PuppetPose, number: int, random: np.random.Generator, least_gain: float
) -> list[PuppetPose]:
    puppet, limb = fit.puppet, fit.puppet.linkage.limbs[number]
    points, (bare, jutting) = puppet.limb_points[number], _bare_pixels(fit, pose, limb)
    if not len(points) or not len(bare):
        return []
    target = _LimbTarget(fit, puppet.binding[points].toarray(), bare)
    bred = np.array([each.turns[limb] for each in (pose, puppet.unmoved, fit.expected or puppet.unmoved)])
    for spread, farthest in THROWING_ROUNDS:
        angles = random.normal(size=(THROWS, len(limb), 3)) * random.uniform(0.3, 1.3, (THROWS, 1, 1))
        angles[: len(bred)] = 0
        turns = np.repeat(pose.turns[None], THROWS + 1, 0)
        turns[1:, limb] = _turned(puppet.linkage, limb, bred[np.arange(THROWS) % len(bred)], spread * angles)
        throws = PuppetPose(np.tile(pose.shift, (THROWS + 1, 1)), turns)
        if spread == THROWING_ROUNDS[0][0]:  # few throws would hit a thin leg by chance
            goals = random.choice(bare, THROWS - THROWS_BRED, p=jutting**3 / (jutting**3).sum())
            turns[-len(goals) :] = _reaching(fit, throws[-len(goals) :], limb, points[0], goals)
        misses = target.misses(throws, pixels := target.pixels(throws), farthest)
        best = np.argsort(misses)[:THROWS_BRED]
        bred = turns[best][:, limb]
    kept = [0]
    for throw in best[misses[0] - misses[best] > least_gain]:
        if length(pixels[kept] - pixels[throw]).mean(1).min() > SAME_THROW:
            kept.append(int(throw))
    return [throws[throw] for throw in kept[1 : THROWS_REFINED + 1]]


def _turned(linkage: Linkage, limb: Ints, turns: Floats, angles: Floats) -> Floats:
    """The limb's (K, J, 4) turns, turned on by (K, J, 3) angles about its joints' own axes, in their play."""
    steps = np.einsum("kja,jai->kji", angles * linkage.play[limb], linkage.axes[limb])
    return quat.multiply(quat.from_rotvec(steps), turns)


def _reaching(fit: SilhouetteFit, poses: PuppetPose, limb: Ints, tip: int, goals: Floats) -> Floats:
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


def _bare_pixels(fit: SilhouetteFit, pose: PuppetPose, limb: Ints) -> tuple[Floats, Floats]:
    """(B, 2) of the silhouette that the body leaves bare without the limb, and how far from the body each is."""
    cv2, puppet, in_limb = library("cv2"), fit.puppet, fit.puppet.influences[:, limb[0]] > 0.5
    others = rasterise(puppet.vertices(pose), puppet.triangles[~in_limb[puppet.triangles].all(1)], fit.camera).covered
    jutting = np.minimum(cv2.distanceTransform((~others).view(np.uint8), cv2.DIST_L2, 3), sum(others.shape))
    bare = np.argwhere(fit.silhouette & (jutting > SLIVER))
    bare = bare[np.unique((bare // BARE_CELL) @ [others.shape[1], 1], return_index=True)[1]]
    bare = bare[np.linspace(0, len(bare) - 1, min(len(bare), BARE_POINTS)).astype(int)]
    return bare[:, ::-1] + 0.5, jutting[tuple(bare.T)].astype(float)
