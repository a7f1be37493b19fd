"""A motion between two others, in a common time that lines up their contacts."""

from dataclasses import replace

import numpy as np

from ...character import Character, Motion, RetargetError
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Z, length, wrapped
from ...retarget.root_motion.derived import steadied
from ..channels import mix_strides, stride_of
from ..conversion import held, motion_of_channels
from ..matching.prepared_clip import FEWEST_FRAMES, PreparedClip, prepare, prepare_clip, samples
from ..matching.time_warp import Poses, align
from ..performer import Performer
from ..result import Edit
from ..upright import stand_up
from .looping import closed

NAMES = ("The first clip", "The second clip")
EVEN_PACE = 0.05  # seconds over which the warp is smoothed
LEAST_OVERLAP = 0.4  # of the shorter clip
MOST_OUT_OF_STEP = 0.4  # of the feet's time
MOST_UNLIKE = 0.75  # body sizes between the poses, but for a moment
TRAVELLING = 0.3  # leg lengths a second


def blend(character: Character, a: Motion, b: Motion, weight: float) -> Edit:
    """`weight` is the share of `b`. The result covers what the clips have in common, and loops if both do."""
    if not 0 <= weight <= 1:
        raise RetargetError(f"A weight of {weight:g} is out of range: give one from 0 to 1.")
    upright = stand_up(character, [a, b])
    first, second = upright.motions
    return upright.restored(_blend(upright.character, first, second, weight))


def _blend(character: Character, a: Motion, b: Motion, weight: float) -> Edit:
    performer, clips = prepare(character, [a, b], NAMES)
    if weight in (0, 1):
        parent = b if weight else a
        sources = np.full((len(parent), 2), np.nan)
        sources[:, int(weight)] = np.arange(len(parent))
        return Edit(parent, sources)

    fps, looping = a.fps, all(clip.period for clip in clips)
    clips = _repeated(performer, [a, b], clips)
    path = _common_time(clips[0], clips[1], fps)
    pairs = _played(_one_cycle(path, clips) if looping else path, weight, looping)
    _check_alike(clips, pairs, fps)

    one, other = (
        stride_of(clip.channels.at(frames), np.interp(frames, np.arange(len(clip.channels)), clip.headings))
        for clip, frames in zip(clips, pairs.T, strict=True)
    )
    mixed = mix_strides(one, other, np.full(len(pairs), weight))
    turn = wrapped(other.headings[0] - one.headings[0])
    start = one.start + weight * (other.start - one.start)
    channels = replace(mixed, headings=mixed.headings + weight * turn, start=start).channels()
    channels = closed(performer, channels, fps)[0] if looping else held(performer, channels, fps)
    sources = np.column_stack([clip.source_frames(frames) for clip, frames in zip(clips, pairs.T, strict=True)])
    warnings, shares = clips[0].warnings + clips[1].warnings, np.tile([1 - weight, weight], (len(pairs), 1))
    return Edit(motion_of_channels(performer, channels, fps), sources, warnings, shares=shares, loops=looping)


def _repeated(performer: Performer, motions: list[Motion], clips: list[PreparedClip]) -> list[PreparedClip]:
    """A loop goes on for as long as the other clip needs, from whatever point of its stride."""
    a, b = clips
    if a.period and b.period:
        cycles = [3.0, max(5.0, 5 * a.period / b.period)]
    else:
        cycles = [1 + 2 * other.length / clip.period if clip.period else 1 for clip, other in ((a, b), (b, a))]
    return [
        prepare_clip(performer, motion, name, motions[0].fps, count) if count > 1 else clip
        for motion, name, count, clip in zip(motions, NAMES, cycles, clips, strict=True)
    ]


def _common_time(a: PreparedClip, b: PreparedClip, fps: float) -> Floats:
    """(N, 2) frames of the two that go together."""
    of_a, of_b = samples(len(a.channels), fps), samples(len(b.channels), fps)
    first, second = Poses(a.features, a.feet)[of_a], Poses(b.features, b.feet)[of_b]
    path = align(first, second, whole_first=bool(b.period)) * np.array([of_a[1], of_b[1]], float)
    if len(path) < 2 or (np.ptp(path, axis=0) / [a.length, b.length]).max() < LEAST_OVERLAP:
        raise RetargetError("The two clips have too little in common to be blended: join them instead.")
    progress = path.mean(1)
    even = np.linspace(progress[0], progress[-1], round(np.ptp(progress)) + 1)
    return steadied(np.column_stack([np.interp(even, progress, each) for each in path.T]), EVEN_PACE, fps)


def _one_cycle(path: Floats, clips: list[PreparedClip]) -> Floats:
    """The part of the path beside the first clip's second cycle. The other takes whole cycles, if it nearly does."""
    a, b = clips
    frames = np.linspace(a.period, 2 * a.period, len(path))
    beside = np.interp(frames, *path.T)
    span = np.ptp(beside)
    if abs((whole := round(span / b.period) * b.period) - span) < 0.15 * span:
        beside = beside[0] + (beside - beside[0]) * whole / span
    return np.column_stack([frames, beside])


def _played(path: Floats, weight: float, to_the_end: bool) -> Floats:
    """(F, 2) the path on the result's frames. The clips' playback rates are blended as their poses are."""
    time = (path - path[0]) @ [1 - weight, weight]
    frames = np.linspace(0, time[-1], round(time[-1]) + 1) if to_the_end else np.arange(int(time[-1] + 1e-6) + 1)
    if len(frames) < FEWEST_FRAMES:
        raise RetargetError("The two clips have too little in common to be blended: join them instead.")
    return np.column_stack([np.interp(frames, time, each) for each in path.T])


def _check_alike(clips: list[PreparedClip], pairs: Floats, fps: float) -> None:
    (a, b), (i, j) = clips, pairs.round().astype(int).T

    def velocity(clip: PreparedClip, frames: np.ndarray) -> Floats:
        steps = np.diff(clip.channels.places["hips"], axis=0, append=clip.channels.places["hips"][-1:])
        return fps * quat.unrotate(quat.about(Z, clip.headings), steps)[frames].mean(0)[:2]

    of_a, of_b = velocity(a, i), velocity(b, j)
    if min(length(of_a), length(of_b)) > TRAVELLING and of_a @ of_b < -0.5 * length(of_a) * length(of_b):
        raise RetargetError("The two clips travel in opposite directions, so their steps cancel: join them instead.")
    lifts = [(clip.feet[frames].min(0) < 0.5).tolist() for clip, frames in ((a, i), (b, j))]
    out_of_step = float(np.abs(a.feet[i] - b.feet[j]).mean())
    if np.percentile(np.linalg.norm(a.features[i] - b.features[j], axis=1), 95) > MOST_UNLIKE:
        raise RetargetError("The two clips' poses are too unlike to be blended: pick two of a kind, or join them.")
    if out_of_step > MOST_OUT_OF_STEP or (sorted(map(sum, lifts)) == [0, 2] and out_of_step > MOST_OUT_OF_STEP / 2):
        raise RetargetError(
            f"The two clips' feet are out of step for {out_of_step:.0%} of the time, however they are timed: "
            "pick two with the same footfalls, or join them."
        )
