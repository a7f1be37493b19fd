"""A retarget by bone mappers alone, for what is no biped."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..character import Character, Motion, RetargetError
from ..character.build import find_build
from ..character.rest import with_usable_rest
from ..geometry.vectors import Z
from ..rig_template.controls import Controls
from .keying import changed_bones, with_ancestors
from .mappers import Mapper
from .mappers.mapping import mapped
from .mappers.placing import lowest, rest_floor
from .mappers.posed import at_rest, posed
from .options import Options
from .pairing import check_motion
from .pipeline import Result


def retarget_bones(
    source: Character,
    motion: Motion,
    target: Character,
    options: Options,
    mappers: Sequence[Mapper] | None,
    own: Motion | None = None,
) -> Result:
    """Of the options, only Contacts, which keeps the target on its floor, and the floor's height apply."""
    check_motion(source, motion)
    if options.root != "none":
        raise RetargetError(
            "Root motion needs the rig, which Bones mode does not use: turn it off, or change the mode."
        )
    ours, skeleton = find_build(target), target.skeleton
    result = mapped(
        find_build(with_usable_rest(source, motion)), motion, ours, mappers, own, options.strength("contacts")
    )
    height = np.ptp((skeleton.positions if target.skin is None else target.skin.vertices)[:, 2]) or 1.0
    depth = np.maximum(rest_floor(ours) - lowest(posed(ours, result)), 0) * 180 / height

    result = replace(result, positions=result.positions + options.floor_height * Z)
    keyed = changed_bones(result, own or at_rest(ours, len(motion), motion.fps), skeleton.parents, height)
    keyed[ours.hips] = True
    keyed = keyed if own else with_ancestors(keyed, skeleton.parents)
    return Result(result, keyed, {}, {}, (), None, Controls(), {"floor_depth": depth})
