"""What must keep out of what, and how far in each may go."""

from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Floats, length, unit
from .body import rest_pose
from .posed import Gap, PosedBody, least_gap
from .spheres import Spheres
from .touches import PRESS, touchable

ARM = ("upper_arm", "elbow", "forearm", "hand")
LIMBS_AGAINST = [("thigh", "thigh"), ("shin", "shin"), ("foot", "foot"), ("shin", "thigh"), ("thigh", "shin")]
LIMBS_AGAINST += [
    ("foot", "shin"),
    ("shin", "foot"),
    ("forearm", "forearm"),
    ("elbow", "forearm"),
    ("forearm", "elbow"),
]
GIVE = 0.12  # the share of their thickness by which two limbs may press into each other
FARTHEST_MOVE = 0.3  # leg lengths
WATCHED = 0.03  # leg lengths: a wider gap is not measured


@dataclass(frozen=True, eq=False)
class Clearance:
    """A string of spheres against a cone, or against the other side's spheres."""

    spheres: str
    obstacle: str
    is_cone: bool
    allowed: Floats  # the gap of each sphere, or pair of them, that counts as none
    give: float  # how far the spheres may press in
    least: Floats  # (F,) the gap to keep

    def gap(self, posed: PosedBody) -> Gap:
        if self.is_cone:
            return posed.gap(self.spheres, self.obstacle, WATCHED + max(0.0, self.least.max()), self.allowed)
        sizes, points, offsets = _pair_gaps(posed, self.spheres, self.obstacle)
        return least_gap(sizes - self.allowed, points, unit(offsets))

    def within_reach(self, posed: PosedBody) -> bool:
        """Whether a correction could ever bring the two together."""
        if not self.is_cone:
            return bool(self.gap(posed).size.min() < FARTHEST_MOVE)
        centres = posed.centres(self.spheres)
        nearest = posed.shells[self.obstacle].least_distance(centres[:, centres.shape[1] // 2]).min()
        return bool(nearest < FARTHEST_MOVE * posed.body.rig.size)

    @property
    def of_legs(self) -> bool:
        return not self.spheres.startswith(ARM)


def find_clearances(source: PosedBody, target: PosedBody, margin: float, clean_up: bool, arms: bool) -> list[Clearance]:
    """Parts that overlap in the rest pose may go on doing so. No more room is asked for than the source has."""
    spheres = target.body.spheres
    wanted = [(f"{a}.L", f"{b}.R", False) for a, b in LIMBS_AGAINST if f"{a}.L" in spheres and f"{b}.R" in spheres]
    wanted += [(name, cone, True) for name in spheres if name.startswith(ARM) for cone in touchable(target.body, name)]
    resting = [PosedBody(each.body, rest_pose(each.body.rig)) for each in (source, target)]
    clearances = []
    for name, obstacle, is_cone in (each for each in wanted if arms or not each[0].startswith(ARM)):
        give, least = _give(spheres[name], name) if is_cone else 0.0, np.full(len(target.pose), margin * is_cone)
        shared = name in source.body.spheres and obstacle in (source.body.cones if is_cone else source.body.spheres)
        if shared and (not clean_up or (is_cone and margin > 0 and not source.body.rig.estimated)):
            theirs = Clearance(name, obstacle, is_cone, _allowed(resting[0], name, obstacle, is_cone), give, least)
            least = np.minimum(least, np.maximum(theirs.gap(source).size, 0 if clean_up else -np.inf))
        least = least - give * (least <= 0)
        clearances.append(
            Clearance(name, obstacle, is_cone, _allowed(resting[1], name, obstacle, is_cone), give, least)
        )
    return clearances


def _give(spheres: Spheres, name: str) -> float:
    """How far an arm may press into the body. Most of all the upper arm does, against the flank."""
    return max(PRESS, GIVE * float(spheres.radii.mean()) * (2 if name.startswith("upper_arm") else 1))


def _allowed(resting: PosedBody, spheres: str, obstacle: str, is_cone: bool) -> Floats:
    gaps = resting.sphere_gaps(spheres, obstacle, WATCHED) if is_cone else _pair_gaps(resting, spheres, obstacle)
    return np.minimum(gaps[0][0], 0)


def _pair_gaps(posed: PosedBody, left: str, right: str) -> tuple[Floats, Floats, Floats]:
    """(F, pairs) gaps, and the (F, pairs, 3) centres on the left and offsets from those on the right."""
    radii = np.add.outer(posed.body.spheres[left].radii, posed.body.spheres[right].radii)
    points = np.repeat(posed.centres(left), radii.shape[1], 1)
    offsets = points - np.tile(posed.centres(right), (1, radii.shape[0], 1))
    return length(offsets) - (1 - GIVE) * radii.ravel(), points, offsets
