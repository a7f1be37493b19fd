"""The stages of a retarget, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..character import Character, Motion
from ..geometry.vectors import Bools, Floats, Z
from ..inversion.rules import invert, offsets
from ..rig_template.controls import Controls, translate
from ..rig_template.displacement import displace
from ..rig_template.evaluate import evaluate, motion_of_controls
from ..rig_template.pose import Pose, pose_of
from ..torso_proxy.correction import correct_body, plan_body, widen_stance
from .anchors import anchor_weights, anchored_shift
from .contact_solve import hold_contacts
from .contacts import find_contacts
from .faults import find_faults
from .floor import find_floor
from .keying import changed_bones, keyed_bones
from .levelling import level, mend_hands
from .mappers import Mapper
from .mappers.mapping import beside_the_rig
from .options import Options
from .pairing import Fits, Pairing, pair_up, put_back, start_of
from .pins import Pin, meet_pins
from .posture import shift_hips, spread_limbs
from .report import Report, make_report
from .root_motion import move_root
from .shots import Shot, find_drawings, find_loop, find_shots, join_shots
from .slips import find_slips
from .steps import Steps, finish, within
from .transfer import transfer
from .windows import find_windows, join_windows


@dataclass(frozen=True, eq=False)
class Result:
    motion: Motion  # the target's, in world space
    keyed: Bools  # (J,) the bones that need keys; the others only ride on their parents
    anchors: dict[str, Floats]  # by part, (F,) weights that sum to 1
    contacts: dict[str, Floats]  # by part, (F,) from 0 to 1: how firmly it is held
    warnings: tuple[str, ...]  # sentences for the user, such as on a bone that is only a guess
    _pair: Pairing | None  # None for a result of bone mappers alone
    _controls: Controls
    _faults: dict[str, Floats]
    travel: Floats | None = None  # with root motion on the object: (F, 4, 4) world transforms that carry `motion`

    def report(self, frames: Floats | None = None) -> Report:
        """The quality figures, by name. Frames count from 0, unless their (F,) numbers are given."""
        return make_report(self._faults, np.arange(len(self.motion), dtype=float) if frames is None else frames)


def retarget(
    source: Character,
    motion: Motion,
    target: Character,
    options: Options | None = None,
    mappers: Sequence[Mapper] | None = None,
    *,
    pins: Sequence[Pin] = (),
) -> Result:
    """Move the source's motion onto the target. Raises `RetargetError` if either is no biped.

    Extra bones, such as a tail's, follow by `mappers`, or by proposed ones.
    """
    return finish(retarget_steps(source, motion, target, options or Options(), mappers=mappers, pins=pins))


def retarget_steps(
    source: Character,
    motion: Motion,
    target: Character,
    options: Options,
    fits: Fits | None = None,
    mappers: Sequence[Mapper] | None = None,
    kept: slice | None = None,
    pins: Sequence[Pin] = (),
) -> Steps[Result]:
    """`fits` keeps what is fitted to a character, for the next clip. Of the frames, only those `kept` are returned."""
    pair = pair_up(source, motion, target, options.strength("clean_up") > 0, {} if fits is None else fits)
    yield 0.1
    shot, start = yield from within(_all_shots(pair, options), 0.1, 0.95)

    rig, played = pair.target.rig, pair.motion
    if kept is not None:
        hips, shot = shot.controls.positions["hips"], shot[kept]
        played = Motion(played.positions[kept], played.rotations[kept], played.fps)
        if not pair.twins:
            shot = replace(shot, controls=translate(shot.controls, (hips[0] - hips[kept][0]) * [1, 1, 0]))
    controls = put_back(rig, shot.controls, start) if pair.twins else shot.controls
    controls = translate(controls, Z * options.floor_height / rig.root.scale)
    pinned = meet_pins(rig, pair.target.patches, controls, pins, motion.fps)
    controls, warnings, travel = pinned.controls, pair.warnings + pinned.warnings, None
    result, keyed = motion_of_controls(rig, controls, motion.fps), keyed_bones(rig, controls)
    if not (pair.twins and mappers is None):
        rigid, result = result, beside_the_rig(pair.source.rig, played, rig, result, mappers)
        keyed = (
            keyed if result is rigid else keyed | changed_bones(result, rigid, target.skeleton.parents, rig.root.scale)
        )
    if options.root != "none":
        rooted = move_root(rig, result, options.root)
        result, keyed, travel = rooted.motion, keyed | rooted.moved, rooted.travel
    return Result(result, keyed, shot.anchors, shot.contacts, warnings, pair, controls, shot.faults, travel)


def _all_shots(pair: Pairing, options: Options) -> Steps[tuple[Shot, Floats]]:
    """The whole clip, and the point of the source's rig space that has become the target's origin."""
    pose = pose_of(pair.source.rig, pair.motion)
    drawn, shown = find_drawings(pose)
    stepped, fps = len(drawn) < len(pose), pair.motion.fps / np.diff(drawn).max(initial=1)
    pose = pose[drawn] if stepped else pose
    floor = find_floor(pose, pair.source.patches, fps)
    start = start_of(pose, floor.level)
    pose = pose.changed(lambda positions: positions - start)

    shots = []
    for frames in find_shots(pose):
        span = np.array([frames.start, frames.stop]) / len(pose)
        shots.append((yield from within(_shot(pair, pose[frames], floor.drift[frames], fps, options), *span)))
    del pose  # on a long clip it is as large as the result
    return (join_shots(shots)[shown] if stepped else join_shots(shots)), start


def _shot(pair: Pairing, pose: Pose, drift: Floats, fps: float, options: Options) -> Steps[Shot]:
    loop = find_loop(pose, fps)
    pose = loop.unroll(pose) if loop else pose
    drift = np.full(len(pose), drift.mean()) if loop else drift
    shots: list[Shot] = []
    sources: list[Shot] = []
    for frames in (windows := find_windows(len(pose), fps)):
        done = len(shots) / len(windows)
        shot, source = yield from within(
            _window(pair, pose[frames], drift[frames], fps, options), done, done + 1 / len(windows)
        )
        shots.append(shot)
        sources += [Shot(source, {}, {}, {})] * bool(loop)
    shot = join_windows(shots, fps)
    return loop.close(shot, join_windows(sources, fps).controls) if loop else shot


def _window(pair: Pairing, pose: Pose, drift: Floats, fps: float, options: Options) -> Steps[tuple[Shot, Controls]]:
    """The result, and the source's controls."""
    if cleaning := options.strength("clean_up"):
        lowered = cleaning * Z * drift[:, None]
        pose = mend_hands(pose.changed(lambda positions: positions - lowered), fps, cleaning)
    controls, extra = invert(pose, fps), Controls()
    if pair.twins:
        # Every bone has a counterpart, so even the offsets carry over. The stages see both bodies without them.
        pose, extra = evaluate(pose.rig, controls), offsets(pose, controls)
    shot = yield from _stages(pair, pose, controls, fps, options)
    return replace(shot, controls=shot.controls | extra), controls | extra


