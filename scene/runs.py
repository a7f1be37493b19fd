"""One click of Retarget: one clip or many, all solved before the first is keyed, so that it can stop at any step."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import numpy as np

from ..character import Character, Motion, RetargetError, limits
from ..character.model import alike
from ..retarget import Measure, Options, Result
from ..retarget.bones_mode import retarget_bones
from ..retarget.mappers import Mapper
from ..retarget.pairing import Fits
from ..retarget.parts import PARTS, on_parts
from ..retarget.pipeline import retarget_steps
from ..retarget.steps import Steps, within
from . import borrow, results
from .characters import Clip, read_character
from .own_motion import Own, copy_other_curves
from .pins import ScenePin, pins_on
from .reduction import reduction_steps
from .skins import attached_meshes
from .sources import Source, frames_within, source_clips
from .target_checks import target_warnings
from .travel import at_home, check_connections, key_travel
from .user_rigs import RigKind, key_target, release_controls, rig_kind
from .versions import assign_action, slot_of

NAME_PATTERN = "{clip} on {target}"
SOLVING = 0.85  # of the whole work


@dataclass(frozen=True)
class Outcome:
    action: bpy.types.Action
    report: dict[str, Measure]  # with the scene's frame numbers
    warnings: tuple[str, ...]
    _clip: Clip = field(repr=False)
    _result: Result = field(repr=False)


@dataclass(frozen=True)
class Mapping:
    bones_only: bool = False  # by mappers alone; else they only move what the rig leaves over
    mappers: Sequence[Mapper] | None = None  # None for proposed ones
    keep_own: bool = False  # with `bones_only`: bones that none moves go on as they play


@dataclass(frozen=True)
class Run:
    source: Source
    target: bpy.types.Object
    options: Options = field(default_factory=Options)
    parts: Collection[str] = PARTS
    name_pattern: str = NAME_PATTERN
    to_nla: bool = False
    tolerance: float | None = None  # millimetres, if keys are to be reduced
    mapping: Mapping = field(default_factory=Mapping)
    pins: Sequence[ScenePin] = ()

    @property
    def on_some_parts(self) -> bool:
        return not self.mapping.bones_only and set(self.parts) != set(PARTS)

    @property
    def needs_own_motion(self) -> bool:
        return self.on_some_parts or (self.mapping.bones_only and self.mapping.keep_own)


def run_steps(context: bpy.types.Context, run: Run, last_fit: Fits | None = None) -> Steps[list[Outcome]]:
    """Closed at any step, it leaves nothing behind. The scene must not be edited between them.

    `last_fit` holds the target's fit from one run to the next, for as long as the target reads exactly the same.
    """
    last_fit = {} if last_fit is None else last_fit
    things = [thing for thing in (run.source.place, run.target) if not isinstance(thing, Path)]
    things += [mesh for thing in things for mesh in attached_meshes(thing)]
    with borrow.out_of_edit_mode(context, things), at_home(run.target) as go_home:
        character = read_character(context, run.target)
        fits = {known: fit for known, fit in last_fit.items() if alike(known, character)}
        character = next(iter(fits), character)
        last_fit.clear()
        own = Own(run.target, *results.own_action(run.target, run.source.identity), np.array(run.target.matrix_world))
        count, clips = source_clips(context, run.source, run.target)
        solved: list[tuple[Clip, Result]] = []
        for i, clip in enumerate(clips):
            start, stop = SOLVING * (i + 0.1) / count, SOLVING * (i + 1) / count
            yield start
            with _naming(clip, count > 1):
                solved.append((yield from within(_solve_one(context, run, clip, character, own, fits), start, stop)))
        if character in fits:
            last_fit[character] = fits[character]
        yield SOLVING
        return (yield from within(_write_all(context, run, character, own, solved, go_home), SOLVING, 1))


def _solve_one(
    context: bpy.types.Context, run: Run, clip: Clip, character: Character, own: Own, fits: Fits
) -> Steps[tuple[Clip, Result]]:
    """The clip, cut to the run's range, and its result."""
    if run.pins and run.on_some_parts:
        raise RetargetError("Pins move the whole body, and only some parts are retargeted: turn off one or the other.")
    options = run.options if "legs" in run.parts else replace(run.options, root="none")  # the travel stays its own
    kept = frames_within(clip.frames, run.source.span, clip.name)
    motion = own.motion(context, clip.frames[kept]) if run.needs_own_motion else None
    result = yield from solve_steps(
        clip, character, options, fits, run.mapping, motion, kept if run.source.span else None, run.pins
    )
    return clip.cut(kept), on_parts(result, motion, run.parts) if motion and not run.mapping.bones_only else result


