"""Blender to arrays and back: armatures, skins, actions and files."""

from .clip_files import read_clip_file
from .retargeting import retarget_action
from .runs import Outcome

__all__ = ["Outcome", "read_clip_file", "retarget_action"]
