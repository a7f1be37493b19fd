"""One retarget, from files to a file."""

from dataclasses import replace
from pathlib import Path

import bpy

from ..character import RetargetError
from ..retarget import Options
from ..scene import export, files
from ..scene.retargeting import apply_clip
from ..scene.timing import set_scene_fps


def retarget_file(source: Path, target: Path, output: Path, action: str | None, options: Options) -> str:
    """Replaces the open scene. Returns a line on what was written."""
    files.check_readable(source)
    files.check_readable(target)
    export.check_writable(output)
    if output.exists() and any(output.samefile(given) for given in (source, target)):
        raise RetargetError(f"'{output}' is one of the inputs, and would be lost: write to another file.")

    clip = files.open_clip(source, action)
    clip = replace(clip, character=replace(clip.character, name=source.name))
    armature = files.open_character(target)
    export.keep_only(armature)
    set_scene_fps(bpy.context.scene, clip.motion.fps)
    apply_clip(bpy.context, clip, armature, clip.name.rpartition("|")[2] or clip.name, options, target.name)
    export.save_character(armature, output)
    return f"Wrote {output}: {len(clip.motion)} frames at {clip.motion.fps:g} a second."
