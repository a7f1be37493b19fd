"""The job that solves one pair, on this machine or on a cluster. It needs no Blender."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...character import Character, limits
from ...retarget import Options
from ...retarget.bones_mode import retarget_bones
from ...retarget.mappers.files import mappers_from
from ...retarget.pairing import Fits
from ...retarget.pipeline import retarget_steps
from ...retarget.report import KINDS, Report
from ...retarget.steps import finish
from . import npz
from .parcels import pack, unpack
from .sketch import sketch

MOST_BYTES = 200_000_000  # of the parcels of the targets that a worker keeps fitted


class Memory:
    """What a worker keeps from one pair to the next. No result may depend on it."""

    def __init__(self) -> None:
        self.fits: Fits = {}
        self._targets: dict[str, tuple[Character, int]] = {}
        self._clip: tuple[str, Any, Character] | None = None

    def clip(self, fields: Path, source: Path) -> tuple[dict[str, Any], Character]:
        """Each clip gets a new copy of its character: a source's fit takes in the clip that it was made with."""
        if not self._clip or self._clip[0] != fields.name:
            self._clip = fields.name, unpack(fields), unpack(source)
        return self._clip[1:]

    def target(self, parcel: Path) -> Character:
        if parcel.name not in self._targets:
            size = parcel.stat().st_size
            # Targets come round in turn, so the latest is the one that is needed last.
            while self._targets and size + sum(each for _, each in self._targets.values()) > MOST_BYTES:
                self._targets.popitem()
            self._targets[parcel.name] = unpack(parcel), size
        kept = {character for character, _ in self._targets.values()} | {self._clip and self._clip[2]}
        self.fits = {character: fit for character, fit in self.fits.items() if character in kept}
        return self._targets[parcel.name][0]


_memory = Memory()


def solve(
    fields: Path,
    source: Path,
    target: Path,
    output: Path,
    options: dict[str, Any],
    mode: str = "rig",
    mappers: tuple[list[Any], str] | None = None,
    companions: dict[str, str] | None = None,
) -> tuple[dict[str, Any], bytes]:
    """Writes an `.npz` that names its `companions`, or without them a parcel. Returns its facts and its picture.

    `mappers` are the records of a bone map, and its name.
    """
    clip, performer = _memory.clip(fields, source)
    character, motion, frames = _memory.target(target), clip["motion"], clip["frames"]
    limits.check_frames(performer.name, len(motion), len(character.skeleton))
    listed = mappers_from(*mappers, performer, character) if mappers else None
    if mode == "bones":
        result = retarget_bones(performer, motion, character, Options(**options), listed)
    else:
        result = finish(retarget_steps(performer, motion, character, Options(**options), _memory.fits, listed))
    if companions:
        npz.write_pair(output, character, result, frames, companions)
    else:
        pack(result, output)

    report = result.report(frames)
    scores = _scores(report)
    worst = max(scores, key=lambda name: scores[name])
    facts = {
        "frames": len(motion),
        "fps": float(motion.fps),
        "score": round(scores[worst], 4),
        "worst_figure": worst,
        "flagged": any(measure.flagged for measure in report.values()),
        "figures": {
            name: {"mean": round(each.mean, 4), "worst": round(each.worst, 4), "worst_frame": round(each.worst_frame)}
            for name, each in report.items()
        },
        "warnings": [*clip["warnings"], *result.warnings],
    }
    picture = sketch(performer, motion, character, result, int(np.abs(frames - report[worst].worst_frame).argmin()))
    return facts | (companions or {}), zlib.compress(picture.encode())


def _scores(report: Report) -> dict[str, float]:
    """Each figure as a share of the limit that it comes nearest to: over 1, it is flagged."""
    return {name: max(each.mean / KINDS[name][2], each.worst / KINDS[name][3]) for name, each in report.items()}
