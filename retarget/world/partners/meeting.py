"""The solve of all partners on one piece of their clips: roughly, then exactly, and then where they still overlap."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.easing import second_differences
from ....geometry.vectors import Bools, Floats, Ints, length
from ....rig_template.controls import Controls
from ....rig_template.parts import HANDS, Part
from ....rig_template.pose import Pose
from ....solver.coupled import SPINNING, spin_speeds
from ....solver.freedoms import Displacement
from ....solver.gauss_newton import key_frames, key_rate
from ....torso_proxy.posed import PosedBody
from ...hands import posing
from ...jolts import UNSEEN_JOLT
from ...options import Options
from ...progress import Task, within
from ..bodies.mover import Mover
from ..bodies.pieces import SolvedPiece
from .encounter import ENTWINED, Encounter, Pass, colliders_of, staged
from .hand_holds import SharedGrip, hold_through_prop
from .links import Links, find_links, with_laid_hands
from .perches import Perching, perch_of
from .shortfalls import find_shortfalls
from .staging import Partner, Staged

# The bodies are soft at first, so that each hand gets to the side of its partner that it belongs on.
ROUGH_PASS = Pass((0, 0, 0.1, 0.3, 0.6, 1), (3, 10, 30, 100, 100, 100), arms_cross=True)
EXACT_PASS = Pass((0.1, 0.5, 2), (60, 100, 100))
CLEARING_PASS = Pass((0.3, 0.5, 1, 2), (1000,) * 4, slowness=1.5, is_settled=True)
ROUGH_STRIDE = 3  # it takes one key in so many
ROUGH_DONE, EXACT_DONE = 0.4, 0.85  # of the work
UNSEEN_OVERLAP, SECONDS_TO_CLEAR, MOST_CLEARINGS = 1.8, 0.5, 4  # centimetres of either; seconds before and after
SPARED_JOLT = UNSEEN_JOLT / 3
WRENCHING, PARTING_SECONDS = 170.0, 0.14  # radians a second squared that an arm has more than alone; and seconds
CLOSED_ON_A_HAND = 0.6  # of the way from relaxed to a grip


def meet(
    partners: Sequence[Partner],
    shifts: Sequence[Floats] | None,
    grips: Sequence[SharedGrip],
    perchings: Sequence[Perching],
    options: Options,
    fps: float,
    frames: Ints,
) -> Task[list[SolvedPiece]]:
    """`shifts` are (F, 3) on the stage. With none, the footprints stay where they are."""
    keys, rate = key_frames(len(frames), fps), key_rate(fps)
    movers = [Mover.of(each.solution, frames, keys, fps) for each in partners]
    if shifts is not None:
        movers = [
            mover.shifted(quat.unrotate(each.root.rotation, shift[frames]) / each.root.scale)
            for mover, each, shift in zip(movers, partners, shifts, strict=True)
        ]
    poses = [each.source_pose(frames) for each in partners]
    sources = [
        Staged(number, PosedBody(each.solution.pair.source.body, pose[keys]), each.source_root)
        for number, (each, pose) in enumerate(zip(partners, poses, strict=True))
    ]
    targets = staged(partners, movers)
    on_props = [hold_through_prop(each, each.together[frames[keys]], sources, targets, rate) for each in grips]
    links = find_links(sources, targets, rate, options.strength("clean_up") > 0).through_props([*chain(*on_props)])
    colliders = colliders_of(partners, targets) if perchings else []
    links = replace(
        links, perches=[perch_of(each, each.weight[frames[keys]], sources, colliders, rate) for each in perchings]
    )
    if options.hands == "auto":
        movers = [_with_fingers(mover, partners[number], number, links) for number, mover in enumerate(movers)]
        links = with_laid_hands(links, sources, staged(partners, movers), rate) if links.laid else links

    encounter = Encounter(
        partners,
        movers,
        links.without_rivals(),
        [each.axes for each in sources],
        shifts is not None,
        options.strength("body") > 0,
    )
    encounter = yield from within(_roughly(encounter), 0, ROUGH_DONE)
    found = yield from within(encounter.solve(EXACT_PASS), ROUGH_DONE, EXACT_DONE)
    encounter = yield from within(_cleared(_moved(encounter, found, poses), poses), EXACT_DONE, 1)
    return [
        SolvedPiece(
            mover.controls_of(mover.state),
            {hand.value: each for hand, each in _busy_hands(encounter, number).items()},
            shortfalls,
        )
        for number, (mover, shortfalls) in enumerate(zip(encounter.movers, find_shortfalls(encounter), strict=True))
    ]


def _with_fingers(mover: Mover, partner: Partner, number: int, links: Links) -> Mover:
    """Fingers that the source does not move close on a hand, and open on a back."""
    pair, fingers = partner.solution.pair, Controls()
    for source, hand in zip(pair.source.hands, pair.target.hands, strict=True):
        if mover.may_pose(hand, source, pair.moves_fingers):
            held = mover.between_keys(links.in_hand(number, hand.arm.control))
            flat = mover.between_keys(links.on_body(number, hand.arm.control, flat=True))
            fingers |= posing.eased_into(hand, mover.state.fk, "grip", CLOSED_ON_A_HAND * held)
            fingers |= posing.eased_into(hand, mover.state.fk | fingers, "flat", flat)
    return mover.with_fingers(fingers)


def _roughly(encounter: Encounter) -> Task[Encounter]:
    """Most of the way is gone on few keys, where a step of the solve costs little."""
    count = encounter.links.count
    found = yield from encounter.on(np.unique([*range(0, count, ROUGH_STRIDE), count - 1])).solve(ROUGH_PASS)
    movers, wrenched = [], []
    for mover, own in zip(encounter.movers, found, strict=True):
        wrenched.append(_wrenched(mover.displaced(own)))
        kept = 1 - mover.between_keys(wrenched[-1])[:, None]
        movers.append(mover.stepped(own).displaced({dof: values * kept for dof, values in own.items()}))
    links = encounter.links.let_go(wrenched).settled(staged(encounter.partners, movers))
    return replace(encounter, movers=movers, links=links)


def _wrenched(mover: Mover) -> Floats:
    """(K,) weights about the moments at which its holds would throw an arm about in a spin, where no easing helps.

    That is so when a giant spins under a child's hand. People let go then, and take hold again afterwards.
    """
    rate, jolts = key_rate(mover.fps), []
    for state in (mover.state, mover.meant):
        bones = np.concatenate([state.reaches[arm.control].directions for arm in mover.rig.arms]).swapaxes(0, 1)
        jolts.append(np.pad(length(second_differences(bones[mover.keys], 1)), [(1, 1), (0, 0)])[: len(mover.keys)])
    spins = spin_speeds(mover.meant, mover.fps)[mover.keys] > SPINNING
    flags = 1.0 * (spins & ((jolts[0] - jolts[1]).max(1) * rate**2 > WRENCHING))
    return curves.smooth(curves.widen(flags, 3 * PARTING_SECONDS, rate), PARTING_SECONDS, rate)


def _cleared(encounter: Encounter, sources: Sequence[Pose]) -> Task[Encounter]:
    """Whatever else has to give way, the bodies come out of each other. Only the keys about an overlap are solved.

    That may add a jolt, and easing that may add an overlap, so they take turns.
    """
    for done in range(MOST_CLEARINGS):
        movers = [
            replace(mover, state=mover.eased(mover.state, source, _busy_hands(encounter, number), SPARED_JOLT))
            for number, (mover, source) in enumerate(zip(encounter.movers, sources, strict=True))
        ]
        encounter = replace(encounter, movers=movers)
        overlapping = (encounter.depths > UNSEEN_OVERLAP * encounter.centimetres[:, None]).any(0)
        if not (encounter.keeps_apart and overlapping.any()):
            break
        # What the first round leaves is tangled, as a small one is between a giant's feet.
        run = CLEARING_PASS._replace(parts_them=encounter.may_step and done > 0 and encounter.depths.max() > ENTWINED)
        keys = _keys_about(overlapping, movers, run.parts_them)
        found = yield from within(encounter.on(keys).solve(run), *np.array([done, done + 1]) / MOST_CLEARINGS)
        encounter = replace(encounter, movers=list(map(Mover.nudged, movers, found)))
    return encounter


def _keys_about(flags: Bools, movers: Sequence[Mover], with_stances: bool) -> Ints:
    """A footprint can move only if all of its stance is among them."""
    rate = key_rate(movers[0].fps)
    seconds = max(SECONDS_TO_CLEAR, 3 / rate)  # the two keys at either end of a stretch stay as they are
    near = curves.widen(1.0 * flags, seconds, rate) > 0
    if with_stances:
        stances = [run for mover in movers for run in mover.stances if near[run].any()]
        for run in stances:
            near[run] = True
        near = curves.widen(1.0 * near, seconds, rate) > 0
    return np.flatnonzero(near)


def _moved(encounter: Encounter, found: Sequence[Displacement], sources: Sequence[Pose]) -> Encounter:
    """On all frames, with the feet on their footprints and the jolts eased."""
    movers = []
    for number, (mover, own, source) in enumerate(zip(encounter.movers, found, sources, strict=True)):
        mover = mover.stepped(own)
        movers.append(replace(mover, state=mover.moved(own, source, _busy_hands(encounter, number))))
    return replace(encounter, movers=movers)


def _busy_hands(encounter: Encounter, number: int) -> dict[Part, Floats]:
    """(F,) weights of one partner's hands that hold another."""
    links, mover = encounter.links, encounter.movers[number]
    return {
        hand: mover.between_keys(np.maximum(links.in_hand(number, hand), links.on_body(number, hand))) for hand in HANDS
    }
