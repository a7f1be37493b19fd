"""An arm's joints, with how they were found."""

from dataclasses import dataclass, replace

from .....geometry.vectors import Floats
from ...shape.symmetry import MIRROR_X
from ...shape.tubes import arc_lengths

STOUTEST_ARM = 0.35  # its radius over its length


@dataclass(frozen=True, eq=False)
class ArmJoints:
    joints: Floats  # (4, 3) shoulder, elbow, wrist, fingertip
    radius: float  # of the upper arm
    has_wrist: bool  # whether the mesh narrows there
    is_clear: bool  # whether it stands clear of the trunk for most of its length
    holds: bool = False  # whether there is a prop in its hand
    is_fitted: bool = False  # whether its lengths are taken from proportions
    is_hidden: bool = False  # whether the mesh shows nothing of it, so that its joints are worthless

    @property
    def span(self) -> float:
        return float(arc_lengths(self.joints)[-1])

    @property
    def is_stout(self) -> bool:
        """Whether it is more likely a bulge of the chest."""
        return self.radius > STOUTEST_ARM * self.span

    def mirrored(self) -> "ArmJoints":
        return replace(self, joints=self.joints * MIRROR_X)
