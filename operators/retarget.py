"""The Retarget button."""

import time

import bpy

from ..character import RetargetError
from ..retarget.steps import Steps, finish
from ..scene.runs import SOLVING, Outcome, run_steps
from . import memory
from .settings import redraw_views, run_of, store_report, why_not_runnable

BETWEEN_REDRAWS = 0.1  # seconds of work


class RIGSPACE_OT_retarget(bpy.types.Operator):
    """Put the source's animation on the target, as a new action"""

    bl_idname = "rigspace.retarget"
    bl_label = "Retarget"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return why_not_runnable(context).removesuffix(".") or str(cls.__doc__)

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            return self._done(context, finish(_steps()))
        except RetargetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        """A click works in steps, between which Blender redraws and listens for Esc."""
        if bpy.app.background or context.window is None:
            return self.execute(context)
        self._steps = _steps()
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show_progress(context, 0.0)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        """It swallows every other event, so that the scene stays as it was read."""
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Stopped, with nothing changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        try:
            until = time.monotonic() + BETWEEN_REDRAWS
            while (share := next(self._steps)) < SOLVING and time.monotonic() < until:
                pass
        except StopIteration as end:
            self.cancel(context)
            return self._done(context, end.value)
        except RetargetError as error:
            self.cancel(context)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        except BaseException:
            self.cancel(context)
            raise
        _show_progress(context, share)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        _show_progress(context, None)
        self._steps.close()

    def _done(self, context: bpy.types.Context, outcomes: list[Outcome]) -> set[str]:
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
        return {"FINISHED"}


def _steps() -> Steps[list[Outcome]]:
    context = bpy.context  # an operator's own lasts for one call only
    if reason := why_not_runnable(context):
        raise RetargetError(reason)
    return (yield from run_steps(context, run_of(context.scene.rigspace)))


def _show_progress(context: bpy.types.Context, share: float | None) -> None:
    memory.state.progress = share
    if context.workspace:
        context.workspace.status_text_set(None if share is None else f"Retargeting: {share:.0%}. Esc to stop")
    redraw_views(context)
