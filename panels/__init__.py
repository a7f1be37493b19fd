"""The sidebar."""

import bpy

from .rig import RIGSPACE_PT_rig
from .sidebar import RIGSPACE_PT_main, RIGSPACE_PT_options, RIGSPACE_PT_report

CLASSES = (RIGSPACE_PT_main, RIGSPACE_PT_options, RIGSPACE_PT_report, RIGSPACE_PT_rig)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)


def unregister() -> None:
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
