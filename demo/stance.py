"""What the clips have in common: time, standing, feet that roll, arms that hang."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z
from .body import torso_sections
from .bones import t_pose
from .builds import Build

RELAXED_CURL = 0.3  # radians at each finger joint
STANDING_REACH = 0.993  # of the leg's length: knees soft by 14 degrees, clear of the snap at full stretch


def times(seconds: float, fps: float) -> Floats:
    return np.arange(round(seconds * fps) + 1) / fps


def eased(at: Floats, keys: dict[float, float]) -> Floats:
    """A smooth curve through {time: value} that never overshoots, and starts and ends at rest."""
    when, values = list(keys), list(keys.values())
    curve = PchipInterpolator([when[0] - 1, *when, when[-1] + 1], [values[0], *values, values[-1]])
    return np.asarray(curve(np.clip(at, when[0], when[-1])))


def vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), -1).astype(float)


def pitched(angle: ArrayLike) -> Floats:
    """A turn that leans the body forward, or lifts a heel."""
    return quat.about(X, angle)


def rolled_ankle(build: Build, pitch: ArrayLike, on_heel: ArrayLike = 0.0) -> Floats:
    """The left ankle, with the foot pitched about its toe joint (`on_heel` 0) or the rear edge of its sole (1)."""
    bones = t_pose(build)
    ankle, ball = bones["foot.L"].head, bones["toe.L"].head
    heel = ankle - build.ankle_height * Z + build.heel_length * Y
    pivot = ball + np.asarray(on_heel)[..., None] * (heel - ball)
    return pivot + quat.rotate(pitched(pitch), ankle - pivot)


def standing_height(build: Build) -> float:
    """Of the hip joints."""
    return build.ankle_height + STANDING_REACH * build.leg_length


def hanging_angle(build: Build) -> float:
    """Radians that an arm can drop from the T pose and still clear the waist and the hips."""
    shoulder = t_pose(build)["upper_arm.L"].head
    height, _, _, half_width, _ = torso_sections(build)[2:5].T
    outward = half_width + 0.045 * build.girth * build.thighs + 0.03 - shoulder[0]
    return float(np.arctan2(shoulder[2] - height, outward).min(initial=np.radians(83)))
