"""Several .blend files, each with one character and its clip, as one."""

from collections.abc import Sequence
from pathlib import Path

import bpy

from ...formats.atomic import atomic_write
from .families import blend


def merge_scenes(files: Sequence[Path], output: Path) -> None:
    """Each of the others is a collection in the first one's scene, named as its file. It replaces the open scene."""
    blend.import_file(files[0])
    scene = bpy.context.scene
    for file in files[1:]:
        with bpy.data.libraries.load(str(file)) as (own, taken):
            taken.scenes, taken.actions = own.scenes, own.actions
        for action in taken.actions:
            action.use_fake_user = True
        for other in taken.scenes:
            scene.collection.children.link(collection := bpy.data.collections.new(file.stem))
            for thing in other.collection.objects:
                collection.objects.link(thing)
            for child in other.collection.children:
                collection.children.link(child)
            bpy.data.scenes.remove(other)
    bpy.data.batch_remove(list(bpy.data.libraries))  # they only name the scratch files
    with atomic_write(output) as draft:
        blend.export_file(None, draft)
        blend.keep_backup(output)
