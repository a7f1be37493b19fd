"""A character's motion as the channels of its live rig, and what Blender will make of those channels."""

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.sparse_curves import Track
from ...geometry.vectors import Floats, Ints, Z, length, unit
from ...inversion.rules import invert
from ...retarget.floor import find_floor
from ...retarget.key_reduction import Allowance, thinning_steps
from ...retarget.shots import find_shots
from ...retarget.steps import Steps
from ...rig_template.controls import OFFSETS, Controls, concatenate, translate
from ...rig_template.pose import Pose
from ...rig_template.probes import body_patches
from ..tracks import AT_REST, Tracks, settled
from .blueprint import DETAIL, Blueprint
from .carrying import carried, stretch_of
from .digits import CURL_PER_SCALE
from .layout import rest_axes
from .poles import swung_poles

CONSTANT = 2e-5  # leg lengths or radians
# Single precision leaves a straight limb's middle joint this unsure, and such noise deserves no keys.
NO_DETAIL = 5e-4


def controls_for(plan: Blueprint, pose: Pose, fps: float) -> Controls:
    """Invert each shot on the floor that the clip shows. Offsets make up what the live rig would then lack."""
    floor = find_floor(pose, body_patches(pose.rig), fps).level * Z
    standing = pose.changed(lambda positions: positions - floor)
    controls = translate(concatenate([invert(standing[shot], fps) for shot in find_shots(pose)]), floor)
    wanted_positions, wanted_turns = _stacked(pose)
    controls |= stretch_of(pose, controls) | swung_poles(plan, controls)
    controls |= Controls({OFFSETS: wanted_positions}, {OFFSETS: wanted_turns})
    # Noise is dropped first, as even that can move the middle of a straight limb. The offsets so far only hold a place.
    controls = _dialled(plan, controls, [track.values for track in tracks_of(plan, controls).values()])
    positions, turns = _stacked(carried(plan, controls))
    shifts = quat.unrotate(turns, wanted_positions - positions)
    return controls | Controls({OFFSETS: shifts}, {OFFSETS: quat.relative(turns, wanted_turns)})


def tracks_of(plan: Blueprint, controls: Controls) -> Tracks:
    """Every dial's values."""
    tracks = {}
    for dial in plan.dials:
        noise = NO_DETAIL if plan.bones[dial.bone].collection == DETAIL else CONSTANT
        noise *= plan.rig.root.scale if dial.channel == "location" else 1
        values = dial.encode(dial.values(controls))
        tracks[dial.bone, dial.channel] = Track(settled(values, noise, AT_REST[dial.channel]))
    return tracks


def play(plan: Blueprint, controls: Controls, channels: list[Floats]) -> Floats:
    """(F, J, 3, 4) the character's bones in rig space, with every dial's values in place of those in `controls`."""
    controls = _dialled(plan, controls, channels)
    positions, turns = _stacked(carried(plan, controls))
    positions = positions + quat.rotate(turns, controls.positions[OFFSETS])
    turns, rest = quat.multiply(turns, controls.rotations[OFFSETS]), plan.rig.rest
    for bone, parent in _held_by_parents(plan):
        positions[:, bone] = positions[:, parent] + quat.rotate(turns[:, parent], rest[bone] - rest[parent])
        turns[:, bone] = turns[:, bone if bone in plan.leaders else parent]
    axes = quat.to_matrix(quat.multiply(turns, rest_axes(plan.rig)))
    return np.concatenate([axes, positions[..., None]], -1)


def reduced(plan: Blueprint, controls: Controls, tracks: Tracks, allowance: Allowance) -> Steps[Tracks]:
    scale = plan.rig.root.scale
    levers = np.zeros((len(plan.dials), len(allowance.radii)))
    for bone, leader in plan.leaders.items():
        needs = plan.needs(leader)
        for i, dial in enumerate(plan.dials):
            if dial.bone in needs:
                arm = length(plan.bones[leader].head - plan.bones[dial.bone].head) * scale + allowance.radii[bone]
                gains = {"location": 1, "rotation_quaternion": 2 * arm, "scale": abs(CURL_PER_SCALE) * arm}
                levers[i, bone] = gains.get(dial.channel, arm)

    for bone, parent in _held_by_parents(plan):
        levers[:, bone] = np.maximum(levers[:, bone], levers[:, parent])

    def played(frames: Ints, channels: list[Floats]) -> Floats:
        return play(plan, controls[frames], channels) * [1, 1, 1, scale]

    return dict(zip(tracks, (yield from thinning_steps(list(tracks.values()), played, levers, allowance)), strict=True))


def _dialled(plan: Blueprint, controls: Controls, channels: list[Floats]) -> Controls:
    copy = controls[np.arange(len(controls))]
    for dial, values in zip(plan.dials, channels, strict=True):
        dial.values(copy)[:] = dial.decode(unit(values) if dial.channel == "rotation_quaternion" else values)
    return copy


def _held_by_parents(plan: Blueprint) -> list[tuple[int, int]]:
    """Each bone whose joint goes where its parent puts it, with that parent."""
    pairs = enumerate(plan.rig.character.skeleton.parents.tolist())
    return [(bone, parent) for bone, parent in pairs if plan.connected[bone] or bone not in plan.leaders]


def _stacked(pose: Pose) -> tuple[Floats, Floats]:
    bones = range(len(pose.rig.character.skeleton))
    return np.stack([pose.positions[bone] for bone in bones], 1), np.stack([pose.turns[bone] for bone in bones], 1)
