"""Walks, runs and crawls on stairs, slopes and stepping stones, and sitting down on a chair, measured on the skin.

python benchmarks/quality/grounds.py [CHARACTER...]

It needs `../shared` beside an installed RigSpace. Each ground is one profile drawn out sideways, so the distance to it
is exact, and shares no code with the solver. What is planted is told from the same retarget on a flat floor.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rigspace.character import Character, Clip, Motion, RetargetError
from rigspace.character.roles.biped import find_roles
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.demo.world import chair, crawl
from rigspace.formats.clips import load_character, load_clip
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import Bools, Floats
from rigspace.retarget import Result, WorldMesh
from rigspace.retarget.pairing import FitCache
from rigspace.retarget.pipeline import solve
from rigspace.retarget.progress import complete
from rigspace.retarget.request import Request
from rigspace.retarget.root_motion.path import carried
from rigspace.retarget.world.scenery import Scenery

DATA = Path(__file__).resolve().parents[3] / "shared/data"
CHARACTERS = (
    "mh_average_mixamonames",
    "mh_child_cmunames",
    "mh_tallthin_makehuman",
    "mh_obese_unreal",
    "kaykit_barbarian_chibi",
    "kenney_bighead",
    "bunny_fat_unreal",
    "godot_robot",
    "quaternius_mech_george",
)
CLIPS = {  # the file, and its frames
    "Walk": ("cmu_02_01_walk", slice(1, None)),
    "Fast walk": ("cmu_08_01_walk", slice(1, None)),
    "Run": ("cmu_09_01_run", slice(1, None)),
    "Crawl on elbows": ("accad_crawl", slice(90, 330)),
}
FIRST_EDGE, FAR = 0.5, 30.0  # metres from the hips at the start
POINTS, RATE = 4000, 30  # of the skin; and how many frames a second are looked at
ON_THE_FLOOR = 1.0  # centimetres
FITS: FitCache = {}


def flight(run: float, rise: float) -> list[tuple[float, float]]:
    return [(-FAR, 0), *((FIRST_EDGE + run * (i // 2), rise * ((i + 1) // 2)) for i in range(81)), (FAR, 40 * rise)]


def stones(width: float, gap: float) -> list[tuple[float, float]]:
    points = [(-FAR, 0.0), (FIRST_EDGE, 0.0)]
    for i in range(30):
        start, top = FIRST_EDGE + gap + i * (width + gap), 0.04 * (i % 3)
        points += [(start - gap, -1), (start, -1), (start, top), (start + width, top)]
    return points


GROUNDS = {  # the profile as distances and heights in metres, and the degrees by which it is turned from the path
    "Stairs up": (flight(0.28, 0.175), 0),
    "Stairs down": (flight(0.28, -0.175), 0),
    "Stairs askew": (flight(0.32, 0.15), 25),
    "Slope up": ([(-FAR, 0), (FIRST_EDGE, 0), (FAR, 0.45 * FAR)], 0),
    "Slope down": ([(-FAR, 0), (FIRST_EDGE, 0), (FAR, -0.45 * FAR)], 0),
    "Stones": (stones(0.4, 0.15), 0),
}
CRAWLED = "Stairs up", "Stairs down", "Slope up"  # a crawl takes several times as long to solve


@dataclass(frozen=True)
class Ground:
    profile: Floats  # (N, 2)
    start: Floats  # (3,)
    way: Floats  # (3,) along the floor

    @property
    def mesh(self) -> WorldMesh:
        aside = FAR * np.cross(self.way, [0, 0, 1])
        line = self.start + self.profile[:, :1] * self.way + self.profile[:, 1:] * [0, 0, 1]
        quads = np.arange(0, 2 * len(line) - 2, 2)[:, None, None] + np.array([[0, 2, 1], [1, 2, 3]])
        return WorldMesh("Ground", np.stack([line - aside, line + aside], 1).reshape(-1, 3), quads.reshape(-1, 3))

    def distances(self, points: Floats) -> Floats:
        """Of (..., 3) points; negative inside."""
        along, height = (points - self.start) @ self.way, points[..., 2] - self.start[2]
        nearest = np.full(along.shape, np.inf)
        for a, b in pairwise(self.profile):
            if (near := (along > a[0] - 0.3) & (along < b[0] + 0.3)).any():
                offsets = np.column_stack([along[near], height[near]]) - a
                shares = np.clip(offsets @ (b - a) / ((b - a) @ (b - a)), 0, 1)
                nearest[near] = np.minimum(nearest[near], np.hypot(*(offsets - shares[:, None] * (b - a)).T))
        return nearest * np.sign(height - np.interp(along, *self.profile.T))


class Figures(NamedTuple):
    """The worst of a clip. Lengths are in centimetres on a character of 180 cm."""

    gap: float  # under what is planted
    depth: float  # of any skin, beyond that on a flat floor
    slide: float  # the mean, a second
    jolt: float  # degrees
    flat_jolt: float


def in_world(result: Result) -> Motion:
    return result.motion if result.travel is None else carried(result.motion, result.travel)


class Trial:
    """One clip on one character."""

    def __init__(self, clip: Clip, target: Character) -> None:
        self.clip, self.target, self.roles = clip, target, find_roles(target)
        self.frames = np.arange(0, len(clip.motion) - 1, max(1, round(clip.motion.fps / RATE)))
        self.centimetre = np.ptp(target.skin.vertices[:, 2]) / 180
        self.floor = target.skin.vertices[:, 2].min()
        self.corners, self.shares = self._points()
        self.flat = self.solved(None)
        heights = (self.skin(self.flat)[..., 2] - self.floor) / self.centimetre
        self.flat_depth = max(-heights.min(), 0)
        self.planted = {
            part: (own, (self.flat.contacts[part][self.frames] > 0.99) & (heights[:, own].min(1) < ON_THE_FLOOR))
            for part, own in self._parts()
            if part in self.flat.contacts and own.any()
        }

    def solved(self, ground: WorldMesh | None, seat: WorldMesh | None = None) -> Result:
        request = Request(self.clip.character, self.clip.motion, self.target, scenery=Scenery(ground, seat))
        return complete(solve(request, FITS))

    def ground(self, profile: list[tuple[float, float]], degrees: float) -> Ground:
        first, last = in_world(self.flat).positions[[0, -1], self.roles.hips]
        heading = np.arctan2(*(last - first)[1::-1]) + np.radians(degrees)
        return Ground(
            np.array(profile), np.append(first[:2], self.floor), np.array([np.cos(heading), np.sin(heading), 0])
        )

    def skin(self, result: Result) -> Floats:
        """(F, P, 3)"""
        skin, rest, motion = self.target.skin, self.target.skeleton, in_world(result)[self.frames]
        turns = quat.to_matrix(quat.multiply(motion.rotations, quat.inverse(rest.rotations)))
        points = np.einsum("pc,pca->pa", self.shares, skin.vertices[self.corners])
        bones, weights = skin.bones[self.corners], skin.weights[self.corners] * self.shares[..., None]
        posed = np.zeros((len(motion), *points.shape))
        for bone in np.unique(bones):
            share = (weights * (bones == bone)).sum((1, 2))
            own = share > 0
            moved = (points[own] - rest.positions[bone]) @ turns[:, bone].swapaxes(1, 2)
            posed[:, own] += share[own, None] * (moved + motion.positions[:, bone, None])
        return posed

    def on_ground(self, profile: list[tuple[float, float]], degrees: float) -> Figures:
        result = self.solved((ground := self.ground(profile, degrees)).mesh)
        distances, report = ground.distances(self.skin(result)) / self.centimetre, result.report()
        gap = max(distances[frames][:, own].min(1).max(initial=0) for own, frames in self.planted.values())
        depth = max(-distances.min() - self.flat_depth, 0)
        return Figures(gap, depth, report["slide"].mean, report["jolt"].worst, self.flat.report()["jolt"].worst)

    def sitting(self) -> Figures:
        """On a chair that is scaled to its height. The gap is that of its seat."""
        seat = chair()
        seat = replace(seat, vertices=seat.vertices * 100 * self.centimetre + [0, 0, self.floor])
        result = self.solved(None, seat)
        skin, report, boxes = self.skin(result), result.report(), seat.vertices.reshape(-1, 8, 3)
        outside = [np.maximum(box.min(0) - skin, skin - box.max(0)) / self.centimetre for box in boxes]
        gaps = np.linalg.norm(np.maximum(outside[0], 0), axis=-1).min(1)[result.contacts["seat"][self.frames] > 0.99]
        depth = max(-min(each.max(-1).min() for each in outside), 0)
        return Figures(gaps.max(), depth, report["slide"].mean, report["jolt"].worst, self.flat.report()["jolt"].worst)

    def _points(self) -> tuple[Floats, Floats]:
        """The corners of a face and their shares, for some vertices and as many points between them."""
        skin, random = self.target.skin, np.random.default_rng(0)
        a, b, c = skin.vertices[skin.triangles.T]
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        vertices = random.permutation(np.unique(skin.triangles))[:POINTS]
        faces = skin.triangles[random.choice(len(areas), POINTS, p=areas / areas.sum())]
        corners = np.concatenate([np.tile(vertices[:, None], 3), faces])
        return corners, random.dirichlet(np.ones(3), len(corners))

    def _parts(self) -> Iterator[tuple[str, Bools]]:
        """The points of each part. A boot may be skinned to the shin, and a kneeling shin may lie on an edge."""
        skin = self.target.skin
        owners = skin.bones[np.arange(len(skin.bones)), skin.weights.argmax(1)][self.corners[:, 0]]
        is_low = skin.vertices[self.corners[:, 0], 2] < self.target.skeleton.positions[self.roles.legs[0].end, 2]
        for (end, middle), limbs in ((("foot", "knee"), self.roles.legs), (("hand", "elbow"), self.roles.arms)):
            for side, limb in zip("LR", limbs, strict=True):
                lower = [limb.lower, *limb.lower_twists]
                yield f"{end}.{side}", np.isin(owners, [limb.end, *limb.digits]) | (np.isin(owners, lower) & is_low)
                yield f"{middle}.{side}", np.isin(owners, [limb.upper, *limb.upper_twists, *lower])


def print_row(clip: str, world: str, trials: list[Trial], measure: Callable[[Trial], Figures]) -> None:
    """The median and the worst of the characters."""
    rows = []
    for trial in trials:
        try:
            rows.append(measure(trial))
            print(f"{clip}, {world}, {trial.target.name}: {np.round(rows[-1], 1)}", file=sys.stderr)
        except RetargetError as error:
            print(f"{clip}, {world}: {error}", file=sys.stderr)
    cells = " | ".join(f"{np.median(each):.1f} / {max(each):.1f}" for each in zip(*rows, strict=True))
    print(f"| {clip} | {world} | {len(trials) - len(rows)} | {cells} |", flush=True)


def main() -> None:
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    targets = [load_character(DATA / f"characters/{name}.glb") for name in sys.argv[1:] or CHARACTERS]
    clips = {label: load_clip(DATA / f"motions/{name}.bvh").cut(frames) for label, (name, frames) in CLIPS.items()}
    on_knees = crawl(AVERAGE, cycles=4)
    clips["Crawl on knees"] = Clip("Crawl", mannequin(AVERAGE), on_knees, np.arange(len(on_knees), dtype=float))
    print("| Clip | World | Refused | Gap | Depth | Slide | Jolt | Jolt on a flat floor |\n" + "|---" * 8 + "|")
    for label, clip in clips.items():
        trials = [Trial(clip, target) for target in targets]
        for title, (profile, degrees) in GROUNDS.items():
            if title in CRAWLED or not label.startswith("Crawl"):
                print_row(label, title, trials, partial(Trial.on_ground, profile=profile, degrees=degrees))
    sits = load_clip(DATA / "motions/quaternius_ual_library.glb", "Sitting_Enter")
    print_row("Sitting down", "Chair", [Trial(sits, target) for target in targets], Trial.sitting)


if __name__ == "__main__":
    main()