def _stages(pair: Pairing, pose: Pose, controls: Controls, fps: float, options: Options) -> Steps[Shot]:
    source, target = pair.source, pair.target
    anchoring, holding, cleaning, body = map(options.strength, ("anchors", "contacts", "clean_up", "body"))
    contacts = find_contacts(pose, source.patches, fps, cleaning)
    weights = anchor_weights(pose, contacts, fps)
    yield 0.1

    figure = transfer(source.rig, controls, target.rig, fps)
    if pair.twins:
        figure = replace(figure, turns=controls)
    if cleaning:
        figure = replace(figure, turns=level(pose, target.rig, figure.turns, contacts, fps, cleaning))
    if options.stance_width or options.arm_spacing:
        figure = spread_limbs(figure, options.stance_width, options.arm_spacing)
    if body:
        figure = widen_stance(source.body, pose, target.body, figure, fps, cleaning > 0, body)
    yield 0.25
    slips = None
    if anchoring:
        slips = find_slips(figure.with_digits(contacts.hands_down), target.patches, contacts, fps)
        shift = anchoring * anchored_shift(slips, weights, fps)
        figure, slips = displace(figure, {"hips.move": shift}), [slip.after(shift) for slip in slips]
    if options.hip_height:
        figure, slips = shift_hips(figure, options.hip_height, contacts, fps), None
    if holding:
        figure = hold_contacts(figure, target.patches, contacts, fps, holding, slips=slips)
    yield 0.5
    margin = options.body_margin * target.rig.centimetre
    plan = plan_body(source.body, pose, target.body, figure, fps, cleaning > 0, margin)
    yield 0.6
    if body:
        figure = correct_body(figure, plan, contacts.held, fps, body)
    yield 0.9

    faults = find_faults(figure, target.patches, contacts, plan, fps)
    return Shot(figure.controls, weights, contacts.held, faults)
