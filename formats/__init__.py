"""Files to arrays and back, without Blender. `kinds` is the one table of the kinds of file."""

from .clips import load_character, load_clip

__all__ = ["load_character", "load_clip"]
