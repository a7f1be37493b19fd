"""What all the panels share."""

import blf
import bpy

MARGINS = 80  # pixels at a UI scale of 1: the tabs, the panel's edges and an icon


class InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "RigSpace"


class SubPanel(InSidebar):
    bl_parent_id = "RIGSPACE_PT_main"
    bl_options = {"DEFAULT_CLOSED"}


def draw_sentence(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str) -> None:
    """A label does not wrap, so break the text to the sidebar's width."""
    scale = context.preferences.system.ui_scale or 1
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] < context.region.width - MARGINS * scale:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    column = layout.column(align=True)
    column.scale_y = 0.85
    for i, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if i else icon, translate=False)
