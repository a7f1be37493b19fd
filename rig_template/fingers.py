"""A finger's control, to and from the frames of its phalanges as seen from the hand."""

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Y
from .controls import Controls, detail_of


def phalanx_frames(controls: Controls, name: str) -> list[Floats]:
    """(F, 4) for each phalanx."""
    joints = quat.multiply(quat.about(Y, controls.scalars[name])[:, None], controls.rotations[detail_of(name)])
    frames = [controls.rotations[name]]
    for i in range(joints.shape[1]):
        frames.append(quat.multiply(frames[-1], joints[:, i]))
    return frames


def finger_control(name: str, frames: list[Floats]) -> Controls:
    """The first joint is matched, then the direction of the last; an uneven middle joint is detail."""
    stacked = np.stack(frames, 1)
    joints = quat.relative(stacked[:, :-1], stacked[:, 1:])
    curl = quat.twist_angle(joints, Y).sum(1) / max(1, len(frames) - 1)
    detail = quat.relative(quat.about(Y, curl)[:, None], joints)
    return Controls({}, {name: frames[0], detail_of(name): detail}, {name: curl})
