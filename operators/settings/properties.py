"""What every setting has in common."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import PointerProperty

from ...scene.live_rig.links import is_live_rig
from ...scene.read.skins import is_bare
from .versions import note_version


def _in_scene(settings: Any, thing: bpy.types.Object) -> bool:
    return bool(thing.type == "ARMATURE" and settings.id_data.objects.get(thing.name))


def is_character(settings: Any, thing: bpy.types.Object) -> bool:
    return _in_scene(settings, thing) and not is_live_rig(thing)


def is_target(settings: Any, thing: bpy.types.Object) -> bool:
    return is_character(settings, thing) or (is_bare(thing) and thing.name in settings.id_data.objects)


def is_rig(settings: Any, thing: bpy.types.Object) -> bool:
    return _in_scene(settings, thing) and is_live_rig(thing)


def note_change(settings: Any, context: bpy.types.Context) -> None:
    note_version(settings, context)
    redraw_views(context)


def redraw_views(context: bpy.types.Context) -> None:
    for area in (area for window in context.window_manager.windows for area in window.screen.areas):
        if area.type == "VIEW_3D":
            area.tag_redraw()


def setting(kind: Callable[..., Any], name: str, description: str, **more: Any) -> Any:
    """One that cannot be animated."""
    flags: dict[str, Any] = {} if kind is PointerProperty else {"options": set()}
    return kind(name=name, description=description, **{"update": note_change} | flags | more)
