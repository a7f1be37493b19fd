"""The buttons that build, bake and remove the live rig."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import EnumProperty

from ..character import RetargetError
from ..scene.live_rig.bake import bake_rig, why_not_bakeable
from ..scene.live_rig.build import build_rig
from ..scene.live_rig.character import why_not_buildable
from ..scene.live_rig.links import follows_rig, is_live_rig
from ..scene.live_rig.remove import remove_rig, why_not_removable
from .settings import tolerance_of


def rig_in_hand(scene: bpy.types.Scene) -> bpy.types.Object | None:
    """The picked rig; else a character that follows one, or that did until its rig was deleted."""
    settings = scene.rigspace
    if is_live_rig(settings.rig):
        return settings.rig
    return next(filter(follows_rig, (settings.target, settings.source, *scene.objects)), None)


def _allowed(operator: type[bpy.types.Operator], reason: str) -> bool:
    if reason:
        operator.poll_message_set(reason)
    return not reason


def _kept(context: bpy.types.Context, share: float) -> str:
    return f", keeping {share:.0%} of the keys" if context.scene.rigspace.reduce_keys else ""


def _pick_next(scene: bpy.types.Scene) -> None:
    if scene.rigspace.rig is None:
        scene.rigspace.rig = next(filter(is_live_rig, scene.objects), None)


class RIGSPACE_OT_build_rig(bpy.types.Operator):
    """Put the character's animation on a control rig, which the character then follows"""

    bl_idname = "rigspace.build_rig"
    bl_label = "Build Rig"
    bl_options = {"UNDO"}

    character: EnumProperty(
        name="Character",
        description="Who gets the rig",
        items=[("TARGET", "Target", "Build the target's rig"), ("SOURCE", "Source", "Build the source's rig")],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        settings = context.scene.rigspace
        return _allowed(cls, "" if settings.target or settings.source else "Pick an armature as the target or source.")

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        role = properties.character.lower()
        reason = why_not_buildable(context, getattr(context.scene.rigspace, role), role)
        return reason.removesuffix(".") or f"Put the {role}'s animation on a control rig, which it then follows"

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings, role = context.scene.rigspace, self.character.lower()
        character = getattr(settings, role)
        try:
            if reason := why_not_buildable(context, character, role):
                raise RetargetError(reason)
            built = build_rig(context, character, tolerance_of(settings))
        except RetargetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        settings.rig = built.rig
        if character.data.pose_position == "REST":
            self.report({"WARNING"}, f"'{character.name}' shows its rest position: switch it to Pose Position.")
        self.report({"INFO"}, f"Built '{built.rig.name}'{_kept(context, built.keys_kept)}")
        return {"FINISHED"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        """A click also hands over the rig, ready to pose."""
        result = self.execute(context)
        rig = context.scene.rigspace.rig
        if "FINISHED" in result and rig.visible_get():
            if context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            for thing in context.selected_objects:
                thing.select_set(False)
            rig.select_set(True)
            context.view_layer.objects.active = rig
            bpy.ops.object.mode_set(mode="POSE")
        return result


class RIGSPACE_OT_bake_rig(bpy.types.Operator):
    """Give the character the rig's motion as a new action, and remove the rig"""

    bl_idname = "rigspace.bake_rig"
    bl_label = "Bake Rig"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _allowed(cls, why_not_bakeable(rig_in_hand(context.scene)))

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            baked = bake_rig(context, rig_in_hand(context.scene), tolerance_of(context.scene.rigspace))
        except RetargetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        _pick_next(context.scene)
        self.report({"INFO"}, f"Created action '{baked.action.name}'{_kept(context, baked.keys_kept)}")
        return {"FINISHED"}


class RIGSPACE_OT_remove_rig(bpy.types.Operator):
    """Discard the rig and its edits. The character goes back to its own animation"""

    bl_idname = "rigspace.remove_rig"
    bl_label = "Remove Rig"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _allowed(cls, why_not_removable(rig_in_hand(context.scene)))

    def execute(self, context: bpy.types.Context) -> set[str]:
        remove_rig(context, rig_in_hand(context.scene))
        _pick_next(context.scene)
        self.report({"INFO"}, "Removed the rig")
        return {"FINISHED"}
