"""Anchors, transfer, contacts, and the pipeline that runs them."""

from .options import Options
from .pipeline import Result, retarget

__all__ = ["Options", "Result", "retarget"]
