"""Two-bone IK. A limb's `bend` is in radians: 0 is straight and pi is folded."""

import numpy as np

from .vectors import TINY, Floats, cross, length, perpendicular, unit


def span_of_bend(upper: float | Floats, lower: float | Floats, bend: Floats) -> Floats:
    """The distance from a limb's root to its end, for bones of these lengths."""
    return np.sqrt(np.maximum(upper**2 + lower**2 + 2 * upper * lower * np.cos(bend), TINY))


def bend_of_span(upper: float | Floats, lower: float | Floats, span: Floats) -> Floats:
    """The bend that spans `span`, or comes nearest to it."""
    return np.arccos(np.clip((span**2 - upper**2 - lower**2) / (2 * upper * lower), -1, 1))


def solve(
    root: Floats, goal: Floats, pole: Floats, upper: float | Floats, lower: float | Floats
) -> tuple[Floats, Floats, Floats]:
    """The middle joint, the end and the unit hinge axis of limbs from (..., 3) `root` to `goal`.

    The middle joint lies towards the point `pole`. A goal out of reach is pointed at. Bending turns the lower bone
    the positive way about the hinge.
    """
    aim = unit(goal - root)
    outward = perpendicular(aim, pole - root)
    bend = bend_of_span(upper, lower, length(goal - root))
    lean = np.arctan2(lower * np.sin(bend), upper + lower * np.cos(bend))
    middle = root + (upper * np.cos(lean))[..., None] * aim + (upper * np.sin(lean))[..., None] * outward
    end = root + span_of_bend(upper, lower, bend)[..., None] * aim
    return middle, end, cross(outward, aim)
