"""The kinds of mapper, and how a script adds its own."""

from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from ...character import RetargetError
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, length
from .posed import Posed

MAPPER_KINDS: dict[str, type["Mapper"]] = {}


@dataclass(frozen=True)
class Mapper:
    """Moves some bones of the target from some of the source.

    A kind of your own is a frozen dataclass under this one, with a `kind` and an `apply`. Its further fields are its
    options, which have defaults and are saved as JSON. Defining it is enough for bone maps to name it.
    """

    kind: ClassVar[str] = ""
    slots: ClassVar[tuple[str, ...]] = ()  # what each bone of a side is, if their number is fixed

    source: tuple[str, ...]
    target: tuple[str, ...]
    enabled: bool = field(default=True, kw_only=True)

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            MAPPER_KINDS[cls.kind] = cls

    def __post_init__(self) -> None:
        for side in ("source", "target"):
            bones = getattr(self, side)
            object.__setattr__(self, side, (bones,) if isinstance(bones, str) else tuple(bones))

    def apply(self, source: Posed, target: Posed) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs an `apply` of its own.")

    def reversed(self) -> Self:
        """The same, from the target to the source."""
        return replace(self, source=self.target, target=self.source)

    def __str__(self) -> str:
        source, target = (f"'{(*bones, '')[0]}'" for bones in (self.source, self.target))
        return f"{self.kind.replace('_', ' ')} mapper from {source} to {target}"


@dataclass(frozen=True)
class Direct(Mapper):
    """One bone turns as another does."""

    kind = "direct"
    slots = ("Bone",)

    align: bool = True  # it also points as the other does; else each keeps its own rest pose
    translate: bool = False

    def apply(self, source: Posed, target: Posed) -> None:
        (source_bone,), (target_bone,) = self.source, self.target
        rest_gap = (
            quat.between(_rest_span(target, [target_bone]), _rest_span(source, [source_bone]))
            if self.align
            else quat.IDENTITY
        )
        target.set_turn(target_bone, quat.multiply(source.turn(source_bone), rest_gap))
        if self.translate:
            target._move(
                target_bone, target._carried(target_bone) + source.position(source_bone) - source._carried(source_bone)
            )


@dataclass(frozen=True)
class Chain(Mapper):
    """A chain's first bone turns so that it points, from root to tip, as another chain does."""

    kind = "chain"

    align: bool = True  # else it is only as far from its own rest pose as the other is from its
    spread: bool = False  # all its bones take on the other's curve

    def apply(self, source: Posed, target: Posed) -> None:
        source_bones, target_bones = source.chain(self.source), target.chain(self.target)
        rest_gap = quat.between(_rest_span(target, target_bones), _rest_span(source, source_bones))
        if self.spread:
            self._spread(source, source_bones, target, target_bones)
        else:  # first for its twist
            target.set_turn(
                target_bones[0], quat.multiply(source.turn(source_bones[0]), rest_gap if self.align else quat.IDENTITY)
            )
        wanted = _span(source, source_bones)
        if not self.align:
            whole = quat.slerp(source.turn(source_bones[0]), source.turn(source_bones[-1]), 0.5)
            wanted = quat.rotate(quat.multiply(whole, quat.inverse(rest_gap), quat.inverse(whole)), wanted)
        target.set_turn(
            target_bones[0],
            quat.multiply(quat.between(_span(target, target_bones), wanted), target.turn(target_bones[0])),
        )

    def _spread(self, source: Posed, source_bones: list[str], target: Posed, target_bones: list[str]) -> None:
        """Each bone lies along the stretch of the other chain that is as far along it."""
        source_stations, target_stations = _stations(source, source_bones), _stations(target, target_bones)
        points = np.stack([*map(source.position, source_bones), source.end(source_bones[-1])], 1)
        resting = np.stack([*map(source.rest_position, source_bones), source.rest_end(source_bones[-1])])
        middles = (source_stations[1:] + source_stations[:-1]) / 2
        for bone, stretch in zip(target_bones, pairwise(target_stations), strict=True):
            start, stop = np.array([np.interp(stretch, source_stations, row) for row in np.eye(len(resting))]).T
            at = float(np.interp(np.mean(stretch), middles, np.arange(len(source_bones))))
            turn = quat.slerp(source.turn(source_bones[int(at)]), source.turn(source_bones[int(np.ceil(at))]), at % 1)
            rest_chord = (stop - start) @ resting
            turn = quat.multiply(quat.between(quat.rotate(turn, rest_chord), (stop - start) @ points), turn)
            target.set_turn(
                bone, quat.multiply(turn, quat.between(_rest_span(target, [bone]), rest_chord)) if self.align else turn
            )


