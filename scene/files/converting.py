"""A character and its takes in a kind of file that is not Blender's own. Our own writers write the clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import bpy

from ...character import RetargetError
from ...formats.animation import Animation, NotInPlace
from ...formats.kinds import kind_of
from ...formats.options import WriteOptions
from .. import borrow
from ..key_reduction import scene_units
from ..read.playing.playback import refresh
from ..write.props import add_sockets, show_props
from .clips.animations import allowances, animations_on
from .clips.bare import on_written_bones, whole_animation
from .clips.takes import SceneTake
from .export import contents, images
from .export.contents import Feature, Item
from .export.flattening import flatten
from .export.hair import make_hair_meshes
from .export.material_keys import sample_materials
from .export.members import members_of
from .export.nodes import images_of, materials_of
from .export.properties import gather_properties
from .export.visibility import take_out_visibility
from .families import converter_of


def write_with_meshes(
    armature: bpy.types.Object,
    takes: Sequence[SceneTake],
    imported: set[Item],
    drafts: list[Path],
    path: Path,
    options: WriteOptions,
    file_per_clip: bool,
) -> list[str]:
    """Blender writes the character at rest, which is the same whatever the clips are. Our own writer adds those."""
    show_props(armature)
    if path.suffix.lower() == ".fbx":
        add_sockets(armature)
    refresh(bpy.context, armature)
    shown, converter = take_out_visibility(takes), converter_of(path)
    bpy.context.view_layer.update()
    if make_hair_meshes(armature, members := members_of(armature)):
        members = members_of(armature)
    bones = {bone.name for rig in members.of_type("ARMATURE") for bone in rig.data.bones}
    for thing in members.written:  # three.js and assimp find a bone by its name, among all the nodes
        if thing != armature and thing.name in bones:
            thing.name += f"_{thing.type.lower()}"
    textures = images_of(materials_of(members.written))
    for image in textures:
        images.pack(image)
    images.name_files(textures)
    input_keys, unkept = sample_materials(materials_of(members.written), takes)
    expected = imported | unkept | contents.scene_contents(members)
    samples, warnings = flatten(armature, members, takes)
    expected |= gather_properties(members) | {Item(Feature.PROPERTY_KEYS, name) for _, name in samples.custom}
    for thing in bpy.context.view_layer.objects:
        thing.select_set(thing in members.written)

    still = drafts[0].parent / "character" / path.name  # the writer's warnings name it
    still.parent.mkdir()
    converter.export_file(armature, still)
    tolerance = options.key_tolerance and scene_units(bpy.context.scene, options.key_tolerance)
    nodes = converter.written_nodes(armature, still)
    switches = {mesh.name: frames for mesh, frames in shown.items()}
    material_keys = {} if options.animation_only else input_keys
    animations = animations_on(nodes, samples, switches, material_keys, tolerance) if takes else []
    with_clips = drafts[-max(len(takes), 1) :]
    needs_meshes = samples.shapes or input_keys
    is_bare = options.animation_only or (file_per_clip and not needs_meshes)
    writing = replace(options, keep_clips=False, animation_only=is_bare)
    added = _add_animations(still, animations, with_clips, writing)
    if options.animation_only:
        return added
    written = converter.file_contents(still)
    if samples.custom:  # which all clips key alike
        written |= converter.file_contents(with_clips[0])
    if file_per_clip:
        still.replace(drafts[0])
    return warnings + added + contents.loss_warnings((expected | contents.unbaked(members)) - written, path)


def write_skeleton(
    armature: bpy.types.Object, takes: Sequence[SceneTake], drafts: list[Path], options: WriteOptions
) -> list[str]:
    """For a kind that holds no meshes."""
    with borrow.evaluated(bpy.context.scene, armature):
        animations = [whole_animation(armature, take) for take in takes]
    if not kind_of(drafts[0]).has_own_skeleton:
        animations = [on_written_bones(armature, animation) for animation in animations]
    elif options.key_tolerance and (character := animations[0].character):
        allowance = allowances(character, scene_units(bpy.context.scene, options.key_tolerance))
        animations = [replace(animation, allowance=allowance(animation.motion)) for animation in animations]
    return _add_animations(Path(f"{armature.name}.blend"), animations, drafts, options)


def _add_animations(
    target: Path, animations: Sequence[Animation], drafts: Sequence[Path], options: WriteOptions
) -> list[str]:
    """All to one draft, or one to each."""
    add_animations, warnings = kind_of(drafts[0]).add_animations, []
    assert add_animations
    groups = [animations] if len(drafts) == 1 else [[animation] for animation in animations]
    try:
        for group, draft in zip(groups, drafts, strict=True):
            warnings += add_animations(target, group, draft, options)
    except NotInPlace as reason:
        raise RetargetError(f"The clips cannot be written: {reason}") from reason
    return warnings
