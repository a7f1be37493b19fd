"""An animator's changes to how the target carries itself. Contacts are held after them."""

import numpy as np

from ..geometry import curves, two_bone
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Y, Z, dot, length, ramp, unit
from ..rig_template.displacement import displace
from ..rig_template.evaluate import limb_root
from ..rig_template.figure import Displacement, Figure
from ..rig_template.fit import LEFTNESS
from ..rig_template.limbs import Reach
from ..rig_template.rig import RigLimb
from .contacts import Contacts

EASING = 0.15  # seconds
LONGEST_REACH = 0.995  # of a leg's length


def spread_limbs(figure: Figure, stance_width: float, arm_spacing: float) -> Figure:
    """Swing the legs apart by that many centimetres, and the arms by that many degrees, as far as they hang."""
    rig, rotations = figure.rig, figure.turns.rotations
    pelvis, chest = rotations["hips"], quat.multiply(rotations["hips"], rotations["spine"])
    swings: Displacement = {}
    for leg, arm, leftness in zip(rig.legs, rig.arms, LEFTNESS, strict=True):
        swings[leg.pole] = quat.rotate(pelvis, -leftness * Y) * stance_width * rig.centimetre / 2
        upper = unit(figure.reaches[arm.control].joints(arm)[0])
        hanging = ramp(dot(upper, quat.rotate(chest, -Z)), 0, 0.7)[:, None]
        swings[arm.pole] = swings[arm.control] = quat.rotate(chest, -leftness * Y) * np.radians(arm_spacing) * hanging
    return displace(figure, swings)


def shift_hips(figure: Figure, centimetres: float, contacts: Contacts, fps: float) -> Figure:
    """Raise or lower the hips over the feet, but not while the body kneels, sits, lies or hangs."""
    others = [held for part, held in contacts.held.items() if not part.startswith("foot")]
    borne = np.max([np.zeros(len(figure.turns)), *others], 0)
    on_feet = 1 - curves.smooth(curves.widen(borne, EASING, fps), EASING, fps)
    upright = ramp(quat.rotate(figure.turns.rotations["hips"], Z)[:, 2], -0.2, 0.4)
    shift = (centimetres * figure.rig.centimetre * on_feet * curves.smooth(upright, EASING, fps))[:, None] * Z
    moved = displace(figure, {"hips.move": shift})
    reaches = {leg.control: _reaching(moved, leg, figure.end_of(leg)) for leg in figure.rig.legs}
    return Figure(moved.rig, moved.turns, moved.reaches | reaches)


def _reaching(figure: Figure, leg: RigLimb, goal: Floats) -> Reach:
    """A leg gives all of what it is bent by, and less and less of what it is straightened by."""
    reach, wanted = figure.reaches[leg.control], goal - limb_root(figure.trunk, leg)
    now = length(reach.joints(leg)[1])
    more, room = length(wanted) - now, np.maximum(LONGEST_REACH * sum(leg.lengths) - now, 1e-9)
    span = now + np.where(more < 0, more, room * np.tanh(more / room))
    bent = Reach(reach.frame, two_bone.bend_of_reach(*leg.lengths, span))
    return Reach(quat.multiply(quat.between(bent.joints(leg)[1], wanted), reach.frame), bent.bend)
