"""Whether the quality report flags the pairs of a batch that the judge does not call clean, and few others.

python ../shared/judge/library.py FOLDER > judged.txt
python benchmarks/quality/report_agreement.py FOLDER judged.txt
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from rigspace.retarget.quality.report import FIGURES

SHORTEST = 0.1 + 8 / 30  # seconds: the judge skips shorter clips
# The report's figure for each of the judge's.
COUNTERPARTS = {
    "slide": "slide",
    "foot_gap": "unreached",
    "hand_gap": "unreached",
    "sink": "floor_depth",
    "inside": "buried",
    "pop": "jolt",
    "stray": "limb_angle",
    "gaze": "gaze",
}


def unclean_pairs(printed: str) -> dict[str, dict[str, float]]:
    """By file, the judge's figures that are over its limits."""
    unclean = {}
    for line in printed.splitlines():
        if line.startswith("@ ") and ".npz" in line:
            name, figures = line[2:].split(".npz", 1)
            words = figures.replace(",", "").split()
            unclean[f"{name}.npz"] = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    return unclean


def shown(figures: dict[str, dict[str, float]], name: str) -> str:
    return f"{name} {figures[name]['mean']:.1f}, worst {figures[name]['worst']:.1f}" if name in figures else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of `rigspace batch --format npz`")
    parser.add_argument("judged", type=Path, help="what the judge printed for it")
    arguments = parser.parse_args()
    unclean = unclean_pairs(arguments.judged.read_text(encoding="utf-8"))
    tally: Counter[tuple[bool, bool]] = Counter()
    for pair in json.loads((arguments.folder / "index.json").read_bytes())["pairs"]:
        if pair["status"] != "done" or pair["frames"] / pair["fps"] < SHORTEST:
            continue
        faults, figures = unclean.get(pair["file"], {}), pair["figures"]
        tally[bool(faults), pair["flagged"]] += 1
        if faults and not pair["flagged"]:
            causes = [f"{name} {value} ({shown(figures, COUNTERPARTS[name])})" for name, value in faults.items()]
            print(f"Missed: {pair['file']}: {'; '.join(causes)}")
        elif pair["flagged"] and not faults:
            causes = [
                shown(figures, name)
                for name, each in figures.items()
                if each["mean"] > FIGURES[name].mean_limit or each["worst"] > FIGURES[name].worst_limit
            ]
            print(f"Flagged, though clean: {pair['file']}: {'; '.join(causes)}")
    hits, misses, others = tally[True, True], tally[True, False], tally[False, True]
    print(
        f"Flagged {hits} of {hits + misses} unclean pairs, and {others} of {others + tally[False, False]} clean ones."
    )
    print(f"Recall {hits / max(hits + misses, 1):.0%}, precision {hits / max(hits + others, 1):.0%}.")


if __name__ == "__main__":
    main()
