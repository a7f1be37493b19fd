"""Bone-level mappers, for what the humanoid rig does not cover: tails, toys, creatures and ragdolls."""

from .kinds import Chain, Direct, Mapper, UpperBack
from .mapping import map_motion
from .posed import Posed
from .proposals import propose
from .ragdoll import make_ragdoll

__all__ = ["Chain", "Direct", "Mapper", "Posed", "UpperBack", "make_ragdoll", "map_motion", "propose"]
