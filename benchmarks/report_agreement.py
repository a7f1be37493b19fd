"""Whether the quality report flags the clips that the judge finds bad.

python benchmarks/report_agreement.py

Each of the judge's `body` cases, and every other `ground` case, is retargeted in full, and with Clean Up alone.
It needs `../shared` and the judge's libraries (libigl, matplotlib) beside an installed RigSpace.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rigspace.cli import console
from rigspace.cli.main import run

SHARED = Path(__file__).resolve().parents[2] / "shared"
BARE = ["--no-anchors", "--no-contacts", "--no-body"]
# The report's figure for each of the judge's. A clip is bad if it is over the judge's limit for any one case.
COUNTERPARTS = {"slide": "slide", "sink": "floor_depth", "inside": "penetration", "touch": "missed_touch"}


def main() -> None:
    if not SHARED.is_dir():
        sys.exit("Skipped: this needs the judge in ../shared, which is not part of the repository.")
    sys.path.insert(0, str(SHARED / "judge"))
    import judge
    import measures

    cases, limits = (json.loads((SHARED / "judge" / name).read_text()) for name in ("cases.json", "limits.json"))
    most = limits["ground"]["worst"] | limits["body"]["worst"]
    tally: Counter[tuple[bool, bool]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        for name, source, action, target in cases["body"] + cases["ground"][::2]:
            source, target = SHARED / "data" / source, SHARED / "data" / target
            result = Path(folder, "result.fbx" if target.suffix == ".fbx" else "result.glb")
            words = ["retarget", str(source), str(target), "-o", str(result), "--report", str(report)]
            for flags in ([], BARE):
                with console.silenced():
                    run(words + flags + (["--action", action] if action else []))
                    score = measures.score(judge.recorded(source, action), judge.recorded(result))
                figures = json.loads(report.read_text())["figures"]
                bad = [figure for figure in COUNTERPARTS if score[figure] > most[figure]]
                flagged = [figure for figure in COUNTERPARTS.values() if figures[figure]["flagged"]]
                tally[bool(bad), bool(flagged)] += 1
                print(f"{name:20}{'bare' if flags else 'full':6}judge: {bad}  report: {flagged}", flush=True)
    print(f"Flagged {tally[True, True]} of {tally[True, True] + tally[True, False]} bad results", end=", ")
    print(f"and {tally[False, True]} of {tally[False, True] + tally[False, False]} good ones.")
    console.leave(0)


if __name__ == "__main__":
    main()
