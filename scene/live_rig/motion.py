"""A character's motion as the channels of its live rig, and what Blender will make of those channels."""

from dataclasses import replace

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.sparse_curves import Track
from ...geometry.vectors import Floats, Ints, Z, length, unit
from ...inversion.rules import invert
from ...retarget.floor import find_floor
from ...retarget.key_reduction import Allowance, reduce_tracks
from ...retarget.shots import find_shots
from ...rig_template.controls import OFFSETS, Controls, concatenate, translate
from ...rig_template.evaluate import MOST_TWIST, evaluate
from ...rig_template.pose import Pose
from ...rig_template.probes import body_patches
from ..tracks import AT_REST, Tracks, settled
from .blueprint import Blueprint
from .digits import CURL_PER_SCALE
from .layout import rest_axes

CONSTANT = 2e-5  # leg lengths or radians
# Single precision leaves a straight limb's middle joint this unsure, and such noise deserves no keys.
NO_OFFSET = 5e-4


def controls_for(plan: Blueprint, pose: Pose, fps: float) -> Controls:
    """Invert each shot on the floor that the clip shows. Offsets make up what the live rig would then lack."""
    floor = find_floor(pose, body_patches(pose.rig), fps).level * Z
    standing = pose.changed(lambda positions: positions - floor)
    controls = translate(concatenate([invert(standing[shot], fps) for shot in find_shots(pose)]), floor)
    positions, turns = _stacked(_carried(plan, controls))
    wanted_positions, wanted_turns = _stacked(pose)
    shifts = quat.unrotate(turns, wanted_positions - positions)
    return controls | Controls({OFFSETS: shifts}, {OFFSETS: quat.relative(turns, wanted_turns)})


def tracks_of(plan: Blueprint, controls: Controls) -> Tracks:
    """Every dial's values."""
    tracks, offsets = {}, set(plan.leaders.values())
    for dial in plan.dials:
        noise = NO_OFFSET if dial.bone in offsets else CONSTANT
        noise *= plan.rig.root.scale if dial.channel == "location" else 1
        values = dial.encode(dial.values(controls))
        tracks[dial.bone, dial.channel] = Track(settled(values, noise, AT_REST[dial.channel]))
    return tracks


def play(plan: Blueprint, controls: Controls, channels: list[Floats]) -> Floats:
    """(F, J, 3, 4) the character's bones in rig space, with every dial's values in place of those in `controls`."""
    controls = controls[np.arange(len(controls))]
    for dial, values in zip(plan.dials, channels, strict=True):
        dial.values(controls)[:] = dial.decode(unit(values) if dial.channel == "rotation_quaternion" else values)
    positions, turns = _stacked(_carried(plan, controls))
    positions = positions + quat.rotate(turns, controls.positions[OFFSETS])
    axes = quat.to_matrix(quat.multiply(turns, controls.rotations[OFFSETS], rest_axes(plan.rig)))
    return np.concatenate([axes, positions[..., None]], -1)


def reduced(plan: Blueprint, controls: Controls, tracks: Tracks, allowance: Allowance) -> Tracks:
    scale = plan.rig.root.scale
    levers = np.zeros((len(plan.dials), len(allowance.radii)))
    for bone, leader in plan.leaders.items():
        needs = plan.needs(leader)
        for i, dial in enumerate(plan.dials):
            if dial.bone in needs:
                arm = length(plan.bones[leader].head - plan.bones[dial.bone].head) * scale + allowance.radii[bone]
                gains = {"location": 1, "rotation_quaternion": 2 * arm, "scale": abs(CURL_PER_SCALE) * arm}
                levers[i, bone] = gains.get(dial.channel, arm)

    def played(frames: Ints, channels: list[Floats]) -> Floats:
        return play(plan, controls[frames], channels) * [1, 1, 1, scale]

    return dict(zip(tracks, reduce_tracks(list(tracks.values()), played, levers, allowance), strict=True))


def _stacked(pose: Pose) -> tuple[Floats, Floats]:
    bones = range(len(pose.rig.character.skeleton))
    return np.stack([pose.positions[bone] for bone in bones], 1), np.stack([pose.turns[bone] for bone in bones], 1)


def _carried(plan: Blueprint, controls: Controls) -> Pose:
    """Every bone before its offset. This is `evaluate`, but for two things that Blender does its own way.

    A constraint knows no other frame, so twist stops at its limit instead of being bridged; and some bones are towed.
    """
    rig = plan.rig
    left_leg, right_leg, left_arm, right_arm = (replace(limb, twist_shares={}) for limb in rig.limbs)
    untwisted = replace(rig, legs=(left_leg, right_leg), arms=(left_arm, right_arm))
    rotations = {name: values for name, values in controls.rotations.items() if name != OFFSETS}
    pose = evaluate(untwisted, replace(controls, rotations=rotations), riders=True)
    for limb in rig.limbs:
        bones = limb.bones
        for main, twists, neighbour in (
            (bones.lower, bones.lower_twists, bones.end),
            (bones.upper, bones.upper_twists, rig.roles.base_of(bones)),
        ):
            axis = quat.rotate(rig.frames[main], Z)
            twist = quat.twist_angle(quat.relative(pose.turns[main], pose.turns[neighbour]), axis)
            for bone in limb.twist_shares.keys() & {main, *twists}:
                share = limb.twist_shares[bone] * np.clip(twist, -MOST_TWIST, MOST_TWIST)
                pose.turns[bone] = quat.multiply(pose.turns[bone], quat.about(axis, share))
                for rider in np.flatnonzero(rig.carriers == bone).tolist():
                    pose.attach(rider, bone)
    for bone, tug in plan.towed.items():
        pose.positions[bone] = rig.rest[bone] + pose.positions[tug] - rig.rest[tug]
    return pose
