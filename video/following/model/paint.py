"""The colours and the normals with which a character's skin is rendered."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ....character import Skin
from ....geometry.vectors import Floats, Ints, cross, length, unit

TEXEL = 1 / 200  # of the body's size
MOST_TEXELS_ACROSS = 32  # a triangle
SAME_TRIANGLE = 0.01  # of the body's size, between their middles
UNPAINTED = 0.8


@dataclass(frozen=True, eq=False)
class Paint:
    """T triangles that lie as the skin's do at rest, in any order. Colours are sRGB, from 0 to 1."""

    corners: Floats  # (T, 3, 3)
    normals: Floats  # (T, 3, 3) at the corners
    tints: Floats  # (T, 3, 3) at the corners. They multiply the texture
    uvs: Floats  # (T, 3, 2)
    sheets: Ints  # (T,) which texture; -1 for none
    textures: tuple[Floats, ...] = ()  # each (height, width, 3), with its lowest row first

    def at(self, triangles: Ints, points: Floats) -> tuple[Floats, Floats]:
        """The (N, 3) colours and normals where N points lie on their triangles."""
        a, b, c = (self.corners[triangles] - points[:, None]).swapaxes(0, 1)
        shares = length(np.stack([cross(b, c), cross(c, a), cross(a, b)], 1)) + 1e-30
        shares /= shares.sum(1, keepdims=True)
        colours, normals, uvs = (_blended(each[triangles], shares) for each in (self.tints, self.normals, self.uvs))
        for sheet, texture in enumerate(self.textures):
            own = self.sheets[triangles] == sheet
            columns, rows = (np.floor(uvs[own] * texture.shape[1::-1]).astype(int) % texture.shape[1::-1]).T
            colours[own] *= texture[rows, columns]
        return colours, unit(normals)


@dataclass(frozen=True, eq=False)
class Coat:
    """A square of texels for each of T triangles, along the shares of its second and third corner."""

    sides: Ints  # (T,)
    starts: Ints  # (T,)
    colours: Floats  # (N, 3)
    normals: Floats  # (N, 3) in the `facet_axes` of their triangles

    def texels(self, triangles: Ints, shares: Floats) -> Ints:
        sides = self.sides[triangles]
        row, column = np.minimum((shares[:, 1:].T * sides).astype(int), sides - 1)
        return np.asarray(self.starts[triangles] + row * sides + column)


def facet_axes(corners: Floats) -> Floats:
    """(T, 3, 3) of triangles with (T, 3, 3) corners. The rows are along the first side, across it, and the normal."""
    along, normal = unit(corners[:, 1] - corners[:, 0]), unit(_facing(corners))
    return np.stack([along, cross(normal, along), normal], 1)


def coat_of(skin: Skin, triangles: Ints, coarse: Floats, paint: Paint | None) -> Coat:
    """For some of the skin's triangles, whose (T, 3, 3) corners a puppet has at `coarse`.

    What the paint does not cover is a pale grey, and smooth.
    """
    corners, size = skin.vertices[triangles], np.ptp(skin.vertices, axis=0).max()
    longest = length(coarse - np.roll(coarse, 1, 1)).max(1)
    sides = np.clip(np.round(longest / (TEXEL * size)).astype(int), 1, MOST_TEXELS_ACROSS)
    starts, owners = np.cumsum(sides**2) - sides**2, np.repeat(np.arange(len(sides)), sides**2)
    cells = np.stack(np.divmod(np.arange(len(owners)) - starts[owners], sides[owners]), 1)
    shares = (cells + 0.4) / sides[owners, None]
    shares /= np.maximum(shares.sum(1, keepdims=True), 1)
    shares = np.column_stack([1 - shares.sum(1), shares])

    smooth = np.zeros_like(skin.vertices)
    np.add.at(smooth, skin.triangles, _facing(skin.vertices[skin.triangles])[:, None])
    colours, normals = np.full((len(owners), 3), UNPAINTED), unit(_blended(unit(smooth)[triangles[owners]], shares))
    if paint is not None and len(paint.corners):
        gaps, same = cKDTree(paint.corners.mean(1)).query(corners.mean(1))
        own = (gaps < SAME_TRIANGLE * size + longest / 2)[owners]
        colours[own], normals[own] = paint.at(same[owners[own]], _blended(corners[owners[own]], shares[own]))
    return Coat(sides, starts, colours, np.einsum("nai,ni->na", facet_axes(coarse)[owners], normals))


def _facing(corners: Floats) -> Floats:
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _blended(at_corners: Floats, shares: Floats) -> Floats:
    return np.asarray(np.einsum("nci,nc->ni", at_corners, shares))
