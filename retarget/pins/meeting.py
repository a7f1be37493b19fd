"""Meeting the pins of a clip, shot by shot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...character import RetargetError
from ...geometry.vectors import Bools, Floats, Z, length
from ...rig_template.controls import Controls, concatenate, translate
from ...rig_template.evaluate import evaluate
from ...rig_template.limbs import control_to_joint
from ...rig_template.parts import Part
from ...rig_template.patches import Patches
from ...rig_template.rig import Rig
from ..contacts.floor import find_floor
from ..timeline.shots import find_shots
from .pin import Pin
from .solve import MET, warp_shot
from .warping import Pull, within_radius


@dataclass(frozen=True, eq=False)
class Pinned:
    controls: Controls
    free: Bools  # (F,) the frames that may have changed
    misses: tuple[float, ...] = ()  # for each pin, its worst in the world's unit
    warnings: tuple[str, ...] = ()


def meet_pins(rig: Rig, patches: Patches, controls: Controls, pins: Sequence[Pin], fps: float) -> Pinned:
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
    places = [_places(rig, pin, before[Part(pin.part)][pin.first : pin.stop]) for pin in pins]

    shots, warnings, free = [], [], np.zeros(len(controls), bool)
    for shot in find_shots(pose):
        pulls: dict[Part, list[Pull]] = {}
        for pin, place in zip(pins, places, strict=True):
            if len(frames := np.arange(max(pin.first, shot.start), min(pin.stop, shot.stop))):
                shifts = place[frames - pin.first] - before[Part(pin.part)][frames]
                pulls.setdefault(Part(pin.part), []).append(
                    Pull(frames - shot.start, shifts, max(2, int(pin.radius * fps)))
                )
        own = controls[shot]
        if pulls:
            free[shot] = within_radius([pull for each in pulls.values() for pull in each], np.arange(len(own)))
            own, dragged = warp_shot(rig, patches, translate(own, -lift[shot]), pulls, free[shot], fps)
            own = translate(own, lift[shot])
            warnings += [
                f"The pin on {part} drags it while it is planted: widen the radius until it takes in a step."
                for part in dragged
            ]
        shots.append(own)

    controls = concatenate(shots)
    after = _pinned_points(rig, controls)
    misses = [
        length(after[Part(pin.part)][pin.first : pin.stop] - at).max() for pin, at in zip(pins, places, strict=True)
    ]
    warnings += [
        f"Pin {number}, on {pin.part}, is missed by {miss / rig.centimetre:.1f} cm: bring it within reach, or move "
        "the hips or a foot towards it."
        for number, (pin, miss) in enumerate(zip(pins, misses, strict=True), 1)
        if miss > MET * rig.centimetre
    ]
    return Pinned(controls, free, tuple(float(miss * rig.root.scale) for miss in misses), tuple(warnings))


def _pinned_points(rig: Rig, controls: Controls) -> dict[Part, Floats]:
    pose = evaluate(rig, controls)
    ends = {limb.control: pose.positions[limb.bones.end] - control_to_joint(limb, controls) for limb in rig.limbs}
    return ends | {Part.HIPS: pose.carry(rig.roles.hips, rig.hips_pivot)}


def _places(rig: Rig, pin: Pin, now: Floats) -> Floats:
    start = rig.root.to_world(now) if pin.relative else np.zeros_like(now)
    return rig.root.from_world(start + np.asarray(pin.place, float))
