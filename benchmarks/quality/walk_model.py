"""How well the model of walks predicts the curves of rigs that it has not seen, beside its two baselines.

python benchmarks/quality/walk_model.py

It needs `../shared` beside an installed RigSpace. Rigs are split 80/20, and all the walks of a rig stay on one side.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from rigspace.batch.jobs.commands.walk import read_examples
from rigspace.cli.console import leave, silenced
from rigspace.gait.learning.training import curve_error, fit_examples

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(sys.argv[1]) if sys.argv[1:] else ROOT.parent / "shared/data"
SPLITS, HELD_OUT = 20, 0.2


def errors(rigs: list[list], seed: int) -> dict[str, np.ndarray]:
    order, count = np.random.default_rng(seed).permutation(len(rigs)), round(HELD_OUT * len(rigs))
    unseen, seen = ([walk for rig in part for walk in rigs[rig]] for part in (order[:count], order[count:]))
    clustered = fit_examples(seen)
    means = replace(clustered, slopes=0 * clustered.slopes)
    models = {
        "No motion": replace(means, means=0 * means.means),
        "One regression": fit_examples(seen, clusters=1),
        "Cluster means": means,
        "Regression by cluster": clustered,
    }
    return {name: curve_error(model, unseen) for name, model in models.items()}


def main() -> None:
    sys.path.insert(0, str(ROOT / "tools"))
    from fit_walks import walk_files

    with silenced():
        examples, _ = read_examples(walk_files(DATA))
    rigs = [[each for (path, _), each in examples.items() if path == file] for file in walk_files(DATA)]
    splits = [errors(rigs, seed) for seed in range(SPLITS)]
    print(f"{len(examples)} walks on {len(rigs)} rigs. Mean squared errors over {SPLITS} seeded splits:\n")
    print("| Method | Translation (leg lengths²) | Rotation (radians²) | All curves | Best in splits |")
    print("|---|---|---|---|---|")
    for name in splits[0]:
        moves, turns = np.mean([split[name] for split in splits], 0)
        wins = sum(min(split, key=lambda method: split[method].mean()) == name for split in splits)
        print(f"| {name} | {moves:.4f} | {turns:.4f} | {(moves + turns) / 2:.4f} | {wins} |")


if __name__ == "__main__":
    main()
    leave(0)
