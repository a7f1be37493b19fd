"""What the add-on keeps in memory only: work in progress, the last result's working, and what it found in skeletons."""

from dataclasses import dataclass, field

import bpy

from ..retarget.pairing import Fits
from ..scene.runs import Outcome
from ..scene.surveys import Survey
from ..scene.working import Working, working_of


@dataclass
class State:
    progress: float | None = None  # from 0 to 1, while Retarget works
    workings: dict[int, Working] = field(default_factory=dict)  # by the `session_uid` of an armature
    surveys: dict[str, Survey] = field(default_factory=dict)  # by "SOURCE" or "TARGET"
    last_fit: Fits = field(default_factory=dict)  # of the last target


state = State()


def remember(settings: bpy.types.PropertyGroup, outcome: Outcome) -> None:
    """No reference to Blender's data is kept: an undo would leave it dangling."""
    if outcome._result._pair is None:
        state.workings = {}
        return
    source, target = working_of(outcome._result, outcome._clip.frames)
    state.workings = {settings.target.session_uid: target}
    if not settings.use_source_file:
        state.workings[settings.source.session_uid] = source


@bpy.app.handlers.persistent
def forget(*_: object) -> None:
    state.progress, state.workings, state.surveys, state.last_fit = None, {}, {}, {}
