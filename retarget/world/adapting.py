"""From a target that is planted on a flat floor, to one that meets its world.

The flat solve has settled how each foot rolls, and when it is down. Here each footing is moved as a whole to its place,
the body is carried after them, and the contact solve holds them there. A last solve smooths the limbs, and keeps
them out of the world's meshes.
"""

from dataclasses import replace

import numpy as np

from ...geometry import curves, two_bone
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Z, dot, length, ramp
from ...rig_template.controls import Controls
from ...rig_template.evaluate import limb_root
from ...rig_template.parts import ELBOWS, HANDS, Part
from ...rig_template.patches import patches_by_part
from ...rig_template.rig import RigLimb
from ...rig_template.state import RigState
from ..root_motion.derived import steadied
from ..root_motion.path import LEVEL
from ..work import Work
from . import carrying
from .ground import footholds, headroom, lying, rolling, swings
from .ground.landing import Landing, end_patch, sole_box
from .paths import LimbPath, limb_path
from .route import WorldRoute, plain_route
from .seats import approach
from .seats.leaning import plan_leaning
from .seats.resting import Resting, RestSetting, held_on
from .seats.rests import Rest
from .seats.sitting import plan_sitting
from .seats.surfaces import STEEPEST_THIGH
from .solids.keeping_out import keep_out_of_world
from .solving import OVERREACH, Paths, held_on_paths
from .stances import LimbFooting, find_footings

SWAY_SECONDS = 0.15  # what is quicker is the hips' sway, which is not scaled with the take
STEPPED_OVER = 0.33  # body sizes over the footings before and after: what is higher is not cleared
INSIDE_BY = 0.25  # body sizes: a surface that is more than this over a hand or a foot is overhead
STEP_AHEAD = 0.4  # seconds
LOW_HAND = 0.7  # body sizes over the ground: a hand that is always higher meets none of it
MOST_SETTLING = 0.06  # leg lengths by which a foot rises or sinks as it rolls over a bump
SETTLE_SECONDS = 0.03


def adapt(work: Work) -> Work:
    flat, fps, patches = work.target, work.fps, work.pair.target.patches
    with_skin = patches_by_part(patches).keys() & patches_by_part(work.pair.source.patches).keys()
    rests = [each for each in work.rests if each.part in with_skin]
    route = work.route or plain_route(len(flat))
    attitude = _attitude(work, route)
    shift = attitude.shift
    setting = RestSetting(work.source, work.pair.source.patches, flat.with_digits(), patches, route, shift, fps)
    restings = [(plan_sitting if rest.part is Part.SEAT else plan_leaning)(rest, setting) for rest in rests]

    roughly = carrying.carried(flat, attitude)
    footings = find_footings(
        work.source.rig, work.source_controls, flat, roughly.controls, work.contacts, rests, route, fps
    )
    footings = [approach.beside_rest(each, restings, flat, fps) for each in footings]
    footings = [approach.clear_of_seat(each, restings, flat, route, fps) for each in footings]
    if route.ground:
        footings = footholds.land(footings, Landing(flat, roughly, patches, route, fps))
    shift = shift + carrying.riding(footings, flat.controls, roughly.controls, fps) * (1 - route.lying[:, None])
    seated = np.zeros(len(flat))
    for each in restings:
        shift, seated = each.reached_from(shift), np.maximum(seated, each.near)

    body = carrying.carried(flat, attitude._replace(shift=shift))
    standing = (1 - seated) * (1 - route.lying)
    if route.ground:
        body = headroom.bowing(carrying.leaning_uphill(body, route, fps), patches, route.ground, standing, fps)
    paths = {}
    for limb in flat.rig.limbs:
        path = limb_path(
            limb, [each for each in footings if each.limb is limb], flat.controls, body.controls, route, fps
        )
        if limb.sole:
            paths[limb] = _dangling(limb, path, body, footings, restings)
        else:
            paths[limb] = _on_its_elbow(limb, path, body, restings)
    body, paths = _within_reach(work, route, body, paths, standing)
    paths = {limb: _over_ground(work, route, body, limb, path) for limb, path in paths.items()}
    solved = held_on_paths(work, route, body, paths, restings)
    solved = replace(solved, contacts=replace(solved.contacts, leaning=_leaning(rests, len(flat), fps)))
    return keep_out_of_world(solved, body if route.ground or route.keeps_place else None)


