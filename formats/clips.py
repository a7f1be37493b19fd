"""Loading a file's character and clips without Blender."""

from dataclasses import replace
from pathlib import Path

from ..character import Character, Clip, RetargetError
from .contents import FileContents, action_named, more_actions
from .kinds import kind_of, reading


def load_character(path: Path | str) -> Character:
    """The file's character in its rest pose. Of several, it is the largest that has a skin."""
    with reading(path := Path(path)):
        return load_contents(path).character()


def load_clip(path: Path | str, action: str | None = None) -> Clip:
    """The file's first clip, or that of the `action` with this name or a part of it."""
    with reading(path := Path(path)):
        clips = {each.action: each for each in load_contents(path).clips}
        if action is not None or not clips:
            return clips[action_named(clips, action or "", path.name)].read()
        clip = next(iter(clips.values())).read()
    others = (more_actions(path.name, len(clips) - 1),) if len(clips) > 1 else ()
    return replace(clip, warnings=clip.warnings + others)


def load_contents(path: Path) -> FileContents:
    with reading(path):
        if (load := kind_of(path).load) is None:
            raise RetargetError(f"'{path.name}' can only be read in Blender: use rigspace.scene.read_clip_file.")
        return load(path)
