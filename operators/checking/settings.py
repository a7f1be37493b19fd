"""`scene.rigspace_check`: how the source and the flagged frames are shown, saved with the file."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import BoolProperty, EnumProperty

from ..settings.versions import Versioned, note_version

COMPARE_ITEMS = [  # a file stores the place in this list, so new ones go at its end
    ("AUTO", "Auto", "Draw the source beside the target if it is a file, which is not in the scene"),
    ("BESIDE", "Beside", "Draw the source next to the target, at the target's size"),
    ("OVER", "Over", "Draw the source on the target with their hips together, to compare the poses"),
    ("OFF", "Off", "Do not draw the source"),
]


def _changed(settings: "RIGSPACE_PG_check", context: bpy.types.Context) -> None:
    note_version(settings, context)
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class RIGSPACE_PG_check(Versioned, bpy.types.PropertyGroup):
    compare: EnumProperty(
        name="Compare", description="Where to draw the source", items=COMPARE_ITEMS, options=set(), update=_changed
    )
    show_marks: BoolProperty(
        name="Mark on Timeline",
        description="Tint the flagged frames in the animation editors. No marker is added",
        default=True,
        options=set(),
        update=_changed,
    )
