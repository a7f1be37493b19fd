"""The edits as the sidebar and the command ask for them: on clips, with frame numbers."""

from collections.abc import Callable, Sequence

from ..character import Character, Clip
from ..retarget.pins.on_frames import FramePin, nearest_frame, pins_on
from .carrying.travel import travel_of
from .edits.adjusting import adjust, root
from .edits.blending import blend
from .edits.joining import chain
from .edits.looping import loop
from .edits.mirroring import mirror
from .edits.repairing import repair
from .matching.transitions import transition_graph
from .result import Edit

ROOT_NAMES = {
    "bone": "{0} root motion",
    "object": "{0} object motion",
    "in_place": "{0} in place",
    "hips": "{0} hips motion",
}
Verb = Callable[[Character, list[Clip]], Edit]
Named = tuple[Verb, str]  # with the new action's name


def adjusting(pins: Sequence[FramePin]) -> Named:
    def verb(character: Character, clips: list[Clip]) -> Edit:
        return adjust(character, clips[0].motion, pins_on(pins, clips[0].frames))

    return verb, "{0} adjusted"


def blending(weight: float) -> Named:
    def verb(character: Character, clips: list[Clip]) -> Edit:
        return blend(character, clips[0].motion, clips[1].motion, weight)

    return verb, f"{{0}} with {weight:.0%} {{1}}"


def told_apart(clips: Sequence[Clip]) -> list[str]:
    """Their names, each with its place among them if another has that name too."""
    names = [clip.name for clip in clips]
    return [f"{name} ({i})" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]


def joining(names: Sequence[str], sequence: Sequence[str], fade: float) -> Named:
    """`names` tell the clips apart. Those that are not in the `sequence` may fill in."""

    def verb(character: Character, clips: list[Clip]) -> Edit:
        motions = {name: clip.motion for name, clip in zip(names, clips, strict=True)}
        return chain(transition_graph(character, motions, fade), sequence)

    return verb, " + ".join(f"{{{names.index(name)}}}" for name in sequence if name in names)


def looping(span: tuple[float, float] | None) -> Named:
    def verb(character: Character, clips: list[Clip]) -> Edit:
        if span is None:
            return loop(character, clips[0].motion)
        first, last = (nearest_frame(clips[0].frames, frame, "An end of the range") for frame in span)
        return loop(character, clips[0].motion, (first, last))

    return verb, "{0} loop"


def rooting(to: str) -> Named:
    def verb(character: Character, clips: list[Clip]) -> Edit:
        return root(character, clips[0].motion, to, travel_of(clips[0], character.skeleton))

    return verb, ROOT_NAMES[to]


def repairing() -> Named:
    return lambda character, clips: repair(character, clips[0].motion), "{0} repaired"


def mirroring() -> Named:
    return lambda character, clips: mirror(character, clips[0].motion), "{0} mirrored"
