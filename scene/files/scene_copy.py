"""A copy of the open scene, as it is now and not as it was last saved, and the export of that copy in a worker."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...character import RetargetError
from ...formats.options import WriteOptions
from .. import borrow
from ..expressions import read_expressions, store_expressions
from ..polished import is_own_clip
from ..write.travel import HOME, at_home, travel_curves
from . import saving
from .clips.finding import own_clips
from .clips.takes import Binding, play, relax_shape_keys, take_of
from .families import blend

SceneCopy = dict[str, Any]  # of plain types, for a worker


def save_copy(context: bpy.types.Context, armature: bpy.types.Object, folder: Path) -> SceneCopy:
    """Not by Save Copy, which runs handlers, may pack files, and drops the actions that nothing uses."""
    scene, path = context.scene, folder / "copy.blend"
    try:
        with borrow.out_of_edit_mode(context, list(scene.objects)):
            bpy.data.libraries.write(str(path), {scene, *bpy.data.actions, *bpy.data.texts}, path_remap="ABSOLUTE")
        painted = {}
        for number, image in enumerate(each for each in bpy.data.images if each.is_dirty and each.users):
            pixels = np.empty(len(image.pixels), np.float32)
            image.pixels.foreach_get(pixels)
            np.save(stored := folder / f"{number}.npy", pixels)
            painted[image.name] = stored, tuple(image.size)
    except OSError as error:
        raise RetargetError(f"No copy of the scene can be made in '{folder}': check that its disk has room.") from error
    names = {"scene": scene.name, "view_layer": context.view_layer.name, "armature": armature.name}
    expressions = json.dumps(read_expressions(armature))  # the worker has no VRM add-on to ask
    return names | {"path": path, "painted": painted, "expressions": expressions}


def export_copy(
    copy: SceneCopy, names: dict[str, str], path: Path, settings: dict[str, Any], file_per_clip: bool
) -> tuple[list[Path], list[str]]:
    """It replaces the open file. `names` has the clips' by action. Returns the files and the warnings."""
    armature, options = saving.made_local(_open_copy(copy)), WriteOptions(**settings)
    store_expressions(armature, json.loads(copy["expressions"]))
    if armature.animation_data:
        armature.animation_data.use_tweak_mode = False
    actions = [bpy.data.actions[name] for name in names]
    clips = own_clips(armature, actions)
    if unfit := [action.name for action in actions if action not in clips]:
        raise RetargetError(f"'{unfit[0]}' moves no bone of '{armature.name}': retarget it onto that first.")
    bindings = [each for action in actions for each in clips[action]]
    relax_shape_keys(
        each for action, own in clips.items() if not is_own_clip(action) or action in actions for each in own
    )
    _isolate_at_home(armature, bindings)

    takes = {action: take_of(names[action.name], clips[action]).at_rate(options.fps) for action in actions}
    new, kept = ([take for action, take in takes.items() if is_own_clip(action) == own] for own in (False, True))
    files = saving.files_for(path, [*new, *kept], options) if file_per_clip else [path]
    return files, saving.save_takes(armature, new, kept, path, options, file_per_clip)


def _open_copy(copy: SceneCopy) -> bpy.types.Object:
    blend.import_file(copy["path"])
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    window.scene = bpy.data.scenes[copy["scene"]]
    window.view_layer = window.scene.view_layers[copy["view_layer"]]
    for name, (stored, size) in copy["painted"].items():
        if (image := bpy.data.images.get(name)) and image.size[0]:
            image.scale(*size)
            image.pixels.foreach_set(np.load(stored))
            image.pack()
    return window.scene.objects[copy["armature"]]


def _isolate_at_home(armature: bpy.types.Object, bindings: list[Binding]) -> None:
    """Root motion on the object leaves it anywhere along its way, even once another action plays."""
    if not travel_curves(armature):
        play([each for each in bindings if each.owner == armature and HOME in each.action][:1])
    with at_home(armature, any_keys=True):
        saving.isolate(armature, bindings)
