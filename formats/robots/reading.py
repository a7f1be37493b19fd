"""An MJCF or a URDF as a `Robot`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...character import RetargetError
from ...character.wording import advice
from ...geometry.vectors import Floats, Ints
from ...retarget.robots.model import ROOT_LINK, Bodies, Closure, Geom, Mimic, Robot, RobotHinges, Tendon
from ..options import READ_DEFAULTS, ReadOptions
from .compiling import compile_document, geom_mesh
from .documents import RobotDocument, open_document
from .speeds import ASSUMED_SPEED, hinge_speeds

BALL_JOINT, SLIDE_JOINT, HINGE_JOINT = 1, 2, 3  # MuJoCo's mjtJoint
CONNECT, WELD, COUPLING, ON_TENDONS = 0, 1, 2, 3  # its mjtEq
ON_SITES = 6  # its mjOBJ_SITE
HIDDEN_GROUPS = 3  # its viewer hides the geoms of this group and those above
MOST_HINGES = 300
WELD_LEVER = 0.05  # metres between the three points that stand for a weld


def load_robot(path: Path | str, options: ReadOptions = READ_DEFAULTS) -> Robot:
    """Of a scene, the tree of bodies that has the most hinges. It needs the `robot` extra."""
    path = Path(path)
    if not path.is_file():
        raise RetargetError(f"There is no file '{path}': check the path.")
    document = open_document(path)
    warnings = _check_meshes(document)
    model, data, is_turned = compile_document(document)
    if is_turned:
        warnings.append(
            f"The COLLADA meshes of '{path.name}' fit its joints only if they are turned by their up axis, so they "
            "were. A simulator that ignores that axis, as Gazebo does, has them lying wrong."
        )
    is_hinge = model.jnt_type == HINGE_JOINT
    if not 0 < is_hinge.sum() <= MOST_HINGES:
        raise RetargetError(
            f"'{path.name}' is no humanoid, as it has {is_hinge.sum() or 'no'} hinge joints: give one robot's model."
        )
    top = np.bincount(model.body_rootid[model.jnt_bodyid[is_hinge]]).argmax()
    own = np.flatnonzero(model.body_rootid == top)
    joints, links, parents = _number_hinges(model, own)
    hinges, assumed = _hinges(document, model, data, joints, parents, options)
    if assumed:
        warnings.append(
            f"'{path.name}' states no speed limit for {assumed} of its joints, so they are held to {ASSUMED_SPEED:g} "
            "rad/s" + advice("give the real ones with {joint_speed}")
        )
    if slides := [
        model.joint(j).name for j in np.flatnonzero(model.jnt_type == SLIDE_JOINT) if model.jnt_bodyid[j] in own
    ]:
        warnings.append(f"'{path.name}' has sliding joints, such as '{slides[0]}': they rest, and get no column.")
    return Robot(
        path.stem,
        hinges,
        _bodies(model, data, own, links),
        tuple(_geoms(model, data, own)),
        _mimics(document, model, hinges, joints),
        tuple(_closures(model, data, own, links)),
        tuple(_tendons(model, joints)),
        tuple(warnings),
    )


def _check_meshes(document: RobotDocument) -> list[str]:
    """A link can do without a mesh that is only for show, if it has a shape to collide with."""
    name, missing, unreadable = document.path.name, list(dict.fromkeys(document.missing)), document.unreadable
    if missing:
        more = f", and {len(missing) - 1} more" if missing[1:] else ""
        raise RetargetError(
            f"'{name}' needs meshes that are missing ('{missing[0]}'{more}): put the folder of meshes beside it."
        )
    if not unreadable:
        return []
    cause = f"'{name}' has meshes of a kind that cannot be read, such as '{unreadable[0]}'"
    if not document.is_urdf or document.root.find(".//mesh[@filename='']") is not None:
        raise RetargetError(f"{cause}: save each beside it as an STL or OBJ of the same name.")
    return [f"{cause}, so those links have only their collision shapes: save each as an STL or OBJ of the same name."]


def _number_hinges(model: Any, own: Ints) -> tuple[Ints, Ints, Ints]:
    """MuJoCo's joint for each hinge, with a ball joint three times; each body's link; and each hinge's parent."""
    joints, parents, links = list[int](), list[int](), np.full(model.nbody, ROOT_LINK)
    for body in range(1, model.nbody):
        link = links[model.body_parentid[body]]
        for joint in np.flatnonzero(model.jnt_bodyid == body).tolist():
            for _ in range({HINGE_JOINT: 1, BALL_JOINT: 3 * (body in own)}.get(model.jnt_type[joint], 0)):
                parents.append(link)
                link = len(joints) if body in own else ROOT_LINK  # a hinge elsewhere in the scene only has a column
                joints.append(joint)
        links[body] = link
    return np.array(joints), links, np.array(parents)


