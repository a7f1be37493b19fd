"""Measuring a result against what was asked of it, on the solver's key frames."""

import numpy as np

from ..geometry import curves
from ..geometry.vectors import Floats, Ints, length
from ..rig_template.figure import Figure
from ..rig_template.pose import Pose
from ..rig_template.probes import Patch, part_of
from ..rig_template.solver import key_rate
from ..torso_proxy.correction import Plan, body_faults
from .contacts import Contact, Contacts, palm_of
from .footprint import find_footprint, pivot_steps

SURE = 0.9


def find_faults(
    figure: Figure, patches: dict[str, Patch], contacts: Contacts, plan: Plan, fps: float
) -> dict[str, Floats]:
    """(F,) values of each of the report's figures, NaN where it does not apply."""
    rig, keys = plan.target.body.rig, plan.keys
    pose = figure.on_frames(keys).with_digits()
    heights = {
        name: patch.height(pose, np.inf if part_of(name) in contacts.floor else contacts.ground[keys])
        for name, patch in patches.items()
    }
    gaps = [np.full(len(keys), np.nan)]
    for part, contact in contacts.floor.items():
        if own := [height for name, height in heights.items() if part_of(name) == part]:
            gaps.append(
                np.where(contact.resting[keys] > SURE, np.maximum(np.min(own, 0) - contact.height[keys], 0), np.nan)
            )
    faults = {
        "slide": _slide(pose, patches, contacts, keys, fps),
        "floor_depth": np.maximum(contacts.ground[keys] - np.min(list(heights.values()), 0), 0),
        "unreached": np.fmax.reduce(gaps),
    }
    faults |= body_faults(plan, pose)
    nearest_key = np.searchsorted((keys[1:] + keys[:-1]) / 2, np.arange(len(figure.turns)), side="right")
    return {name: values[nearest_key] / rig.centimetre for name, values in faults.items()}


def _slide(pose: Pose, patches: dict[str, Patch], contacts: Contacts, keys: Ints, fps: float) -> Floats:
    """The speed of the fastest hand or foot that should be still."""
    if len(keys) < 2:
        return np.full(1, np.nan)
    speeds = [np.full(len(keys) - 1, np.nan)]

    def add(contact: Contact, steps: Floats) -> None:
        still = np.minimum.reduceat(contact.still, keys[:-1]) > SURE
        speeds.append(np.where(still, length(steps) * fps / np.diff(keys), np.nan))

    for limb in pose.rig.limbs:
        if limb.control in contacts.floor and (patch := patches.get(f"{limb.control}/")):
            footprint = find_footprint(pose, [patch])
            add(contacts.floor[limb.control], pivot_steps(footprint, footprint.steps, key_rate(fps)))
        if limb.control in contacts.grips:
            add(contacts.grips[limb.control], np.diff(palm_of(pose, limb), axis=0))
    return curves.least_beside(np.fmax.reduce(speeds))
