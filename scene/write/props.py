"""A result's props as objects on its target. Their keys go with its action, as those of its face do."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np
from mathutils import Matrix

from ...character import Character
from ...character.props import CarriedProp, Prop, shown_matrices
from ...formats.animation import Animation
from ...geometry import quaternions as quat
from ...geometry.transforms import composed, decomposed
from ...geometry.vectors import Floats
from ...retarget.result import Result
from .. import borrow
from ..read.playing.influences import ancestors
from ..read.skins import PROP_COPY, is_skinned
from ..versions import HAS_SLOTS, add_action_beside, assign_action, name_beside, slot_of
from .faces import FaceKeys, keep_action_of
from .keys import fill_linear
from .skinned_props import cut_out

FORMAT_VERSION = 1
PROP_CHANNELS = ("location", "rotation_quaternion", "scale")
UNCHANGING = 1e-5  # as a share of a channel's values


def prop_copies(target: bpy.types.Object) -> list[bpy.types.Object]:
    """The props that retargets have given it."""
    return [thing for thing in target.children if PROP_COPY in thing and not thing.library]


def prop_keys(action: bpy.types.Action, target: bpy.types.Object) -> Iterator[FaceKeys]:
    for thing in prop_copies(target):
        if HAS_SLOTS:
            slots = (
                slot for slot in action.slots if (slot.target_id_type, slot.name_display) == ("OBJECT", thing.name)
            )
            yield from (FaceKeys(thing, action, slot) for slot in slots)
        elif own := bpy.data.actions.get(name_beside(action, thing)):
            yield FaceKeys(thing, own, None)


def add_props(target: bpy.types.Object, results: Iterable[Result]) -> None:
    """Before a set's first clip is keyed, so that each clip can hide the props of the others."""
    for result in results:
        for carried in result.props:
            _copy_on(target, carried)


def key_props(
    target: bpy.types.Object, character: Character, result: Result | Animation, frames: Floats, home: Floats
) -> None:
    """Beside the new action that the target plays. `home` is its (4, 4) world matrix without any travel."""
    places = {}
    for carried in result.props:
        if carried.is_let_go:
            matrices = np.linalg.solve(home, carried.in_world(character, result.motion))
        else:
            matrices = composed(np.zeros(3), quat.IDENTITY, 1 / decomposed(home)[2]) @ carried.in_bone
        places[_copy_on(target, carried)] = matrices
    for thing in prop_copies(target):
        matrices, shown = shown_matrices(own := places.get(thing, np.zeros((1, 4, 4))))
        if shown.any():
            thing[PROP_COPY]["shown"] = matrices[0].ravel().tolist()
            thing.matrix_basis = Matrix(matrices[0])
        key_prop(thing, target.animation_data.action, own, frames)


def hide_props_in(action: bpy.types.Action, target: bpy.types.Object) -> None:
    """Those that the target has been given since that action was made. What they play now stays."""
    for thing in set(prop_copies(target)) - {each.shapes for each in prop_keys(action, target)}:
        data = thing.animation_data_create()
        playing = data.action, slot_of(data)
        key_prop(thing, action, np.zeros((1, 4, 4)), np.array(action.frame_range))
        keep_action_of(thing)
        data.action = None
        if playing[0]:
            assign_action(thing, *playing)


def show_props(target: bpy.types.Object) -> None:
    """Where a clip last had each. A file needs a default pose in which nothing is scaled away."""
    for thing in prop_copies(target):
        if "shown" in thing[PROP_COPY]:
            thing.matrix_basis = Matrix(np.reshape(thing[PROP_COPY]["shown"], (4, 4)))


def add_sockets(target: bpy.types.Object) -> None:
    """An empty above each. Blender's FBX importer drops the keys of a mesh that hangs from an armature itself."""
    for thing in prop_copies(target):
        socket = bpy.data.objects.new(f"{thing.name} socket", None)
        for collection in thing.users_collection:
            collection.objects.link(socket)
        socket.parent, socket.parent_type, socket.parent_bone = target, thing.parent_type, thing.parent_bone
        socket.matrix_parent_inverse = thing.matrix_parent_inverse
        thing.parent, thing.parent_type, thing.matrix_parent_inverse = socket, "OBJECT", Matrix()


