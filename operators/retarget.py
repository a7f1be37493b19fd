"""The Retarget button."""

import bpy

from ..character import RetargetError
from ..scene.retargeting import retarget_action


class RIGSPACE_OT_retarget(bpy.types.Operator):
    """Put the source's animation on the target, as a new action"""

    bl_idname = "rigspace.retarget"
    bl_label = "Retarget"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.rigspace
        try:
            action = retarget_action(context, settings.source, settings.target)
        except RetargetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Created action '{action.name}'")
        return {"FINISHED"}
