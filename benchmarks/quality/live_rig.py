"""How exactly the live rig plays and bakes real clips on real characters, and what key reduction keeps.

python benchmarks/quality/live_rig.py

It needs `../shared` beside an installed RigSpace. Every figure is read from Blender's own playback.
"""

import sys
from pathlib import Path

import bpy
import numpy as np

from rigspace.cli import console
from rigspace.editing.key_reduction import planted_bones
from rigspace.retarget import retarget
from rigspace.retarget.progress import complete
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.pose import pose_of
from rigspace.scene.files import opening
from rigspace.scene.keying import key_result
from rigspace.scene.live_rig.bake import bake_rig
from rigspace.scene.live_rig.build import build_rig
from rigspace.scene.live_rig.remove import remove_rig
from rigspace.scene.read.characters import read_character, read_clip
from rigspace.scene.read.timing import playing_strips, set_scene_fps, strip_curves

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
CLIPS = {
    "Cartwheel": ("motions/accad_cartwheel.bvh", None),
    "Walk": ("motions/cmu_02_01_walk.bvh", None),
    "Clap": ("characters/quaternius_man_ikfeet.fbx", "Man_Clapping"),
}
TARGETS = ("mh_obese_unreal", "mh_child_cmunames", "mh_tallthin_makehuman")
TOLERANCE, LOWERED, SOURCE_LEG = 2.0, 0.1, 0.85  # millimetres, metres, metres
COLUMNS = (
    "Clip",
    "Skeleton",
    "Rig against action",
    "Bake against rig",
    "Feet, hips lowered",
    "Reduced rig: keys",
    "error",
    "planted",
    "Reduced bake: keys",
    "error",
    "planted",
)


def played(armature: bpy.types.Object, frames: np.ndarray) -> np.ndarray:
    """(F, J, 3) joints in the world."""
    joints = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=float(frame % 1))
        joints.append([(armature.matrix_world @ armature.pose.bones[b.name].head)[:] for b in armature.data.bones])
    return np.array(joints)


def millimetres(a: np.ndarray, b: np.ndarray) -> str:
    return f"{1000 * np.linalg.norm(a - b, axis=-1).max(initial=0):.2f}"


def measure(armature: bpy.types.Object) -> list[str]:
    context = bpy.context
    clip = read_clip(context, armature)
    fitted, frames = fit_rig(clip.character, clip.motion), clip.frames
    feet = [leg.end for leg in fitted.roles.legs]
    planted = planted_bones(pose_of(fitted, clip.motion), clip.motion.fps)[:, : len(armature.data.bones)]
    for mesh in (thing for thing in context.scene.objects if thing.type == "MESH"):
        mesh.hide_viewport = True
    before = played(armature, frames)

    rig = complete(build_rig(context, armature)).rig
    live = played(armature, frames)
    height = next(
        c
        for c in strip_curves(playing_strips(rig)[0])
        if (c.data_path, c.array_index) == ('pose.bones["hips"].location', 2)
    )
    for key in height.keyframe_points:
        key.co.y -= LOWERED
    height.update()
    lowered = played(armature, frames)
    remove_rig(context, rig)

    built = complete(build_rig(context, armature, TOLERANCE))
    sparse = played(armature, frames)
    remove_rig(context, built.rig)

    complete(bake_rig(context, complete(build_rig(context, armature)).rig))
    baked = played(armature, frames)
    thinned = complete(bake_rig(context, complete(build_rig(context, armature)).rig, TOLERANCE))
    # A foot above the hips, as in a cartwheel, is left out: lowering them takes it out of reach.
    below = live[:, feet, 2] < live[:, [leg.upper for leg in fitted.roles.legs], 2] - LOWERED / 2
    row = [millimetres(live, before), millimetres(baked, live)]
    row.append(millimetres(lowered[:, feet][below], live[:, feet][below]))
    for kept, result, wanted in ((built.keys_kept, sparse, live), (thinned.keys_kept, played(armature, frames), baked)):
        row += [f"{kept:.0%}", millimetres(result, wanted), millimetres(result[planted], wanted[planted])]
    return row


def rows_of(path: Path, action: str | None) -> dict[str, list[str]]:
    clip = opening.open_clip(path, action)
    if action is None:
        opening.open_character(path)  # a BVH clip is read without the scene
    source = next(thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE")
    source.scale *= SOURCE_LEG / fit_rig(clip.character).root.scale
    rows = {"its own": measure(source)}
    for name in TARGETS:
        target = opening.open_character(DATA / "characters" / f"{name}.glb")
        set_scene_fps(bpy.context.scene, clip.motion.fps)
        character = read_character(bpy.context, target)
        key_result(target, character, clip, retarget(clip.character, clip.motion, character), clip.name)
        rows[name] = measure(target)
    return rows


def main() -> None:
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    print(f"Blender {bpy.app.version_string}. Worst joint and frame, in millimetres.\n")
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for label, (path, action) in CLIPS.items():
        with console.silenced():
            rows = rows_of(DATA / path, action)
        for name, row in rows.items():
            print("|", " | ".join([label, name, *row]), "|", flush=True)
    console.leave(0)


if __name__ == "__main__":
    main()
