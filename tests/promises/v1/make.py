"""How the files in this folder were made. It is run with commit 9a64752, and the files are never regenerated.

They stand for what users have on their disks. A later format gets a folder of its own beside this one.

    .venv-bpy4.2/bin/python make.py /tmp/v1
    .venv-bpy4.5/bin/python make.py /tmp/v1     # adds results_slotted.blend

A .blend can record where it was saved, hence the neutral folder.
"""

import json
import os
import shutil
import subprocess
import sys
import traceback
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

import rigspace
from rigspace.character import Motion, Skeleton
from rigspace.demo.clips import squat, walk
from rigspace.demo.mannequins import AVERAGE, SHORT_WIDE, mannequin
from rigspace.demo.objects import add_character
from rigspace.scene.armatures import read_skeleton
from rigspace.scene.keys import write_action
from rigspace.scene.versions import active_curves

FPS = 10
DROPPED_FINGERS = ("middle", "ring", "pinky")
HERO_ROLES = {"chest": "spine_03", "toe.L": None, "index.R": ["index_01_r", "index_02_r"]}
TAIL = {"kind": "chain", "source": ["Tail1", "Tail3"], "target": ["sash_1", "sash_3"], "spread": True}
BONE_MAPPERS = [
    {"kind": "direct", "source": "mixamorig:Hips", "target": "pelvis", "translate": True},
    {
        "kind": "upper_back",
        "source": ["mixamorig:Spine1", "mixamorig:Neck", "mixamorig:LeftArm", "mixamorig:RightArm"],
        "target": ["spine_02", "neck_01", "upperarm_l", "upperarm_r"],
    },
    {"kind": "chain", "source": ["mixamorig:LeftUpLeg", "mixamorig:LeftLeg"], "target": ["thigh_l", "calf_l"]},
    {"kind": "direct", "source": "mixamorig:RightArm", "target": "upperarm_r", "align": False},
    {"kind": "direct", "source": "mixamorig:LeftArm", "target": "upperarm_l", "enabled": False},
    TAIL,
]
SETTINGS = {
    "use_source_file": True,
    "source_file": "//batch/clips/walk.bvh",
    "mode": "BONES",
    "keep_own_motion": True,
    "clips": "ACTIONS",
    "action_filter": "wa*k",
    "use_frame_range": True,
    "frame_start": 3,
    "frame_end": 17,
    "action_name": "{target}: {clip} from {source}",
    "push_to_nla": True,
    "anchors": False,
    "contacts": False,
    "clean_up": False,
    "body": False,
    "anchors_strength": 0.125,
    "contacts_strength": 0.25,
    "clean_up_strength": 0.5,
    "body_strength": 0.75,
    "body_margin": 1.5,
    "floor_height": 0.0625,
    "hip_height": -4.0,
    "stance_width": 6.0,
    "arm_spacing": 0.1875,
    "root": "in_place",
    "parts": {"legs", "head", "hand.R"},
    "reduce_keys": True,
    "key_tolerance": 3.5,
    "bones_of": "SOURCE",
    "show_heels": True,
    "show_anchors": True,
    "show_contacts": True,
    "show_cones": True,
}
EDIT_SETTINGS = {
    "verb": "JOIN",
    "pin_retargets": True,
    "weight": 0.25,
    "fade": 0.5,
    "use_range": True,
    "first": 4,
    "last": 14,
    "root": "object",
}
PINS = [
    {"part": "hand.L", "to": "PLACE", "place": (0.25, -0.5, 1.0), "first": 5, "radius": 0.75},
    {"part": "hand.R", "to": "OBJECT", "first": 8, "use_range": True, "last": 12},
    {"part": "foot.L", "to": "OFFSET", "offset": (0.0, 0.0, 0.125), "first": 2},
    {"part": "foot.R", "to": "OFFSET", "offset": (-0.125, 0.0, 0.0), "first": 7},
    {"part": "hips", "to": "OFFSET", "offset": (0.0, 0.0, -0.0625), "first": 16},
]
# Blender stores a choice as its number, so each one is stored in some scene.
CHOICES = {
    "legs": ("none", "bone", "RIG", "PLAYING", "TARGET"),
    "spine": ("bone", "object", "BONES", "ACTIONS", "SOURCE"),
    "head": ("object", "in_place", "RIG", "PLAYING", "TARGET"),
    "arm.L": ("in_place", "bone", "RIG", "PLAYING", "TARGET"),
    "arm.R": ("none", "bone", "RIG", "PLAYING", "TARGET"),
    "hand.L": ("none", "bone", "RIG", "PLAYING", "TARGET"),
    "hand.R": ("none", "bone", "RIG", "PLAYING", "TARGET"),
}


