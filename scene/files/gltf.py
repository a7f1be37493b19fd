"""glTF, GLB and VRM into Blender, and GLB out of it. What the importer misplaces is mended."""

from pathlib import Path

import bpy
from mathutils import Matrix

from ...formats.gltf.document import check_document, read_document
from ..bone_maps import keep_vrm_roles
from ..read.skins import modified_meshes
from ..read.timing import set_scene_fps
from ..versions import active_curves, name_gltf_animation
from ..write.fcurves import scale_keys
from ..write.travel import travel_curves

IMPORT_FPS = 30  # glTF has no frame rate: its keys are in seconds


def import_file(path: Path) -> None:
    document = read_document(path)
    check_document(document, path)
    set_scene_fps(bpy.context.scene, IMPORT_FPS)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    _mend_bone_children()
    keep_vrm_roles(document)


def _mend_bone_children() -> None:
    """What hangs from a bone hangs from its tail. The importer allows for that, but then divides the bone's length by
    the armature's scale, which shifts every such object along its bone."""
    for thing in bpy.data.objects:
        if thing.parent and thing.parent_type == "BONE":
            missing = thing.parent.data.bones[thing.parent_bone].length * (max(thing.parent.scale) - 1)
            thing.matrix_parent_inverse = Matrix.Translation((0, missing, 0))


def export_file(armature: bpy.types.Object, path: Path) -> None:
    # Linear quaternion keys can be written as they are, which is three times as fast as sampling the scene.
    plain = all(bone.rotation_mode == "QUATERNION" and not bone.constraints for bone in armature.pose.bones)
    plain &= all(bone.use_inherit_rotation and bone.use_local_location for bone in armature.data.bones)
    _scale_by_a_parent(armature)
    render = bpy.context.scene.render
    if plain and render.fps_base != 1:
        # The exporter mistimes such a rate, 29.97 for one, so the keys are moved instead.
        scale_keys(active_curves(armature), (render.fps_base, 1))
        render.fps_base = 1
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        export_force_sampling=not plain,
        export_apply=bool(modified_meshes(armature)),
        use_active_scene=True,
        **name_gltf_animation(armature.animation_data.action.name),
    )


def _scale_by_a_parent(armature: bpy.types.Object) -> None:
    """Blender's importer misplaces what hangs from the bones of a scaled armature, but not under a scaled parent."""
    if travel_curves(armature):  # they hold its own transform
        return
    if abs(max(armature.scale) - 1) < 1e-5 or not any(child.parent_type == "BONE" for child in armature.children):
        return
    holder = bpy.data.objects.new(f"{armature.name} scale", None)
    bpy.context.scene.collection.objects.link(holder)
    holder.parent = armature.parent
    holder.matrix_world = armature.matrix_world
    armature.parent, armature.parent_type = holder, "OBJECT"
    armature.matrix_parent_inverse = armature.matrix_basis = Matrix()
    bpy.context.view_layer.update()
