"""The solve of all partners on one piece of their clips: first roughly, with where they stand, and then exactly."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ....geometry import curves
from ....geometry import quaternions as quat
from ....geometry.easing import second_differences
from ....geometry.vectors import Floats, Ints, length
from ....rig_template.controls import Controls
from ....rig_template.parts import HANDS
from ....solver.coupled import GLIDE, SPINNING, Coupling, solve_coupled, spin_speeds
from ....solver.displacement import DisplacedState
from ....solver.freedoms import MOVE_HIPS, Cost, Displacement
from ....solver.gauss_newton import key_frames, key_rate
from ....solver.residuals import EACH_AXIS, Residual
from ....torso_proxy.posed import PosedBody
from ...hands import posing
from ...options import Options
from ...progress import Task, within
from ...quality.expectations import FIRMLY
from ...root_motion.path import LEVEL
from ..bodies.mover import Mover
from ..bodies.pieces import SolvedPiece, on_all_frames
from .collisions import Collider, depths_in_partners, hulls_of, keep_apart
from .hand_holds import SharedGrip, hold_through_prop
from .links import Links, find_links, with_laid_hands
from .spacing import stance_stiffness
from .staging import Partner, Staged

GLIDING_COST, WITH_ITS_STEPS = Cost(2.5, 0.28), 25.0
ROUGH_DAMPING, EXACT_DAMPING = (0, 0, 0, 0.1, 0.4, 1), (0.3, 0.6, 2, 6)
WRENCHING, PARTING_SECONDS = 170.0, 0.14  # radians a second squared that an arm has more than alone; and seconds
CLOSED_ON_A_HAND = 0.6  # of the way from relaxed to a grip
ROUGH_STRIDE, ROUGH_SHARE = 3, 0.35  # it takes one key in so many, and this share of the work


@dataclass(frozen=True, eq=False)
class Encounter:
    """What a solve is given."""

    partners: Sequence[Partner]
    movers: Sequence[Mover]
    links: Links
    keep_apart: bool  # the bodies are to stay out of each other


def meet(
    partners: Sequence[Partner],
    shifts: Sequence[Floats] | None,
    grips: Sequence[SharedGrip],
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
    targets = _starts(partners, movers)
    on_props = [hold_through_prop(each, each.together[frames[keys]], sources, targets, rate) for each in grips]
    links = find_links(sources, targets, rate, options.strength("clean_up") > 0).through_props([*chain(*on_props)])
    if options.hands == "auto":
        movers = [_with_fingers(mover, partners[number], number, links) for number, mover in enumerate(movers)]
        links = with_laid_hands(links, sources, _starts(partners, movers), rate) if links.laid else links

    encounter = Encounter(partners, movers, links.without_rivals(), options.strength("body") > 0)
    encounter = yield from within(_roughly(encounter, may_step=shifts is not None), 0, ROUGH_SHARE)
    movers = list(encounter.movers)
    displacements = yield from within(_solve(encounter, EXACT_DAMPING), ROUGH_SHARE, 1)

    holds, states = [], []
    for number, (mover, displacement, pose) in enumerate(zip(movers, displacements, poses, strict=True)):
        on_keys = {hand: np.maximum(links.in_hand(number, hand), links.on_body(number, hand)) for hand in HANDS}
        holds.append({hand: mover.between_keys(weights) for hand, weights in on_keys.items()})
        states.append(mover.moved(displacement, pose, holds[-1]))
    faults = _faults(
        partners, [replace(mover, state=state) for mover, state in zip(movers, states, strict=True)], links
    )
    return [
        SolvedPiece(mover.controls_of(state), {hand.value: each for hand, each in held.items()}, own_faults)
        for mover, state, held, own_faults in zip(movers, states, holds, faults, strict=True)
    ]


def _starts(partners: Sequence[Partner], movers: Sequence[Mover]) -> list[Staged]:
    return [Staged(number, each.start, partners[number].root, each.meant_pose) for number, each in enumerate(movers)]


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


def _roughly(encounter: Encounter, may_step: bool) -> Task[Encounter]:
    """Most of the way is gone on few keys, where a step of the solve costs little."""
    links, movers = encounter.links, encounter.movers
    seldom = np.unique([*range(0, links.count, ROUGH_STRIDE), links.count - 1])
    rough = [replace(mover, keys=mover.keys[seldom]) for mover in movers]
    found = yield from _solve(replace(encounter, movers=rough, links=links.on(seldom)), ROUGH_DAMPING, may_step)
    wrenched = [_wrenched(mover.displaced(own)) for mover, own in zip(movers, found, strict=True)]
    movers = [
        mover.displaced({dof: values * (1 - mover.between_keys(let_go))[:, None] for dof, values in own.items()})
        for mover, own, let_go in zip(movers, found, wrenched, strict=True)
    ]
    if may_step:
        movers = [
            mover.shifted(_in_steps(_stances(mover), each[GLIDE], mover.fps))
            for mover, each in zip(movers, found, strict=True)
        ]
    links = links.let_go(wrenched).settled(_starts(encounter.partners, movers))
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


def _stances(mover: Mover) -> Floats:
    return stance_stiffness(list(mover.support.held.values()), len(mover.state), mover.fps)


def _in_steps(stances: Floats, glide: Floats, rate: float) -> Floats:
    """As much of an (N, 3) glide as steps of that (N,) stiffness allow."""
    # One that stands throughout takes its place for the moment that needs it most.
    urgency = curves.widen(length(glide), GLIDING_COST.seconds, rate) + 1e-4
    return curves.fit_curve(glide * LEVEL, (urgency / urgency.mean()) ** 2, 0.0, stances[1:] / 4, rate)


def _solve(encounter: Encounter, dampings: tuple[float, ...], may_step: bool = False) -> Task[list[Displacement]]:
    movers, fps = encounter.movers, encounter.movers[0].fps
    rate = fps / np.diff(movers[0].keys).max(initial=1)
    starts, stances = _starts(encounter.partners, movers), [_stances(mover)[mover.keys] for mover in movers]
    hulls = [hulls_of(mover.start) if encounter.keep_apart else [] for mover in movers]

    def own_residuals(mover: Mover, body: Staged) -> Iterator[Residual]:
        assert body.state
        yield from mover.residuals(body.state, body.posed)
        if may_step and (glide := body.state.displacement[GLIDE]).any():
            miss, stiffness = glide - _in_steps(stances[body.number], glide, rate), WITH_ITS_STEPS / mover.rig.size**2
            yield Residual(miss.T, {GLIDE: EACH_AXIS}, np.full(len(glide), stiffness), np.inf)

    def residuals(states: list[DisplacedState]) -> tuple[list[Iterable[Residual]], list[Coupling]]:
        bodies = list(map(_as_displaced, starts, states))
        couplings = [coupling for link in encounter.links.all for coupling in link.couplings(bodies)]
        couplings += keep_apart(list(map(Collider, bodies, hulls)))
        return list(map(own_residuals, movers, bodies)), list(map(_with_glide, couplings)) if may_step else couplings

    freedoms = [mover.freedoms | ({GLIDE: mover.by_size(GLIDING_COST)} if may_step else {}) for mover in movers]
    return solve_coupled([mover.state for mover in movers], freedoms, residuals, movers[0].keys, fps, dampings)


def _as_displaced(start: Staged, state: DisplacedState) -> Staged:
    root = start.root
    if GLIDE in state.displacement:
        root = replace(root, position=root.to_world(state.displacement[GLIDE]))
    return replace(start, posed=start.posed.moved(state.pose), root=root, state=state)


def _with_glide(coupling: Coupling) -> Coupling:
    """To a partner, a glide is as a level move of the hips is."""
    glides = [(number, {GLIDE: own[MOVE_HIPS] * LEVEL}) for number, own in coupling.slopes if MOVE_HIPS in own]
    return replace(coupling, slopes=[*coupling.slopes, *glides])


def _faults(partners: Sequence[Partner], movers: Sequence[Mover], links: Links) -> list[dict[str, Floats]]:
    """The report's figures for each, in its own centimetres."""
    bodies, keys = _starts(partners, movers), movers[0].keys
    depths = depths_in_partners([Collider(body, hulls_of(body.posed)) for body in bodies])
    misses = np.full(depths.shape, np.nan)
    measured = [(each.partners, each.holding, length(each.miss(bodies))) for each in links.holds]
    measured += [(each.partners, each.touching, np.maximum(each.gap(bodies), 0)) for each in links.laid]
    for both, weights, miss in measured:
        misses[list(both)] = np.fmax(misses[list(both)], np.where(weights > FIRMLY, miss, np.nan))
    faults = []
    for mover, body, miss, depth in zip(movers, bodies, misses, depths, strict=True):
        centimetre = mover.rig.centimetre * body.root.scale
        own = {"missed_partner": miss, "in_partner": depth}
        faults.append({name: on_all_frames(each / centimetre, keys, len(mover.state)) for name, each in own.items()})
    return faults
