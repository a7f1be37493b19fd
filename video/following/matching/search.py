"""Looking for a better pose than small steps lead to. A search that finds none returns the very match it was given."""

import numpy as np

from ....geometry.vectors import Ints
from ....retarget.progress import Task
from ..model.equations import strain
from ..model.puppet import PuppetPose
from .limb_search import best_throws
from .lookalikes import flipped, swapped, turned
from .picture_fit import CLOSING_IN, Match, PictureFit, cheapest

# Shares of the cost:
WORTH_A_JUMP = 0.02  # a limb that is not seen could always gain less, by covering some flaw of the drawing
WORTH_RESTING = 0.005  # the same for a jump to an easier pose
PROMISING = 0.07  # a limb's pose that costs so much more may yet settle to less. A body's may cost twice that
# Pixels of a coarse fit:
DRAWING_NEAR, FROM_AFAR = (6.0, 6.0), (4.0, 4.0, 3.0)


def unbent(fit: PictureFit, pose: PuppetPose) -> Match:
    """From where this pose has the body, with every joint as the puppet starts."""
    pose = pose.with_joints_of(fit.puppet.unmoved, np.arange(1, len(pose.turns)))
    return fit.refined(fit.match(fit.drawn_near(pose, DRAWING_NEAR)), FROM_AFAR)


def search_body(fit: PictureFit, best: Match) -> Task[Match]:
    """Joints that have bent to suit a wrong view hold the body there. So it is turned, and it is unbent."""
    tried = [unbent(fit, best.pose)]
    for pose in turned(fit, best.pose):
        yield len(tried) / 5
        tried.append(fit.refined(fit.match(pose), CLOSING_IN[:2]))
    return _settled(fit, cheapest(*tried), None, best)


def search_limbs(fit: PictureFit, best: Match, seed: int, recalled: PuppetPose | None = None) -> Task[Match]:
    """Each swaps with its rivals, and is unbent, mirrored, flipped and thrown about, also from `recalled` poses.

    The rest of the body stays, as its wobbles would cost more than one limb's being right gains.
    """
    random, linkage, better = np.random.default_rng(seed), fit.puppet.linkage, []
    for pair in linkage.rivals:
        best = _best_of(fit, swapped(fit, best.pose, pair), np.concatenate(pair), best)
        yield 0
    for number, limb in enumerate(linkage.limbs):
        poses = best_throws(fit, best, number, random, recalled)
        plain = [best.pose.with_joints_of(each, limb) for each in (fit.puppet.unmoved, fit.puppet.mirrored(best.pose))]
        others = [
            pose for pose in plain + flipped(fit, best.pose, limb) if not np.allclose(pose.turns, best.pose.turns)
        ]
        matches = [fit.match(pose, best.model.lighting) for pose in others]
        if matches and (other := cheapest(*matches)).cost < best.cost * (1 + PROMISING):
            poses.append(other.pose)
        if (found := _best_of(fit, poses, limb, best)) is not best:
            better.append((found, limb))
        yield (number + 1) / len(linkage.limbs)
    # Several limbs may have reached for the same foot. The one that fits it best has it.
    for found, limb in sorted(better, key=lambda each: each[0].cost):
        other = fit.match(best.pose.with_joints_of(found.pose, limb), best.model.lighting)
        best = _better(fit, other, best)
    return best


def _best_of(fit: PictureFit, poses: list[PuppetPose], joints: Ints, best: Match) -> Match:
    tried = [fit.refined(fit.match(pose, best.model.lighting), CLOSING_IN[:2], joints) for pose in poses]
    return _settled(fit, cheapest(*tried), joints, best) if tried else best


def _settled(fit: PictureFit, other: Match, joints: Ints | None, best: Match) -> Match:
    if other.cost > best.cost * (1 + PROMISING * (2 if joints is None else 1)):
        return best
    other = fit.refined(other, CLOSING_IN, joints)
    return _better(fit, other, best)


def _better(fit: PictureFit, other: Match, best: Match) -> Match:
    is_easier = strain(fit.puppet.linkage, other.pose) < strain(fit.puppet.linkage, best.pose)
    return other if other.cost < best.cost * (1 - (WORTH_RESTING if is_easier else WORTH_A_JUMP)) else best