def _hinges(
    document: RobotDocument, model: Any, data: Any, joints: Ints, parents: Ints, options: ReadOptions
) -> tuple[RobotHinges, int]:
    """With the number of the robot's own whose speed is assumed."""
    names = tuple(model.joint(joint).name or f"joint{joint}" for joint in joints)
    in_ball = model.jnt_type[joints] == BALL_JOINT
    axes = data.xaxis[joints]
    axes[in_ball] = np.tile(np.eye(3), (in_ball.sum() // 3, 1))
    is_limited = model.jnt_limited[joints].astype(bool) & ~in_ball
    ranges = np.where(is_limited[:, None], model.jnt_range[joints], [-np.inf, np.inf])
    zeros = np.where(in_ball, 0, model.qpos0[model.jnt_qposadr[joints]])
    speeds = np.where(in_ball, np.inf, hinge_speeds(document, names, options.joint_speeds))
    assumed = np.isnan(speeds)
    speeds[assumed] = ASSUMED_SPEED
    return RobotHinges(names, parents, axes, data.xanchor[joints], zeros, ranges, speeds, in_ball), int(assumed.sum())


def _bodies(model: Any, data: Any, own: Ints, links: Ints) -> Bodies:
    names = tuple(model.body(body).name or f"body{body}" for body in own)
    parents = np.r_[-1, np.searchsorted(own, model.body_parentid[own[1:]])]
    return Bodies(names, parents, links[own], data.xpos[own], data.xquat[own], model.body_mass[own], data.xipos[own])


def _geoms(model: Any, data: Any, own: Ints) -> Iterator[Geom]:
    collides = model.geom_contype != 0
    colours = model.geom_rgba.copy()
    has_material = (model.geom_matid >= 0) & (colours == (0.5, 0.5, 0.5, 1)).all(1)  # its own colour goes first
    colours[has_material] = model.mat_rgba[model.geom_matid[has_material]]
    shown = (colours[:, 3] > 0) & (model.geom_group < HIDDEN_GROUPS)
    for number, body in enumerate(own):
        on_body = model.geom_bodyid == body
        for_show = on_body & shown & ~collides
        visible = for_show if for_show.any() else shown if shown[np.isin(model.geom_bodyid, own)].any() else on_body
        for geom in np.flatnonzero(on_body):
            if mesh := geom_mesh(model, geom):
                vertices = mesh[0] @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
                colour = tuple(colours[geom].tolist())
                yield Geom(number, vertices, mesh[1], colour, bool(collides[geom]), bool(visible[geom]))


def _mimics(document: RobotDocument, model: Any, hinges: RobotHinges, joints: Ints) -> tuple[Mimic, ...]:
    """Each after its leader, if that is a follower too."""
    number, mimics = {joint: i for i, joint in enumerate(joints.tolist())}, dict[int, Mimic]()
    for equality in np.flatnonzero((model.eq_type == COUPLING) & model.eq_active0.astype(bool)):
        follower, leader = model.eq_obj1id[equality], model.eq_obj2id[equality]
        if follower in number and (leader in number or leader < 0):
            coefficients = model.eq_data[equality, : 5 if leader >= 0 else 1].copy()  # with no leader it is locked
            mimics[number[follower]] = Mimic(number[follower], number.get(leader, number[follower]), coefficients)
    for joint in document.root.findall("joint[mimic]"):
        mimic = joint.findall("mimic")[0]
        names = joint.get("name", ""), mimic.get("joint", "")
        if set(names) <= set(hinges.names):
            try:
                coefficients = np.array([mimic.get("offset", 0), mimic.get("multiplier", 1)], float)
            except ValueError as error:
                raise RetargetError(f"The <mimic> of '{names[0]}' has a value that is no number: mend it.") from error
            follower, leader = map(hinges.names.index, names)
            mimics[follower] = Mimic(follower, leader, coefficients)

    def depth(mimic: Mimic) -> int:
        seen = {mimic.follower}
        while mimic.leader in mimics and mimic.leader not in seen:
            seen.add((mimic := mimics[mimic.leader]).follower)
        return len(seen)

    return tuple(sorted(mimics.values(), key=depth))


def _tendons(model: Any, joints: Ints) -> Iterator[Tendon]:
    """The fixed tendons on hinges that have a range, or are held to a length or in proportion to another."""
    sums = np.zeros((model.ntendon + 1, model.njnt))  # the last is for an equality that names only one
    np.add.at(sums, (np.arange(model.ntendon).repeat(model.tendon_num), model.wrap_objid), model.wrap_prm)
    found = [(sums[tendon], *model.tendon_range[tendon]) for tendon in np.flatnonzero(model.tendon_limited)]
    for equality in np.flatnonzero((model.eq_type == ON_TENDONS) & model.eq_active0.astype(bool)):
        offset, ratio = model.eq_data[equality, :2]
        difference = sums[model.eq_obj1id[equality]] - ratio * sums[model.eq_obj2id[equality]]
        held = offset + difference @ model.qpos0[model.jnt_qposadr]
        found.append((difference, held, held))
    for coefficients, low, high in found:
        if not coefficients[model.jnt_type != HINGE_JOINT].any():
            yield Tendon(coefficients[joints], float(low), float(high))


def _closures(model: Any, data: Any, own: Ints, links: Ints) -> Iterator[Closure]:
    """Those within the robot: a weld to the world only holds it up for a test."""

    def in_world(body: int, point: Floats) -> Floats:
        return data.xpos[body] + data.xmat[body].reshape(3, 3) @ point

    for equality in np.flatnonzero(np.isin(model.eq_type, (CONNECT, WELD)) & model.eq_active0.astype(bool)):
        ends, is_weld = [model.eq_obj1id[equality], model.eq_obj2id[equality]], model.eq_type[equality] == WELD
        if model.eq_objtype[equality] == ON_SITES:
            points, ends = data.site_xpos[ends], model.site_bodyid[ends]
        else:
            anchors = model.eq_data[equality, :6].reshape(2, 3)[:: -1 if is_weld else 1]
            points = np.array([in_world(body, anchor) for body, anchor in zip(ends, anchors, strict=True)])
        if np.isin(ends, own).all():
            for offset in WELD_LEVER * np.eye(3, k=-1)[: 3 if is_weld else 1]:
                yield Closure((int(links[ends[0]]), int(links[ends[1]])), points + offset)
