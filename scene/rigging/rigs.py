"""Rigging bare meshes, and binding meshes to an armature. Nothing changes until all is computed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Matrix

from ...autorig.bone_names import renamed_bones
from ...autorig.rigging import bind_in_steps, rig_in_steps
from ...character import Character, RetargetError
from ...character.model import turned_character
from ...geometry.vectors import Floats
from ...retarget.progress import Task, complete, within
from .. import borrow
from ..read.armatures import read_skeleton
from ..read.playing.influences import ancestors
from ..read.skins import armature_of, attached_meshes, is_skinned
from ..write.rigs.bones import editing_apart, place_bones
from . import metarig
from .meshes import meshes_with, read_surface
from .skinning import is_mirrored, skin_meshes
from .threaded import in_thread

COMPUTING_SHARE = 0.95  # of the work
NAMED_MESHES = 4


@dataclass(frozen=True)
class Rigged:
    armature: bpy.types.Object
    meshes: tuple[bpy.types.Object, ...]
    warnings: tuple[str, ...]

    @property
    def meshes_in_words(self) -> str:
        names = [f"'{each.name}'" for each in self.meshes[:NAMED_MESHES]]
        more = len(self.meshes) - len(names)
        return ", ".join(names) + (f" and {more} more" if more else "")

    def on_the_way(self) -> tuple[str, ...]:
        """What to tell a user who asked for something else."""
        told = f"The target had no skeleton, so it was rigged: '{self.armature.name}' now moves {self.meshes_in_words}."
        return told, *self.warnings


def rig_meshes(context: bpy.types.Context, meshes: Sequence[bpy.types.Object], names: str = "mixamo") -> Rigged:
    """Give bare meshes one new armature, and weights. A `RetargetError` leaves the scene as it was."""
    return complete(rigging_meshes(context, meshes, names))


def bind_meshes(context: bpy.types.Context, meshes: Sequence[bpy.types.Object], armature: bpy.types.Object) -> Rigged:
    """Give meshes new weights for the deforming bones of an armature, as it rests, and make them follow it."""
    return complete(binding_meshes(context, meshes, armature))


def why_not_skinnable(context: bpy.types.Context, meshes: Sequence[bpy.types.Object], must_be_bare: bool) -> str:
    """What stands in the way, as a sentence for the user; empty if nothing does."""
    for thing in meshes:
        if thing.type != "MESH":
            return f"'{thing.name}' is no mesh: pick the mesh of a character."
        if context.scene.objects.get(thing.name) != thing:
            return f"'{thing.name}' is not in this scene: pick another mesh."
        if thing.library or thing.override_library or thing.data.library:
            return f"'{thing.name}' is linked and cannot take weights: make it local, or rig it in its own file."
        if must_be_bare and (armature := armature_of(thing)):
            return f"'{thing.name}' already has a rig: pick its armature, '{armature.name}', as the target."
    return "" if meshes else "There is no mesh to give weights: pick the mesh of a character as the target."


def meshes_to_bind(context: bpy.types.Context, target: bpy.types.Object) -> list[bpy.types.Object]:
    """Those that an armature deforms, or a bare mesh with those that belong to it."""
    if target.type != "ARMATURE":
        return [target] if target.type != "MESH" or armature_of(target) else meshes_with(context, target)
    return [each for each in attached_meshes(target) if is_skinned(each, target) and each.name in context.scene.objects]


def rigging_meshes(
    context: bpy.types.Context,
    meshes: Sequence[bpy.types.Object],
    names: str = "mixamo",
    undo: ExitStack | None = None,
    must_be_biped: bool = False,
) -> Task[Rigged]:
    """If the work that `undo` belongs to fails or is stopped, the rig is taken away again."""
    if reason := why_not_skinnable(context, meshes, must_be_bare=True):
        raise RetargetError(reason)
    with _as_edited(context, list(meshes)), ExitStack() as changes:
        surface = read_surface(context, meshes)
        rigging = rig_in_steps(surface.mesh, meshes[0].name, names, must_be_biped)
        character = yield from within(in_thread(rigging), 0, COMPUTING_SHARE)
        if names == "mixamo" and any(map(is_mirrored, meshes)):  # Blender sees no side behind Mixamo's prefix
            character = replace(character, skeleton=renamed_bones(character.skeleton, names))
        is_metarig = names == "rigify" and metarig.has_its_names(character.skeleton)
        told = metarig.enable_rigify(context) if is_metarig else []
        armature = _add_armature(context, character, meshes, is_metarig, changes)
        told += skin_meshes(surface, character, armature, True, changes)
        context.view_layer.update()
        way_back = changes.pop_all()
    if undo:
        undo.push(lambda failure, *_: way_back.close() if failure else None)
    return Rigged(armature, tuple(surface.rows), (*character.warnings, *told))


def binding_meshes(
    context: bpy.types.Context, meshes: Sequence[bpy.types.Object], armature: bpy.types.Object
) -> Task[Rigged]:
    if reason := why_not_skinnable(context, meshes, must_be_bare=False):
        raise RetargetError(reason)
    if armature.type != "ARMATURE" or context.scene.objects.get(armature.name) != armature:
        raise RetargetError(f"'{armature.name}' is no armature of this scene: pick one to bind to.")
    with _as_edited(context, [*meshes, armature]):
        surface, world = read_surface(context, meshes), _place_to_bind(armature, meshes[0])
        skeleton = read_skeleton(armature, np.array(world))
        deforming = np.array([bone.use_deform for bone in armature.data.bones], bool)
        binding = bind_in_steps(surface.mesh, meshes[0].name, skeleton, deforming)
        character = yield from within(in_thread(binding), 0, COMPUTING_SHARE)
        if armature.matrix_world != world:
            armature.matrix_world = world
        told = skin_meshes(surface, character, armature, False, ExitStack())
        context.view_layer.update()
    return Rigged(armature, tuple(surface.rows), (*character.warnings, *told))


@contextmanager
def _as_edited(context: bpy.types.Context, things: list[bpy.types.Object]) -> Iterator[None]:
    with borrow.out_of_edit_mode(context, things), borrow.out_of_sculpt_mode(context, things):
        yield


def _place_to_bind(armature: bpy.types.Object, mesh: bpy.types.Object) -> Matrix:
    """Where it stands. But Rigify generates a rig at the origin, wherever its metarig is."""
    before = armature_of(mesh)
    is_generated = before is not None and getattr(before.data, "rigify_target_rig", None) == armature
    return (before if before and is_generated else armature).matrix_world.copy()


def _add_armature(
    context: bpy.types.Context,
    character: Character,
    meshes: Sequence[bpy.types.Object],
    is_metarig: bool,
    undo: ExitStack,
) -> bpy.types.Object:
    """On the floor under the first bone, in the collection of the first mesh, and under whatever carries that."""
    assert character.skin
    name = f"{meshes[0].name} {'metarig' if is_metarig else 'rig'}"
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    undo.callback(bpy.data.batch_remove, [armature, armature.data])
    shown_in = [each for each in meshes[0].users_collection if meshes[0].visible_get() and not each.library]
    scene_collections = {context.scene.collection, *context.scene.collection.children_recursive}
    next((each for each in shown_in if each in scene_collections), context.scene.collection).objects.link(armature)
    armature.show_in_front = True
    if (carrier := meshes[0].parent) and carrier.type == "EMPTY" and not {*meshes} & {*ancestors(carrier)}:
        armature.parent, armature.matrix_parent_inverse = carrier, carrier.matrix_world.inverted_safe()

    place = np.array([*character.origin_place, character.origin_height])
    heading = metarig.heading_of(character.skeleton) if is_metarig else Matrix()
    armature.matrix_basis = Matrix.Translation(place) @ heading
    turned = turned_character(character, np.array(heading.inverted().to_quaternion()), place)
    local = _shifted(turned, -place)
    if is_metarig:
        metarig.build_metarig(context, armature, local)
    else:
        with editing_apart(context, armature) as bones:
            place_bones(bones, local.skeleton, connect=True)
            root = bones[local.skeleton.names[0]]
            root.use_deform = bool(character.skin.weights[character.skin.bones == 0].any())
    context.view_layer.update()
    return armature


def _shifted(character: Character, by: Floats) -> Character:
    assert character.skin
    skeleton = character.skeleton
    skeleton = replace(skeleton, positions=skeleton.positions + by, tails=skeleton.tails + by)
    return replace(character, skeleton=skeleton, skin=replace(character.skin, vertices=character.skin.vertices + by))
