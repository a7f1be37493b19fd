"""The live rig's toes and fingers."""

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Y
from ...rig_template.fingers import finger_control
from ...rig_template.rig import RigLimb
from .blueprint import ALONG_HAND, DETAIL, Blueprint
from .limbs import collection_of

CURL_PER_SCALE = -np.pi  # radians at each joint: as in Rigify, half the length makes a fist


def add_toes(plan: Blueprint, leg: RigLimb) -> None:
    """They ride on the foot, and turn with every hinge of the roll but the ball."""
    if not leg.bones.toes:
        return
    first, *others = leg.bones.toes
    name, foot = f"toe.{leg.side}", plan.holders[leg.bones.end]
    socket = plan.socket(name, foot, plan.joint(first), f"MCH-heel.{leg.side}")
    toe = plan.add(name, socket.name, socket.head, plan.frame(first), collection_of(leg))
    plan.turns(toe, quat.relative(socket.axes, toe.axes))
    plan.holders[first] = name
    for i, bone in enumerate(others):
        plan.holders[bone] = plan.socket(f"{name}.{i + 2}", foot, plan.joint(bone), name).name


def add_fingers(plan: Blueprint, arm: RigLimb) -> None:
    for finger, chain in arm.bones.fingers.items():
        _add_finger(plan, f"{finger}.{arm.side}", chain, arm.bones.end)


def _add_finger(plan: Blueprint, name: str, chain: tuple[int, ...], hand: int) -> None:
    """Rotation turns the first joint, and scale curls the others."""
    home = finger_control(name, [quat.relative(plan.frame(hand), plan.home.frame(bone)) for bone in chain])
    axes = [quat.multiply(plan.frame(bone), ALONG_HAND) for bone in chain]
    control = plan.add(name, plan.holders[hand], plan.joint(chain[0]), axes[0], "Fingers")
    plan.turns(control, home.rotations[name][0], ALONG_HAND)
    if len(chain) > 1:
        plan.dial(
            control,
            "scale",
            (1,),
            lambda controls: controls.scalars[name],
            lambda curl: 1 + (curl - home.scalars[name])[:, None] / CURL_PER_SCALE * Y,
            lambda scales: (scales[:, 1] - 1) * CURL_PER_SCALE + home.scalars[name],
        )
    plan.holders[chain[0]] = plan.add(f"MCH-{name}.1", name, control.head, control.axes).name
    for i, bone in enumerate(chain[1:]):
        curl = plan.add(f"MCH-{name}.{i + 2}", plan.holders[chain[i]], plan.joint(bone), axes[i])
        curl.convert(name, "y_scale", (0, 2), "x", CURL_PER_SCALE)
        detail = plan.add(f"{name}.detail.{i + 2}", curl.name, curl.head, axes[i + 1], DETAIL)
        plan.turns(detail, home.rotations[f"{name}.detail"][0, i], ALONG_HAND, (f"{name}.detail", i))
        plan.holders[bone] = detail.name