@dataclass(frozen=True)
class UpperBack(Mapper):
    """A spine bone turns so that the neck and the two shoulders lie about it as they do in the source."""

    kind = "upper_back"
    slots = ("Spine", "Neck", "Left Shoulder", "Right Shoulder")

    def apply(self, source: Posed, target: Posed) -> None:
        def frames(posed: Posed, bones: tuple[str, ...]) -> Floats:
            """How the triangle has turned from rest."""
            for bone in bones[1:]:
                posed.chain((bones[0], bone))
            now, rest = (_triangle(*map(place, bones)) for place in (posed.position, posed.rest_position))
            return quat.multiply(now, quat.inverse(rest))

        change = quat.multiply(frames(source, self.source), quat.inverse(frames(target, self.target)))
        target.set_turn(self.target[0], quat.multiply(change, target.turn(self.target[0])))


def _triangle(spine: Floats, neck: Floats, left: Floats, right: Floats) -> Floats:
    return quat.from_axes(left - right, neck - spine)  # so that a shrug does not tip it


def _span(posed: Posed, chain: list[str]) -> Floats:
    return posed.end(chain[-1]) - posed.position(chain[0])


def _rest_span(posed: Posed, chain: list[str]) -> Floats:
    return posed.rest_end(chain[-1]) - posed.rest_position(chain[0])


def _stations(posed: Posed, chain: list[str]) -> Floats:
    """From 0 to 1, for each head and the tip."""
    spans = length(np.diff([*map(posed.rest_position, chain), posed.rest_end(chain[-1])], axis=0)) + 1e-12
    return np.concatenate([[0], np.cumsum(spans) / spans.sum()])


def as_record(mapper: Mapper) -> dict[str, Any]:
    """For JSON."""
    values = {each.name: getattr(mapper, each.name) for each in fields(mapper)}
    return {"kind": mapper.kind} | values | {"source": list(mapper.source), "target": list(mapper.target)}


def from_record(record: object, where: str) -> Mapper:
    """`where` names the record, to start a sentence."""
    kind = MAPPER_KINDS.get(str(record.get("kind")).strip().lower()) if isinstance(record, dict) else None
    if not isinstance(record, dict) or kind is None:
        raise RetargetError(
            f'{where} has no known "kind": give one of {", ".join(MAPPER_KINDS)}, or run the script that adds it.'
        )
    values, defaults = (
        {key: value for key, value in record.items() if key != "kind"},
        {f.name: f.default for f in fields(kind)},
    )
    for side in ("source", "target"):
        bones = values.get(side)
        if not (isinstance(bones, str) or (isinstance(bones, list) and all(isinstance(bone, str) for bone in bones))):
            raise RetargetError(f'{where} has no "{side}": give a bone\'s name, or a list of them.')
    for key, value in values.items():
        if key not in defaults:
            raise RetargetError(f"{where} has '{key}', which is no option of its kind: use {', '.join(defaults)}.")
        if isinstance(defaults[key], bool) and not isinstance(value, bool):
            raise RetargetError(f"{where} gives {value!r} for '{key}': write true or false, without quotes.")
    return kind(**values)
