"""The Follow Video button, and `scene.rigspace_follow`: its settings."""

# mypy: disable-error-code="valid-type"

from math import degrees
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..character import RetargetError
from ..retarget.progress import Task
from ..scene.keying import Outcome
from ..scene.read.skins import is_bare
from ..scene.walking import why_not_walkable
from .autorig import show_rigged
from .modal_task import ModalTask
from .settings.source import RELATIVE_PATH
from .settings.versions import Versioned, note_version


class RIGSPACE_PG_follow(Versioned, bpy.types.PropertyGroup):
    video: StringProperty(
        name="Video",
        description="A video of the target, or of something that is shaped like it",
        subtype="FILE_PATH",
        options=RELATIVE_PATH,
        update=note_version,
    )
    camera: EnumProperty(
        name="Camera",
        description="Where the video was filmed from",
        items=[
            ("AUTO", "Automatic", "The scene's camera if it shows the target as the video does, and else a fitted one"),
            ("SCENE", "Scene", "The scene's camera. The target goes to where that shows it as the video does"),
            ("FIT", "Fit", "One that is fitted to the video's first frame. The target starts where it stands"),
        ],
        options=set(),
        update=note_version,
    )
    use_view: BoolProperty(
        name="Set View", description="Look for the camera only about this view", options=set(), update=note_version
    )
    view: FloatProperty(
        name="View",
        description="Where a fitted camera stands: 0° is in front of the target, 90° on its left, 180° behind it",
        subtype="ANGLE",
        step=1500,
        precision=0,
        options=set(),
        update=note_version,
    )
    use_lens: BoolProperty(
        name="Set Lens", description="Give a fitted camera this lens", options=set(), update=note_version
    )
    lens: FloatProperty(
        name="Lens",
        description="The focal length of a fitted camera, as on a 36 mm sensor",
        unit="CAMERA",
        default=50,
        min=4,
        max=5000,
        options=set(),
        update=note_version,
    )
    markers_only: BoolProperty(
        name="Markers Only",
        description="Follow only your markers from the Movie Clip Editor, and track nothing",
        options=set(),
        update=note_version,
    )
    overlay: StringProperty(
        name="Overlay",
        description="An .mp4 file to write, of the video with the skeleton drawn over it; empty for none",
        subtype="FILE_PATH",
        options=RELATIVE_PATH,
        update=note_version,
    )


def why_not_following(context: bpy.types.Context) -> str:
    """As a sentence for the user; empty if nothing stands in the way. It is quick enough for a redraw."""
    reason = why_not_walkable(context, context.scene.rigspace.target)
    return reason or ("" if context.scene.rigspace_follow.video else "Pick a video of the target.")


class RIGSPACE_OT_follow(ModalTask, bpy.types.Operator):
    """Make the target move as it does in a video of it, or of something that is shaped like it, as a new action"""

    bl_idname = "rigspace.follow"
    bl_label = "Follow Video"

    def task(self) -> Task[Outcome]:
        from ..scene.following.action import follow_action, rig_and_follow
        from ..video.following import FollowOptions

        context, settings = bpy.context, bpy.context.scene.rigspace_follow
        if reason := why_not_following(context):
            raise RetargetError(reason)
        options = FollowOptions(
            camera=settings.camera.lower(),
            view=degrees(settings.view) if settings.use_view else None,
            lens=settings.lens if settings.use_lens else None,
            markers_only=settings.markers_only,
        )
        target, video = context.scene.rigspace.target, Path(bpy.path.abspath(settings.video))
        overlay = Path(bpy.path.abspath(settings.overlay)) if settings.overlay else None
        if not is_bare(target):
            return (yield from follow_action(context, target, video, options, overlay))
        names = context.scene.rigspace_autorig.names.lower()
        rigged, outcome = yield from rig_and_follow(context, target, names, video, options, overlay)
        show_rigged(context.scene, rigged)
        return outcome

    def done(self, context: bpy.types.Context, outcome: Outcome, clicked: bool) -> None:
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, f"Created action '{outcome.action.name}'. {outcome.result}")
