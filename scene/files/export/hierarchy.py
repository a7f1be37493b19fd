"""Which bones of an armature are written, and under which parents."""

import bpy

from ....character import Character
from ....character.roles.hierarchy import anatomical_tree
from ...control_rigs.kinds import RigKind, rig_kind
from ...control_rigs.rigify.bones import is_control, stem
from ...read.armatures import read_skeleton
from ...write.rigs.bones import editing_bones

Parents = dict[str, str]  # by bone; empty for one at the top


def written_bones(rig: bpy.types.Object) -> Parents:
    """A Rigify rig's are its root, its deforming bones as a body joins them, and those that carry something."""
    bones = rig.data.bones
    if rig_kind(rig) != RigKind.RIGIFY:
        return {bone.name: bone.parent.name if bone.parent else "" for bone in bones}
    skeleton = read_skeleton(rig)
    tree = anatomical_tree(Character(rig.name, skeleton), {})
    root = "root" if "root" in bones and not bones["root"].parent else ""
    parents = {skeleton.names[bone]: skeleton.names[up] if up >= 0 else root for bone, up in tree.parents.items()}
    if root:
        parents[root] = ""
    carriers = _carriers(rig)
    for bone in bones:
        if bone.name not in parents and (bone.use_deform or bone.name in carriers or _is_socket(rig, bone)):
            above = (name for each in (bone, *bone.parent_recursive) for name in (f"DEF-{stem(each.name)}", each.name))
            parents[bone.name] = next((name for name in above if name in parents), root)
    return parents


def _carriers(rig: bpy.types.Object) -> set[str]:
    """The bones that other objects hang from, or are hooked or held to."""
    names = set()
    for thing in bpy.context.scene.objects:
        if thing.parent == rig and thing.parent_type == "BONE":
            names.add(thing.parent_bone)
        for tie in (*thing.modifiers, *thing.constraints):
            if rig in (getattr(tie, "object", None), getattr(tie, "target", None)):
                names.add(getattr(tie, "subtarget", ""))
    return names


def _is_socket(rig: bpy.types.Object, bone: bpy.types.Bone) -> bool:
    """Whether the user added it to the body, as a place to attach things in an engine."""
    on_body = bone.parent and bone.parent.name.startswith(("DEF-", "ORG-"))
    return bool(on_body and is_control(bone.name) and not bone.children and not rig.pose.bones[bone.name].custom_shape)


def make_plain(rig: bpy.types.Object, parents: Parents) -> None:
    """Leave these bones at rest, each free to move and following nothing but its parent."""
    rig.data = rig.data.copy() if rig.data.users > 1 + rig.data.use_fake_user else rig.data
    rig.data.animation_data_clear()
    for bone in rig.pose.bones:
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
        bone.matrix_basis.identity()
    with editing_bones(rig) as bones:
        for bone in bones:
            bone.use_connect, bone.bbone_segments = False, 1
            bone.use_inherit_rotation, bone.use_local_location, bone.inherit_scale = True, True, "FULL"
        moved = [bones[name] for name, up in parents.items() if bones[name].parent != bones.get(up)]
        for bone in moved:  # first, or a bone might for a moment be its own ancestor
            bone.parent = None
        for bone in moved:
            bone.parent = bones.get(parents[bone.name])
        for bone in [bone for bone in bones if bone.name not in parents]:
            bones.remove(bone)
