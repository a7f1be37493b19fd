"""A cycle cut from a clip, and closed."""

import numpy as np

from ...character import Character, Motion, RetargetError
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, length
from ...retarget.root_motion.derived import heading_of
from ...retarget.timeline.loops import LEAST_TRAVEL
from ...retarget.timeline.shots import find_shots
from ...rig_template.pose import pose_of
from ..channels import Channels, Stride, along, merge, stride_of
from ..conversion import closed_contacts, held, motion_of_channels
from ..matching.cycles import UNNOTICED, WORST_SEAM, best_cycle
from ..matching.prepared_clip import FEWEST_FRAMES, prepare_clip
from ..performer import Performer, performer_of
from ..result import Edit
from ..upright import stand_up

FAIR_SEAM = 0.2  # body sizes between the poses at the two ends
MOST_DRIFTING_TURN = np.radians(20)  # a cycle that turns less than this is meant not to
SEAM_SECONDS = 0.2  # seconds on either side of the seam, over which the velocities are brought together
HOLDING_LEAD = 1.5  # seconds of further cycles on either side, while contacts are held


def loop(character: Character, motion: Motion, span: tuple[int, int] | None = None) -> Edit:
    """The best cycle, or that from the first to the last frame of `span`. Its last frame is its first, moved on."""
    upright = stand_up(character, [motion])
    return upright.restored(_loop(upright.character, upright.motions[0], span))


def _loop(character: Character, motion: Motion, span: tuple[int, int] | None) -> Edit:
    performer, fps = performer_of(character, [motion]), motion.fps
    shots = find_shots(pose_of(performer.rig, motion))
    clip = prepare_clip(performer, motion, "The clip", fps, 1, _shot_with(shots, *span) if span else None)
    if span:
        first, last = (frame - int(clip.frames[0]) for frame in span)
    else:
        first, last = (0, round(clip.period)) if clip.period else best_cycle(clip, fps)
    seam = float(np.linalg.norm(clip.features[last] - clip.features[first]))
    if seam > WORST_SEAM:
        raise RetargetError(
            "The poses at the two ends of that range are too unlike to meet: pick other frames, or none."
        )

    channels, turn = closed(performer, clip.channels[first : last + 1], fps)
    warnings = list(clip.warnings)
    if seam > FAIR_SEAM:
        warnings.append("The cycle's two ends were far apart, so closing it changed it noticeably: check the result.")
    if turn:
        warnings.append(f"The cycle turns by {abs(np.degrees(turn)):.0f} degrees, so it repeats only with root motion.")
    sources = clip.frames[first : last + 1, None]
    return Edit(motion_of_channels(performer, channels, fps), sources, tuple(warnings), loops=True)


def _shot_with(shots: list[slice], first: int, last: int) -> slice:
    if first < 0 or last >= shots[-1].stop:
        raise RetargetError(f"That range is not within the clip's {shots[-1].stop} frames: pick one that is.")
    if last - first + 1 < FEWEST_FRAMES:
        raise RetargetError(
            f"That range is too short to loop: pick {FEWEST_FRAMES} frames or more, the first one first."
        )
    for shot in shots:
        if shot.start <= first and last < shot.stop:
            return shot
    raise RetargetError("That range has a cut in it, such as after an opening T pose: pick frames on one side of it.")


def closed(performer: Performer, channels: Channels, fps: float) -> tuple[Channels, float]:
    """The clip as a cycle with its contacts held across the seam, and the radians that it turns."""
    period = len(channels) - 1
    cycle = _closed_stride(channels, fps, LEAST_TRAVEL * performer.rig.size, kinks=not _runs_on(channels))
    turn, lead = cycle.headings[-1] - cycle.headings[0], round(HOLDING_LEAD * fps)
    frames = np.arange(-lead, period + lead + 1)
    headings = cycle.headings[0] + turn * frames / period
    repeated = Stride(
        cycle.on_the_spot[frames % period], headings, cycle.steps[frames[:-1] % period], cycle.start
    ).channels()
    repeated = repeated.moved(np.zeros(()), (cycle.start - repeated.places["hips"][lead]) * [1, 1, 0])
    solved = held(performer, repeated, fps)[lead : lead + period + 1]
    return _closed_stride(solved, fps, LEAST_TRAVEL * performer.rig.size, turn, kinks=False).channels(), float(turn)


def _runs_on(channels: Channels) -> bool:
    """Whether it loops already, with no more of a jolt at the seam than elsewhere, as where a heel strikes on it."""
    steps = np.diff(np.stack(list(channels.places.values()), 1), axis=0)
    jolts = length(steps - np.roll(steps, 1, axis=0))
    return bool(np.ptp(steps.sum(0), axis=0).max() < UNNOTICED / 100 and jolts[0].max() < 1.01 * jolts[1:].max())


def _closed_stride(
    channels: Channels, fps: float, least_travel: float, turn: float | None = None, kinks: bool = True
) -> Stride:
    """What differs between the ends is spread over the whole cycle; what differs in velocity, near the seam."""
    ends = heading_of(channels.turns["hips"], fps)[[0, -1]]
    if turn is not None:
        ends[1] = ends[0] + turn
    stride = stride_of(channels, np.linspace(ends[0], ends[1], len(channels)))
    headings = stride.headings if np.ptp(ends) > MOST_DRIFTING_TURN else np.full(len(channels), ends.mean())
    frames = np.arange(len(channels), dtype=float)
    share, reach = frames / frames[-1], max(2.0, min(SEAM_SECONDS * fps, frames[-1] / 2))
    from_seam = np.minimum(frames, frames[::-1])
    bump = from_seam * np.maximum(1 - from_seam / reach, 0) ** 2
    bump *= kinks / (2 * bump[1])

    def kink(steps: Floats) -> Floats:
        """By how much the acceleration at the seam stands out from that on either side of it."""
        before, seam, after = np.diff(steps[[-2, -1, 0, 1]], axis=0)
        return seam - np.clip(seam, np.minimum(before, after), np.maximum(before, after))

    def linear(values: Floats) -> Floats:
        values = values - along(share, values) * (values[-1] - values[0])
        return values - along(bump, values) * kink(np.diff(values, axis=0))

    def spherical(values: Floats) -> Floats:
        gap = quat.to_rotvec(quat.relative(values[-1], values[0]))
        values = quat.multiply(values, quat.from_rotvec(along(share, values) * gap))
        steps = quat.to_rotvec(quat.relative(values[:-1], values[1:]))
        return quat.multiply(values, quat.from_rotvec(-along(bump, values) * kink(steps)))

    steps = stride.steps - np.diff(bump)[:, None] * kink(stride.steps)
    if length(steps.sum(0)) < least_travel and np.ptp(headings) == 0:
        steps = steps - steps.mean(0)
    on_the_spot = merge([stride.on_the_spot], linear, spherical)
    on_the_spot.amounts.update(closed_contacts(channels, fps).items())
    on_the_spot.arrows.update(stride.on_the_spot.arrows)
    return Stride(on_the_spot, headings, steps, stride.start)
