"""Where the shoulders of an upright body may be, and how long its arms."""

from dataclasses import dataclass, replace

import numpy as np

from .....geometry.vectors import Floats, X, Y, Z, length
from ...shape.solid import Solid, sections_around
from ...shape.tubes import arc_lengths, ray_lengths
from ..shoulders import FAINT_NECK, SURE_NECK, USUAL_DROP, WIDEST_SHOULDER, slimmest_place
from ..slices import BodyColumns
from .fitting import TWIN_SPREADS, ArmGuess, likeliest
from .joints import ArmJoints
from .ridges import Ridges

USUAL_STATURE, USUAL_ARM = 0.82, 0.51  # a human's: of the crown's height to the shoulders, and of that for an arm
BONE_SHARES = np.array([0.37, 0.365, 0.265])  # of an arm: upper arm, forearm, hand
SHOULDER_HEIGHTS = np.arange(0.45, 0.9, 0.035)  # of the crown's
FOREARM_SECTIONS = (0.1, 1.0)  # of the upper arm's section
BROAD_CHEST = 1.2  # its width over its depth
# In heights.
SHOULDER_RISES = [0.0, 0.035, 0.07, 0.105]
UNDER_NECK = (-0.03, 0.12)  # from its slimmest place down to a shoulder
FARTHEST_SHOULDER = 0.3  # from the middle of the trunk
SHORTEST_TORSO = 0.2  # from the crotch to the shoulders


@dataclass(frozen=True, eq=False)
class Torso:
    solid: Solid
    columns: BodyColumns
    starts: list[Floats]  # where traced arms leave it
    neck: float | None  # the height of its slimmest place, unless hair, a hood or fat hides that

    @property
    def has_shoulders(self) -> bool:
        """Whether it is broad under a neck. A bird's breast is as deep as it is wide."""
        if self.neck is None:
            return False
        chest = self.columns.trunk.at(self.neck - UNDER_NECK[1] * self.solid.height)
        width, depth = ray_lengths(self.solid, chest, np.array([[X, -X], [Y, -Y]])).sum(1)
        return bool(width > BROAD_CHEST * depth)

    def bears(self, shoulder: Floats) -> bool:
        return self.neck is None or UNDER_NECK[0] < (self.neck - shoulder[2]) / self.solid.height < UNDER_NECK[1]

    def usual_span(self, shoulder: Floats) -> float:
        """Of an arm. A cartoon has a large head and short legs, so its arms go mostly by its whole height."""
        floor, crown = self.solid.floor, self.columns.trunk.crown_above(shoulder[2])
        return float(USUAL_ARM * (shoulder[2] - floor) ** 0.3 * (USUAL_STATURE * (crown - floor)) ** 0.7)

    def shoulder_at(self, height: float, side: int) -> Floats:
        """Inside the outline."""
        solid, trunk = self.solid, self.columns.trunk
        middle, widest = trunk.at(height), max(WIDEST_SHOULDER * solid.height, trunk.radius_at(height))
        return middle + side * X * min(0.78 * float(ray_lengths(solid, middle, side * X)), widest)


def read_torso(solid: Solid, columns: BodyColumns, traced: list[ArmJoints | None]) -> Torso:
    # An arm that is traced up a staff may seem to start at the hand.
    arms = [
        arm
        for arm in filter(None, traced)
        if not arm.is_stout
        and length(arm.joints[0] - columns.trunk.at(arm.joints[0, 2])) < FARTHEST_SHOULDER * solid.height
    ]
    height, narrowed = slimmest_place(solid, columns.trunk)
    above = [arm for arm in arms if arm.joints[0, 2] > height + 0.03 * solid.height]
    is_waist = 0 < len(above) == len(arms) and (narrowed < SURE_NECK or any(arm.has_wrist for arm in above))
    neck = None if narrowed < FAINT_NECK or is_waist else height
    return Torso(solid, columns, [arm.joints[0] for arm in arms], neck)