def add_mannequin(name, build, with_skin=False):
    """With two fingers a hand, and a coarse skin or none."""
    whole = mannequin(build)
    bones = whole.skeleton
    kept = [i for i, bone in enumerate(bones.names) if not any(word in bone.lower() for word in DROPPED_FINGERS)]
    new_index = []  # a dropped bone has its parent's
    for i, parent in enumerate(bones.parents):
        new_index.append(kept.index(i) if i in kept else new_index[parent])
    new_index = np.array([*new_index, -1])
    names, parents = tuple(bones.names[i] for i in kept), new_index[bones.parents[kept]]
    skeleton = Skeleton(names, parents, bones.positions[kept], bones.rotations[kept], bones.tails[kept])
    skin = replace(whole.skin, bones=new_index[whole.skin.bones]) if with_skin else None
    armature = add_character(replace(whole, name=name, skeleton=skeleton, skin=skin))
    for body in armature.children:
        decimate = body.modifiers.new("Decimate", "DECIMATE")
        decimate.ratio = 0.06
        with bpy.context.temp_override(object=body):
            bpy.ops.object.modifier_move_to_index(modifier=decimate.name, index=0)
            bpy.ops.object.modifier_apply(modifier=decimate.name)
    return armature


def key(armature, build, motion, name):
    order = [mannequin(build).skeleton.index(bone) for bone in read_skeleton(armature).names]
    count = bpy.context.scene.frame_end
    short = Motion(motion.positions[:count, order], motion.rotations[:count, order], FPS)
    action = write_action(armature, short, 1.0 + np.arange(count), name)
    action.use_fake_user = True
    return action


def add_tail(armature, hips, prefix):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    parent = armature.data.edit_bones[hips]
    height = parent.head.z
    for number in (1, 2, 3):
        bone = armature.data.edit_bones.new(f"{prefix}{number}")
        bone.head, bone.tail, bone.parent = (0, 0.1 * number, height), (0, 0.1 * number + 0.1, height), parent
        parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")


