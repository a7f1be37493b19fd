"""Settings, and operators that make one call and report."""

import bpy

from .retarget import RIGSPACE_OT_retarget
from .rig import RIGSPACE_OT_bake_rig, RIGSPACE_OT_build_rig, RIGSPACE_OT_remove_rig
from .settings import RIGSPACE_PG_measure, RIGSPACE_PG_settings

CLASSES = (
    RIGSPACE_PG_measure,
    RIGSPACE_PG_settings,
    RIGSPACE_OT_retarget,
    RIGSPACE_OT_build_rig,
    RIGSPACE_OT_bake_rig,
    RIGSPACE_OT_remove_rig,
)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.rigspace = bpy.props.PointerProperty(type=RIGSPACE_PG_settings, name="RigSpace")


def unregister() -> None:
    del bpy.types.Scene.rigspace
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
