"""The Follow Video button."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from rigspace.character import Motion
from rigspace.demo.builds import SHORT_WIDE
from rigspace.demo.mannequins import mannequin
from rigspace.scene.following.action import follow_action
from rigspace.scene.following.paint import read_paint
from rigspace.scene.following.reading import read_camera, read_own_poses
from rigspace.scene.read.characters import read_character
from rigspace.scene.read.skins import attached_meshes
from rigspace.video.following import FollowOptions
from rigspace.video.following.model.paint import coat_of
from rigspace.video.frames import open_video, write_video

from support.films import add_camera, add_markers, add_posed, camera_at, filmed, true_tracks
from support.measures import bone, distance
from support.rigs.control_rigs import ik_rig
from support.rigs.creatures import quadruped, trot
from support.scenes import editing, joints, snapshot

pytest.importorskip("av")
DOG, CAMERA = quadruped(), camera_at(60)
TROT = trot(DOG)[:6]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    write_video(path := tmp_path_factory.mktemp("films") / "trot.mp4", filmed(DOG, TROT, CAMERA), CAMERA.size, 30)
    return path


@pytest.fixture
def settings(addon, video):
    """The dog is posed as the video opens, by an action of its own."""
    scene = bpy.context.scene
    addon.target, scene.render.fps, scene.rigspace_follow.video = add_posed(DOG, TROT[:1]), 30, str(video)
    add_camera(CAMERA)
    return scene.rigspace_follow


def miss(armature):
    return distance(joints(armature, range(1, 7), DOG.skeleton.names), TROT.positions).mean()


def test_blender_plays_what_the_video_shows(addon, settings, tmp_path):
    settings.overlay = str(tmp_path / "overlay.mp4")
    assert bpy.ops.rigspace.follow() == {"FINISHED"}
    assert miss(addon.target) < 0.025 and settings.format_version == 1
    assert open_video(tmp_path / "overlay.mp4").count == 6


def test_markers_alone_move_hips_that_are_connected_and_a_second_click_replaces_it(addon, settings, video):
    with editing(addon.target):
        bones = addon.target.data.edit_bones
        root = bones.new("root")
        root.tail = bones["hips"].head
        bones["hips"].parent, bones["hips"].use_connect = root, True
    add_markers(video, true_tracks(DOG, TROT, CAMERA))
    settings.markers_only = True
    assert bpy.ops.rigspace.follow() == bpy.ops.rigspace.follow() == {"FINISHED"}
    played = joints(addon.target, [1, 6], DOG.skeleton.names)
    assert distance(played[1] - played[0], TROT.positions[5] - TROT.positions[0]).mean() < 0.02
    assert set(bpy.data.actions.keys()) == {"Pose", f"trot on {addon.target.name}"}


def test_a_control_rig_follows_on_its_controls(addon, video):
    addon.target, hero = ik_rig(SHORT_WIDE), mannequin(SHORT_WIDE)
    scene, camera = bpy.context.scene, camera_at(40, 3.5, aim=(0, 0, 0.7))
    places = hero.skeleton.positions + np.linspace(0, 0.2, 6)[:, None, None] * [1, 0, 0]
    sliding = Motion(places, np.tile(hero.skeleton.rotations, (6, 1, 1)), 30)
    add_camera(camera)
    add_markers(video, true_tracks(hero, sliding, camera))
    scene.render.fps, scene.rigspace_follow.video, scene.rigspace_follow.markers_only = 30, str(video), True
    bpy.ops.rigspace.follow()
    ends = [bone(hero, SHORT_WIDE, role) for role in ("hand.L", "foot.R")]
    played = joints(addon.target, range(1, 7), [hero.skeleton.names[end] for end in ends])
    assert distance(played, sliding.positions[:, ends]).max() < 0.05


def test_the_first_poses_of_its_actions_are_read_and_the_scene_is_left_as_it_was(addon, settings):
    addon.target.animation_data.action.use_fake_user, addon.target.animation_data.action = True, None
    for each in addon.target.pose.bones:
        each.matrix_basis.identity()
    before = snapshot()
    poses = read_own_poses(bpy.context, addon.target)
    order = [addon.target.data.bones.find(name) for name in DOG.skeleton.names]
    assert poses.positions[:, order] == pytest.approx(TROT.positions[:1], abs=1e-4) and snapshot() == before


def test_stopping_or_a_refusal_changes_nothing(addon, settings, video, tmp_path):
    add_markers(video, true_tracks(DOG, TROT, CAMERA, 20))
    before = snapshot()
    task = follow_action(bpy.context, addon.target, video, FollowOptions(markers_only=True), tmp_path / "overlay.mp4")
    assert next(share for share in task if share > 0.91) < 1
    task.close()
    settings.overlay = str(video)
    with pytest.raises(RuntimeError, match="is the video itself"):
        bpy.ops.rigspace.follow()
    settings.video = ""
    with pytest.raises(RuntimeError, match="Pick a video"):
        bpy.ops.rigspace.follow()
    assert snapshot() == before and not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
def test_a_camera_is_read_as_blender_renders_it(empty_scene, kind, fit):
    thing, point = add_camera(CAMERA), Vector((0.2, -0.3, 0.7))
    empty_scene.render.resolution_x, empty_scene.render.resolution_y = size = (300, 500)
    thing.data.type, thing.data.sensor_fit, thing.data.shift_x, thing.data.shift_y = kind, fit, 0.1, -0.05
    bpy.context.view_layer.update()
    x, y, _ = world_to_camera_view(empty_scene, thing, point)
    assert read_camera(thing, size).project(np.array(point)) == pytest.approx((300 * x, 500 * (1 - y)), abs=0.2)


@pytest.mark.parametrize("kind", ["typed", "texture", "attribute", "viewport"])
def test_the_paint_has_a_material_s_colour_where_the_skin_is(empty_scene, kind):
    armature, material = add_posed(DOG, TROT[3:4]), bpy.data.materials.new("Fur")
    armature.location.x, (mesh,), colour = 2, attached_meshes(armature), (0.6, 0.2, 0.1, 1)
    mesh.data.materials.clear()
    mesh.data.materials.append(material)
    material.use_nodes, material.diffuse_color = True, colour
    nodes, base = material.node_tree.nodes, material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    if kind == "typed":
        base.default_value, material.diffuse_color = colour, (0, 0, 0, 1)
    elif kind == "texture":
        (node := nodes.new("ShaderNodeTexImage")).image = bpy.data.images.new("Fur", 600, 4, float_buffer=True)
        node.image.pixels = colour * 2400
        material.node_tree.links.new(node.outputs[0], base)
    elif kind == "attribute":
        painted = mesh.data.color_attributes.active_color = mesh.data.color_attributes.new(
            "Fur", "FLOAT_COLOR", "POINT"
        )
        painted.data.foreach_set("color", colour * len(painted.data))
        material.node_tree.links.new(nodes.new("ShaderNodeVertexColor").outputs[0], base)
    else:
        nodes.clear()
    bpy.context.view_layer.update()
    images, paint = len(bpy.data.images), read_paint(bpy.context, armature)
    skin = read_character(bpy.context, armature).skin
    coat = coat_of(skin, skin.triangles, skin.vertices[skin.triangles], paint)
    assert np.abs(coat.colours - np.array(colour[:3]) ** (1 / 2.2)).max() < 0.01
    assert np.median(coat.normals[:, 2]) > 0.7 and len(bpy.data.images) == images
