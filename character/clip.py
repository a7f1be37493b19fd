"""A character with one of its animations."""

from dataclasses import dataclass, replace

from ..geometry.vectors import Floats
from .model import Character, Motion


@dataclass(frozen=True, eq=False)
class Clip:
    """An animated character, which no longer needs the file or the scene that it came from."""

    name: str
    character: Character
    motion: Motion
    frames: Floats  # (F,) frame numbers
    warnings: tuple[str, ...] = ()  # from reading it
    markers: tuple[tuple[str, float], ...] = ()  # of its action, each with its frame

    def cut(self, kept: slice) -> "Clip":
        return replace(self, motion=self.motion[kept], frames=self.frames[kept])
