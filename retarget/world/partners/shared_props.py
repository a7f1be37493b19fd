"""The props of several partners."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ....character.props import Prop
from ....geometry import quaternions as quat
from ....geometry.vectors import Z
from ....rig_template.rig import Root
from ...request import Request
from ...result import RigSolution
from ..props.handling import holding
from ..props.obstacles import Bystander
from ..props.paths import RigidPath
from ..props.plan import Handled, PropPlan, plan_prop, standing_pose
from ..props.residuals import HeldProp
from .hand_holds import SharedGrip
from .staging import Partner

Identity = tuple[str, bytes]  # of a prop


class Sharing(NamedTuple):
    """Of the props that several hold."""

    scales: dict[Identity, float]  # against the sources': between those that each holder would give it
    grips: list[SharedGrip]


def hold_props_together(
    partners: Sequence[Partner], requests: Sequence[Request], sharing: Sharing
) -> list[RigSolution]:
    """A prop that several hold is one object. Each follows it while an earlier one holds it, and the last has it."""
    handled = {key: Handled(scale) for key, scale in sharing.scales.items()}
    done: list[RigSolution] = []
    for number, (partner, request) in enumerate(zip(partners, requests, strict=True)):
        solution, turn = partner.solution, None if request.options.keep_place else partner.turn
        planned = (plan_prop(solution, request, prop, turn, handled.get(_identity(prop))) for prop in request.props)
        plans, root = list(filter(None, planned)), solution.pair.target.rig.root
        taken = {_identity(plan.prop) for plan in plans}
        done = [
            replace(each, props=tuple(own for own in each.props if _identity(own.prop) not in taken)) for each in done
        ]
        others = [replace(each, solution=own) for each, own in zip(partners, done, strict=False)]
        bystanders = [_bystander(each, partner) for each in (*others, *partners[number + 1 :]) if plans]
        done.append(holding(solution, request, plans, bystanders))
        for plan in plans:
            path = HeldProp(plan, solution.pair.target.body, standing_pose(done[-1])).path
            in_world = RigidPath(
                root.to_world(path.positions + solution.floor_height * Z), quat.multiply(root.rotation, path.rotations)
            )
            earlier = handled.get(key := _identity(plan.prop), Handled(plan.size * root.scale))
            handled[key] = Handled(earlier.scale, in_world, plan.holding.any(1) | earlier.held)
    return done


def find_sharing(partners: Sequence[Partner], requests: Sequence[Request]) -> Sharing:
    near = Counter(_identity(prop) for request in requests for prop in request.props)
    holders: dict[Identity, dict[int, PropPlan]] = defaultdict(dict)
    for number, (partner, request) in enumerate(zip(partners, requests, strict=True)):
        for prop in request.props if request.options.props != "none" else ():
            if near[_identity(prop)] > 1 and (plan := plan_prop(partner.solution, request, prop)):
                holders[_identity(prop)][number] = plan
    sharing = Sharing({}, [])
    for key, plans in holders.items():
        in_world = {number: partners[number].solution.pair.target.rig.root.scale for number in plans}
        scale = float(np.exp(np.mean([np.log(plan.size * in_world[number]) for number, plan in plans.items()])))
        sharing.scales[key] = scale
        for both, sides in product(combinations(plans, 2), product(range(2), repeat=2)):
            first, together = (
                partners[both[0]],
                plans[both[0]].holding[:, sides[0]] * plans[both[1]].holding[:, sides[1]],
            )
            source_unit = first.source_root.scale / first.solution.pair.source.rig.root.scale
            ratio = scale * first.root.scale / in_world[both[0]] / source_unit
            sharing.grips.append(SharedGrip(both, (sides[0], sides[1]), together, ratio))
    return sharing


def _bystander(other: Partner, carrier: Partner) -> Bystander:
    def within(outer: Root, inner: Root) -> Root:
        rotation = quat.relative(outer.rotation, inner.rotation)
        return Root(outer.from_world(inner.position), rotation, inner.scale / outer.scale)

    pose = standing_pose(other.solution)
    roots = within(carrier.root, other.root), within(carrier.source_root, other.source_root)
    return Bystander(other.solution.pair, pose, other.source_pose(np.arange(len(pose))), *roots)


def _identity(prop: Prop) -> Identity:
    return prop.name, prop.positions.tobytes()