def key_prop(thing: bpy.types.Object, action: bpy.types.Action, matrices: Floats, frames: Floats) -> None:
    """Beside that action, with (F, 4, 4) or (1, 4, 4) matrices in its parent. Those of no size hide it."""
    whole, shown = shown_matrices(matrices)
    locations, rotations, scales = decomposed(whole)
    tables = locations, quat.continuous(rotations), scales * shown[:, None]
    keep_action_of(thing)
    holder = add_action_beside(action, thing)
    for path, table in zip(PROP_CHANNELS, tables, strict=True):
        is_still = np.ptp(table, axis=0).max() <= UNCHANGING * max(np.abs(table).max(), 1)
        for index, column in enumerate(table.T):
            fill_linear(
                holder.fcurves.new(path, index=index), *(frames[:1], column[:1]) if is_still else (frames, column)
            )


def remove_props(things: Iterable[bpy.types.Object]) -> None:
    bpy.data.batch_remove([each for thing in things for each in (thing, *thing.children_recursive)])


def _copy_on(target: bpy.types.Object, carried: CarriedProp) -> bpy.types.Object:
    """One that never leaves its hand hangs from that bone, so that it stays there whatever is done to the clip."""
    prop, bone = carried.prop, "" if carried.is_let_go else carried.bone
    shape = hashlib.sha256(prop.name.encode(errors="replace") + prop.points.round(3).tobytes()).hexdigest()[:16]
    for thing in prop_copies(target):
        if thing[PROP_COPY].get("shape") == shape and thing.parent_bone == bone:
            return thing
    own = bpy.data.objects.get(prop.name) if prop.model else None
    if own and target in ancestors(own) and not (is_skinned(own, target) or PROP_COPY in own or own.library):
        # The target has it already.
        thing = own
    else:
        thing = _imported(prop.model) if prop.model else copy_of(prop)
        thing.name = prop.name if prop.model else f"{prop.name} on {target.name}"
        for each in (thing, *thing.children_recursive):
            for collection in each.users_collection:
                collection.objects.unlink(each)
            homes = (each for each in target.users_collection if not (each.library or each.override_library))
            next(homes, bpy.context.scene.collection).objects.link(each)
    thing.parent, thing.parent_type, thing.parent_bone = target, "BONE" if bone else "OBJECT", bone
    thing.matrix_parent_inverse = Matrix.Translation((0, -target.data.bones[bone].length if bone else 0, 0))
    thing.rotation_mode = "QUATERNION"
    thing[PROP_COPY] = {"version": FORMAT_VERSION, "shape": shape}
    return thing


def copy_of(prop: Prop) -> bpy.types.Object:
    """Of one of the open scene, on the origin and in no collection."""
    return cut_out(prop) if prop.piece else _duplicated(bpy.data.objects[prop.name])


def _duplicated(original: bpy.types.Object) -> bpy.types.Object:
    """With all below it. They share their meshes with the originals."""
    copies = {each: each.copy() for each in (original, *original.children_recursive)}
    for each, copy in copies.items():
        copy.animation_data_clear()
        copy.constraints.clear()
        copy.parent = copies.get(each.parent)
        copy.matrix_parent_inverse = each.matrix_parent_inverse if copy.parent else Matrix()
    top = copies[original]
    top.delta_location = top.delta_rotation_euler = 0, 0, 0
    top.delta_rotation_quaternion, top.delta_scale, top.matrix_basis = (1, 0, 0, 0), (1, 1, 1), Matrix()
    return top


def _imported(model: bytes) -> bpy.types.Object:
    """The importer works in a scene of its own, as it changes the selection and the mode."""
    before, scene = set(bpy.data.objects), bpy.data.scenes.new("RigSpace prop")
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    try:
        with (
            TemporaryDirectory() as folder,
            borrow.setting(window, "scene", scene),
            bpy.context.temp_override(window=window),
        ):
            (path := Path(folder, "prop.glb")).write_bytes(model)
            bpy.ops.import_scene.gltf(filepath=str(path))
            for thing in scene.objects:
                thing.select_set(False)
    finally:
        bpy.data.scenes.remove(scene)
    return next(thing for thing in bpy.data.objects if thing not in before and not thing.parent)
