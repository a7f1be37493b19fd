"""The report's figures on partners: what the solve has not achieved."""

from collections.abc import Iterator

import numpy as np

from ....geometry.vectors import Floats, dot, length, unit
from ....rig_template.rig import RigLimb
from ....torso_proxy.segments import Segment, end_segment
from ...quality.expectations import FIRMLY
from ..bodies.pieces import on_all_frames
from .encounter import Encounter
from .hand_holds import HandHold

USABLE_REACH = 0.98  # of an arm's length
HEAD_ON = 0.3  # a cosine: skin that faces a hand's way less than this does not bar it


def find_shortfalls(encounter: Encounter) -> list[dict[str, Floats]]:
    """For each partner, (F,) in its own centimetres."""
    misses, avoidable = np.full((2, *encounter.depths.shape), np.nan)
    for both, weights, miss, room in _misses(encounter):
        for figure, values in ((misses, miss), (avoidable, np.minimum(miss, room))):
            figure[list(both)] = np.fmax(figure[list(both)], np.where(weights > FIRMLY, values, np.nan))
    figures = {"missed_partner": misses, "avoidable_miss": avoidable, "in_partner": encounter.depths}
    return [
        {name: on_all_frames(each[number] / centimetre, mover.keys, len(mover.state)) for name, each in figures.items()}
        for number, (mover, centimetre) in enumerate(zip(encounter.movers, encounter.centimetres, strict=True))
    ]


def _misses(encounter: Encounter) -> Iterator[tuple[tuple[int, int], Floats, Floats, Floats]]:
    """Of each link: its partners, and (K,) its weights, its misses, and how much nearer its hands could have come."""
    for hold in encounter.links.holds:
        miss = hold.miss(encounter.bodies)
        ends = zip(hold.partners, hold.arms, (-unit(miss), unit(miss)), strict=True)
        yield (
            hold.partners,
            hold.holding,
            np.minimum(length(miss), _between_hands(encounter, hold)),
            np.sum([_room(encounter, *end) for end in ends], 0),
        )
    for laid in encounter.links.laid:
        gap, way = laid.gap(encounter.bodies)
        yield laid.partners, laid.touching, np.maximum(gap, 0), _room(encounter, laid.partners[0], laid.arm, way)
    for perch in encounter.links.perches:
        miss = length(perch.miss(encounter.bodies))
        yield perch.partners, perch.resting, miss, miss


def _between_hands(encounter: Encounter, hold: HandHold) -> Floats:
    """(K,) how much farther they could go into each other. Thick hands hold before their palms meet."""
    least, hands = np.full(len(hold.weight), np.inf), dict(zip(hold.partners, map(end_segment, hold.arms), strict=True))
    for keys, gaps, _, *sides in encounter.collisions:
        if {side.collider.body.number for side in sides} == hands.keys():
            own = np.all([side.collider.is_of([hands[side.collider.body.number]])[side.bunches] for side in sides], 0)
            np.minimum.at(least, keys[own], gaps[own])
    return np.maximum(least, 0)


def _room(encounter: Encounter, number: int, arm: RigLimb, way: Floats) -> Floats:
    """(K,) how far a hand can go along (K, 3) directions, until its arm is stretched or runs into a partner."""
    body = encounter.bodies[number]
    positions = body.posed.pose.positions
    reach = body.way(positions[arm.bones.end] - positions[arm.bones.upper])
    spare = dot(reach, way) ** 2 + (USABLE_REACH * sum(arm.lengths)) ** 2 - dot(reach, reach)
    room = (np.sqrt(np.maximum(spare, 0)) - dot(reach, way)) * body.root.scale
    for keys, gaps, _, first, second in encounter.collisions:
        for own, other in ((first, second), (second, first)):
            if own.collider.body.number == number:
                facing = dot(unit(other.centres - own.centres), way[keys])
                bars = own.collider.is_of([end_segment(arm), Segment("forearm", arm.side)])[own.bunches]
                bars &= facing > HEAD_ON
                np.minimum.at(room, keys[bars], gaps[bars] / facing[bars])
    return np.maximum(room, 0)
