"""Clips for `mannequin(build)`. Each is a function of time, so every frame rate samples the same motion."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.optimize import brentq

from ..character.model import Motion
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z, length, ramp, reject, unit
from .body import t_pose_skin, torso_sections
from .bones import t_pose
from .builds import Build
from .conventions import SIDE_KEYS
from .gait import walk
from .posing import Puppet
from .stance import (
    RELAXED_CURL,
    STANDING_REACH,
    eased,
    hanging_angle,
    pitched,
    rolled_ankle,
    standing_height,
    times,
    vectors,
)

__all__ = ["clap", "hands_on_hips", "hang", "jump", "kneel", "push_up", "squat", "walk"]

GRAVITY = 9.81  # metres per second squared


def squat(build: Build, fps: float = 30) -> Motion:
    """3 s: down and up again on flat feet, with the arms forward for balance."""
    depth = eased(times(3, fps), {0.2: 0, 1.3: 1, 1.7: 1, 2.8: 0})
    pelvis = vectors(0, 0.2 * depth, -0.4 * depth**1.5) * build.leg_length + standing_height(build) * Z
    pose = _on_both_feet(build, pelvis, lean=0.6 * depth)
    return _with_free_arms(pose, forward=1.9 * depth).motion(fps)


def jump(build: Build, fps: float = 30) -> Motion:
    """2 s: a crouch, a leap straight up with the toes off the floor from 0.8 s to 1.25 s, and a soft landing."""
    time, leg, take_off, landing = times(2, fps), build.leg_length, 0.8, 1.25
    speed = GRAVITY * (landing - take_off) / 2
    heel_up, slack = 0.6, 0.07 * leg  # radians; metres that the legs still extend in the air
    leaving = rolled_ankle(build, heel_up)[2] - build.ankle_height - slack - 0.02 * leg
    when = [0, 0.1, 0.55, take_off, landing, 1.47, 1.95, 3]
    heights = [0, 0, -0.27 * leg, leaving, leaving, -0.22 * leg, 0, 0]
    rise = CubicHermiteSpline(when, heights, [0, 0, 0, speed, -speed, 0, 0, 0])(time)
    active = ramp(time, 0.5, 0.6) * ramp(time, 1.55, 1.45)
    flight = np.maximum(rise - leaving, 0) * ((time > take_off) & (time < landing))
    lift = flight - slack * np.tanh(flight / slack)
    crouch = ramp(rise, 0, -0.3 * leg)
    pitch = heel_up * active * ramp(rise, leaving - 0.17 * leg, leaving + 0.05 * leg)
    pelvis = vectors(0, 0.13 * leg * crouch - 0.04 * pitch, standing_height(build) + rise)
    pose = _on_both_feet(build, pelvis, 0.6 * crouch, pitch, lift)
    return _with_free_arms(pose, eased(time, {0.1: 0, 0.5: -0.6, 0.95: 2.0, 1.45: 0.9, 1.95: 0})).motion(fps)


def kneel(build: Build, fps: float = 30) -> Motion:
    """3 s: down over tucked toes until both knees rest on the floor, from 2 s on."""
    skin = t_pose_skin(build)
    knees = np.abs(skin.vertices[:, 2] - t_pose(build)["shin.L"].head[2]) < 0.25 * build.leg_length

    def knee_gap(shin_lean: float) -> float:
        return float(_kneeling(build, np.array([3.0]), shin_lean).deform(skin)[0, knees, 2].min())

    return _kneeling(build, times(3, fps), brentq(knee_gap, 1.0, 2.5, xtol=1e-9)).motion(fps)


def push_up(build: Build, fps: float = 30) -> Motion:
    """4 s: two push-ups, palms flat and toes on the floor throughout."""
    ankle, shoulder = rolled_ankle(build, 1.2), t_pose(build)["upper_arm.L"].head
    legs = STANDING_REACH * build.leg_length
    span = legs + shoulder[2] - build.hip_height
    _, _, centre, _, depth = torso_sections(build).T
    top = build.palm_depth + 0.95 * build.arm_length
    bottom = min(max(0.55 * top, 1.3 * (depth - centre).max() + 0.04), 0.9 * top)
    height = bottom + (top - bottom) * np.cos(np.pi * times(4, fps) / 2) ** 2
    body = pitched(np.arccos((height - ankle[2]) / span))
    pose = Puppet(build, ankle * (Y + Z) + quat.rotate(body, legs * Z), body)
    pose.bend_spine(body, quat.multiply(body, pitched(-0.3)))
    wrist = vectors(shoulder[0] + 0.12 * build.arm_length, pose.position("upper_arm.L")[0, 1] + 0.04, build.palm_depth)
    for side in SIDE_KEYS:
        pose.place_foot(side, ankle, pitched(1.2), quat.IDENTITY, -Z)
        pose.place_hand(side, wrist, _hand_turn(-Y, -Z), X + Y)
    return pose.motion(fps)


def hang(build: Build, fps: float = 30) -> Motion:
    """4 s: two swings under a bar that both hands grip, with the feet well off the floor."""
    angle = np.pi * times(4, fps)
    shoulder = t_pose(build)["upper_arm.L"].head
    drop = shoulder[2] - build.hip_height + 0.04 * build.shoulder_width + 0.97 * build.arm_length
    bar = (build.hip_height + drop + 0.4) * Z
    body, legs = pitched(0.16 * np.sin(angle)), pitched(0.35 * np.sin(angle - 0.5))
    pelvis = bar - quat.rotate(body, drop * Z)
    pose = Puppet(build, pelvis, body)
    ankle = pelvis + build.hip_width / 2 * X - quat.rotate(legs, 0.96 * build.leg_length * Z)
    foot = quat.multiply(legs, pitched(0.7))
    for side in SIDE_KEYS:
        pose.place_foot(side, ankle, foot, foot)
        pose.shrug(side, 0.25)
        pose.place_hand(side, bar + (shoulder[0] + 0.15 * build.arm_length) * X, _hand_turn(Z, -Y), X - 0.4 * Y)
        pose.curl_fingers(side, 1.0)
    return pose.motion(fps)


def clap(build: Build, fps: float = 30) -> Motion:
    """3 s: three claps in front of the chest. The palms touch from 0.4 s to 0.6 s of each second."""
    time = times(3, fps)
    apart = ramp(np.abs(time % 1 - 0.5), 0.1, 0.5)
    pose = _standing(build, time)
    _, _, centre, _, depth = torso_sections(build)[6]
    ahead, height = centre - depth - 0.28 * build.arm_length, pose.position("upper_arm.L")[:, 2]
    wrist = vectors(build.palm_depth + 0.3 * build.arm_length * apart, ahead, height - 0.22 * build.arm_length)
    hand = quat.multiply(quat.about(Z, 0.3 * apart), _hand_turn(0.7 * Z - Y, -X))
    for side in SIDE_KEYS:
        pose.place_hand(side, wrist, hand, 0.8 * X - Z)
        pose.curl_fingers(side, 0.15 * apart)
    return pose.motion(fps)


def hands_on_hips(build: Build, fps: float = 30) -> Motion:
    """3 s: the hands rise from the sides, and the palms rest on the hips from 1.5 s on."""
    time = times(3, fps)
    pose = _with_free_arms(_standing(build, time), np.zeros_like(time))
    outward = unit(X - 0.15 * Y + 0.12 * Z)
    hand = _hand_turn(-Y - 0.9 * Z, -outward)
    wrist = _wrist_resting_on_hip(build, outward, hand)
    share = ramp(time, 0.3, 1.5)
    arc = 0.07 * np.sin(np.pi * share)[:, None] * X
    path = pose.position("hand.L") + share[:, None] * (wrist - pose.position("hand.L")) + arc
    turn = quat.slerp(pose.turn("hand.L"), hand, share)
    for side in SIDE_KEYS:
        pose.place_hand(side, path, turn, Y + 1.5 * share[:, None] * X)
        pose.curl_fingers(side, RELAXED_CURL * (1 - share))
    return pose.motion(fps)


def _hand_turn(fingers: Floats, palm: Floats) -> Floats:
    """The turn that points the left hand's fingers and its palm these ways."""
    return quat.from_axes(fingers, -palm)


