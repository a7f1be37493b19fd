"""The live rig's arms and legs: IK with a pole, the foot roll, and twist bones."""

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, X, Y, length
from ...rig_template.evaluate import MOST_TWIST
from ...rig_template.rig import RigLimb
from .blueprint import ALONG_HAND, ALONG_LIMB, DETAIL, LOCAL, Blueprint, Bone
from .poles import add_pole

# Blender's IK cannot bend a straight chain, and starts every solve from the rest pose.
IK_REST_BEND = np.radians(90)
ROLL_BEHIND_HEEL = 0.15  # foot lengths


def collection_of(limb: RigLimb) -> str:
    return f"{'Leg' if limb.sole else 'Arm'}.{limb.side}"


def add_limb(plan: Blueprint, limb: RigLimb) -> None:
    bones = limb.bones
    frame, along = plan.frame(bones.end), quat.IDENTITY if limb.sole else ALONG_HAND
    origin = plan.joint(bones.end) - quat.rotate(frame, limb.joint_from_control)
    control = plan.add(limb.control, "root", origin, quat.multiply(frame, along), collection_of(limb))
    plan.moves(control)
    plan.turns(control, frame, along)

    carrier = _add_foot_roll(plan, limb, control) if limb.sole else control
    goal = plan.add(f"MCH-{limb.control}.goal", carrier.name, plan.joint(bones.end), control.axes)
    upper, lower = _add_ik(plan, limb, goal)
    _add_segments(plan, limb, upper, lower)
    # Out of reach, the hand or foot stays on its limb.
    end = plan.add(f"MCH-{limb.control}", goal.name, goal.head, goal.axes)
    plan.holders[bones.end] = end.constrain("COPY_LOCATION", lower.name, head_tail=1.0).name

    _add_twists(plan, limb, bones.lower, bones.lower_twists, bones.end)
    _add_twists(plan, limb, bones.upper, bones.upper_twists, plan.rig.roles.base_of(bones))


def _add_foot_roll(plan: Blueprint, leg: RigLimb, foot: Bone) -> Bone:
    """Four hinges in a row, each of which takes one direction of the roll. Returns the last."""
    assert leg.sole
    sole = leg.sole

    def on_foot(point: Floats) -> Floats:
        return foot.head + quat.rotate(foot.axes, point)

    behind = sole.heel + ROLL_BEHIND_HEEL * length(sole.heel - sole.ball) * Y + leg.joint_from_control
    roll = plan.add(f"foot_roll.{leg.side}", foot.name, on_foot(behind), foot.axes, collection_of(leg))
    plan.dial(
        roll,
        "rotation_euler",
        (0, 1),
        lambda controls: controls.scalars[roll.name],
        lambda angles: np.pad(angles, ((0, 0), (0, 1))),
        lambda angles: angles[:, :2],
    )
    hinge = foot
    for name, point, axis, span in (
        ("left_edge", sole.left, "y", (0, np.pi)),
        ("right_edge", sole.right, "y", (-np.pi, 0)),
        ("heel", sole.heel, "x", (-np.pi, 0)),
        ("ball", sole.ball, "x", (0, np.pi)),
    ):
        hinge = plan.add(f"MCH-{name}.{leg.side}", hinge.name, on_foot(point), foot.axes)
        hinge.convert(roll.name, f"{axis}_rot", span, axis, 1.0)
    return hinge


