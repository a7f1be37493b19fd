"""Mannequins that meet each other or carry something, with contacts that are exact."""

from dataclasses import fields, replace

import bpy
import numpy as np
from mathutils import Matrix
from scipy.spatial import cKDTree

from rigspace.character import Clip
from rigspace.character.props import Prop
from rigspace.demo.builds import AVERAGE, Build
from rigspace.demo.mannequins import bone_names, mannequin
from rigspace.demo.objects import add_object, plain_material
from rigspace.demo.posing import MIRROR_TURN, Puppet
from rigspace.demo.stance import eased, hanging_angle, pitched, rolled_ankle, standing_height, times, vectors
from rigspace.geometry import quaternions as quat
from rigspace.geometry.transforms import composed
from rigspace.geometry.vectors import X, Y, Z, reject, unit

from support.measures import bone, placed, skin_under, skinned
from support.scenes import add, key, key_values

FPS = 24
HALF_TURN = quat.about(Z, np.pi)
STAFF_RADIUS, STAFF_LENGTH = 0.016, 1.5
BOX = np.array([0.3, 0.2, 0.2])


SHIELD = np.array([0.02, 0.5, 0.5])


def resized(build, factor, **more):
    lengths = [each.name for each in fields(Build) if each.name.endswith(("length", "size", "width"))]
    return replace(build, **{name: factor * getattr(build, name) for name in lengths} | {"girth": factor} | more)


CHILD, GIANT = resized(AVERAGE, 0.66, name="Child"), resized(AVERAGE, 1.3, name="Giant")


def standing(time, crouch=0.0):
    crouch = crouch + 0 * time
    pelvis = vectors(0, 0.2 * crouch, standing_height(AVERAGE) - 0.3 * crouch**1.5)
    pose = Puppet(AVERAGE, pelvis, pitched(0.5 * crouch))
    pose.bend_spine(pitched(0.8 * crouch), pitched(0.3 * crouch))
    for side in "LR":
        pose.place_foot(side, rolled_ankle(AVERAGE, 0.0), quat.IDENTITY, quat.IDENTITY, -Y - 0.3 * Z)
        pose.swing_arm(side, hanging_angle(AVERAGE), 0 * time, 0.25)
    return pose


def lay_palm(pose, side, place, turn, share=1.0):
    """`turn` is that of a hand from the T pose, whose palm is down. It gets `share` of the way there."""
    flip, flip_turn = (np.ones(3), np.ones(4)) if side == "L" else (np.array([-1, 1, 1]), MIRROR_TURN)
    share = share + np.zeros(pose.frames)
    wrist = place - quat.rotate(turn, flip * (0.4 * AVERAGE.hand_size * X - AVERAGE.palm_depth * Z))
    start = pose.position(f"hand.{side}")
    turn = quat.slerp(pose.turn(f"hand.{side}"), turn, share)
    pose.place_hand(side, (start + share[:, None] * (wrist - start)) * flip, turn * flip_turn, X + 0.6 * Y - Z)


def hand_turn(side, fingers, palm):
    return quat.from_axes(fingers * (1 if side == "L" else -1), -palm)


def handshake(distance=0.85):
    """Two sources and their motions. Their right palms are together from 1 s to 2 s."""
    time = times(3, FPS)
    pose = standing(time)
    place = vectors(0, -distance / 2, 1.08 + 0.03 * np.sin(4 * np.pi * time))
    lay_palm(pose, "R", place, hand_turn("R", -Y, X), eased(time, {0.1: 0, 0.9: 1, 2.1: 1, 2.9: 0}))
    own = mannequin(AVERAGE), pose.motion(FPS)
    return own, placed(*own, turn=HALF_TURN, shift=(0, -distance, 0))


def hand_on_back():
    """The first stands behind the second, with its right palm on that one's back from 1 s on."""
    time = times(2, FPS)
    ahead = placed(mannequin(AVERAGE), standing(time).motion(FPS), shift=(-0.12, -0.55, 0))
    skin = skinned(ahead[0], ahead[1][:1])[0]
    back = skin[(np.abs(skin[:, 0] + 0.12) < 0.07) & (np.abs(skin[:, 2] - 1.3) < 0.08), 1].max()
    pose = standing(time)
    lay_palm(pose, "R", np.array([-0.12, back, 1.28]), hand_turn("R", Z, -Y), eased(time, {0.1: 0, 0.9: 1}))
    return (mannequin(AVERAGE), pose.motion(FPS)), ahead


