"""What the floor tells of depth, which one camera hardly shows: feet that stand still, and stay on top of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Ints, Z, cross, length, ramp, unit
from ..camera import Camera
from ..panning import turn_between
from .model.equations import PosedPuppet
from .model.puppet import PuppetPose, SkinnedPuppet

# In the body's size:
NEAR_THE_GROUND = 0.06  # a foot that is higher is not planted, and one that is lower is on some other floor
PLANTED_SPEEDS = (0.2, 0.08)  # a second, across the picture: from where a foot starts to count as still, to where it is
PLANTED_SLIP = 0.015  # a second
FLOOR_GIVE = 0.002
FOOT_CLEARANCE = 0.02  # a foot that is so high counts a third, while the floor is looked for
# How far a floor may be from square to the body, away from the camera and across the picture; and those that are tried.
LIKELY_SLOPES = np.radians([20, 8])
FLOOR_PITCHES, FLOOR_ROLLS = np.radians(np.arange(-20, 20.1, 0.5)), np.radians(np.arange(-6, 6.1, 0.5))
WIDEST_SWAY = np.radians(30)  # a trunk that turns farther from how it began is not just swaying
SELDOM_TOUCHING = 0.5  # parts on an average frame: a body in the air says nothing of the floor
FLOOR_FRAMES = 120  # that are looked at


@dataclass(frozen=True, eq=False)
class GroundPlane:
    point: Floats
    normal: Floats

    def heights(self, points: Floats) -> Floats:
        return np.asarray((points - self.point).dot(self.normal))


@dataclass(frozen=True, eq=False)
class FootResiduals:
    """Residuals that are linear in the steps of one frame and of the next."""

    slopes: Floats  # (N, 2P)
    residuals: Floats  # (N,)


def level_ground(puppet: SkinnedPuppet) -> GroundPlane:
    """Under the start pose."""
    return GroundPlane(np.append(puppet.linkage.pivots[0, :2], _lowest(puppet.vertices(puppet.unmoved))), Z)


def usual_turn(puppet: SkinnedPuppet, poses: PuppetPose) -> Floats:
    """(4,) of the trunk, which sways about it in a stride. One frame would be off by as much as it sways.

    It is no turn at all if the trunk turns away for good.
    """
    in_limbs = puppet.influences[:, [limb[0] for limb in puppet.linkage.limbs]].sum(1, keepdims=True)
    weights = np.maximum(1 - puppet.scattered.among(in_limbs), 1e-3)
    before = puppet.scattered.among(puppet.vertices(puppet.unmoved))
    before = weights * (before - np.average(before, 0, weights[:, 0]))
    turns = quat.continuous(
        quat.from_matrix(
            np.array([turn_between(before, puppet.scattered.among(each)) for each in _skins(puppet, poses)])
        )
    )
    usual = unit(turns.mean(0))
    return usual if quat.angle(quat.relative(usual, turns)).max() < WIDEST_SWAY else quat.IDENTITY


def find_ground(puppet: SkinnedPuppet, poses: PuppetPose, camera: Camera, usual: Floats) -> GroundPlane:
    """For a fitted camera: the floor that the limbs touch most, of those about square to the body's `usual` turn."""
    right, up = camera.camera_from_world[0], quat.rotate(usual, Z)
    up = unit(up - up.dot(right) * right)  # the horizon is about level
    slopes = np.stack(np.meshgrid(FLOOR_PITCHES, FLOOR_ROLLS), -1).reshape(-1, 2)
    normals = unit(up + np.tan(slopes) @ [cross(up, right), right])
    parts, lows = [*_limb_vertices(puppet), slice(None)], []
    for vertices in _skins(puppet, poses):
        lows.append([vertices[own][vertices[own].dot(up).argmin()] for own in parts])
    heights = np.array(lows) @ normals.T
    floors = np.percentile(heights.min(1), 20, axis=0)
    touching = np.exp(-(((heights - floors) / (FOOT_CLEARANCE * puppet.linkage.size)) ** 2)).sum(1).mean(0)
    best = np.argmax(np.log(np.maximum(touching, SELDOM_TOUCHING)) - ((slopes / LIKELY_SLOPES) ** 2).sum(1) / 2)
    hips, lowest = puppet.linkage.pivots[0] + poses.shift[0], heights[..., best].min()
    floor = (
        floors[best] if floors[best] - lowest < NEAR_THE_GROUND * puppet.linkage.size else lowest
    )  # as at a take-off
    return GroundPlane(hips + (floor - hips.dot(normals[best])) * normals[best], normals[best])


