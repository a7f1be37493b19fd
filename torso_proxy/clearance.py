"""What must keep out of what, and how far in each may go."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.components import length
from ..geometry.vectors import Floats
from .body import Body, rest_pose
from .posed import Gap, PosedBody, Watch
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
    allowed: Floats | float  # the gap of each sphere, or pair of them, that counts as none
    give: float  # how far the spheres may press in
    least: Floats  # (F,) the gap to keep

    @cached_property
    def watch(self) -> Watch:
        return Watch(self.spheres, self.obstacle, WATCHED + max(0.0, float(self.least.max())), self.allowed)

    @property
    def of_legs(self) -> bool:
        return not self.spheres.startswith(ARM)


def measure(posed: PosedBody, clearances: list[Clearance], others: Iterable[Watch] = ()) -> dict[Watch, Gap]:
    """The gap at each clearance's watch, and at those others."""
    gaps = posed.gaps([*(each.watch for each in clearances if each.is_cone), *others])
    return gaps | {each.watch: _between_limbs(posed, each.watch) for each in clearances if not each.is_cone}


def within_reach(posed: PosedBody, clearances: list[Clearance]) -> list[Clearance]:
    """Those whose two parts a correction could ever bring together."""

    def nearest(clearance: Clearance) -> float:
        if not clearance.is_cone:
            return float(_between_limbs(posed, clearance.watch).size.min())
        shell, centres = posed.shells[clearance.obstacle], posed.centres(clearance.spheres)
        return float(shell.least_distance(centres[:, [centres.shape[1] // 2]]).min() / posed.body.rig.size)

    return [each for each in clearances if nearest(each) < FARTHEST_MOVE]


def find_clearances(source: PosedBody, target: PosedBody, margin: float, clean_up: bool, arms: bool) -> list[Clearance]:
    """Parts that overlap in the rest pose may go on doing so. No more room is asked for than the source has."""
    body = target.body
    wanted = [(f"{a}.L", f"{b}.R", False) for a, b in LIMBS_AGAINST if {f"{a}.L", f"{b}.R"} <= body.spheres.keys()]
    wanted += [(name, cone, True) for name in body.spheres if name.startswith(ARM) for cone in touchable(body, name)]
    asked = [
        Clearance(name, obstacle, is_cone, 0.0, _give(body.spheres[name], name) * is_cone, np.full(1, margin * is_cone))
        for name, obstacle, is_cone in wanted
        if arms or not name.startswith(ARM)
    ]
    compared = [
        each
        for each in asked
        if each.spheres in source.body.spheres
        and each.obstacle in (source.body.cones if each.is_cone else source.body.spheres)
        and (not clean_up or (each.is_cone and margin > 0 and not source.body.rig.estimated))
    ]
    theirs = _allowing_rest(source.body, compared)
    gaps = measure(source, list(theirs.values()))
    clearances = []
    for each, ours in _allowing_rest(body, asked).items():
        least = np.full(len(target.pose), each.least)
        if each in theirs:
            least = np.minimum(least, np.maximum(gaps[theirs[each].watch].size, 0 if clean_up else -np.inf))
        clearances.append(replace(ours, least=least - each.give * (least <= 0)))
    return clearances


def _give(spheres: Spheres, name: str) -> float:
    """How far an arm may press into the body. Most of all the upper arm does, against the flank."""
    return max(PRESS, GIVE * float(spheres.radii.mean()) * (2 if name.startswith("upper_arm") else 1))


def _allowing_rest(body: Body, clearances: list[Clearance]) -> dict[Clearance, Clearance]:
    """Each, with the overlaps of this body's rest pose allowed."""
    new = [each for each in clearances if (each.spheres, each.obstacle) not in body.overlaps]
    resting = PosedBody(body, rest_pose(body.rig))
    gaps = resting.gaps((each.watch for each in new if each.is_cone), every_sphere=True)
    gaps |= {each.watch: _between_limbs(resting, each.watch) for each in new if not each.is_cone}
    body.overlaps.update({(at.spheres, at.obstacle): np.minimum(gap.sizes[:, 0], 0) for at, gap in gaps.items()})
    return {each: replace(each, allowed=body.overlaps[each.spheres, each.obstacle]) for each in clearances}


def _between_limbs(posed: PosedBody, watch: Watch) -> Gap:
    """Of every sphere on the left with every one on the right."""
    radii = np.add.outer(posed.body.spheres[watch.spheres].radii, posed.body.spheres[watch.obstacle].radii)
    points = np.repeat(posed.centres(watch.spheres), radii.shape[1], 1)
    offsets = (points.reshape(3, *radii.shape, -1) - posed.centres(watch.obstacle)[:, None]).reshape(points.shape)
    return Gap(length(offsets) - ((1 - GIVE) * radii.ravel() + watch.allowed)[:, None], points, offsets)
