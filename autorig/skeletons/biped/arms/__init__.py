"""A biped's two arms. Each is traced from its fingertip, or fitted from its shoulder if that gives no likely arm."""

from dataclasses import replace

import numpy as np

from .....geometry.vectors import length, sphere_directions, unit
from .....retarget.progress import Task
from ....mesh import Mesh
from ...shape.solid import Solid, runs_on
from ...shape.tubes import Tube, along_line
from ..slices import BodyColumns
from .fingers import shows_fingers
from .fitting import ArmGuess, fitted_arm
from .guesses import BONE_SHARES, Torso, guess_arms, read_torso
from .joints import STOUTEST_ARM, ArmJoints
from .ridges import find_ridges
from .tracing import traced_arm

SHORT_ARM = 0.88  # of the usual length
ALIKE_ARMS = 0.15  # of their length
FREE_HAND = 0.04  # heights: so far beyond a fingertip there is only air


def find_arms(
    mesh: Mesh, solid: Solid, columns: BodyColumns, offshoots: list[Tube], symmetric: bool
) -> Task[list[ArmJoints]]:
    """On the side of +X, then of -X; or none."""
    traced = [traced_arm(solid, columns, offshoots, side) for side in ([1] if symmetric else [1, -1])]
    torso = read_torso(solid, columns, traced)
    arms = _believed(mesh, torso, traced)
    if not all(arms):
        yield 0.2
        ridges, twin = find_ridges(mesh, solid, columns), next(filter(None, arms), None)
        yield 0.5
        tips = tuple(arm.joints[3] for arm in traced if arm and _is_forearm(torso, arm))
        for each, guess in enumerate(guess_arms(torso, ridges, traced, twin, tips)):
            yield 0.6 + each / 5
            own = traced[each]
            if arm := arms[each]:
                arms[each] = replace(arm, joints=np.vstack([guess.shoulder, arm.joints[1:]]))
            elif own and not twin and _is_too_stout_to_fit(own, guess):
                arms[each] = _before_prop(own)
            elif arm := fitted_arm(ridges, guess):
                holds = bool(own and (own.holds or own.span > (1 + ALIKE_ARMS) * arm.span))
                arms[each] = replace(arm, holds=holds, is_hidden=_is_hidden(torso, arm))
    found = [arm for arm in arms if arm]
    if len(found) < len(traced) or (all(arm.is_hidden for arm in found) and not torso.has_shoulders):
        return []
    return [found[0], found[0].mirrored()] if symmetric else found


def _believed(mesh: Mesh, torso: Torso, traced: list[ArmJoints | None]) -> list[ArmJoints | None]:
    """The traced arms that need no fitting. Of two that differ, one is cut short or runs on into a prop.

    What ends in fingers is no prop. Failing that, the one that is nearer to the usual length is right.
    """
    arms = [arm if arm and _is_likely(torso, arm) else None for arm in traced]
    spans = [arm.span for arm in arms if arm and not arm.holds]
    if len(spans) == len(arms) and np.ptp(np.log(spans)) < ALIKE_ARMS:
        return arms
    usual = {arm: arm.span / torso.usual_span(arm.joints[0]) for arm in arms if arm}
    whole = [arm for arm in usual if usual[arm] > SHORT_ARM]
    best = max((arm for arm in whole if shows_fingers(mesh, arm)), key=lambda arm: arm.span, default=None)
    best = best or min((arm for arm in whole if not arm.holds), key=lambda arm: abs(usual[arm] - 1), default=None)
    alike = [arm for arm in whole if best and abs(np.log(arm.span / best.span)) < ALIKE_ARMS]
    return [replace(arm, holds=False) if arm and arm in alike else None for arm in arms]


def _is_likely(torso: Torso, arm: ArmJoints) -> bool:
    """An arm may well be short, if it is free and leaves to the side. One that reaches forwards starts at its elbow."""
    if arm.is_stout or not torso.bears(arm.joints[0]):
        return False
    aside, ahead, _ = np.abs(arm.joints[3] - arm.joints[0])
    is_whole = arm.span > SHORT_ARM * torso.usual_span(arm.joints[0])
    return is_whole or (_is_forearm(torso, arm) and bool(aside > ahead))


def _is_forearm(torso: Torso, arm: ArmJoints) -> bool:
    """Whether it is short, and ends in a free hand. If it ends on the body, the rest of it is sunk in that."""
    if arm.is_stout or arm.holds or arm.span > SHORT_ARM * torso.usual_span(arm.joints[0]):
        return False
    solid, (_, _, wrist, tip), ways = torso.solid, arm.joints, sphere_directions(100)
    ahead = tip + FREE_HAND * solid.height * ways[ways @ unit(tip - wrist) > 0.3]
    return not solid.interior.contains(ahead).any() and not runs_on(solid, tip, arm.span / 2)


def _is_hidden(torso: Torso, arm: ArmJoints) -> bool:
    """Whether a fit found no hand, and either no ridge or a collar: no upper arm runs level round the trunk."""
    trunk, (shoulder, elbow, *_) = torso.columns.trunk, arm.joints
    out, _, up = unit(elbow - shoulder) * [np.sign(shoulder[0]), 1, 1]
    near, far = (length(joint - trunk.at(joint[2])) for joint in (shoulder, elbow))
    is_collar = bool(out < 0.2 and up > -0.5 and far < 1.4 * near)
    return arm.is_fitted and (is_collar or not arm.is_clear)


def _is_too_stout_to_fit(arm: ArmJoints, guess: ArmGuess) -> bool:
    return arm.holds and bool(guess.lengths.sum() < arm.radius / STOUTEST_ARM < arm.span)


def _before_prop(arm: ArmJoints) -> ArmJoints:
    """The first stretch of its trace."""
    tip = along_line(arm.joints, [arm.radius / STOUTEST_ARM / arm.span])[0]
    joints = along_line(np.array([arm.joints[0], tip]), np.append(0, BONE_SHARES.cumsum()))
    return replace(arm, joints=joints, has_wrist=False, is_fitted=True)
