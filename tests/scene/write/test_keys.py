"""Motion goes into Blender as keys, and comes out again, unchanged."""

from dataclasses import replace
from itertools import product

import bpy
import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.mannequins import mannequin
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Z, unit
from rigspace.scene.borrow import setting
from rigspace.scene.read.characters import read_character, read_clip
from rigspace.scene.read.curves import key_times
from rigspace.scene.versions import active_curves
from rigspace.scene.write.keys import write_action

from support.measures import degrees_between, distance, placed
from support.scenes import add, joints, key, keys_of, walker

pytestmark = pytest.mark.usefixtures("empty_scene")
MODES = ["QUATERNION", "XYZ", "ZXY", "YZX", "AXIS_ANGLE"]


def tumbling_walk():
    motion = clips.walk(AVERAGE, cycles=2)
    spin = quat.about(unit(X + 0.3 * Z), np.linspace(0, 4 * np.pi, len(motion)))[:, None]
    return replace(
        motion, positions=quat.rotate(spin, motion.positions), rotations=quat.multiply(spin, motion.rotations)
    )


@pytest.mark.parametrize("mode", MODES)
def test_keys_play_back_in_each_bones_own_mode_without_flips(mode):
    armature, motion, names = add(AVERAGE), tumbling_walk(), mannequin(AVERAGE).skeleton.names
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    key(armature, AVERAGE, motion)

    frames = np.arange(1, len(motion) + 1)
    assert {bone.rotation_mode for bone in armature.pose.bones} == {mode}
    assert distance(joints(armature, frames, names), motion.positions).max() < 1e-4
    halfway = (motion.positions[1:] + motion.positions[:-1]) / 2
    assert distance(joints(armature, frames[:-1] + 0.5, names), halfway).max() < 0.08


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("through_the_scene", [False, True])
def test_a_clip_is_read_as_blender_plays_it(mode, through_the_scene):
    armature = add(SHORT_WIDE)
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    key(armature, SHORT_WIDE, clips.walk(SHORT_WIDE, cycles=1))
    armature.rotation_euler, armature.scale, armature.location = (0.2, 0.1, 2), (0.01,) * 3, (1, 2, 3)
    armature.pose.bones["spine_02"].keyframe_insert("scale", frame=9)
    armature.pose.bones["spine_02"].scale = (1.2, 0.9, 1.1)
    armature.pose.bones["spine_02"].keyframe_insert("scale", frame=20)
    if through_the_scene:
        armature.pose.bones["head"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    clip = read_clip(bpy.context, armature)
    assert distance(clip.motion.positions, joints(armature, clip.frames)).max() < 1e-6


def test_bones_that_do_not_inherit_rotation_or_local_axes_are_keyed_right():
    armature, motion = add(AVERAGE), clips.walk(AVERAGE, cycles=1)
    armature.data.bones["mixamorig:LeftArm"].use_inherit_rotation = False
    armature.data.bones["mixamorig:Hips"].use_local_location = False
    key(armature, AVERAGE, motion)
    assert distance(joints(armature, range(1, 32), mannequin(AVERAGE).skeleton.names), motion.positions).max() < 1e-4


def test_keys_between_frames_are_read_at_their_own_rate():
    bpy.context.scene.render.fps = 24
    armature = add(AVERAGE)
    key(armature, AVERAGE, clips.walk(AVERAGE, 120, cycles=1), step=0.2)
    clip = read_clip(bpy.context, armature)
    assert len(clip.motion) == 121 and clip.motion.fps == pytest.approx(120)


def test_only_the_hips_get_moving_location_keys():
    moving = {path for (path, _), keys in keys_of(walker()).items() if len(keys) > 2 and path.endswith("location")}
    assert moving == {'pose.bones["mixamorig:Hips"].location'}


def test_a_character_is_read_at_rest_where_it_stands():
    armature = walker()
    bpy.context.scene.frame_set(10)
    armature.rotation_euler, armature.scale, armature.location = (0, 0, 1), (2, 2, 2), (1, 2, 3)
    expected, _ = placed(mannequin(AVERAGE), turn=quat.about(Z, 1), scale=2, shift=(1, 2, 3))
    character = read_character(bpy.context, armature)
    order = [character.skeleton.index(name) for name in expected.skeleton.names]
    assert distance(character.skin.vertices, expected.skin.vertices).max() < 1e-5
    assert degrees_between(character.skeleton.rotations[order], expected.skeleton.rotations).max() < 0.05


def test_a_mirrored_half_is_read_as_the_whole_body():
    armature = walker()
    bpy.context.scene.frame_set(10)
    mesh = armature.children[0]
    mesh.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False
    mesh.modifiers.move(len(mesh.modifiers) - 1, 0)
    skin = read_character(bpy.context, armature).skin
    rest = mannequin(AVERAGE).skin.vertices
    assert len(skin.vertices) == 2 * len(rest) and distance(skin.vertices[: len(rest)], rest).max() < 1e-5
    assert all(modifier.show_viewport for modifier in mesh.modifiers)


def test_hips_that_are_connected_to_a_root_still_travel():
    armature, motion = add(SHORT_WIDE), clips.walk(SHORT_WIDE, cycles=1)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    bones["root"].tail = bones["pelvis"].head
    bones["pelvis"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    names = [bone.name for bone in armature.data.bones]
    order = list(map(mannequin(SHORT_WIDE).skeleton.index, names))
    rotations = motion.rotations[:, order]
    rotations[:, 0] = read_character(bpy.context, armature).skeleton.rotations[0]
    write_action(
        armature, replace(motion, positions=motion.positions[:, order], rotations=rotations), np.arange(1.0, 32), "Walk"
    )
    assert distance(joints(armature, range(1, 32)), motion.positions[:, order])[:, 1:].max() < 1e-4


def test_a_source_in_an_excluded_collection_is_still_read():
    armature = walker()
    armature.pose.bones[3].constraints.new("LIMIT_ROTATION")  # so that the scene has to be stepped through
    hidden = bpy.data.collections.new("Hidden")
    bpy.context.scene.collection.children.link(hidden)
    for thing in (armature, *armature.children):
        thing.users_collection[0].objects.unlink(thing)
        hidden.objects.link(thing)
    bpy.context.view_layer.layer_collection.children["Hidden"].exclude = True
    assert np.ptp(read_clip(bpy.context, armature).motion.positions[:, 0, 1]) > 0.5
    assert armature.users_collection == (hidden,)


@pytest.mark.parametrize("smoothing", ["NONE", "CONT_ACCEL"])
def test_new_curves_are_linear_with_handles_at_their_keys_and_smooth_as_the_user_prefers(smoothing):
    armature = add(AVERAGE)
    with setting(bpy.context.preferences.edit, "fcurve_new_auto_smoothing", smoothing):
        key(armature, AVERAGE, clips.walk(AVERAGE, cycles=1))

    curves = active_curves(armature)
    assert {curve.auto_smoothing for curve in curves} == {smoothing}
    assert {point.interpolation for curve in curves for point in curve.keyframe_points} == {"LINEAR"}
    baked = max(curves, key=lambda curve: len(curve.keyframe_points))
    assert all(point.co.x - 1 < point.handle_left.x < point.co.x for point in baked.keyframe_points)


def test_key_times_are_those_of_every_curve_baked_together_or_not():
    thing = bpy.data.objects.new("Thing", None)
    times = [np.arange(60.0), np.arange(60.0), np.arange(60.0) + 0.5, [0, 10.25, 70], [0, 20.25, 70]]
    for (channel, index), frames in zip(product(("location", "scale"), range(3)), times, strict=False):
        for frame in frames:
            thing.keyframe_insert(channel, index=index, frame=frame)
    assert np.array_equal(key_times(active_curves(thing)), np.unique(np.concatenate(times)))
