"""The edits as the sidebar and the command ask for them: on clips, with frame numbers."""

from collections.abc import Sequence

import bpy

from .. import editing
from ..character import Character, Clip
from .edits import Verb
from .pins import ScenePin, nearest_frame, pins_on

ROOT_NAMES = {"bone": "{0} root motion", "object": "{0} object motion", "in_place": "{0} in place"}
Named = tuple[Verb, str]  # with the new action's name


def adjusting(pins: Sequence[ScenePin]) -> Named:
    def verb(character: Character, clips: list[Clip]) -> editing.Edit:
        return editing.adjust(character, clips[0].motion, pins_on(bpy.context, pins, clips[0].frames))

    return verb, "{0} adjusted"


def blending(weight: float) -> Named:
    def verb(character: Character, clips: list[Clip]) -> editing.Edit:
        return editing.blend(character, clips[0].motion, clips[1].motion, weight)

    return verb, f"{{0}} with {weight:.0%} {{1}}"


def joining(names: Sequence[str], sequence: Sequence[str], fade: float) -> Named:
    """`names` tell the clips apart. Those that are not in the `sequence` may fill in."""

    def verb(character: Character, clips: list[Clip]) -> editing.Edit:
        motions = {name: clip.motion for name, clip in zip(names, clips, strict=True)}
        return editing.chain(editing.transition_graph(character, motions, fade), sequence)

    return verb, " + ".join(f"{{{names.index(name)}}}" for name in sequence if name in names)


def looping(span: tuple[float, float] | None) -> Named:
    def verb(character: Character, clips: list[Clip]) -> editing.Edit:
        if span is None:
            return editing.loop(character, clips[0].motion)
        first, last = (nearest_frame(clips[0].frames, frame, "An end of the range") for frame in span)
        return editing.loop(character, clips[0].motion, (first, last))

    return verb, "{0} loop"


def rooting(to: str) -> Named:
    return lambda character, clips: editing.root(character, clips[0].motion, to), ROOT_NAMES[to]


def mirroring() -> Named:
    return lambda character, clips: editing.mirror(character, clips[0].motion), "{0} mirrored"
