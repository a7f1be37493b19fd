"""The stretches for which a hand or a foot stays put, and how far each is to be moved from its flat floor."""

from dataclasses import dataclass, field

import numpy as np

from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Z, length
from ...rig_template.controls import Controls
from ...rig_template.parts import FEET, Part
from ...rig_template.rig import Rig, RigLimb
from ...rig_template.state import RigState
from ..contacts.detection import Contacts
from ..root_motion.path import LEVEL
from .ground.levels import SOURCE_STEP
from .route import WorldRoute
from .seats.rests import Rest

LIFTED_BRIEFLY = 0.07  # seconds: a foot that lets go for less has not moved on
SAME_FOOTPRINT = 0.06  # leg lengths: nor has one that comes down this near to where it was, within this time
SHUFFLE = 0.25  # seconds
SLIDING_STANCE = 0.3  # leg lengths that a stance has to cover, to be a slide
CUT_SHORT, LAST_STEPS = 0.3, 1.2  # seconds
GLIDING_HEIGHT, BRIEFEST_GLIDE = 0.012, 0.15  # body sizes; seconds
KNEELING_THIGH = np.cos(np.radians(50))
ON_OWN_GROUND = 0.08  # body sizes


@dataclass(frozen=True, eq=False)
class LimbFooting:
    """One stance or grip, of N frames."""

    limb: RigLimb
    frames: slice
    shift: Floats  # (N, 3) of the limb's control
    level: float  # of what it is on in the flat solve
    on_ground: bool  # else it is on a rung, a box or a wall
    is_mark: bool  # the take gives its place; else it goes where the body does
    slides: bool
    kneels: bool = False  # its knee is what has to land, and the foot goes with that
    turn: Floats = field(default_factory=lambda: quat.IDENTITY)  # (4,) or (N, 4)
    ground_level: float = np.nan  # of the surface that was found for it

    @property
    def middle(self) -> int:
        return int(self.frames.start + self.frames.stop - 1) // 2


def middle_of(limb: RigLimb, controls: Controls) -> Floats:
    """(F, 3) of the sole, or the palm."""
    place = controls.positions[limb.control]
    if not limb.sole:
        return place
    return place + quat.rotate(controls.rotations[limb.control], (limb.sole.heel + limb.sole.ball) / 2 * LEVEL)


def find_footings(
    source_rig: Rig,
    source: Controls,
    flat_state: RigState,
    carried: Controls,
    contacts: Contacts,
    rests: list[Rest],
    route: WorldRoute,
    fps: float,
) -> list[LimbFooting]:
    """`carried` is the `flat` solve's target, moved as a whole to about where it belongs."""
    rig, flat = flat_state.rig, flat_state.controls
    footings, gliding = [], _gliding(contacts, route, rig.size, fps)
    for limb, source_limb in zip(rig.limbs, source_rig.limbs, strict=True):
        name, own, wanted = limb.control, middle_of(limb, flat), middle_of(source_limb, source)
        following, never = carried.positions[name] - flat.positions[name], np.zeros(len(own), bool)
        contact, grip = contacts.floor.get(name), contacts.grips.get(name)
        trodden = route.trodden[:, FEET.index(name)] if limb.sole else never
        resting = (contact.resting > 0.5) | trodden if contact else never
        resting = resting | gliding.get(name, never)
        if contact:  # what a crawler drags is lifted over the edges
            resting = resting & ((route.lying < 0.5) | (contact.planted > 0.5))
        kneeling = _kneeling(flat_state, limb, contacts, route)
        gripping, leaning = grip.planted > 0.5 if grip else never, never.copy()
        for rest in (each for each in rests if each.part is name):
            leaning[rest.frames] = True

        for run in _stances(resting | kneeling | gripping | leaning, own, fps):
            level, on_ground = 0.0, False
            if contact and resting[run].any():
                level = float(np.median(contact.height[run][resting[run]]))
                level, on_ground = (level, True) if trodden[run].any() else _untrodden(level, run, route, rig.size, fps)
            crawls = route.lying[run].min() > 0.5
            slides = bool(length(np.ptp(own[run], axis=0)) > SLIDING_STANCE and not crawls)
            if kneels := bool(kneeling[run].mean() > 0.5 and crawls):
                level, on_ground = float(np.median(route.source_level[run])), True
            elif not (resting | gripping | leaning)[run].any():
                continue
            shift = np.tile(following[run].mean(0), (run.stop - run.start, 1))
            if route.ground and (run.start == 0 or run.stop == len(own)):  # the body passes over it outside the clip
                hips = flat.positions["hips"]
                shift[:, :2] += route.gradient(hips, fps)[run, :2].mean(0) @ (own - hips)[run, :2].mean(0)
            # A hand on the bare floor goes with the body, which would otherwise be stretched between hands and feet.
            if is_mark := route.keeps_place and bool(limb.sole or not on_ground):
                shift = (route.stretch * wanted[run] - own[run]).mean(0) + route.floor * Z
                shift = shift + slides * (route.stretch - 1) * (own[run] - own[run].mean(0))
                if limb.sole:
                    shift[:, 2] = route.floor + (route.stretch - 1) * level
            if leaning[run].all() and not gripping[run].any():  # the flat solve has not held it
                shift += own[run].mean(0) - own[run]
            footings.append(LimbFooting(limb, run, shift, level, on_ground, is_mark, slides, kneels))
    return sorted(footings, key=lambda footing: (footing.frames.start, footing.frames.stop))


