"""The objects of the scene that an armature's hands may carry."""

from contextlib import ExitStack
from functools import partial

import bpy
import numpy as np

from ...character import Clip
from ...character.props import Prop, within_grasp
from ...character.skin.held import skinned_objects
from ...character.skin.skins import FEWEST_RIGID_PARTS
from ...geometry.vectors import Floats, length
from .. import borrow
from ..versions import HAS_SLOTS, active_curves, assign_action, slot_named_for, slot_of
from . import curves
from .imported_actions import action_beside
from .playing.influences import ancestors, drivers_of
from .playing.playback import stepping_through
from .skins import placed_geometry, skin_pieces
from .timing import playing_strips

SOLID_TYPES = ("MESH", "CURVE", "SURFACE", "FONT")
GLANCES, NEAR_A_BONE = 200, 0.15  # frames at which a keyed object is looked for; a share of the skeleton's size


def read_props(
    context: bpy.types.Context, armature: bpy.types.Object, clip: Clip, frames: Floats, by_name: bool = False
) -> tuple[Prop, ...]:
    """Each is an object that hangs from a bone or moves by itself, with all below it, or a piece of the skin.

    `by_name` says that the armature plays its action only for now, so that they are to play their part of it too.
    """
    objects = skinned_objects(clip, partial(skin_pieces, context, armature))
    return tuple(
        within_grasp(clip.character, clip.motion, objects + _objects(context, armature, clip, frames, by_name))
    )


def _objects(
    context: bpy.types.Context, armature: bpy.types.Object, clip: Clip, frames: Floats, by_name: bool
) -> list[tuple[Prop, int, bool]]:
    if not (solids := _candidates(context.scene, armature)):
        return []
    with ExitStack() as stack:
        for thing in {each for top in solids for each in (top, *ancestors(top))} - {armature} if by_name else ():
            _play_along(stack, thing, armature)
        if not (tops := [top for top in solids if _may_come_near(top, solids[top], clip, frames)]):
            return []
        worlds = np.empty((len(tops), len(frames), 4, 4))
        with stepping_through(context, armature) as go_to:
            for number, frame in enumerate(frames):
                go_to(frame)
                worlds[:, number] = [top.matrix_world for top in tops]
    bones = [_bone_of(top, armature) for top in tops]
    is_skinned = any(_is_deformed(each) and each.find_armature() == armature for each in context.scene.objects)
    are_skin = not is_skinned or len(set(bones) - {""}) >= FEWEST_RIGID_PARTS
    names = clip.character.skeleton.names
    return [
        (
            Prop.from_mesh(top.name, *geometry_of(context, top, solids[top]), world),
            names.index(bone) if bone in names else -1,
            are_skin and armature in ancestors(top) and bool(bone),
        )
        for top, world, bone in zip(tops, worlds, bones, strict=True)
        if np.isfinite(world).all()
    ]


def _candidates(scene: bpy.types.Scene, armature: bpy.types.Object) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """By the top of each object, its solid parts."""
    found: dict[bpy.types.Object, list[bpy.types.Object]] = {}
    own = {armature, *ancestors(armature), *(bone.custom_shape for bone in armature.pose.bones)}
    for thing in scene.objects:
        if thing.type not in SOLID_TYPES or not (thing.parent or thing.animation_data or thing.constraints):
            continue
        chain = [each for each in (thing, *ancestors(thing)) if each not in own]
        if thing in own or thing.hide_render or thing.hide_viewport or _is_deformed(thing):
            continue
        if any(each.type == "ARMATURE" for each in chain):  # it is another character's
            continue
        if chain[-1].parent == armature and chain[-1].parent_type == "BONE":
            # What only holds it, such as a socket, is no part of it.
            top = next(each for each in reversed(chain) if each.type in SOLID_TYPES or len(each.children) > 1)
            found.setdefault(top, []).append(thing)
        elif moving := [each for each in chain if _moves_itself(each)]:
            found.setdefault(moving[0], []).append(thing)
    for top in list(found):  # a moving part of one, such as a lid, is not another
        if whole := next((each for each in reversed(ancestors(top)) if each in found), None):
            found[whole] += found.pop(top)
    return found


