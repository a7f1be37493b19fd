"""Installs an extension zip and retargets with it, as a user would. Started by `run.py check-zip`."""

import os
import sys
import traceback
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import bpy
import numpy as np

EXTENSION = "bl_ext.user_default.rigspace"


def install(archive: str) -> None:
    user_folder = Path(os.environ["BLENDER_USER_RESOURCES"]).resolve()
    for name in ("scipy", "rigspace"):
        assert find_spec(name) is None, f"{name} is installed already, so the zip would prove nothing"
    assert Path(bpy.utils.resource_path("USER")).resolve() == user_folder, "Blender is using the real user folder"
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    assert EXTENSION in bpy.context.preferences.addons, "the extension was not enabled"
    assert Path(str(import_module("scipy").__file__)).resolve().is_relative_to(user_folder)


def retarget_a_walk() -> None:
    clips, mannequins, objects, armatures, keys = (
        import_module(f"{EXTENSION}.{name}")
        for name in ("demo.clips", "demo.mannequins", "demo.objects", "scene.armatures", "scene.keys")
    )
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, walker = bpy.context.scene, mannequins.mannequin(mannequins.AVERAGE)
    source, target = objects.add_character(walker), objects.add_character(mannequins.mannequin(mannequins.SHORT_WIDE))
    walk = clips.walk(mannequins.AVERAGE, scene.render.fps, cycles=2)
    order = [walker.skeleton.index(name) for name in armatures.read_skeleton(source).names]
    walk = type(walk)(walk.positions[:, order], walk.rotations[:, order], walk.fps)
    keys.write_action(source, walk, 1.0 + np.arange(len(walk)), "Walk")

    scene.rigspace.source, scene.rigspace.target = source, target
    assert bpy.ops.rigspace.retarget() == {"FINISHED"}

    names, path = mannequins.bone_names(mannequins.SHORT_WIDE), []
    for frame in range(1, len(walk) + 1):
        scene.frame_set(frame)
        path.append([tuple(target.pose.bones[names[role]].head) for role in ("hips", "foot.L")])
    hips, ankle = np.array(path).swapaxes(0, 1)
    travel, step_height = hips[0, 1] - hips[-1, 1], np.ptp(ankle[:, 2])
    assert travel > 1, f"the target walked {travel:.2f} m"
    assert step_height > 0.05, f"the target lifted its ankle {step_height:.2f} m"
    print(f"Blender {bpy.app.version_string}, numpy {np.__version__}: the target walked {travel:.2f} m.")


if __name__ == "__main__":
    status = 0
    try:
        install(sys.argv[1])
        retarget_a_walk()
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # bpy can crash or hang at a normal exit
