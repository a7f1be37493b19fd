"""Time and memory against the length of the clip, and time against the size of the mesh.

python benchmarks/scaling.py

Each figure comes from a process of its own. It needs `../shared` beside an installed RigSpace, and a Unix.
"""

import pickle
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from rigspace.character import Motion
from rigspace.cli import console
from rigspace.retarget import retarget

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SOURCE, TARGET = DATA / "motions/cmu_02_05_punch.bvh", DATA / "characters/mh_obese_unreal.glb"
CASES = [("core", 1_000), ("core", 10_000), ("core", 100_000), ("operator", 1_000), ("operator", 10_000)]
DENSE = 300_000  # vertices


def of_length(motion: Motion, count: int) -> Motion:
    """The clip, less its T pose, played forwards and backwards in turn."""
    last = len(motion) - 2
    frames = 1 + np.abs((np.arange(count) + last) % (2 * last) - last)
    return Motion(motion.positions[frames], motion.rotations[frames], motion.fps)


def read_inputs(path: Path) -> None:
    import bpy

    from rigspace.scene.files import opening
    from rigspace.scene.read.characters import read_character

    clip = opening.open_clip(SOURCE)
    path.write_bytes(
        pickle.dumps((clip.character, clip.motion, read_character(bpy.context, opening.open_character(TARGET))))
    )


def through_core(path: Path, count: int) -> float:
    source, motion, target = pickle.loads(path.read_bytes())
    motion = of_length(motion, count)
    start = time.perf_counter()
    retarget(source, motion, target)
    return time.perf_counter() - start


def through_operator(path: Path, count: int, vertices: int = 0) -> float:
    import bpy

    import rigspace
    from rigspace.demo.objects import add_character
    from rigspace.scene.files import opening
    from rigspace.scene.read import skins, timing
    from rigspace.scene.write import keys

    source, motion, _ = pickle.loads(path.read_bytes())
    target, actor = opening.open_character(TARGET), add_character(source)
    order = [source.skeleton.index(bone.name) for bone in actor.data.bones]
    motion = of_length(motion, count)
    timing.set_scene_fps(bpy.context.scene, motion.fps)
    motion = replace(motion, positions=motion.positions[:, order], rotations=motion.rotations[:, order])
    keys.write_action(actor, motion, 1.0 + np.arange(count), "Punch")
    mesh = max(skins.attached_meshes(target), key=lambda each: len(each.data.vertices))
    while len(mesh.data.vertices) < vertices:
        with bpy.context.temp_override(object=mesh):
            finer = mesh.modifiers.new("Finer", "SUBSURF")
            finer.levels = 1
            bpy.ops.object.modifier_apply(modifier=finer.name)
    rigspace.register()
    bpy.context.scene.rigspace.source, bpy.context.scene.rigspace.target = actor, target
    bpy.context.view_layer.update()
    start = time.perf_counter()
    bpy.ops.rigspace.retarget()
    path.with_suffix(".txt").write_text(f"{sum(len(each.data.vertices) for each in skins.attached_meshes(target)):,}")
    return time.perf_counter() - start


def measure(path: Path, way: str, *sizes: int) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB."""
    words = [sys.executable, __file__, str(path), way, *map(str, sizes)]
    seconds, memory = subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()
    return float(seconds), float(memory)


def main() -> None:
    if sys.argv[1:]:
        path, way, *sizes = sys.argv[1:]
        with console.silenced():
            job = {"read": read_inputs, "core": through_core, "operator": through_operator}[way]
            seconds = job(Path(path), *map(int, sizes))
        print(
            seconds or 0,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        )
        console.leave(0)
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inputs.pickle")
        measure(path, "read")
        print("| Through | Frames | Seconds | Frames a second | Peak memory, GB |\n|---|---|---|---|---|")
        for way, count in CASES:
            seconds, memory = measure(path, way, count)
            print(f"| {way} | {count:,} | {seconds:.2f} | {count / seconds:,.0f} | {memory:.2f} |", flush=True)
        print("\n| Target's vertices | Seconds for 1,000 frames |\n|---|---|")
        for vertices in (0, DENSE):
            seconds, _ = measure(path, "operator", 1_000, vertices)
            print(f"| {path.with_suffix('.txt').read_text()} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
