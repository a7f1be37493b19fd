"""Fitting a camera and a pose to the first frame."""

from dataclasses import dataclass, replace

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.vectors import Bools, Floats, Z, cross, ramp, unit, wrapped
from ....retarget.progress import Task, within
from ...camera import Camera
from ...extra import library
from ...panning import turn_between
from ..matching.cutout import Cutout
from ..matching.picture_fit import CLOSING_IN, Match, PictureFit
from ..matching.search import DRAWING_NEAR, search_body, search_limbs, unbent
from ..model.equations import contortion
from ..model.puppet import PuppetPose, SkinnedPuppet
from ..model.raster import box_round, cropped, rasterise

TRIED_BEARINGS = np.radians(np.arange(0, 360, 15))  # from the character's front, towards its left
ELEVATIONS = np.radians([5, 25, 50])
LIKELY_FOCAL = 1.2  # of the picture's longer side: between a phone's lens and Blender's own
OTHER_LENSES = (0.65, 1.6, 2.8)  # times that
THUMBNAIL = 64  # pixels that the subject spans while the views are compared
VIEWS_REFINED, VIEWS_SEARCHED = 8, 3
MOST_SEARCHES, SEARCH_GAIN = 4, 0.05  # of the best view, for as long as each takes this share off its cost
STILL_IN_RACE = 0.3  # of the best view's cost
DISTINCT_VIEW = np.radians(25)
BACK_VIEW_COST = 0.3  # of the cost: from behind, a silhouette is much as it is from in front, where people film
CLIP_POSE_COST = 0.1  # of the cost: among several poses, one fits a little better by chance
BEHIND_IT = np.radians([90, 115])
USUAL_ELEVATION = np.radians(10)
ELEVATION_ABOVE, ELEVATION_BELOW = np.radians([60, 35])  # a camera that is so far from it doubles the cost
LENS_COST = 0.3  # of the cost, for each factor of e from the likely lens, squared
AS_RENDERED, WORTH_POSING = 0.8, 0.04  # agreements of outlines
BETTER_POSED = 0.25  # of the cost
RIGID_BODY = 1e8  # times the joints' resistance


@dataclass(frozen=True, eq=False)
class Opening:
    """One reading of the first frame."""

    puppet: SkinnedPuppet
    camera: Camera  # of the whole picture
    pose: PuppetPose
    cost: float = np.inf
    is_exact: bool = False  # the frame is a render of the scene as it was given

    def with_match(self, match: Match) -> "Opening":
        return replace(self, pose=match.pose, cost=match.cost)


@dataclass(frozen=True, eq=False)
class FirstFrame:
    cutout: Cutout

    @property
    def silhouette(self) -> Bools:
        return self.cutout.silhouette

    def fit(self, opening: Opening) -> PictureFit:
        box = box_round(np.argwhere(self.silhouette)[:, ::-1].astype(float), 40, opening.camera.size)
        return PictureFit(opening.puppet, cropped(opening.camera, box), self.cutout[box])


def fitted_opening(
    frame: FirstFrame, puppets: list[SkinnedPuppet], lens: Camera, bearing: float | None, may_zoom: bool
) -> Task[Opening]:
    """`lens` is a level camera. `bearing`, in radians, is where the user says that it stands."""
    bearings = TRIED_BEARINGS if bearing is None else bearing + np.radians([-20, 0, 20])
    rough = yield from within(_rough_views(frame, puppets, lens, bearings), 0, 0.15)
    near = []
    for number, opening in enumerate(rough):
        near.append(_grounded(approached(frame, opening)))
        yield 0.15 + 0.25 * number / len(rough)
    near = _distinct(sorted(near, key=lambda each: _view_cost(each, bearing)))[:VIEWS_SEARCHED]
    near = [each for each in near if each.cost <= 2 * near[0].cost]
    rigid = _grounded(_rigidly_fitted(frame, near[0], may_zoom))
    if is_as_rendered(frame, rigid):
        return replace(rigid, is_exact=True)
    best = yield from within(_best_searched(frame, near, bearing), 0.4, 1)
    return _grounded(_with_best_lens(frame, best) if may_zoom else best)


def is_as_rendered(frame: FirstFrame, opening: Opening) -> bool:
    """Whether the pose fits so well that turning its joints would gain next to nothing."""
    fit = frame.fit(opening)
    own = fit.match(opening.pose)
    if own.agreement < AS_RENDERED:
        return False
    posed = fit.refined(own, (5.0, *CLOSING_IN))
    return posed.agreement < own.agreement + WORTH_POSING and posed.cost > (1 - BETTER_POSED) * own.cost


