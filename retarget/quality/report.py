"""The quality report: what a result still gets wrong, and on which frames."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ...geometry import curves
from ...geometry.vectors import Floats

FORMAT_VERSION = 1
MOST_WORST_FRAMES = 5


class FigureKind(NamedTuple):
    """A figure is flagged if its mean or its worst value is over the limit."""

    label: str
    unit: str
    mean_limit: float
    worst_limit: float


FIGURES = {
    "slide": FigureKind("Slide", "cm/s", 3.0, 30.0),
    "floor_depth": FigureKind("Floor depth", "cm", 0.6, 1.2),
    "penetration": FigureKind("Penetration", "cm", 2.0, 8.0),
    "limb_overlap": FigureKind("Limb overlap", "cm", 3.0, 8.0),
    "missed_touch": FigureKind("Missed touches", "cm", 3.0, 8.0),
    "unreached": FigureKind("Unreachable goals", "cm", 1.0, 4.0),
    "buried": FigureKind("Buried arms", "%", 1.5, 15.0),
    "jolt": FigureKind("Jolts", "deg", 3.0, 5.5),
    "limb_angle": FigureKind("Limb angle", "deg", 35.0, 42.0),
    "gaze": FigureKind("Gaze", "deg", 12.0, 30.0),
    "off_mark": FigureKind("Missed marks", "cm", 1.0, 4.0),  # only in a world, or where the source sits or leans
    "missed_partner": FigureKind("Missed partner", "cm", 2.0, 8.0),
    "avoidable_miss": FigureKind("Avoidable miss", "cm", 2.0, 8.0),
    "in_partner": FigureKind("In a partner", "cm", 2.0, 8.0),
    "missed_prop": FigureKind("Missed prop", "cm", 1.0, 4.0),
    "prop_in_body": FigureKind("Prop in body", "cm", 2.0, 6.0),
}


@dataclass(frozen=True)
class Measure:
    """One figure, over the frames on which it applies. Lengths are on a character scaled to stand 180 cm tall."""

    label: str
    unit: str
    mean: float
    worst: float
    worst_frame: float
    worst_frames: tuple[float, ...]  # the peak of each stretch that is over the mean's limit, worst first
    flagged: bool

    def __str__(self) -> str:
        frames = ", ".join(f"{frame:g}" for frame in self.worst_frames)
        where = f" at frame{'s' * (len(self.worst_frames) > 1)} {frames}" if frames else ""
        return f"{self.label}: {self.mean:.1f} {self.unit}, worst {self.worst:.1f}{where}{' (check)' * self.flagged}"


Report = dict[str, Measure]


def make_report(faults: dict[str, Floats], frames: Floats, kinds: dict[str, FigureKind] = FIGURES) -> Report:
    """Sum up (F,) faults, which are NaN where they do not apply, for frames of these numbers."""
    report = {}
    for name, (label, unit, most_mean, most) in kinds.items():
        if name not in faults:
            continue
        applies = faults[name][~np.isnan(faults[name])]
        values = np.nan_to_num(faults[name])
        peaks = [run.start + int(values[run].argmax()) for run in curves.runs(values > most_mean)]
        worst_frames = tuple(
            float(frames[peak]) for peak in sorted(peaks, key=lambda at: -values[at])[:MOST_WORST_FRAMES]
        )
        mean, worst = float(applies.mean()) if len(applies) else 0.0, float(values.max())
        report[name] = Measure(
            label, unit, mean, worst, float(frames[values.argmax()]), worst_frames, mean > most_mean or worst > most
        )
    return report


class Flag(NamedTuple):
    """A stretch of frames that is worth a look."""

    figure: str  # a key of FIGURES
    first: float
    last: float
    worst_frame: float
    worst: float  # the figure's value there


def find_flags(faults: dict[str, Floats], frames: Floats) -> list[Flag]:
    """Where each flagged figure is over the limit that it is flagged for, in the order of the frames."""
    flags = []
    for name, measure in make_report(faults, frames).items():
        kind, values = FIGURES[name], np.nan_to_num(faults[name])
        limit = kind.mean_limit if measure.mean > kind.mean_limit else kind.worst_limit
        for run in curves.runs(values > limit):
            first, last, worst = frames[[run.start, run.stop - 1, run.start + values[run].argmax()]].tolist()
            flags.append(Flag(name, first, last, worst, float(values[run].max())))
    return sorted(flags, key=lambda flag: flag.worst_frame)


def report_as_json(report: Report) -> dict[str, Any]:
    figures = {name: asdict(measure) for name, measure in report.items()}
    return {"format": "rigspace-report", "version": FORMAT_VERSION, "figures": figures}


def set_report_as_json(reports: list[dict[str, Any]], warnings: list[str]) -> dict[str, Any]:
    """From each clip's JSON, and the warnings of the file that holds them."""
    return {"format": "rigspace-set-report", "version": 1, "warnings": warnings, "clips": reports}
