"""Chains of joints in body space, and the skeleton that they make in the world."""

from dataclasses import dataclass

import numpy as np

from ...character.model import Skeleton
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, cross, perpendicular, unit
from .shape.symmetry import BodySpace


@dataclass(frozen=True, eq=False)
class BoneChain:
    """B bones, end to end. Each has its Y along it, and its Z towards `flexion`: a positive turn about X bends it."""

    names: list[str]
    parent: str  # empty for the root
    joints: Floats  # (B + 1, 3)
    flexion: Floats  # (3,) or (B, 3)


@dataclass(frozen=True, eq=False)
class Layout:
    """A skeleton in body space."""

    chains: list[BoneChain]  # parents first
    forward: Floats
    doubts: list[str]
    flaw: str = ""  # the sentence that refuses it, if the mesh hides a limb


def hinged(joints: Floats, hinge: Floats) -> Floats:
    """(B, 3) the flexion that gives all the bones of a chain one hinge axis."""
    return cross(hinge, unit(np.diff(joints, axis=0)))


def built_skeleton(chains: list[BoneChain], space: BodySpace) -> Skeleton:
    names = [name for chain in chains for name in chain.names]
    parents = [names.index(name) if name else -1 for chain in chains for name in (chain.parent, *chain.names[:-1])]
    heads = space.to_world(np.vstack([chain.joints[:-1] for chain in chains]))
    tails = space.to_world(np.vstack([chain.joints[1:] for chain in chains]))
    flexions = np.vstack([np.broadcast_to(chain.flexion, (len(chain.names), 3)) for chain in chains]) @ space.axes
    y = unit((tails - heads) / space.scale)
    z = perpendicular(y, unit(flexions))
    return Skeleton(tuple(names), np.array(parents), heads, quat.from_axes(cross(y, z), z), tails)
