"""The settings of a retarget."""

from dataclasses import dataclass

from ..character import RetargetError

MOST_MARGIN = 10.0


@dataclass(frozen=True, kw_only=True)
class Options:
    anchors: bool = True  # place the body from what it stands on or hangs from, not from the source's hips
    contacts: bool = True  # hold every contact, and keep the skin above the floor
    clean_up: bool = True  # mend the source's own faults: contacts that creep, hover or tilt, limbs inside the body
    body: bool = True  # keep limbs out of the body, and touches touching
    body_strength: float = 1.0  # the share of that correction to apply
    body_margin: float = 0.0  # room to keep between arms and body, in centimetres on a character 180 cm tall

    def __post_init__(self) -> None:
        if not 0 <= self.body_strength <= 1:
            raise RetargetError(f"A body strength of {self.body_strength} is out of range: give one from 0 to 1.")
        if not 0 <= self.body_margin <= MOST_MARGIN:
            raise RetargetError(f"A body margin of {self.body_margin} is out of range: give 0 to {MOST_MARGIN:g} cm.")