def _add_ik(plan: Blueprint, limb: RigLimb, goal: Bone) -> tuple[Bone, Bone]:
    bones = limb.bones
    root, middle, frame = plan.joint(bones.upper), plan.joint(bones.lower), plan.frame(bones.upper)
    pole = add_pole(plan, limb, goal.name, collection_of(limb))
    place = pole.head
    axes = quat.multiply(frame, ALONG_LIMB)
    base = plan.holders[plan.rig.roles.base_of(bones)]
    upper = _add_ik_bone(plan, limb, 0, base, root, axes)
    lower = _add_ik_bone(plan, limb, 1, upper.name, middle, quat.multiply(axes, quat.about(X, IK_REST_BEND)))
    plan.slides(
        upper, quat.multiply(plan.rig.frames[bones.upper], ALONG_LIMB), lambda c: c.positions[f"{limb.pole}.base"]
    )
    lower.settings["use_connect"] = True
    lower.pose_settings |= {"lock_ik_y": True, "lock_ik_z": True}
    lower.constrain("IK", goal.name, pole_subtarget=pole.name, pole_angle=-np.pi / 2, chain_count=2, use_stretch=False)

    line = plan.add(f"VIS-{limb.pole}", upper.name, middle, quat.between(Y, place - middle), collection_of(limb))
    line.length = float(length(place - middle))
    line.settings["hide_select"] = True
    line.constrain("STRETCH_TO", pole.name, rest_length=line.length * plan.rig.root.scale, volume="NO_VOLUME")
    return upper, lower


def _add_ik_bone(plan: Blueprint, limb: RigLimb, index: int, parent: str, head: Floats, axes: Floats) -> Bone:
    """Its scale is a detail control, so that a limb which the clip stretches still reaches its hand or foot."""
    name = f"{limb.pole}.stretch"
    bone = plan.add(f"{limb.pole}.{('upper', 'lower')[index]}", parent, head, axes, DETAIL)
    bone.length = limb.lengths[index]
    plan.dial(
        bone,
        "scale",
        (1,),
        lambda controls: controls.scalars[name][:, index],
        lambda stretch: 1 + (stretch[:, None] - 1) * Y,
        lambda scales: scales[:, 1],
    )
    return bone


def _add_segments(plan: Blueprint, limb: RigLimb, upper: Bone, lower: Bone) -> None:
    """The IK's two bones, rolled by their detail controls."""
    rolls = [_add_roll(plan, f"{limb.pole}.detail", upper)]
    for bone, name, ik in ((limb.bones.upper, "upper", upper), (limb.bones.lower, "lower", lower)):
        if ik is lower and not limb.sole:
            rolls.append(_add_roll(plan, f"forearm.{limb.side}.detail", lower))
        segment = plan.add(f"MCH-{limb.pole}.{name}", lower.name, ik.head, quat.multiply(plan.frame(bone), ALONG_LIMB))
        segment.constrain("COPY_LOCATION", ik.name).constrain("COPY_ROTATION", ik.name)
        for roll in rolls:
            segment.constrain("COPY_TRANSFORMS", roll, mix_mode="AFTER", **LOCAL)
        plan.holders[bone] = segment.name


def _add_roll(plan: Blueprint, name: str, segment: Bone) -> str:
    middle = segment.head + quat.rotate(segment.axes, segment.length / 2 * Y)
    plan.dial(
        plan.add(name, segment.name, middle, segment.axes, DETAIL),
        "rotation_euler",
        (1,),
        lambda controls: controls.scalars[name],
        lambda angles: np.unwrap(angles)[:, None] * Y,
        lambda angles: angles[:, 1],
    )
    return name


def _add_twists(plan: Blueprint, limb: RigLimb, main: int, twists: tuple[int, ...], neighbour: int) -> None:
    """Each of a segment's bones turns about its axis by a share of the way to the neighbouring bone."""
    segment = plan.bones[plan.holders[main]]
    plan.holders.update(dict.fromkeys(twists, segment.name))
    sharing = [bone for bone in (main, *twists) if limb.twist_shares.get(bone)]
    if not sharing:
        return
    goal = plan.add(f"{segment.name}.twisted", plan.holders[neighbour], segment.head, segment.axes)
    for i, bone in enumerate(sharing):
        twist = plan.add(f"{segment.name}.twist.{i + 1}", segment.name, plan.joint(bone), segment.axes)
        twist.convert(
            goal.name,
            "y_rot",
            (-MOST_TWIST, MOST_TWIST),
            "y",
            limb.twist_shares[bone],
            from_rotation_mode="SWING_TWIST_Y",
            target_space="CUSTOM",
            space_subtarget=segment.name,
        )
        plan.holders[bone] = twist.name
