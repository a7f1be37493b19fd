"""One click of Retarget: one clip or many, all solved before the first is keyed, so that it can stop at any step."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np

from ..character import Character, Clip, Motion, RetargetError, limits
from ..character.model import alike
from ..editing.root_bone import lacks_root, root_place
from ..geometry.vectors import Floats
from ..retarget.incremental.solver import IncrementalSolver, incremental_solvers
from ..retarget.mappers.kinds import Mapper
from ..retarget.options import Options
from ..retarget.pairing import FitCache
from ..retarget.pins.on_frames import FramePin, pins_on
from ..retarget.progress import Task, complete, within
from ..retarget.quality.report import find_flags
from ..retarget.request import BODY_GROUPS, Mode, Request
from ..retarget.result import Result
from ..retarget.sets.clip_set import naming_clip, solve_set
from . import borrow
from .control_rigs.kinds import RigKind, rig_kind
from .control_rigs.rigify.groups import release_controls
from .key_reduction import reduce_keys, why_not_reducible
from .keying import Outcome, key_result_in_steps
from .pins.offsets import offsets_after
from .read.characters import read_character
from .read.playing.own_motion import OwnMotion
from .read.scenery import SceneryObjects, read_scenery
from .read.skins import attached_meshes, is_bare
from .read.sources import Source, frames_within, source_clips
from .rigging.rigs import Rigged, meshes_to_bind, rigging_meshes
from .target_checks import why_not_ready
from .write import results
from .write.faces import copy_face, stop_face
from .write.fcurves import copy_other_curves
from .write.layering import at_full_strength, show_in_full
from .write.parts import wearing_its_parts
from .write.props import add_props
from .write.rigs.loose_vertices import binding_loose_vertices
from .write.rigs.root_bone import new_root_bone
from .write.rollback import undone_on_failure
from .write.travel import at_home

NAME_PATTERN = "{clip} on {target}"
READING_SHARE, SOLVING_SHARE = 0.1, 0.85  # how much of the work is done after each
RIGGING_SHARE = 0.7  # if the target is a bare mesh
SOLVING_SHARE_IF_PROBED = 0.3  # where the target's controls then have to be found by trying them


@dataclass(frozen=True)
class Run:
    """What the sidebar's settings ask for. The fields that a `Request` has too mean the same there."""

    source: Source
    target: bpy.types.Object
    options: Options = field(default_factory=Options)
    groups: Collection[str] = BODY_GROUPS
    name_pattern: str = NAME_PATTERN
    to_nla: bool = False
    tolerance: float | None = None  # millimetres, if keys are to be reduced
    mode: Mode = Mode.RIG
    mappers: Sequence[Mapper] | None = None
    keep_own: bool = False  # bones that no mapper moves go on as they play
    pins: Sequence[FramePin] = ()
    scenery: SceneryObjects = field(default_factory=SceneryObjects)

    @property
    def is_partial(self) -> bool:
        return set(self.groups) != set(BODY_GROUPS)

    @property
    def needs_root_bone(self) -> bool:
        return self.options.root == "bone" and self.mode is Mode.RIG and "legs" in self.groups

    @property
    def needs_own_motion(self) -> bool:
        return self.is_partial or self.keep_own

    def applied_to(self, request: Request, frames: Floats, own_motion: Motion | None) -> Request:
        """A clip's request with these settings. `frames` are the numbers of those that it keeps."""
        return replace(
            request,
            options=self.options,
            mode=self.mode,
            mappers=self.mappers,
            groups=self.groups,
            pins=pins_on(self.pins, frames),
            own_motion=own_motion,
        )


def retarget_action(
    context: bpy.types.Context,
    source: bpy.types.Object,
    target: bpy.types.Object,
    options: Options | None = None,
    ground: bpy.types.Object | bpy.types.Collection | None = None,
    seat: bpy.types.Object | None = None,
) -> Outcome:
    """Put what `source` plays on `target`, as a new action. A `RetargetError` leaves the scene as it was.

    A target that is a bare mesh is rigged first.
    """
    if reason := why_not_ready(context, source, target):
        raise RetargetError(reason)
    run = Run(Source(source), target, options or Options(), scenery=SceneryObjects(ground, seat))
    if is_bare(target):
        _, [outcome] = complete(rig_and_retarget(context, run))
        return outcome
    return complete(retarget_clips(context, run))[0]


