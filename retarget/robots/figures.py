"""The figures of a robot's report. Lengths are the robot's own."""

from math import inf

from ..quality.report import FigureKind

ROBOT_FIGURES = {
    "foot_slide": FigureKind("Foot slide", "cm/s", 1.5, 15.0),
    "foot_swivel": FigureKind("Foot swivel", "deg/s", 45.0, 360.0),
    "foot_gap": FigureKind("Foot gap", "cm", 0.5, 2.0),
    "foot_tilt": FigureKind("Foot tilt", "deg", 5.0, 15.0),
    "under_floor": FigureKind("Under the floor", "cm", 0.1, 0.5),
    "self_collision": FigureKind("Self-collision", "cm", 0.1, 0.7),
    "off_balance": FigureKind("Off balance", "cm", 1.0, 4.0),
    "off_floor": FigureKind("Held off the floor", "cm", 3.0, 8.0),
    "pose_error": FigureKind("Pose error", "deg", 12.0, 30.0),
    "at_speed_limit": FigureKind("At a speed limit", "%", 2.0, inf),  # on one frame it is 0 or 100
}