def staff_mesh(sides=12):
    """Along X."""
    angles = 2 * np.pi * np.arange(sides) / sides
    ring = STAFF_RADIUS * vectors(0, np.cos(angles), np.sin(angles))
    this, following = np.arange(sides), (np.arange(sides) + 1) % sides
    faces = [
        np.column_stack(each)
        for each in ((this, following, following + sides), (this, following + sides, this + sides))
    ]
    return np.concatenate([ring - STAFF_LENGTH / 2 * X, ring + STAFF_LENGTH / 2 * X]), np.concatenate(faces)


def box_mesh():
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * BOX / 2
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return corners, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])


def with_prop(name, pose, mesh, places, turns):
    prop = Prop.from_mesh(name, *mesh, composed(places, turns + np.zeros((pose.frames, 4)), np.ones(3)))
    return Clip(name, mannequin(AVERAGE), pose.motion(FPS), np.arange(pose.frames) + 1.0, props=(prop,))


def staff_drill(seconds=2):
    """Both palms lie on a staff, which goes from just before the belly out and up, and tilts. It loops."""
    time = times(seconds, FPS)
    out = np.sin(np.pi * time / seconds) ** 2
    pose, places, turns = standing(time), vectors(0, -0.2 - 0.2 * out, 1.05 + 0.3 * out), quat.about(Y, 0.5 * out)
    for side, along in (("L", 0.3), ("R", -0.3)):
        grip = places + quat.rotate(turns, along * X + STAFF_RADIUS * Z)
        lay_palm(pose, side, grip, quat.multiply(turns, hand_turn(side, -Y, -Z)))
    return with_prop("Staff", pose, staff_mesh(), places, turns)


def box_lift():
    """A box lies at 0.5 m until 1 s. Both hands lift it, and put it down 0.15 m to the left at 3 s."""
    time = times(4, FPS)
    pose = standing(time, eased(time, {0.1: 0, 0.9: 1, 1.1: 1, 2: 0.2, 2.9: 1, 3.1: 1, 3.9: 0}))
    places = vectors(eased(time, {1.2: 0, 2.9: 0.15}), -0.4, eased(time, {1.1: 0.6, 2: 1.05, 2.9: 0.6}))
    for side, out in (("L", X), ("R", -X)):
        share = eased(time, {0.1: 0, 0.9: 1, 3.1: 1, 3.9: 0})
        wide = 0.12 * np.sin(np.pi * share)[:, None] * out
        lay_palm(pose, side, places + out * BOX[0] / 2 + wide, hand_turn(side, -Y - Z, -out), share)
    return with_prop("Box", pose, box_mesh(), places, quat.IDENTITY)


def hand_skin(build, motion, side, palm_alone=False):
    character = mannequin(build)
    hand = bone(character, build, f"hand.{side}")
    fingers = np.flatnonzero(character.skeleton.parents == hand) if palm_alone else ()
    return skinned(character, motion, skin_under(character, hand, fingers))


def least_gaps(first, second):
    """(F,) between two (F, N, 3) sets of points."""
    return np.array([cKDTree(own).query(other)[0].min() for own, other in zip(first, second, strict=True)])


def off_staff(points, matrices):
    """(F,) from the nearest of (F, N, 3) points to the surface of a staff with these world matrices."""
    own = (points - matrices[:, None, :3, 3]) @ np.linalg.inv(matrices[:, :3, :3]).swapaxes(1, 2)
    return (np.linalg.norm(own[..., 1:], axis=-1).min(1) - STAFF_RADIUS) * np.linalg.norm(matrices[:, :3, 0], axis=-1)


def add_solid(name, mesh):
    data = bpy.data.meshes.new(name)
    data.from_pydata(mesh[0].tolist(), [], mesh[1].tolist())
    return add_object(name, data)


def add_performer(clip, how):
    """Its armature and its prop in the scene. That is "parented" or "constrained" to the right hand, or "keyed"."""
    bpy.context.scene.render.fps, bpy.context.scene.frame_end = FPS, len(clip.frames)
    armature, [prop] = add(AVERAGE), clip.props
    key(armature, AVERAGE, clip.motion, clip.name, start=clip.frames[0])
    thing, hand = (
        add_solid(prop.name, staff_mesh() if prop.name == "Staff" else box_mesh()),
        bone_names(AVERAGE)["hand.R"],
    )
    thing.data.materials.append(plain_material("Wood", (0.5, 0.2, 0.1)))
    bpy.context.scene.frame_set(1)
    if how == "keyed":
        thing.rotation_mode = "QUATERNION"
        key_values(thing, "location", clip.frames, prop.positions)
        key_values(thing, "rotation_quaternion", clip.frames, prop.rotations)
    elif how == "parented":
        thing.parent, thing.parent_type, thing.parent_bone = armature, "BONE", hand
        bpy.context.view_layer.update()
        thing.matrix_world = Matrix(prop.matrices[0])
    else:
        thing.matrix_basis, follow = Matrix(prop.matrices[0]), thing.constraints.new("CHILD_OF")
        follow.target, follow.subtarget = armature, hand
        follow.inverse_matrix = armature.pose.bones[hand].matrix.inverted()
    return armature, thing