def start_scene(frames=11, with_skin=False, with_tails=False, with_squat=False):
    """An Actor who walks as the source, and a Hero as the target."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, frames
    actor, hero = add_mannequin("Actor", AVERAGE), add_mannequin("Hero", SHORT_WIDE, with_skin)
    if with_squat:
        key(actor, AVERAGE, squat(AVERAGE, FPS), "Squat")
    key(actor, AVERAGE, walk(AVERAGE, FPS), "Walk").pose_markers.new("Step").frame = 6
    if with_tails:
        add_tail(actor, "mixamorig:Hips", "Tail")
        add_tail(hero, "pelvis", "sash_")
        for frame, wag in ((1, -0.3), (frames, 0.3)):
            for bone in (actor.pose.bones[f"Tail{number}"] for number in (1, 2, 3)):
                bone.rotation_quaternion = (np.cos(wag), 0, 0, np.sin(wag))
                bone.keyframe_insert("rotation_quaternion", frame=frame)
    scene.rigspace.source, scene.rigspace.target = actor, hero
    return scene, actor, hero


def save(path):
    unused = [each for each in bpy.data.workspaces if each.name != "Layout"]  # they are much of a small file
    bpy.data.batch_remove([*unused, *(screen for each in unused for screen in each.screens)])
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(path).absolute()), compress=True, relative_remap=False)


def assign(group, values):
    for name, value in values.items():
        setattr(group, name, value)


def load_map(**content):
    draft = Path("draft.json").absolute()
    draft.write_text(json.dumps({"format": "rigspace-bone-map", "version": 1} | content))
    bpy.ops.rigspace.load_map(filepath=str(draft))
    draft.unlink()


def command(words, folder, status=0):
    done = subprocess.run([Path(sys.executable).with_name("rigspace"), *words.split()], cwd=folder)
    assert done.returncode == status


def make_batch():
    for folder in ("clips", "cast"):
        Path("batch", folder).mkdir(parents=True)
    _, actor, _ = start_scene(frames=5, with_squat=True)
    actor.select_set(True)
    bpy.ops.export_scene.gltf(filepath="batch/clips/walk.glb", use_selection=True)  # with both actions
    _, actor, hero = start_scene(frames=21, with_skin=True, with_tails=True)
    bpy.context.view_layer.objects.active = actor
    actor.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))  # a BVH file is Y up
    bpy.ops.export_anim.bvh(filepath="batch/clips/walk.bvh", frame_start=1, frame_end=21, root_transform_only=True)
    for thing in bpy.data.objects:
        thing.select_set(hero in (thing, thing.parent))
    bpy.ops.export_scene.gltf(filepath="batch/cast/hero.glb", use_selection=True, export_animations=False)
    Path("batch/clips/broken.bvh").write_text("HIERARCHY\n")

    command("inspect cast/hero.glb --save-map cast/hero.bones.json", "batch")
    words = "batch --targets cast -o dataset --format npz --root object --hip-height -2 --jobs 1 --sources clips"
    # A clip on its own skeleton has `offsets`. The folder then also holds the work of two commands.
    command("batch --sources clips/walk.bvh --targets clips/walk.bvh -o dataset --format npz --jobs 1", "batch")
    command(words, "batch", status=1)

    command("retarget batch/clips/walk.bvh batch/cast/hero.glb -o draft.bvh --no-contacts --report report.json", ".")
    Path("draft.bvh").unlink()


def make_settings():
    scene, actor, _ = start_scene(with_squat=True)
    settings, edit = scene.rigspace, scene.rigspace_edit
    settings.contacts = False  # so that some figures are flagged
    bpy.ops.rigspace.retarget()
    settings.warnings = "One warning.\nAnd another."
    fields = ("label", "unit", "mean", "worst", "worst_frame", "worst_frames", "flagged")
    report = {row.name: {name: getattr(row, name) for name in fields} for row in settings.report}
    Path("settings_report.json").write_text(json.dumps(report, indent=2) + "\n")

    assign(settings, SETTINGS)
    save("settings.blend")  # or the source file's path would not resolve
    load_map(bones={"toe.R": None}, mappers=BONE_MAPPERS[:1])

    handle = bpy.data.objects.new("Handle", None)
    scene.collection.objects.link(handle)
    walking, squatting = bpy.data.actions["Walk"], bpy.data.actions["Squat"]
    assign(edit, EDIT_SETTINGS | {"character": actor, "clip": walking, "other": squatting})
    for pin in PINS:
        assign(edit.pins.add(), pin)
    edit.pins[1].object = handle
    assign(edit.sequence.add(), {"action": walking})
    assign(edit.sequence.add(), {"action": squatting, "play": False})

    for part, (root, edit_root, mode, clips, bones_of) in CHOICES.items():
        other = bpy.data.scenes.new(part)
        assign(other.rigspace, {"parts": {part}, "root": root, "mode": mode, "clips": clips, "bones_of": bones_of})
        other.rigspace_edit.root = edit_root
    bpy.data.scenes.new("Untouched")
    save("settings.blend")
    Path("settings.blend1").unlink()


def make_bone_maps():
    scene, _, _ = start_scene(with_tails=True)
    for mode, mappers in (("BONES", BONE_MAPPERS), ("RIG", [TAIL])):
        scene.rigspace.mode = mode
        load_map(bones=HERO_ROLES, mappers=mappers)
        bpy.ops.rigspace.save_map(filepath=str(Path(f"map_{mode.lower()}.json").absolute()))
    save("mapped.blend")


def make_results(path):
    scene, _, hero = start_scene()
    settings = scene.rigspace
    key(hero, SHORT_WIDE, squat(SHORT_WIDE, FPS), "Own squat")
    bpy.ops.rigspace.retarget()

    settings.target = add_mannequin("Polished", SHORT_WIDE)
    bpy.ops.rigspace.retarget()
    active_curves(settings.target)[0].keyframe_points[0].co.y += 0.01

    assign(settings, {"target": add_mannequin("Layered", SHORT_WIDE), "push_to_nla": True, "reduce_keys": True})
    bpy.ops.rigspace.retarget()

    traveller = add_mannequin("Traveller", SHORT_WIDE)
    traveller.location, traveller.rotation_euler = (2, 1, 0), (0, 0, 0.5)
    assign(settings, {"target": traveller, "push_to_nla": False, "reduce_keys": False, "root": "object"})
    bpy.ops.rigspace.retarget()
    settings.root = "none"
    scene.frame_set(scene.frame_end)
    save(path)


def make_live_rig():
    scene, actor, hero = start_scene(with_skin=True)
    bpy.ops.rigspace.retarget()
    bpy.data.objects.remove(actor)
    bpy.data.batch_remove([bpy.data.armatures["Actor"], bpy.data.actions["Walk"]])
    own = poses(scene, hero)
    bpy.ops.rigspace.build_rig(character="TARGET")
    rig = scene.rigspace.rig
    rig.name = "Controls"
    for curve in active_curves(rig):
        if curve.data_path == 'pose.bones["hand.L"].location':
            for point in curve.keyframe_points:
                point.co.y += 0.1
            curve.update()
    np.savez_compressed("live_rig_poses.npz", names=hero.pose.bones.keys(), own=own, shown=poses(scene, hero))
    save("live_rig.blend")


def poses(scene, armature):
    """(F, J, 4, 4) in the world."""
    frames = []
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        frames.append([np.array(armature.matrix_world @ bone.matrix) for bone in armature.pose.bones])
    return np.array(frames, dtype=np.float32)


def main():
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    rigspace.register()
    if bpy.app.version >= (4, 4):
        make_results("results_slotted.blend")
        return
    make_batch()
    make_settings()
    make_bone_maps()
    make_results("results.blend")
    make_live_rig()
    shutil.make_archive("batch", "zip", base_dir="batch")
    shutil.rmtree("batch")


if __name__ == "__main__":
    status = 0
    try:
        main()
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)  # bpy can crash or hang at a normal exit
