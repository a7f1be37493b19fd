"""The RigSpace tab of the 3D view's sidebar."""

import textwrap

import bpy

from ..scene.retargeting import why_not_ready

LETTER_WIDTH, MARGINS = 6.5, 75  # pixels at a UI scale of 1


class _InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "RigSpace"


class RIGSPACE_PT_main(_InSidebar, bpy.types.Panel):
    bl_label = "RigSpace"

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


class RIGSPACE_PT_options(_InSidebar, bpy.types.Panel):
    bl_label = "Options"
    bl_parent_id = "RIGSPACE_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout = context.scene.rigspace, self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        stages = layout.column(heading="Stages", align=True)
        for name in ("anchors", "contacts", "clean_up", "body"):
            stages.prop(settings, name)
        body = layout.column(align=True)
        body.active = settings.body
        body.prop(settings, "body_strength")
        body.prop(settings, "body_margin")


class RIGSPACE_PT_report(_InSidebar, bpy.types.Panel):
    bl_label = "Report"
    bl_parent_id = "RIGSPACE_PT_main"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return len(context.scene.rigspace.report) > 0

    def draw(self, context: bpy.types.Context) -> None:
        for measure in context.scene.rigspace.report:
            column = self.layout.column(align=True)
            row = column.split(factor=0.68)
            row.label(text=measure.label, icon="ERROR" if measure.flagged else "CHECKMARK")
            row.label(text=f"{measure.mean:.1f} {measure.unit}")
            if measure.worst_frames:
                worst = f"Worst {measure.worst:.1f}, at frame {measure.worst_frames}"
                draw_sentence(column, context, worst, "BLANK1")


def draw_sentence(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str) -> None:
    """A label does not wrap, so break the text to the sidebar's width."""
    letters = (context.region.width / context.preferences.system.ui_scale - MARGINS) / LETTER_WIDTH
    column = layout.column(align=True)
    for i, line in enumerate(textwrap.wrap(text, max(12, int(letters)))):
        column.label(text=line, icon="BLANK1" if i else icon, translate=False)
