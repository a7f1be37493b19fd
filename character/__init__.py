"""Skeletons, skins and motion as arrays; which bone is which; the reference pose."""

from .errors import RetargetError
from .model import Character, Motion, Skeleton, Skin

__all__ = ["Character", "Motion", "RetargetError", "Skeleton", "Skin"]
