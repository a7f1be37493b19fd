"""Everything that is fitted to a robot once, for all its clips."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...character.role_names import BoneMap
from ...geometry.vectors import Floats, length
from ...rig_template.parts import ELBOWS, FEET, HANDS, KNEES, Part
from .anatomy.body import ROBOT_ROLES, RobotAnatomy, find_robot_anatomy
from .model import Robot
from .shapes.collisions import CollisionPairs, find_collision_pairs
from .shapes.hulls import Outlines, fit_shapes
from .stand_in import RobotStandIn, make_stand_in

AROUND_A_JOINT = 0.4  # of the lower segment's length: the part of it that a robot kneels or leans on


@dataclass(frozen=True, eq=False)
class Bearer:
    """A part of the robot that can stand on the floor."""

    part: Part
    segment: int
    link: int
    points: Floats  # (V, 3)


@dataclass(frozen=True, eq=False)
class FittedRobot:
    anatomy: RobotAnatomy
    outlines: Outlines
    collisions: CollisionPairs
    stand_in: RobotStandIn
    bearers: tuple[Bearer, ...]  # the left foot and the right come first

    @property
    def robot(self) -> Robot:
        return self.anatomy.robot

    @cached_property
    def bearing_points(self) -> Floats:
        """(C, 3, V) those of the bearers, repeated to one number."""
        count = max(len(each.points) for each in self.bearers)
        return np.array([np.resize(each.points, (count, 3)).T for each in self.bearers], np.float32)

    @cached_property
    def moments(self) -> Floats:
        """(H + 1, 4) each link's centre of mass, with a 1 after it, times its share of the whole mass."""
        bodies, moments = self.robot.bodies, np.zeros((len(self.robot.hinges) + 1, 4))
        shares = bodies.masses / bodies.masses.sum()
        np.add.at(moments, bodies.links, np.column_stack([bodies.centres * shares[:, None], shares]))
        return moments


def fit_robot(robot: Robot, bone_map: BoneMap | None = None) -> FittedRobot:
    """Raises `RetargetError` if it is no humanoid."""
    anatomy = find_robot_anatomy(robot, bone_map)
    hulls, outlines = fit_shapes(anatomy)
    collisions, stand_in = find_collision_pairs(anatomy, hulls), make_stand_in(anatomy, hulls, outlines)
    return FittedRobot(anatomy, outlines, collisions, stand_in, _bearers(anatomy, outlines))


def _bearers(anatomy: RobotAnatomy, outlines: Outlines) -> tuple[Bearer, ...]:
    bearers = []

    def add(part: Part, number: int, near: Floats | None = None, reach: float = np.inf) -> None:
        link = anatomy.segments[ROBOT_ROLES[number]].link
        points = outlines.of(link)
        if len(points := points if near is None else points[length(points - near) < reach]):
            bearers.append(Bearer(part, number, link, points))

    for i, (limb, part) in enumerate(zip(anatomy.limbs, FEET + HANDS, strict=True)):
        add(part, 5 + 3 * i, limb.end.pivot, np.inf if limb.end_hinges else limb.lengths[1] * 0.7)
    for i, (limb, part) in enumerate(zip(anatomy.limbs, KNEES + ELBOWS, strict=True)):
        add(part, 4 + 3 * i, limb.lower.pivot, AROUND_A_JOINT * limb.lengths[1])
    for number, part in enumerate((Part.SEAT, Part.BACK, Part.HEAD)):
        add(part, number)
    return tuple(bearers)
