"""A light copy of a character that is quick to pose: its linkage, and a coarse mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ....character import Motion, Skin
from ....character.anatomy import Anatomy
from ....character.model import main_bones
from ....geometry import quaternions as quat
from ....geometry.matrices import times
from ....geometry.vectors import Floats, Ints, cross, length
from .linkage import Linkage, find_linkage
from .paint import Coat, Paint, coat_of

MERGED_WITHIN = 1 / 110  # of the body's size: vertices of one joint that share a cube this wide become one
SCATTERED_POINTS, LIMB_POINTS = 3000, 40


@dataclass(frozen=True, eq=False)
class PuppetPose:
    """How far a puppet is from its start pose. It may have leading axes, such as frames."""

    shift: Floats  # (3,) of the whole body
    turns: Floats  # (J, 4) of each joint against its parent, in the axes of the world

    def __getitem__(self, index: int | slice) -> "PuppetPose":
        return PuppetPose(self.shift[index], self.turns[index])

    def stepped(self, step: Floats) -> "PuppetPose":
        """By a (3 + 3J,) step: a shift, and then a rotation vector for each joint."""
        turns = quat.from_rotvec(step[..., 3:].reshape(*step.shape[:-1], -1, 3))
        return PuppetPose(self.shift + step[..., :3], quat.multiply(turns, self.turns))

    def with_joints_of(self, other: "PuppetPose", joints: Ints) -> "PuppetPose":
        turns = self.turns.copy()
        turns[joints] = other.turns[joints]
        return PuppetPose(self.shift, turns)

    def since(self, other: "PuppetPose") -> Floats:
        """The step that leads from the other pose to this one."""
        turns = quat.to_rotvec(quat.multiply(self.turns, quat.inverse(other.turns)))
        return np.concatenate([self.shift - other.shift, turns.reshape(*turns.shape[:-2], -1)], -1)


def stack_poses(poses: list[PuppetPose]) -> PuppetPose:
    return PuppetPose(np.array([pose.shift for pose in poses]), np.array([pose.turns for pose in poses]))


@dataclass(frozen=True, eq=False)
class SkinPoints:
    """N points that stay where they are on a puppet's skin."""

    corners: Ints  # (N, 3) vertices
    shares: Floats  # (N, 3) barycentric

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, kept: np.ndarray | slice) -> "SkinPoints":
        return SkinPoints(self.corners[kept], self.shares[kept])

    def blend(self, count: int) -> sparse.csr_array:
        """(N, count): it takes values at the vertices to values at these points."""
        rows = self.shares.ravel(), self.corners.ravel(), np.arange(len(self) + 1) * 3
        return sparse.csr_array(rows, shape=(len(self), count))

    def among(self, values: Floats) -> Floats:
        """(N, D) from the (V, D) values at the vertices."""
        return np.asarray(np.einsum("nc,nci->ni", self.shares, values.take(self.corners, 0)))


