"""A batch's jobs for a robot. Only reading it needs MuJoCo, so a cluster's workers can do without."""

from pathlib import Path
from typing import Any

from ....character import Clip, RetargetError
from ....formats.options import ReadOptions, WriteOptions
from ....retarget import Options
from ....retarget.pairing import FitCache
from ....retarget.request import Mode
from ....retarget.robots.fitting import FittedRobot
from ..read_settings import ReadSettings
from ..review import Review
from ..scratch_files import load, new_path, save
from .common import check_settings, check_trajectory_kind, open_robot, solve_on_robot, write_trajectories
from .review import review_robot

MOST_CACHED_ROBOTS = 8

_robots: dict[str, tuple[FittedRobot, FitCache]] = {}  # what a worker keeps from one pair to the next, by its file


def read_robot(path: Path, folder: Path, settings: ReadSettings, one_file: bool, has_scenery: bool) -> dict[str, Any]:
    check_settings(Mode(settings["mode"]), has_scenery)
    check_trajectory_kind("." + settings["kind"], 1, WriteOptions(**settings["writing"]))
    if one_file:
        raise RetargetError("A batch writes a file for each clip of a robot: leave out --one-file.")
    fitted = open_robot(path, ReadOptions(**settings["reading"]), settings["bone_map"])
    return {"pickle": save(fitted, new_path(folder)), "used": [], "copy": None, "warnings": [*fitted.robot.warnings]}


def solve_robot_pair(
    fields: Path, source: Path, target: Path, output: Path, options: dict[str, Any], writing: dict[str, Any]
) -> Review:
    """Returns the pair's facts and its picture."""
    clip, (fitted, fits) = Clip(character=load(source), **load(fields)), _cached(target)
    result = solve_on_robot(clip, fitted, Options(**options), WriteOptions(**writing), fits)
    for key in [key for key in fits if key is not fitted.stand_in.character]:
        del fits[key]
    write_trajectories({clip.name: result}, output)
    facts, picture = review_robot(result)
    facts |= {"frames": len(result.trajectory), "fps": float(result.trajectory.fps)}
    facts["warnings"] = [*clip.warnings, *result.warnings]
    if options["repair"]:
        facts["repairs"] = [change.as_json(result.retargeted_rows) for change in result.stand_in.repairs]
    return facts, picture


def _cached(path: Path) -> tuple[FittedRobot, FitCache]:
    if path.name not in _robots:
        if len(_robots) == MOST_CACHED_ROBOTS:
            _robots.popitem()  # targets come round in turn, so the latest is the one that is needed last
        _robots[path.name] = load(path), {}
    return _robots[path.name]
