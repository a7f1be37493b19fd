"""The few skin vertices that can be the first to meet a floor, grouped into patches and skinned on demand."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.matrices import sparsely_along_rows, times
from ..geometry.vectors import Floats, Ints, along_segment, length, sphere_directions
from .pose import Pose
from .rig import Rig

_FINE, _USUAL, _COARSE = (np.concatenate([sphere_directions(count), np.eye(3), -np.eye(3)]) for count in (150, 60, 10))
_AROUND = np.stack([np.cos(np.arange(14) * np.pi / 7), np.sin(np.arange(14) * np.pi / 7), np.zeros(14)], -1)
# A limb is probed in rings, closest near its joints: skin that is hollow at rest may stand out once they bend.
SLICES = (0.04, 0.12, 0.25, 0.5, 0.75, 0.88, 0.96)


@dataclass(frozen=True, eq=False)
class Patch:
    """P points of the skin."""

    bone: int  # the one that moves it most
    bones: tuple[int, ...]  # all B that move it
    binding: Floats  # (P, 4 B): each point, as homogeneous coordinates, times its weight on each bone
    reach: float  # no point can be farther below the lowest of those bones' joints

    def least_height(self, pose: Pose) -> Floats:
        """(F,) a quick lower bound."""
        return reduce(np.minimum, [pose.positions[bone][:, 2] for bone in self.bones]) - self.reach

    def height(self, pose: Pose, below: Floats | float) -> Floats:
        """(F,) of the lowest point; only a lower bound if it never comes `below` that."""
        bound = self.least_height(pose)
        return self.lowest_height(pose) if (bound < below).any() else bound

    def lowest_height(self, pose: Pose) -> Floats:
        """(F,)"""
        heights = np.concatenate([pose.matrices(bone)[:, 2] for bone in self.bones])
        return sparsely_along_rows(self.binding, heights).min(0)

    def coordinates(self, pose: Pose) -> Floats:
        """(P, 3, F) places of the points. Linear skinning is one matrix product."""
        columns = np.concatenate([pose.matrices(bone) for bone in self.bones])
        return sparsely_along_rows(self.binding, columns.reshape(len(columns), -1)).reshape(-1, *columns.shape[1:])

    def lowest(self, pose: Pose) -> Floats:
        """(F, 3) the lowest point."""
        columns = np.concatenate([pose.matrices(bone) for bone in self.bones])
        lowest = times(columns[:, 2].T, self.binding.T).argmin(1)
        return np.einsum("kaf,kf->fa", columns, self.binding.T.take(lowest, 1), order="C")


def body_patches(rig: Rig) -> dict[str, Patch]:
    """Patches by name. The part before a slash names what would touch the floor: `knee.L/shin` is part of a knee."""
    roles, surface = rig.roles, rig.surface
    clavicles = [arm.shoulder for arm in roles.arms if arm.shoulder >= 0]
    groups = {
        "seat/pelvis": (roles.hips, _outermost(rig, surface.indices(roles.hips), _USUAL)),
        "head/head": (roles.head, _outermost(rig, surface.indices(roles.head), _FINE)),
        "back/shoulders": (roles.chest, _outermost(rig, surface.indices(*clavicles, *roles.neck), _USUAL)),
    }
    for i, bone in enumerate(roles.spine):
        low = i < (len(roles.spine) - 1) / 2
        groups[f"{'seat' if low else 'back'}/spine {i}"] = bone, _outermost(rig, surface.indices(bone), _USUAL)

    for limb in rig.limbs:
        bones = limb.bones
        near = ("seat" if limb.sole else "back") + f"/{limb.control}"
        names = (near, f"{limb.pole}/upper"), (f"{limb.pole}/lower", f"/{limb.control}")
        segments = (bones.upper, bones.upper_twists, bones.lower), (bones.lower, bones.lower_twists, bones.end)
        for (start, twists, end), halves in zip(segments, names, strict=True):
            own = surface.indices(start, *twists)
            along = along_segment(surface.skin.vertices[own], rig.rest[start], rig.rest[end])
            slices = np.searchsorted(SLICES, along)
            around = quat.rotate(rig.frames[start], _AROUND)
            rings = [_outermost(rig, own[slices == i], around) for i in range(len(SLICES) + 1)]
            hull = _outermost(rig, own, _USUAL)
            far = np.isin(hull, own[along > 0.5])
            groups[halves[0]] = start, np.unique(np.concatenate([hull[~far], *rings[: len(rings) // 2]]))
            groups[halves[1]] = start, np.unique(np.concatenate([hull[far], *rings[len(rings) // 2 :]]))
        outer = [_outermost(rig, surface.indices(bones.end), _FINE if limb.sole else _USUAL)]
        outer += [_outermost(rig, surface.indices(*bones.toes), _USUAL)]
        outer += [_outermost(rig, surface.indices(bone), _COARSE) for chain in bones.fingers.values() for bone in chain]
        groups[f"{limb.control}/"] = bones.end, np.concatenate(outer)
    return {name: bind(rig, bone, vertices) for name, (bone, vertices) in groups.items() if len(vertices)}


def part_of(patch_name: str) -> str:
    return patch_name.partition("/")[0]


def bind(rig: Rig, bone: int, vertices: Ints) -> Patch:
    return bind_points(rig, bone, rig.surface.skin.vertices[vertices], vertices[:, None], np.ones((len(vertices), 1)))


def bind_points(rig: Rig, bone: int, points: Floats, corners: Ints, shares: Floats, arms: bool = True) -> Patch:
    """A patch of (P, 3) points, each skinned as a (P, C) mix of vertices is.

    Only a hand's or a foot's own patch follows fingers and toes. Without `arms`, no point follows those at all.
    """
    skin = rig.surface.skin
    moved_by = np.arange(len(rig.rest))
    for limb in rig.roles.legs + rig.roles.arms:
        if limb.end != bone:
            moved_by[[*limb.toes, *(digit for chain in limb.fingers.values() for digit in chain)]] = limb.end
    for arm in () if arms else rig.roles.arms:
        moved_by[np.isin(moved_by, [arm.upper, *arm.upper_twists, arm.lower, *arm.lower_twists, arm.end])] = (
            rig.roles.base_of(arm)
        )
    weights = np.zeros((len(rig.rest), len(points)))
    cells = moved_by[skin.bones[corners]], np.arange(len(points))[:, None, None]
    np.add.at(weights, cells, skin.weights[corners] * shares[..., None])
    bones = np.flatnonzero(weights.any(1))
    homogeneous = np.vstack([points.T, np.ones(len(points))])
    reach = (weights[bones] * length(points - rig.rest[bones, None])).sum(0).max()
    binding = (weights[bones, None] * homogeneous).reshape(-1, len(points)).T
    return Patch(bone, tuple(bones.tolist()), binding, float(reach))


def _outermost(rig: Rig, vertices: Ints, directions: Floats) -> Ints:
    if not len(vertices):
        return vertices
    return vertices[np.unique(times(directions, rig.surface.skin.vertices[vertices].T).argmax(1))]
