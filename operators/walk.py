"""The Generate Walk button, and `scene.rigspace_walk`: its settings."""

# mypy: disable-error-code="valid-type"

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..character import RetargetError
from ..gait import WalkOptions, load_model
from ..retarget.progress import Task
from ..scene.keying import Outcome
from ..scene.read.skins import is_bare
from ..scene.walking import rig_and_walk, walk_action, why_not_walkable
from .autorig import show_rigged
from .modal_task import ModalTask
from .settings.source import RELATIVE_PATH
from .settings.versions import Versioned, note_version


class RIGSPACE_PG_walk(Versioned, bpy.types.PropertyGroup):
    use_speed: BoolProperty(
        name="Set Speed",
        description="Walk at this speed, not at one that suits the legs",
        options=set(),
        update=note_version,
    )
    speed: FloatProperty(
        name="Speed",
        description="Metres a second",
        default=1.2,
        min=0.001,
        soft_max=5,
        options=set(),
        update=note_version,
    )
    use_seconds: BoolProperty(
        name="Set Length",
        description="Make a loop of this length, not of one stride",
        default=True,
        options=set(),
        update=note_version,
    )
    seconds: FloatProperty(
        name="Seconds",
        description="The length of the loop",
        default=5,
        min=0.1,
        soft_max=60,
        precision=1,
        step=50,
        options=set(),
        update=note_version,
    )
    root: EnumProperty(
        name="Travel",
        description="What carries the character forwards",
        items=[
            ("NONE", "Automatic", "Its root bone, if it has one, and else its hips"),
            ("IN_PLACE", "In Place", "Nothing: it walks on the spot"),
            ("BONE", "Root Bone", "Its root bone, which is added if it has none"),
            ("OBJECT", "Object", "The armature object"),
            ("HIPS", "Hips", "Its hips"),
        ],
        options=set(),
        update=note_version,
    )
    model: StringProperty(
        name="Model",
        description="Your own model of walks, from the command 'rigspace learn'; empty for the built-in one",
        subtype="FILE_PATH",
        options=RELATIVE_PATH,
        update=note_version,
    )


class RIGSPACE_OT_walk(ModalTask, bpy.types.Operator):
    """Make the target walk, on however many legs it has, as a new action. It needs no source"""

    bl_idname = "rigspace.walk"
    bl_label = "Generate Walk"

    def task(self) -> Task[Outcome]:
        context, settings = bpy.context, bpy.context.scene.rigspace_walk
        if reason := why_not_walkable(context, target := context.scene.rigspace.target):
            raise RetargetError(reason)
        options = WalkOptions(
            speed=settings.speed if settings.use_speed else None,
            seconds=settings.seconds if settings.use_seconds else None,
            root=settings.root.lower(),
        )
        model = load_model(bpy.path.abspath(settings.model) if settings.model else None)
        if not is_bare(target):
            return (yield from walk_action(context, target, options, model))
        names = context.scene.rigspace_autorig.names.lower()
        rigged, outcome = yield from rig_and_walk(context, target, names, options, model)
        show_rigged(context.scene, rigged)
        return outcome

    def done(self, context: bpy.types.Context, outcome: Outcome, clicked: bool) -> None:
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, f"Created action '{outcome.action.name}'. {outcome.result}")
