"""Measuring a skin against a ground, by brute force."""

import numpy as np

from rigspace.demo.builds import AVERAGE
from rigspace.demo.posing import Puppet
from rigspace.demo.stance import hanging_angle, pitched, rolled_ankle, standing_height, times, vectors
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Y, Z
from rigspace.retarget import WorldMesh

from .measures import bone, part, skin_under, skinned


def profile(points, name="Ground"):
    """A strip along -Y through (distance, height) points."""
    vertices = np.array([(x, -distance, z) for distance, z in points for x in (-3, 3)], float)
    quads = np.arange(0, len(vertices) - 2, 2)[:, None, None] + np.array([[0, 2, 1], [1, 2, 3]])
    return WorldMesh(name, vertices, quads.reshape(-1, 3))


def heights_over(mesh, points, within=0.3):
    """How high (..., 3) points are over the highest face that is no more than `within` over them."""
    heights = np.full(points.shape[:-1], np.inf)
    for a, b, c in mesh.vertices[mesh.triangles]:
        edges = np.array([b - a, c - a])
        if abs(np.linalg.det(edges[:, :2])) > 1e-9:
            shares = (points - a)[..., :2] @ np.linalg.inv(edges[:, :2])
            over = points[..., 2] - a[2] - shares @ edges[:, 2]
            met = (shares.min(-1) >= 0) & (shares.sum(-1) <= 1) & (over > -within)
            heights = np.where(met, np.minimum(heights, over), heights)
    return heights


def feet_of(character, build, motion):
    """(2, F, V, 3)"""
    return np.array([part(character, build, motion, f"foot.{side}") for side in "LR"])


def densely(character, build, motion, role):
    """(F, N, 3) a part's vertices, and points on its faces: an edge of the ground may come between the vertices."""
    own, triangles = skin_under(character, bone(character, build, role)), character.skin.triangles
    faces = skinned(character, motion)[:, triangles[np.isin(triangles, own).all(1)]]
    shares = np.concatenate([np.eye(3), np.random.default_rng(0).dirichlet(np.ones(3), 4)])
    return (shares @ faces).reshape(len(motion), -1, 3)


def off_blocks(blocks, points):
    """(F,) from the nearest of (F, N, 3) points to a mesh's upright blocks."""
    outside = (np.maximum(box.min(0) - points, points - box.max(0)) for box in blocks.vertices.reshape(-1, 8, 3))
    return np.min([np.linalg.norm(np.maximum(each, 0), axis=-1).min(1) for each in outside], 0)


def depth_in(blocks, points):
    """How deep the deepest of (..., 3) points is in one of a mesh's upright blocks."""
    boxes = blocks.vertices.reshape(-1, 8, 3)
    return max(np.minimum(points - box.min(0), box.max(0) - points).min(-1).max() for box in boxes)


def leaning(on, fps=15):
    """2 s, with the hips swaying. It has both "forearms" on a top, or the left "palm" on a wall at X = 0.6 m."""
    time = times(2, fps)
    swing, bow = (0.015, 0.75) if on == "forearms" else (0.03, 0.0)
    sway = swing * np.sin(np.pi * time)
    pose = Puppet(AVERAGE, vectors(sway, 0.15 * bow, standing_height(AVERAGE) - 0.02), pitched(bow))
    for side in "LR":
        pose.place_foot(side, rolled_ankle(AVERAGE, 0.0), quat.IDENTITY, quat.IDENTITY)
        pose.swing_arm(side, hanging_angle(AVERAGE), 0 * time, 0.25)
    if on == "palm":
        pose.place_hand("L", vectors(0.6 - AVERAGE.palm_depth, 0, 1.35), quat.from_axes(Z, -X), Y - Z)
        return pose.motion(fps)
    pose.bend_spine(pitched(bow), pitched(0.2))
    for side, flip in (("L", 1), ("R", -1)):
        shoulder = pose.position(f"upper_arm.{side}")[0] * [flip, 1, 1]
        wrist = shoulder + AVERAGE.arm_length * vectors(-0.1, -0.46, -0.53)
        pose.place_hand(side, wrist, quat.from_axes(-Y, Z), Y - Z)
    return pose.motion(fps)
