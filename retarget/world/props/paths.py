"""Rigid things over a clip."""

from dataclasses import dataclass

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.transforms import composed
from ....geometry.vectors import Bools, Floats, Ints, Z, length
from ....rig_template.pose import Pose
from ....rig_template.rig import RigLimb
from ....torso_proxy.body import Body
from ....torso_proxy.segments import end_segment

GRIP_ALONG = 0.4  # of a hand's length: a handle lies just short of the knuckles
USUAL_HAND = 0.22  # body sizes, for a hand with no skin


@dataclass(frozen=True, eq=False)
class RigidPath:
    """Where something is and how it is turned, on F frames."""

    positions: Floats  # (F, 3)
    rotations: Floats  # (F, 4)

    def __getitem__(self, frames: slice | Ints) -> "RigidPath":
        return RigidPath(self.positions[frames], self.rotations[frames])

    def __matmul__(self, inner: "RigidPath") -> "RigidPath":
        """Of something that has the path `inner` in this one's space."""
        return RigidPath(self.carry(inner.positions), quat.multiply(self.rotations, inner.rotations))

    def carry(self, points: Floats) -> Floats:
        return self.positions + quat.rotate(self.rotations, points)

    def points(self, own: Floats) -> Floats:
        """(3, N, F) where it takes (N, 3) points."""
        return np.einsum("fab,nb->anf", quat.to_matrix(self.rotations), own) + self.positions.T[:, None]

    def bottom(self, own: Floats) -> Floats:
        """(F,) the height of the lowest of those."""
        return self.positions[:, 2] + np.einsum("fa,na->fn", quat.unrotate(self.rotations, Z), own).min(1)

    @property
    def inverse(self) -> "RigidPath":
        return RigidPath(-quat.unrotate(self.rotations, self.positions), quat.inverse(self.rotations))

    @property
    def matrices(self) -> Floats:
        return composed(self.positions, self.rotations, np.ones(3))

    def towards(self, other: "RigidPath", shares: Floats) -> "RigidPath":
        positions = self.positions + shares[:, None] * (other.positions - self.positions)
        return RigidPath(positions, quat.slerp(self.rotations, other.rotations, shares))

    def steps(self, lever: float) -> Floats:
        """(F - 1,) how far it goes from frame to frame, with its turning counted at the end of a lever."""
        turns = quat.angle(quat.relative(self.rotations[:-1], self.rotations[1:]))
        return length(np.diff(self.positions, axis=0)) + lever * turns


def last_or_first(flags: Bools) -> Ints:
    """(F,) the latest frame that has the flag, or else the first."""
    return np.flatnonzero(flags)[np.maximum(np.cumsum(flags) - 1, 0)]


def seconds_from(flags: Bools, fps: float) -> Floats:
    """(F,) to the nearest frame that has the flag."""
    if not flags.any():
        return np.full(len(flags), 1e9)
    frames = np.arange(len(flags))
    before, after = last_or_first(flags), frames[-1] - last_or_first(flags[::-1])[::-1]
    return np.minimum(np.abs(frames - before), np.abs(after - frames)) / fps


def hand_length(body: Body, arm: RigLimb) -> float:
    spheres = body.spheres.get(end_segment(arm))
    return spheres.extent if spheres else USUAL_HAND * body.rig.size


def palm_path(body: Body, pose: Pose, arm: RigLimb) -> RigidPath:
    """Of the skin that a handle lies on. X leaves the palm, and Z runs along the fingers."""
    frame, palm = pose.frame(arm.bones.end), -arm.joint_from_control * (1 - Z) + GRIP_ALONG * hand_length(body, arm) * Z
    return RigidPath(pose.positions[arm.bones.end] + quat.rotate(frame, palm), frame)
