"""`scene.rigspace`: what the sidebar holds, saved with the file."""

# mypy: disable-error-code="valid-type"

from dataclasses import fields

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ..retarget import Measure, Options
from ..retarget.options import MOST_MARGIN
from ..scene.live_rig.links import is_live_rig

FORMAT_VERSION = 1
DEFAULTS = Options()


def _is_armature(settings: "RIGSPACE_PG_settings", thing: bpy.types.Object) -> bool:
    return bool(thing.type == "ARMATURE" and settings.id_data.objects.get(thing.name))


def _is_rig(settings: "RIGSPACE_PG_settings", thing: bpy.types.Object) -> bool:
    return _is_armature(settings, thing) and is_live_rig(thing)


def _stamp(settings: "RIGSPACE_PG_settings", context: bpy.types.Context) -> None:
    settings.format_version = FORMAT_VERSION  # Blender does not save a default, so it has to be set


def _option(kind: object, key: str, name: str, description: str, **limits: object) -> object:
    assert callable(kind)
    return kind(
        name=name, description=description, default=getattr(DEFAULTS, key), update=_stamp, options=set(), **limits
    )


class RIGSPACE_PG_measure(bpy.types.PropertyGroup):
    """One figure of the last report. Its `name` is the figure's key."""

    label: StringProperty(name="Label", description="What is measured")
    unit: StringProperty(name="Unit", description="On a character scaled to stand 180 cm tall")
    mean: FloatProperty(name="Mean", description="Over the frames on which it applies")
    worst: FloatProperty(name="Worst", description="On any one frame")
    worst_frames: StringProperty(name="Worst Frames", description="Frame numbers, worst first, separated by commas")
    flagged: BoolProperty(name="Flagged", description="It is bad enough to be worth a look")


class RIGSPACE_PG_settings(bpy.types.PropertyGroup):
    format_version: IntProperty(
        name="Format Version", description="The layout in which these settings were saved", options={"HIDDEN"}
    )
    source: PointerProperty(
        type=bpy.types.Object,
        name="Source",
        description="The armature that plays the animation",
        poll=_is_armature,
        update=_stamp,
    )
    target: PointerProperty(
        type=bpy.types.Object,
        name="Target",
        description="The armature that is to get the animation",
        poll=_is_armature,
        update=_stamp,
    )
    anchors: _option(BoolProperty, "anchors", "Anchors", "Place the body from what it stands on or hangs from")
    contacts: _option(BoolProperty, "contacts", "Contacts", "Hold every contact, and keep the skin above the floor")
    clean_up: _option(
        BoolProperty, "clean_up", "Clean Up", "Mend the source's own creeping, hovering, tilting and penetration"
    )
    body: _option(BoolProperty, "body", "Body", "Keep limbs out of the body, and what touches touching")
    body_strength: _option(
        FloatProperty,
        "body_strength",
        "Strength",
        "How much of the body correction to apply",
        min=0,
        max=1,
        subtype="FACTOR",
    )
    body_margin: _option(
        FloatProperty,
        "body_margin",
        "Margin (cm)",
        "Room to keep between arms and body, on a character scaled to stand 180 cm tall",
        min=0,
        max=MOST_MARGIN,
        precision=1,
        step=10,
    )
    rig: PointerProperty(
        type=bpy.types.Object, name="Rig", description="The live rig to bake or remove", poll=_is_rig, update=_stamp
    )
    reduce_keys: BoolProperty(
        name="Reduce Keys",
        description="Keep only the keys that it takes to stay within the tolerance. Planted contacts stay still",
        update=_stamp,
        options=set(),
    )
    key_tolerance: FloatProperty(
        name="Tolerance (mm)",
        description="How far key reduction may move any joint, in millimetres of the scene",
        default=2,
        min=0.01,
        soft_max=20,
        precision=1,
        step=10,
        update=_stamp,
        options=set(),
    )
    report: CollectionProperty(type=RIGSPACE_PG_measure, name="Report", description="The last result's quality")


def options_of(settings: RIGSPACE_PG_settings) -> Options:
    return Options(**{field.name: getattr(settings, field.name) for field in fields(Options)})


def tolerance_of(settings: RIGSPACE_PG_settings) -> float | None:
    return settings.key_tolerance if settings.reduce_keys else None


def store_report(settings: RIGSPACE_PG_settings, report: dict[str, Measure]) -> None:
    settings.report.clear()
    for name, measure in report.items():
        row = settings.report.add()
        row.name, row.label, row.unit = name, measure.label, measure.unit
        row.mean, row.worst, row.flagged = measure.mean, measure.worst, measure.flagged
        row.worst_frames = ", ".join(f"{frame:g}" for frame in measure.worst_frames)
