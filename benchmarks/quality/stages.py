"""The judge's figures for copied rotations, for RigSpace, and for RigSpace less each stage, as a Markdown table.

python benchmarks/quality/stages.py

It needs `../shared` and the judge's libraries (libigl, matplotlib) beside an installed RigSpace.
"""

import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

JUDGE = Path(__file__).resolve().parents[3] / "shared" / "judge" / "judge.py"
SUITES = ("ground", "body")
FIGURES = ("slide", "foot_gap", "hand_gap", "sink", "tilt", "inside", "touch", "pose", "palm", "pop", "travel")
METHODS = {
    "Copied rotations": None,
    "RigSpace": [],
    "No anchors": ["--no-anchors"],
    "No contact solve": ["--no-contacts"],
    "Neither of those": ["--no-anchors", "--no-contacts"],
    "No body correction": ["--no-body"],
}


def means(suite: str, flags: list[str] | None) -> dict[str, str]:
    # The judge puts its words after the command, and the flags have to come after those.
    script = f"import sys; sys.argv += {flags}; from rigspace.cli.main import main; main()"
    method = ["--baseline"] if flags is None else ["--command", shlex.join([sys.executable, "-I", "-c", script])]
    output = subprocess.run([sys.executable, JUDGE, "suite", suite, *method], capture_output=True, text=True).stdout
    lines = [line.split()[1:] for line in output.splitlines() if line.startswith("@")]
    if "failed" in " ".join(lines[-1]):
        sys.exit(f"The judge could not score every case: {' '.join(lines[-1])}")
    return dict(zip(lines[0], next(line[1:] for line in lines if line[0] == "mean"), strict=True))


def main() -> None:
    if not JUDGE.is_file():
        sys.exit("Skipped: this needs the judge in ../shared, which is not part of the repository.")
    runs = [(suite, name) for suite in SUITES for name in METHODS]
    print("| Suite | Method | " + " | ".join(FIGURES) + " |\n" + "|---" * (2 + len(FIGURES)) + "|")
    with ThreadPoolExecutor(2) as pool:
        for (suite, name), row in zip(runs, pool.map(lambda run: means(run[0], METHODS[run[1]]), runs), strict=True):
            print(f"| {suite} | {name} | " + " | ".join(row[figure] for figure in FIGURES) + " |", flush=True)


if __name__ == "__main__":
    main()
