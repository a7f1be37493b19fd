"""The RigSpace tab of the 3D view's sidebar."""

import textwrap

import bpy

from ..scene.retargeting import why_not_ready

LETTER_WIDTH, MARGINS = 6.5, 75  # pixels at a UI scale of 1


class RIGSPACE_PT_main(bpy.types.Panel):
    bl_label = "RigSpace"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "RigSpace"

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout = context.scene.rigspace, self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(settings, "source", icon="ARMATURE_DATA")
        layout.prop(settings, "target", icon="ARMATURE_DATA")

        reason = why_not_ready(context, settings.source, settings.target)
        if reason:
            draw_sentence(layout, context, reason, "INFO")
        button = layout.row()
        button.enabled, button.scale_y = not reason, 1.5
        button.operator("rigspace.retarget", icon="ANIM")


def draw_sentence(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str) -> None:
    """A label does not wrap, so break the text to the sidebar's width."""
    letters = (context.region.width / context.preferences.system.ui_scale - MARGINS) / LETTER_WIDTH
    column = layout.column(align=True)
    for i, line in enumerate(textwrap.wrap(text, max(12, int(letters)))):
        column.label(text=line, icon="BLANK1" if i else icon, translate=False)