def rig_and_retarget(
    context: bpy.types.Context, run: Run, names: str = "mixamo", for_preview: bool = False
) -> Task[tuple[Rigged, list[Outcome]]]:
    """`retarget_clips` for a target that is a bare mesh. If it fails or is stopped, the mesh is bare again."""
    with ExitStack() as undo:
        rigging = rigging_meshes(context, meshes_to_bind(context, run.target), names, undo, run.mode is Mode.RIG)
        rigged = yield from within(rigging, 0, RIGGING_SHARE)
        retargeting = retarget_clips(context, replace(run, target=rigged.armature), for_preview=for_preview)
        first, *others = yield from within(retargeting, RIGGING_SHARE, 1)
    return rigged, [replace(first, warnings=(*rigged.on_the_way(), *first.warnings)), *others]


def retarget_clips(
    context: bpy.types.Context, run: Run, last_fit: FitCache | None = None, for_preview: bool = False
) -> Task[list[Outcome]]:
    """Closed at any step, it leaves nothing behind. The scene must not be edited between them.

    `last_fit` holds the target's fit from one run to the next, for as long as the target reads exactly the same.
    `for_preview` gives each outcome the solver that can solve it again.
    """
    share = SOLVING_SHARE_IF_PROBED if rig_kind(run.target) is RigKind.CONSTRAINED else SOLVING_SHARE
    last_fit = {} if last_fit is None else last_fit
    with ready_to_key(context, run) as (character, own, own_name, go_home, told):
        character = next(
            (known for known in last_fit if isinstance(known, Character) and alike(known, character)), character
        )
        fits: FitCache = {known: fit for known, fit in last_fit.items() if known is character}
        last_fit.clear()
        clips, requests = yield from within(read_requests(context, run, character, own), 0, READING_SHARE)
        solvers = incremental_solvers(requests) if for_preview else []
        finished = yield from within(solve_clips(clips, requests, fits, solvers), READING_SHARE, share)
        solved = list(zip(clips, finished, strict=True))
        if character in fits:
            last_fit[character] = fits[character]
        yield share
        keyed = yield from within(key_all(context, run, character, own, solved, go_home), share, 1)
        first, *others = file_away(run, keyed, own_name)
        outcomes = [replace(first, warnings=(*first.warnings, *told)), *others]
        return [replace(each, solving=own) for each, own in zip_longest(outcomes, zip(requests, solvers, strict=False))]


class ReadyTarget(NamedTuple):
    character: Character
    own: OwnMotion
    own_name: str  # of the action that it plays
    go_home: Callable[[], None]
    told: list[str]  # what has been changed on it


@contextmanager
def ready_to_key(context: bpy.types.Context, run: Run) -> Iterator[ReadyTarget]:
    """A failure takes back what had to be changed on the target."""
    things = [thing for thing in (run.source.place, run.target) if not isinstance(thing, Path)]
    things += [mesh for thing in things for mesh in attached_meshes(thing)]
    with (
        borrow.out_of_edit_mode(context, things),
        at_home(run.target) as go_home,
        wearing_its_parts(context, run.target, run.source.place) as told,
        ExitStack() as changes,
    ):
        character = read_character(context, run.target)
        if character.skin and character.skin.unweighted:
            told = [*told, *changes.enter_context(binding_loose_vertices(run.target))]
            character = read_character(context, run.target)
        if run.needs_root_bone and lacks_root(character):
            told = [*told, changes.enter_context(new_root_bone(run.target, root_place(character)))]
            character = read_character(context, run.target)
        world = np.array(run.target.matrix_world)
        own = OwnMotion(run.target, *results.own_action(run.target, run.source.identity), world)
        yield ReadyTarget(character, own, own.action.name if own.action else "", go_home, told)


def read_requests(
    context: bpy.types.Context, run: Run, character: Character, own: OwnMotion
) -> Task[tuple[list[Clip], list[Request]]]:
    """The source's clips, cut to the frames that are kept, and what is to be solved for each."""
    count, unread = source_clips(context, run.source, run.target)
    clips, requests, scenery = [], [], read_scenery(context, run.scenery)
    for i, clip in enumerate(unread):
        yield min(i / count, 1)
        with naming_clip(clip.name if count > 1 else None):
            requests.append(replace(request_for(context, run, clip, character, own), scenery=scenery))
        clips.append(clip.cut(requests[-1].kept_frames))
    return clips, requests


