"""Drawing the last retarget's heels, anchors, contacts and cones over both characters, in the 3D view."""

from collections.abc import Iterator
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ..geometry.vectors import Floats
from ..operators.memory import state
from ..scene.overlays import CIRCLE, Overlay, overlay_of

Rgba = tuple[float, float, float, float]
HEELS, ANCHORS, CONTACTS, CONES = (1, 0.25, 0.7, 1), (1, 0.8, 0.1, 1), (0.2, 1, 0.35, 1), (0.25, 0.75, 1, 0.55)

_handles: list[Any] = []


def register() -> None:
    for draw, stage in ((_draw_lines, "POST_VIEW"), (_draw_marks, "POST_PIXEL")):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")


def _overlays(context: bpy.types.Context) -> Iterator[Overlay]:
    settings = context.scene.rigspace
    wanted = settings.show_heels or settings.show_anchors or settings.show_contacts or settings.show_cones
    for armature in (settings.source, settings.target) if wanted and context.space_data.overlay.show_overlays else ():
        data = state.overlays.get(armature.session_uid) if armature else None
        if data and (overlay := overlay_of(data, armature, context.scene.frame_current_final)):
            yield overlay


def _draw_lines() -> None:
    settings = bpy.context.scene.rigspace
    for overlay in _overlays(bpy.context):
        if settings.show_cones:
            _lines(overlay.cones(), CONES, 1)
        if settings.show_heels:
            _lines(overlay.heels()[0], HEELS, 2)
        for ring, _, _ in overlay.anchors() if settings.show_anchors else ():
            _lines(ring, ANCHORS, 2.5)


def _draw_marks() -> None:
    settings = bpy.context.scene.rigspace
    for overlay in _overlays(bpy.context):
        for heel in overlay.heels()[1] if settings.show_heels else ():
            _dot(heel, HEELS, 4)
        for point, held in overlay.contacts() if settings.show_contacts else ():
            _dot(point, (*CONTACTS[:3], 0.3 + 0.7 * held), 3 + 5 * held)
        for _, centre, weight in overlay.anchors() if settings.show_anchors else ():
            _text(centre, f"{weight:.0%}", ANCHORS)


def _lines(pairs: Floats, colour: Rgba, width: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
    _draw(shader, "LINES", pairs.reshape(-1, 3), colour)


def _dot(point: Floats, colour: Rgba, radius: float) -> None:
    if (centre := _on_screen(point)) is not None:
        rim = centre + CIRCLE[:, :2] * radius * bpy.context.preferences.system.ui_scale
        fan = np.stack([np.tile(centre, (len(rim) - 1, 1)), rim[:-1], rim[1:]], 1)
        _draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", fan.reshape(-1, 2), colour)


def _draw(shader: Any, kind: str, points: Floats, colour: Rgba) -> None:
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, kind, {"pos": np.ascontiguousarray(points, np.float32)}).draw(shader)
    gpu.state.blend_set("NONE")


def _text(point: Floats, text: str, colour: Rgba) -> None:
    if (place := _on_screen(point)) is not None:
        scale = bpy.context.preferences.system.ui_scale
        blf.size(0, 13 * scale)
        blf.color(0, *colour)
        blf.position(0, place[0] - blf.dimensions(0, text)[0] / 2, place[1] - 34 * scale, 0)
        blf.draw(0, text)


def _on_screen(point: Floats) -> Floats | None:
    place = location_3d_to_region_2d(bpy.context.region, bpy.context.region_data, point.tolist())
    return None if place is None else np.array(place)
