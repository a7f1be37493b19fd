"""The arguments of `rigspace batch`."""

import argparse
import os
from pathlib import Path

FORMATS = ("glb", "fbx", "bvh", "blend", "npz")
TIMEOUT = 1200.0  # seconds


def add_batch(verbs: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    batch = verbs.add_parser("batch", help="put every clip on every character", allow_abbrev=False)
    for name, what in (("sources", "clips"), ("targets", "characters")):
        about = f"the {what}: folders, files or patterns"
        batch.add_argument(f"--{name}", nargs="+", action="extend", required=True, metavar="PATH", help=about)
    batch.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder to write")
    batch.add_argument("--format", type=str.lower, choices=FORMATS, default="glb", help="of the results (glb)")
    batch.add_argument("--action", default="", metavar="PATTERN", help="of a file's several actions, only these")
    batch.add_argument("--jobs", type=_count, default=_cores(), metavar="N", help="workers here (one for each core)")
    batch.add_argument("--scheduler", metavar="ADDRESS", help="solve on this Dask cluster")
    about = f"for one file to be read or written, or one pair solved ({TIMEOUT:g})"
    batch.add_argument("--timeout", type=_seconds, default=TIMEOUT, metavar="SECONDS", help=about)
    batch.add_argument("--force", action="store_true", help="also make the pairs that are up to date")
    batch.set_defaults(command=_batch)
    return batch


def _batch(arguments: argparse.Namespace) -> int:
    from .command import run_batch

    return run_batch(arguments)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(word)


def _seconds(word: str) -> float:
    if not word.replace(".", "", 1).isdecimal() or not float(word):
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(word)
