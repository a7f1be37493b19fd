"""Skeletons, skins and motion as arrays; which bone is which; the reference pose."""

from .clip import Clip
from .errors import RetargetError
from .model import Character, Motion, Skeleton, Skin

__all__ = ["Character", "Clip", "Motion", "RetargetError", "Skeleton", "Skin"]
