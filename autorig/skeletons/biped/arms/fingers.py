"""The fingers that a hand has. They are read from the surface, which keeps apart fingers that lie side by side."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from .....geometry.vectors import Floats, Ints, Y, along_segment, distance_to_segment, length, reject, unit
from ....mesh import Mesh, mesh_edges, shell_labels, welded
from ...shape.symmetry import MIRROR_X
from ...shape.tubes import along_line, arc_lengths
from .joints import ArmJoints

HAND_TRIANGLES = 2500  # a coarser hand is divided, so that distances over it are true
SHORTEST_FINGER, THICKEST_FINGER = 0.11, 0.17  # hand lengths; the second is a radius
HAND_REACH = 1.6  # usual hand lengths from the wrist
MOST_HAND_SHELLS = 60
KNUCKLE_DEPTH = 0.45  # of a finger's free length: how far behind the web its first joint is


@dataclass(frozen=True, eq=False)
class Digits:
    thumb: Floats | None  # (4, 3) three joints and the tip
    fingers: list[Floats]  # the same, from the index finger on

    @property
    def is_whole(self) -> bool:
        """A guard and a pommel pass for a few fingers, but not for three and a thumb."""
        return len(self.fingers) > 2 and self.thumb is not None

    def mirrored(self) -> "Digits":
        thumb = None if self.thumb is None else self.thumb * MIRROR_X
        return Digits(thumb, [finger * MIRROR_X for finger in self.fingers])


def find_hand(mesh: Mesh, arm: ArmJoints, forward: Floats) -> tuple[Floats, Digits]:
    """An arm's (4, 3) joints, with the wrist moved back if it left no room for a palm; and its digits."""
    shoulder, elbow, wrist, tip = arm.joints
    if arm.is_fitted:
        return _fitted_hand(mesh, arm.joints, forward)
    digits = _digits(mesh, wrist, tip, forward)
    if not digits.fingers:  # what was taken for the wrist may be the root of a thick finger
        digits = _digits(mesh, (wrist + elbow) / 2, tip, forward)
    if digits.fingers:
        knuckles = np.mean([finger[0] for finger in digits.fingers], axis=0)
        breadth = length(digits.fingers[0][0] - digits.fingers[-1][0])
        lacking = breadth - (knuckles - wrist) @ unit(wrist - elbow)
        if lacking > 0:
            wrist = wrist + unit(elbow - wrist) * min(2 * lacking, 0.4 * length(elbow - wrist))
            digits = _digits(mesh, wrist, tip, forward)
    return np.array([shoulder, elbow, wrist, tip]), digits


def shows_fingers(mesh: Mesh, arm: ArmJoints) -> bool:
    """Whether a traced arm ends in a whole hand."""
    return _digits(mesh, arm.joints[2], arm.joints[3], Y).is_whole


def thumb_side(mesh: Mesh, arm: ArmJoints) -> float:
    """From -1 to 1 along Y: where a free hand has its thumb, which is to the front."""
    if arm.is_fitted:
        return 0.0
    # The foremost digit passes for a thumb if none is plainly one. Trying both ways cancels that.
    hands = [_digits(mesh, arm.joints[2], arm.joints[3], way) for way in (Y, -Y)]
    return sum(float(unit(hand.thumb[2] - hand.fingers[-1][0])[1]) for hand in hands if hand.thumb is not None) / 2


def _fitted_hand(mesh: Mesh, arm: Floats, forward: Floats) -> tuple[Floats, Digits]:
    """With the fingertip moved to where the hand's own skin ends."""
    _, elbow, wrist, tip = arm
    own = _own_skin(mesh, wrist, wrist + unit(wrist - elbow) * length(tip - wrist))
    if own is None:
        return arm, Digits(None, [])
    points = own.vertices[own.triangles.ravel()]
    points = points[(points - wrist) @ (wrist - elbow) > 0]
    reaches = length(points - wrist)
    tip = wrist + unit(points[reaches > 0.7 * reaches.max()].mean(0) - wrist) * reaches.max()
    digits = _digits(own, wrist, tip, forward)
    return np.vstack([arm[:3], tip]), digits if digits.is_whole else Digits(None, [])


