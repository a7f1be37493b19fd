"""A character with one of its animations."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ..geometry.vectors import Floats
from .model import Character, Motion


class Property(NamedTuple):
    """Something that a clip animates beside the places and rotations of its bones."""

    kind: Literal["scale", "shape", "custom", "gltf"]
    # For "scale", a bone. For "shape", a mesh object. For "custom", a bone, or nothing for the armature itself.
    owner: str
    # For "shape", the shape key. For "custom", the custom property. For "gltf", a JSON pointer into the document.
    name: str = ""


Properties = dict[Property, Floats]  # (F, N) values. A scale has 3, and is against the bone's scale at rest


@dataclass(frozen=True, eq=False)
class Clip:
    """An animated character, which no longer needs the file or the scene that it came from."""

    name: str
    character: Character
    motion: Motion
    frames: Floats  # (F,) frame numbers
    warnings: tuple[str, ...] = ()  # from reading it
    markers: tuple[tuple[str, float], ...] = ()  # of its action, each with its frame
    properties: Properties = field(default_factory=dict)  # read only for an edit

    def cut(self, kept: slice) -> "Clip":
        properties = {key: values[kept] for key, values in self.properties.items()}
        return replace(self, motion=self.motion[kept], frames=self.frames[kept], properties=properties)