def likeness(frame: FirstFrame, opening: Opening) -> float:
    """From 0 to 1: how well the outlines agree, and how little the joints are forced for it."""
    fit, forced = frame.fit(opening), contortion(opening.puppet.linkage, opening.pose)
    return float(fit.match(opening.pose).agreement * np.exp(-(forced**2)))


def approached(frame: FirstFrame, opening: Opening) -> Opening:
    """The body as a whole comes first, and then its joints."""
    fit = frame.fit(opening).coarse
    pose = fit.drawn_near(opening.pose, DRAWING_NEAR, stiffening=300)
    return opening.with_match(fit.refined(unbent(fit, pose), CLOSING_IN[1:]))


def searched(frame: FirstFrame, opening: Opening, seed: int = 0) -> Task[Opening]:
    fit = frame.fit(opening).coarse
    match = yield from within(search_body(fit, fit.match(opening.pose)), 0, 0.3)
    return opening.with_match(fit.refined((yield from within(search_limbs(fit, match, seed), 0.3, 1)), CLOSING_IN))


def view_of(opening: Opening) -> tuple[float, float]:
    """The camera's bearing and elevation, in radians."""
    left, way = opening.puppet.linkage.axes[0, 0], unit(opening.camera.position - opening.puppet.linkage.pivots[0])
    bearing, downwards = np.arctan2(way @ left, way @ cross(left, Z)), -opening.camera.camera_from_world[2, 2]
    return float(bearing), float(np.arcsin(np.clip(downwards, -1, 1)))


def _best_searched(frame: FirstFrame, openings: list[Opening], bearing: float | None) -> Task[Opening]:
    """The right view may take several searches to get ahead. So each stays in the race while it is near the best."""
    before = np.inf
    for seed in range(MOST_SEARCHES):
        found = []
        for opening in openings:
            share = seed / MOST_SEARCHES
            found.append(_grounded((yield from within(searched(frame, opening, seed), share, share))))
        costs = np.array([_view_cost(each, bearing) for each in found])
        least = costs.min()
        openings = [found[each] for each in np.argsort(costs) if costs[each] - least <= STILL_IN_RACE * least]
        if before - least < SEARCH_GAIN * least:
            break
        before = least
    return openings[0]


def _view_cost(opening: Opening, stated: float | None) -> float:
    bearing, elevation = view_of(opening)
    behind = ramp(abs(wrapped(np.array(bearing - (stated or 0)))), *BEHIND_IT)
    tilt = (elevation - USUAL_ELEVATION) / (ELEVATION_ABOVE if elevation > USUAL_ELEVATION else ELEVATION_BELOW)
    doubt = BACK_VIEW_COST * behind + tilt**2 + CLIP_POSE_COST * opening.puppet.is_from_a_clip
    doubt += contortion(opening.puppet.linkage, opening.pose)
    return float(opening.cost * (1 + doubt))


