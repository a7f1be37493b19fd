"""The Rig and Bind buttons, with their settings."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import EnumProperty, PointerProperty, StringProperty

from ..character import RetargetError
from ..retarget.progress import Task
from ..scene.read.skins import armature_of
from ..scene.rigging.rigs import Rigged, binding_meshes, meshes_to_bind, rigging_meshes
from .modal_task import ModalTask
from .settings.properties import is_character, setting
from .settings.versions import Versioned


class RIGSPACE_PG_autorig(Versioned, bpy.types.PropertyGroup):
    names: setting(
        EnumProperty,
        "Names",
        "Whose names a biped's bones get",
        items=[
            ("MIXAMO", "Mixamo", "Hips, Spine, LeftArm"),
            ("UNREAL", "Unreal", "pelvis, spine_01, upperarm_l, under a root bone on the floor"),
            ("VRM", "VRM", "hips, spine, leftUpperArm"),
            ("RIGIFY", "Rigify Metarig", "A metarig to generate a control rig from. This enables the Rigify add-on"),
        ],
    )
    armature: setting(
        PointerProperty,
        "Bind To",
        "Your own armature, or a rig that Rigify has generated. Leave it empty to bind to the target again",
        type=bpy.types.Object,
        poll=is_character,
    )
    warnings: StringProperty(name="Warnings", description="Those of the last rigging or binding, one to a line")
    warnings_of: StringProperty(name="Warned Of", description="The armature that those are about")


def armature_to_bind(scene: bpy.types.Scene) -> bpy.types.Object | None:
    """The picked one; else the rig that the target has generated, if it is a metarig; else the target."""
    target = scene.rigspace.target
    generated = target and getattr(target.data, "rigify_target_rig", None)
    choices = (scene.rigspace_autorig.armature, generated, target)
    return next((each for each in choices if each and is_character(scene.rigspace, each)), None)


def warnings_on_target(scene: bpy.types.Scene) -> list[str]:
    settings = scene.rigspace_autorig
    return str(settings.warnings).splitlines() if settings.warnings_of == scene.rigspace.target.name else []


def show_rigged(scene: bpy.types.Scene, rigged: Rigged) -> None:
    """Its armature becomes the target."""
    settings = scene.rigspace_autorig
    scene.rigspace.target, settings.armature = rigged.armature, None
    settings.warnings, settings.warnings_of = "\n".join(rigged.warnings), rigged.armature.name


class _Skinning(ModalTask):
    def done(self, context: bpy.types.Context, rigged: Rigged, clicked: bool) -> None:
        show_rigged(context.scene, rigged)
        self.report({"INFO"}, f"Bound {rigged.meshes_in_words} to '{rigged.armature.name}'")
        for warning in rigged.warnings:  # the status bar shows the last report
            self.report({"WARNING"}, warning)


class RIGSPACE_OT_rig_mesh(_Skinning, bpy.types.Operator):
    """Give the target a skeleton and skin weights, with the meshes that touch it. Hide a mesh to leave it out"""

    bl_idname = "rigspace.rig_mesh"
    bl_label = "Rig"

    def task(self) -> Task[Rigged]:
        context = bpy.context
        if (target := context.scene.rigspace.target) is None or target.type == "ARMATURE":
            raise RetargetError("Pick a mesh that has no rig as the target.")
        names = context.scene.rigspace_autorig.names.lower()
        return (yield from rigging_meshes(context, meshes_to_bind(context, target), names))


class RIGSPACE_OT_bind_mesh(_Skinning, bpy.types.Operator):
    """Give the target's meshes new weights for the bones as they rest now. Other vertex groups are kept"""

    bl_idname = "rigspace.bind_mesh"
    bl_label = "Bind"

    def task(self) -> Task[Rigged]:
        context = bpy.context
        if (target := context.scene.rigspace.target) is None:
            raise RetargetError("Pick a mesh, or the armature that it follows, as the target.")
        if (armature := armature_to_bind(context.scene) or armature_of(target)) is None:
            raise RetargetError(f"'{target.name}' has no armature: pick one as Bind To, under Skin.")
        return (yield from binding_meshes(context, meshes_to_bind(context, target), armature))


CLASSES = (RIGSPACE_PG_autorig, RIGSPACE_OT_rig_mesh, RIGSPACE_OT_bind_mesh)