def _leaning(rests: list[Rest], count: int, fps: float) -> dict[Part, Floats]:
    """By part, (F,) from 0 to 1, for the later stages to keep. A forearm is kept at both its ends."""
    leaning: dict[Part, Floats] = {}
    for rest in rests:
        for part in (rest.part, HANDS[ELBOWS.index(rest.part)]) if rest.part in ELBOWS else (rest.part,):
            leaning[part] = np.maximum(held_on(rest.frames, count, fps), leaning.get(part, 0))
    return leaning


def _attitude(work: Work, route: WorldRoute) -> lying.Attitude:
    shift, flat, fps = _base_shift(work, route), work.target, work.fps
    if not (route.ground and route.solids and route.lying.any()):
        return lying.Attitude(shift)
    levels = np.array([route.source_level, route.level])
    attitude = lying.along_ground(route.ground, flat, shift, levels, route.lying, fps)
    lift = lying.trunk_lift(route.solids, carrying.carried(flat, attitude), work.keys, route.lying, fps)
    return attitude._replace(shift=attitude.shift + lift[:, None] * Z)


def _base_shift(work: Work, route: WorldRoute) -> Floats:
    if not route.keeps_place:
        return route.shift
    offset = route.stretch * work.source_controls.positions["hips"] - work.target.fk.positions["hips"]
    return route.shift + steadied(offset, SWAY_SECONDS, work.fps) * LEVEL


def _dangling(
    leg: RigLimb, path: LimbPath, body: RigState, footings: list[LimbFooting], restings: list[Resting]
) -> LimbPath:
    """A sitter's foot that cannot reach the floor, or was not on it, goes with the body."""
    root, goal, loose = limb_root(body.trunk, leg), carrying.joint_at(leg, path.controls), np.zeros(len(body))
    knee, _, _ = two_bone.solve(root, goal, body.controls.positions[leg.pole], *leg.lengths)
    own_slope = -body.reaches[leg.control].directions[0][:, 2]
    too_steep = (root - knee)[:, 2] / leg.lengths[0] > np.maximum(np.sin(STEEPEST_THIGH), own_slope + 0.1)
    too_far = length(goal - root) > carrying.longest_span(body, leg) + OVERREACH
    for resting in (each for each in restings if each.rest.part is Part.SEAT):
        own = [each for each in footings if each.limb is leg and approach.is_during(each, resting)]
        down = path.down[resting.rest.frames] > 0
        if not any(each.on_ground for each in own) or (too_steep | too_far)[resting.rest.frames][down].mean() > 0.5:
            loose = np.maximum(loose, resting.near)
    if not loose.any():
        return path
    name, own_way = leg.control, path.controls
    moved = Controls(
        {name: own_way.positions[name] + loose[:, None] * (body.controls.positions[name] - own_way.positions[name])},
        {name: quat.slerp(own_way.rotations[name], body.controls.rotations[name], loose)},
    )
    return replace(path, controls=own_way | moved, down=path.down * (loose < 0.02), bound=path.bound * (1 - loose))


def _on_its_elbow(arm: RigLimb, path: LimbPath, body: RigState, restings: list[Resting]) -> LimbPath:
    """The hand of an arm that leans on its forearm is moved as the elbow is, on average."""
    for resting in (each for each in restings if each.rest.part is arm.pole):
        free = resting.near * (1 - path.bound)
        shift = (resting.place - body.pose.positions[arm.bones.lower])[resting.rest.frames].mean(0)
        moved = _moved(arm, path, free[:, None] * shift)
        path = replace(moved, bound=path.bound + free)
    return path


