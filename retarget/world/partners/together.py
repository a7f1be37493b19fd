"""Several pairs in one world. Each is solved alone, then they are stood where they meet, and solved as one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....character import Character, Motion, RetargetError
from ....character.wording import advice
from ....geometry import curves
from ....geometry.vectors import length
from ....rig_template.evaluate import motion_of_controls
from ....torso_proxy.touches import FAINT
from ...options import Options
from ...pairing import FitCache, fit_pair
from ...pipeline import conclude, solve_alone
from ...progress import Task, complete, within
from ...quality.expectations import Curve
from ...repair.in_retarget import with_source_repaired
from ...request import Mode, Request
from ...result import Result, RigSolution
from ...root_motion.derived import derived_path
from ...root_motion.path import LEVEL
from ...timeline.loops import LEAST_TRAVEL
from ..bodies.pieces import cutting_of, solve_again
from ..placing import guessed_scale
from .meeting import meet
from .perches import with_perchings
from .shared_props import find_sharing, hold_props_together
from .spacing import find_shifts
from .staging import check_apart, is_lifted, set_stage, stage_scale

MOST_PARTNERS = 8
REACHING_OUT_SECONDS = 0.5
ALONE_SHARE = 0.4  # of the work
SHORTFALLS = {  # by figure, the centimetres from which it is told, and how
    "missed_partner": (
        8.0,
        "'{name}' and its partner cannot keep hold at {seconds:.1f} s: their arms are too short, their bodies are in "
        "the way, or a spin would wrench an arm. They come as near as they can, and miss by up to {cm:.0f} cm.",
    ),
    "in_partner": (
        4.0,
        "'{name}' and its partner overlap by up to {cm:.0f} cm, at {seconds:.1f} s, as they could not stand farther "
        "apart there.",
    ),
}


def retarget_together(
    pairs: Sequence[tuple[Character, Motion, Character]], options: Options | None = None
) -> list[Result]:
    """A result for each source, motion and target. The motions share one world, one rate and their frames."""
    return complete(solve_together([Request(*pair, options or Options()) for pair in pairs], {}))


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_PARTNERS:
        raise RetargetError(f"It takes from 2 to {MOST_PARTNERS} pairs to retarget together, and not {count}.")


def solve_together(requests: Sequence[Request], fits: FitCache) -> Task[list[Result]]:
    """The requests have the same options, and keep the same frames."""
    _check(requests)
    requests = _at_one_scale(requests, fits)
    options, kept, fps = requests[0].options, requests[0].kept_frames, requests[0].motion.fps
    repaired, repairs = zip(*map(with_source_repaired, requests), strict=True)
    solutions, keep_place = [], options.keep_place
    for done, request in enumerate(repaired):
        shares = ALONE_SHARE * np.array([done, done + 1]) / len(requests)
        solutions.append((yield from within(solve_alone(request, repairs[done], fits), *shares)))
    partners = set_stage(solutions, kept, keep_place)
    for number in [number for number, each in enumerate(partners) if is_lifted(each, partners)]:
        again = solve_alone(replace(repaired[number], is_lifted=True), repairs[number], fits)
        solutions[number] = yield from within(again, ALONE_SHARE, ALONE_SHARE)
        partners = set_stage(solutions, kept, keep_place)
    check_apart(partners)
    partners, perchings = with_perchings(partners, fps)
    solutions, shifts = [each.solution for each in partners], None if keep_place else find_shifts(partners, fps)
    cutting = cutting_of(solutions, kept)
    if cutting.period and any(map(_travels, solutions)):  # its shifts do not come round
        cutting = replace(cutting, period=None)
    elif cutting.period and shifts:
        shifts = [each - np.linspace(0 * each[0], each[-1] - each[0], len(each)) for each in shifts]
    sharing = find_sharing(partners, repaired)
    meeting = solve_again(
        solutions, cutting, partial(meet, partners, shifts, sharing.grips, perchings, options, cutting.fps)
    )
    solutions = yield from within(meeting, ALONE_SHARE, 1)
    solutions = [_with_shortfall_told(_with_reaching_meant(each)) for each in solutions]
    if options.props != "none" and any(request.props for request in requests):
        met = [replace(each, solution=solution) for each, solution in zip(partners, solutions, strict=True)]
        solutions = hold_props_together(met, repaired, sharing)
    return [
        conclude(_with_root_anew(each), replace(request, props=()))
        for each, request in zip(solutions, repaired, strict=True)
    ]


def _check(requests: Sequence[Request]) -> None:
    check_count(len(requests))
    first = requests[0]
    if first.mode is Mode.BONES:
        raise RetargetError("Partners need the rig, which Bones mode does not use" + advice("retarget with {rig_mode}"))
    if first.options.root == "in_place":
        raise RetargetError("Partners that run on the spot would not meet" + advice("change {root}"))
    for request in requests:
        if (len(request.motion), request.motion.fps) != (len(first.motion), first.motion.fps):
            raise RetargetError(
                f"The motions of '{first.source.name}' and '{request.source.name}' are not on the same frames: give "
                "them one rate and one length."
            )


def _at_one_scale(requests: Sequence[Request], fits: FitCache) -> Sequence[Request]:
    """Takes that keep their place are all scaled alike. On a ground or a seat they have to keep it."""
    options = requests[0].options
    if not (options.keep_place or requests[0].scenery) or (options.keep_place and options.take_scale):
        return requests
    pairs = [fit_pair(request, fits) for request in requests]
    sources, targets = [pair.source.rig for pair in pairs], [pair.target.rig for pair in pairs]
    scale = stage_scale(sources, targets)
    if options.keep_place:
        scale = min(map(guessed_scale, sources, targets), key=lambda each: abs(np.log(each / scale)))
    return [replace(each, options=replace(options, keep_place=True, take_scale=scale)) for each in requests]


def _travels(solution: RigSolution) -> bool:
    hips = solution.solved.controls.positions["hips"]
    return bool(length((hips[-1] - hips[0]) * LEVEL) > LEAST_TRAVEL * solution.pair.target.rig.size)


def _with_reaching_meant(solution: RigSolution) -> RigSolution:
    """An arm that goes to a partner is meant to point another way than the source's, as a pinned one is."""
    reaching = curves.widen(np.max(list(solution.holds.values()), 0), REACHING_OUT_SECONDS, solution.pair.motion.fps)
    expected = solution.solved.expected | {(Curve.PINNED, None): 1.0 * (reaching > FAINT)}
    return replace(solution, solved=replace(solution.solved, expected=expected))


def _with_shortfall_told(solution: RigSolution) -> RigSolution:
    name, fps, warnings = solution.pair.target.rig.character.name, solution.pair.motion.fps, list(solution.warnings)
    for figure, (least, sentence) in SHORTFALLS.items():
        if (faults := np.nan_to_num(solution.hold_faults[figure])).max() > least:
            warnings.append(sentence.format(name=name, cm=faults.max(), seconds=faults.argmax() / fps))
    return replace(solution, warnings=tuple(warnings))


def _with_root_anew(solution: RigSolution) -> RigSolution:
    """A root that moves is derived from where the body now goes, as the source's no longer lies under it."""
    root = solution.root
    if root is None or solution.pair.world or (root.path and root.path.rests):
        return solution
    rig = solution.pair.target.rig
    path = derived_path(rig, motion_of_controls(rig, solution.solved.controls, solution.pair.motion.fps))
    return replace(solution, root=replace(root, source=None, path=replace(path, restarts=False)))
