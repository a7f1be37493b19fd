"""What follows the stages, on the whole clip: placing it, meeting its pins, and turning its controls into bones."""

from dataclasses import replace

import numpy as np

from ..character import Motion
from ..character.engine_bones import find_leaders, follow_leaders, is_on_leader
from ..geometry.vectors import Floats, Z
from ..rig_template.controls import OFFSETS, Controls, translate
from ..rig_template.evaluate import motion_of_controls
from ..rig_template.parts import Part
from ..rig_template.rig import Rig
from .keyed_bones import changed_bones, keyed_bones, with_ancestors
from .mappers.mapping import beside_the_rig
from .pairing import SUNK, FittedPair
from .partial_body import on_groups
from .properties.scales import with_scales
from .quality.expectations import with_pins
from .repair.changes import on_frames
from .request import Request
from .result import Result, RigSolution
from .root_motion.carrying import RootMotion, placed, plan_root_motion
from .root_motion.derived import STEADYING, derived_path, steadied
from .root_motion.moving import put_root
from .root_motion.path import LEVEL, origin_of
from .seams.closing import close_seams
from .timeline.solved import SolvedFrames
from .timeline.timeline import Timeline


def place(pair: FittedPair, timeline: Timeline, solved: SolvedFrames, request: Request) -> RigSolution:
    """Keep the frames that were asked for, and stand them where they belong in the target's world."""
    rig, kept = pair.target.rig, request.kept_frames
    root, origin = plan_root_motion(pair, request), timeline.origin
    is_fixed = pair.has_set_place  # the solve has stood it where it belongs
    if pair.world and (is_fixed or pair.world.flatten):
        root = _root_in_world(root)
    if root and root.source:
        root, origin = placed(root, kept, float(origin[2]), None if pair.same_skeleton else pair.source.rig)
    elif request.frames and not is_fixed:  # the kept frames start where the whole clip would
        hips = solved.controls.positions["hips"]
        origin = origin + (hips[kept][0] - hips[0]) * LEVEL
    solved = solved[kept]
    if pair.same_skeleton and is_fixed:
        controls = solved.controls | Controls({OFFSETS: _unmoved(rig, solved.controls, origin)})
    elif pair.same_skeleton:
        origin = _lifted_by_its_clip(pair, float(timeline.origin[2])) * Z
        controls = _put_back(rig, solved.controls, timeline.origin - origin)
    else:
        controls = translate(solved.controls, timeline.origin - origin)
    lift = request.options.floor_height / rig.root.scale
    solved, floor = replace(solved, controls=translate(controls, Z * lift)), timeline.origin[2] - origin[2] + lift
    warnings = pair.warnings
    if timeline.route:
        from .world.marks import refuse_if_blocked, refuse_if_out_of_reach, world_warnings

        refuse_if_blocked(timeline.route, rig, solved.expected, request.motion.fps)
        refuse_if_out_of_reach(timeline.route, rig, solved.expected, request.motion.fps)
        warnings += tuple(world_warnings(timeline.route, rig, solved.expected, request.motion.fps))
    return RigSolution(pair, timeline, solved, float(floor), warnings, origin, root)


def _root_in_world(root: RootMotion | None) -> RootMotion | None:
    """The body no longer goes the way of an authored root, so one is derived from it."""
    if root is None or root.source is None:
        return root
    return RootMotion(root.mode, True) if root.asked_for or not root.source.is_still else None


def _lifted_by_its_clip(pair: FittedPair, floor_level: float) -> float:
    """How far: a BVH rests with its hips on the origin, and its clips stand there. 0 if the target is sunk too."""
    height, target = float(origin_of(pair.source.rig)[2]), pair.target.rig
    depth = (min(target.character.origin_height, 0.0) - target.root.position[2]) / target.root.scale
    return height if max(abs(floor_level - height), depth) < SUNK < height else 0.0


def _put_back(rig: Rig, controls: Controls, origin: Floats) -> Controls:
    """A character's own clip stays where it was, with the bones that no control carries, such as a root."""
    return translate(controls, origin) | Controls({OFFSETS: _unmoved(rig, controls, origin)})


def _unmoved(rig: Rig, controls: Controls, origin: Floats) -> Floats:
    return controls.positions[OFFSETS] + (rig.carriers < 0)[:, None] * origin


def apply_pins(solution: RigSolution, request: Request) -> RigSolution:
    """Bring hands, feet and hips to their pins, with the contacts held and the arms out of the body."""
    if not request.pins:
        return solution
    from .pins.meeting import meet_pins

    target, timeline, options = solution.pair.target, solution.timeline, request.options
    drift = (1 - options.strength("clean_up")) * timeline.floor_drift[timeline.shown[request.kept_frames]]
    controls, floor = solution.solved.controls, solution.floor_height + drift
    if timeline.route:  # the pins' solve takes all that is higher for steps
        floor = floor + _ground_level(timeline, request).min()
    pinned = meet_pins(target, controls, request.pins, floor, request.motion.fps, options.strength("body"))
    expected = with_pins(solution.solved.expected, target.rig, [Part(pin.part) for pin in request.pins], pinned.free)
    solved = replace(solution.solved, controls=pinned.controls, expected=expected)
    return replace(solution, solved=solved, warnings=(*solution.warnings, *pinned.warnings), unpinned=controls)


