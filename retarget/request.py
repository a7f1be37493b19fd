"""Everything that one retarget is asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ..character import Character, Clip, Motion, RetargetError
from ..character.clip import Properties
from ..character.model import check_motion
from ..character.props import Prop
from ..character.wording import advice
from ..geometry.vectors import Floats
from .mappers.kinds import Mapper
from .options import Options
from .pins.pin import Pin
from .root_motion.modes import AS_AUTHORED
from .world.scenery import Scenery, World

# What can be retargeted on its own. "legs" has the hips, and a "hand" only the fingers.
BODY_GROUPS = ("legs", "spine", "head", "arm.L", "arm.R", "hand.L", "hand.R")


class Mode(StrEnum):
    RIG = "rig"  # through the control rig; mappers move only what that leaves over, such as a tail
    BONES = "bones"  # by mappers alone, for what is no biped


@dataclass(frozen=True, eq=False)
class Request:
    """It raises `RetargetError` for what cannot work together."""

    source: Character
    motion: Motion
    target: Character
    options: Options = field(default_factory=Options)
    mode: Mode = Mode.RIG
    mappers: Sequence[Mapper] | None = None  # None for proposed ones
    pins: Sequence[Pin] = ()  # their frames count from the first that is kept
    frames: slice | None = None  # only these are kept, though the rest helps to solve them
    groups: Collection[str] = BODY_GROUPS  # only these are retargeted
    own_motion: Motion | None = None  # the target's, on the kept frames, for the bones that are not retargeted
    properties: Properties = field(default_factory=dict)  # the source's: its face and its scales carry over
    travel: Floats | None = None  # that of the source's `Clip`: root motion on the node above its bones
    props: Sequence[Prop] = ()  # the objects that the source's hands may carry
    prop_motion: Motion | None = None  # the motion that they go with, which a repair leaves as it is
    scenery: Scenery = field(default_factory=Scenery)
    is_lifted: bool = False  # by a partner, so what looks like a floor that drifts is none

    @classmethod
    def for_clip(cls, clip: Clip, target: Character, options: Options, **more: Any) -> "Request":
        """With the clip's face, scales, travel and props."""
        more |= {"props": clip.props, "prop_motion": clip.motion} if clip.props else {}
        return cls(clip.character, clip.motion, target, options, travel=clip.travel, properties=clip.properties, **more)

    def __post_init__(self) -> None:
        check_motion(self.source, self.motion)
        if self.travel is not None and self.travel.shape != (len(self.motion), 4, 4):
            raise RetargetError(f"The travel of '{self.source.name}' does not fit: give one matrix for each frame.")
        if self.mode is Mode.BONES and self.pins:
            raise RetargetError(
                "Pins need the rig, which Bones mode does not use"
                + advice("do without {pins}", "retarget with {rig_mode}")
            )
        if self.mode is Mode.BONES and self.options.root not in (AS_AUTHORED, "hips"):
            raise RetargetError(
                "Root motion needs the rig, which Bones mode does not use"
                + advice("leave {root} at its default", "retarget with {rig_mode}")
            )
        if self.mode is Mode.BONES and self.world:
            raise RetargetError(
                "A ground, a seat and the take's place need the rig, which Bones mode does not use"
                + advice("retarget with {rig_mode}")
            )
        if self.is_partial and self.own_motion is None:
            raise RetargetError("Only some parts are retargeted, and the rest has no motion: give the target's own.")
        if self.is_partial and self.pins:
            raise RetargetError(
                "Pins move the whole body, and only some parts are retargeted: turn off one or the other."
            )

    @property
    def kept_frames(self) -> slice:
        return self.frames or slice(None)

    @property
    def world(self) -> World | None:
        """None if the target only has its own flat floor, or keeps its own legs and travel."""
        options, kept = self.options, range(len(self.motion))[self.kept_frames]
        if (
            not (self.scenery or options.keep_place or options.flatten or options.seat_height)
            or "legs" not in self.groups
        ):
            return None
        scale = options.take_scale if options.keep_place else None
        return World(self.scenery, scale, options.flatten, options.seat_height, (kept.start, kept.stop))

    @property
    def is_partial(self) -> bool:
        return set(self.groups) != set(BODY_GROUPS)
