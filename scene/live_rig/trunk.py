"""The live rig's root, hips, spine, neck, head and shoulders, as `rig_template.evaluate` has them."""

import numpy as np

from ...geometry import quaternions as quat
from .blueprint import DETAIL, Blueprint


def add_trunk(plan: Blueprint) -> None:
    roles = plan.rig.roles
    root = plan.add("root", "", np.zeros(3), quat.IDENTITY, "Root")
    root.free = {"location": (0, 1, 2), "rotation_quaternion": (0, 1, 2)}

    frame = plan.frame(roles.hips)
    hips = plan.add("hips", "root", plan.home.carry(roles.hips, plan.rig.hips_pivot)[0], frame, "Body")
    plan.moves(hips)
    plan.turns(hips, frame)
    plan.holders[roles.hips] = "hips"

    _add_joint(plan, "spine", (*roles.spine, roles.hips)[0], roles.hips, "hips", "Body")
    _add_chain(plan, "spine", roles.spine, roles.hips, "hips")
    _add_joint(plan, "neck", (*roles.neck, roles.head)[0], roles.chest, "spine", "Body")
    _add_chain(plan, "neck", roles.neck, roles.chest, "spine")
    _add_joint(plan, "head", roles.head, (roles.chest, *roles.neck)[-1], "neck", "Body")
    plan.holders[roles.head] = "head"
    for arm in plan.rig.arms:
        if arm.bones.shoulder >= 0:
            name = plan.holders[arm.bones.shoulder] = f"shoulder.{arm.side}"
            _add_joint(plan, name, arm.bones.shoulder, roles.chest, "spine", f"Arm.{arm.side}")


def _add_joint(plan: Blueprint, name: str, bone: int, carrier: int, against: str, collection: str) -> None:
    """A control that turns at a bone's joint, against another control."""
    socket = plan.socket(name, plan.holders[carrier], plan.joint(bone), against)
    plan.turns(plan.add(name, socket.name, socket.head, socket.axes, collection))


def _add_chain(plan: Blueprint, name: str, chain: tuple[int, ...], base: int, against: str) -> None:
    """Each bone turns by its share of the way from the control `against` to the chain's own, and then by its detail."""
    for i, (bone, carrier) in enumerate(zip(chain, (base, *chain), strict=False)):
        share = plan.socket(f"{name}.{i + 1}", plan.holders[carrier], plan.joint(bone), against)
        share.constrain("COPY_ROTATION", name, influence=(i + 1) / len(chain))
        detail = plan.add(f"{name}.detail.{i + 1}", share.name, share.head, share.axes, DETAIL)
        plan.turns(detail, column=(f"{name}.detail", i))
        plan.holders[bone] = detail.name
