"""Two dances on couples of all builds: how deep their real skins overlap, and the time beside that of two retargets.

python benchmarks/together.py [WORD]

A word such as `chibi` keeps only the couples with it. It needs `../shared` beside an installed RigSpace, and libigl.
"""

import sys
import time
from pathlib import Path

import igl
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from rigspace.character.model import main_bones
from rigspace.formats.clips import load_character, load_clip
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import Floats, along_segment, cross, dot, length, unit
from rigspace.retarget import Result, retarget
from rigspace.retarget.world.partners import retarget_together

DATA = Path(__file__).resolve().parents[2] / "shared/data"
CHARACTERS = {
    "average": "mh_average_mixamonames",
    "slim": "quaternius_female_unreal",
    "child": "mh_child_cmunames",
    "tall": "mh_tallthin_makehuman",
    "obese": "mh_obese_unreal",
    "chibi": "kaykit_barbarian_chibi",
    "bighead": "kenney_bighead",
    "bunny": "bunny_fat_unreal",
    "robot": "godot_robot",
    "mech": "quaternius_mech_george",
}
COUPLES = (
    ("tall", "average"),
    ("obese", "slim"),
    ("child", "tall"),
    ("obese", "chibi"),
    ("bighead", "child"),
    ("bunny", "robot"),
    ("mech", "average"),
)  # each leads in turn
TAKES = ("05", "10")
FIGURES = ("missed_partner", "avoidable_miss", "slide", "jolt")
SAMPLES, CHECKED, SAMPLE_RATE = 5000, 8, 7  # on a skin; of those, on a frame; frames a second


class PosedSkin:
    """A result's whole mesh, and points that are spread evenly over it."""

    def __init__(self, result: Result) -> None:
        rig = result.solution.pair.target.rig
        skin, self.skeleton, self.motion = rig.character.skin, rig.character.skeleton, result.motion
        assert skin
        self.triangles, self.centimetre = skin.triangles.astype(np.int64), rig.centimetre * rig.root.scale
        values = skin.weights[..., None] * np.column_stack([skin.vertices, np.ones(len(skin.vertices))])[:, None]
        places = np.indices(values.shape)[0].ravel(), (4 * skin.bones[..., None] + np.arange(4)).ravel()
        self.binding = sparse.csr_array((values.ravel(), places), (len(values), 4 * len(self.skeleton)))

        random, (a, b, c) = np.random.default_rng(0), skin.vertices[self.triangles.T]
        areas = length(cross(b - a, c - a))
        self.corners = self.triangles[random.choice(len(areas), SAMPLES, p=areas / areas.sum())]
        self.shares = random.dirichlet([1, 1, 1], SAMPLES)
        carriers, points = rig.carriers[main_bones(skin)][self.corners[:, 0]], self._points(skin.vertices)
        self.on_hand = np.zeros(SAMPLES, bool)
        for arm in rig.roles.arms:
            past_wrist = along_segment(rig.root.from_world(points), rig.rest[arm.lower], rig.rest[arm.end]) > 1
            self.on_hand |= np.isin(carriers, [arm.end, *arm.digits]) | (carriers == arm.lower) & past_wrist

    def on(self, frame: int) -> tuple[Floats, Floats]:
        """Its vertices and its points."""
        turns = quat.to_matrix(quat.multiply(self.motion.rotations[frame], quat.inverse(self.skeleton.rotations)))
        shifts = self.motion.positions[frame] - np.einsum("jab,jb->ja", turns, self.skeleton.positions)
        vertices = self.binding @ np.concatenate([turns.swapaxes(1, 2), shifts[:, None]], 1).reshape(-1, 3)
        return vertices, self._points(vertices)

    def _points(self, vertices: Floats) -> Floats:
        return np.einsum("nc,nca->na", self.shares, vertices[self.corners])


def depths_inside(
    own: PosedSkin, other: PosedSkin, points: Floats, skin: tuple[Floats, Floats], least: float
) -> Floats:
    """How deep the one is in the other: elsewhere, and hand in hand. Points that seem `least` deep are checked."""
    (vertices, others), depths = skin, np.zeros(2)
    near = np.flatnonzero(((points > others.min(0)) & (points < others.max(0))).all(1))
    if not len(near):
        return depths
    nearest = KDTree(others, balanced_tree=False).query(points[near])[1]
    a, b, c = vertices[other.corners[nearest].T]
    behind, of_hands = dot(others[nearest] - points[near], unit(cross(b - a, c - a))), own.on_hand[near]
    of_hands &= other.on_hand[nearest]
    for kind, kept in enumerate((~of_hands, of_hands)):
        likely = near[kept][np.argsort(-behind[kept])][: np.count_nonzero(behind[kept] > least)]
        if len(likely):
            checked = points[likely[(np.linspace(0, 1, CHECKED) ** 3 * (len(likely) - 1)).astype(int)]]
            if (inside := igl.winding_number(vertices, other.triangles, checked) > 0.5).any():
                depths[kind] = np.sqrt(
                    igl.point_mesh_squared_distance(checked, vertices, other.triangles)[0][inside].max()
                )
    return depths


def deepest_overlaps(results: list[Result]) -> Floats:
    """In centimetres of a couple whose mean height is 180 cm. The report's worst frames are among those measured."""
    first, second = map(PosedSkin, results)
    frames = [*range(0, len(first.motion), round(first.motion.fps / SAMPLE_RATE))]
    frames += [int(each.faults["in_partner"].argmax()) for each in results]
    centimetre, depths = (first.centimetre + second.centimetre) / 2, []
    for frame in frames:
        own, other = first.on(frame), second.on(frame)
        depths.append(depths_inside(first, second, own[1], other, centimetre))
        depths.append(depths_inside(second, first, other[1], own, centimetre))
    return np.max(depths, 0) / centimetre


def measure(take: str, couple: tuple[str, ...]) -> str:
    clips = [load_clip(DATA / f"pairs/cmu_salsa_{take}_{who}.bvh") for who in "ab"]
    targets = [load_character(DATA / f"characters/{CHARACTERS[name]}.glb") for name in couple]
    pairs = [(clip.character, clip.motion, target) for clip, target in zip(clips, targets, strict=True)]
    start = time.process_time()
    alone = [retarget(*pair).report() for pair in pairs]
    between = time.process_time()
    results = retarget_together(pairs)
    reports = [result.report() for result in results]
    ratio = (time.process_time() - between) / (between - start)

    cells = [take, ", ".join(couple), f"{ratio:.1f}", *(f"{each:.1f}" for each in deepest_overlaps(results))]
    for name in FIGURES:
        cells.append(f"{max(report[name].worst for report in reports):.1f}")
        if name in alone[0]:
            cells[-1] += f" ({max(report[name].worst for report in alone):.1f})"
    return f"| {' | '.join(cells)} |"


def main() -> None:
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    print("| Take | Leader, follower | Time | Overlap | Of hands | Missed | Avoidable | Slide | Jolt |")
    print("|---" * 9 + "|")
    for couple in (each for both in COUPLES for each in (both, both[::-1])):
        for take in TAKES if set(sys.argv[1:]) <= set(couple) else ():
            print(measure(take, couple), flush=True)


if __name__ == "__main__":
    main()