def solve_steps(
    clip: Clip,
    character: Character,
    options: Options,
    fits: Fits,
    mapping: Mapping | None = None,
    own: Motion | None = None,
    kept: slice | None = None,
    pins: Sequence[ScenePin] = (),
) -> Steps[Result]:
    limits.check_frames(clip.character.name, len(clip.motion), len(character.skeleton))
    mapping = mapping or Mapping()
    if mapping.bones_only and pins:
        raise RetargetError("Pins need the rig, which Bones mode does not use: take them off, or change the mode.")
    if mapping.bones_only:
        return retarget_bones(
            clip.character, clip.cut(kept or slice(None)).motion, character, options, mapping.mappers, own
        )
    placed = pins_on(bpy.context, pins, clip.frames[kept or slice(None)])
    return (
        yield from retarget_steps(clip.character, clip.motion, character, options, fits, mapping.mappers, kept, placed)
    )


def key_result(target: bpy.types.Object, character: Character, clip: Clip, result: Result, name: str) -> Outcome:
    """Keying comes last, so that no failure leaves an action behind."""
    warnings = (
        *clip.warnings,
        *result.warnings,
        *target_warnings(target, character, result.keyed, result.travel is not None),
    )
    report = result.report(clip.frames)
    if result._pair:
        check_connections(target, character.skeleton, result._pair.target.rig.roles.hips, result.motion)
    keyed = key_target(target, character, result, clip.frames, name)
    key_travel(target, result.travel, clip.frames)
    results.add_markers(keyed.action, clip)
    return Outcome(keyed.action, report, warnings + keyed.warnings, clip, result)


def _write_all(
    context: bpy.types.Context,
    run: Run,
    character: Character,
    own: Own,
    solved: list[tuple[Clip, Result]],
    go_home: Callable[[], None],
) -> Steps[list[Outcome]]:
    target = run.target
    outcomes: list[Outcome] = []
    own_name, own_curves = own.action.name if own.action else "", own.curves() if run.needs_own_motion else []
    with undone_on_failure(target):
        for clip, result in solved:
            go_home()
            outcome = key_result(target, character, clip, result, "RigSpace draft")
            if run.tolerance is not None:
                span = len(outcomes) / len(solved), (len(outcomes) + 1) / len(solved)
                outcome = yield from within(_reduced(context, target, outcome, run.tolerance), *span)
            outcomes.append(outcome)
            if run.on_some_parts:
                release_controls(target, run.parts)
            copy_other_curves(own_curves, target, with_travel="legs" not in run.parts)
    for outcome in outcomes:
        _file_away(run, outcome, own_name)
    return outcomes


def _reduced(
    context: bpy.types.Context, target: bpy.types.Object, outcome: Outcome, tolerance: float
) -> Steps[Outcome]:
    if rig_kind(target) is RigKind.PLAIN:
        yield from reduction_steps(context, target, tolerance, outcome._clip.frames)
        return outcome
    warning = f"'{target.name}' keeps all its keys, as a tolerance cannot be held through its constraints."
    return replace(outcome, warnings=(*outcome.warnings, warning))


def _file_away(run: Run, outcome: Outcome, own_name: str) -> None:
    clip = outcome._clip
    clip_name = clip.name + (" {:g}-{:g}".format(*run.source.span) if run.source.span else "")
    words = {"{clip}": clip_name, "{source}": run.source.name, "{target}": run.target.name}
    name = "".join(words.get(piece) or piece for piece in re.split(r"(\{\w+\})", run.name_pattern)).strip() or clip_name
    which = f"{clip.name}\n{clip.frames[0]:g}\n{clip.frames[-1]:g}\n{run.name_pattern}"
    results.settle(outcome.action, run.target, results.Origin(run.source.identity, which, own_name), name)
    if run.to_nla:
        results.push_to_nla(outcome.action, run.target, clip_name)


@contextmanager
def _naming(clip: Clip, needed: bool) -> Iterator[None]:
    try:
        yield
    except RetargetError as error:
        raise RetargetError(f"In '{clip.name}': {error}" if needed else str(error)) from error


@contextmanager
def undone_on_failure(target: bpy.types.Object) -> Iterator[None]:
    before, data = set(bpy.data.actions), target.animation_data
    action, slot = (data.action, slot_of(data)) if data else (None, None)
    kept = action and action.use_fake_user
    holders = [(bone, name, tuple(getattr(bone, name))) for bone in target.pose.bones for name in borrow.TRANSFORMS]
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(set(bpy.data.actions) - before)
        if action:
            assign_action(target, action, slot)
            action.use_fake_user = kept
        elif data is None:
            target.animation_data_clear()
        for bone, name, value in holders:
            setattr(bone, name, value)
        raise
