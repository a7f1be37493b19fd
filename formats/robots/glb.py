"""A robot and its motion as a GLB to look at: a bone for each body, and one skin of all the shapes that show."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...character import Motion
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Z
from ...retarget.robots.kinematics import body_motion, rigid
from ...retarget.robots.model import Geom, Robot, Trajectory
from ..animation import Z_UP
from ..gltf.output.channels import KeyedClip, Keys, add_clips
from ..gltf.output.packing import GlbBuilder
from ..gltf.sampling import ChannelTarget
from ..gltf.skeleton import to_xyzw
from ..gltf.storage import Gltf


def write_robot_glb(robot: Robot, clips: Mapping[str, Trajectory], path: Path) -> None:
    """It rests in its zero pose, on the floor."""
    bodies, count = robot.bodies, len(robot.bodies.names)
    lift = -Z * min(geom.vertices[:, 2].min() for geom in robot.geoms)
    rest = _y_up(Motion((bodies.positions + lift)[None], bodies.rotations[None], 1))
    nodes: list[dict[str, Any]] = [
        {"name": name, "translation": place[0].tolist(), "rotation": turn[0].tolist()}
        for name, (place, turn) in zip(bodies.names, _local_keys(robot, rest), strict=True)
    ]
    for body, parent in enumerate(bodies.parents.tolist()[1:], 1):
        nodes[parent].setdefault("children", []).append(body)
    nodes += [{"name": robot.name, "children": [0]}, {"name": f"{robot.name} shapes", "mesh": 0, "skin": 0}]
    document = {"asset": {"version": "2.0", "generator": "RigSpace"}, "scene": 0, "nodes": nodes}
    glb = GlbBuilder(Gltf(path, document | {"scenes": [{"nodes": [count, count + 1]}]}))

    unbound = rigid(quat.to_matrix(quat.inverse(rest.rotations[0])), rest.positions[0], np.zeros(3))
    [binds] = glb.add_floats([unbound.swapaxes(1, 2).reshape(-1, 16)])
    glb.document["skins"] = [{"name": robot.name, "joints": list(range(count)), "inverseBindMatrices": binds}]
    by_colour: dict[tuple[float, ...], list[Geom]] = {}
    for geom in (geom for geom in robot.geoms if geom.visible):
        by_colour.setdefault(tuple(np.clip(geom.colour[:3], 0, 1).tolist()), []).append(geom)
    glb.document["materials"] = [
        {"pbrMetallicRoughness": {"baseColorFactor": [*colour, 1], "metallicFactor": 0, "roughnessFactor": 0.5}}
        for colour in by_colour
    ]
    primitives = [_primitive(glb, geoms, lift) | {"material": i} for i, geoms in enumerate(by_colour.values())]
    glb.document["meshes"] = [{"name": robot.name, "primitives": primitives}]
    add_clips(glb, [_clip(robot, name, trajectory) for name, trajectory in clips.items()])
    glb.write(path)


def _y_up(motion: Motion) -> Motion:
    return Motion(quat.unrotate(Z_UP, motion.positions), quat.relative(Z_UP, motion.rotations), motion.fps)


def _local_keys(robot: Robot, motion: Motion) -> list[tuple[Floats, Floats]]:
    """For each body, its (F, 3) places and (F, 4) xyzw rotations in its parent."""
    keys = [(motion.positions[:, 0], motion.rotations[:, 0])]
    for body, parent in enumerate(robot.bodies.parents.tolist()[1:], 1):
        frame, offset = motion.rotations[:, parent], motion.positions[:, body] - motion.positions[:, parent]
        keys.append((quat.unrotate(frame, offset), quat.relative(frame, motion.rotations[:, body])))
    return [(places, to_xyzw(quat.continuous(turns))) for places, turns in keys]


def _primitive(glb: GlbBuilder, geoms: list[Geom], lift: Floats) -> dict[str, Any]:
    counts = [len(geom.vertices) for geom in geoms]
    vertices = quat.unrotate(Z_UP, np.concatenate([geom.vertices for geom in geoms]) + lift)
    joints, weights = np.zeros((len(vertices), 4), "<u2"), np.zeros((len(vertices), 4), "<f4")
    joints[:, 0], weights[:, 0] = np.repeat([geom.body for geom in geoms], counts), 1
    attributes = {"POSITION": vertices.astype("<f4"), "JOINTS_0": joints, "WEIGHTS_0": weights}
    triangles = np.concatenate(
        [geom.triangles + start for geom, start in zip(geoms, np.cumsum([0, *counts]), strict=False)]
    )
    return {
        "attributes": {name: glb.add_attribute(values) for name, values in attributes.items()},
        "indices": glb.add_indices(triangles),
    }


def _clip(robot: Robot, name: str, trajectory: Trajectory) -> KeyedClip:
    keys = Keys()
    for node, (places, turns) in enumerate(_local_keys(robot, _y_up(body_motion(robot, trajectory)))):
        keys |= {ChannelTarget(node, "translation"): places, ChannelTarget(node, "rotation"): turns}
    return KeyedClip(name, np.arange(len(trajectory)) / trajectory.fps, keys)
