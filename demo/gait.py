"""A walk. A phase counts cycles from the left heel's strike; the right side runs half a cycle behind."""

import numpy as np

from ..character.model import Motion
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z, ramp
from .builds import Build
from .posing import Puppet
from .stance import RELAXED_CURL, eased, hanging_angle, pitched, rolled_ankle, times, vectors

CYCLE_SECONDS = 1.0  # whole, so that the loop closes at any whole frame rate
FOOT_FLAT, HEEL_OFF, TOE_OFF = 0.12, 0.34, 0.60  # phases
STRIDE = 1.45  # leg lengths for each cycle
STRIKE_AHEAD = 0.245  # of a stride, from the pelvis to the spot where the ankle will stand
LONGEST_REACH = 0.997  # of the leg's length
STRIKE_PITCH, PUSH_PITCH = np.radians(-20), np.radians(58)


def walk(build: Build, fps: float = 30, cycles: int = 3, on_the_spot: bool = False) -> Motion:
    """Along -Y from the left heel's strike. `on_the_spot` takes the travel away, as a treadmill does."""
    phase = times(cycles * CYCLE_SECONDS, fps) / CYCLE_SECONDS
    travel = (0 if on_the_spot else -STRIDE * build.leg_length) * phase[:, None] * Y
    pelvis, turn = _pelvis(build, phase)
    pose = Puppet(build, travel + pelvis + _pelvis_height(build, phase)[:, None] * Z, turn)
    swing = np.cos(2 * np.pi * phase)
    pose.bend_spine(quat.multiply(quat.about(Z, 0.08 * swing), pitched(0.05)), pitched(0.02))
    for side, own_phase in (("L", phase), ("R", phase + 0.5)):
        ankle, foot, toe = _foot(build, np.mod(own_phase, 1.0))
        pose.place_foot(side, travel + ankle, foot, toe)
        forward, lagging = (-np.cos(2 * np.pi * (own_phase - lag)) for lag in (0.02, 0.08))
        pose.swing_arm(side, hanging_angle(build), 0.3 * forward - 0.08, 0.38 + 0.18 * lagging)
        pose.curl_fingers(side, RELAXED_CURL)
    return pose.motion(fps)


def _pelvis(build: Build, phase: Floats) -> tuple[Floats, Floats]:
    """Its sway over the standing foot, and its turn: into the step, and down on the swinging side."""
    angle = 2 * np.pi * phase
    turn = quat.multiply(quat.about(Z, -0.09 * np.cos(angle)), quat.about(Y, -0.04 * np.sin(angle + 0.5)))
    return 0.11 * build.hip_width * np.sin(angle - 0.2)[:, None] * X, turn


def _pelvis_height(build: Build, phase: Floats) -> Floats:
    """One smooth rise and fall for each step, as high as the legs allow."""
    samples = np.arange(200) / 200
    pelvis, turn = _pelvis(build, samples)
    x, y, z = (_foot(build, samples)[0] - pelvis - quat.rotate(turn, build.hip_width / 2 * X)).T
    ceiling = z + np.sqrt((LONGEST_REACH * build.leg_length) ** 2 - x**2 - y**2)
    ceiling = np.minimum(ceiling, np.roll(ceiling, len(samples) // 2))

    def wave(at: Floats) -> Floats:
        return np.stack([np.cos(4 * np.pi * at), np.sin(4 * np.pi * at)], -1)

    amplitudes = 2 * ceiling @ wave(samples) / len(samples)
    return wave(phase) @ amplitudes + (ceiling - wave(samples) @ amplitudes).min()


def _foot(build: Build, phase: Floats) -> tuple[Floats, Floats, Floats]:
    """The left ankle less the body's travel, and the turns of foot and toe, for phases from 0 to 1."""
    keys = {0: STRIKE_PITCH, FOOT_FLAT: 0, HEEL_OFF: 0, 0.48: 0.24 * PUSH_PITCH, 0.67: PUSH_PITCH, 0.86: 0.05}
    pitch = eased(phase, keys | {1: STRIKE_PITCH})
    swing = np.clip((phase - TOE_OFF) / (1 - TOE_OFF), 0, 1)
    on_heel = np.where(phase < HEEL_OFF, 1, ramp(swing, 0.4, 0.95))
    ahead = STRIDE * build.leg_length * (STRIKE_AHEAD - phase + ramp(swing, 0, 1))
    lift = build.foot_size * eased(swing, {0: 0, 0.3: 0.2, 0.7: 0.1, 1: 0})
    # The toes lie flat while the heel is up, and straighten once they have left the floor.
    toe = pitch * np.where(phase < HEEL_OFF, 1, ramp(swing, 0, 0.5))
    ankle = rolled_ankle(build, pitch, on_heel) + vectors(-0.06 * build.hip_width, -ahead, lift)
    return ankle, pitched(pitch), pitched(toe)
