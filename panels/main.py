"""The first view: Source, Target, whether they are ready, and Retarget."""

import bpy

from ..operators.memory import state
from ..operators.roles import CHARACTERS, inspection_to_show
from ..operators.settings import why_not_runnable
from ..retarget.request import BODY_GROUPS
from ..scene.read.timing import is_animated
from .clips import names_to_retarget
from .common import InSidebar, draw_sentence


class RIGSPACE_PT_main(InSidebar, bpy.types.Panel):
    bl_label = "RigSpace"

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout = context.scene.rigspace, self.layout
        source, target = (_labelled(layout, label) for label in ("Source", "Target"))
        if settings.use_source_file:
            source.prop(settings, "source_file", text="")
        else:
            source.prop(settings, "source", text="", icon="ARMATURE_DATA")
        source.prop(settings, "use_source_file", text="", icon="FILE")
        target.prop(settings, "target", text="", icon="ARMATURE_DATA")

        reason = why_not_runnable(context)
        draw_sentence(layout, context, *((reason, "INFO") if reason else _readiness(context)))
        button = layout.row()
        button.enabled, button.scale_y = not reason, 1.5
        if state.progress is None:
            button.operator("rigspace.retarget", icon="ANIM")
        else:
            button.progress(text=f"{state.progress:.0%}, Esc to stop", factor=state.progress)


def _labelled(layout: bpy.types.UILayout, label: str) -> bpy.types.UILayout:
    split = layout.split(factor=0.23)
    split.label(text=label)
    return split.row(align=True)


def _readiness(context: bpy.types.Context) -> tuple[str, str]:
    """A sentence and its icon."""
    settings = context.scene.rigspace
    inspections = {who.lower(): inspection_to_show(context, who) for who in CHARACTERS}
    humanoid = settings.mode == "RIG"
    if fault := next(
        (each.fault for each in inspections.values() if each and each.fault and (humanoid or not each.character)), ""
    ):
        return fault, "ERROR"
    if not settings.use_source_file and settings.clips == "PLAYING" and not is_animated(settings.source):
        return f"'{settings.source.name}' has no animation: give it an action, or pick another source.", "ERROR"
    if settings.clips == "ACTIONS" and inspections["source"] and not names_to_retarget(context):
        return "No action fits the filter: change it under Clips.", "ERROR"
    if not all(inspections.values()):
        return "Finding the bones", "TIME"
    if not humanoid:
        return "Ready, in Bones mode", "CHECKMARK"
    if unsure := [who for who, each in inspections.items() if each and each.findings and each.findings.doubts]:
        return f"Ready, but check the {' and the '.join(unsure)} under Bones.", "QUESTION"
    return "Ready" if settings.parts == set(BODY_GROUPS) else "Ready, for some parts only", "CHECKMARK"
