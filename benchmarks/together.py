"""The processor time of a pair that is retargeted together, beside that of its two retargets. Both with their reports.

It also gives the worst of some figures of those reports.

python benchmarks/together.py

It needs `../shared` beside an installed RigSpace.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from rigspace.formats.clips import load_character, load_clip
from rigspace.retarget import Result, retarget
from rigspace.retarget.world.partners import retarget_together

DATA = Path(__file__).resolve().parents[2] / "shared/data"
CASES = (
    ("cmu_salsa_05", ("mh_tallthin_makehuman", "mh_average_mixamonames")),
    ("cmu_salsa_10", ("mh_obese_unreal", "quaternius_female_unreal")),
    ("cmu_salsa_05", ("mh_tallthin_makehuman", "mh_child_cmunames")),
    ("cmu_salsa_05", ("mh_child_cmunames", "mh_tallthin_makehuman")),
    ("cmu_salsa_10", ("mh_child_cmunames", "mh_tallthin_makehuman")),
)
REPEATS = 3
FIGURES = ("missed_partner", "in_partner", "jolt")


def least_seconds(work: Callable[[], list[Result]]) -> float:
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        for result in work():
            result.report()
        seconds.append(time.process_time() - start)
    return min(seconds)


def main() -> None:
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared, which is not part of the repository.")
    print("| Take | Couple | Alone | Together | Ratio | Missed partner | In a partner | Jolt |\n" + "|---" * 8 + "|")
    for dance, couple in CASES:
        clips = [load_clip(DATA / f"pairs/{dance}_{who}.bvh") for who in "ab"]
        targets = [load_character(DATA / f"characters/{name}.glb") for name in couple]
        pairs = [(clip.character, clip.motion, target) for clip, target in zip(clips, targets, strict=True)]
        alone = least_seconds(lambda pairs=pairs: [retarget(*pair) for pair in pairs])  # type: ignore[misc]
        together = least_seconds(lambda pairs=pairs: retarget_together(pairs))  # type: ignore[misc]
        reports = [result.report() for result in retarget_together(pairs)]
        worst = " | ".join(f"{max(report[name].worst for report in reports):.1f}" for name in FIGURES)
        print(
            f"| {dance} | {', '.join(couple)} | {alone:.2f} s | {together:.2f} s | {together / alone:.2f} | {worst} |"
        )


if __name__ == "__main__":
    main()
