"""Opening a file of any supported kind in an empty scene, and finding the character and the clip in it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..character import RetargetError
from .characters import Clip, read_clip
from .curves import key_times
from .skins import attached_meshes
from .timing import ON_GRID, baked_step, clip_frames, playing_strips, scene_fps, set_scene_fps
from .versions import active_curves, assign_action, curves_of, gltf_animation_name, slots_of

GLTF_FPS = 30  # glTF has no frame rate: its keys are in seconds
USUAL_RATES = (30, 24, 25, 60, 48, 50, 120)
UNTELLING = re.compile(r"Base ?(Layer|Animation)|^Layer ?\d|^Take \d|^mixamo\.com$|^Scene$")
RATE_ROUNDING = 5e-4  # a BVH frame time of .00833 means 120 frames a second


def empty_scene() -> None:
    # Not `read_factory_settings`: that would disable the extension and delete its scipy.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _open_bvh(path: str) -> None:
    bpy.ops.import_anim.bvh(filepath=path, update_scene_fps=True)


def _open_fbx(path: str) -> None:
    bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)


def _open_gltf(path: str) -> None:
    set_scene_fps(bpy.context.scene, GLTF_FPS)
    bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)


def _open_blend(path: str) -> None:
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False)
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


OPENERS: dict[str, Callable[[str], None]] = {
    ".bvh": _open_bvh,
    ".fbx": _open_fbx,
    ".glb": _open_gltf,
    ".gltf": _open_gltf,
    ".vrm": _open_gltf,
    ".blend": _open_blend,
}


def check_readable(path: Path) -> None:
    if not path.is_file():
        raise RetargetError(f"There is no file '{path}': check the path.")
    if path.suffix.lower() not in OPENERS:
        raise RetargetError(f"'{path.name}' is of a kind that cannot be read: use one of {', '.join(OPENERS)}.")


def open_character(path: Path) -> bpy.types.Object:
    """Replace the scene by the file's, and return its armature: of several, the largest that has a skin."""
    check_readable(path)
    empty_scene()
    try:
        OPENERS[path.suffix.lower()](str(path.resolve()))
    except RuntimeError as error:
        raise RetargetError(f"Blender could not read '{path.name}' ({last_line(error)}): export it again.") from error
    return _main_armature(path)


def _main_armature(path: Path) -> bpy.types.Object:
    armatures = [thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE"]
    if not armatures:
        raise RetargetError(f"'{path.name}' has no armature: export the character with its skeleton.")
    return max(armatures, key=lambda thing: (bool(attached_meshes(thing)), len(thing.data.bones)))


def open_clip(path: Path, action: str | None = None) -> Clip:
    """Read a clip from a file. Its frames are numbered at the clip's own rate."""
    armature = open_character(path)
    if action is not None:
        armature = _play_named(armature, action, path)
    elif not active_curves(armature):
        armature = _animated_instead(armature, path)

    scene_rate = scene_fps(bpy.context.scene)
    frames = clip_frames(armature)
    step = _gltf_step(armature) if OPENERS[path.suffix.lower()] is _open_gltf else None
    if step:
        frames = frames[0] + step * np.arange(round((frames[-1] - frames[0]) / step) + 1)
    clip = read_clip(bpy.context, armature, frames)

    fps = clip.motion.fps
    fps = round(fps) if abs(fps - round(fps)) < RATE_ROUNDING * fps else fps
    start = 0 if path.suffix.lower() == ".bvh" else round(frames[0] / scene_rate * fps)  # its importer starts at 1
    numbers = start + np.arange(len(frames), dtype=float)
    character, name = replace(clip.character, name=path.name), _clip_name(clip.name, armature, path)
    return replace(clip, name=name, character=character, motion=replace(clip.motion, fps=float(fps)), frames=numbers)


def other_clips(path: Path) -> int:
    """How many more actions the file that was just opened has."""
    return max(0, len(_playable(_main_armature(path))) - 1)


def _clip_name(action: str, armature: bpy.types.Object, path: Path) -> str:
    """An action's name without what importers add to it; the file's, if that leaves nothing telling."""
    parts = [part for part in action.split("|") if part != armature.name and not UNTELLING.search(part)]
    return gltf_animation_name(parts[-1], armature) if parts else path.stem


def last_line(error: Exception) -> str:
    """The gist of what one of Blender's operators reported, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").strip().rstrip(".") if lines else "no reason given"


def _gltf_step(armature: bpy.types.Object) -> float | None:
    """Frames between samples, if the keys fit a usual rate and were not baked at another."""
    times = key_times(active_curves(armature))
    if baked_step(times) or not len(times):
        return None
    for rate in USUAL_RATES:
        samples = (times - times[0]) * rate / GLTF_FPS
        if np.abs(samples - samples.round()).max() < ON_GRID:
            return GLTF_FPS / rate
    return None


def _playable(armature: bpy.types.Object) -> dict[str, Any]:
    """The names of the actions that move this armature's bones, each with the slot that does."""
    paths = {bone.path_from_id() for bone in armature.pose.bones}
    found = {}
    for action in bpy.data.actions:
        moved = [
            (sum(curve.data_path.rpartition(".")[0] in paths for curve in curves_of(action, slot)), slot)
            for slot in slots_of(action)
        ]
        count, slot = max(moved, key=lambda pair: pair[0], default=(0, None))
        if count:
            found[action.name] = slot
    return found


def _play_named(armature: bpy.types.Object, wanted: str, path: Path) -> bpy.types.Object:
    playable = _playable(armature)
    matches = [name for name in playable if wanted in name]
    matches = sorted(matches or [name for name in playable if wanted.lower() in name.lower()], key=len)
    if not playable:
        raise RetargetError(f"'{path.name}' has no animation: pick a source with a clip in it.")
    if not matches:
        raise RetargetError(f"'{path.name}' has no action named '{wanted}': pick one of {', '.join(playable)}.")
    assign_action(armature, bpy.data.actions[matches[0]], playable[matches[0]])
    armature.animation_data.use_nla = False
    return armature


def _animated_instead(armature: bpy.types.Object, path: Path) -> bpy.types.Object:
    """What to play when the main armature has no active action: its strips, another armature, or its only action."""
    for thing in [armature, *bpy.context.scene.objects]:
        if thing.type == "ARMATURE" and (active_curves(thing) or playing_strips(thing)):
            return thing
    playable = list(_playable(armature))
    if len(playable) > 1:
        raise RetargetError(f"'{path.name}' has no active action: pick one of {', '.join(playable)} with --action.")
    return _play_named(armature, "", path)
