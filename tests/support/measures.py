"""Ways to vary a character, and to measure a result on its skin. They share no code with the solver."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rigspace.character import Motion
from rigspace.demo.mannequins import bone_names
from rigspace.geometry import quaternions as quat


def turns(character, motion):
    return quat.multiply(motion.rotations, quat.inverse(character.skeleton.rotations))


def skinned(character, motion, vertices=slice(None)):
    """(F, V, 3) the deformed skin."""
    skin, rest = character.skin, character.skeleton.positions
    points, bones, weights = skin.vertices[vertices], skin.bones[vertices], skin.weights[vertices]
    matrices = quat.to_matrix(turns(character, motion))
    result = np.zeros((len(motion), len(points), 3))
    for bone in np.unique(bones):
        share = (weights * (bones == bone)).sum(1)
        own = share > 0
        moved = (points[own] - rest[bone]) @ matrices[:, bone].swapaxes(1, 2) + motion.positions[:, bone, None]
        result[:, own] += share[own, None] * moved
    return result


def bone(character, build, role):
    return character.skeleton.index(bone_names(build)[role])


def skin_under(character, top, without=()):
    """The vertices that belong to a bone or to those below it, but for those below the bones `without`."""
    inside = np.zeros(len(character.skeleton), bool)
    for i, parent in enumerate(character.skeleton.parents):
        inside[i] = i not in without and (i == top or (parent >= 0 and inside[parent]))
    skin = character.skin
    return np.flatnonzero((skin.weights * inside[skin.bones]).sum(1) > 0.5)


def part(character, build, motion, role):
    return skinned(character, motion, skin_under(character, bone(character, build, role)))


def height_and_slide(points, fps):
    """Between frames: the height of (F, V, 3) skin, and the speed of its stillest lowest point."""
    heights = np.maximum(points[1:, :, 2], points[:-1, :, 2])
    speeds = np.linalg.norm(np.diff(points[..., :2], axis=0), axis=-1) * fps
    low = heights < heights.min(1, keepdims=True) + 0.003
    return heights.min(1), np.where(low, speeds, np.inf).min(1)


def planted(points, fps):
    height, slide = height_and_slide(points, fps)
    return (height < 0.001) & (slide < 0.005)


def placed(character, motion=None, turn=quat.IDENTITY, scale=1.0, shift=(0, 0, 0)):
    """The same character, and clip, elsewhere in the world and in another unit."""

    def move(points):
        return quat.rotate(turn, points) * scale + shift

    skeleton, skin = character.skeleton, character.skin
    skeleton = replace(
        skeleton,
        positions=move(skeleton.positions),
        tails=move(skeleton.tails),
        rotations=quat.multiply(turn, skeleton.rotations),
    )
    skin = skin and replace(skin, vertices=move(skin.vertices))
    character = replace(character, skeleton=skeleton, skin=skin, origin_height=shift[2])
    return character, motion and Motion(move(motion.positions), quat.multiply(turn, motion.rotations), motion.fps)


def random_rotations(count, seed):
    return Rotation.random(count, random_state=seed).as_quat()[:, [3, 0, 1, 2]]


def rerolled(character, motion=None, seed=0):
    """The same character, and clip, with every bone's own axes turned at random."""
    skeleton = character.skeleton
    rolls = random_rotations(len(skeleton), seed)
    character = replace(character, skeleton=replace(skeleton, rotations=quat.multiply(skeleton.rotations, rolls)))
    return character, motion and replace(motion, rotations=quat.multiply(motion.rotations, rolls))


def shifted(motion, shift):
    """The clip moved by (F, 3)."""
    return replace(motion, positions=motion.positions + np.asarray(shift)[..., None, :])


def frames_of(motion, frames):
    return Motion(motion.positions[frames], motion.rotations[frames], motion.fps)


def skinless(character):
    return replace(character, skin=None)


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1)


def degrees_between(a, b):
    return np.degrees(quat.angle(quat.relative(a, b)))


def depth_inside(points, skin, triangles, own):
    """About how deep the deepest of (N, 3) points is inside the surface of the vertices `own`, by winding number."""
    points = points[((points > skin[own].min(0)) & (points < skin[own].max(0))).all(1)]
    a, b, c = skin[triangles[np.isin(triangles, own).all(1)].T]

    def products(u, v):
        """(N, T) dot products of two corners, as seen from each point."""
        return np.maximum(0 if u is v else -np.inf, (u * v).sum(1) - points @ (u + v).T + (points**2).sum(1)[:, None])

    la, lb, lc = (np.sqrt(products(corner, corner)) for corner in (a, b, c))
    below = la * lb * lc + products(a, b) * lc + products(b, c) * la + products(c, a) * lb
    across = np.cross(b - a, c - a)
    inside = np.arctan2((a * across).sum(-1) - points @ across.T, below).sum(1) > np.pi
    if not inside.any():
        return 0.0
    a, b, c = (corner - points[inside, None] for corner in (a, b, c))
    normals = np.cross(b - a, c - a)
    planes = np.abs((a * normals).sum(-1)) / np.maximum(np.linalg.norm(normals, axis=-1), 1e-12)
    nearest = np.linalg.norm(a + b + c, axis=-1).argmin(1)
    return planes[np.arange(len(nearest)), nearest].max()
