"""One solve that keeps limbs out of the body and touches touching, and what it leaves unmet."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Floats, Ints, ramp
from ..rig_template.displacement import displace
from ..rig_template.figure import Figure
from ..rig_template.limbs import reach_farther
from ..rig_template.pose import Pose
from ..rig_template.solver import Demand, Freedom, key_frames, key_rate, solve
from . import demands
from .body import Body
from .clasp import Clasp, closest_gap, find_clasp, gap_along
from .clearance import Clearance, find_clearances, measure, within_reach
from .gauge import FAR
from .posed import PosedBody, Watch
from .touches import Touch, find_touches

# Costs are relative to swinging a limb by one radian.
SWING, BEND = Freedom(3, 1.0, 0.08), Freedom(1, 0.4, 0.08)
SHOULDER, HAND, NECK = Freedom(3, 0.8, 0.14), Freedom(3, 2.0, 0.08), Freedom(3, 2.0, 0.12)
STANCE = Freedom(3, 1.0, 0.25)
HARMLESS = 1e-3  # leg lengths


@dataclass(frozen=True, eq=False)
class Plan:
    """What the source asks of the target's body, on the solver's key frames."""

    keys: Ints
    target: PosedBody
    clearances: list[Clearance]
    touches: list[Touch]
    clasp: Clasp | None


def _posed(
    source: Body, pose: Pose, target: Body, figure: Figure, keys: Ints, fingers: bool
) -> tuple[PosedBody, PosedBody]:
    return PosedBody(source, pose[keys]), PosedBody(target, figure.on_frames(keys).with_digits(fingers))


def widen_stance(
    source: Body, pose: Pose, target: Body, figure: Figure, fps: float, clean_up: bool, strength: float
) -> Figure:
    """Swing thick legs apart. It comes before the contacts are settled, as a planted foot can no longer step aside."""
    theirs, ours = _posed(source, pose, target, figure, key_frames(len(pose), fps), fingers=False)
    clearances = _unmet(find_clearances(theirs, ours, 0.0, clean_up, arms=False), ours)
    if not clearances:
        return figure

    def wanted(moved: Figure) -> Iterator[Demand]:
        posed = ours.moved(moved.pose)
        gaps = measure(posed, clearances)
        for clearance in clearances:
            yield from demands.keep_clear(moved, posed, clearance, gaps[clearance.watch])

    displacement = solve(figure, {leg.pole: STANCE for leg in target.rig.legs}, wanted, fps)
    return displace(figure, {name: strength * values for name, values in displacement.items()})


def plan_body(
    source: Body, pose: Pose, target: Body, figure: Figure, fps: float, clean_up: bool, margin: float
) -> Plan:
    keys, rate = key_frames(len(pose), fps), key_rate(fps)
    theirs, ours = _posed(source, pose, target, figure, keys, fingers=True)
    clearances = within_reach(ours, find_clearances(theirs, ours, margin, clean_up, arms=True))
    return Plan(
        keys, ours, clearances, find_touches(theirs, ours, rate, clean_up), find_clasp(theirs, ours, rate, clean_up)
    )


def correct_body(figure: Figure, plan: Plan, pinned: dict[str, Floats], fps: float, strength: float) -> Figure:
    """`pinned` tells, by part and frame, how firmly a contact holds it."""
    rig, on_keys = figure.rig, {part: weights[plan.keys] for part, weights in pinned.items()}
    legs = _unmet([each for each in plan.clearances if each.of_legs], plan.target)
    clearances = legs + [each for each in plan.clearances if not each.of_legs]
    touched = {touch.spheres for touch in plan.touches}

    freedoms = {"neck": NECK} if "chin" in touched else {}
    for limb in rig.limbs:
        if not limb.sole or legs or limb.control in touched:
            freedoms |= {limb.pole: SWING, f"{limb.pole}.bend": BEND}
        if not limb.sole:
            freedoms |= {limb.control: HAND} | ({f"shoulder.{limb.side}": SHOULDER} if limb.bones.shoulder >= 0 else {})

    def wanted(moved: Figure) -> Iterator[Demand]:
        posed = plan.target.moved(moved.pose)
        gaps = measure(posed, clearances, (touch.watch for touch in plan.touches if touch.is_met))
        for clearance in clearances:
            yield from demands.keep_clear(moved, posed, clearance, gaps[clearance.watch])
        for touch in plan.touches:
            yield from demands.keep_touching(moved, posed, touch, gaps.get(touch.watch))
        if plan.clasp:
            yield from demands.keep_clasped(moved, posed, plan.clasp)
        yield from demands.keep_contacts(moved, plan.target.pose, on_keys)
        yield from demands.keep_wrists(moved)
        yield from demands.keep_recognisable(moved)

    displacement = solve(figure, freedoms, wanted, fps)
    moved = displace(figure, {name: strength * values for name, values in displacement.items()})
    return _with_ends_back(moved, figure, pinned)


def _unmet(clearances: list[Clearance], posed: PosedBody) -> list[Clearance]:
    gaps = measure(posed, clearances)
    return [each for each in clearances if (gaps[each.watch].size < each.least - HARMLESS).any()]


def _with_ends_back(moved: Figure, start: Figure, pinned: dict[str, Floats]) -> Figure:
    """Between the solver's keys a pinned hand or foot strays by a hair."""
    reaches = dict(moved.reaches)
    for limb in moved.rig.limbs:
        if limb.control in pinned and limb.pole in moved.displacement:
            strayed = moved.end_of(limb) - start.end_of(limb)
            back = -strayed * ramp(pinned[limb.control], 0.3, 0.9)[:, None]
            reaches[limb.control] = reach_farther(limb, reaches[limb.control], back)
    return moved.reaching(reaches)


def body_faults(plan: Plan, pose: Pose) -> dict[str, Floats]:
    """On the key frames: how deep an arm is in the body and one limb in another, and how wide a touch gapes.

    What flesh is allowed to give does not count. A touch's gap is NaN where none is due.
    """
    posed = plan.target.moved(pose)
    in_body, in_limb, misses = [np.zeros(len(pose))], [np.zeros(len(pose))], [np.full(len(pose), np.nan)]
    due = {Watch(each.spheres, each.cone, FAR * (each.touching > 0.9)): each for each in plan.touches if each.is_met}
    gaps = measure(posed, plan.clearances, due)
    for each in plan.clearances:
        (in_body if each.is_cone else in_limb).append(-each.give - gaps[each.watch].size)
    for watch, touch in due.items():
        gap = gaps[watch].size
        misses.append(np.where(touch.touching > 0.9, np.maximum(gap - np.maximum(touch.gap, 0), 0), np.nan))
    if clasp := plan.clasp:
        gap = closest_gap(posed)
        in_limb.append(np.minimum(clasp.least - gap_along(posed, clasp.line), -gap))
        misses.append(np.where(clasp.touching > 0.9, np.maximum(gap - np.maximum(clasp.gap, 0), 0), np.nan))
    return {
        "penetration": np.max(in_body, 0),
        "limb_overlap": np.max(in_limb, 0),
        "missed_touch": np.fmax.reduce(misses),
    }
