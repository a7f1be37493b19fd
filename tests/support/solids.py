"""Simple meshes to rig."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.autorig.mesh import Mesh
from rigspace.autorig.skeletons.shape import solid


@pytest.fixture
def few_voxels(monkeypatch):
    monkeypatch.setattr(solid, "BODY_VOXELS", 25_000)


def tube(start, end, radius, rings=12, sides=12, closed=True):
    start, end = np.array(start, float), np.array(end, float)
    across = np.linalg.svd((end - start)[None])[2][1:]
    angles = 2 * np.pi * np.arange(sides) / sides
    circle = radius * np.stack([np.cos(angles), np.sin(angles)], 1) @ across
    vertices = (np.linspace(start, end, rings)[:, None] + circle).reshape(-1, 3)
    here = np.arange(rings * sides).reshape(rings, sides)
    beside = np.roll(here, -1, 1)
    faces = [(here[:-1], beside[:-1], beside[1:]), (here[:-1], beside[1:], here[1:])]
    if closed:
        vertices = np.vstack([vertices, start, end])
        faces += [
            (beside[0], here[0], np.full(sides, here.size)),
            (here[-1], beside[-1], np.full(sides, here.size + 1)),
        ]
    return Mesh(vertices, np.vstack([np.stack(corners, -1).reshape(-1, 3) for corners in faces]))


def board(middle, half_sides):
    box = tube((0, 0, -1), (0, 0, 1), 2**0.5, rings=2, sides=4)
    turn = np.array([[1, 1, 0], [-1, 1, 0], [0, 0, 2**0.5]]) / 2**0.5
    return replace(box, vertices=box.vertices @ turn * half_sides + middle)


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(triangles))


def soup(mesh):
    """Every triangle with vertices of its own, and every other one flipped."""
    triangles = np.arange(mesh.triangles.size).reshape(-1, 3)
    triangles[::2] = triangles[::2, ::-1]
    return Mesh(mesh.vertices[mesh.triangles.ravel()], triangles)


def trousers(gap):
    """One tube folded in two: legs 0.2 thick from the floor to 1, `gap` apart along X, and an arch above them."""
    straight = tube((0, 0, 0), (0, 0, 2.5), 0.1, rings=51)
    x, y, way = straight.vertices.T
    turn, radius = np.pi * np.clip((way - 1) / 0.5, 0, 1), x + 0.1 + gap / 2
    height = np.minimum(np.minimum(way, 2.5 - way), 1) + radius * np.sin(turn)
    return Mesh(np.stack([radius * np.cos(turn), y, height], 1), straight.triangles)
