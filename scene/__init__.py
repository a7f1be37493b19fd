"""Blender to arrays and back: armatures, skins, actions and files."""

from .clip_files import read_clip_file
from .retargeting import Outcome, retarget_action

__all__ = ["Outcome", "read_clip_file", "retarget_action"]