def shown_skin(armature, frame, group):
    """(N, 3) the vertices that Blender shows, of those that weigh most on a bone."""
    bpy.context.scene.frame_set(frame)
    body = next(
        each
        for each in bpy.data.objects
        if each.type == "MESH" and each.find_armature() == armature and each.vertex_groups
    )
    mesh, index = body.evaluated_get(bpy.context.evaluated_depsgraph_get()).data, body.vertex_groups[group].index
    own = [each.index for each in body.data.vertices if any(g.group == index and g.weight > 0.5 for g in each.groups)]
    return np.array([body.matrix_world @ mesh.vertices[index].co for index in own])


def shown_staff(thing):
    """(4, 4) as `off_staff` takes it, from the vertices that Blender shows: a file may have turned its axes."""
    points = np.array([thing.matrix_world @ vertex.co for vertex in thing.data.vertices])
    points = np.unique(points.round(5), axis=0)
    axes = np.linalg.svd(points - points.mean(0))[2]
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes.T * np.ptp(points @ axes[0]) / STAFF_LENGTH, points.mean(0)
    return matrix


def handing_over():
    """Two clips with the same box. The first holds it out until 1.2 s, and the second has it from 0.8 s on."""
    time = times(2, FPS)
    places, clips = vectors(0, eased(time, {0: -0.33, 0.6: -0.42, 1.4: -0.42, 2: -0.52}), 1.1 + 0.03 * time), []
    for turn, shift, share in ((quat.IDENTITY, 0, {1.2: 1, 1.9: 0}), (HALF_TURN, -0.85, {0.1: 0, 0.8: 1})):
        pose, own, share = standing(time), quat.unrotate(turn, places - shift * Y), eased(time, share)
        for side, out in (("L", X), ("R", -X)):
            wide = BOX[0] / 2 + 0.12 * np.sin(np.pi * share)[:, None]
            lay_palm(pose, side, own + out * wide + 0.09 * Y, hand_turn(side, -Y, -out), share)
        clip = with_prop("Box", pose, box_mesh(), places, quat.IDENTITY)
        character, motion = placed(clip.character, clip.motion, turn=turn, shift=(0, shift, 0))
        clips.append(replace(clip, character=character, motion=motion))
    return clips


def pointing_staff(grip, way, behind, seconds=0.25):
    """The right palm is at `grip` on a staff that points that way, and that goes on so far `behind` the hand."""
    time = times(seconds, FPS)
    pose, grips, way = standing(time), grip + 0.1 * time[:, None] * Z, unit(np.array(way, float))
    under = unit(reject(X, way))
    lay_palm(pose, "R", grips, hand_turn("R", np.cross(way, under), under))
    places = grips + STAFF_RADIUS * under + (STAFF_LENGTH / 2 - behind) * way
    return with_prop("Staff", pose, staff_mesh(), places, quat.between(X, way))


def staff_axis(matrix):
    return matrix[:3, 3] + np.linspace(-0.5, 0.5, 100)[:, None] * STAFF_LENGTH * matrix[:3, 0]


def add_skinned_staff(clip, carrier="hand", joined=False):
    """The performer with its staff weighted to the right hand, to a bone "under" it, or to a "loose" one with keys."""
    armature, staff = add_performer(clip, "parented")
    hand, bpy.context.view_layer.objects.active = bone_names(AVERAGE)["hand.R"], armature
    armature.data.pose_position = "REST"
    bpy.context.view_layer.update()
    staff.data.transform(staff.matrix_world)
    staff.parent, staff.matrix_world = None, Matrix()
    staff.parent = armature
    if carrier != "hand":
        bpy.ops.object.mode_set(mode="EDIT")
        own, new = armature.data.edit_bones[hand], armature.data.edit_bones.new("Weapon")
        new.head, new.tail, new.roll, new.parent = own.head, own.tail, own.roll, own if carrier == "under" else None
        bpy.ops.object.mode_set(mode="OBJECT")
    armature.data.pose_position = "POSE"
    for frame in clip.frames if carrier == "loose" else ():
        bpy.context.scene.frame_set(int(frame))
        armature.pose.bones["Weapon"].matrix = armature.pose.bones[hand].matrix
        for path in ("location", "rotation_quaternion"):
            armature.pose.bones["Weapon"].keyframe_insert(path)
    staff.vertex_groups.new(name=hand if carrier == "hand" else "Weapon").add(range(len(staff.data.vertices)), 1, "ADD")
    staff.modifiers.new("Armature", "ARMATURE").object = armature
    if joined:
        body = next(each for each in armature.children if each != staff)
        with bpy.context.temp_override(active_object=body, selected_editable_objects=[body, staff]):
            bpy.ops.object.join()
    return armature


