"""A few convex hulls for each link that moves, and the outline with which it meets the floor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from ....geometry.vectors import Floats, Ints, distance_to_segment, length, sphere_directions, unit
from ..anatomy.body import RobotAnatomy
from ..kinematics import moved, transforms_in_place

HULL_CORNERS = 32
EIGHTHS, IN_AN_EIGHTH = 8, 12  # of an outline's points
MOST_HULLS = 5  # on one link
STICKING_OUT = 0.008  # leg lengths by which a shape may stick out of another, and still be left to that one
HULL_PROBES = np.concatenate([np.eye(3), -np.eye(3), sphere_directions(600)])


TIE_BREAKER = np.array([1, 2**0.5, 5**0.5]) / 1000  # so that the last digit in a file does not pick among like points


@dataclass(frozen=True, eq=False)
class Hulls:
    """K hulls, in the zero pose."""

    links: Ints  # (K,)
    corners: Floats  # (K, HULL_CORNERS, 3), of which some may repeat
    padding: Floats  # (K,) how far the true shape may lie outside those
    outer: Ints  # those that no other of their link holds
    colliding: Ints  # those that a simulator collides

    @cached_property
    def centres(self) -> Floats:
        return (self.corners.min(1) + self.corners.max(1)) / 2

    @cached_property
    def radii(self) -> Floats:
        return length(self.corners - self.centres[:, None]).max(1) + self.padding

    @cached_property
    def offsets(self) -> Floats:
        """(3, V, K) of the corners from the centres. Single precision is enough for these, and faster."""
        return (self.corners - self.centres[:, None]).T.astype(np.float32, order="C")

    @cached_property
    def capsules(self) -> tuple[Floats, Floats]:
        """Of capsules around them: the (K, 3) halves of their axes, and their (K,) radii."""
        offsets = self.corners - self.centres[:, None]
        axes = np.linalg.svd(offsets * (1 + 10 * TIE_BREAKER), full_matrices=False)[2][:, 0]
        along = np.einsum("kvi,ki->kv", offsets, axes)
        widths = length(offsets - along[..., None] * axes[:, None]).max(1)
        halves = (np.maximum(np.abs(along).max(1) - widths / 2, 1e-4)[:, None] * axes)[:, None]
        return halves[:, 0], distance_to_segment(offsets, -halves, halves).max(1) + self.padding


@dataclass(frozen=True, eq=False)
class Outlines:
    """The points of L links that can be the first to meet the floor. A flat side has a corner in four eighths."""

    links: Ints  # (L,)
    points: Floats  # (L, EIGHTHS * IN_AN_EIGHTH, 3)

    @cached_property
    def boxes(self) -> tuple[Floats, Floats]:
        """Around them: the (L, 3) centres, and the half sizes."""
        low, high = self.points.min(1), self.points.max(1)
        return (low + high) / 2, (high - low) / 2

    def of(self, link: int) -> Floats:
        """No points, for a link that has no shape."""
        return self.points[self.links == link].reshape(-1, 3)


def fit_shapes(anatomy: RobotAnatomy) -> tuple[Hulls, Outlines]:
    robot, within = anatomy.robot, STICKING_OUT * anatomy.leg_length
    is_resting = ~np.isin(np.arange(len(robot.hinges)), anatomy.solved)
    rested = transforms_in_place(robot.hinges, np.where(is_resting, anatomy.rest_angles, robot.hinges.zeros)[None])[0]
    by_link: dict[int, list[tuple[Floats, bool]]] = {}
    for geom in robot.geoms:
        link = robot.bodies.links[geom.body]
        carrier = int(anatomy.carriers[link])
        points = moved(np.linalg.inv(rested[carrier]) @ rested[link], _extremes(geom.vertices))
        by_link.setdefault(carrier, []).append((points, geom.collides))

    soles = {leg.end.link: leg.end.frame for leg in anatomy.legs}
    links, shapes, outer, colliding, outlines = list[int](), list[Floats](), list[int](), list[int](), []
    for link, own in by_link.items():
        whole = _fewer([points for points, _ in own], within)
        solid = _fewer([points for points, collides in own if collides], within)
        outer += range(len(shapes), len(shapes) + len(whole))
        colliding += range(len(shapes) + len(whole), len(shapes) + len(whole) + len(solid))
        links, shapes = links + [link] * (len(whole) + len(solid)), shapes + whole + solid
        outlines.append(_outline(np.concatenate([points for points, _ in own]), soles.get(link, anatomy.pelvis.frame)))
    corners, padding = zip(*(_thinned(points, HULL_CORNERS, _probes_for(points)) for points in shapes), strict=True)
    hulls = Hulls(np.array(links), np.array(corners), np.array(padding), np.array(outer), np.array(colliding, int))
    return hulls, Outlines(np.array(list(by_link)), np.array(outlines))


def _extremes(points: Floats) -> Floats:
    if len(points) > len(HULL_PROBES):
        points = points[ConvexHull(points, qhull_options="QJ").vertices]
    return points[np.unique(((_probes_for(points) + TIE_BREAKER) @ points.T).argmax(1))]


def _probes_for(points: Floats) -> Floats:
    """With more of them across a long or a flat shape, whose sides curve only a little."""
    spreads, axes = np.linalg.eigh(np.cov(points.T))
    stretched = HULL_PROBES @ (axes / np.sqrt(np.maximum(spreads, 1e-3 * spreads[-1] + 1e-18))) @ axes.T
    return np.concatenate([HULL_PROBES, unit(stretched)])


def _fewer(shapes: list[Floats], within: float) -> list[Floats]:
    """Without those that lie in another. If there are still many, such as fingers, the nearest are joined."""
    kept, supports = list[Floats](), list[Floats]()
    for points in sorted(shapes, key=lambda points: points.mean(0) @ TIE_BREAKER - np.ptp(points, axis=0).sum()):
        support = (points @ HULL_PROBES.T).max(0)
        holder = next((i for i, other in enumerate(supports) if (support < other + within).all()), None)
        if holder is None:
            kept.append(points)
            supports.append(support)
        else:
            kept[holder] = np.concatenate([kept[holder], points])
    while len(kept) > MOST_HULLS:
        last, support = kept.pop(), supports.pop()
        nearest = int(np.argmin([np.maximum(support - other, 0).sum() for other in supports]))
        kept[nearest], supports[nearest] = np.concatenate([kept[nearest], last]), np.maximum(supports[nearest], support)
    return kept


def _thinned(points: Floats, count: int, probes: Floats) -> tuple[Floats, float]:
    """So many of the points, picked to reach as far as all do along each probe; and the most that they fall short."""
    heights = points @ (probes + TIE_BREAKER).T
    farthest, wanted = heights.argmax(0), heights.max(0)
    picked, preference = [farthest[0]], np.linspace(1.1, 1, len(probes))
    short = wanted - heights[farthest[0]]
    while len(picked) < count and short.max() > 0:
        picked.append(farthest[(short * preference).argmax()])
        short = np.minimum(short, wanted - heights[picked[-1]])
    return points[np.resize(picked, count)], float(short.max())


def _outline(points: Floats, frame: Floats) -> Floats:
    """Halved along each of the frame's axes in turn, the longest first."""
    probes = np.concatenate([[-frame[:, 2]], _probes_for(points)])
    parts = [_thinned(points, EIGHTHS * IN_AN_EIGHTH, probes)[0]]
    axes = frame.T + TIE_BREAKER
    for axis in axes[np.argsort(-np.ptp(points @ axes.T, axis=0))]:
        parts = [half for part in parts for half in np.split(part[np.argsort(part @ axis, kind="stable")], 2)]
    return np.concatenate(parts)
