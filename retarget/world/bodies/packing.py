"""A whole skin as overlapping balls that cover it, for keeping bodies out of each other.

The skin is cut into pieces that are nearly convex, and each piece's hull is filled with as few balls as will do. So it
does not matter whether a mesh is open, layered or turned inside out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....geometry.matrices import times
from ....geometry.vectors import Floats, Ints, along_segment, sphere_directions, unit
from ....rig_template.patches import Patch, bind_points
from ....rig_template.pose import Pose
from ....rig_template.rig import Rig
from ....torso_proxy.fitting.samples import sample_skin
from ....torso_proxy.segments import HEAD, TRUNK, Segment, end_segment

STANDS_OUT, LIES_WITHIN = 0.7, 0.7  # centimetres by which a ball may stand out of the skin, and the skin out of a ball
POINT_SPACING, MOST_POINTS = 2.2, 2500  # centimetres; of one part
MOST_TRIED, MOST_BALLS = 300, 48  # of one piece
WORTH_A_CUT, SMALLEST_PIECE, MOST_CUTS = 0.72, 12.0, 3  # of its box's volume; centimetres; one after the other
BUNCH = 8
_FACES = np.concatenate([sphere_directions(90), np.eye(3), -np.eye(3)])


@dataclass(frozen=True, eq=False)
class Packing:
    """B bunches, each of `BUNCH` neighbouring balls. A smaller bunch has one of its balls several times."""

    parts: list[Segment]  # (B,)
    bones: Ints  # (B,) the trunk's or the limb's main bone that each goes with
    radii: Floats  # (B, BUNCH)
    balls: Ints  # (B, BUNCH) among the points of the `patches`
    patches: list[Patch]

    def posed(self, pose: Pose) -> Floats:
        """(N, 3, F) the centres. The pose has fingers and toes."""
        return np.concatenate([patch.coordinates(pose) for patch in self.patches])


def pack(rig: Rig, centimetre: float) -> Packing:
    """It is as exact as a `centimetre` is long, in rig space."""
    parts, bones, radii, balls, patches, count = [], [], [], [], [], 0
    for part, bone, skin_of in _parts(rig):
        points, vertices = _skin(rig, skin_of, centimetre)
        if not len(points):
            continue
        filled = [_filled(points[piece], centimetre) for piece in _pieces(points, centimetre, MOST_CUTS)]
        centres, sizes = map(np.concatenate, zip(*filled, strict=True))
        # A ball moves as the skin that it touches does.
        nearest = np.argsort(_distances(centres, points), 1)[:, : 2 * BUNCH]
        shares = np.full(nearest.shape, 1 / nearest.shape[1])
        patches.append(bind_points(rig, bone, centres, vertices[nearest], shares))
        is_hand = np.zeros(len(centres), bool)
        if part.kind == "forearm":  # a hand that has no bone is the far end of its skin
            is_hand = along_segment(centres, *rig.rest[[bone, rig.limb_of[bone].bones.end]]) > 1
        for bunch in [*_bunches(centres, np.flatnonzero(is_hand)), *_bunches(centres, np.flatnonzero(~is_hand))]:
            parts.append(Segment("hand", part.side) if is_hand[bunch[0]] else part)
            bones.append(bone)
            radii.append(sizes[bunch])
            balls.append(count + bunch)
        count += len(centres)
    return Packing(parts, np.array(bones), np.array(radii), np.array(balls), patches)


def _parts(rig: Rig) -> Iterator[tuple[Segment, int, tuple[int, ...]]]:
    """Each with the bone that it goes with, and those whose skin it is."""
    roles = rig.roles
    lower, upper = roles.spine[: len(roles.spine) // 2], roles.spine[len(roles.spine) // 2 :]
    yield TRUNK, roles.hips, (roles.hips, *lower)
    yield TRUNK, roles.chest, (*upper, *roles.neck, *(arm.shoulder for arm in roles.arms))
    yield HEAD, roles.head, (roles.head,)
    for limb in rig.limbs:
        bones = limb.bones
        yield Segment("thigh" if limb.sole else "upper_arm", limb.side), bones.upper, (bones.upper, *bones.upper_twists)
        yield Segment("shin" if limb.sole else "forearm", limb.side), bones.lower, (bones.lower, *bones.lower_twists)
        # A thick palm's skin may belong to its fingers' first bones, and would be hollow without it.
        yield end_segment(limb), bones.end, (bones.end, *bones.toes, *(each[0] for each in bones.fingers.values()))
        for finger in bones.fingers.values():
            yield end_segment(limb), bones.end, tuple(finger)


def _skin(rig: Rig, bones: tuple[int, ...], centimetre: float) -> tuple[Floats, Ints]:
    """(N, 3) points all over it, with its corners; and the (N,) vertex that each moves with."""
    own, vertices = rig.surface.indices(*bones), rig.surface.skin.vertices
    if not len(own):
        return vertices[own], own
    count = min(rig.surface.areas[own].sum() / (POINT_SPACING * centimetre) ** 2, MOST_POINTS)
    samples = sample_skin(rig.surface, bones, int(count) + 1)
    corners = own[np.unique(times(_FACES, vertices[own].T).argmax(1))]
    nearest = samples.corners[np.arange(len(samples.points)), samples.shares.argmax(1)]
    return np.concatenate([vertices[corners], samples.points]), np.concatenate([corners, nearest])


def _pieces(points: Floats, centimetre: float, cuts: int) -> list[Ints]:
    """Which of (N, 3) points make each. An ear or a tail is cut off, as the boxes round the two halves are smaller."""
    centred, least = points - points.mean(0), SMALLEST_PIECE * centimetre
    local = times(centred, np.linalg.eigh(times(centred.T, centred))[1])
    if not cuts or len(points) < 4 * BUNCH or np.ptp(local, axis=0).max() < 2 * least:
        return [np.arange(len(points))]

    def volumes(ordered: Floats) -> Floats:
        return (np.maximum.accumulate(ordered, 1) - np.minimum.accumulate(ordered, 1) + least / 2).prod(-1)

    orders = np.argsort(local, 0).T
    first, second = volumes(local[orders]), volumes(local[orders[:, ::-1]])[:, ::-1]
    axis, cut = np.unravel_index((first + second).argmin(), first.shape)
    if first[axis, cut] + second[axis, cut] > WORTH_A_CUT * first[axis, -1]:
        return [np.arange(len(points))]
    halves = orders[axis, : cut + 1], orders[axis, cut:]
    return [half[piece] for half in halves for piece in _pieces(points[half], centimetre, cuts - 1)]


def _filled(points: Floats, centimetre: float) -> tuple[Floats, Floats]:
    """The centres and radii of balls in the hull of (N, 3) points, which cover those."""
    out, within = STANDS_OUT * centimetre, LIES_WITHIN * centimetre
    tried = points[:: len(points) // MOST_TRIED + 1]
    walls = times(points, _FACES.T).max(0) + out
    room = walls - times(tried, _FACES.T)
    # Under each point, the largest ball that stays in the hull and still comes near enough to it.
    outwards = unit(times(np.exp((room.min(1, keepdims=True) - room) / out), _FACES))
    depths = ((room + within) / np.maximum(1 - times(outwards, _FACES.T), 1e-3)).min(1)
    centres = tried - outwards * depths[:, None]
    radii = (walls - times(centres, _FACES.T)).min(1)

    covers = _distances(centres, tried) < radii[:, None] + 1.01 * within
    chosen: list[int] = []
    while covers.any() and len(chosen) < MOST_BALLS:
        chosen.append(int(covers.sum(1).argmax()))
        covers = covers[:, ~covers[chosen[-1]]]
    centres, radii = centres[chosen], radii[chosen]
    beyond = _distances(centres, points) - radii[:, None] - within
    return centres, radii + np.maximum(beyond * (beyond == beyond.min(0)), 0).max(1)


def _distances(first: Floats, second: Floats) -> Floats:
    squares = np.add.outer((first**2).sum(1), (second**2).sum(1)) - 2 * times(first, second.T)
    return np.sqrt(np.maximum(squares, 0))


def _bunches(centres: Floats, own: Ints) -> list[Ints]:
    if len(own) <= BUNCH:
        return [np.resize(own, BUNCH)] if len(own) else []
    order = own[np.argsort(centres[own, np.ptp(centres[own], axis=0).argmax()])]
    half = -(-len(own) // BUNCH) // 2 * BUNCH
    return _bunches(centres, order[:half]) + _bunches(centres, order[half:])
