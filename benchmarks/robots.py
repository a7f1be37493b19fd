"""Frames per second of processor time, for long clips on each robot of ../shared/data.

python benchmarks/robots.py [--frames N] [--clip PATH ...] [ROBOT ...]

A frame is a row of the output, at 30 a second. Each clip is played forth and back to the length that is asked for. The
time covers reading and fitting the robot, the retarget, its report and writing the .csv, on one core. The exit status
is 1 if any pair is slower than the target.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rigspace.batch.jobs.delivery import open_source
from rigspace.character import Character, Motion
from rigspace.cli.main import LARGE_BLOCK
from rigspace.editing.resampling import resampled
from rigspace.formats.robots.reading import load_robot
from rigspace.formats.robots.tables import write_robot_csv
from rigspace.retarget.robots.pipeline import retarget_robot

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CLIPS = ("cmu_01_06_climb_sit_long.bvh", "accad_crawl.bvh", "cmu_85_14_flips.fbx")
TARGET = 300  # frames a second


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("robots", nargs="*", type=Path, default=sorted(DATA.glob("robots/*/*.xml")))
    parser.add_argument("--clip", type=Path, action="append")
    parser.add_argument("--frames", type=int, default=3600)
    arguments = parser.parse_args()
    clips = arguments.clip or [DATA / "motions" / name for name in CLIPS]
    if not (arguments.robots and all(clip.is_file() for clip in clips)):
        sys.exit("Skipped: this needs ../shared/data, which is not part of the repository, or a clip and a robot.")
    bytes(LARGE_BLOCK)  # as the command does
    rates = []
    for path in clips:
        clip = resampled(open_source(path, None), 30)
        forth = np.arange(1, len(clip.motion))  # the first frame may be a T pose
        motion = clip.motion[np.resize(np.r_[forth, forth[-2:0:-1]], arguments.frames)]
        for robot in arguments.robots:
            rates.append(rate_of(clip.character, motion, robot))
            print(f"{path.name:32}{robot.name:26}{len(motion):8,} frames{rates[-1]:8,.0f} a second", flush=True)
    return int(min(rates) < TARGET)


def rate_of(source: Character, motion: Motion, robot: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        result = retarget_robot(source, motion, load_robot(robot))
        result.report()
        write_robot_csv(result, Path(folder, "result.csv"))
        return len(motion) / (time.process_time() - start)


if __name__ == "__main__":
    sys.exit(main())