def _is_deformed(thing: bpy.types.Object) -> bool:
    return thing.parent_type == "ARMATURE" or any(modifier.type == "ARMATURE" for modifier in thing.modifiers)


def _moves_itself(thing: bpy.types.Object) -> bool:
    return bool(thing.constraints or active_curves(thing) or playing_strips(thing) or drivers_of(thing))


def _bone_of(top: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The one that it hangs from, or that its only constraint on the armature names."""
    chain = [top, *ancestors(top)]
    bones = {each.parent_bone for each in chain if each.parent == armature and each.parent_type == "BONE"}
    bones = bones or {
        getattr(constraint, "subtarget", "")
        for each in chain
        for constraint in each.constraints
        if getattr(constraint, "target", None) == armature
    }
    return str(bones.pop()) if len(bones) == 1 else ""


def _play_along(stack: ExitStack, thing: bpy.types.Object, armature: bpy.types.Object) -> None:
    action, data = armature.animation_data.action, thing.animation_data
    if not (action and data) or thing.library or data.use_tweak_mode:
        return
    slot = slot_named_for(action, thing)
    beside = action_beside(action, armature, thing) if action.name.startswith(f"{armature.name}|") else None
    if slot or beside:
        stack.enter_context(borrow.current_frame(bpy.context.scene))
        if HAS_SLOTS and data.action:
            stack.callback(setattr, data, "action_slot", slot_of(data))
        stack.callback(setattr, data, "action", data.action)
        assign_action(thing, action if slot else beside, slot)


def _may_come_near(top: bpy.types.Object, solids: list[bpy.types.Object], clip: Clip, frames: Floats) -> bool:
    """Stepping through the frames is slow. So of an object that only its own keys move, those are asked first."""
    if top.constraints or playing_strips(top) or drivers_of(top) or top.parent_type != "OBJECT":
        return True
    if any(each.type == "ARMATURE" or _moves_itself(each) for each in ancestors(top)):
        return True
    glances = np.unique(np.linspace(0, len(frames) - 1, GLANCES).astype(int))
    places = np.tile(np.array(top.location), (len(glances), 1))
    for curve in (curve for curve in active_curves(top) if curve.data_path == "location" and not curve.is_empty):
        places[:, curve.array_index] = curves.sample(curve, frames[glances])
    above = np.array(top.parent.matrix_world @ top.matrix_parent_inverse) if top.parent else np.eye(4)
    places = (places + np.array(top.delta_location)) @ above[:3, :3].T + above[:3, 3]
    radius = max(
        each.dimensions.length + (each.matrix_world.translation - top.matrix_world.translation).length
        for each in solids
    )
    radius += NEAR_A_BONE * np.ptp(clip.character.skeleton.positions, axis=0).max()
    return bool(length(clip.motion.positions[glances] - places[:, None]).min() < radius or not top.scale.length)


def geometry_of(
    context: bpy.types.Context, top: bpy.types.Object, solids: list[bpy.types.Object]
) -> tuple[Floats, np.ndarray]:
    """With their modifiers, in the space of the top one."""
    graph, vertices, triangles, count = context.evaluated_depsgraph_get(), [], [], 0
    for thing in solids:
        chain, placed = [thing, *ancestors(thing)], np.eye(4)
        for each in reversed(chain[: chain.index(top)]):
            placed = placed @ np.array(each.matrix_parent_inverse @ each.matrix_basis)
        evaluated = thing.evaluated_get(graph)
        if mesh := evaluated.to_mesh():
            own, faces = placed_geometry(mesh, placed)
            vertices.append(own)
            triangles.append(faces + count)
            count += len(own)
        evaluated.to_mesh_clear()
    return np.concatenate([np.zeros((0, 3)), *vertices]), np.concatenate([np.zeros((0, 3), int), *triangles])
