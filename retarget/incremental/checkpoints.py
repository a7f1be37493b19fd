"""The work on a window as it was before each stage that is the first to read an option."""

from dataclasses import fields, replace

from .. import stages
from ..options import Options
from ..pipeline import STAGES
from ..progress import Task
from ..work import SolvedWindow, Stage, Work, in_steps

# By option, the first stage that reads it, or None if only what follows the stages does. Any other starts them all.
FIRST_READER: dict[str, Stage | None] = {
    **dict.fromkeys(("hands", "body", "body_strength"), stages.pose_hands),
    **dict.fromkeys(("stance_width", "arm_spacing"), stages.spread_limbs),
    **dict.fromkeys(("anchors", "anchors_strength"), stages.anchor),
    "hip_height": stages.shift_hips,
    **dict.fromkeys(("contacts", "contacts_strength"), stages.hold_contacts),
    "body_margin": stages.place_hands,
    **dict.fromkeys(("floor_height", "root", "props"), None),
}


def first_affected(before: Options, after: Options) -> int:
    """The place in `STAGES` from which they have to run again. It is past the last if none has to."""
    changed = (each.name for each in fields(Options) if getattr(before, each.name) != getattr(after, each.name))
    readers = filter(None, (FIRST_READER.get(name, STAGES[0]) for name in changed))
    return min(map(STAGES.index, readers), default=len(STAGES))


class Checkpoints:
    """One window. A solve that is stopped half way leaves what it has finished to the next."""

    def __init__(self, start: Work) -> None:
        self._options, self._before = start.options, {0: start}  # by a stage's place
        self._outcome: SolvedWindow | None = None

    def solve(self, options: Options) -> Task[SolvedWindow]:
        first = first_affected(self._options, options)
        self._options = options
        self._before = {place: work for place, work in self._before.items() if place <= first}
        if first < len(STAGES) or self._outcome is None:
            self._outcome = None
            start = max(self._before)
            work = replace(self._before[start], options=options)
            for place, stage in list(enumerate(STAGES))[start:]:
                if stage in FIRST_READER.values():
                    self._before[place] = work
                yield place / len(STAGES)
                work = yield from in_steps(stage, work, place / len(STAGES))
            self._outcome = work.outcome()
        return self._outcome