def _on_both_feet(
    build: Build, pelvis: Floats, lean: Floats, pitch: Floats | float = 0.0, lift: Floats | float = 0.0
) -> Puppet:
    pose = Puppet(build, pelvis, pitched(0.7 * lean))
    pose.bend_spine(pitched(lean), pitched(0.3 * lean))
    ankle = rolled_ankle(build, pitch) + vectors(0, 0, lift)
    toe = pitched(pitch * ramp(lift, 0, 0.5 * build.foot_size))
    for side in SIDE_KEYS:
        pose.place_foot(side, ankle, pitched(pitch), toe, -Y - 0.3 * Z)
    return pose


def _standing(build: Build, time: Floats) -> Puppet:
    still = np.zeros_like(time)
    return _on_both_feet(build, vectors(still, 0, standing_height(build)), still)


def _with_free_arms(pose: Puppet, forward: Floats) -> Puppet:
    for side in SIDE_KEYS:
        pose.swing_arm(side, hanging_angle(pose.build), forward, 0.25)
        pose.curl_fingers(side, RELAXED_CURL)
    return pose


def _kneeling(build: Build, time: Floats, shin_lean: float) -> Puppet:
    """`shin_lean` is the shins' last angle from the vertical, in radians."""
    soft, half = np.arccos(STANDING_REACH), build.leg_length / 2
    shin = eased(time, {0.2: soft, 1.1: 0.5 * shin_lean, 2: shin_lean})
    thigh = eased(time, {0.2: -soft, 1.2: -1.0, 2: -0.2})
    pitch = eased(time, {0.6: 0, 1.2: 0.5, 2: 1.25})
    pelvis = rolled_ankle(build, pitch) * (Y + Z) + quat.rotate(pitched(shin), half * Z)
    pelvis = pelvis + quat.rotate(pitched(thigh), half * Z)
    lean = eased(time, {0.2: 0, 1.2: 0.35, 2: 0.05})
    return _with_free_arms(_on_both_feet(build, pelvis, lean, pitch), 1.8 * lean)


def _wrist_resting_on_hip(build: Build, outward: Floats, hand: Floats) -> Floats:
    """The standing left wrist whose palm, moving against `outward`, has just met the skin of the pelvis."""
    skin = t_pose_skin(build)
    vertices = _standing(build, np.zeros(1)).deform(skin)[0]
    to_palm = quat.rotate(hand, 0.3 * build.hand_size * X)
    crest = torso_sections(build)[3, 3] * X + (standing_height(build) + 0.15 * build.torso_length) * Z
    under_hand = vertices[length(reject(vertices - crest, outward)) < 0.6 * build.hand_size]
    touch = under_hand[(under_hand @ outward).argmax()]
    return touch + build.palm_depth * outward - to_palm
