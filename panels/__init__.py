"""The sidebar."""

import bpy

from .sidebar import RIGSPACE_PT_main

CLASSES = (RIGSPACE_PT_main,)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)


def unregister() -> None:
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
