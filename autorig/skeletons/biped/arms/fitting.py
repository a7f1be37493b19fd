"""An arm that has no fingertip to be traced from, as it lies against the body or runs on into a prop.

Three bones of about the usual lengths are laid from the shoulder along the ridges of the body.
"""

from dataclasses import dataclass, replace

import numpy as np

from .....geometry.vectors import Floats, X, angle_between, length, ramp, sphere_directions, unit
from ...shape.symmetry import MIRROR_X
from ...shape.tubes import along_line
from .joints import ArmJoints
from .ridges import Ridges

BONE_WORTHS = np.array([1.0, 1.0, 0.4])
BONE_SAMPLES = np.linspace([0.4, 0.1, 0.1], 1, 8, axis=1)[..., None]  # no ridge runs through a shoulder
PALM_SHARE = np.array([1, 1, 0.7])  # of each bone: what is sure to be solid
SHOULDER_SPREAD = 0.012  # heights
LENGTH_SPREADS = (0.1, 0.08)  # logarithms: of the upper arm, and of the bones after it
TWIN_SPREADS = (0.05, 0.05)  # the same, if the lengths are those of the other arm
WRIST_SPREAD = np.radians(35)
PRIOR_WORTH = 0.04  # of being one spread off
USUAL_WAY = unit(np.array([0.7, 0, -1]))  # of the upper arm on the side of +X
FREE_SWING, SWING_SPREAD = np.radians([50, 17])  # from that: farther off are collars, beards and hair
TIP_SPREAD, TIP_WORTH = 0.12, 0.3  # of an arm's length; and for one that ends there
FOLDED_ELBOW = np.radians(105)
FOLD_SPREADS = np.radians([7, 20])  # beyond that: if the forearm may just be the upper arm again, and if air parts them
AT_THE_FACE = 15.0  # squared spreads, for a wrist up there: a beard is likelier
TRIED_WAYS, BEAM, POLISHING_ROUNDS = 500, 40, 14
TRIED_LENGTHS = ([0.8, 0.9, 1.0, 1.15, 1.3], [0.9, 1.1], [1.0])  # of each bone's usual one
FAINTEST_ARM = 0.55  # the mean ridge along it: the rim of a flat chest has less
BEYOND_RIDGE, OVERLONG_GUESS = 0.05, 0.82  # of its length: the end of a hand, and the most that is fitted anew


@dataclass(frozen=True, eq=False)
class ArmGuess:
    shoulder: Floats  # (3,)
    lengths: Floats  # (3,) of the upper arm, the forearm and the hand
    spreads: tuple[float, float] = LENGTH_SPREADS
    least_share: float = 1.0  # of those lengths, if the ridge ends sooner
    tips: tuple[Floats, ...] = ()  # where free hands seem to end, on either side

    def mirrored(self) -> "ArmGuess":
        return replace(self, shoulder=self.shoulder * MIRROR_X)


