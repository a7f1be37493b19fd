"""Which bones of a character follow a video, and the limbs that they make up."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ....character import Motion, Skin
from ....character.anatomy import OFF_CENTRE, Anatomy
from ....character.model import main_bones, vertex_areas
from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Ints, X, length, signed_angle
from .play import find_hinge_axes, freedom_of, is_person

MOST_FOLLOWED_JOINTS = 60
SMALLEST_PART = 0.035  # of the body's size: a bone whose skin lies nearer to it than this is too small to see turn
SLIGHT_PART = 0.12  # the same for a person's bones that have no role
LOPSIDED_TWIN = 0.08  # of the body's size
LIMB_REACH = 0.15  # of the body's size
NEIGHBOURING = 0.4  # of their length: how far apart two such limbs are at most, on average


@dataclass(frozen=True, eq=False)
class OneWayJoints:
    """A biped's knees and elbows, which bend one way only."""

    joints: Ints  # (H,)
    axes: Floats  # (H, 3)
    bends: Floats  # (H,) radians, in the start pose


@dataclass(frozen=True, eq=False, kw_only=True)
class Linkage:
    """J joints, parents first, in the world as the start pose has them. The first carries the whole body."""

    bones: Ints  # (J,) of the skeleton
    parents: Ints  # (J,)
    carriers: Ints  # for each bone of the skeleton, the joint that it rides on; -1 if it is no part of the body
    pivots: Floats  # (J, 3)
    ends: Floats  # (J, 3)
    axes: Floats  # (J, 3, 3): its rows are the axes of flexion, of swinging to the side and of twist
    play: Floats  # (J, 3) radians about those
    sides: Floats  # (J,) 1 for the left, -1 for the right, 0 for the middle
    twins: Ints  # (J,) the joint that is its mirror image at rest; -1 if there is none
    left: Floats  # (3,) of the body at rest
    from_rest: Floats  # (J, 4) how the start pose turns each joint
    hinges: OneWayJoints
    size: float

    def __len__(self) -> int:
        return len(self.bones)

    @cached_property
    def carries(self) -> Bools:
        """(J, J): whether the joint of the row moves that of the column."""
        table = np.eye(len(self), dtype=bool)
        for joint in range(len(self) - 1, 0, -1):
            table[self.parents[joint]] |= table[joint]
        return table

    @cached_property
    def levels(self) -> list[Ints]:
        """The joints after the first, by how many lie above them."""
        depths = self.carries.sum(0)
        return [np.flatnonzero(depths == depth) for depth in range(2, depths.max() + 1)]

    @cached_property
    def stiffness(self) -> Floats:
        """(J, 3, 3) the inverse of the covariance of each joint's turn."""
        return np.einsum("jai,ja,jak->jik", self.axes, self.play**-2, self.axes)

    @cached_property
    def paths(self) -> Floats:
        """(J,) from the first joint to each, along the bones. It is the same in any pose."""
        return np.append(0, length(self.pivots[1:] - self.pivots[self.parents[1:]])).dot(self.carries)

    @cached_property
    def limbs(self) -> list[Ints]:
        """The joints of each branch that is long and has no long branches of its own: legs, arms, a neck, a tail."""
        reaches = np.where(self.carries, self.paths + length(self.ends - self.pivots) - self.paths[:, None], 0).max(1)
        long = reaches > LIMB_REACH * self.size
        forks = np.bincount(self.parents[1:], long[1:], len(self)) > 1
        forks[0] = True
        plain = long & ~(self.carries & forks).any(1)
        return [np.flatnonzero(self.carries[joint]) for joint in np.flatnonzero(plain & ~plain[self.parents])]

    @cached_property
    def middles(self) -> Ints:
        """The joint that carries the outer half of each limb."""
        return np.array([limb[(len(limb) - 1) // 2] for limb in self.limbs], int)

    @cached_property
    def pairs(self) -> list[tuple[Ints, Ints]]:
        """The joints of each left limb, and the same ones on the right."""
        lefts = (limb[self.twins[limb] >= 0] for limb in self.limbs if self.twins[limb[0]] >= 0)
        return [(limb, self.twins[limb]) for limb in lefts if self.sides[limb[-1]] > 0]

    @cached_property
    def rivals(self) -> list[tuple[Ints, Ints]]:
        """Limbs that may be taken for each other: the pairs, and those of one side that grow side by side."""
        neighbours = [
            (a, b)
            for a, b in combinations(self.limbs, 2)
            if len(a) == len(b) and self.sides[a[-1]] * self.sides[b[-1]] > 0
            if length(self.ends[a] - self.ends[b]).mean() < NEIGHBOURING * length(self.ends[a] - self.pivots[a]).sum()
        ]
        return self.pairs + neighbours

    @cached_property
    def alike(self) -> Bools:
        """(J, J): whether two joints keep one pace, as those of a pair of limbs do, and those of the trunk."""
        groups = np.full(len(self), -1)
        for number, limb in enumerate(self.limbs):
            groups[limb] = number
        for left, right in self.pairs:
            groups[groups == groups[right[0]]] = groups[left[0]]
        return np.asarray(groups[:, None] == groups)


def find_linkage(anatomy: Anatomy, skin: Skin, start: Motion) -> Linkage:
    """`start` is one frame."""
    skeleton = anatomy.character.skeleton
    size = float(np.ptp(skin.vertices, axis=0).max())
    parents, order = _one_body(anatomy, skin)
    levers = _levers(skeleton.positions, skin, parents, order)
    levers[_riding_bones(anatomy, levers < SLIGHT_PART * size)] = 0
    shortest = max(SMALLEST_PART * size, np.sort(levers)[::-1][MOST_FOLLOWED_JOINTS:].max(initial=0))
    bones = np.array([order[0], *(bone for bone in order[1:] if levers[bone] > shortest)])
    carriers = np.full(len(skeleton), -1)
    carriers[bones] = np.arange(len(bones))
    for bone in order:
        if carriers[bone] < 0:
            carriers[bone] = carriers[parents[bone]]

    turns = quat.multiply(start.rotations[0], quat.inverse(skeleton.rotations))
    ends = start.positions[0] + quat.rotate(turns, anatomy.ends - skeleton.positions)
    hinge_axes = find_hinge_axes(anatomy)
    sides, twins = _symmetry(anatomy, bones, size)
    freedoms = (
        freedom_of(anatomy, bone, bone == order[0], side != 0, hinge_axes)
        for bone, side in zip(bones, sides, strict=True)
    )
    axes, play = zip(*freedoms, strict=True)
    posed_axes = quat.rotate(turns[bones, None], np.array(axes))
    spans = ends - start.positions[0]
    limbs = [limb.bones for limb in anatomy.limbs if hinge_axes and limb.bones[1] in bones]
    uppers, lowers = np.array(limbs, int).reshape(-1, 2).T
    about = posed_axes[carriers[lowers], 0]
    hinges = OneWayJoints(carriers[lowers], about, signed_angle(spans[uppers], spans[lowers], about))
    return Linkage(
        bones=bones,
        parents=np.append(-1, carriers[parents[bones[1:]]]),
        carriers=carriers,
        pivots=start.positions[0, bones],
        ends=ends[bones],
        axes=posed_axes,
        play=np.array(play),
        sides=sides,
        twins=twins,
        left=quat.rotate(anatomy.frame, X),
        from_rest=turns[bones],
        hinges=hinges,
        size=size,
    )


def _one_body(anatomy: Anatomy, skin: Skin) -> tuple[Ints, list[int]]:
    """Parents by which one bone carries all the skin, and the bones that it carries, from itself down."""
    parents = np.array([anatomy.parents[bone] for bone in range(len(anatomy.parents))])

    def above(bone: int) -> list[int]:
        line = [bone]
        while parents[line[-1]] >= 0:
            line.append(int(parents[line[-1]]))
        return line

    lines = [above(bone) for bone in np.unique(main_bones(skin)).tolist()]
    shared = [bone for bone in lines[0] if all(bone in line for line in lines)]
    top = shared[0] if shared and not anatomy.roles else anatomy.hips
    over = above(top)[1:]
    parents[top] = -1
    for bone in np.unique(skin.bones[skin.weights > 0]).tolist():
        if top not in (line := above(bone)):
            parents[next((each for each in line[::-1] if each not in over), bone)] = top
    order = [top]
    for bone in order:
        order += np.flatnonzero(parents == bone).tolist()
    return parents, order


def _levers(joints: Floats, skin: Skin, parents: Ints, order: list[int]) -> Floats:
    """For each bone, twice the mean distance of the skin that it carries: about the length of all that."""
    owners, areas = main_bones(skin), vertex_areas(skin)
    powers = [np.ones(len(areas)), *skin.vertices.T, (skin.vertices**2).sum(1)]
    moments = np.stack([np.bincount(owners, areas * power, len(joints)) for power in powers], 1)
    for bone in order[:0:-1]:
        moments[parents[bone]] += moments[bone]
    spread = moments[:, 4] - 2 * (moments[:, 1:4] * joints).sum(1) + moments[:, 0] * (joints**2).sum(1)
    return 2 * np.sqrt(np.maximum(spread, 0) / np.maximum(moments[:, 0], 1e-30))


def _symmetry(anatomy: Anatomy, bones: Ints, size: float) -> tuple[Floats, Ints]:
    """`Linkage.sides` and `Linkage.twins`."""
    heads, left = anatomy.character.skeleton.positions[bones], quat.rotate(anatomy.frame, X)
    points = np.stack([heads, anatomy.ends[bones]], 1) - heads[0]
    leftwards = points.dot(left)
    sides = np.sign(leftwards[:, 1]) * (np.abs(leftwards[:, 1]) > OFF_CENTRE * size)
    gaps = length(points[:, None] - 2 * leftwards[:, None, :, None] * left - points).max(-1)
    twins = gaps.argmin(1)
    return sides, np.where((gaps.min(1) < LOPSIDED_TWIN * size) & (twins != np.arange(len(bones))), twins, -1)


def _riding_bones(anatomy: Anatomy, is_slight: Bools) -> list[int]:
    """A biped's fingers and helpers, and a person's twist bones and face: one camera cannot tell how those turn."""
    if not (roles := anatomy.roles):
        return []
    limbs = (*roles.arms, *roles.legs)
    own = {*roles.spine, *roles.neck, roles.head}
    own |= {bone for limb in limbs for bone in (limb.shoulder, limb.upper, limb.lower, limb.end, *limb.toes)}
    riding = [*roles.followers, *(bone for limb in limbs for bone in limb.digits)]
    if is_person(anatomy):  # in any other limb, a bone between two roles may be a joint of its own
        riding += [bone for limb in limbs for bone in (*limb.upper_twists, *limb.lower_twists)]
        riding += np.flatnonzero(is_slight).tolist()
    return [bone for bone in riding if bone not in own]
