"""Where the feet stand on the way to a seat, on it, and on the way from it."""

from dataclasses import replace

import numpy as np

from ....geometry.vectors import Floats, Z, ramp
from ....rig_template.parts import Part
from ....rig_template.state import RigState
from ..route import WorldRoute
from ..solids.intrusions import SKIN_GIVE
from ..stances import LimbFooting
from .resting import Resting

SEAT_APPROACH = (2.0, 0.8)  # seconds from a sitting, over which steps come to go with it
STILL_STANDING = 0.1  # of the way to sitting
STEPS_FORWARDS = np.arange(25) * 0.025  # body sizes that a foot may be put before where the clip has it
CALF_ROOM, ABOVE_THE_GROUND = 0.02, 0.06  # body sizes
POSES = 5  # of a stance, that are tried


def is_during(footing: LimbFooting, resting: Resting) -> bool:
    return bool(resting.held[footing.frames].max() == 1)


def beside_rest(footing: LimbFooting, restings: list[Resting], flat: RigState, fps: float) -> LimbFooting:
    """If the body rests elsewhere than in the clip, what stays put goes with it, and so do the steps there and back."""
    own = [each for each in restings if each.rest.part is footing.limb.control and is_during(footing, each)]
    for resting in own:  # a hand that leans goes onto what it leans on
        move = (resting.place - flat.end_of(footing.limb))[footing.frames] - footing.shift
        along = move[resting.held[footing.frames] == 1].mean(0) @ resting.press
        return replace(footing, shift=footing.shift + along * resting.press, is_mark=footing.is_mark or resting.is_set)
    if footing.is_mark or not restings:
        return footing
    shares = _nearness(footing, restings, fps)
    scoot = shares @ [each.scoot for each in restings] / max(shares.sum(), 1)
    return replace(footing, shift=footing.shift + np.append(scoot, 0))


def clear_of_seat(
    footing: LimbFooting, restings: list[Resting], flat: RigState, route: WorldRoute, fps: float
) -> LimbFooting:
    """The clip knows nothing of this seat, and may stand where it is. The foot is then put before it."""
    seats = [each for each in restings if each.rest.part is Part.SEAT]
    if not (footing.limb.sole and (solids := route.solids) and (shares := _nearness(footing, seats, fps)).any()):
        return footing
    seat, bones, size = seats[shares.argmax()], footing.limb.bones, flat.rig.size
    own = np.arange(footing.frames.start, footing.frames.stop)
    standing = own[seat.near[own] < STILL_STANDING]
    skins = []
    for frames, parts in ((own, (bones.end, bones.lower)), (standing, (bones.upper, flat.rig.roles.hips))):
        if len(frames):
            frames = np.unique(frames[np.linspace(0, len(frames) - 1, POSES).astype(int)])
            pose, shift = flat.on_frames(frames).with_digits(fingers=False), footing.shift[frames - own[0]]
            patches = (solids.patches[bone] for bone in parts if bone in solids.patches)
            skins += [(patch.coordinates(pose).swapaxes(1, 2) + shift).reshape(-1, 3) for patch in patches]
    skin, way = np.concatenate(skins), np.append(seat.rest.way, 0)
    # On a ground, the foot has yet to land.
    skin = skin[skin[:, 2] > skin[:, 2].min() + (ABOVE_THE_GROUND if route.ground else SKIN_GIVE) * size]
    for step in STEPS_FORWARDS * size:
        if not solids.volume.contains(skin + (step - CALF_ROOM * size) * way, skin @ Z + size).any():
            return replace(footing, shift=footing.shift + step * way)
    return footing


def _nearness(footing: LimbFooting, seats: list[Resting], fps: float) -> Floats:
    """(S,) from 0 to 1: how much it belongs to each sitting."""
    if (during := np.array([is_during(footing, each) for each in seats])).any():
        return 1.0 * during
    own = footing.frames
    apart = np.array([max(each.rest.frames.start - own.stop, own.start - each.rest.frames.stop) for each in seats])
    return ramp(apart / fps, *SEAT_APPROACH)
