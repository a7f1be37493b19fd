"""How far each of the target's contacts is from doing what the source's does."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.vectors import Floats
from ...rig_template.parts import Part
from ...rig_template.patches import Patches, patches_by_part
from ...rig_template.pose import Pose
from .detection import Contact, Contacts, palm_of
from .footprint import find_footprint, pivot_steps


@dataclass(frozen=True, eq=False)
class Slip:
    """What would have to be added to one part's motion."""

    part: Part
    contact: Contact
    grips: bool
    steps: Floats  # (F - 1, 3) to each of its steps
    lift: Floats  # (F,) to its height; 0 for a grip, which may be at any

    def after(self, shift: Floats) -> "Slip":
        """What is left once the whole body is moved by (F, 3)."""
        steps = self.steps - np.diff(shift, axis=0) * [1, 1, self.grips]
        return replace(self, steps=steps, lift=self.lift if self.grips else self.lift - shift[:, 2])


def find_slips(pose: Pose, patches: Patches, contacts: Contacts, fps: float) -> list[Slip]:
    slips, by_part = [], patches_by_part(patches)
    for part, contact in contacts.floor.items():
        if part in by_part:
            footprint, wanted = find_footprint(pose, list(by_part[part].values())), contact.steps[:, :2]
            creep = pivot_steps(footprint, wanted, fps) * contact.locked[:, None]
            steps = np.column_stack([wanted - creep - footprint.steps, np.zeros(len(wanted))])
            slips.append(Slip(part, contact, False, steps, contact.height - footprint.height))
    for arm in pose.rig.arms:
        if grip := contacts.grips.get(arm.control):
            wanted = grip.steps * (1 - grip.locked)[:, None]
            slips.append(
                Slip(arm.control, grip, True, wanted - np.diff(palm_of(pose, arm), axis=0), np.zeros(len(pose)))
            )
    return slips