def guess_arms(
    torso: Torso, ridges: Ridges, traced: list[ArmJoints | None], twin: ArmJoints | None, tips: tuple[Floats, ...]
) -> list[ArmGuess]:
    """One for each traced side, +X first. `twin` is an arm that is known, and `tips` are the ends of free hands."""
    if twin is None and torso.neck is not None:
        shoulders = [_shoulder_under(torso, torso.neck, side) for side in (1, -1)]
        return [replace(_guess(torso, *each), tips=tips) for each in zip(shoulders, traced, strict=False)]
    options = _guesses_like(torso, twin) if twin else _guesses_at_any_height(torso)
    guess = likeliest(ridges, [replace(option, tips=tips) for option in options])
    return [guess, guess.mirrored()][: len(traced)]


def _ends_at_elbow(solid: Solid, arm: ArmJoints) -> bool:
    """With a hand on the hip, the elbow is what stands out farthest. A second slim limb then leaves that tip."""
    _, middle, _, tip = arm.joints
    ways = sorted(sections_around(solid, tip, arm.span / 2), key=lambda way: length(way - middle).min())
    inwards = [len(way) / len(ways[0]) for way in ways[1:] if abs(way[:, 0].mean()) < abs(tip[0]) - arm.span / 5]
    return any(FOREARM_SECTIONS[0] < share < FOREARM_SECTIONS[1] for share in inwards)


def _guess(torso: Torso, shoulder: Floats, traced: ArmJoints | None = None) -> ArmGuess:
    """With the usual lengths, or longer ones if the arm was traced from an elbow that is too far off for those."""
    lengths = BONE_SHARES * torso.usual_span(shoulder)
    if traced and not traced.holds and _ends_at_elbow(torso.solid, traced):
        lengths = lengths * max((length(traced.joints[3] - shoulder) - traced.radius) / lengths[0], 1)
    human = USUAL_ARM * (shoulder[2] - torso.solid.floor)  # a cartoon may have stubs
    return ArmGuess(shoulder, lengths, least_share=human / torso.usual_span(shoulder))


def _guesses_like(torso: Torso, twin: ArmJoints) -> list[ArmGuess]:
    """In a body that is too stout for a neck, a trace may have met the trunk below the shoulder."""
    shoulder, lengths = _on_side(twin.joints[0], 1), np.diff(arc_lengths(twin.joints))
    rises = SHOULDER_RISES if torso.neck is None else [0.0]
    return [ArmGuess(shoulder + rise * torso.solid.height * Z, lengths, TWIN_SPREADS) for rise in rises]


def _guesses_at_any_height(torso: Torso) -> list[ArmGuess]:
    solid, parted = torso.solid, torso.columns.parted
    crotch = parted[parted < solid.floor + solid.height / 2].max(initial=solid.floor)
    heights = solid.floor + SHOULDER_HEIGHTS * (
        torso.columns.trunk.crown_above(solid.floor + solid.height / 2) - solid.floor
    )
    heights = heights[heights >= min(crotch + SHORTEST_TORSO * solid.height, heights[-1])]
    shoulders = [*(torso.shoulder_at(height, 1) for height in heights), *(_on_side(at, 1) for at in torso.starts)]
    return [_guess(torso, shoulder) for shoulder in shoulders]


def _shoulder_under(torso: Torso, neck: float, side: int) -> Floats:
    """Where a traced arm starts, on either side, if that is about where the neck leads one to expect."""
    usual = torso.shoulder_at(neck - USUAL_DROP * torso.solid.height, side)
    start = max(torso.starts, key=lambda joint: side * joint[0], default=usual)
    return _on_side(start, side) if length((start - usual)[1:]) < 0.04 * torso.solid.height else usual


def _on_side(point: Floats, side: int) -> Floats:
    return np.append(side * abs(point[0]), point[1:])
