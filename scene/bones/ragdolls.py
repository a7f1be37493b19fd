"""A character's ragdoll, as an armature in the scene."""

import bpy

from ...retarget.mappers import Mapper, make_ragdoll
from .. import borrow
from ..read.characters import read_character
from ..write.rigs.bones import add_bones


def add_ragdoll(
    context: bpy.types.Context, character: bpy.types.Object, clavicles: bool
) -> tuple[bpy.types.Object, list[Mapper]]:
    """It rests where the character does. The mappers lead from the character to it."""
    with borrow.out_of_edit_mode(context, list(context.view_layer.objects)):
        ragdoll, mappers = make_ragdoll(read_character(context, character), clavicles)
        armature = bpy.data.objects.new(ragdoll.name, bpy.data.armatures.new(ragdoll.name))
        context.scene.collection.objects.link(armature)
        armature.show_in_front = True
        add_bones(armature, ragdoll.skeleton)
    return armature, mappers
