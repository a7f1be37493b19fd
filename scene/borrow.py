"""Context managers that give back what they take from the user's scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


@contextmanager
def setting(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set a property for a while. One that already has the value is not written, so linked data may pass."""
    before = getattr(owner, name)
    if before == value:
        yield
        return
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def evaluated(scene: bpy.types.Scene, thing: bpy.types.Object) -> Iterator[None]:
    """Blender freezes the pose of an object that is disabled, or whose collection is."""
    with setting(thing, "hide_viewport", False):
        if thing.visible_get() or scene.collection.objects.get(thing.name):
            yield
            return
        scene.collection.objects.link(thing)
        try:
            yield
        finally:
            scene.collection.objects.unlink(thing)


@contextmanager
def current_frame(scene: bpy.types.Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
