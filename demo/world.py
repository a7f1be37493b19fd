"""A world for the mannequins: stairs, a chair, and a clip that sits down on it."""

from dataclasses import replace

import numpy as np

from ..character.model import Motion
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z, ramp
from ..retarget import WorldMesh
from .body import t_pose_skin
from .bones import t_pose
from .builds import AVERAGE, Build
from .conventions import SIDE_KEYS
from .posing import Puppet
from .stance import RELAXED_CURL, hanging_angle, pitched, rolled_ankle, standing_height, times, vectors

Block = tuple[tuple[float, float], tuple[float, float], tuple[float, float]]  # from and to, along X, Y and Z
BLOCK_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def sized(name: str, factor: float, **more: float) -> Build:
    """The average build, so many times as large."""
    lengths = {key: factor * value for key, value in vars(AVERAGE).items() if key.endswith(("length", "size", "width"))}
    return replace(AVERAGE, name=name, **lengths | {"girth": factor} | more)  # type: ignore[arg-type]


CHILD, GIANT = sized("Child", 0.6, head_size=0.19), sized("Giant", 1.45)


def blocks(name: str, each: list[Block]) -> WorldMesh:
    vertices = np.array([(x, y, z) for xs, ys, zs in each for x in xs for y in ys for z in zs], float)
    triangles = np.concatenate([BLOCK_FACES[:, [0, 1, 2]], BLOCK_FACES[:, [0, 2, 3]]])
    return WorldMesh(name, vertices, np.concatenate([triangles + 8 * i for i in range(len(each))]))


def stairs(
    run: float = 0.33, rise: float = 0.15, count: int = 12, start: float = 0.6, landing: float = 1.5
) -> WorldMesh:
    """Along -Y from a landing under the origin. They go down if the `rise` is negative."""
    across, bottom = (-0.45, 0.45), min(count * rise, 0) - 0.02
    edges = [1.0, *(-start - run * np.arange(count)), -start - run * count - landing]
    return blocks("Stairs", [(across, (edges[i + 1], edges[i]), (bottom, i * rise)) for i in range(count + 1)])


def chair(height: float = 0.45, front: float = 0.15, x: float = 0.0) -> WorldMesh:
    """It faces -Y, with its front edge at Y = `front`."""
    left, right, back = x - 0.25, x + 0.25, front + 0.44
    legs: list[Block] = [
        ((side, side + 0.04), (along, along + 0.04), (0, height - 0.04))
        for side in (left, right - 0.04)
        for along in (front, back)
    ]
    seat = (left, right), (front, back + 0.04), (height - 0.04, height)
    return blocks("Chair", [seat, ((left, right), (back, back + 0.04), (height, height + 0.42)), *legs])


def sit(build: Build, fps: float = 30) -> Motion:
    """2.5 s: down onto something at the height of the knees. From 1.4 s on it sits, with its palms on its lap."""
    time, half = times(2.5, fps), build.leg_length / 2
    down, ankle = ramp(time, 0.15, 1.3), rolled_ankle(build, 0.0)
    seated = build.ankle_height + half
    pelvis = vectors(
        0, half * (1 - (1 - down) ** 1.6), standing_height(build) + down**1.3 * (seated - standing_height(build))
    )
    lean = 0.65 * np.sin(np.pi * ramp(time, 0.1, 1.5)) + 0.06 * down
    pose = Puppet(build, pelvis, pitched(0.7 * lean))
    pose.bend_spine(pitched(lean), pitched(0.3 * lean))
    for side in SIDE_KEYS:
        pose.place_foot(side, ankle, quat.IDENTITY, quat.IDENTITY, Z - Y)
        pose.swing_arm(side, hanging_angle(build), 1.2 * lean, 0.25 + lean)

    lap = pelvis[-1] + build.hip_width / 2 * X - 0.6 * half * Y
    skin = pose.deform(t_pose_skin(build))[-1]
    on_thigh = (np.abs(skin - lap) < [0.15 * half, 0.15 * half, 0.26 * half]).all(1)
    wrist = vectors(lap[0] + 0.1 * half, lap[1] + 0.35 * build.hand_size, skin[on_thigh, 2].max() + build.palm_depth)
    share = ramp(time, 0.8, 1.4)
    path = pose.position("hand.L") + share[:, None] * (wrist - pose.position("hand.L"))
    path += 0.25 * half * np.sin(np.pi * share)[:, None] * Z
    turn = quat.slerp(pose.turn("hand.L"), quat.from_axes(-Y - 0.2 * X, Z), share)
    for side in SIDE_KEYS:
        pose.place_hand(side, path, turn, Y + 0.5 * X)
        pose.curl_fingers(side, RELAXED_CURL * (1 - share))
    return pose.motion(fps)


def crawl(build: Build, fps: float = 30, cycles: int = 3) -> Motion:
    """On hands and knees along -Y, with 1.2 s to a cycle. Each hand moves with the opposite knee."""
    phase, half, bones = times(1.2 * cycles, fps) / 1.2, build.leg_length / 2, t_pose(build)
    stride, stance, shoulder = 0.9 * half, 0.65, bones["upper_arm.L"].head
    knee_height, trunk = 0.06 * build.girth, shoulder[2] - build.hip_height
    pelvis = vectors(0, -stride * phase, knee_height + 0.96 * half)
    body = pitched(np.arccos((build.palm_depth + 0.92 * build.arm_length - pelvis[0, 2]) / trunk))
    pose = Puppet(build, pelvis, body)
    pose.bend_spine(body, quat.multiply(body, pitched(-0.6)))

    def step(offset: float) -> tuple[Floats, Floats]:
        """How far ahead of its root a hand or a knee is, and from 0 to 1 how high."""
        own = (phase + offset) % 1
        swing = ramp(own, stance, 1)
        return stride * (swing - own + stance / 2), np.sin(np.pi * swing)

    for side, offset in zip(SIDE_KEYS, (0.1, 0.6), strict=True):
        ahead, lift = step(offset)
        knee = vectors(build.hip_width / 2, pelvis[:, 1] - ahead, knee_height)
        ankle = knee + half * vectors(0, 0.99, 0.1 + 0.25 * lift)
        pose.place_foot(side, ankle, pitched(2.7), pitched(2.7), -Y - Z)
        ahead, lift = step(offset + 0.5)
        wrist = vectors(shoulder[0], pose.position("upper_arm.L")[:, 1] - ahead, build.palm_depth + 0.15 * half * lift)
        pose.place_hand(side, wrist, quat.from_axes(-Y, Z), Y + 0.3 * X)
    return pose.motion(fps)
