"""The list of pairs in `scene.rigspace_together`, and the Retarget Together button."""

# mypy: disable-error-code="valid-type"

from dataclasses import replace
from pathlib import Path

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty

from ..retarget.progress import Task
from ..retarget.request import BODY_GROUPS, Mode
from ..scene.checking.retargeted import retargeted
from ..scene.keying import Outcome
from ..scene.partners import retarget_pairs
from ..scene.read.sources import Source
from ..scene.retargeting import Run
from ..scene.write.results import record_text
from . import memory, preview
from .modal_task import ModalTask
from .settings import run_of
from .settings.properties import is_character
from .settings.source import RELATIVE_PATH
from .settings.versions import Versioned, note_version


class RIGSPACE_PG_pair(bpy.types.PropertyGroup):
    source: PointerProperty(
        name="Source", description="The armature that plays this part", type=bpy.types.Object, poll=is_character
    )
    use_source_file: BoolProperty(name="From a File", description="Take this part from a clip file", options=set())
    source_file: StringProperty(
        name="File", description="The clip of this part", subtype="FILE_PATH", options=RELATIVE_PATH
    )
    target: PointerProperty(
        name="Target", description="The armature that is to play it", type=bpy.types.Object, poll=is_character
    )


class RIGSPACE_PG_together(Versioned, bpy.types.PropertyGroup):
    pairs: CollectionProperty(type=RIGSPACE_PG_pair, name="Pairs", description="Each take, and its character")
    warnings: StringProperty(name="Warnings", description="Those of the last run, one to a line")


def runs_of(scene: bpy.types.Scene) -> list[Run]:
    """With the sidebar's options, on the whole body."""
    usual = run_of(scene.rigspace)
    runs = []
    for pair in scene.rigspace_together.pairs:
        file = Path(bpy.path.abspath(pair.source_file)) if pair.source_file else None
        source = Source(file if pair.use_source_file else pair.source, span=usual.source.span)
        whole = {"groups": BODY_GROUPS, "mode": Mode.RIG, "mappers": None, "keep_own": False}
        runs.append(replace(usual, source=source, target=pair.target, **whole))  # type: ignore[arg-type]
    return runs


class RIGSPACE_OT_add_pair(bpy.types.Operator):
    """Add a take and its character. The first pair starts as the source and the target above"""

    bl_idname = "rigspace.add_pair"
    bl_label = "Add Pair"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        together, settings = context.scene.rigspace_together, context.scene.rigspace
        note_version(together, context)
        if not together.pairs:
            first = together.pairs.add()
            for name in ("source", "use_source_file", "source_file", "target"):
                setattr(first, name, getattr(settings, name))
        together.pairs.add().use_source_file = together.pairs[0].use_source_file
        return {"FINISHED"}


class RIGSPACE_OT_remove_pair(bpy.types.Operator):
    """Take this pair off the list. Its action stays"""

    bl_idname = "rigspace.remove_pair"
    bl_label = "Remove Pair"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Index", description="Its place in the list, from 0", min=0)

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.rigspace_together.pairs.remove(self.index)
        return {"FINISHED"}


class RIGSPACE_OT_retarget_together(ModalTask, bpy.types.Operator):
    """Put each take on its character as a new action, so that they hold and avoid each other as the sources do"""

    bl_idname = "rigspace.retarget_together"
    bl_label = "Retarget Together"

    def task(self) -> Task[list[Outcome]]:
        return retarget_pairs(bpy.context, runs_of(bpy.context.scene))

    def make_way(self) -> None:
        preview.pause()

    def done(self, context: bpy.types.Context, outcomes: list[Outcome], clicked: bool) -> None:
        together = context.scene.rigspace_together
        memory.state.preview = None  # it would solve one of them again without the others
        for pair, outcome in zip(together.pairs, outcomes, strict=True):
            armature = None if pair.use_source_file else pair.source.session_uid
            memory.state.retargeted[record_text(outcome.action)] = retargeted(outcome, armature)
        warnings = list(dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings))
        together.warnings = "\n".join(warnings)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, f"Created {len(outcomes)} actions")


CLASSES = (
    RIGSPACE_PG_pair,
    RIGSPACE_PG_together,
    RIGSPACE_OT_add_pair,
    RIGSPACE_OT_remove_pair,
    RIGSPACE_OT_retarget_together,
)