@dataclass(frozen=True, eq=False)
class SkinnedPuppet:
    linkage: Linkage
    start: Motion  # one frame of the whole skeleton
    binding: sparse.csr_array  # (V, 4J): by joint, the vertex as the start pose has it and a 1, times its weight
    triangles: Ints  # (T, 3)
    coat: Coat
    is_from_a_clip: bool = False  # its start pose

    @property
    def unmoved(self) -> PuppetPose:
        return PuppetPose(np.zeros(3), quat.identity(len(self.linkage)))

    @cached_property
    def influences(self) -> Floats:
        """(V, J) the share of each vertex that turns with each joint."""
        return times(self.binding[:, 3::4].toarray(), self.linkage.carries.T.astype(float))

    @cached_property
    def parts(self) -> Floats:
        """(V, P) the share of each vertex in each part of the body. A joint and its mirror image are one part."""
        joints, twins = np.arange(len(self.linkage)), self.linkage.twins
        names = np.where(twins < 0, joints, np.minimum(joints, twins))
        return times(self.binding[:, 3::4].toarray(), 1.0 * (names[:, None] == np.unique(names)))

    def mirrored(self, poses: PuppetPose) -> PuppetPose:
        """Each joint turns from the rest pose as its twin does, in a mirror. One that has no twin stays."""
        linkage, joints = self.linkage, np.flatnonzero(self.linkage.twins >= 0)
        own, above, turns = linkage.from_rest, linkage.from_rest[linkage.parents], poses.turns.copy()
        bends = quat.to_rotvec(quat.multiply(quat.inverse(above), poses.turns, own))[..., linkage.twins[joints], :]
        bends = quat.from_rotvec(2 * bends.dot(linkage.left)[..., None] * linkage.left - bends)
        turns[..., joints, :] = quat.multiply(above[joints], bends, quat.inverse(own[joints]))
        return PuppetPose(poses.shift, turns)

    def joints(self, pose: PuppetPose) -> tuple[Floats, Floats]:
        """Their (..., J, 3) places and (..., J, 3, 3) turns in the world."""
        linkage, turns = self.linkage, quat.to_matrix(pose.turns)
        offsets = (linkage.pivots - linkage.pivots[linkage.parents])[..., None]
        places = np.empty(turns.shape[:-1])
        places[..., 0, :] = linkage.pivots[0] + pose.shift
        for level in linkage.levels:
            above = turns[..., linkage.parents[level], :, :]
            places[..., level, :] = places[..., linkage.parents[level], :] + (above @ offsets[level])[..., 0]
            turns[..., level, :, :] = above @ turns[..., level, :, :]
        return places, turns

    def transforms(self, places: Floats, turns: Floats) -> Floats:
        """(..., 4J, 3) of `joints`, for `binding` to multiply."""
        moves = places - (turns @ self.linkage.pivots[..., None])[..., 0]
        return np.concatenate([turns.swapaxes(-1, -2), moves[..., None, :]], -2).reshape(*places.shape[:-2], -1, 3)

    def vertices(self, pose: PuppetPose) -> Floats:
        return np.asarray(self.binding @ self.transforms(*self.joints(pose)))

    @cached_property
    def scattered(self) -> SkinPoints:
        """Points that lie evenly over the skin."""
        a, b, c = self.vertices(self.unmoved)[self.triangles.T]
        areas = np.cumsum(length(cross(b - a, c - a))) / 2
        picked = np.searchsorted(areas, (np.arange(SCATTERED_POINTS) + 0.5) / SCATTERED_POINTS * areas[-1])
        return SkinPoints(self.triangles[picked], np.random.default_rng(0).dirichlet(np.ones(3), SCATTERED_POINTS))

    @cached_property
    def limb_points(self) -> list[Ints]:
        """For each limb, its tip and then vertices that lie far apart, so that a thin shin has its share."""
        vertices, linkage, found = self.vertices(self.unmoved), self.linkage, []
        joints = self.binding[:, 3::4].toarray().argmax(1)
        outwards = linkage.paths[joints] + length(vertices - linkage.pivots[joints])
        for limb in linkage.limbs:
            own = np.flatnonzero(self.influences[:, limb[0]] > 0.5)
            own = own[np.argsort(-outwards[own])]
            gaps, picked = np.full(len(own), np.inf), []
            for _ in range(min(LIMB_POINTS, len(own))):
                picked.append(own[gaps.argmax()])
                gaps = np.minimum(gaps, length(vertices[own] - vertices[picked[-1]]))
            found.append(np.array(picked, int))
        return found

    def bone_ends(self, poses: PuppetPose) -> Floats:
        """(..., J, 2, 3) each joint, and the end of its bone."""
        places, turns = self.joints(poses)
        spans = (turns @ (self.linkage.ends - self.linkage.pivots)[..., None])[..., 0]
        return np.stack([places, places + spans], -2)

    def motion(self, poses: PuppetPose, fps: float) -> Motion:
        """Of the whole skeleton, from F poses."""
        places, turns = self.joints(poses)
        carriers, (positions,), (rotations,) = self.linkage.carriers, self.start.positions, self.start.rotations
        in_body = (carriers >= 0)[:, None]
        turned = np.where(in_body, quat.from_matrix(turns)[:, carriers], quat.IDENTITY)
        moved = places[:, carriers] + quat.rotate(turned, positions - self.linkage.pivots[carriers])
        return Motion(np.where(in_body, moved, positions), quat.continuous(quat.multiply(turned, rotations)), fps)


def make_puppet(
    anatomy: Anatomy, skin: Skin, start: Motion, paint: Paint | None = None, coat: Coat | None = None
) -> SkinnedPuppet:
    """`start` is one frame. Another puppet of the character may lend its `coat`."""
    linkage, skeleton = find_linkage(anatomy, skin, start), anatomy.character.skeleton
    joints = np.maximum(linkage.carriers, 0)
    cells = np.floor((skin.vertices - skin.vertices.min(0)) / (MERGED_WITHIN * linkage.size)).astype(np.int64)
    keys = np.ravel_multi_index((*cells.T, joints[main_bones(skin)]), (*(cells.max(0) + 1), len(linkage)))
    _, merged, counts = np.unique(keys, return_inverse=True, return_counts=True)
    turns = quat.multiply(start.rotations[0], quat.inverse(skeleton.rotations))
    binding = sparse.csr_array((len(counts), 4 * len(linkage)))
    for bones, weights in zip(skin.bones.T, skin.weights.T, strict=True):
        posed = start.positions[0, bones] + quat.rotate(turns[bones], skin.vertices - skeleton.positions[bones])
        values = np.column_stack([posed, np.ones(len(posed))]) * (weights / counts[merged])[:, None]
        columns = 4 * joints[bones, None] + np.arange(4)
        binding += sparse.csr_array((values.ravel(), (merged.repeat(4), columns.ravel())), shape=binding.shape)
    corners, firsts = np.unique(np.sort(merged[skin.triangles], axis=1), axis=0, return_index=True)
    kept = skin.triangles[firsts[(np.diff(corners, axis=1) > 0).all(1)]]
    coarse = np.stack([np.bincount(merged, each) / counts for each in skin.vertices.T], 1)[merged[kept]]
    return SkinnedPuppet(linkage, start, binding, merged[kept], coat or coat_of(skin, kept, coarse, paint))