def _within_reach(
    work: Work, route: WorldRoute, body: RigState, paths: Paths, standing: Floats
) -> tuple[RigState, Paths]:
    """Where a leg is too short, its heel comes up and the hips go down. Where it has no room, its heel stays down."""
    paths, patches, fps = dict(paths), work.pair.target.patches, work.fps
    hinged, spare, down = {}, [], []
    for leg in body.rig.legs:
        path, longest, hinged[leg] = paths[leg], carrying.longest_span(body, leg), leg
        if route.ground:
            sole = sole_box(body.rig, leg, patches)
            hinged[leg] = rolling.hinged_on_edges(route.ground, leg, sole, path.controls, path.is_on_ground, fps)
        down.append(ramp(curves.smooth(path.down, SETTLE_SECONDS, fps), 0, 0.5) * standing)
        roll = rolling.heel_lifts(body, hinged[leg], path.controls, longest, down[-1], fps)
        rolled = replace(path, controls=path.controls | Controls(scalars={leg.foot_roll: roll}))
        # A foot that does not bend at its ball goes up on its tip.
        before, after = (dot(_end_skin(work, body, leg, each), path.normals).min(0) for each in (path, rolled))
        paths[leg] = _moved(leg, rolled, np.maximum(before - after, 0)[:, None] * path.normals)
        spare.append(carrying.spare_height(body, hinged[leg], paths[leg].controls, longest))
    lowering = carrying.crouch(np.array(spare), down, fps) - carrying.straightening(np.array(spare), down, route, fps)
    if route.ground:
        lowering = lowering + headroom.ducking(body, patches, route.ground, standing, fps)
    drop = lowering[:, None] * Z
    body = carrying.carried(body, lying.Attitude(-drop))
    paths = {limb: _moved(limb, path, -drop * (1 - path.bound[:, None])) for limb, path in paths.items()}
    for leg in hinged if route.ground else ():
        controls = rolling.with_heel_down(body, hinged[leg], paths[leg].controls, paths[leg].normals, standing, fps)
        controls, normals = rolling.about_own_hinges(leg, hinged[leg], controls, paths[leg].normals)
        paths[leg] = replace(paths[leg], controls=controls, normals=normals)
    return body, paths


def _moved(limb: RigLimb, path: LimbPath, shift: Floats) -> LimbPath:
    place = path.controls.positions[limb.control] + shift
    return replace(path, controls=path.controls | Controls({limb.control: place}))


def _end_skin(work: Work, body: RigState, limb: RigLimb, path: LimbPath) -> Floats:
    """(P, F, 3) of a hand or a foot on its path, whether or not the limb reaches that."""
    patches, state = [end_patch(work.pair.target.patches, limb)], body.with_fk(body.fk | path.controls)
    if work.route and work.route.solids:  # an edge may come between the points that a floor would meet
        patches.append(work.route.solids.patches.get(limb.bones.end))
    skin = np.concatenate([patch.coordinates(state.with_digits(not limb.sole)) for patch in patches if patch]).swapaxes(
        1, 2
    )
    return skin + carrying.joint_at(limb, path.controls) - state.end_of(limb)


def _over_ground(work: Work, route: WorldRoute, body: RigState, limb: RigLimb, path: LimbPath) -> LimbPath:
    """On it during a footing, and clear of it in between."""
    size, fps, place = body.rig.size, work.fps, path.controls.positions[limb.control]
    is_low = path.down.any() or (place[:, 2] - route.level).min() < LOW_HAND * size
    if not (route.ground and is_low and (patch := end_patch(work.pair.target.patches, limb))):
        return path
    skin = _end_skin(work, body, limb, path)
    flat_height = patch.lowest_height(work.target.with_digits(not limb.sole))
    room = np.maximum(flat_height - path.flat_level, 0)
    # It may be ahead of the body, over higher steps.
    ahead = route.level + STEP_AHEAD * np.maximum(curves.velocity(steadied(route.level, STEP_AHEAD, fps), fps), 0)
    # A crawler's hands and feet are far from its hips.
    ahead += route.lying * (body.controls.positions[limb.control][:, 2] - ahead)
    ceilings = np.fmax(path.ground_level, ahead) + STEPPED_OVER * size
    ceilings = np.maximum(ceilings, np.minimum(place[:, 2] + INSIDE_BY * size, route.level + LOW_HAND * size))
    standing = path.is_on_ground & (path.kneeling == 0)
    gaps = np.full(len(body), np.inf)
    gaps[standing] = route.ground.gaps(skin[:, standing], MOST_SETTLING).min(0)
    settling = np.where(np.isfinite(gaps), np.clip(room - gaps, -MOST_SETTLING, MOST_SETTLING), 0)
    settling = curves.fit_curve(settling, 1 + 30.0 * standing, 0.0, (3 * SETTLE_SECONDS) ** 2, fps)[:, None] * Z
    free = curves.runs(path.down == 0)
    lift = swings.over_edges(route.ground, skin + settling, ceilings, np.minimum(room, swings.SWING_ROOM), free, fps)
    return _moved(limb, path, settling + lift[:, None] * Z)
