"""A clip's travel and heading, moved to a root bone or to the object, or taken away."""

from dataclasses import dataclass

import numpy as np

from ..character import Motion, RetargetError
from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.vectors import Bools, Floats, X, Z, arctangent, length, ramp
from ..rig_template.pose import Pose, pose_of
from ..rig_template.rig import Rig
from .keyed_bones import changed_bones
from .timeline.loops import LEAST_TRAVEL, find_loop
from .timeline.shots import find_shots

ROOT_MODES = ("bone", "object", "in_place")
LEVEL = np.array([1.0, 1.0, 0.0])
UPRIGHT = np.radians([135, 95])  # of tilt: from where the hips' twist tells nothing, to where it is the heading
BRIDGING = 0.02  # seconds
STEADYING = 0.35  # seconds: sway that is quicker than this stays in the hips
STANDING_SPEED = (0.3, 0.15)  # body sizes a second
AT_HOME = (0.5, np.radians(60))  # body sizes and radians: a clip that starts this near its rest pose was made there
RIGID = 1e-4  # leg lengths or radians


@dataclass(frozen=True, eq=False)
class Rooted:
    motion: Motion
    travel: Floats | None  # (F, 4, 4) world transforms that carry the object, and with it the motion
    moved: Bools  # (J,) the bones that need keys for it


def heading_of(hips: Floats, fps: float) -> Floats:
    """(F,) radians about Z that the hips' (F, 4) frame has turned, without wrapping.

    It is their twist about the vertical, which a flip or a cartwheel leaves alone. Upside down there is no such thing,
    so the heading runs evenly from before to after.
    """
    trust = ramp(np.arccos(np.clip(quat.rotate(hips, Z)[:, 2], -1, 1)), *UPRIGHT)
    known = np.flatnonzero(trust > 0.05)
    if not len(known):
        left = quat.rotate(hips, X)
        return np.unwrap(arctangent(left[:, 1], left[:, 0]))
    twist = np.interp(np.arange(len(hips)), known, np.unwrap(quat.twist_angle(hips[known], Z)))
    return curves.fit_curve(twist, trust**2 / (1 - trust + 1e-6), 0.0, BRIDGING**2, fps)


def steadied(values: Floats, seconds: float, fps: float, cyclic: bool = False) -> Floats:
    """A blur that keeps the first value, and the change from there to the last. If `cyclic`, the last is the first."""
    trend = np.linspace(values[0], values[-1], len(values))
    if len(values) < 3:
        return trend
    pad = [(int(3 * seconds * fps) + 2,) * 2] + [(0, 0)] * (values.ndim - 1)
    sway = values - trend
    padded = np.pad(sway[:-1], pad, "wrap") if cyclic else np.pad(sway, pad, "reflect", reflect_type="odd")
    return trend + curves.smooth(padded, seconds, fps)[pad[0][0] :][: len(values)]


def root_bone(rig: Rig) -> int:
    """The topmost bone above the hips; -1 if there is none."""
    parents, bone = rig.character.skeleton.parents, rig.roles.hips
    while parents[bone] >= 0:
        bone = int(parents[bone])
    return bone if rig.carriers[bone] < 0 else -1


def check_root_mode(mode: str) -> None:
    if mode not in ROOT_MODES:
        raise RetargetError(f"'{mode}' is no place for the travel: pick one of {', '.join(ROOT_MODES)}.")


def move_root(rig: Rig, motion: Motion, mode: str) -> Rooted:
    """With "bone" and "object" the body moves through the world just as it did."""
    check_root_mode(mode)
    if mode == "bone" and root_bone(rig) < 0:
        raise RetargetError(
            f"'{rig.character.name}' has no bone above its hips: add one as their parent, or move the travel to the "
            "object."
        )
    pose, bone = pose_of(rig, motion), root_bone(rig)
    places, headings = _keyed_path(pose, bone) or _path(pose, motion.fps)
    turn = quat.about(Z, headings)
    shift = rig.root.to_world(places) - quat.rotate(turn, rig.root.position)

    skeleton, riding = rig.character.skeleton, _riding(pose, bone)
    positions, rotations = motion.positions.copy(), motion.rotations.copy()
    positions[:, riding] = quat.rotate(turn[:, None], skeleton.positions[riding]) + shift[:, None]
    rotations[:, riding] = quat.multiply(turn[:, None], skeleton.rotations[riding])
    if mode != "bone":
        positions = quat.unrotate(turn[:, None], positions - shift[:, None])
        rotations = quat.relative(turn[:, None], rotations)
    rooted = Motion(positions, rotations, motion.fps)
    travel = np.tile(np.eye(4), (len(motion), 1, 1))
    travel[:, :3, :3], travel[:, :3, 3] = quat.to_matrix(turn), shift
    moved = changed_bones(rooted, motion, skeleton.parents, rig.root.scale)
    return Rooted(rooted, travel if mode == "object" else None, moved)


