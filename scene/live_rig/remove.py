"""Taking a live rig away again."""

import bpy

from ...character import RetargetError
from .links import FORMAT_VERSION, PART, RECORD, character_of, follows_rig, is_live_rig, own_constraints, rig_of


def remove_rig(context: bpy.types.Context, thing: bpy.types.Object) -> None:
    """Discard a live rig, given it or its character, and with it every edit. The character is as it was before."""
    if reason := why_not_removable(thing):
        raise RetargetError(reason)
    character, rig = pair_of(thing)
    release(character)
    discard(rig)
    context.view_layer.update()


def pair_of(thing: bpy.types.Object | None) -> tuple[bpy.types.Object | None, bpy.types.Object | None]:
    """The character and its live rig, given either. The user may have deleted the other."""
    return (character_of(thing), thing) if is_live_rig(thing) else (thing, rig_of(thing))


def why_not_removable(thing: bpy.types.Object | None) -> str:
    """A sentence for the user; empty if nothing is in the way."""
    if not is_live_rig(thing) and not follows_rig(thing):
        return "There is no live rig: build one, or pick one."
    character, rig = pair_of(thing)
    if rig is not None and rig[RECORD].get("version", 0) > FORMAT_VERSION:
        return f"'{rig.name}' was built by a newer RigSpace: update the add-on."
    if rig is not None and rig.mode == "EDIT":
        return f"'{rig.name}' is in Edit Mode: leave it first."
    for each in filter(None, (character, rig)):
        if each.library or (is_live_rig(each) and each.override_library):
            return f"'{each.name}' is linked from another file: bake or remove the rig there."
    return ""


def release(character: bpy.types.Object | None) -> None:
    for bone, constraint in list(own_constraints(character)):
        bone.constraints.remove(constraint)


def discard(rig: bpy.types.Object | None) -> None:
    """Delete a rig, unless a copy of its character still follows it, and whatever was made for rigs that are gone."""
    if rig is not None and character_of(rig) is None:
        for child in rig.children:
            placed = child.matrix_world.copy()
            child.parent = None
            child.matrix_world = placed
        bpy.data.objects.remove(rig)
    for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.armatures, bpy.data.actions):
        if unused := [block for block in blocks if not block.users and PART in block]:
            bpy.data.batch_remove(unused)