def _kneeling(state: RigState, limb: RigLimb, contacts: Contacts, route: WorldRoute) -> Bools:
    """(F,) whether it is a leg whose knee is planted under its hip, on a ground."""
    if not (limb.sole and route.ground and limb.pole in contacts.floor):
        return np.zeros(len(state), bool)
    return (contacts.floor[limb.pole].planted > 0.5) & (
        state.reaches[limb.control].directions[0][:, 2] < -KNEELING_THIGH
    )


def _gliding(contacts: Contacts, route: WorldRoute, size: float, fps: float) -> dict[Part, Bools]:
    """(F,) by foot: it bears the body while it slides, as on a treadmill or on ice."""
    borne = np.any([each.resting > 0.5 for each in contacts.floor.values()], 0) | route.trodden.any(1)
    gliding = {}
    for foot in FEET:
        low = np.abs(contacts.floor[foot].height - route.source_level) < GLIDING_HEIGHT * size
        gliding[foot] = curves.bridge(1.0 * (borne | ~low), BRIEFEST_GLIDE, fps) == 0
    return gliding


def _untrodden(level: float, frames: slice, route: WorldRoute, size: float, fps: float) -> tuple[float, bool]:
    """For a stance at this level that never bears the body: the height of what it is on, and whether that is ground."""
    own, reach = route.source_level[frames], round(LAST_STEPS * fps)
    nearest = float(own[np.abs(own - level).argmin()])
    if abs(nearest - level) < ON_OWN_GROUND * size:
        return nearest, True
    # A clip may start or end on stairs, with a foot on the next tread.
    is_cut = frames.stop <= CUT_SHORT * fps or frames.start >= len(route.level) - CUT_SHORT * fps
    climbs = np.ptp(route.source_level[max(frames.start - reach, 0) : frames.stop + reach]) > ON_OWN_GROUND * size
    return level, bool(is_cut and climbs and abs(nearest - level) < SOURCE_STEP * size)


def _stances(down: Bools, places: Floats, fps: float) -> list[slice]:
    joined: list[slice] = []
    for run in curves.runs(down):
        if joined:
            last = joined[-1].stop - 1
            stayed = length(places[last : run.start + 1] - places[last]).max() < SAME_FOOTPRINT
            if run.start - last <= (SHUFFLE if stayed else LIFTED_BRIEFLY) * fps:
                run = slice(joined.pop().start, run.stop)
        joined.append(run)
    return joined
