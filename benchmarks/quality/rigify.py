"""How closely Blender's playback of a Rigify target follows the retargeted motion, in IK and in FK.

python benchmarks/quality/rigify.py

It needs `../shared` beside an installed RigSpace. The exit status is 1 if a hand or foot is ever 5 mm off.
"""

import sys
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np

from rigspace.cli import console
from rigspace.retarget import retarget
from rigspace.scene.control_rigs import key_target
from rigspace.scene.files import opening
from rigspace.scene.read.characters import read_character
from rigspace.scene.read.skins import attached_meshes

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared/data"
CLIPS = {
    "Cartwheel": ("motions/accad_cartwheel.bvh", None),
    "Walk": ("motions/cmu_02_01_walk.bvh", None),
    "Clap": ("characters/quaternius_man_ikfeet.fbx", "Man_Clapping"),
}
STATES = {"IK": {"IK_FK": 0, "pole_vector": 0}, "IK, pole": {"IK_FK": 0, "pole_vector": 1}, "FK": {"IK_FK": 1}}
ALLOWED = 5  # millimetres

sys.path.remove(str(ROOT / "benchmarks"))  # this file would hide the Rigify add-on
sys.path.append(str(ROOT / "tests"))
from support.rigs.control_rigs import ENDS, MIDDLES, generate_rigify, opened, set_switches, shown  # noqa: E402


def measure(clip, path):
    """The seconds that keying takes, and by state the worst millimetres at hands and feet, and at elbows and knees."""
    rig = opened(path)
    character = read_character(bpy.context, rig)
    result = retarget(clip.character, clip.motion, character)
    start = time.perf_counter()
    key_target(rig, character, result, clip.frames, clip.name)
    seconds = time.perf_counter() - start

    bpy.data.batch_remove(attached_meshes(rig))
    wanted = result.motion.positions[:, [character.skeleton.index(name) for name in ENDS + MIDDLES]]
    worst = []
    for state in STATES.values():
        set_switches(rig, **state)
        gaps = 1000 * np.linalg.norm(shown(rig, clip.frames, ENDS + MIDDLES)[0] - wanted, axis=-1)
        worst.append((gaps[:, : len(ENDS)].max(), gaps[:, len(ENDS) :].max()))
    return seconds, np.array(worst)


def main() -> None:
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    with tempfile.TemporaryDirectory() as folder, console.silenced():
        rigs = {
            "Human": generate_rigify(Path(folder, "human.blend")),
            "Basic Human": generate_rigify(Path(folder, "basic.blend"), "basic_human"),
            "MakeHuman": DATA / "characters/mh_longarm_rigify_controlrig.blend",
        }
        clips = {name: opening.open_clip(DATA / path, action) for name, (path, action) in CLIPS.items()}
        rows = {(clip, rig): measure(clips[clip], path) for clip in clips for rig, path in rigs.items()}
    print(f"Blender {bpy.app.version_string}. Worst millimetres: hands and feet (elbows and knees).\n")
    print(f"| Clip | Frames | Rig | {' | '.join(STATES)} | Seconds to key |\n" + "|---" * (4 + len(STATES)) + "|")
    for (clip, rig), (seconds, worst) in rows.items():
        figures = " | ".join(f"{ends:.2f} ({middles:.1f})" for ends, middles in worst)
        print(f"| {clip} | {len(clips[clip].frames)} | {rig} | {figures} | {seconds:.2f} |")
    console.leave(int(any(worst[:, 0].max() > ALLOWED for _, worst in rows.values())))


if __name__ == "__main__":
    main()
