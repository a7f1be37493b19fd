"""A robot seen as a biped: its trunk, its limbs, and which way it faces."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from ....character import RetargetError
from ....character.role_names import ARM, LEG, SIDES, BoneMap, names_in, spoken
from ....character.roles.stated import check_role
from ....geometry.vectors import Floats, Ints, X, Z, cross, length, reject, unit
from ..model import ROOT_LINK, Robot
from .branches import BranchPair, LinkTree, find_limb_pairs, no_humanoid
from .limbs import LimbHinges, RobotLimb, RobotSegment, find_joints, limb_of, way_of_range

ROBOT_ROLES = ("hips", "chest", "head", *(f"{part}.{side}" for limb in (LEG, ARM) for side in SIDES for part in limb))
ALONG_AN_AXIS = np.cos(np.radians(30))
LONG_FOOT = 0.04  # leg lengths from the ankle to the middle of a foot that surely shows which way it points
SHORTEST_LEGS = 0.15  # of the robot's extent
SOLE_THICKNESS = 0.02  # leg lengths
GivenLinks = dict[str, int | None]  # by role, from a bone map; None for a part that the robot is said to lack


@dataclass(frozen=True, eq=False)
class RobotAnatomy:
    robot: Robot
    pelvis: RobotSegment  # its pivot is between the hips
    chest: RobotSegment  # between the shoulders; on the pelvis's link, if there is no waist
    head: RobotSegment  # on the chest's link, if there is no neck
    legs: tuple[RobotLimb, RobotLimb]  # left, then right
    arms: tuple[RobotLimb, RobotLimb]

    @property
    def limbs(self) -> tuple[RobotLimb, ...]:
        return self.legs + self.arms

    @cached_property
    def segments(self) -> dict[str, RobotSegment]:
        """By role."""
        of_limbs = [segment for limb in self.limbs for segment in (limb.upper, limb.lower, limb.end)]
        return dict(zip(ROBOT_ROLES, [self.pelvis, self.chest, self.head, *of_limbs], strict=True))

    @cached_property
    def leg_length(self) -> float:
        return float(np.mean([leg.lengths.sum() for leg in self.legs]))

    @property
    def waist(self) -> Ints:
        return self.robot.hinges.between(self.pelvis.link, self.chest.link)

    @property
    def neck(self) -> Ints:
        return self.robot.hinges.between(self.chest.link, self.head.link)

    @property
    def bone_map(self) -> dict[str, str]:
        """The name of a link for each role that it has. A limb goes by the first of its links."""
        links = {role: segment.link for role, segment in self.segments.items()}
        for role, limb in zip(ROBOT_ROLES[3::3], self.limbs, strict=True):
            links[role] = limb.chain[0]
        taken = {link: role for role, link in reversed(links.items())}  # with no wrist, the forearm is the only role
        return {role: self.robot.link_name(link) for role, link in links.items() if taken[link] == role}

    def sole(self, leg: RobotLimb) -> Floats:
        """Its length, its width, and its depth under the ankle."""
        points = (LinkTree(self.robot).points(leg.end.link) - leg.end.pivot) @ leg.end.frame
        depth = -points[:, 2].min()
        width, span = np.ptp(points[points[:, 2] < SOLE_THICKNESS * self.leg_length - depth, :2], axis=0)
        return np.array([span, width, depth])

    @cached_property
    def solved(self) -> Ints:
        """The hinges that move: those of the trunk and the limbs, and those that are tied to them. The others rest."""
        hinges = self.robot.hinges
        solved = {
            int(hinge) for each in self.segments.values() for hinge in hinges.between(self.pelvis.link, each.link)
        }
        ties = [set(hinges.between(*closure.links).tolist()) for closure in self.robot.closures]
        ties += [{mimic.follower, mimic.leader} for mimic in self.robot.mimics]
        ties += [set(np.flatnonzero(tendon.coefficients).tolist()) for tendon in self.robot.tendons]
        while more := [tie for tie in ties if tie & solved and tie - solved]:
            solved = solved.union(*more)
        return np.array(sorted(solved))

    @cached_property
    def rest_angles(self) -> Floats:
        """(H,) as near the zero pose as the limits allow."""
        hinges = self.robot.hinges
        return self.robot.with_mimics(np.clip(hinges.zeros, *hinges.ranges.T)[None])[0]

    @cached_property
    def carriers(self) -> Ints:
        """(H + 1,) for each link, the nearest at or above it that moves by itself."""
        carriers = np.full(len(self.robot.hinges) + 1, ROOT_LINK)
        for hinge, parent in enumerate(self.robot.hinges.parents):
            carriers[hinge] = hinge if hinge in self.solved else carriers[parent]
        return carriers

    @cached_property
    def link_segments(self) -> Ints:
        """(H + 1,) the number of the segment that each link goes with: the nearest in the tree."""
        links, moves = [each.link for each in self.segments.values()], self.robot.hinges.moves
        numbers = (moves[:, None] ^ moves[links]).sum(-1).argmin(1)
        for number, limb in enumerate(self.limbs):
            numbers[list(limb.root_hinges[1:])] = 3 + 3 * number
        return numbers


def find_robot_anatomy(robot: Robot, bone_map: BoneMap | None = None) -> RobotAnatomy:
    """Raises `RetargetError` if it is none. The `bone_map` names bodies, or their joints, by role."""
    if not any(map(len, robot.link_points[:ROOT_LINK])):
        raise RetargetError(f"'{robot.name}' has no shapes on its links, so it has no soles: give a model with them.")
    tree, given = LinkTree(robot), _given_links(robot, bone_map or {})
    legs, arms = _legs_and_arms(tree, given)
    leg_joints, arm_joints = _joints_of(tree, legs, LEG, given), _joints_of(tree, arms, ARM, given)
    hips, shoulders = (np.mean([each.pivots[0] for each in pair], 0) for pair in (leg_joints, arm_joints))
    up = _snapped(shoulders - hips)
    _check_build(robot, leg_joints, up)
    left = _left(tree, leg_joints, up, given)
    frame = np.stack([left, cross(up, left), up], 1)

    def limbs(pair: list[LimbHinges], parts: tuple[str, ...]) -> tuple[RobotLimb, RobotLimb]:
        leftness = _given_side(tree, pair, parts, given) or (pair[0].pivots[0] - pair[1].pivots[0]) @ left
        pair = pair[:: 1 if leftness > 0 else -1]
        for i, (side, joints) in enumerate(zip(SIDES, pair, strict=True)):
            if given.get(f"{parts[2]}.{side}", ROOT_LINK) is None:
                pair[i] = find_joints(tree, joints.chain[0], parts is LEG, joints.middle, joints.middle)
        first, second = (limb_of(tree, joints, frame, parts is LEG) for joints in pair)
        return first, second

    def link_of(role: str, found: int) -> int:
        return found if (link := given.get(role)) is None else link

    parents = robot.hinges.parents
    pelvis, chest = link_of("hips", int(parents[legs[0]])), link_of("chest", int(parents[arms[0]]))
    head = link_of("head", _head(tree, chest, [*legs, *arms], shoulders, up))
    trunk = map(
        RobotSegment,
        (pelvis, chest, head),
        (hips, shoulders, _neck_pivot(robot, chest, head, shoulders, up)),
        [frame] * 3,
    )
    anatomy = RobotAnatomy(robot, next(trunk), next(trunk), next(trunk), limbs(leg_joints, LEG), limbs(arm_joints, ARM))
    _check_hinges(anatomy)
    return anatomy


def _given_links(robot: Robot, bone_map: BoneMap) -> GivenLinks:
    links = {name: hinge for hinge, name in enumerate(robot.hinges.names)}
    links |= dict(zip(robot.bodies.names, robot.bodies.links.tolist(), strict=True))
    given, where = GivenLinks(), f"The bone map of '{robot.name}'"
    for role, entry in bone_map.items():
        check_role(role, names_in(entry), where)
        for name in (name for name in names_in(entry) if name not in links):
            near = get_close_matches(name, links, 1)
            way = f"pick another, such as '{near[0]}'" if near else "pick one that it has"
            raise RetargetError(f"{where} gives '{name}' as the {spoken(role)}, but there is no such link: {way}.")
        if role in ROBOT_ROLES:
            given[role] = links[names_in(entry)[0]] if names_in(entry) else None
    return given


def _named(given: GivenLinks, parts: tuple[str, ...], side: str) -> list[int]:
    return [link for part in parts if (link := given.get(f"{part}.{side}")) is not None]


def _legs_and_arms(tree: LinkTree, given: GivenLinks) -> tuple[BranchPair, BranchPair]:
    hinges, known = tree.robot.hinges, []
    for parts in (LEG, ARM):
        left, right = (_named(given, parts, side) for side in SIDES)
        if left and right:
            own = [np.flatnonzero(hinges.moves[a[0]] & ~hinges.moves[b[0]]) for a, b in ((left, right), (right, left))]
            if not all(map(len, own)):
                raise _misplaced(tree.robot, f"{parts[0]}.R")
            known.append((int(own[0][0]), int(own[1][0])))
    pairs = find_limb_pairs(tree, known)

    def legginess(pair: BranchPair) -> tuple[int, float]:
        """Legs start lower. On a model that lies, they are the heavier."""
        told = [
            bool(hinges.moves[link, list(pair)].any()) * (1 if parts is LEG else -1)
            for parts in (LEG, ARM)
            for side in SIDES
            for link in _named(given, parts, side)
        ]
        middles = [hinges.anchors[list(each)].mean(0) for each in pairs]
        is_standing = abs(unit(middles[0] - middles[1])[2]) > 0.5
        return sum(told), -hinges.anchors[list(pair), 2].mean() if is_standing else tree.measures(pair[0])[1]

    legs, arms = sorted(pairs, key=legginess, reverse=True)
    for parts, pair in ((LEG, legs), (ARM, arms)):
        for role in (f"{part}.{side}" for part in parts for side in SIDES):
            if (link := given.get(role)) is not None and not hinges.moves[link, list(pair)].any():
                raise _misplaced(tree.robot, role)
    return legs, arms


def _misplaced(robot: Robot, role: str) -> RetargetError:
    return RetargetError(
        f"The bone map of '{robot.name}' gives as the {spoken(role)} a link that lies in no such limb: pick another."
    )


def _joints_of(tree: LinkTree, pair: BranchPair, parts: tuple[str, ...], given: GivenLinks) -> list[LimbHinges]:
    found = []
    for top in pair:
        own = tree.below(top)
        side = next((side for side in SIDES if np.isin(_named(given, parts, side), own).any()), "")
        middle, end = (given.get(f"{part}.{side}") for part in parts[1:])
        for part in parts:
            if (link := given.get(f"{part}.{side}")) is not None and link not in own:
                raise _misplaced(tree.robot, f"{part}.{side}")
        found.append(find_joints(tree, top, parts is LEG, middle, end))
    return found


def _given_side(tree: LinkTree, pair: list[LimbHinges], parts: tuple[str, ...], given: GivenLinks) -> int:
    """1 if the bone map has the first of the pair on the left, -1 if on the right, and 0 if it does not say."""
    for side, sign in zip(SIDES, (1, -1), strict=True):
        for link in _named(given, parts, side):
            return sign if tree.robot.hinges.moves[link, pair[0].chain[0]] else -sign
    return 0


def _snapped(direction: Floats) -> Floats:
    """The nearest axis of the world, unless none is near."""
    direction = unit(direction)
    nearest = np.abs(direction).argmax()
    return np.eye(3)[nearest] * np.sign(direction) if abs(direction[nearest]) > ALONG_AN_AXIS else direction


def _check_build(robot: Robot, legs: list[LimbHinges], up: Floats) -> None:
    size = length(np.diff(legs[0].pivots, axis=0)).sum()
    extent = np.ptp(np.concatenate(robot.link_points), axis=0).max()
    if size < SHORTEST_LEGS * extent or abs(unit(legs[0].pivots[0] - legs[1].pivots[0]) @ up) > 0.5:
        raise no_humanoid(robot, f"'{robot.link_name(legs[0].chain[0])}' and its like are no legs under a trunk")
    down = unit(np.mean([leg.pivots[2] - leg.pivots[0] for leg in legs], 0))
    if abs(up @ Z) < 0.5 and down @ up > -0.5:
        raise no_humanoid(robot, "its trunk lies level, as on four legs")


def _left(tree: LinkTree, legs: list[LimbHinges], up: Floats, given: GivenLinks) -> Floats:
    """Feet point forwards, knees bend backwards, and most robots face +X. Any two outvote the third."""
    across = reject(legs[0].pivots[0] - legs[1].pivots[0], up)
    left = _snapped(across) if np.abs(unit(across)).max() > 0.99 else unit(across)
    left = unit(reject(left, up))
    forward, hinges, votes = cross(left, up), tree.robot.hinges, 0.0
    for leg in legs:
        foot, size = tree.points(leg.chain[-1]) - leg.pivots[2], length(np.diff(leg.pivots, axis=0)).sum()
        votes += np.clip(((foot @ forward).min() + (foot @ forward).max()) / (2 * LONG_FOOT * size), -1, 1)
        votes += way_of_range(hinges, leg) * (hinges.axes[leg.middle] @ left)
    return left * (_given_side(tree, legs, LEG, given) or np.sign(votes / 2 + 0.9 * forward @ X) or 1)


def _head(tree: LinkTree, chest: int, limbs: list[int], shoulders: Floats, up: Floats) -> int:
    """The largest link that is hinged on the chest and lies above the shoulders. Without one, the chest."""
    sizes, moves = {}, tree.robot.hinges.moves
    for top in (child for child in tree.children(chest) if not moves[limbs, child].any()):
        for link in tree.below(top).tolist():
            if len(points := tree.robot.link_points[link]) and (points.mean(0) - shoulders) @ up > 0:
                sizes[link] = np.ptp(points, axis=0).prod()
    return max(sizes, key=sizes.__getitem__, default=chest)


def _neck_pivot(robot: Robot, chest: int, head: int, shoulders: Floats, up: Floats) -> Floats:
    neck = robot.hinges.between(chest, head)
    return shoulders + up * max((robot.hinges.anchors[neck[-1]] - shoulders) @ up, 0) if len(neck) else shoulders


def _check_hinges(anatomy: RobotAnatomy) -> None:
    hinges = anatomy.robot.hinges
    for segment in anatomy.segments.values():
        for hinge in hinges.between(anatomy.pelvis.link, segment.link):
            if hinges.in_ball[hinge]:
                raise RetargetError(
                    f"'{anatomy.robot.name}' has the ball joint '{hinges.names[hinge]}' in its body, and a trajectory "
                    "holds only the angles of hinges: model that joint as three hinges."
                )