def _skins(puppet: SkinnedPuppet, poses: PuppetPose) -> Iterator[Floats]:
    """The vertices on frames from all through the clip."""
    count = len(poses.shift)
    return (puppet.vertices(poses[frame]) for frame in range(0, count, count // FLOOR_FRAMES + 1))


def _limb_vertices(puppet: SkinnedPuppet) -> list[Ints]:
    return [own for limb in puppet.linkage.limbs if len(own := np.flatnonzero(puppet.influences[:, limb[0]] > 0.5))]


def _lowest(vertices: Floats) -> float:
    return float(vertices[:, 2].min())


def footings(
    puppet: SkinnedPuppet, about: PuppetPose, smooth: PuppetPose, camera: Camera, ground: GroundPlane, times: Floats
) -> list[FootResiduals]:
    """Judged on the `smooth` poses, and linear in the steps from the poses `about`. Each limb has its lowest point."""
    size, found = puppet.linkage.size, []
    parts = _limb_vertices(puppet)
    steps, following = smooth.since(about), PosedPuppet(puppet, smooth[0])
    for frame, seconds in enumerate(np.diff(times) if parts else ()):
        both = now, following = following, PosedPuppet(puppet, smooth[frame + 1])
        heights = ground.heights((now.vertices + following.vertices) / 2)
        soles = np.array([own[heights[own].argmin()] for own in parts])
        soles = soles[np.abs(heights[soles]) < NEAR_THE_GROUND * size]
        before, after = (each.vertices[soles] for each in both)
        across = length(camera.project(after) - camera.project(before)) * camera.to_camera(before)[:, 2] / camera.focal
        still = ramp(across / (seconds * size), *PLANTED_SPEEDS) / (PLANTED_SLIP * size * seconds)
        sunk = (heights[soles] < 0) / (2 * FLOOR_GIVE * size)
        ways = np.concatenate([still[:, None, None] * np.eye(3), sunk[:, None, None] * ground.normal], 1)
        signs = np.tile([[-1, -1, -1, 1], [1, 1, 1, 1]], len(soles))
        rows = soles.repeat(4)
        slopes = np.hstack(
            [
                each.slopes(each.vertices[rows], puppet.influences[rows], ways.reshape(-1, 3) * sign[:, None])
                for each, sign in zip(both, signs, strict=True)
            ]
        )
        residuals = np.column_stack([still[:, None] * (after - before), 2 * sunk * heights[soles]]).ravel()
        found.append(FootResiduals(slopes, residuals - slopes.dot(steps[frame : frame + 2].ravel())))
    return found


def levelled(
    puppet: SkinnedPuppet, poses: PuppetPose, camera: Camera, ground: GroundPlane, usual: Floats
) -> tuple[PuppetPose, Camera]:
    """The same pictures, in a world whose floor is level. The body starts where it stands, facing its own way."""
    turn, pivot, origin = quat.between(ground.normal, Z), puppet.linkage.pivots[0], level_ground(puppet).point
    turn = quat.multiply(quat.about(Z, -quat.twist_angle(quat.multiply(turn, usual), Z)), turn)
    shift, position = (
        origin + quat.rotate(turn, each - ground.point) for each in (pivot + poses.shift, camera.position)
    )
    turns = np.concatenate([quat.multiply(turn, poses.turns[:, :1]), poses.turns[:, 1:]], 1)
    axes = quat.rotate(turn, camera.camera_from_world)
    return PuppetPose(shift - pivot, turns), replace(camera, camera_from_world=axes, position=position)
