"""A robot as plain arrays, in metres and radians. Every place and axis is given in the world, at the zero pose.

A *link* is all that one hinge moves rigidly, and has that hinge's number. The root's link is -1, so it comes last in
any array of links. A *body* is what the model's file names: a link may have several, or none.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Bools, Floats, Ints

ROOT_LINK = -1
ROBOT_RATE = 30.0  # frames a second, which those who read a .csv take for granted


@dataclass(frozen=True, eq=False)
class RobotHinges:
    """H hinges in the model's order, which has parents before their children."""

    names: tuple[str, ...]
    parents: Ints  # (H,) the link that each is mounted on
    axes: Floats  # (H, 3)
    anchors: Floats  # (H, 3) a point on each axis
    zeros: Floats  # (H,) the angles of the zero pose
    ranges: Floats  # (H, 2), infinite where there is no limit
    speeds: Floats  # (H,) the most radians a second
    in_ball: Bools  # (H,) it is one of three that stand for a ball joint, and has no column in an output

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def moves(self) -> Bools:
        """(H + 1, H) by link, the hinges that move it."""
        moves = np.eye(len(self) + 1, len(self), dtype=bool)
        for hinge, parent in enumerate(self.parents):
            moves[hinge] |= moves[parent]
        return moves

    def between(self, link: int, other: int) -> Ints:
        """The hinges on the way from one link to another."""
        return np.flatnonzero(self.moves[link] ^ self.moves[other])


@dataclass(frozen=True, eq=False)
class Bodies:
    """B bodies. The first is the root, and parents come before their children."""

    names: tuple[str, ...]
    parents: Ints  # (B,)
    links: Ints  # (B,)
    positions: Floats  # (B, 3)
    rotations: Floats  # (B, 4)
    masses: Floats  # (B,)
    centres: Floats  # (B, 3) of mass


@dataclass(frozen=True, eq=False)
class Geom:
    body: int
    vertices: Floats  # (V, 3)
    triangles: Ints  # (T, 3)
    colour: tuple[float, ...]  # RGBA
    collides: bool  # in a simulator
    visible: bool


class Mimic(NamedTuple):
    """A hinge whose turn from its zero is a polynomial of another's."""

    follower: int
    leader: int
    coefficients: Floats  # from the constant up


class Tendon(NamedTuple):
    """A sum of angles that has a range. With none to speak of, it is a gear between them, such as a differential."""

    coefficients: Floats  # (H,)
    low: float
    high: float


class Closure(NamedTuple):
    """A closed loop: two points, on two links, that are one."""

    links: tuple[int, int]
    points: Floats  # (2, 3)


@dataclass(frozen=True, eq=False)
class Robot:
    name: str
    hinges: RobotHinges
    bodies: Bodies
    geoms: tuple[Geom, ...]
    mimics: tuple[Mimic, ...] = ()
    closures: tuple[Closure, ...] = ()
    tendons: tuple[Tendon, ...] = ()
    warnings: tuple[str, ...] = ()  # from reading it

    @cached_property
    def link_points(self) -> list[Floats]:
        """By link, the (V, 3) vertices of its geoms."""
        points = [[np.zeros((0, 3))] for _ in range(len(self.hinges) + 1)]
        for geom in self.geoms:
            points[self.bodies.links[geom.body]].append(geom.vertices)
        return list(map(np.concatenate, points))

    def link_name(self, link: int) -> str:
        """That of its first body, or else of its hinge."""
        own = np.flatnonzero(self.bodies.links == link)
        return self.bodies.names[own[0]] if len(own) else self.hinges.names[link]

    def with_mimics(self, angles: Floats) -> Floats:
        """The (F, H) angles, with each follower where its leader puts it."""
        angles, zeros = angles.copy(), self.hinges.zeros
        for follower, leader, coefficients in self.mimics:
            angles[:, follower] = zeros[follower] + np.polyval(coefficients[::-1], angles[:, leader] - zeros[leader])
        return angles


@dataclass(frozen=True, eq=False)
class Trajectory:
    """F evenly spaced frames of a robot."""

    root_positions: Floats  # (F, 3)
    root_rotations: Floats  # (F, 4) unit wxyz
    angles: Floats  # (F, H)
    fps: float

    def __len__(self) -> int:
        return len(self.angles)

    def __getitem__(self, frames: slice) -> "Trajectory":
        return Trajectory(self.root_positions[frames], self.root_rotations[frames], self.angles[frames], self.fps)
