"""All the settings together, with the last report."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)

from ...retarget import Measure
from ...scene.retargeting import NAME_PATTERN
from .options import SCALED, OptionSettings
from .properties import is_rig, is_target, setting
from .source import SourceSettings
from .versions import Versioned
from .world import WorldSettings


class RIGSPACE_PG_measure(bpy.types.PropertyGroup):
    """One figure of the last report. Its `name` is the figure's key."""

    label: StringProperty(name="Label", description="What is measured")
    unit: StringProperty(name="Unit", description=SCALED.capitalize())
    mean: FloatProperty(name="Mean", description="Over the frames on which it applies")
    worst: FloatProperty(name="Worst", description="On any one frame")
    worst_frame: FloatProperty(name="Worst Frame", description="Where it is worst, however mild")
    worst_frames: StringProperty(name="Worst Frames", description="Frame numbers, worst first, separated by commas")
    flagged: BoolProperty(name="Flagged", description="It is bad enough to be worth a look")


class RIGSPACE_PG_settings(SourceSettings, OptionSettings, WorldSettings, Versioned, bpy.types.PropertyGroup):
    target: setting(
        PointerProperty,
        "Target",
        "The armature that is to get the animation, or a mesh that has no rig yet",
        type=bpy.types.Object,
        poll=is_target,
    )

    mode: setting(
        EnumProperty,
        "Mode",
        "How the motion is carried over",
        items=[
            (
                "RIG",
                "Humanoid",
                "Through the control rig, with contacts that hold. Mappers move extra bones, as of a tail",
            ),
            ("BONES", "Bones", "By mappers alone: for toys, creatures and ragdolls"),
        ],
    )
    keep_own_motion: setting(
        BoolProperty, "Keep Own Motion", "Bones that no mapper moves, such as fingers, go on as they play now"
    )

    live_preview: setting(
        BoolProperty,
        "Live Preview",
        "After Retarget, update its result as you change an option, a bone or a pin. An edited result is left alone",
        default=True,
    )

    action_name: setting(
        StringProperty,
        "Name",
        "Of each new action. {clip}, {source} and {target} stand for theirs",
        default=NAME_PATTERN,
    )
    push_to_nla: setting(BoolProperty, "Push to NLA", "Put each result on a track of its own, named as its clip is")

    rig: setting(PointerProperty, "Rig", "The live rig to bake or remove", type=bpy.types.Object, poll=is_rig)
    reduce_keys: setting(
        BoolProperty,
        "Reduce Keys",
        "Keep only the keys that it takes to stay within the tolerance. Planted contacts stay still",
    )
    key_tolerance: setting(
        FloatProperty,
        "Tolerance (mm)",
        "How far key reduction may move any joint, in millimetres of the scene",
        default=2,
        min=0.01,
        soft_max=20,
        precision=1,
        step=10,
    )

    bones_of: setting(
        EnumProperty,
        "Character",
        "Whose bones to show",
        items=[("SOURCE", "Source", "Show the source's bones"), ("TARGET", "Target", "Show the target's bones")],
        default="TARGET",
    )
    show_heels: setting(BoolProperty, "Heels", "Show the hinges that each foot rolls about")
    show_anchors: setting(BoolProperty, "Anchor Weights", "Show what carries the body: the larger the ring, the more")
    show_contacts: setting(BoolProperty, "Contacts", "Show what is held in place")
    show_cones: setting(BoolProperty, "Cones", "Show the proxy of the body that limbs are kept out of")

    report: CollectionProperty(type=RIGSPACE_PG_measure, name="Report", description="The last result's quality")
    report_of: StringProperty(name="Reported Action", description="The action that the report is about")
    repairs: StringProperty(name="Repairs", description="What was mended in that action's source, one to a line")
    warnings: StringProperty(name="Warnings", description="Those of the last run, one to a line")


def store_report(settings: RIGSPACE_PG_settings, action_name: str, report: dict[str, Measure]) -> None:
    settings.report.clear()
    settings.report_of = action_name
    for name, measure in report.items():
        row = settings.report.add()
        row.name, row.label, row.unit = name, measure.label, measure.unit
        row.mean, row.worst, row.worst_frame, row.flagged = (
            measure.mean,
            measure.worst,
            measure.worst_frame,
            measure.flagged,
        )
        row.worst_frames = ", ".join(f"{frame:g}" for frame in measure.worst_frames)
