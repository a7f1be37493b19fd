"""However a scene makes its source move, the same clip is read. What follows from a clip is tested without Blender."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from rigspace.character import RetargetError, limits
from rigspace.demo.builds import SHORT_WIDE
from rigspace.demo.gait import walk
from rigspace.demo.mannequins import mannequin
from rigspace.demo.objects import add_character
from rigspace.scene.read import actions
from rigspace.scene.read.characters import read_character, read_clip
from rigspace.scene.versions import HAS_SLOTS, active_curves, assign_action

from support.measures import degrees_between, distance, frames_of, shifted, skinless
from support.scenes import add, editing, empty, joints, key, key_values, played, push_down, reopened, snapshot

pytestmark = pytest.mark.usefixtures("empty_scene")
BUILD, CHARACTER = SHORT_WIDE, mannequin(SHORT_WIDE)
WALK = walk(BUILD, 10, cycles=1)
FRAMES = np.arange(1, 12)
TRAVEL = (WALK.positions[:, 1] - WALK.positions[0, 1]) * [0, 1, 0]
needs_slots = pytest.mark.skipif(not HAS_SLOTS, reason="actions have slots from Blender 4.4 on")


def bare(motion=None):
    armature = add_character(skinless(CHARACTER))
    if motion:
        key(armature, BUILD, motion)
    return armature


def assert_reads(armature, motion=WALK, frames=FRAMES):
    """All bones but the root, and with no trace left in the scene."""
    before = snapshot()
    clip = read_clip(bpy.context, armature)
    order = [clip.character.skeleton.index(name) for name in CHARACTER.skeleton.names[1:]]
    assert clip.frames == pytest.approx(frames)
    assert distance(clip.motion.positions[:, order], motion.positions[:, 1:]).max() < 1e-4
    assert degrees_between(clip.motion.rotations[:, order], motion.rotations[:, 1:]).max() < 0.1
    assert snapshot() == before
    return clip


def follow(armature, leader):
    for bone in armature.pose.bones:
        constraint = bone.constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = leader, bone.name
    return armature


@pytest.mark.parametrize(("carrier", "share"), [("object", 1), ("parent", 1), ("root", 1), ("root", 0.4)])
def test_travel_is_read_wherever_it_is_keyed(carrier, share):
    motion = shifted(WALK, -share * TRAVEL)
    motion.positions[:, 0], motion.rotations[:, 0] = CHARACTER.skeleton.positions[0], CHARACTER.skeleton.rotations[0]
    armature = bare(motion)
    armature.parent = empty()
    root = armature.pose.bones["root"]
    axes = np.array(root.bone.matrix_local)[:3, :3] if carrier == "root" else np.eye(3)
    owner = {"object": armature, "parent": armature.parent, "root": root}[carrier]
    key_values(owner, "location", FRAMES, share * TRAVEL @ axes)
    assert_reads(armature)


def test_an_action_that_moves_only_the_object_is_read_with_a_warning():
    armature = bare()
    key_values(armature, "location", [1, 11], [(0, 0, 0), (0, -2, 0)])
    clip = read_clip(bpy.context, armature)
    assert clip.motion.positions[-1] - clip.motion.positions[0] == pytest.approx(
        np.tile([0, -2, 0], (len(CHARACTER.skeleton), 1))
    )
    assert len(clip.motion) == 11 and "moves only as a whole" in clip.warnings[0]


def test_nla_strips_play_where_they_lie_and_muted_ones_do_not():
    armature = bare(WALK)
    push_down(armature, start=21)
    key(armature, BUILD, frames_of(WALK, [0, 0]), "Still")
    push_down(armature, start=90).mute = True
    assert_reads(armature, frames=FRAMES + 20)


def test_a_solo_track_is_all_that_plays():
    armature = bare(WALK)
    push_down(armature, start=21)
    key(armature, BUILD, frames_of(WALK, [0, 0]), "Still")
    armature.animation_data.nla_tracks[0].is_solo = True
    assert_reads(armature, frames=FRAMES + 20)


def test_a_strip_under_an_action_for_one_bone_keeps_its_length():
    armature = bare(WALK)
    push_down(armature)
    key_values(armature.pose.bones["head"], "scale", [3, 4], [(1, 1, 1)] * 2)
    assert_reads(armature)


def test_a_source_of_constraints_alone_lasts_as_long_as_what_it_follows():
    leader = bare(WALK)
    leader.hide_viewport = True
    assert not assert_reads(follow(bare(), follow(bare(), leader))).warnings


def test_a_source_of_drivers_alone_lasts_as_long_as_what_they_read():
    armature, dial = bare(), empty()
    key_values(dial, "location", [5, 9], [(0, 0, 0), (0.2, 0, 0)])
    driver = armature.pose.bones["pelvis"].driver_add("location", 1).driver
    driver.type, read = "SUM", driver.variables.new().targets[0]
    read.id, read.data_path = dial, "location.x"
    clip = read_clip(bpy.context, armature)
    assert clip.frames == pytest.approx(range(5, 10))
    assert distance(*clip.motion.positions[[0, -1], 1]) == pytest.approx(0.2, abs=1e-5)


def test_a_driver_of_the_frame_number_lasts_as_long_as_the_scene(empty_scene):
    armature = bare()
    empty_scene.frame_start, empty_scene.frame_end = 3, 8
    armature.pose.bones["pelvis"].driver_add("location", 1).driver.expression = "frame / 10"
    clip = read_clip(bpy.context, armature)
    assert clip.frames == pytest.approx(range(3, 9))
    assert distance(*clip.motion.positions[[0, -1], 1]) == pytest.approx(0.5, abs=1e-5)


def test_constraints_that_follow_nothing_animated_are_no_animation():
    with pytest.raises(RetargetError, match="has no animation"):
        read_clip(bpy.context, follow(bare(), bare()))


@needs_slots
def test_each_armature_is_read_from_its_own_slot():
    first, second = bare(WALK), bare()
    action = first.animation_data.action
    assign_action(second, action, action.slots.new("OBJECT", second.name))
    key_values(second.pose.bones["pelvis"], "location", [20, 23], [(0, 0, 0), (0, 1, 0)])
    assert len(action.slots) == 2
    assert_reads(first)
    assert read_clip(bpy.context, second).frames == pytest.approx(range(20, 24))
    second.animation_data.action_slot = None
    with pytest.raises(RetargetError, match="pick its slot"):
        read_clip(bpy.context, second)
    second.animation_data_clear()
    actions.play_named(second, "Walk", "two.blend")
    assert read_clip(bpy.context, second).frames == pytest.approx(range(20, 24))


def test_an_action_that_is_picked_by_name_brings_its_parents_travel():
    armature = bare(shifted(WALK, -TRAVEL))
    action, armature.parent = armature.animation_data.action, empty("Mover")
    if HAS_SLOTS:
        assign_action(armature.parent, action, action.slots.new("OBJECT", "Mover"))
    key_values(armature.parent, "location", FRAMES, TRAVEL)
    armature.parent.animation_data.action.name, action.name = "Mover|Walk", f"{armature.name}|Walk"
    armature.parent.animation_data_clear()
    actions.play_named(armature, "Walk", "takes.fbx")
    assert_reads(armature)


@pytest.mark.parametrize("how", ["eye", "disabled", "collection", "excluded"])
def test_a_hidden_character_is_read_where_it_stands_also_in_a_file_just_opened(tmp_path, how):
    armature = add(BUILD)
    key(armature, BUILD, WALK)
    armature.location, armature.children[0].location = (3, 0, 0), (0, 0, 0.5)
    armature.pose.bones["head"].constraints.new("LIMIT_SCALE")  # so that the scene has to be stepped through
    group = bpy.data.collections.new("Group")
    bpy.context.scene.collection.children.link(group)
    for thing in (armature, *armature.children):
        group.objects.link(thing)
        bpy.context.scene.collection.objects.unlink(thing)
        bpy.context.view_layer.update()
        thing.hide_set(how == "eye")
        thing.hide_viewport = how == "disabled"
    group.hide_viewport = how == "collection"
    bpy.context.view_layer.layer_collection.children["Group"].exclude = how == "excluded"
    armature = reopened(tmp_path / "hidden.blend")[BUILD.name]
    skin = read_character(bpy.context, armature).skin
    assert distance(skin.vertices, CHARACTER.skin.vertices + np.array([3, 0, 0.5])).max() < 1e-5
    assert_reads(armature, shifted(WALK, (3, 0, 0)))


def test_a_pose_that_is_not_yet_keyed_outlasts_stepping_through_the_scene(empty_scene):
    armature = follow(bare(), leader := bare(WALK))
    empty_scene.frame_set(4, subframe=0.5)
    leader.pose.bones["head"].rotation_quaternion = (0, 1, 0, 0)
    assert_reads(armature)
    assert tuple(leader.pose.bones["head"].rotation_quaternion) == (0, 1, 0, 0)


def test_sparse_keys_between_frames_are_read_from_the_first_to_the_last():
    armature = bare()
    key_values(armature.pose.bones["pelvis"], "location", [1.3, 4.75, 9.1], [(0, 0, 0), (0, 1, 0), (1, 0, 0)])
    clip = read_clip(bpy.context, armature)
    assert clip.frames[[0, -1]] == pytest.approx([1.3, 9.1]) and np.diff(clip.frames).max() <= 1
    assert distance(clip.motion.positions, joints(armature, clip.frames)).max() < 1e-5


@pytest.mark.parametrize("inherit_scale", ["FULL", "NONE", "ALIGNED", "AVERAGE"])
def test_bones_that_do_not_inherit_or_have_next_to_no_length_are_read_as_they_play(inherit_scale):
    armature = bare(WALK)
    with editing(armature) as bones:
        bones["spine_02"].length = 1e-4
    armature.data.bones["upperarm_l"].inherit_scale = inherit_scale
    armature.data.bones["head"].use_inherit_rotation = inherit_scale == "FULL"
    key_values(armature.pose.bones["spine_03"], "scale", [1, 11], [(1, 1, 1), (1.3, 1.3, 1.3)])
    clip, expected = read_clip(bpy.context, armature), played(armature, FRAMES)
    assert distance(clip.motion.positions, expected[..., :3, 3]).max() < 1e-5
    rotations = np.array([[Matrix(matrix).to_quaternion() for matrix in frame] for frame in expected])
    assert degrees_between(clip.motion.rotations, rotations).max() < 0.1


def test_a_key_that_is_no_number_is_refused_by_bone_and_frame():
    armature = bare(WALK)
    curve = next(curve for curve in active_curves(armature) if "calf_l" in curve.data_path and "rot" in curve.data_path)
    curve.keyframe_points.foreach_set("co", np.column_stack([FRAMES, np.where(FRAMES == 6, np.nan, 1)]).ravel())
    with pytest.raises(RetargetError, match=r"'calf_l'.* no number, near frame 6"):
        read_clip(bpy.context, armature)


@pytest.mark.parametrize(
    ("limit", "words"),
    [("MOST_BONES", "bones"), ("MOST_VERTICES", "vertices"), ("MOST_FRAMES", "frames"), ("MOST_POSES", "for .* bones")],
)
def test_a_character_or_clip_past_a_limit_is_refused(monkeypatch, limit, words):
    armature = add(BUILD)
    key(armature, BUILD, WALK)
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(RetargetError, match=words):
        read_clip(bpy.context, armature)
