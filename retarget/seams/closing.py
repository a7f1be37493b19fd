"""Making the ends of solved clips meet where their sources' do. Each was solved by itself, and ends a little off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...character import Motion
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Z, length
from ...rig_template.controls import OFFSETS, Controls, concatenate
from ...rig_template.evaluate import motion_of_controls
from ...rig_template.pose import AT_ONCE
from ..request import Request
from ..result import RigSolution
from ..root_motion.path import LEVEL
from .fading import Leeway, faded, find_leeway
from .goals import find_goals, kept_share, with_footprints_still
from .matching import MEETING, NEARLY_MEETING, Seam, find_gaps, find_seams, gap_between, pose_points, seen_from
from .placing import BOTH_ENDS, on_one_fit, root_frames, side_by_side, with_roots_meeting
from .postures import Postures, controls_from, postures_of
from .set_places import frames_in_world, on_one_spot, turn_of

LEAST_CORRECTION = 1e-5  # leg lengths or radians
MADE_WAY = 0.12  # body sizes
PART_OF_A_STEP = 0.4  # of what a cycle moves on a frame: a last frame that is this near the first repeats it


def close_seams(
    solutions: Sequence[RigSolution], requests: Sequence[Request], body: Motion | None = None
) -> list[RigSolution]:
    """Of clips from one skeleton on one target. A solution that needs no change is returned itself.

    Clips with pins or a partner stay as they are, and so do those of one frame. For a lone clip, the motion of its
    rig as `body` spares working that out.
    """
    sets: dict[object, list[int]] = {}
    for i, (solution, request) in enumerate(zip(solutions, requests, strict=True)):
        if not (request.pins or solution.meets_others) and len(solution.solved.controls) > 1:
            source = solution.pair.source.rig
            kind = source.character.skeleton.names, source.carriers.tobytes(), solution.pair.has_set_place
            sets.setdefault(kind, []).append(i)
    closed = list(solutions)
    for members in sets.values():
        own = _closed([solutions[i] for i in members], [requests[i] for i in members], body)
        for i, solution in zip(members, own, strict=True):
            closed[i] = solution
    return closed


def _closed(solutions: list[RigSolution], requests: list[Request], body: Motion | None) -> list[RigSolution]:
    source_size, target = solutions[0].pair.source.rig.size, solutions[0].pair.target
    source_points = np.concatenate(list(map(_source_points, solutions, requests)))
    gaps, in_place = find_gaps(source_points, source_size)
    world = solutions[0].pair.world if solutions[0].pair.has_set_place else None
    if world:
        together = on_one_spot(solutions, _ends(solutions, body)[1], in_place)
        if world.scenery.ground:  # the same pose is another on other ground
            gaps = np.where(together, gaps, np.inf)
    loops = np.isfinite(gaps[::2, 1::2].diagonal()) | list(map(_is_loop, solutions, requests))
    order = np.lexsort(([_steps(each).mean() for each in solutions], ~loops))  # an idle's pose is the one to go by
    seams = find_seams(source_points, source_size, gaps, loops, np.stack([2 * order, 2 * order + 1], 1).ravel())
    if not seams:
        return solutions

    solutions = [on_one_fit(each, target, each.pair.motion.fps) for each in solutions]
    if len(solutions) > 1 and not world:
        solutions = side_by_side(solutions, in_place, order)
    ends, points = _ends(solutions, body)
    frames = frames_in_world(solutions, seams, points, together) if world else _frames(solutions, seams, points)
    points = seen_from(frames, points) / target.rig.size
    if world and world.scenery:  # a foot that has made way for a seat is not to be put back into it
        seams = [each for each in seams if gap_between(points[each.end], points[each.leader]) < each.gap + MADE_WAY]
    if not all(each.pair.same_skeleton for each in solutions):  # else the clips are to stay as they were made
        seams = [replace(seam, gap=0.0) if _is_meant_shut(seam, solutions[seam.end // 2]) else seam for seam in seams]
    seams = [seam if seam.gap < NEARLY_MEETING else replace(seam, gap=np.inf) for seam in seams]  # a loop's own step
    if any(kept_share(each, gap_between(points[each.end], points[each.leader])) < 1 for each in seams):
        leeways = list(map(_leeway, solutions, requests))
        changes = _changes(postures_of(target.rig, ends), frames, points, seams, leeways)
        solutions = _changed(solutions, changes.reshape(len(solutions), 2, -1), leeways)
    return with_roots_meeting(solutions, frames, seams)


def _ends(solutions: list[RigSolution], body: Motion | None) -> tuple[Controls, Floats]:
    """The target's controls on the first and last frame of each clip, and their (ends, P, 3) points."""
    rig = solutions[0].pair.target.rig
    ends = concatenate([_without_offsets(each.solved.controls[BOTH_ENDS]) for each in solutions])
    return ends, pose_points(rig, body[BOTH_ENDS] if body else motion_of_controls(rig, ends, 1.0))


