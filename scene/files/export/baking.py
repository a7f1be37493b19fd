"""Sampled motion as plain keys, which every exporter writes as they are."""

from collections.abc import Iterator

import bpy
import numpy as np
from mathutils import Matrix

from ....geometry import quaternions as quat
from ....geometry.transforms import composed, decomposed
from ....geometry.vectors import Floats
from ...read.armatures import read_matrices
from ...versions import active_curves, curve_holder, ensure_curve_holder
from ...write.keys import fill_linear
from ...write.tracks import AT_REST, settled
from .sampling import clip_range

POSE_NOISE = 2e-6  # of Blender's single precision: for a scale, a quaternion, or a share of the skeleton's size
LEAST_SHEAR = 1e-3
BONE_CHANNELS = ("location", "rotation_quaternion", "scale")


def stop_playing(owner: bpy.types.ID, paths: tuple[str, ...] = ("",)) -> None:
    """Remove its drivers and strips, and those of its curves whose data paths start in one of these ways."""
    if not (data := owner.animation_data):
        return
    for curve in list(data.drivers):
        data.drivers.remove(curve)
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)
    data.action_influence, data.action_blend_type = 1, "REPLACE"
    for curve in active_curves(owner):
        if curve.data_path.startswith(paths):
            curve_holder(owner).fcurves.remove(curve)


def key_bones(rig: bpy.types.Object, names: list[str], poses: Floats) -> None:
    """Make the bones, which follow only their parents, take these (F, J, 4, 4) matrices in the armature."""
    bones = rig.data.bones
    rest = dict(zip(bones.keys(), read_matrices(bones, "matrix_local"), strict=True))
    size = max(float(np.abs(matrix[:3, 3]).max()) for matrix in rest.values())
    for bone, local in _in_parents(rig, {name: poses[:, i] for i, name in enumerate(names)}):
        at_rest = np.linalg.solve(rest[bone.parent.name], rest[bone.name]) if bone.parent else rest[bone.name]
        for name, values in _channels(np.linalg.solve(at_rest, local), size):
            _key_channel(rig, _components(rig.pose.bones[bone.name].path_from_id(name), values), values)


def _in_parents(rig: bpy.types.Object, poses: dict[str, Floats]) -> Iterator[tuple[bpy.types.Bone, Floats]]:
    """Each bone's (F, 4, 4) matrices in its parent.

    In a file a child inherits all of its parent's scale, and no key can undo a shear. So a bone whose stretch would
    shear a child gets an even scale of the same volume, and every joint keeps its place and its rotation.
    """
    waiting = [(bone, np.eye(4)) for bone in rig.data.bones if not bone.parent]
    while waiting:
        bone, from_armature = waiting.pop()
        places, rotations, scales = decomposed(wanted := poses[bone.name].astype(float))
        if np.ptp(scales, axis=-1).max() > POSE_NOISE:
            children = (_inverse(wanted) @ poses[child.name] for child in bone.children)
            if any(map(_shears, children)):
                wanted = composed(places, rotations, np.cbrt(scales.prod(-1, keepdims=True)) * np.ones(3))
        yield bone, from_armature @ wanted
        if bone.children:
            inverse = _inverse(wanted)
            waiting += [(child, inverse) for child in bone.children]


def _inverse(matrices: Floats) -> Floats:
    """Also of a bone that is scaled to nothing."""
    return np.linalg.inv(matrices) if np.linalg.det(matrices).all() else np.linalg.pinv(matrices)


def _shears(matrices: Floats) -> bool:
    return bool(np.abs(composed(*decomposed(matrices)) - matrices).max() > LEAST_SHEAR)


def key_object(thing: bpy.types.Object, places: Floats) -> None:
    """Make it follow nothing, and take these (F, 4, 4) world matrices."""
    stop_playing(thing, (*BONE_CHANNELS, "rotation_", "delta_"))
    thing.constraints.clear()
    thing.parent, thing.parent_type, thing.matrix_parent_inverse = None, "OBJECT", Matrix()
    thing.rotation_mode = "QUATERNION"
    for name in BONE_CHANNELS:
        setattr(thing, f"delta_{name}", AT_REST[name])
    thing.matrix_basis = Matrix(places[0])
    for name, values in _channels(places, float(np.abs(places[:, :3, 3]).max())):
        if np.ptp(values, axis=0).any():
            _key_channel(thing, _components(name, values), values)


def key_shapes(mesh: bpy.types.Object, values: Floats) -> None:
    """Give the shape keys after the basis these (F, K) values."""
    keys = mesh.data.shape_keys
    keys.animation_data_clear()
    for key, column in zip(keys.key_blocks[1:], values.T, strict=True):
        key.slider_min, key.slider_max = min(key.slider_min, column.min()), max(key.slider_max, column.max())
        key.value = column[0]
    if np.ptp(values, axis=0).any():
        _key_channel(keys, [(key.path_from_id("value"), 0) for key in keys.key_blocks[1:]], values)


def _channels(matrices: Floats, size: float) -> Iterator[tuple[str, Floats]]:
    places, rotations, scales = decomposed(matrices)
    rotations = quat.continuous(rotations)
    rotations *= np.copysign(1, rotations[0, 0])
    for name, values, unit in zip(BONE_CHANNELS, (places, rotations, scales), (size, 1, 1), strict=True):
        yield name, settled(values, POSE_NOISE * unit, AT_REST[name])


def _components(path: str, values: Floats) -> list[tuple[str, int]]:
    return [(path, index) for index in range(values.shape[1])]


def _key_channel(owner: bpy.types.ID, targets: list[tuple[str, int]], values: Floats) -> None:
    """Key (F, N) values on the clip's frames, each column on a data path and an index.

    All get the same keys, or the glTF exporter would step through the scene to sample them again.
    """
    frames = clip_range()
    kept = np.arange(len(frames)) if np.ptp(values, axis=0).any() else np.unique([0, len(frames) - 1])
    for (path, index), column in zip(targets, values.T, strict=True):
        curve = ensure_curve_holder(owner).fcurves.new(path, index=index)
        curve.auto_smoothing = "NONE"
        fill_linear(curve, frames[kept], column[kept])