def solve_clips(
    clips: Sequence[Clip], requests: Sequence[Request], fits: FitCache, solvers: Sequence[IncrementalSolver]
) -> Task[list[Result]]:
    names = [clip.name for clip in clips] if len(clips) > 1 else []
    return solve_set(requests, fits, names=names, solvers=[solver.solve for solver in solvers])


def request_for(context: bpy.types.Context, run: Run, clip: Clip, character: Character, own: OwnMotion) -> Request:
    limits.check_frames(clip.character.name, len(clip.motion), len(character.skeleton))
    kept = frames_within(clip.frames, run.source.span, clip.name)
    own_motion = own.motion(context, clip.frames[kept]) if run.needs_own_motion else None
    request = Request.for_clip(clip, character, run.options, frames=kept if run.source.span else None)
    return run.applied_to(request, clip.frames[kept], own_motion)


def key_all(
    context: bpy.types.Context,
    run: Run,
    character: Character,
    own: OwnMotion,
    solved: list[tuple[Clip, Result]],
    go_home: Callable[[], None],
) -> Task[list[Outcome]]:
    target, outcomes = run.target, list[Outcome]()
    own_curves = own.curves() if run.needs_own_motion else []
    with undone_on_failure(target), at_full_strength(target):
        add_props(target, (result for _, result in solved))
        for i, (clip, result) in enumerate(solved):
            go_home()
            if outcomes:
                stop_face(outcomes[-1].action, target)
            keying = key_clip(context, run, character, clip, result, own.action, own_curves)
            outcomes.append((yield from within(keying, i / len(solved), (i + 1) / len(solved))))
    return outcomes


def file_away(run: Run, outcomes: list[Outcome], own_name: str) -> list[Outcome]:
    """Name the new actions, which take the places of an earlier run's. There is no way back from that."""
    for outcome in outcomes:
        _file_away(run, outcome, own_name)
    return [*outcomes[:-1], replace(outcomes[-1], warnings=outcomes[-1].warnings + show_in_full(run.target))]


def key_clip(
    context: bpy.types.Context,
    run: Run,
    character: Character,
    clip: Clip,
    result: Result,
    own_action: bpy.types.Action | None,
    own_curves: list[bpy.types.FCurve],
) -> Task[Outcome]:
    """As a new action without a name yet, with the target's own keys for the parts that are not retargeted."""
    target = run.target
    playing = target.animation_data and target.animation_data.action
    if playing and results.made_for(playing):
        stop_face(playing, target)
    outcome = yield from key_result_in_steps(target, character, clip, result, "RigSpace draft")
    if run.tolerance is not None and (warning := why_not_reducible(target)):
        outcome = replace(outcome, warnings=(*outcome.warnings, warning))
    elif run.tolerance is not None:
        yield from reduce_keys(context, target, run.tolerance, clip.frames)
    if run.is_partial:
        release_controls(target, run.groups)
    copy_other_curves(own_curves, target, with_travel="legs" not in run.groups)
    if own_action and "head" not in run.groups:
        copy_face(own_action, target)
    return outcome


def _file_away(run: Run, outcome: Outcome, own_name: str) -> None:
    clip = outcome.clip
    holder, name_there = run.source.holding(clip)
    span = " {:g}-{:g}".format(*run.source.span) if run.source.span else ""
    clip_name, name_in_game = clip.name + span, run.source.own_name(clip) + span
    words = {"{clip}": clip_name, "{source}": holder.name, "{target}": run.target.name}
    name = "".join(words.get(piece) or piece for piece in re.split(r"(\{\w+\})", run.name_pattern)).strip() or clip_name
    which = f"{name_there}\n{clip.frames[0]:g}\n{clip.frames[-1]:g}\n{run.name_pattern}"
    folder = "" if holder is run.source else run.source.identity
    origin = results.Origin(holder.identity, which, own_name, name_in_game, folder)
    flags = find_flags(outcome.result.faults, clip.frames)
    results.settle(outcome.action, run.target, origin, name, flags, outcome.report, offsets_after(run.pins))
    if run.to_nla:
        results.push_to_nla(outcome.action, run.target, name_in_game)
