"""Where a posed body is inside the world."""

from dataclasses import dataclass

import numpy as np

from ....geometry.vectors import Floats, Z
from ....rig_template.patches import Patch
from ....rig_template.pose import Pose
from .volume import TRIED_MOVES, Volume, WaysOut

# In body sizes.
OVER_THE_HEAD = 0.15  # from the head's joint: what is higher is a roof
SKIN_GIVE = 0.004  # by so much skin may press into what it rests on


@dataclass(frozen=True, eq=False)
class Solids:
    """A world, and the skin that is to stay out of it."""

    volume: Volume
    patches: dict[int, Patch]  # by their bones

    def intrusions(self, pose: Pose, sunk: dict[int, Floats]) -> dict[int, WaysOut]:
        """Of the bones in `sunk`, which says how deep each may be from above, those whose skin is ever inside."""
        rig, found = pose.rig, {}
        highest = np.max([pose.positions[bone][:, 2] for bone in (rig.roles.hips, rig.roles.head, *rig.limb_of)], 0)
        for bone, depth in sorted(sunk.items()):
            lift = (SKIN_GIVE * rig.size + depth)[:, None] * Z
            skin = self.patches[bone].coordinates(pose).transpose(2, 0, 1) + lift[:, None]
            out = self.volume.ways_out(skin, highest + OVER_THE_HEAD * rig.size)
            out = self._with_walls(out, skin, pose)
            if out.depths.any():
                found[bone] = out._replace(points=out.points - lift)
        return found

    def _with_walls(self, out: WaysOut, skin: Floats, pose: Pose) -> WaysOut:
        """What is taller than the body has no top to tell its inside by. The hips are on the right side of it."""
        roles, frames = pose.rig.roles, np.arange(len(skin))
        hips, head = pose.positions[roles.hips], pose.positions[roles.head]
        starts = hips[:, None] * [1, 1, 0] + skin * Z
        spans = np.column_stack([hips[:, 2], np.maximum(hips, head)[:, 2] + OVER_THE_HEAD * pose.rig.size])
        for terrain in self.volume.terrains:
            depths, ways = terrain.walls.behind(starts, skin, spans)
            deepest = frames, depths.argmax(1)
            deeper = depths[deepest] > out.depths
            behind = WaysOut(depths[deepest], ways[deepest], skin[deepest])
            out = WaysOut(*(np.where(deeper, one.T, other.T).T for one, other in zip(behind, out, strict=True)))
        return out

    def depths(self, out: WaysOut) -> Floats:
        """(F,) finite, and with the give."""
        size = self.volume.size
        return np.where(out.depths > 0, np.minimum(out.depths, TRIED_MOVES[-1] * size) + SKIN_GIVE * size, 0)

    def sunk_in(self, flat: Pose, level: Floats) -> dict[int, Floats]:
        """(F,) how deep each patch is in its floor, which is at that `level` or under the lower foot.

        The rim of a boot that is skinned to the shin dips as that tilts, and does so on any ground.
        """
        floor = np.min([level, *(self.patches[leg.end].lowest_height(flat) for leg in flat.rig.roles.legs)], 0)
        return {bone: np.maximum(floor - patch.height(flat, floor), 0) for bone, patch in self.patches.items()}
