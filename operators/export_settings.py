"""`scene.rigspace_export`: the Export panel's settings, ticks and clip names."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..formats.kinds import FILE_KINDS, WRITABLE
from ..formats.options import KEY_TOLERANCE, RATES
from ..scene.exporting import exported_name
from ..scene.files.clips.finding import FitMemo, own_actions
from ..scene.polished import is_own_clip, latest_versions, result_of, sole_action
from .settings.versions import Versioned, note_version

# A .blend stores the number, which so must not depend on the kind's place in the table.
KIND_ITEMS = [
    (suffix, suffix[1:].upper(), f"Write a {suffix} file", int.from_bytes(suffix[1:4].encode())) for suffix in WRITABLE
]


class RIGSPACE_PG_export_choice(bpy.types.PropertyGroup):
    """What the user has said of one action. Its `name` is the action's, which a second retarget keeps."""

    tick: EnumProperty(
        name="Tick",
        description="Whether it is exported",
        items=[
            ("AUTO", "Automatic", "The latest version of a result is, and any other action only with Keep Own Clips"),
            ("ON", "On", "It is exported"),
            ("OFF", "Off", "It is left out"),
        ],
    )
    clip_name: StringProperty(name="Clip Name", description="Its name in the file; empty for its own")


class RIGSPACE_PG_export(Versioned, bpy.types.PropertyGroup):
    kind: EnumProperty(
        name="Format",
        description="The kind of file",
        items=KIND_ITEMS,
        default=".glb",
        options=set(),
        update=note_version,
    )
    keep_clips: BoolProperty(
        name="Keep Own Clips", description="Tick the target's other actions too", options=set(), update=note_version
    )
    animation_only: BoolProperty(
        name="Animation Only",
        description="Write no meshes, for an engine that has the character already",
        options=set(),
        update=note_version,
    )
    file_per_clip: BoolProperty(
        name="File per Clip",
        description="Write the character to the file that you name, and each clip beside it as NAME@CLIP",
        options=set(),
        update=note_version,
    )
    use_fps: BoolProperty(
        name="Frame Rate",
        description="Write all clips at one rate, not each at its own",
        options=set(),
        update=note_version,
    )
    fps: FloatProperty(
        name="Frame Rate",
        description="Frames a second",
        default=30,
        min=RATES[0],
        max=RATES[1],
        step=100,
        options=set(),
        update=note_version,
    )
    reduce_keys: BoolProperty(
        name="Reduce Keys",
        description="Write only the keys that it takes to stay within the tolerance. Planted contacts stay still",
        options=set(),
        update=note_version,
    )
    key_tolerance: FloatProperty(
        name="Tolerance (mm)",
        description="How far key reduction may move any joint, in millimetres of the scene",
        default=KEY_TOLERANCE,
        min=0.01,
        soft_max=20,
        precision=1,
        step=10,
        options=set(),
        update=note_version,
    )
    choices: CollectionProperty(type=RIGSPACE_PG_export_choice, name="Choices", description="Ticks and names")
    active: IntProperty(name="Clip", description="The selected row of the list", options=set())


def _choice_for(action: bpy.types.Action) -> RIGSPACE_PG_export_choice:
    settings = bpy.context.scene.rigspace_export
    note_version(settings, bpy.context)
    if action.name not in settings.choices:
        settings.choices.add().name = action.name
    return settings.choices[action.name]


def _is_ticked(action: bpy.types.Action) -> bool:
    return _is_ticked_among(action, latest_versions())


def _is_ticked_among(action: bpy.types.Action, latest: set[bpy.types.Action]) -> bool:
    settings = bpy.context.scene.rigspace_export
    if (choice := settings.choices.get(action.name)) and choice.tick != "AUTO":
        return bool(choice.tick == "ON")
    return action in latest or bool(settings.keep_clips and is_own_clip(action))


def _tick(action: bpy.types.Action, ticked: bool) -> None:
    choice = _choice_for(action)
    choice.tick = "AUTO"
    if _is_ticked(action) != ticked:
        choice.tick = "ON" if ticked else "OFF"


def _clip_name(action: bpy.types.Action) -> str:
    scene = bpy.context.scene
    for name in (action.name, result_of(action)):
        if name and (choice := scene.rigspace_export.choices.get(name)) and choice.clip_name:
            return str(choice.clip_name)
    return exported_name(action, scene.rigspace.target) if scene.rigspace.target else str(action.name)


def _name_clip(action: bpy.types.Action, name: str) -> None:
    _choice_for(action).clip_name = name.strip()


def register_on_actions() -> None:
    """These store nothing on an action, which would then count as edited, or as in use."""
    bpy.types.Action.rigspace_export = BoolProperty(
        name="Export", description="Write this clip", get=_is_ticked, set=_tick, options=set()
    )
    bpy.types.Action.rigspace_clip_name = StringProperty(
        name="Clip Name",
        description="Its name in the exported file. Double-click to change it",
        get=_clip_name,
        set=_name_clip,
        options=set(),
    )


def unregister_on_actions() -> None:
    del bpy.types.Action.rigspace_export, bpy.types.Action.rigspace_clip_name


def ticked_actions(context: bpy.types.Context, fits: FitMemo | None = None) -> list[bpy.types.Action]:
    latest = latest_versions()
    return [action for action in own_actions(context.scene.rigspace.target, fits) if _is_ticked_among(action, latest)]


def left_out(target: bpy.types.Object, ticked: list[bpy.types.Action]) -> str:
    """A sentence, if what the user sees the target play would not be written."""
    action = sole_action(target)
    return f"'{action.name}' plays now, but is not ticked." if action and ticked and action not in ticked else ""


def splits_clips(settings: RIGSPACE_PG_export, suffix: str, count: int) -> bool:
    kind = FILE_KINDS[suffix]
    return not kind.is_scene and bool(settings.file_per_clip or (kind.holds_one_clip and count > 1))
