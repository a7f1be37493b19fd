"""The speed and the slide of generated walks, on the skinned mesh as Blender plays the file that the command wrote.

python benchmarks/quality/walks.py [CHARACTER...]

It needs `../shared` beside an installed RigSpace, unless files are named. It shares no code with the generator.
"""

import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import bpy
import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from rigspace.cli.console import leave, silenced

DATA = Path(__file__).resolve().parents[3] / "shared/data"
SPEEDS = {
    "characters/mh_average_mixamonames.glb": 1.3,
    "characters/mh_obese_unreal.glb": 1.0,
    "characters/kaykit_barbarian_chibi.glb": 0.8,
    "creatures/fox.glb": 1.0,
    "creatures/spider.glb": 0.6,
    "creatures/kaiju.glb": 1.0,
    "creatures/bird.glb": 0.6,
}
SECONDS, FPS = 3, 30
TOUCHING = 0.005  # metres over the floor, on two frames running
ONE_FOOT = 0.15  # metres between touching vertices


def played(path: Path) -> tuple[np.ndarray, float]:
    """(F, V, 3) vertices, and the height of the floor that the character rests on."""
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = FPS
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True, guess_original_bind_pose=False)
    scene = bpy.context.scene
    meshes = [thing for thing in scene.objects if thing.type == "MESH" and thing.parent]

    def vertices(frame: int) -> np.ndarray:
        scene.frame_set(frame)
        found = []
        for thing in (mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()) for mesh in meshes):
            points, world = np.empty(3 * len(thing.data.vertices), np.float32), np.array(thing.matrix_world)
            thing.data.vertices.foreach_get("co", points)
            found.append(points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
        return np.vstack(found)

    frames = np.array([vertices(frame) for frame in range(SECONDS * FPS + 1)])
    for armature in bpy.data.armatures:
        armature.pose_position = "REST"
    return frames, float(vertices(0)[:, 2].min())


def figures(skin: np.ndarray, floor: float, asked: float) -> str:
    travel = (skin[-1] - skin[0]).mean(0)
    slides = []
    for before, after in pairwise(skin):
        touching = np.maximum(before[:, 2], after[:, 2]) < floor + TOUCHING
        speeds = np.linalg.norm((after - before)[touching, :2], axis=1) * FPS * 100
        feet = fclusterdata(before[touching], ONE_FOOT, "distance") if len(speeds) > 1 else np.ones(len(speeds))
        slides += [speeds[feet == foot].mean() for foot in np.unique(feet)]
    seam = np.linalg.norm(skin[-1] - skin[0] - travel, axis=1).max()
    depth, hover = floor - skin[..., 2].min(), skin[..., 2].min(1).max() - floor
    speed = np.linalg.norm(travel) / SECONDS
    millimetres = " | ".join(f"{max(each, 0) * 1000:.1f}" for each in (depth, hover, seam))
    return f"{asked:g} | {speed:.3f} | {np.mean(slides):.2f} | {millimetres}"


def main() -> None:
    print("| Character | Asked (m/s) | Speed (m/s) | Slide (cm/s) | Depth (mm) | Hover (mm) | Seam (mm) |")
    print("|---|---|---|---|---|---|---|")
    cases = dict.fromkeys(map(Path, sys.argv[1:]), 1.0) or {DATA / name: speed for name, speed in SPEEDS.items()}
    for path, speed in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "walk.blend" if path.suffix == ".blend" else "walk.glb")
            command = [sys.executable, "-c", "from rigspace.cli.main import main; main()", "walk", path, "-o", output]
            subprocess.run(
                [*command, f"--speed={speed}", f"--seconds={SECONDS}"], check=True, stdout=subprocess.DEVNULL
            )
            with silenced():
                skin, floor = played(output)
        print(f"| `{path.stem}` | {figures(skin, floor, speed)} |", flush=True)


if __name__ == "__main__":
    main()
    leave(0)