def _keyed_path(pose: Pose, bone: int) -> tuple[Floats, Floats] | None:
    """A root that already travels upright along the floor was animated to, and is kept."""
    if bone < 0:
        return None
    places, turns = pose.carry(bone, np.zeros(3)), pose.turns[bone]
    upright = length(quat.rotate(turns, Z) - Z).max() < 10 * RIGID
    on_the_floor = abs(pose.rig.rest[bone, 2]) < AT_HOME[0] / 2 or np.ptp(places[:, 2]) < RIGID
    moves = max(np.ptp(places, axis=0).max(), quat.angle(quat.relative(turns[0], turns)).max()) > 100 * RIGID
    return (places, np.unwrap(quat.twist_angle(turns, Z))) if upright and on_the_floor and moves else None


def _path(pose: Pose, fps: float) -> tuple[Floats, Floats]:
    """(F, 3) places on the floor, and (F,) headings. From a start near the rest pose, they start at nothing."""
    shots = find_shots(pose)
    paths = [_shot_path(pose[shot], fps) for shot in shots]
    path = np.concatenate(paths)
    places, headings = path * LEVEL, np.unwrap(path[:, 2])
    start = max(shots, key=lambda shot: shot.stop - shot.start).start
    headings -= 2 * np.pi * np.round(headings[start] / (2 * np.pi))
    if length(places[start]) < AT_HOME[0] * pose.rig.size:
        headings = headings - headings[start] * (abs(headings[start]) < AT_HOME[1])
        places = places - quat.rotate(quat.about(Z, headings - headings[start]), places[start])
    return places, headings


def _shot_path(pose: Pose, fps: float) -> Floats:
    """(F, 3) x, y and heading under the hips, without their sway. It rests while both feet do."""
    rig, loop, count = pose.rig, find_loop(pose, fps), len(pose)
    pose = loop.unroll(pose)[loop.lead : loop.lead + loop.period + 1] if loop else pose
    hips = rig.roles.hips
    path = np.column_stack([pose.carry(hips, rig.hips_pivot)[:, :2], heading_of(pose.frame(hips), fps)])
    path = steadied(path, STEADYING, fps, cyclic=loop is not None)
    if len(path) < 3:
        return path
    if loop and np.ptp(path, axis=0).max() < LEAST_TRAVEL * rig.size:  # it is on the spot already
        return np.tile(path.mean(0), (count, 1))
    feet = np.stack([pose.positions[(*leg.bones.toes, leg.bones.end)[0]] for leg in rig.legs], 1) * LEVEL
    speed = length(curves.smooth(np.diff(feet, axis=0), 0.05, fps)).max(1) * fps / rig.size
    moving = curves.smooth(curves.widen(1 - ramp(speed, *STANDING_SPEED), STEADYING, fps), STEADYING / 2, fps)
    steps = np.diff(path, axis=0)
    held = steps * moving[:, None]
    # What the hips moved while the feet stood is caught up with when they step again.
    weights = np.append(moving, moving[-1]) + 1e-6
    rested = curves.fit_curve(path, weights, held, STEADYING**2 + 1e4 * (1 - moving) ** 8, fps)
    if loop and moving.any():
        share = np.append(0, np.cumsum(moving)) / moving.sum()
        rested = rested + share[:, None] * (steps.sum(0) - (rested[-1] - rested[0]))
    return rested[:count]


def _riding(pose: Pose, root: int) -> Bools:
    """(J,) the root, and the bones that are no part of the body and rest on it, or in the world."""
    rig = pose.rig
    parents = rig.character.skeleton.parents
    riding = np.zeros(len(parents), bool)
    for bone in np.flatnonzero(rig.carriers[: len(parents)] < 0).tolist():
        parent = int(parents[bone])
        place, turn = (
            (pose.carry(parent, rig.rest[bone]), pose.turns[parent]) if parent >= 0 else (rig.rest[bone], quat.IDENTITY)
        )
        strays = length(pose.positions[bone] - place) + quat.angle(quat.relative(turn, pose.turns[bone]))
        riding[bone] = bone == root or (strays.max() < RIGID and (parent < 0 or riding[parent]))
    return riding