def _own_skin(mesh: Mesh, wrist: Floats, tip: Floats) -> Mesh | None:
    """The pieces of surface that end near the wrist, as a thigh or a prop does not. None if it is fused to one."""
    size = length(tip - wrist)
    ahead, reaches = (mesh.vertices - wrist) @ unit(tip - wrist) / size, length(mesh.vertices - wrist) / size
    is_ahead, is_near = ahead > -0.1, reaches < HAND_REACH
    part = Mesh(mesh.vertices, mesh.triangles[(is_ahead & is_near)[mesh.triangles].any(1)])
    pieces = shell_labels(part)
    own = part.triangles[~np.isin(pieces, pieces[is_ahead & ~is_near])[part.triangles[:, 0]]]
    return Mesh(mesh.vertices, own) if ((ahead[own] > 0) & (reaches[own] > 0.5)).any() else None


def _digits(mesh: Mesh, wrist: Floats, tip: Floats, forward: Floats) -> Digits:
    """None for a mitten or a fist."""
    hand = _hand(_own_skin(mesh, wrist, tip) or mesh, wrist, tip)
    lines = _protrusions(hand, wrist, tip) if len(hand.triangles) else []
    lines = sorted(lines, key=lambda line: -arc_lengths(line)[-1])[:5]
    if len(lines) < 3:  # two are a mitten and its thumb
        return Digits(None, [])

    # A thumb leaves the palm nearer the wrist than the fingers do. On a cartoon's hand it may only be the foremost.
    bases = np.array([line[0] for line in lines])
    across = np.linalg.svd(reject(bases - bases.mean(0), unit(tip - wrist)))[2][0]
    lines = [lines[each] for each in np.argsort(-bases @ across * np.copysign(1, across @ forward))]
    reaches = np.array([length(line[0] - wrist) + length(line[-1] - wrist) for line in lines])
    if reaches[-1] < 0.85 * reaches[0]:
        lines, reaches = lines[::-1], reaches[::-1]
    if len(lines) < 5 and reaches[0] > 0.95 * np.median(reaches[1:]):
        return Digits(None, _finger_joints(lines, wrist))
    thumb = np.vstack([wrist + 0.3 * (lines[0][0] - wrist), lines[0]])
    return Digits(along_line(thumb, [0, 0.38, 0.7, 1]), _finger_joints(lines[1:], wrist))


def _finger_joints(lines: list[Floats], wrist: Floats) -> list[Floats]:
    """The knuckles lie in a row behind the webs, even where two fingers are joined for part of their length."""
    webs, tips = (np.array([length(line[end] - wrist) for line in lines]) for end in (0, -1))
    knuckles = webs - KNUCKLE_DEPTH * (tips - webs)
    row = max(np.percentile(knuckles, 25), 0.42 * tips.max())
    fingers = []
    for line, depth in zip(lines, webs - np.clip(knuckles, 0.92 * row, 1.12 * row), strict=True):
        back = unit(unit(line[1] - line[-2]) + unit(wrist - line[0]))
        fingers.append(along_line(np.vstack([line[0] + back * max(depth, 0), line]), [0, 0.44, 0.74, 1]))
    return fingers


def _hand(mesh: Mesh, wrist: Floats, tip: Floats) -> Mesh:
    def cropped(part: Mesh) -> Mesh:
        near = distance_to_segment(part.vertices, wrist, tip) < 0.7 * length(tip - wrist)
        near &= along_segment(part.vertices, wrist, tip) > 0
        used, corners = np.unique(part.triangles[near[part.triangles].any(1)], return_inverse=True)
        return Mesh(part.vertices[used], corners.reshape(-1, 3))

    hand = cropped(mesh)
    while 0 < len(hand.triangles) < HAND_TRIANGLES:
        corners = hand.vertices[hand.triangles]
        points = np.hstack([corners, (corners + np.roll(corners, -1, 1)) / 2]).reshape(-1, 3)
        quarters = np.arange(0, len(points), 6)[:, None] + [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]
        hand = cropped(welded(Mesh(points, quarters.reshape(-1, 3)))[0])
    return hand


