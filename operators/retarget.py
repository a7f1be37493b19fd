"""The Retarget button."""

import bpy

from ..character import RetargetError
from ..scene.retargeting import retarget_action
from .settings import options_of, store_report


class RIGSPACE_OT_retarget(bpy.types.Operator):
    """Put the source's animation on the target, as a new action"""

    bl_idname = "rigspace.retarget"
    bl_label = "Retarget"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.rigspace
        try:
            outcome = retarget_action(context, settings.source, settings.target, options_of(settings))
        except RetargetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        store_report(settings, outcome.report)
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, f"Created action '{outcome.action.name}'")
        return {"FINISHED"}