def carrying_a_pole():
    """Two clips, face to face, each with its right palm on one end of the same level staff."""
    first = pointing_staff((-0.1, -0.4, 1.05), (0, -1, 0), behind=0.1)
    middle = first.props[0].positions[0] * (2, 2, 0)
    character, motion = placed(first.character, first.motion, turn=HALF_TURN, shift=middle)
    return first, replace(first, character=character, motion=motion)


def short_lift():
    """The box is picked up, carried to the left and put down, in 21 frames."""
    return replace(box_lift().cut(slice(6, 90, 4)), frames=np.arange(21) + 1.0)


def off_hands(wrists, places):
    """(F,) from (F, 3) places to the farther of (F, 2, 3) wrists."""
    return np.linalg.norm(wrists - places[:, None], axis=-1).max(1)


def sword_and_shield():
    """The right hand holds a staff that slants up to the left. It ends 3 cm short of a board on the left palm."""
    time, way = times(0.25, FPS), unit(np.array([1.0, -0.1, 0.6]))
    pose, grips, under = standing(time), vectors(-0.26, -0.35, 1.05 + 0.1 * time), unit(reject(-Y, way))
    lay_palm(pose, "R", grips, hand_turn("R", np.cross(way, under), under))
    middles = grips + STAFF_RADIUS * under + 0.2 * way
    tips, (corners, triangles) = middles + 0.3 * way, staff_mesh()
    sword = with_prop("Sword", pose, (corners * [0.6 / STAFF_LENGTH, 1, 1], triangles), middles, quat.between(X, way))
    boards, (corners, triangles) = tips + np.array([0.05, 0, -0.1]), box_mesh()
    lay_palm(pose, "L", boards + np.array([0.01, 0.1, -0.1]), hand_turn("L", -Y, -X))
    shield = with_prop("Shield", pose, (corners / BOX * SHIELD, triangles), boards, quat.IDENTITY)
    return replace(shield, props=sword.props + shield.props)


def foot_on_a_knee():
    """The first has its left foot on the level right thigh of the second, who kneels, from 1 s on."""
    time = times(1.5, FPS)
    thigh, ankle = AVERAGE.leg_length / 2, rolled_ankle(AVERAGE, 0.0)
    kneeler = Puppet(AVERAGE, vectors(0, 0, thigh + 0.07 + 0 * time))
    kneeler.place_foot("R", ankle - thigh * Y, quat.IDENTITY, quat.IDENTITY, Z - Y)
    kneeler.place_foot("L", ankle + thigh * Y + 0.1 * Z, pitched(1.2), quat.IDENTITY, -Y - Z)
    for side in "LR":
        kneeler.swing_arm(side, hanging_angle(AVERAGE), 0 * time, 0.25)
    stepper, up = standing(time), eased(time, {0.1: 0, 0.6: 1})
    step = vectors(0, eased(time, {0.4: 0, 0.9: -0.4}), (thigh + 0.14) * up)
    stepper.place_foot("L", ankle + step, quat.IDENTITY, quat.IDENTITY, -Y + up[:, None] * Z)
    facing = placed(mannequin(AVERAGE), kneeler.motion(FPS), turn=HALF_TURN, shift=(0, -0.78, 0))
    return (mannequin(AVERAGE), stepper.motion(FPS)), facing


def on_shoulders(carrier):
    """The first sits on the shoulders of the second, who has this motion."""
    neck = carrier.positions[:, bone(mannequin(AVERAGE), AVERAGE, "head")] - AVERAGE.neck_length * Z
    rider = Puppet(AVERAGE, neck + 0.12 * (Y + Z))
    for side, out in (("L", 1), ("R", -1)):
        ankle = (neck + 0.12 * (Y + Z)) * (out, 1, 1) + (0.24, -0.35, -0.5)
        rider.place_foot(side, ankle, pitched(0.4), quat.IDENTITY, Z - Y + 0.3 * X)
        rider.swing_arm(side, hanging_angle(AVERAGE), np.zeros(len(neck)), 0.25)
    return (mannequin(AVERAGE), rider.motion(carrier.fps)), (mannequin(AVERAGE), carrier)
