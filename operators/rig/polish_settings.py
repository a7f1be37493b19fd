"""What the Rig panel hands to its buttons. A script gives the operators the same as arguments."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty

from ...scene.live_rig.polish.ranges import BLEND_FRAMES
from ..settings.versions import Versioned, note_version

BLEND_TIP = "The number of frames before and after the range over which a switch fades"


def _start_range(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    """A range that has never been set starts at the playhead."""
    note_version(settings, context)
    if not (settings.is_property_set("first") or settings.is_property_set("last")):
        settings.last, settings.first = context.scene.frame_current + 20, context.scene.frame_current


class RIGSPACE_PG_polish(Versioned, bpy.types.PropertyGroup):
    use_range: BoolProperty(
        name="Range", description="Work on a range of frames, not on the whole clip", options=set(), update=_start_range
    )
    first: IntProperty(
        name="Start", description="The range's first frame", default=1, options=set(), update=note_version
    )
    last: IntProperty(name="End", description="The range's last frame", default=21, options=set(), update=note_version)
    blend: IntProperty(
        name="Blend", description=BLEND_TIP, default=BLEND_FRAMES, min=1, options=set(), update=note_version
    )
    prop: PointerProperty(
        name="Prop", description="The object to hold, or to use as a space", type=bpy.types.Object, update=note_version
    )
    prop_bone: StringProperty(name="Bone", description="A bone of that armature", update=note_version)
