"""All the places at which the sources touch each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from typing import Any, TypeVar

import numpy as np

from ....geometry import curves
from ....geometry.vectors import Floats, Ints, length
from ....rig_template.parts import HANDS, Part
from .collisions import AllowedOverlap
from .hand_holds import ON_ITS_WAY, ONLY_NEAR, HandHold, find_hand_holds
from .laid_hands import LaidHand, find_laid_hands
from .perches import Perch
from .staging import Staged

T = TypeVar("T", HandHold, LaidHand, Perch)


@dataclass(frozen=True, eq=False)
class Links:
    """On K keys."""

    count: int
    holds: list[HandHold]
    laid: list[LaidHand]
    perches: Sequence[Perch] = ()

    @property
    def all(self) -> list[HandHold | LaidHand | Perch]:
        return [*self.holds, *self.laid, *self.perches]

    @property
    def allowed_overlaps(self) -> list[AllowedOverlap]:
        return [overlap for link in self.holds + self.laid for overlap in link.allowed_overlaps]

    def on(self, keys: Ints) -> "Links":
        """On some of their keys."""

        def cut(link: T) -> T:
            own: dict[str, Any] = {
                name: each[keys] for name, each in vars(link).items() if isinstance(each, np.ndarray)
            }
            return replace(link, **own)

        return Links(len(keys), list(map(cut, self.holds)), list(map(cut, self.laid)), list(map(cut, self.perches)))

    def in_hand(self, number: int, hand: Part) -> Floats:
        """(K,) 0 to 1: one partner's hand is in another's."""
        return self._most(
            [each.holding for each in self.holds if (number, hand) in zip(each.partners, each.hands, strict=True)]
        )

    def on_body(self, number: int, hand: Part, flat: bool = False) -> Floats:
        """(K,) 0 to 1: it is on another's body, or lies `flat` there."""
        own = [each for each in self.laid if (each.partners[0], each.arm.control) == (number, hand)]
        return self._most([each.flat if flat else each.touching for each in own])

    def through_props(self, grips: list[HandHold]) -> "Links":
        """With these holds, which take the place of any that the same partners have meanwhile."""
        holds = []
        for hold in self.holds:
            kept = 1 - self._most([each.weight for each in grips if each.partners == hold.partners])
            holds.append(replace(hold, weight=hold.weight * kept, holding=hold.holding * kept))
        return replace(self, holds=holds + grips)

    def without_rivals(self) -> "Links":
        """A hand that holds on to something is not drawn to another that is only near it."""
        holds = []
        for hold in self.holds:
            ends = list(zip(hold.partners, hold.hands, strict=True))
            busy = self._most([find(*end) for find in (self.in_hand, self.on_body) for end in ends])
            holds.append(replace(hold, firmness=hold.firmness - ONLY_NEAR * (busy - hold.holding)))
        return replace(self, holds=holds)

    def let_go(self, wrenched: Sequence[Floats]) -> "Links":
        """With the hands parted where the (K,) weights of either partner say so."""
        kept = [1 - self._most([wrenched[number] for number in hold.partners]) for hold in self.holds]
        holds = [replace(hold, weight=hold.weight * own) for hold, own in zip(self.holds, kept, strict=True)]
        return replace(self, holds=holds)

    def settled(self, bodies: Sequence[Staged]) -> "Links":
        """Hands that only come near each other are near enough as these bodies have them."""
        holds = []
        for hold in self.holds:
            loose = np.minimum((1 - hold.firmness * hold.weight) / (1 - ONLY_NEAR), 1)
            holds.append(replace(hold, slack=np.maximum(hold.slack, loose * length(hold.miss(bodies)))))
        return replace(self, holds=holds)

    def _most(self, weights: list[Floats]) -> Floats:
        return np.max([np.zeros(self.count), *weights], 0)


def find_links(sources: Sequence[Staged], targets: Sequence[Staged], rate: float, clean_up: bool) -> Links:
    holds = [
        hold
        for a, b in combinations(range(len(sources)), 2)
        for hold in find_hand_holds((sources[a], sources[b]), (targets[a], targets[b]), rate, clean_up)
    ]
    return with_laid_hands(Links(len(sources[0].posed.pose), holds, []), sources, targets, rate)


def with_laid_hands(links: Links, sources: Sequence[Staged], targets: Sequence[Staged], rate: float) -> Links:
    """They are found anew."""
    laid = list[LaidHand]()
    for a, b in permutations(range(len(sources)), 2):
        taken = {hand: curves.widen(links.in_hand(a, hand), 2 * ON_ITS_WAY, rate) for hand in HANDS}
        laid += find_laid_hands((sources[a], sources[b]), (targets[a], targets[b]), taken, rate)
    return replace(links, laid=laid)