def _ground_level(timeline: Timeline, request: Request) -> Floats:
    """(F,) under the body, on the kept frames."""
    assert timeline.route
    return timeline.route.level[timeline.shown[request.kept_frames]]


def finish(solution: RigSolution, request: Request) -> Result:
    """The result, with a loop's seam closed, and with root motion derived if that is wanted and was not authored."""
    rig, fps = solution.pair.target.rig, request.motion.fps
    body = motion_of_controls(rig, solution.solved.controls, fps)
    [closed] = close_seams([solution], [request], body)
    if closed is not solution:
        solution, body = closed, motion_of_controls(rig, closed.solved.controls, fps)
    return result_of(with_derived_root(solution, body, request), body, request)


def with_derived_root(solution: RigSolution, body: Motion, request: Request) -> RigSolution:
    if not solution.root or solution.root.path:
        return solution
    path = derived_path(solution.pair.target.rig, body)
    path = replace(path, restarts=path.restarts and not request.pins)  # they are places in the world
    if world := solution.pair.world:  # it rides on the ground
        level = steadied(_ground_level(solution.timeline, request), STEADYING, body.fps)
        path = replace(path, moves=path.moves + level[:, None] * Z, restarts=path.restarts and not world.is_fixed)
    return replace(solution, root=replace(solution.root, path=path))


def result_of(solution: RigSolution, body: Motion, request: Request) -> Result:
    """Add to the motion of the target's rig its extra bones, the root motion, its own motion and its IK bones."""
    rig, solved, root = solution.pair.target.rig, solution.solved, solution.root
    result = Result(
        motion=body,
        keyed=keyed_bones(rig, solved.controls),
        anchors=solved.anchors,
        contacts=solved.contacts,
        warnings=solution.warnings,
        repairs=on_frames(solution.pair.repairs, request.kept_frames),
        first_frame=request.kept_frames.start or 0,
        solution=solution,
    )
    result = with_scales(_with_extra_bones(result, solution.pair, request), solution.pair, request)
    if root and root.path and not _is_there_already(root, solution.pair):
        rooted = put_root(rig, result.motion, root.path, root.mode)
        result = replace(result, motion=rooted.motion, keyed=result.keyed | rooted.moved, travel=rooted.travel)
    if request.is_partial and request.own_motion:
        result = on_groups(result, rig, request.own_motion, request.groups)
    return _with_ik_bones(result, solution.pair, request)


def _is_there_already(root: RootMotion, pair: FittedPair) -> bool:
    """A root bone rests unless it is moved. With one skeleton on both sides, the offsets have moved it."""
    assert root.path
    return not root.asked_for and root.mode == "bone" and (pair.same_skeleton or root.path.rests)


def _with_extra_bones(result: Result, pair: FittedPair, request: Request) -> Result:
    if pair.same_skeleton and request.mappers is None:  # the offsets have moved them
        return result
    rig, played = pair.target.rig, pair.motion[request.kept_frames]
    motion = beside_the_rig(pair.source.rig, played, rig, result.motion, request.mappers)
    if motion is result.motion:
        return result
    moved = changed_bones(motion, result.motion, request.target.skeleton.parents, rig.root.scale)
    return replace(result, motion=motion, keyed=result.keyed | moved)


def _with_ik_bones(result: Result, pair: FittedPair, request: Request) -> Result:
    """On their hands and feet, unless the same skeleton's clip has keyed them to be elsewhere."""
    rig = pair.target.rig
    skeleton = rig.character.skeleton
    leaders = find_leaders(skeleton, rig.own_roles)
    if leaders and pair.same_skeleton:
        own = pair.source.rig.character.skeleton
        at_rest = Motion(own.positions[None], own.rotations[None], pair.motion.fps)
        keyed = changed_bones(pair.motion, at_rest, own.parents, pair.source.rig.root.scale)
        leaders = {
            bone: leader
            for bone, leader in leaders.items()
            if not keyed[bone] or is_on_leader(own, pair.motion.positions, bone, leader)
        }
    if not leaders:
        return result
    motion = follow_leaders(skeleton, result.motion, leaders)
    moved = changed_bones(motion, result.motion, skeleton.parents, rig.root.scale)
    if not request.is_partial:
        moved = with_ancestors(moved | np.isin(np.arange(len(skeleton)), list(leaders)), skeleton.parents)
    return replace(result, motion=motion, keyed=result.keyed | moved)
