"""Blender to arrays and back: armatures, skins, actions and files."""

from .retargeting import retarget_action

__all__ = ["retarget_action"]