def _is_meant_shut(seam: Seam, solution: RigSolution) -> bool:
    """Small gaps would add up along a chain of clips. A quick cycle's may be larger, if it was sampled off its keys."""
    step = _steps(solution)[BOTH_ENDS].max(1).min() / solution.pair.target.rig.size
    return seam.gap < MEETING or (seam.is_of_loop and bool(seam.gap < PART_OF_A_STEP * step))


def _source_points(solution: RigSolution, request: Request) -> Floats:
    """(2, P, 3) over the source's origin, as a bare skeleton's rig space has its floor where each clip suggests."""
    rig = solution.pair.source.rig
    points = pose_points(rig, solution.pair.motion[request.kept_frames][BOTH_ENDS])
    if solution.pair.has_set_place:
        points = quat.unrotate(turn_of(solution), points)
    floor = (rig.root.position[2] - rig.character.origin_height) / rig.root.scale
    return seen_from(root_frames(solution)[0], points) + floor * Z


def _is_loop(solution: RigSolution, request: Request) -> bool:
    shots = solution.timeline.shots
    return len(shots) == 1 and shots[0].loop is not None and request.frames is None


def _steps(solution: RigSolution) -> Floats:
    """(F - 1, 5) how far its hips, hands and feet move."""
    positions, limbs = solution.solved.controls.positions, solution.pair.target.rig.limbs
    paths = np.stack([positions["hips"], *(positions[limb.control] for limb in limbs)], 1)
    return length(np.diff(paths, axis=0))


def _frames(solutions: list[RigSolution], seams: list[Seam], points: Floats) -> Floats:
    """(ends, 4, 4) in the target's rig space: the frames in which ends that meet are to have one pose.

    Ends that meet only once they are moved may be any way apart, so the target's (ends, P, 3) `points` say how far.
    """
    roots = np.concatenate([root_frames(each)[1] for each in solutions])
    relations, middles = np.tile(np.eye(4), (len(roots), 1, 1)), seen_from(roots, points).mean(1)
    for seam in seams:
        relation = seam.relation.copy()
        if not np.array_equal(relation, np.eye(4)):
            relation[:3, 3] = (middles[seam.end] - relation[:3, :3] @ middles[seam.leader]) * LEVEL
        relations[seam.end] = relation @ relations[seam.leader]
    return roots @ relations


def _changes(ends: Postures, frames: Floats, points: Floats, seams: list[Seam], leeways: list[Leeway]) -> Floats:
    """(ends, N) that close the seams. `points` are those of the ends in their `frames`, in body sizes."""
    poses = [ends[end].moved(matrix) for end, matrix in enumerate(np.linalg.inv(frames))]
    goals = find_goals(poses, points, seams)
    if len(leeways) > 1:
        goals = with_footprints_still(poses, goals, seams, leeways)
    return np.concatenate([ends[end].change_to(goal.moved(frames[end])) for end, goal in enumerate(goals)])


def _without_offsets(controls: Controls) -> Controls:
    tables = (controls.positions, controls.rotations, controls.scalars)
    return Controls(*({name: values for name, values in table.items() if name != OFFSETS} for table in tables))


def _leeway(solution: RigSolution, request: Request) -> Leeway:
    timeline = solution.timeline
    shots = np.searchsorted([shot.poses.stop for shot in timeline.shots], timeline.shown, side="right")
    cuts = np.diff(shots[request.kept_frames]) > 0
    return find_leeway(solution.pair.target.rig, solution.solved, solution.floor_height, cuts, request.motion.fps)


def _changed(solutions: list[RigSolution], changes: Floats, leeways: list[Leeway]) -> list[RigSolution]:
    """By the (clips, 2, N) changes of their ends. Short clips are changed end to end, in about the time of one."""
    rig, changed = solutions[0].pair.target.rig, list(solutions)
    counts = np.array([len(each.solved.controls) for each in solutions])
    needed = np.flatnonzero(np.abs(changes).max((1, 2)) >= LEAST_CORRECTION)
    batches = np.cumsum(counts[needed]) // AT_ONCE
    for batch in np.unique(batches):
        clips = needed[batches == batch]
        controls = concatenate([_without_offsets(solutions[i].solved.controls) for i in clips])
        fades = np.concatenate([faded(changes[i, 0], changes[i, 1], leeways[i]) for i in clips])
        floors = np.repeat([solutions[i].floor_height for i in clips], counts[clips])
        controls = controls_from(rig, postures_of(rig, controls).changed_by(fades), controls, floors)
        for i, stop in zip(clips, np.cumsum(counts[clips]), strict=True):
            solved = solutions[i].solved
            own = solved.controls | controls[stop - counts[i] : stop]
            changed[i] = replace(solutions[i], solved=replace(solved, controls=own))
    return changed
