"""`scene.rigspace`: what the sidebar holds, saved with the file."""

import bpy
from bpy.props import IntProperty, PointerProperty

FORMAT_VERSION = 1


def _is_armature(settings: "RIGSPACE_PG_settings", thing: bpy.types.Object) -> bool:
    return bool(thing.type == "ARMATURE" and settings.id_data.objects.get(thing.name))


def _stamp(settings: "RIGSPACE_PG_settings", context: bpy.types.Context) -> None:
    settings.format_version = FORMAT_VERSION  # Blender does not save a default, so it has to be set


class RIGSPACE_PG_settings(bpy.types.PropertyGroup):
    format_version: IntProperty(  # type: ignore[valid-type]
        name="Format Version", description="The layout in which these settings were saved", options={"HIDDEN"}
    )
    source: PointerProperty(  # type: ignore[valid-type]
        type=bpy.types.Object,
        name="Source",
        description="The armature that plays the animation",
        poll=_is_armature,
        update=_stamp,
    )
    target: PointerProperty(  # type: ignore[valid-type]
        type=bpy.types.Object,
        name="Target",
        description="The armature that is to get the animation",
        poll=_is_armature,
        update=_stamp,
    )
