"""Anchors, transfer, contacts, and the pipeline that runs them."""

from .options import Options
from .pins import Pin
from .pipeline import Result, retarget
from .report import Measure

__all__ = ["Measure", "Options", "Pin", "Result", "retarget"]
