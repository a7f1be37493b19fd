"""Retargeting from one armature in the scene to another."""

from dataclasses import replace

import bpy

from ..character import RetargetError
from ..retarget import Options
from ..retarget.steps import finish
from .characters import Clip, read_character
from .runs import Mapping, Outcome, Run, key_result, run_steps, solve_steps
from .sources import Source
from .target_checks import why_not_ready


def retarget_action(
    context: bpy.types.Context, source: bpy.types.Object, target: bpy.types.Object, options: Options | None = None
) -> Outcome:
    """Put what `source` plays on `target`, as a new action. A `RetargetError` leaves the scene as it was."""
    if reason := why_not_ready(context, source, target):
        raise RetargetError(reason)
    return finish(run_steps(context, Run(Source(source), target, options or Options())))[0]


def apply_clip(
    context: bpy.types.Context,
    clip: Clip,
    target: bpy.types.Object,
    action_name: str,
    options: Options | None = None,
    target_name: str = "",
    mapping: Mapping | None = None,
) -> Outcome:
    """Key one clip on its own frames. Messages call the target `target_name`, if one is given."""
    character = replace(read_character(context, target), name=target_name or target.name)
    result = finish(solve_steps(clip, character, options or Options(), {}, mapping))
    return key_result(target, character, clip, result, action_name)