def _shell_links(hand: Mesh, reach: float) -> Ints:
    """(L, 2) the shortest links that join a hand of rigid parts into one. A thigh beside it stays apart."""
    shells = shell_labels(hand)
    largest = np.argsort(-np.bincount(shells))[:MOST_HAND_SHELLS]
    gaps, nearest = np.full(len(shells), np.inf), np.zeros(len(shells), int)
    apart, links = np.isin(shells, largest), []
    newest = largest[0]
    while (apart := apart & (shells != newest)).any():
        members = np.flatnonzero(shells == newest)
        found, places = KDTree(hand.vertices[members]).query(hand.vertices, distance_upper_bound=reach)
        nearer = found < gaps
        gaps[nearer], nearest[nearer] = found[nearer], members[places[nearer]]
        vertex = np.flatnonzero(apart)[gaps[apart].argmin()]
        if np.isfinite(gaps[vertex]):
            links.append((vertex, nearest[vertex]))
        newest = shells[vertex]
    return np.array(links, int).reshape(-1, 2)


def _protrusions(hand: Mesh, wrist: Floats, tip: Floats) -> list[Floats]:
    """The line of each slender one, from its web to its tip."""
    size = float(length(tip - wrist))
    edges = np.vstack([mesh_edges(hand), _shell_links(hand, 0.08 * size)])
    lengths = length(hand.vertices[edges[:, 0]] - hand.vertices[edges[:, 1]])
    cuff = (along_segment(hand.vertices, wrist, tip) < 0.1) & (length(hand.vertices - wrist) < 0.5 * size)
    if not cuff.any():
        return []
    graph = coo_matrix((lengths, tuple(edges.T)), (len(hand.vertices),) * 2)
    distances = dijkstra(graph, directed=False, indices=np.flatnonzero(cuff), min_only=True)
    lines = []
    for members in _peaks(distances, edges, SHORTEST_FINGER * size):
        points, levels = hand.vertices[members], distances[members]
        if np.ptp(levels) < SHORTEST_FINGER * size / 2:
            continue
        bands = np.minimum(5 * (levels - levels.min()) / np.ptp(levels), 4).astype(int)
        rings = [points[bands == band] for band in np.unique(bands)]
        line = np.array([(ring.min(0) + ring.max(0) + 2 * ring.mean(0)) / 4 for ring in rings])
        way = unit(line[-1] - line[0])
        radius = np.percentile(length(reject(rings[len(rings) // 2] - line[len(rings) // 2], way)), 90)
        is_long = len(line) > 2 and length(line[-1] - line[1]) > max(SHORTEST_FINGER * size / 3, 0.8 * float(radius))
        if is_long and radius < THICKEST_FINGER * size and levels.max() > 0.4 * size:
            lines.append(np.vstack([1.5 * line[0] - 0.5 * line[1], line[1:-1], points[levels.argmax()]]))
    return lines


def _peaks(heights: Floats, edges: Ints, prominence: float) -> list[list[int]]:
    """The vertices of each prominent peak of a function on a graph, down to the pass where it meets another."""
    edges = edges[np.isfinite(heights[edges]).all(1)]
    passes = heights[edges].min(1)
    order = np.argsort(-passes)
    groups = [[vertex] for vertex in range(len(heights))]
    owners, tops, is_single, peaks = list(range(len(heights))), heights.tolist(), [True] * len(heights), []
    for (start, end), level in zip(edges[order].tolist(), passes[order].tolist(), strict=True):
        small, large = sorted((owners[start], owners[end]), key=lambda group: len(groups[group]))
        if small == large:
            continue
        meet = min(tops[small], tops[large]) - level > prominence
        if meet:
            peaks += [groups[group].copy() for group in (small, large) if is_single[group]]
        is_single[large] = is_single[large] and is_single[small] and not meet
        tops[large] = max(tops[large], tops[small])
        for vertex in groups[small]:
            owners[vertex] = large
        groups[large] += groups[small]
    return peaks
