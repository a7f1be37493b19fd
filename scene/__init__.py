"""Blender to arrays and back: armatures, skins, actions and files."""

from .retargeting import Outcome, retarget_action

__all__ = ["Outcome", "retarget_action"]
