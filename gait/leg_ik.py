"""IK for a leg of any number of bones. All its joints bend together, in one plane and each its own way, so that one
number sets its span: a knee cannot flip or pop. A beast's wrist is locked under its weight, and folds only in the air.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Y, Z, angle_between, cross, length, reject, signed_angle, unit
from .bodies.walker import Leg, Walker

CROOKED = 0.06  # of a leg's length: a joint this far off its line shows which way it bends
MOST_FOLDED = np.radians(155)
LONGEST_SPAN = (0.96, 0.994)  # of a straight leg: for one that rests bent, and for one that rests straight
BENDS_TRIED = 400
STRAIGHT_WRIST = np.radians(25)  # a foreleg's lowest joint that rests more bent is an elbow
WRIST_FOLD = 2.0  # in the middle of a swing, against the elbow's


@dataclass(frozen=True, eq=False)
class Bending:
    leg: Leg
    hinge: Floats  # (3,)
    shares: Floats  # (N,) the radians that each bone turns about the hinge, for a bend of 1
    bends: Floats  # (S,) from the most folded to the straightest
    spans: Floats  # (S,) from the hip to the ankle, for each
    wrist: float = 0.0  # the radians that its last bone turns besides, in the middle of a swing, for a bend of 1

    @property
    def reach(self) -> float:
        """The longest span that it may have."""
        resting = length(self.leg.joints[-1] - self.leg.joints[0]) / self.spans[-1]
        return float(self.spans[-1] * (np.clip(resting, *LONGEST_SPAN) if len(self.shares) > 1 else 1))

    def solve(self, hips: Floats, goals: Floats, swing: Floats) -> tuple[Floats, Floats]:
        """(F, N, 4) turns of its bones; and (F, 3) how far the hip has to give for the ankle to be on its goals."""
        folds = self.wrist * np.sin(np.pi * swing) ** 2
        ways, of_frame = np.unique(folds, return_inverse=True)
        tried = length(_bent(self.leg, self.hinge, self._angles(self.bends, ways[:, None]))[1])
        tried = np.minimum.accumulate(tried[:, ::-1], axis=1)[of_frame, ::-1]
        bends = np.array([np.interp(*each, self.bends) for each in zip(length(goals - hips), tried, strict=True)])
        turns, spans = _bent(self.leg, self.hinge, self._angles(bends, folds))
        aim = quat.between(spans, goals - hips)
        return quat.multiply(aim[:, None], turns), goals - hips - quat.rotate(aim, spans)

    def _angles(self, bends: Floats, folds: Floats) -> Floats:
        at_the_wrist = np.clip(folds * np.maximum(bends, 0), -MOST_FOLDED, MOST_FOLDED)
        return bends[..., None] * self.shares + at_the_wrist[..., None] * np.eye(len(self.shares))[-1]


def bending_of(walker: Walker, leg: Leg) -> Bending:
    line, bones = unit(leg.joints[-1] - leg.joints[0]), np.diff(leg.joints, axis=0)
    if len(bones) == 1:
        return Bending(leg, cross(-Y, line), np.zeros(1), np.zeros(1), length(bones))
    bulges = reject(leg.joints[1:-1] - leg.joints[0], line)
    knee = int(length(bulges).argmax())
    is_foreleg = len(walker.legs) == 4 and leg.rank == 1 and not leg.is_sprawled
    has_wrist = is_foreleg and len(bones) > 2 and angle_between(bones[-2], bones[-1]) < STRAIGHT_WRIST
    if length(bulges[knee]) > CROOKED * leg.length:
        hinge = unit(cross(bulges[knee], line))
        angles = signed_angle(reject(bones[:-1], hinge), reject(bones[1:], hinge), hinge)
        bends = np.linspace(-1, max(MOST_FOLDED / np.abs(angles).max() - 1, 0.1), BENDS_TRIED)
    else:  # the joint above a wrist goes backwards. Else that nearest its middle goes forwards, or up
        hinge = unit(cross(Z if leg.is_sprawled else Y if has_wrist else -Y, line))
        middle = np.abs(np.cumsum(length(bones))[:-1] - leg.length / 2).argmin()
        angles = np.eye(len(bones) - 1)[-2 if has_wrist else middle]
        bends = np.linspace(-0.5, MOST_FOLDED, BENDS_TRIED)
    shares = np.append(0, np.cumsum(angles))
    spans = length(_bent(leg, hinge, np.outer(bends, shares))[1])
    straightest = int(spans.argmax())
    kept = slice(straightest, straightest + 1 + int(np.append(np.diff(spans[straightest:]) >= 0, True).argmax()))
    wrist = has_wrist * WRIST_FOLD * np.abs(angles).max() * np.sign(hinge @ cross(-Y, line))
    return Bending(leg, hinge, shares, bends[kept][::-1], spans[kept][::-1], float(wrist))


def _bent(leg: Leg, hinge: Floats, angles: Floats) -> tuple[Floats, Floats]:
    turns = quat.about(hinge, angles)
    return turns, quat.rotate(turns, np.diff(leg.joints, axis=0)).sum(-2)
