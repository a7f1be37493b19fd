"""The pieces that the body's proxy is made of."""

from typing import Literal, NamedTuple

from ..rig_template.rig import Rig, RigLimb

SegmentKind = Literal["trunk", "head", "chin", "upper_arm", "elbow", "forearm", "hand", "thigh", "shin", "foot"]


class Segment(NamedTuple):
    """It names a cone, a string of spheres, or both. It means the same on every character."""

    kind: SegmentKind
    side: str = ""  # "L" or "R", for a part of a limb

    @property
    def of_arm(self) -> bool:
        return self.kind in ("upper_arm", "elbow", "forearm", "hand")


TRUNK, HEAD, CHIN = Segment("trunk"), Segment("head"), Segment("chin")
BOTH_HANDS = Segment("hand", "L"), Segment("hand", "R")


def end_segment(limb: RigLimb) -> Segment:
    """Its hand or its foot."""
    return Segment("foot" if limb.sole else "hand", limb.side)


def limb_ending_in(rig: Rig, segment: Segment) -> RigLimb | None:
    return next((limb for limb in rig.limbs if end_segment(limb) == segment), None)
