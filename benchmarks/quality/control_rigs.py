"""How closely rigs of other makers play a retargeted walk, and how long it takes to key them.

python benchmarks/quality/control_rigs.py

The rigs are those of the tests. The time for each frame is the difference between a short and a long walk.
"""

import sys
import time
from pathlib import Path

import bpy
import numpy as np

from rigspace.character.roles.biped import find_roles
from rigspace.cli import console
from rigspace.demo.builds import AVERAGE
from rigspace.demo.clips import walk
from rigspace.demo.mannequins import mannequin
from rigspace.retarget import retarget
from rigspace.scene.control_rigs import key_target
from rigspace.scene.read.characters import read_character

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
from support.rigs import studio_rigs
from support.rigs.control_rigs import shown

RIGS = {
    "mmd_tools": studio_rigs.mmd_rig,
    "Mixamo's add-on": studio_rigs.switchable_rig,
    "Auto-Rig Pro": studio_rigs.stretchy_rig,
    "A spine on a curve": studio_rigs.spline_rig,
    "Empties": studio_rigs.empties_rig,
}


def measure(build, cycles):
    """The frames, the seconds of CPU time, and the worst millimetres at hands and feet, and at elbows and knees."""
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = build()
    character = read_character(bpy.context, rig)
    result = retarget(mannequin(AVERAGE), walk(AVERAGE, 30, cycles=cycles), character)
    frames = 1.0 + np.arange(len(result.motion))
    start = time.process_time()
    key_target(rig, character, result, frames, "Walk")
    seconds = time.process_time() - start
    errors = np.linalg.norm(shown(rig, frames, list(character.skeleton.names))[0] - result.motion.positions, axis=-1)
    roles = find_roles(character)
    ends, middles = zip(*((limb.end, limb.lower) for limb in roles.legs + roles.arms), strict=True)
    return len(frames), seconds, 1000 * errors[:, ends].max(), 1000 * errors[:, middles].max()


def main():
    print("| Rig, built as | Hands and feet | Elbows and knees | Seconds for 31 frames | Milliseconds for each more |")
    for name, build in RIGS.items():
        with console.silenced():
            (few, short, *_), (many, long, ends, middles) = measure(build, 1), measure(build, 20)
        each = 1000 * (long - short) / (many - few)
        print(f"| {name} | {ends:.2f} | {middles:.1f} | {short:.1f} | {each:.1f} |")
    console.leave(0)


if __name__ == "__main__":
    main()
