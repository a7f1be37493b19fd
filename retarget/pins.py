"""Pins: a hand, a foot or the hips brought to a place, while everything that the body stands on stays put."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..character import RetargetError
from ..geometry.vectors import Bools, Floats, Z, length
from ..rig_template.controls import Controls, concatenate, translate
from ..rig_template.evaluate import evaluate
from ..rig_template.limbs import control_to_joint
from ..rig_template.probes import Patch
from ..rig_template.rig import Rig
from .floor import find_floor
from .pin_solve import MET, warp_shot
from .shots import find_shots
from .warping import Pull, reach_of_pulls

PINNABLE = ("hand.L", "hand.R", "foot.L", "foot.R", "hips")
RADIUS, LONGEST_RADIUS = 0.5, 60.0  # seconds


@dataclass(frozen=True, eq=False)
class Pin:
    """Where the middle of a palm, the sole under an ankle, or the point between the hip joints is to be."""

    part: str  # one of PINNABLE
    place: ArrayLike  # (3,) in the world, or (N, 3) with one for each of its frames
    first: int  # frames count from 0
    last: int | None = None  # for a range
    radius: float = RADIUS  # seconds before and after, over which the change fades
    relative: bool = False  # `place` is added to where the part is

    def __post_init__(self) -> None:
        if self.part not in PINNABLE:
            raise RetargetError(f"'{self.part}' cannot be pinned: pick one of {', '.join(PINNABLE)}.")
        if not 0 < self.radius <= LONGEST_RADIUS:
            raise RetargetError(
                f"A radius of {self.radius:g} s will not do: give one above 0, up to {LONGEST_RADIUS:g}."
            )
        if self.stop <= self.first:
            raise RetargetError(f"The pin on {self.part} ends before it starts: swap its frames.")
        if np.shape(self.place) not in ((3,), (self.stop - self.first, 3)) or not np.isfinite(self.place).all():
            raise RetargetError(f"The pin on {self.part} has no place: give three numbers, or three for each frame.")

    @property
    def stop(self) -> int:
        return (self.first if self.last is None else self.last) + 1


@dataclass(frozen=True, eq=False)
class Pinned:
    controls: Controls
    free: Bools  # (F,) the frames that may have changed
    misses: tuple[float, ...] = ()  # for each pin, its worst in the world's unit
    warnings: tuple[str, ...] = ()


def meet_pins(rig: Rig, patches: dict[str, Patch], controls: Controls, pins: Sequence[Pin], fps: float) -> Pinned:
    """The controls with all the pins solved together. No change reaches past a radius, or across a cut."""
    if not pins:
        return Pinned(controls, np.zeros(len(controls), bool))
    for pin in pins:
        if pin.first < 0 or pin.stop > len(controls):
            raise RetargetError(f"The pin on {pin.part} is not within the clip's {len(controls)} frames: move it in.")
    pose = evaluate(rig, controls)
    floor = find_floor(pose, patches, fps)
    lift = Z * (floor.level + floor.drift)[:, None]
    before = _pinned_points(rig, controls)
    places = [_places(rig, pin, before[pin.part][pin.first : pin.stop]) for pin in pins]

    shots, warnings, free = [], [], np.zeros(len(controls), bool)
    for shot in find_shots(pose):
        pulls: dict[str, list[Pull]] = {}
        for pin, place in zip(pins, places, strict=True):
            if len(frames := np.arange(max(pin.first, shot.start), min(pin.stop, shot.stop))):
                shifts = place[frames - pin.first] - before[pin.part][frames]
                pulls.setdefault(pin.part, []).append(Pull(frames - shot.start, shifts, max(2, int(pin.radius * fps))))
        own = controls[shot]
        if pulls:
            free[shot] = reach_of_pulls([pull for each in pulls.values() for pull in each], np.arange(len(own)))
            own, dragged = warp_shot(rig, patches, translate(own, -lift[shot]), pulls, free[shot], fps)
            own = translate(own, lift[shot])
            warnings += [
                f"The pin on {part} drags it while it is planted: widen the radius until it takes in a step."
                for part in dragged
            ]
        shots.append(own)

    controls = concatenate(shots)
    after = _pinned_points(rig, controls)
    misses = [length(after[pin.part][pin.first : pin.stop] - at).max() for pin, at in zip(pins, places, strict=True)]
    warnings += [
        f"Pin {number}, on {pin.part}, is missed by {miss / rig.centimetre:.1f} cm: bring it within reach, or move "
        "the hips or a foot towards it."
        for number, (pin, miss) in enumerate(zip(pins, misses, strict=True), 1)
        if miss > MET * rig.centimetre
    ]
    return Pinned(controls, free, tuple(float(miss * rig.root.scale) for miss in misses), tuple(warnings))


def _pinned_points(rig: Rig, controls: Controls) -> dict[str, Floats]:
    pose = evaluate(rig, controls)
    ends = {limb.control: pose.positions[limb.bones.end] - control_to_joint(limb, controls) for limb in rig.limbs}
    return ends | {"hips": pose.carry(rig.roles.hips, rig.hips_pivot)}


def _places(rig: Rig, pin: Pin, now: Floats) -> Floats:
    start = rig.root.to_world(now) if pin.relative else np.zeros_like(now)
    return rig.root.from_world(start + np.asarray(pin.place, float))
