"""The time of `bpy.ops.rigspace.retarget()` beside constraints and `nla.bake`, in one run.

python benchmarks/speed.py

It needs `../shared` beside an installed RigSpace.
"""

import sys
import time
from pathlib import Path

import bpy
import numpy as np

import rigspace
from rigspace.cli import console

SHARED = Path(__file__).resolve().parents[2] / "shared"
SOURCE, TARGET = SHARED / "data/motions/cmu_02_05_punch.bvh", SHARED / "data/characters/mh_obese_unreal.glb"
REPEATS = 7


def main() -> None:
    if not SHARED.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    sys.path.insert(0, str(SHARED / "judge"))
    import baseline
    import take

    def seconds(body: bool | None, again: bool) -> float:
        """Loading the files anew makes the add-on forget its last fit."""
        source, target = take.load(SOURCE), take.add(TARGET)
        settings = bpy.context.scene.rigspace
        settings.source, settings.target, settings.body = source, target, bool(body)
        if again:
            bpy.ops.rigspace.retarget()
        start = time.perf_counter()
        if body is None:
            baseline.retarget(source, take.find_roles(source), target, take.find_roles(target))
        else:
            bpy.ops.rigspace.retarget()
        return time.perf_counter() - start

    rigspace.register()
    with console.silenced():
        methods = {
            "Constraints and bake": (None, False),
            "RigSpace": (True, False),
            "RigSpace, a second time": (True, True),
            "RigSpace, Body off": (False, False),
        }
        # They take turns, so that a machine that slows down for a while slows them all.
        rounds = [[seconds(*method) for method in methods.values()] for _ in range(REPEATS)]
    times = dict(zip(methods, np.median(rounds, 0), strict=True))
    print("| Method | Seconds | Times the speed of baking |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.2f} | {times['Constraints and bake'] / taken:.1f} |")
    console.leave(0)


if __name__ == "__main__":
    main()
