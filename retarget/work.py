"""The one record that goes through the stages."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..geometry.vectors import Floats, Ints
from ..rig_template.controls import Controls, translate
from ..rig_template.parts import Part
from ..rig_template.pose import Pose
from ..rig_template.state import RigState
from ..solver.gauss_newton import key_frames
from ..solver.likeness import Likeness
from ..torso_proxy.correction import BodyGoals
from .contacts.detection import Contacts
from .contacts.slips import Slip
from .options import Options
from .pairing import FittedPair
from .progress import Task, within
from .quality.expectations import Expectations
from .timeline.solved import SolvedFrames
from .world.seats.rests import Rest

if TYPE_CHECKING:  # few retargets have a world
    from .world.marks import WorldMarks
    from .world.route import WorldRoute

PENDING: Any = None  # the value of a field until its stage has run
SOLVE_LEAD = 0.75  # seconds: over five times the longest for which those solves smooth


@dataclass(frozen=True, eq=False)
class Work:
    """One window of a clip, in rig space with the floor at zero. Each comment names the stage that sets a field."""

    pair: FittedPair
    options: Options
    fps: float
    source: Pose
    floor_drift: Floats  # (F,) of the source's floor
    share: float = 1.0  # of the whole clip
    in_loop: bool = False
    kept: range | None = None  # if the other frames are only there to lead into these and out again
    route: "WorldRoute | None" = None  # if it has a world

    source_controls: Controls = PENDING  # invert
    offsets: Controls = PENDING  # invert: what no control can say, if both have the same skeleton
    contacts: Contacts = PENDING  # find_contacts
    target: RigState = PENDING  # transfer, and each stage that corrects it
    anchors: dict[Part, Floats] = PENDING  # anchor
    slips: list[Slip] | None = None  # anchor: those of `target`, for as long as that stays as it is
    likeness: Likeness = PENDING  # hold_contacts: of the target on the `keys`, before any solve
    rests: list[Rest] = PENDING  # place_hands
    marks: "WorldMarks | None" = None  # meet_world
    body_goals: BodyGoals = PENDING  # find_body_goals
    expected: Expectations = PENDING  # note_expectations

    @property
    def keys(self) -> Ints:
        """The frames on which contacts and body are solved: those that can still sway a frame that is kept."""
        keys = key_frames(len(self.source), self.fps)
        if self.kept is None:
            return keys
        reach = SOLVE_LEAD * self.fps
        return keys[(keys >= self.kept.start - reach) & (keys < self.kept.stop + reach)]

    def with_target(self, target: RigState) -> "Work":
        return replace(self, target=target, slips=None)

    def outcome(self) -> "SolvedWindow":
        """The little that is kept once every stage has run."""
        anchors = {part.value: weights for part, weights in self.anchors.items()}
        held = {part.value: weights for part, weights in self.contacts.held.items()}
        target = SolvedFrames(self.target.controls | self.offsets, anchors, held, self.expected)
        if not self.in_loop:
            return SolvedWindow(target, None)
        source = self.source_controls | self.offsets
        if self.route:  # a cycle travels as far as the take's
            source = translate(source, (self.route.stretch - 1) * source.positions["hips"] * [1, 1, 0])
        return SolvedWindow(target, SolvedFrames(source, {}, {}, {}))


@dataclass(frozen=True, eq=False)
class SolvedWindow:
    target: SolvedFrames
    source: SolvedFrames | None  # for a loop, whose seam is closed to match the source's


Stage = Callable[[Work], Work | Task[Work]]  # a long one works in steps


def in_steps(stage: Stage, work: Work, progress: float) -> Task[Work]:
    """The stage, as a task that reports the same `progress` throughout."""
    outcome = stage(work)
    return outcome if isinstance(outcome, Work) else (yield from within(outcome, progress, progress))
