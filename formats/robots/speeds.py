"""How fast each hinge may turn. A URDF states that, and an MJCF cannot."""

from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ...character import RetargetError
from ...geometry.vectors import Floats
from .documents import URDF_TAG, RobotDocument, parse_xml

# Radians a second. Enough for a walk or a jog, and on the slow side: a motion that is too fast cannot be played at all.
ASSUMED_SPEED = 12.0
NO_REAL_SPEED = 100.0


def speeds_in(path: Path) -> dict[str, float]:
    """By joint, from a URDF."""
    return _stated(parse_xml(path))


def hinge_speeds(document: RobotDocument, names: Sequence[str], given: Sequence[tuple[str, float]]) -> Floats:
    """NaN where nothing says. The user's patterns go before the model's word, and a later one before an earlier."""
    stated = _stated(document.root)
    if beside := document.urdf_beside:
        with suppress(RetargetError):  # the warning on assumed speeds follows
            stated = speeds_in(beside)
    speeds, used = np.array([stated.get(name, np.nan) for name in names]), False
    for pattern, speed in given:
        fits = [name == pattern or fnmatchcase(name.lower(), pattern.lower()) for name in names]
        speeds[fits], used = speed, used or any(fits)
    if given and not used:
        raise RetargetError(
            f"'{document.path.name}' has no joint like '{given[0][0]}' to give a speed: check the name."
        )
    return speeds


def _stated(root: Element) -> dict[str, float]:
    """Exporters write 0 for a speed that nobody has filled in, and models for simulators one that is never reached."""
    speeds = {}
    for joint in root.findall("joint") if root.tag == URDF_TAG else ():
        for limit in joint.findall("limit"):
            with suppress(ValueError):
                if 0 < (speed := float(limit.get("velocity", 0))) < NO_REAL_SPEED:
                    speeds[joint.get("name", "")] = speed
    return speeds
