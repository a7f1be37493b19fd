"""`rigspace batch` on every clip of ../shared/data and the five mh_*.glb bodies, with one worker and with two.

python benchmarks/batch.py [--sources PATTERN ...] [--targets PATTERN ...] [--format KIND] [--jobs N ...]

Patterns are below ../shared/data. Each time is that of the whole command, from an empty folder.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COMMAND = [sys.executable, "-P", "-c", "from rigspace.cli.main import main; main()", "batch"]


def timed(words: list[str], output: Path) -> tuple[float, list[dict]]:
    start = time.perf_counter()
    done = subprocess.run([*COMMAND, *words, "-o", str(output)], stdout=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if not done.stdout:  # only a batch that gets to its end prints a summary
        sys.exit(f"The batch stopped early, with status {done.returncode}.")
    return seconds, json.loads((output / "index.json").read_text(encoding="utf-8"))["pairs"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sources", nargs="+", default=["motions"])
    parser.add_argument("--targets", nargs="+", default=["characters/mh_*.glb"])
    parser.add_argument("--format", default="npz")
    parser.add_argument("--jobs", nargs="+", type=int, default=[1, 2])
    arguments = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("Skipped: this needs ../shared/data, which is not part of the repository.")
    sources, targets = ([str(DATA / each) for each in side] for side in (arguments.sources, arguments.targets))
    words = ["--sources", *sources, "--targets", *targets, "--format", arguments.format]

    columns = ["Workers", "Pairs", "Failed", "Flagged", "Frames", "MB", "Seconds", "Frames a second", "Speed-up"]
    rows, times, hashes = [[*columns, "Seconds, with nothing to do"], ["---"] * (len(columns) + 1)], [], set()
    for jobs in arguments.jobs:
        with tempfile.TemporaryDirectory() as folder:
            seconds, pairs = timed([*words, "--jobs", str(jobs)], Path(folder))
            again, _ = timed([*words, "--jobs", str(jobs)], Path(folder))
            size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6
        done = [pair for pair in pairs if pair["status"] == "done"]
        frames, flagged = sum(pair["frames"] for pair in done), sum(pair["flagged"] for pair in done)
        times.append(seconds)
        hashes.add(tuple(pair["sha256"] for pair in done))
        counts = [f"{each:,.0f}" for each in (jobs, len(done), len(pairs) - len(done), flagged, frames, size)]
        rows.append(
            [*counts, f"{seconds:.1f}", f"{frames / seconds:,.0f}", f"{times[0] / seconds:.2f}", f"{again:.1f}"]
        )
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    if len(times) > 1 and arguments.format == "npz":
        print(f"\nThe runs' files {'are the same to the byte' if len(hashes) == 1 else 'differ'}.")


if __name__ == "__main__":
    main()
