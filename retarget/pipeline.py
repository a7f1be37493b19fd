"""The method, on one screen. `stages` says what each stage does, and which module does it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..character import Character, Motion
from ..geometry.vectors import Floats
from . import stages
from .finishing import apply_pins, finish, place
from .mappers.bones_mode import retarget_bones
from .mappers.kinds import Mapper
from .options import Options
from .pairing import FitCache, FittedPair, fit_pair
from .pins.pin import Pin
from .progress import Task, complete
from .properties.faces import with_face
from .properties.scales import unscaled_source
from .repair.changes import Change, on_frames
from .repair.in_retarget import with_diagnosis, with_source_repaired
from .request import Mode, Request
from .result import Result, RigSolution
from .timeline.timeline import split
from .work import SolvedWindow, Stage, Work, in_steps
from .world.placing import in_world
from .world.scenery import Scenery, WorldMesh

STUDY_SOURCE = (stages.clean_source, stages.invert, stages.find_contacts)
POSE_TARGET = (stages.transfer, stages.pose_hands, stages.level, stages.spread_limbs, stages.separate_legs)
STAND_ON_FLOOR = (stages.anchor, stages.shift_hips, stages.hold_contacts, stages.place_hands, stages.meet_world)
KEEP_OUT_OF_BODY = (stages.find_body_goals, stages.open_hands, stages.correct_body)
POLISH = (stages.ease_jolts, stages.clear_world, stages.join_fingertips, stages.note_expectations)
STAGES: tuple[Stage, ...] = (*STUDY_SOURCE, *POSE_TARGET, *STAND_ON_FLOOR, *KEEP_OUT_OF_BODY, *POLISH)


def solve(request: Request, fits: FitCache) -> Task[Result]:
    """The retarget as a task that can be watched and stopped. `fits` spares the next clip the fitting."""
    request, repairs = with_source_repaired(request)
    if request.mode is Mode.BONES:
        return solve_bones(request, repairs)
    return conclude((yield from solve_alone(request, repairs, fits)), request)


def solve_alone(
    request: Request, repairs: tuple[Change, ...], fits: FitCache, pipeline: Sequence[Stage] = STAGES
) -> Task[RigSolution]:
    pair = fitted(request, repairs, fits)
    timeline, windows = split(pair, request.options)  # finds the floor, the cuts and the loops
    solved = timeline.join((yield from run(pipeline, windows)))
    return with_diagnosis(place(pair, timeline, solved, request), request)


def solve_bones(request: Request, repairs: tuple[Change, ...]) -> Result:
    return with_face(replace(retarget_bones(request), repairs=on_frames(repairs, request.kept_frames)), request)


def fitted(request: Request, repairs: tuple[Change, ...], fits: FitCache) -> FittedPair:
    pair = replace(fit_pair(request, fits), repairs=repairs, is_lifted=request.is_lifted)
    return in_world(unscaled_source(pair, request), request)


def conclude(solution: RigSolution, request: Request) -> Result:
    solution = apply_pins(solution, request)
    if request.props and request.options.props != "none":
        from .world.props.handling import hold_props

        solution = hold_props(solution, request)
    return with_face(finish(solution, request), request)


def run(pipeline: Sequence[Stage], windows: Iterable[Work]) -> Task[list[SolvedWindow]]:
    """Take each window through the stages. This is the one place where a retarget shows progress, or is stopped."""
    outcomes, done = [], 0.0
    for work in windows:
        for stage in pipeline:
            yield done
            work, done = (yield from in_steps(stage, work, done)), done + work.share / len(pipeline)
        outcomes.append(work.outcome())
    return outcomes


def retarget(
    source: Character,
    motion: Motion,
    target: Character,
    options: Options | None = None,
    mappers: Sequence[Mapper] | None = None,
    pins: Sequence[Pin] = (),
    travel: Floats | None = None,
    ground: WorldMesh | None = None,
    seat: WorldMesh | None = None,
) -> Result:
    """Move the source's motion onto the target. Raises `RetargetError` if either is no biped.

    Extra bones, such as a tail's, follow by `mappers`, or by proposed ones. `travel` is that of the source's `Clip`.
    The target walks on `ground`, and sits on `seat`.
    """
    request = Request(source, motion, target, options or Options(), mappers=mappers, pins=pins, travel=travel)
    return complete(solve(replace(request, scenery=Scenery(ground, seat)), {}))
