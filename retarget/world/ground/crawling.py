"""Where a crawler's hands, feet and knees may land. The body does not follow them, as a walker's does its steps."""

import numpy as np

from ....geometry.vectors import Floats, length, unit
from ....rig_template.evaluate import limb_root
from ....rig_template.patches import Region
from ..carrying import longest_span
from ..stances import LimbFooting
from .landing import Landing, regions_skin
from .levels import HIGHEST_STEP, STEEPEST

CRAWL_COST, REACH_COST = 12.0, 600.0  # for each squared body size: from where a crawler has it; beyond its reach
SHIN_STATIONS = 16
STEEPEST_SHIN = np.tan(np.radians(50))


def shin_slopes(
    footing: LimbFooting, landing: Landing, middle: Floats, middles: Floats, heights: Floats, slopes: Floats
) -> Floats:
    """(C, 2) with which the shin and the foot lie on what is behind the knee.

    That is moved from its (3,) `middle` to each of (C, 2) `middles`, where the ground has these heights and slopes.
    """
    assert landing.route.ground
    leg, pose = footing.limb, landing.pose[footing.middle : footing.middle + 1]
    regions = Region(leg.pole, "lower"), Region(None, leg.control), Region(leg.control)
    skin = regions_skin(pose, landing.patches, *regions)[..., 0] - middle
    back = unit((pose.positions[leg.bones.end][0] - middle)[:2])
    along = skin[:, :2] @ back
    stations = np.linspace(along.max() / 4, along.max(), SHIN_STATIONS)
    underside = np.where(np.abs(along - stations[:, None]) < along.max() / 6, skin[:, 2], np.inf).min(1)
    ceilings = heights[:, None] + STEEPEST * stations + HIGHEST_STEP * pose.rig.size
    rises = landing.route.ground.top(middles[:, None] + stations[:, None] * back, ceilings) - heights[:, None]
    own = np.clip(((rises - underside + underside.min()) / stations).max(1), -STEEPEST, STEEPEST_SHIN)
    return slopes + (own - slopes @ back)[:, None] * back


def crawling_costs(footing: LimbFooting, landing: Landing, nudges: Floats, heights: Floats) -> Floats:
    """(C,) of (C, 2) nudges to these heights, for being far from where the body would put it, or out of reach."""
    limb, body = footing.limb, landing.carried
    frames = np.linspace(footing.frames.start, footing.frames.stop - 1, 5).astype(int)
    shifts = np.column_stack([footing.shift[0, :2] + nudges, heights - footing.level])
    bone = limb.bones.lower if footing.kneels else limb.bones.end
    joints = landing.pose.positions[bone][frames] + shifts[:, None]
    spans = length(joints - limb_root(body.trunk, limb)[frames])
    beyond = np.abs(spans - limb.lengths[0]) / 2 if footing.kneels else spans - longest_span(body, limb)[frames]
    away = length(joints - body.pose.positions[bone][frames]).mean(1)
    return (CRAWL_COST * away**2 + REACH_COST * np.maximum(beyond, 0).max(1) ** 2) / body.rig.size**2