def likeliest(ridges: Ridges, guesses: list[ArmGuess]) -> ArmGuess:
    """The one from which both arms are found best, in a quick search."""

    def merit(guess: ArmGuess) -> float:
        sides = [guess, guess.mirrored()]
        return sum(_merits(ridges, side, _beam(ridges, side, TRIED_WAYS // 4, 2)).max(initial=-9) for side in sides)

    return max(guesses, key=merit) if len(guesses) > 1 else guesses[0]


def fitted_arm(ridges: Ridges, guess: ArmGuess) -> ArmJoints | None:
    """None if no arm of that length has room in the body."""
    solid, joints = ridges.solid, _best_chain(ridges, guess)
    if joints is None:
        return None
    reached = [tip for tip in guess.tips if length(tip - joints[3]) < 1.5 * TIP_SPREAD * guess.lengths.sum()]
    if reached:
        joints[3] = reached[0]
    elif (share := max(_share_on_ridge(ridges, joints), guess.least_share)) < OVERLONG_GUESS:
        return fitted_arm(ridges, replace(guess, lengths=share * guess.lengths, least_share=1.0))
    is_clear = bool(solid.interior.sample(ridges.strength, _along_bones(joints[:3])).mean() > FAINTEST_ARM)
    radius = float(solid.depth_at(joints[1]))
    return ArmJoints(joints, radius, has_wrist=False, is_clear=is_clear, is_fitted=not reached)


def _share_on_ridge(ridges: Ridges, joints: Floats) -> float:
    """How much of a chain there is up to where its ridge ends."""
    shares = np.linspace(0, 1, 30)
    is_on = ridges.solid.interior.sample(ridges.strength, along_line(joints, shares)) > FAINTEST_ARM
    return float(shares[is_on].max(initial=0)) + BEYOND_RIDGE


def _best_chain(ridges: Ridges, guess: ArmGuess) -> Floats | None:
    """(4, 3) from the shoulder to the fingertip."""
    best = _beam(ridges, guess, TRIED_WAYS, 3)[: BEAM // 4]
    if not len(best):
        return None
    random, spread = np.random.default_rng(0), SHOULDER_SPREAD * ridges.solid.height
    for step in np.geomspace(spread, spread / 5, POLISHING_ROUNDS):
        moves = random.normal(0, step, (60, *best.shape)) * (random.random((60, len(best), 4, 1)) < 0.5)
        tried = np.vstack([best, (best + moves).reshape(-1, 4, 3)])
        best = tried[np.argsort(-_merits(ridges, guess, tried))[: len(best)]]
    joints = best.mean(0)
    joints[3] = joints[2] + (joints[3] - joints[2]) / PALM_SHARE[2]
    return joints


def _beam(ridges: Ridges, guess: ArmGuess, ways: int, bones: int) -> Floats:
    """(C, bones + 1, 3) the best chains, best first. Each bone in turn is tried in that many directions."""
    interior, out = ridges.solid.interior, guess.shoulder[0]
    spread = SHOULDER_SPREAD * ridges.solid.height
    chains = (guess.shoulder + spread * np.outer([-1, 0, 1, 2], X) * np.sign(out))[:, None]
    for bone, scales in zip((guess.lengths * PALM_SHARE)[:bones], TRIED_LENGTHS, strict=False):
        ends = chains[:, -1:] + bone * np.multiply.outer(scales, sphere_directions(ways)).reshape(-1, 3)
        is_hand = chains.shape[1] == 3  # which may be too small or too thin to have voxels
        chain, end = np.nonzero((interior.contains(ends) | is_hand) & (ends[..., 0] * out > -(out**2)))
        chains = np.hstack([chains[chain], ends[chain, end, None]])
        chains = chains[np.argsort(-_merits(ridges, guess, chains))]
        distinct = np.unique(np.rint(chains[: 20 * BEAM, -1] / spread), axis=0, return_index=True)[1]
        chains = chains[np.sort(distinct)[:BEAM]]
    return chains


def _merits(ridges: Ridges, guess: ArmGuess, chains: Floats) -> Floats:
    """(C,) of (C, B + 1, 3) chains: the worth of where they lie, less how unlike the guess and an arm they are."""
    bones = np.diff(chains, axis=1)
    count, (upper_spread, lower_spread) = bones.shape[1], guess.spreads
    longer = np.log(length(bones) / (guess.lengths * PALM_SHARE)[:count])
    off = (length(chains[:, 0] - guess.shoulder) / (SHOULDER_SPREAD * ridges.solid.height)) ** 2
    off += (longer[:, 0] / upper_spread) ** 2 + ((longer[:, 1:] - longer[:, :1] / 2) ** 2).sum(1) / lower_spread**2
    swing = angle_between(bones[:, 0], USUAL_WAY * [np.sign(guess.shoulder[0]), 1, 1])
    off += (np.maximum(swing - FREE_SWING, 0) / SWING_SPREAD) ** 2
    if count > 1:
        is_closed = ridges.solid.interior.contains((chains[:, 0] + chains[:, 1] + 2 * chains[:, 2]) / 4)
        folded = np.maximum(angle_between(bones[:, 0], bones[:, 1]) - FOLDED_ELBOW, 0)
        off += (folded / np.where(is_closed, *FOLD_SPREADS)) ** 2
        raised = ramp((chains[:, 2, 2] - guess.shoulder[2]) / ridges.solid.height, 0, 0.04)
        off += AT_THE_FACE * raised * ramp(chains[:, 2, 0] / guess.shoulder[0], 1.3, 0.7)
    if count > 2:
        off += (angle_between(bones[:, 1], bones[:, 2]) / WRIST_SPREAD) ** 2
    left = guess.lengths.sum() - (guess.lengths * PALM_SHARE)[:count].sum()
    for tip in guess.tips:
        if tip[0] * guess.shoulder[0] > 0:
            missed = (length(chains[:, -1] - tip) - left) / (TIP_SPREAD * guess.lengths.sum())
            off -= TIP_WORTH / PRIOR_WORTH * np.exp(-(missed**2) / 2)
    worths = ridges.solid.interior.sample(ridges.worth, _along_bones(chains)).mean(-1)
    return worths @ BONE_WORTHS[:count] - PRIOR_WORTH * off


def _along_bones(joints: Floats) -> Floats:
    """(..., B, 8, 3) points on each bone of (..., B + 1, 3) chains."""
    return joints[..., :-1, None, :] + BONE_SAMPLES[: joints.shape[-2] - 1] * np.diff(joints, axis=-2)[..., None, :]
