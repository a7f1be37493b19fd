"""The ground as the contact solve sees it: a level floor under each patch of skin, whose height changes with time."""

import numpy as np

from ....geometry.vectors import Floats, Ints
from ....rig_template.parts import FEET
from ....rig_template.patches import Patch, Patches, Region
from ....rig_template.pose import Pose
from ....rig_template.state import RigState
from ...contacts.detection import Contacts
from ...contacts.holding import deepest_of
from ..route import WorldRoute
from .terrain import JUST_INSIDE, Terrain

# In body sizes.
LOW_SKIN = 0.3  # a patch that is higher over its flat floor is not looked at
FAR_BELOW = 1.0


def floors_under(
    route: WorldRoute, state: RigState, flat: RigState, patches: Patches, contacts: Contacts, keys: Ints
) -> dict[Region, Floats]:
    """(F,) for each patch: the height at which its lowest point would be, were it lowered until it touches."""
    if route.ground is None:
        deepest = deepest_of(patches, contacts)
        return {region: np.minimum(each, route.stretch * each) + route.floor for region, each in deepest.items()}
    pose, flat_pose, size, floors = state.with_digits(), flat.with_digits(), state.rig.size, {}
    on_keys, frames = pose[keys], np.arange(len(pose))
    kneeling = any(contact.near.any() for part, contact in contacts.floor.items() if part not in FEET)
    for region, patch in patches.items():
        low = route.source_level + LOW_SKIN * size
        is_shin = region.part is None and region.piece in FEET  # lifting a planted foot would not free it of an edge
        if region.part in FEET:  # their paths say how high they are: a toe in a riser is not to lift one by a step
            floors[region] = np.minimum(floor_under(route.ground, patch, pose), patch.lowest_height(pose))
        elif (kneeling or not is_shin) and (patch.height(flat_pose, low) < low).any():
            floors[region] = np.interp(frames, keys, floor_under(route.ground, patch, on_keys))
        else:
            floors[region] = route.level - FAR_BELOW * size
    return floors


def floor_under(terrain: Terrain, patch: Patch, pose: Pose) -> Floats:
    skin, size = patch.coordinates(pose).swapaxes(1, 2), pose.rig.size
    return skin[..., 2].min(0) - np.minimum(terrain.gaps(skin, JUST_INSIDE * size).min(0), FAR_BELOW * size)
