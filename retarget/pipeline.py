"""The stages of a retarget, in order."""

from dataclasses import dataclass, replace

import numpy as np

from ..character import Character, Motion
from ..geometry.vectors import Bools, Floats, Z
from ..inversion.rules import invert, offsets
from ..rig_template.controls import Controls, concatenate
from ..rig_template.displacement import displace
from ..rig_template.evaluate import evaluate
from ..rig_template.pose import Pose, motion_of, pose_of
from .anchors import anchor_weights, anchored_shift
from .contact_solve import hold_contacts
from .contacts import find_contacts
from .floor import find_floor
from .keying import keyed_bones
from .levelling import level, mend_hands
from .options import Options
from .pairing import Pairing, pair_up, put_back, start_of
from .shots import find_loop, find_shots
from .slips import find_slips
from .transfer import transfer


@dataclass(frozen=True, eq=False)
class Result:
    motion: Motion  # the target's, in world space
    keyed: Bools  # (J,) the bones that need keys; the others only ride on their parents
    anchors: dict[str, Floats]  # by part, (F,) weights that sum to 1
    contacts: dict[str, Floats]  # by part, (F,) from 0 to 1: how firmly it is held
    _controls: Controls


@dataclass(frozen=True, eq=False)
class _Shot:
    controls: Controls
    anchors: dict[str, Floats]
    contacts: dict[str, Floats]


def retarget(source: Character, motion: Motion, target: Character, options: Options | None = None) -> Result:
    """Move the source's motion onto the target. Raises `RetargetError` if either is no biped."""
    options, fps = options or Options(), motion.fps
    pair = pair_up(source, motion, target)
    pose = pose_of(pair.source, motion)
    floor = find_floor(pose, pair.source_patches, fps)
    start = start_of(pose, floor.level)
    pose = pose.changed(lambda positions: positions - start)

    shots = [_retarget_shot(pair, pose[frames], floor.drift[frames], fps, options) for frames in find_shots(pose)]
    controls = concatenate([shot.controls for shot in shots])
    if pair.twins:
        controls = put_back(pair.target, controls, start)

    return Result(
        motion_of(evaluate(pair.target, controls, riders=True), fps),
        keyed_bones(pair.target, controls),
        _joined([shot.anchors for shot in shots], shots),
        _joined([shot.contacts for shot in shots], shots),
        controls,
    )


def _retarget_shot(pair: Pairing, pose: Pose, drift: Floats, fps: float, options: Options) -> _Shot:
    loop = find_loop(pose, fps)
    if options.clean_up:
        lowered = Z * (drift.mean() if loop else drift[:, None])
        pose = mend_hands(pose.changed(lambda positions: positions - lowered), fps)
    pose = loop.unroll(pose) if loop else pose
    source_controls = invert(pose, fps)
    if pair.twins:
        # Every bone has a counterpart, so even the offsets carry over. The stages see both bodies without them.
        extra = offsets(pose, source_controls)
        pose = evaluate(pair.source, source_controls)
    shot = _stages(pair, pose, source_controls, fps, options)
    if pair.twins:
        shot, source_controls = replace(shot, controls=shot.controls | extra), source_controls | extra
    if not loop:
        return shot
    anchors, contacts = (
        {name: at[loop.own_frames] for name, at in each.items()} for each in (shot.anchors, shot.contacts)
    )
    return _Shot(loop.close(shot.controls, source_controls), anchors, contacts)


def _stages(pair: Pairing, pose: Pose, source_controls: Controls, fps: float, options: Options) -> _Shot:
    contacts = find_contacts(pose, pair.source_patches, fps, options.clean_up)
    weights = anchor_weights(pose, contacts, fps)

    figure = transfer(pair.source, source_controls, pair.target, fps)
    if pair.twins:
        figure = replace(figure, turns=source_controls)
    if options.clean_up:
        figure = replace(figure, turns=level(pose, pair.target, figure.turns, contacts, fps))
    if options.anchors:
        slips = find_slips(evaluate(pair.target, figure.controls), pair.target_patches, contacts, fps)
        figure = displace(figure, {"hips.move": anchored_shift(slips, weights, fps)})
    controls = hold_contacts(figure, pair.target_patches, contacts, fps) if options.contacts else figure.controls

    held = {part: contact.planted for part, contact in contacts.floor.items()}
    held |= {hand: np.maximum(grip.planted, held.get(hand, 0)) for hand, grip in contacts.grips.items()}
    return _Shot(controls, weights, held)


def _joined(tables: list[dict[str, Floats]], shots: list[_Shot]) -> dict[str, Floats]:
    """Per-shot curves end to end, with zeros where a shot has none of that name."""
    blanks = [np.zeros(len(shot.controls)) for shot in shots]
    names = dict.fromkeys(name for table in tables for name in table)
    return {
        name: np.concatenate([t.get(name, blank) for t, blank in zip(tables, blanks, strict=True)]) for name in names
    }
