"""Which of the target's bones need keys."""

import numpy as np

from ..character import Motion
from ..geometry import quaternions as quat
from ..geometry.vectors import Bools, Floats, Ints, length
from ..rig_template.controls import OFFSETS, Controls
from ..rig_template.rig import Rig

NO_OFFSET = 1e-5  # leg lengths or radians


def keyed_bones(rig: Rig, controls: Controls) -> Bools:
    """(J,) those that their parents would not carry to the right place, and the ancestors of those.

    An ancestor is keyed at rest, so that a pose left on it does not move the result.
    """
    parents = rig.character.skeleton.parents
    carriers = rig.carriers[: len(parents)]
    keyed = carriers != np.where(parents < 0, -1, carriers[parents])
    if OFFSETS in controls.rotations:
        moves = length(controls.positions[OFFSETS]) + quat.angle(controls.rotations[OFFSETS])
        offset = moves.max(0)[: len(parents)] > NO_OFFSET
        keyed |= offset | (offset[parents] & (parents >= 0))
    return with_ancestors(keyed, parents)


def with_ancestors(keyed: Bools, parents: Ints) -> Bools:
    keyed = keyed.copy()
    for bone in range(len(parents) - 1, -1, -1):
        if keyed[bone] and parents[bone] >= 0:
            keyed[parents[bone]] = True
    return keyed


def changed_bones(motion: Motion, before: Motion, parents: Ints, size: float) -> Bools:
    """(J,) those that move against their parents otherwise than they did."""

    def local(clip: Motion) -> tuple[Floats, Floats]:
        has_parent = (parents >= 0)[:, None]
        turn = np.where(has_parent, clip.rotations[:, parents], quat.IDENTITY)
        offset = clip.positions - has_parent * clip.positions[:, parents]
        return quat.unrotate(turn, offset), quat.relative(turn, clip.rotations)

    (place, turn), (old_place, old_turn) = local(motion), local(before)
    return (length(place - old_place) / size + quat.angle(quat.relative(turn, old_turn))).max(0) > 10 * NO_OFFSET