def _rough_views(
    frame: FirstFrame, puppets: list[SkinnedPuppet], lens: Camera, bearings: Floats
) -> Task[list[Opening]]:
    """From each side, the camera is put where the model has the subject's middle and area."""
    cv2, pixels = library("cv2"), np.argwhere(frame.silhouette)[:, ::-1] + 0.5
    span = np.ptp(pixels, axis=0).max() + 1
    box = box_round(pixels, span / 3, lens.size)
    scale = THUMBNAIL / span
    small = cv2.resize(frame.silhouette[box].astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    wanted, views = cv2.GaussianBlur(small, (0, 0), 1.5), []
    for number, puppet in enumerate(puppets):
        vertices, left = puppet.vertices(puppet.unmoved), puppet.linkage.axes[0, 0]
        centre = puppet.scattered.among(vertices).mean(0)
        for bearing in bearings:
            for elevation in ELEVATIONS:
                aim, distance = pixels.mean(0), lens.focal * puppet.linkage.size / span
                axes = _axes_towards(lens.rays(aim), np.arctan2(left[1], left[0]) + bearing, elevation)
                for _ in range(2):
                    camera = replace(lens, camera_from_world=axes)
                    camera = replace(camera, position=centre - distance * camera.rays(aim))
                    thumbnail = cropped(camera, box).resized((small.shape[1], small.shape[0]))
                    covered = rasterise(vertices, puppet.triangles, thumbnail).covered
                    if covered.any():
                        middle = (np.argwhere(covered).mean(0)[::-1] + 0.5) / scale + [box[1].start, box[0].start]
                        aim, distance = aim + pixels.mean(0) - middle, distance * np.sqrt(covered.sum() / small.sum())
                apart = np.abs(cv2.GaussianBlur(covered.astype(np.float32), (0, 0), 1.5) - wanted).sum()
                views.append(Opening(puppet, camera, puppet.unmoved, 100 * apart / small.sum()))
            yield (number + (bearing - bearings[0]) / (2 * np.pi)) / len(puppets)
    return _distinct(sorted(views, key=lambda each: _view_cost(each, None)))[:VIEWS_REFINED]


def _axes_towards(ray: Floats, heading: float, elevation: float) -> Floats:
    """Of a camera that looks down by `elevation`, and whose `ray` comes from this heading. `ray` is a level one's."""
    heading += np.arctan2(ray[0], ray[1])
    right = np.array([np.cos(heading), np.sin(heading), 0])
    away = np.cos(elevation) * cross(Z, right) - np.sin(elevation) * Z
    return np.array([right, cross(away, right), away])


def _distinct(openings: list[Opening]) -> list[Opening]:
    """Without those that have much the view of an earlier one."""
    kept: list[Opening] = []
    for opening in openings:
        alike = (each for each in kept if each.puppet is opening.puppet)
        if all(np.abs(wrapped(np.subtract(view_of(each), view_of(opening)))).max() > DISTINCT_VIEW for each in alike):
            kept.append(opening)
    return kept


def _grounded(opening: Opening) -> Opening:
    """The same picture, with the body back where it started, upright and on its floor, and the camera moved instead."""
    puppet, camera, pose = opening.puppet, opening.camera, opening.pose
    before, after = (puppet.scattered.among(puppet.vertices(each)) for each in (puppet.unmoved, pose))
    away = camera.camera_from_world[2] @ turn_between(before - before.mean(0), after)
    right = unit(cross(away, Z))  # the horizon stays level
    axes = np.array([right, cross(away, right), away])
    turn = axes.T @ camera.camera_from_world
    hips = puppet.linkage.pivots[0] + pose.shift
    lift = (before[:, 2].min() - (puppet.linkage.pivots[0] + (after - hips) @ turn.T)[:, 2].min()) * Z
    turns = np.vstack([quat.multiply(quat.from_matrix(turn), pose.turns[0]), pose.turns[1:]])
    position = puppet.linkage.pivots[0] + lift + turn @ (camera.position - hips)
    return replace(
        opening, camera=replace(camera, camera_from_world=axes, position=position), pose=PuppetPose(lift, turns)
    )


def _rigidly_fitted(frame: FirstFrame, opening: Opening, may_zoom: bool) -> Opening:
    """In its start pose."""
    fit = frame.fit(opening)
    match = fit.refined(fit.match(opening.puppet.unmoved), (5.0, *CLOSING_IN), stiffening=RIGID_BODY)
    rigid, is_near = opening.with_match(match), match.agreement > AS_RENDERED - 0.15
    return _with_best_lens(frame, _grounded(rigid), RIGID_BODY) if may_zoom and is_near else rigid


def _with_best_lens(frame: FirstFrame, opening: Opening, stiffening: float = 0.0) -> Opening:
    tried = []
    centre = opening.puppet.scattered.among(opening.puppet.vertices(opening.pose)).mean(0)
    seen = opening.camera.to_camera(centre)
    for factor in (1.0, *OTHER_LENSES):
        zoomed = seen * [1, 1, factor]
        turn = quat.to_matrix(quat.between(seen, zoomed))  # so that it is still seen from the same side
        axes = turn @ opening.camera.camera_from_world
        camera = replace(opening.camera, focal=factor * opening.camera.focal, camera_from_world=axes)
        other = replace(opening, camera=replace(camera, position=centre - zoomed @ axes))
        fit = frame.fit(other)
        match = fit.refined(fit.match(other.pose), CLOSING_IN, stiffening=stiffening)
        tried.append(replace(other, pose=match.pose, cost=match.cost * (1 + LENS_COST * np.log(factor) ** 2)))
    return min(tried, key=lambda each: each.cost)
