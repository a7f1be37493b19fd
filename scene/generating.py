"""What the buttons share that make a motion with no source: Generate Walk and Follow Video."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..character import Character, Clip
from ..retarget.progress import Task, within
from ..retarget.result import Result
from . import borrow
from .keying import Outcome, key_result_in_steps
from .read.characters import read_character
from .read.skins import attached_meshes
from .retargeting import RIGGING_SHARE
from .rigging.rigs import Rigged, meshes_to_bind, rigging_meshes
from .write import results
from .write.faces import stop_face
from .write.layering import at_full_strength, show_in_full
from .write.parts import wearing_its_parts
from .write.rigs.loose_vertices import binding_loose_vertices
from .write.rollback import undone_on_failure
from .write.travel import at_home


@dataclass
class HeldTarget:
    armature: bpy.types.Object
    character: Character
    told: list[str]  # what was changed on it
    changes: ExitStack  # they are taken back if the work fails or is stopped
    go_home: Callable[[], None]


def rig_and_animate(
    context: bpy.types.Context, mesh: bpy.types.Object, names: str, animate: Callable[[bpy.types.Object], Task[Outcome]]
) -> Task[tuple[Rigged, Outcome]]:
    """For a bare mesh. If it fails or is stopped, the mesh is bare again."""
    with ExitStack() as undo:
        rigging = rigging_meshes(context, meshes_to_bind(context, mesh), names, undo, False)
        rigged = yield from within(rigging, 0, RIGGING_SHARE)
        outcome = yield from within(animate(rigged.armature), RIGGING_SHARE, 1)
    return rigged, replace(outcome, warnings=(*rigged.on_the_way(), *outcome.warnings))


@contextmanager
def ready_to_animate(context: bpy.types.Context, target: bpy.types.Object) -> Iterator[HeldTarget]:
    with (
        borrow.out_of_edit_mode(context, [target, *attached_meshes(target)]),
        at_home(target) as go_home,
        wearing_its_parts(context, target, target) as told,
        ExitStack() as changes,
    ):
        character = read_character(context, target)
        if character.skin and character.skin.unweighted:
            told = [*told, *changes.enter_context(binding_loose_vertices(target))]
            character = read_character(context, target)
        yield HeldTarget(target, character, list(told), changes, go_home)


def key_generated(scene: bpy.types.Scene, ready: HeldTarget, made: Result, source: str, name: str) -> Task[Outcome]:
    """From the scene's first frame. It takes the place of an earlier result of `source` that has no edits."""
    target, character = ready.armature, ready.character
    clip = Clip(name, character, made.motion, scene.frame_start + np.arange(len(made.motion), dtype=float))
    own, _ = results.own_action(target, source)
    with undone_on_failure(target), at_full_strength(target):
        ready.go_home()
        if (playing := target.animation_data and target.animation_data.action) and results.made_for(playing):
            stop_face(playing, target)
        outcome = yield from key_result_in_steps(target, character, clip, made, "RigSpace draft")
    origin = results.Origin(source, name, own.name if own else "", name)
    results.settle(outcome.action, target, origin, f"{name} on {target.name}", [], outcome.report)
    return replace(outcome, warnings=(*outcome.warnings, *ready.told, *show_in_full(target)))
