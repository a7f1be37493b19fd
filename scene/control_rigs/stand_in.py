"""A copy of an armature in a scene of its own, on which poses are tried without touching the user's."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import bpy
from mathutils import Matrix

from ...geometry.vectors import Floats
from ..versions import active_curves

Channel = tuple[str, str, Floats]  # a bone, one of its properties, and (F, N) values or (1, N) constants


@dataclass(frozen=True)
class StandIn:
    armature: bpy.types.Object
    depsgraph: bpy.types.Depsgraph

    def evaluated(self) -> bpy.types.Object:
        """The copy as Blender poses it, with its drivers' values. Its bones last until the next call."""
        self.armature.update_tag()
        self.depsgraph.update()
        return self.armature.evaluated_get(self.depsgraph)

    def show(self, channels: Iterable[Channel], frame: int) -> bpy.types.Object:
        """Take the values of one frame, counted from 0. Returns the evaluated copy."""
        bones = self.armature.pose.bones
        for name, channel, values in channels:
            value = values[min(frame, len(values) - 1)]
            if channel.startswith("["):
                key = bpy.utils.unescape_identifier(channel[2:-2])
                bones[name][key] = type(bones[name][key])(value[0])
            else:
                setattr(bones[name], channel, value)
        return self.evaluated()


@contextmanager
def stand_in_for(armature: bpy.types.Object) -> Iterator[StandIn]:
    """The copy has the rig's switches as they are now, but no action and no meshes."""
    with ExitStack() as stack:
        data = armature.data.copy()
        stack.callback(bpy.data.armatures.remove, data)
        data.animation_data_clear()
        data.pose_position = "POSE"
        copy = armature.copy()
        stack.callback(bpy.data.objects.remove, copy)
        copy.data, copy.hide_viewport = data, False
        _drop_animation(copy)
        scene = bpy.data.scenes.new("RigSpace trial")
        stack.callback(bpy.data.scenes.remove, scene)
        scene.collection.objects.link(copy)
        # Unlike `ViewLayer.update`, this makes a graph that writes nothing back to the objects that it reads.
        scene.frame_set(bpy.context.scene.frame_current)
        yield StandIn(copy, scene.view_layers[0].depsgraph)


def _drop_animation(armature: bpy.types.Object) -> None:
    """What the earlier action posed goes back to rest, as it does when the new one takes its place."""
    posed = {curve.data_path.rpartition(".")[0] for curve in active_curves(armature)}
    for bone in armature.pose.bones:
        bone.custom_shape = None
        if bone.path_from_id() in posed:
            bone.matrix_basis = Matrix()
    if data := armature.animation_data:
        data.action, data.use_nla = None, False
