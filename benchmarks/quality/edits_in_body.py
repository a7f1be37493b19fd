"""How deep the edits leave the arms of heavy characters in their bodies, by the quality report's measure of the skin.

python benchmarks/quality/edits_in_body.py

It needs `../shared` beside an installed RigSpace.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from rigspace.character import Character, Motion
from rigspace.editing import Edit, Pin, adjust, blend, join, loop, mirror
from rigspace.formats import load_character, load_clip
from rigspace.retarget import clearing, retarget
from rigspace.retarget.pairing import FittedCharacter, fit_character
from rigspace.retarget.quality.in_body import arms_in_body
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.pose import pose_of, segment_directions
from rigspace.torso_proxy.posed import PosedBody

DATA = Path(__file__).resolve().parents[3] / "shared/data"
CHARACTERS = ("mh_obese_unreal", "bunny_fat_unreal")
CLIPS = (("cmu_02_01_walk", 344), ("cmu_07_01_walk", 317), ("cmu_09_01_run", 149), ("cmu_02_05_punch", 700))


def figures(fitted: FittedCharacter, motion: Motion) -> np.ndarray:
    """The worst depth in centimetres, the mean percentage of the arms' skin inside, and the worst jolt in degrees."""
    pose = pose_of(fitted.rig, motion)
    depths, shares = arms_in_body(fitted.arm_skin, PosedBody(fitted.body, pose))
    jolts = np.linalg.norm(np.diff(segment_directions(pose)[:, 5:], 2, axis=0), axis=-1)
    return np.array([depths.max() / fitted.rig.centimetre, 100 * shares.mean(), np.degrees(jolts.max())])


def edits_of(character: Character, leg: float) -> dict[str, tuple[list[Motion], Callable[[], Edit]]]:
    """By name, the clips that each is made of, and the edit."""
    walk, march, run, punch = (own_clip(character, *each) for each in CLIPS)

    def moved(part: str, shift: tuple[float, ...], first: int = 40, last: int | None = None) -> Pin:
        return Pin(part, leg * np.array(shift), first, last, radius=0.8, relative=True)

    carrying = adjust(character, march, [moved("hand.R", (0.3, -0.65, 0.5), 0, len(march) - 1)]).motion
    pins = {
        "reach across": [moved("hand.R", (0.35, -0.5, 0.35))],
        "hips towards a held hand": [moved("hips", (0.1, 0, 0), 35, 45), moved("hand.L", (0, 0, 0))],
    }
    return {f"Adjust: {name}": ([walk], partial(adjust, character, walk, each)) for name, each in pins.items()} | {
        "Blend: walk, march": ([walk, march], partial(blend, character, walk, march, 0.5)),
        "Blend: walk, carrying": ([walk, carrying], partial(blend, character, walk, carrying, 0.5)),
        "Join: run, walk, punch": ([run, walk, punch], partial(join, character, [run, walk, punch])),
        "Join: walk, carrying": ([walk, carrying], partial(join, character, [walk, carrying])),
        "Loop": ([punch], partial(loop, character, punch)),
        "Mirror": ([punch], partial(mirror, character, punch)),
    }


def own_clip(character: Character, name: str, count: int) -> Motion:
    clip = load_clip(DATA / f"motions/{name}.bvh")
    at_30 = Motion(clip.motion.positions[1:count:4], clip.motion.rotations[1:count:4], 30)
    return retarget(clip.character, at_30, character).motion


def main() -> None:
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    print("Each cell has the worst of the clips, the edit with its arms left as they come, and the edit.\n")
    print("| Character | Edit | Deepest, cm | Skin inside, % | Worst jolt, degrees |\n|---|---|---|---|---|")
    for name in CHARACTERS:
        character = load_character(DATA / f"characters/{name}.glb")
        fitted = fit_character(fit_rig(character))
        for label, (inputs, edit) in edits_of(character, fitted.rig.root.scale).items():
            with mock.patch.object(clearing, "NOTICED_DEPTH", np.inf):
                left = figures(fitted, edit().motion)
            rows = np.max([figures(fitted, each) for each in inputs], 0), left, figures(fitted, edit().motion)
            cells = " | ".join(", ".join(f"{value:.1f}" for value in column) for column in np.transpose(rows))
            print(f"| {name} | {label} | {cells} |")


if __name__ == "__main__":
    main()
