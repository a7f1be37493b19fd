"""The props of the clips that an edit was made of: each goes where the edit has taken the hand that carries it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...character import Character, Clip, Motion
from ...character.props import WITHIN_GRASP, CarriedProp, Prop, hands_of, upper_arm_length
from ...character.roles.biped import find_roles
from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.transforms import composed
from ...geometry.vectors import Bools, Floats, Ints, length, ramp, unit
from ...retarget.world.props.grips import carried_frames, is_still
from ...retarget.world.props.paths import RigidPath, last_or_first
from ..result import Edit
from .properties import shares_of, values_on_frames

# In lengths of the upper arm, and in those a second.
NEAR_THE_HIPS = 2.0  # from the hips
FASTENED_SPEED, SLIPPING_SPEED = 0.02, 0.5
TAKING_OVER, TAKING_UP = 0.08, 0.25  # seconds: from another carrier, and from where it lay


def edited_props(character: Character, clips: Sequence[Clip], edit: Edit) -> tuple[CarriedProp, ...]:
    """The clips' and the edit's motions are in the world. Each prop is shown where the clip that counts most has it.

    What is skinned goes with its bones, and is left out.
    """
    by_name: dict[str, dict[int, Prop]] = {}
    for number, clip in enumerate(clips):
        for prop in (each for each in clip.props if not each.piece and np.isfinite(edit.sources[:, number]).any()):
            by_name.setdefault(prop.name, {})[number] = prop
    return tuple(_carried(character, clips, edit, props) for props in by_name.values())


def _carried(character: Character, clips: Sequence[Clip], edit: Edit, props: dict[int, Prop]) -> CarriedProp:
    count, shares, roles = len(edit.motion), shares_of(edit), find_roles(character)
    path, scales, total = RigidPath(np.zeros((count, 3)), quat.identity(count)), np.zeros((count, 3)), np.zeros(count)
    carriers = _Carriers(np.array([*hands_of(roles), roles.hips]), upper_arm_length(character, roles))
    for number, prop in props.items():
        for run in _passages(edit.sources[:, number], len(prop.scales)):
            at = edit.sources[run, number]
            source = clips[number].motion
            own = carriers.moved(_prop_at(prop, at), _motion_at(source, at), edit.motion[run], edit.opposites)
            total[run] += shares[run, number]
            mixed = path[run].towards(own, shares[run, number] / np.maximum(total[run], 1e-12))
            path.positions[run], path.rotations[run] = mixed.positions, mixed.rotations
            scales[run] += (shares[run].argmax(1) == number)[:, None] * values_on_frames(prop.scales, at)
    shown = scales.any(1) if scales.any() else np.ones(count, bool)
    in_hands = [_bone_path(edit.motion, hand).inverse @ path for hand in carriers.bones[:2]]
    strays = [length(np.ptp(each.positions[shown], axis=0)) / carriers.arm for each in in_hands]
    side = int(np.argmin(strays))
    in_bone = composed(in_hands[side].positions, quat.continuous(in_hands[side].rotations), scales)
    name = character.skeleton.names[carriers.bones[side]]
    return CarriedProp(next(iter(props.values())), name, in_bone, bool(strays[side] > WITHIN_GRASP), 0 in props)


def _passages(sources: Floats, count: int) -> Iterator[slice]:
    """The stretches of an edit over which a clip of so many frames plays on."""
    for run in curves.runs(np.isfinite(sources)):
        frames = values_on_frames(np.arange(count, dtype=float)[:, None], sources[run])[:, 0]
        starts = run.start + np.append(0, np.flatnonzero(np.diff(frames) < 0) + 1)
        yield from map(slice, starts, [*starts[1:], run.stop])


def _prop_at(prop: Prop, at: Floats) -> Prop:
    turns = unit(values_on_frames(quat.continuous(prop.rotations), at))
    return replace(prop, positions=values_on_frames(prop.positions, at), rotations=turns)


def _motion_at(motion: Motion, at: Floats) -> Motion:
    places, turns = (
        values_on_frames(each.reshape(len(motion), -1), at).reshape(len(at), *each.shape[1:])
        for each in (motion.positions, quat.continuous(motion.rotations))
    )
    return Motion(places, unit(turns), motion.fps)


def _bone_path(motion: Motion, bone: int) -> RigidPath:
    return RigidPath(motion.positions[:, bone], motion.rotations[:, bone])


class _Carriers:
    """The two hands, and the hips for what rides on the body."""

    def __init__(self, bones: Ints, arm: float) -> None:
        self.bones, self.arm = bones, arm

    def moved(self, prop: Prop, before: Motion, after: Motion, opposites: Ints | None) -> RigidPath:
        """While nothing carries it, it keeps the change that it was left with."""
        path, points, fps = RigidPath(prop.positions, prop.rotations), prop.points * prop.full_scale, after.fps
        speeds = self._speeds(path, points, before, fps)
        changes = [_bone_path(after, bone) @ _bone_path(before, bone).inverse for bone in self.bones]
        carried = carried_frames(np.isfinite(speeds).any(0), is_still(path, self.arm, fps))
        if opposites is not None and not self._stays_in_its_hand(speeds):
            reflection, shift = _reflection(before, after, opposites)
            path, images = _mirrored(path, points, reflection, shift), before.positions @ reflection.T + shift
            changes = [
                RigidPath(after.positions[:, opposites[bone]] - images[:, bone], quat.identity(len(after)))
                for bone in self.bones
            ]
        if not carried.any():
            return changes[-1][np.full(len(after), len(after) // 2)] @ path
        steadiest = speeds.argmin(0)[last_or_first(carried)]
        left, right, hips = curves.smooth(np.eye(3)[steadiest], TAKING_OVER, fps).T
        change = changes[0].towards(changes[1], right / np.maximum(left + right, 1e-12)).towards(changes[2], hips)
        return _taken_up(change[last_or_first(carried)], path, carried, fps)

    def _speeds(self, path: RigidPath, points: Floats, motion: Motion, fps: float) -> Floats:
        """(3, F) at which each moves against the prop; inf where it is too far away to carry that."""
        surface, speeds = KDTree(points), []
        for bone, reach in zip(self.bones, (WITHIN_GRASP, WITHIN_GRASP, NEAR_THE_HIPS), strict=True):
            seen = path.inverse @ _bone_path(motion, bone)
            speed = curves.smooth(curves.least_beside(seen.steps(self.arm / 4)), TAKING_OVER, fps) * fps / self.arm
            is_near = surface.query(seen.positions)[0] < reach * self.arm
            speeds.append(np.where(is_near & ((reach == WITHIN_GRASP) | (speed < SLIPPING_SPEED)), speed, np.inf))
        return np.array(speeds)

    def _stays_in_its_hand(self, speeds: Floats) -> bool:
        """One that a single hand never lets go of does so in a mirror, as a sword bone does."""
        first, second = speeds[np.argsort(speeds[:2].max(1))]
        return bool(first.max() < FASTENED_SPEED and (second < SLIPPING_SPEED).mean() < 0.5)


def _taken_up(change: RigidPath, path: RigidPath, carried: Bools, fps: float) -> RigidPath:
    """The changed path. What is picked up again comes to the hand from where it was left."""
    earlier, shares = np.arange(len(carried)), np.zeros(len(carried))
    for run in curves.runs(carried)[1:]:
        earlier[run], shares[run] = run.start - 1, ramp(np.arange(run.stop - run.start) / fps, TAKING_UP, 0)
    return (change @ path).towards(change[earlier] @ path, shares)


def _reflection(before: Motion, after: Motion, opposites: Ints) -> tuple[Floats, Floats]:
    """The (3, 3) matrix and the (3,) shift that take each joint to where its opposite is in the mirror image."""
    paired = np.flatnonzero(opposites >= 0)
    own, images = before.positions[:, paired].reshape(-1, 3), after.positions[:, opposites[paired]].reshape(-1, 3)
    left, _, right = np.linalg.svd((images - images.mean(0)).T @ (own - own.mean(0)))
    reflection = left * [1, 1, -np.linalg.det(left @ right)] @ right
    return reflection, images.mean(0) - reflection @ own.mean(0)


def _mirrored(path: RigidPath, points: Floats, reflection: Floats, shift: Floats) -> RigidPath:
    """A solid cannot be reflected, so it is also flipped across the plane about which it is most nearly symmetrical."""
    middle, surface = points.mean(0), KDTree(points)
    flips = [np.eye(3) - 2 * np.outer(axis, axis) for axis in (*np.eye(3), *np.linalg.eigh(np.cov(points.T))[1].T)]
    flip = min(flips, key=lambda each: surface.query((points[::10] - middle) @ each + middle)[0].mean())
    rotations = quat.from_matrix(reflection @ quat.to_matrix(path.rotations) @ flip)
    return RigidPath(path.carry(middle) @ reflection.T + shift - quat.rotate(rotations, middle), rotations)
