"""Clips one after another, each carrying on from where the one before leaves off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...character import Character, Motion
from ...geometry import curves
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, Z, ramp
from ...retarget.contacts.detection import SHORTEST_HOLD
from ...retarget.root_motion.path import LEVEL
from ..channels import Channels, concatenate_channels, merge, mix_strides, stride_of
from ..conversion import ENDS, FLOOR, held, holding, motion_of_channels, planted
from ..matching.transitions import FADE, Graph, last_frame, route, transition_graph
from ..result import Edit

AROUND_A_FADE = 0.25  # seconds before and after a fade, in which contacts may be mended too


def join(character: Character, motions: Sequence[Motion], fade: float = FADE) -> Edit:
    """The clips in this order, passing from each to the next in `fade` seconds, where that shows least."""
    clips = {f"clip {number}": motion for number, motion in enumerate(motions, 1)}
    return chain(transition_graph(character, clips, fade), list(clips))


def chain(graph: Graph, sequence: Sequence[str]) -> Edit:
    """The named clips in this order. The graph's other clips fill in where there is no good way straight on."""
    taken, fade, names = route(graph, sequence), graph._fade, list(graph._clips)
    visits = [sequence[0], *(each.target for each in taken)]
    starts = [0, *(each._frames[1] for each in taken)]
    overlaps = [0, *(each._overlap for each in taken)]
    lasts = [
        *(each._frames[0] + each._overlap for each in taken),
        last_frame(graph._clips[visits[-1]], starts[-1], fade),
    ]
    sources = np.full((sum(lasts) - sum(starts) - sum(overlaps) + 1, len(names)), np.nan)

    shares = np.zeros_like(sources)

    pieces: list[Channels] = []
    fading, at, facing = np.zeros(len(sources), bool), 0, np.zeros(0)
    for name, start, last, overlap in zip(visits, starts, lasts, overlaps, strict=True):
        clip, frames = graph._clips[name], slice(start, last + 1)
        channels, headings = clip.channels[frames], clip.headings[frames]
        if pieces:
            before = pieces.pop()
            tail, facing, at = before[-overlap - 1 :], facing[-overlap - 1 :], at - overlap
            if not overlap:
                tail, facing = _offset_to(tail, facing, channels[: fade + 1], headings[: fade + 1])
            channels, headings = _carried_on(tail, facing, channels, headings)
            pieces.append(before[: -overlap - 1])
            fading[at : at + fade + 1] = True
        sources[at : at + len(channels), names.index(name)] = clip.frames[frames]
        arrived = ramp(np.arange(len(channels)), 0, overlap)[:, None] if overlap else 1
        shares[at : at + len(channels)] += arrived * (np.equal(names, name) - shares[at : at + len(channels)])
        pieces.append(channels)
        at, facing = at + len(channels) - 1, headings

    whole, fps = concatenate_channels(pieces), graph._fps
    whole = held(graph._performer, whole, fps, _edited(whole, fading, fps))
    warnings = [warning for name in dict.fromkeys(visits) for warning in graph._clips[name].warnings]
    warnings += [
        f"'{each.source}' and '{each.target}' are unlike even where they are nearest: check the transition, or "
        "lengthen its fade."
        for each in taken
        if not each.good
    ]
    motion = motion_of_channels(graph._performer, whole, fps)
    return graph._upright.restored(Edit(motion, sources, tuple(dict.fromkeys(warnings)), shares=shares))


def _offset_to(last: Channels, facing: Floats, channels: Channels, headings: Floats) -> tuple[Channels, Floats]:
    """A tail for a clip that has ended: the next one's start, offset all along to begin in the one's last pose."""
    a, b = stride_of(last, facing), stride_of(channels, headings)
    on_the_spot = merge(
        [a.on_the_spot, b.on_the_spot],
        lambda end, values: end + values - values[0],
        lambda end, values: quat.multiply(end, quat.relative(values[0], values)),
    )
    tail = replace(b, on_the_spot=on_the_spot, headings=facing + headings - headings[0], start=a.start)
    return tail.channels(), tail.headings


def _carried_on(tail: Channels, facing: Floats, channels: Channels, headings: Floats) -> tuple[Channels, Floats]:
    """The clip with its start faded in from the tail of another, and the rest of it moved to follow on."""
    count = len(tail)
    channels = replace(
        channels,
        amounts=channels.amounts
        | {FLOOR: channels.amounts[FLOOR] - channels.amounts[FLOOR][0] + tail.amounts[FLOOR][0]},
    )
    a, b = stride_of(tail, facing), stride_of(channels[:count], headings[:count])
    weights = ramp(np.arange(count), 0, count - 1)
    mixed = mix_strides(a, b, weights)
    # What stays planted through the fade is what lines the two up, rather than the hips.
    holds = np.array([np.minimum(planted(tail, end), planted(channels[:count], end)).mean() ** 2 for end in ENDS])
    gaps = np.array([(a.on_the_spot.places[end] - b.on_the_spot.places[end]).mean(0) for end in ENDS]) * LEVEL
    shift = holds @ gaps / max(holds.sum(), 1.0)
    fade = replace(mixed, steps=mixed.steps + np.diff(weights)[:, None] * shift).channels()

    turn = mixed.headings[-1] - headings[count - 1]
    offset = fade.places["hips"][-1] - quat.rotate(quat.about(Z, turn), channels.places["hips"][count - 1])
    rest = channels[count:].moved(turn, offset * LEVEL)
    return concatenate_channels([fade, rest]), np.append(mixed.headings, headings[count:] + turn)


def _edited(channels: Channels, fading: Bools, fps: float) -> Bools:
    """The fades, and after them each contact that they set down, until it lifts: else it would slide back."""
    edited = fading.copy()
    for hold in holding(channels).values():
        for run in curves.runs(curves.bridge(hold, SHORTEST_HOLD, fps) > 0.2):
            if fading[run].any():
                edited[run.start + int(fading[run].argmax()) : run.stop] = True
    return curves.widen(edited * 1.0, AROUND_A_FADE, fps) > 0
