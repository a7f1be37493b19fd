"""Writing one character, with one clip, to a file of any supported kind."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import pi
from pathlib import Path

import bpy
from mathutils import Matrix

from ..character import RetargetError
from . import borrow
from .curves import read_keys
from .files import last_line
from .playback import refresh
from .skins import attached_meshes
from .travel import travel_curves
from .versions import active_curves, name_gltf_animation

ANIMATED_DATA = ("objects", "armatures", "meshes", "shape_keys")


def _save_glb(armature: bpy.types.Object, path: str) -> None:
    # Linear quaternion keys can be written as they are, which is three times as fast as sampling the scene.
    plain = all(bone.rotation_mode == "QUATERNION" and not bone.constraints for bone in armature.pose.bones)
    plain &= all(bone.use_inherit_rotation and bone.use_local_location for bone in armature.data.bones)
    _scale_by_a_parent(armature)
    render = bpy.context.scene.render
    if (
        plain and render.fps_base != 1
    ):  # the exporter mistimes such a rate, 29.97 for one, so the keys are moved instead
        _scale_keys(active_curves(armature), (render.fps_base, 1))
        render.fps_base = 1
    bpy.ops.export_scene.gltf(
        filepath=path,
        export_format="GLB",
        export_force_sampling=not plain,
        export_apply=bool(_modified_meshes(armature)),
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


def _modified_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    return [
        mesh
        for mesh in attached_meshes(armature)
        if any(m.type != "ARMATURE" and m.show_viewport for m in mesh.modifiers)
    ]


def _scale_keys(curves: list[bpy.types.FCurve], factors: tuple[float, float]) -> None:
    for curve in curves:
        curve.keyframe_points.foreach_set("co", (read_keys(curve) * factors).ravel())
        curve.id_data.update_tag()  # else Blender 4.2 goes on playing its evaluated copy


def _save_fbx(armature: bpy.types.Object, path: str) -> None:
    bpy.context.scene.name = armature.animation_data.action.name  # the take is named after the scene
    bpy.ops.export_scene.fbx(
        filepath=path,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=1e-6,  # at 0, every still object and shape key gets an action too
        path_mode="COPY",
        embed_textures=True,
    )


def _save_bvh(armature: bpy.types.Object, path: str) -> None:
    """The exporter ignores the object's transform and turns nothing, so the Y-up world goes into the bones."""
    if travel_curves(armature):
        raise RetargetError("A .bvh file cannot hold an object's travel: move it to a bone, or write another kind.")
    to_file = Matrix.Rotation(-pi / 2, 4, "X") @ armature.matrix_world
    armature.data.transform(to_file)
    armature.data.update_tag()
    locations = [curve for curve in active_curves(armature) if curve.data_path.endswith(".location")]
    _scale_keys(locations, (1, to_file.median_scale))
    bpy.context.view_layer.objects.active = armature
    bpy.context.view_layer.update()
    scene = bpy.context.scene
    bpy.ops.export_anim.bvh(filepath=path, frame_start=scene.frame_start, frame_end=scene.frame_end)


def _save_blend(armature: bpy.types.Object, path: str) -> None:
    if bpy.data.filepath:  # the copy lies elsewhere, and must still find its textures
        bpy.ops.file.make_paths_absolute()
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True, compress=True, relative_remap=False)


SAVERS: dict[str, Callable[[bpy.types.Object, str], None]] = {
    ".glb": _save_glb,
    ".fbx": _save_fbx,
    ".bvh": _save_bvh,
    ".blend": _save_blend,
}


def check_writable(path: Path) -> None:
    if path.suffix.lower() not in SAVERS:
        raise RetargetError(f"'{path.name}' is of a kind that cannot be written: use one of {', '.join(SAVERS)}.")
    if path.is_dir():
        raise RetargetError(f"'{path}' is a folder: name a file to write.")


def losses(armature: bpy.types.Object, path: Path) -> list[str]:
    """Warnings of what this kind of file will not hold."""
    keyed = [mesh.name for mesh in _modified_meshes(armature) if mesh.data.shape_keys]
    if path.suffix.lower() not in (".glb", ".fbx"):
        return []
    return [
        f"'{name}' loses its shape keys, as its modifiers are applied: write a .blend to keep both." for name in keyed
    ]


def keep_only(armature: bpy.types.Object) -> bpy.types.Object:
    """Reduce the scene to this character at rest: its parents and what it moves, and no animation.

    Returns the armature, which is a local one if it was linked.
    """
    if armature.library or armature.override_library:
        name = armature.name
        bpy.ops.object.make_local(type="ALL")
        armature = bpy.context.scene.objects[name]
    refresh(bpy.context, armature)
    armature_users = bpy.data.user_map(subset=[armature], value_types={"OBJECT"})[armature]
    kept = {armature, *armature_users, *armature.children_recursive}
    kept |= {bone.custom_shape for bone in armature.pose.bones}
    kept |= {getattr(each, "target", None) for bone in armature.pose.bones for each in bone.constraints}
    for thing in filter(None, list(kept)):
        while thing := thing.parent:
            kept.add(thing)
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing not in kept])
    for owner in (owner for kind in ANIMATED_DATA for owner in getattr(bpy.data, kind)):
        if owner.animation_data:
            owner.animation_data.use_tweak_mode = False
        for track in list(owner.animation_data.nla_tracks) if owner.animation_data else []:
            owner.animation_data.nla_tracks.remove(track)
    bpy.data.batch_remove(list(bpy.data.actions))
    armature.data.pose_position = "POSE"
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()
    return armature


def save_character(armature: bpy.types.Object, path: Path) -> None:
    """Write the scene, which may be changed by it. The file appears whole or not at all."""
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = (round(frame) for frame in armature.animation_data.action.frame_range)
    scene.frame_set(scene.frame_start)
    if path.suffix.lower() != ".blend":  # the shapes of a rig's controls would be written as meshes
        shapes = {bone.custom_shape for bone in armature.pose.bones} - {None, *attached_meshes(armature)}
        for bone in armature.pose.bones:
            bone.custom_shape = None
        bpy.context.view_layer.update()
        bpy.data.batch_remove(shapes)
    try:
        with whole_or_not_at_all(path) as draft, ExitStack() as stack:
            for thing in (armature, *attached_meshes(armature)):  # an exporter would freeze or skip a hidden one
                if path.suffix.lower() != ".blend" and thing.name in scene.objects:
                    stack.enter_context(borrow.evaluated(scene, thing))
            bpy.context.view_layer.update()
            SAVERS[path.suffix.lower()](armature, str(draft))
    except RuntimeError as error:
        raise RetargetError(f"Blender could not write '{path.name}' ({last_line(error)}): try another kind.") from error


@contextmanager
def whole_or_not_at_all(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` if nothing goes wrong."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".rigspace-") as folder:
            draft = Path(folder, "draft" + path.suffix.lower()).resolve()
            yield draft
            draft.replace(path)
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be written ({error.strerror}): pick another place.") from error
