"""The sidebar."""

import bpy

from .sidebar import RIGSPACE_PT_main, RIGSPACE_PT_options, RIGSPACE_PT_report

CLASSES = (RIGSPACE_PT_main, RIGSPACE_PT_options, RIGSPACE_PT_report)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)


def unregister() -> None:
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
