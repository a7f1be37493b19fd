"""The Retarget button."""

from dataclasses import replace

import bpy

from ..character import RetargetError
from ..retarget.steps import Steps
from ..scene.runs import Outcome, run_steps
from . import memory
from .edit_settings import pins_of
from .settings import run_of, store_report, why_not_runnable
from .stepwise import Stepwise


class RIGSPACE_OT_retarget(Stepwise, bpy.types.Operator):
    """Put the source's animation on the target, as a new action"""

    bl_idname = "rigspace.retarget"
    bl_label = "Retarget"

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return why_not_runnable(context).removesuffix(".") or str(cls.__doc__)

    def steps(self) -> Steps[list[Outcome]]:
        context = bpy.context
        if reason := why_not_runnable(context):
            raise RetargetError(reason)
        edit = context.scene.rigspace_edit
        run = replace(run_of(context.scene.rigspace), pins=pins_of(edit) if edit.pin_retargets else ())
        return (yield from run_steps(context, run, memory.state.last_fit))

    def done(self, context: bpy.types.Context, outcomes: list[Outcome], clicked: bool) -> None:
        settings, last = context.scene.rigspace, outcomes[-1]
        warnings = list(dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings))
        flagged = [each.action.name for each in outcomes[:-1] if any(m.flagged for m in each.report.values())]
        warnings += [f"These also have figures that are worth a look: {', '.join(flagged)}."] * bool(flagged)
        store_report(settings, last.action.name, last.report)
        settings.warnings = "\n".join(warnings)
        memory.remember(settings, last)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        self.report(
            {"INFO"}, f"Created {len(outcomes)} actions" if outcomes[1:] else f"Created action '{last.action.name}'"
        )
