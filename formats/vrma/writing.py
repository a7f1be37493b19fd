"""A clip of any biped as a VRM Animation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...character import Character, Motion
from ...character.faces import VRM_PRESETS
from ...editing.key_reduction import Allowance
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, X, Y, length
from ...retarget.properties.faces import expressions_of
from ...retarget.root_motion.path import carried
from ...rig_template.fit import fit_rig
from ..animation import Z_UP, Animation
from ..gltf.document import well_formed
from ..gltf.output.channels import KeyedClip, Keys, add_clips
from ..gltf.output.packing import GlbBuilder
from ..gltf.output.reduction import needed_frames
from ..gltf.sampling import ChannelTarget
from ..gltf.skeleton import read_tree, to_xyzw
from ..gltf.storage import Gltf, open_gltf
from ..kinds import kind_of
from ..options import WriteOptions
from .humanoid import Humanoid, humanoid_of_avatar, humanoid_of_rig
from .reading import FULL_GAZE, VRM_ANIMATION

AIMED = {"spine": "chest", "chest": "upperChest", "neck": "head"}  # bones that may stand for several, and the next
LOOKS = ("lookLeft", "lookRight", "lookUp", "lookDown")  # no clip may key these, which follow the gaze
MOST_MISS = 0.01  # of the hips' height


def add_vrma_animations(target: Path, animations: Sequence[Animation], output: Path, _: WriteOptions) -> list[str]:
    """It holds one. Returns warnings."""
    [animation] = animations
    character = animation.character or Character(target.name, animation.skeleton)
    humanoid = _avatar(target, animation) or humanoid_of_rig(fit_rig(character))
    # VRM has no root: the hips carry all of the travel.
    motion = animation.motion if animation.travel is None else carried(animation.motion, animation.travel)
    turns, places = _posed(humanoid, animation, motion)

    nodes, keys = _bone_nodes(humanoid), _bone_keys(humanoid, turns, places)
    extension: dict[str, Any] = {"specVersion": "1.0"}
    extension["humanoid"] = {"humanBones": {bone.name: {"node": i} for i, bone in enumerate(humanoid.bones)}}
    keys |= _add_face(nodes, extension, animation.expressions or expressions_of(character.face, animation.properties))
    document = {
        "asset": {"version": "2.0", "generator": "RigSpace"},
        "extensionsUsed": [VRM_ANIMATION],
        "extensions": {VRM_ANIMATION: extension},
        "scene": 0,
        "scenes": [{"nodes": [0, *range(len(humanoid.bones), len(nodes))]}],
        "nodes": nodes,
    }
    glb, bones, kept = GlbBuilder(Gltf(target, document)), [bone.bone for bone in humanoid.bones], {}
    if allowance := animation.allowance:
        own = Allowance(allowance.distances[:, bones], allowance.radii[bones])
        kept = needed_frames(read_tree(glb.gltf), np.arange(len(bones)), keys, own)
    add_clips(glb, [KeyedClip(animation.name, np.arange(len(motion)) / motion.fps, keys, kept)])
    glb.write(output)
    return _warnings(humanoid, animation, places, motion)


def _avatar(target: Path, animation: Animation) -> Humanoid | None:
    if kind_of(target).family != "gltf" or kind_of(target).motion_only:
        return None
    with well_formed(target):
        return humanoid_of_avatar(open_gltf(target), animation.skeleton.names)


def _posed(humanoid: Humanoid, animation: Animation, motion: Motion) -> tuple[list[Floats], list[Floats]]:
    """Each bone's (F, 4) turn from the T pose, and the (F, 3) places that a player will give it, in the world.

    A bone that stands for several is aimed at where the next joint has to be.
    """
    by_name, turns, places = {bone.name: bone for bone in humanoid.bones}, list[Floats](), list[Floats]()
    for bone in humanoid.bones:
        if (parent := bone.parent) < 0:
            place = motion.positions[:, bone.bone]
        else:
            place = places[parent] + quat.rotate(turns[parent], bone.place - humanoid.bones[parent].place)
        from_rest = quat.multiply(motion.rotations[:, bone.bone], quat.inverse(animation.skeleton.rotations[bone.bone]))
        turn = quat.multiply(from_rest, quat.inverse(bone.turn))
        if (onward := by_name.get(AIMED.get(bone.name, ""))) and length(onward.place - bone.place) > 0:
            swing = quat.between(quat.rotate(turn, onward.place - bone.place), motion.positions[:, onward.bone] - place)
            turn = quat.multiply(swing, turn)
        turns.append(turn)
        places.append(place)
    return turns, places


def _to_file(humanoid: Humanoid) -> Floats:
    return quat.inverse(quat.multiply(humanoid.heading, Z_UP))


def _bone_nodes(humanoid: Humanoid) -> list[dict[str, Any]]:
    """They have no rotation in the T pose."""
    nodes: list[dict[str, Any]] = []
    for bone in humanoid.bones:
        start = humanoid.bones[bone.parent].place if bone.parent >= 0 else humanoid.origin
        if bone.parent >= 0:
            nodes[bone.parent].setdefault("children", []).append(len(nodes))
        nodes.append({"name": bone.name, "translation": quat.rotate(_to_file(humanoid), bone.place - start).tolist()})
    return nodes


def _bone_keys(humanoid: Humanoid, turns: list[Floats], places: list[Floats]) -> Keys:
    to_file = _to_file(humanoid)
    keys = {ChannelTarget(0, "translation"): quat.rotate(to_file, places[0] - humanoid.origin)}
    for node, (bone, turn) in enumerate(zip(humanoid.bones, turns, strict=True)):
        local = quat.relative(turns[bone.parent], turn) if bone.parent >= 0 else turn
        keys[ChannelTarget(node, "rotation")] = to_xyzw(
            quat.continuous(quat.multiply(to_file, local, quat.inverse(to_file)))
        )
    return keys


def _add_face(nodes: list[dict[str, Any]], extension: dict[str, Any], expressions: Mapping[str, Floats]) -> Keys:
    """An expression's weight is the X of a node of its own, and the gaze is the rotation of another."""
    keys = {}
    for name, weights in expressions.items():
        if name not in LOOKS:
            group = extension.setdefault("expressions", {}).setdefault(
                "preset" if name in VRM_PRESETS else "custom", {}
            )
            group[name] = {"node": len(nodes)}
            keys[ChannelTarget(len(nodes), "translation")] = np.clip(weights, 0, 1) * [1, 0, 0]
            nodes.append({"name": f"expression_{name}"})
    if looks := [expressions[name] for name in LOOKS if name in expressions]:
        left, right, up, down = (FULL_GAZE * expressions.get(name, 0 * looks[0])[:, 0] for name in LOOKS)
        extension["lookAt"] = {"node": len(nodes)}
        gaze = quat.multiply(quat.about(Y, left - right), quat.about(X, down - up))
        keys[ChannelTarget(len(nodes), "rotation")] = to_xyzw(gaze)
        nodes.append({"name": "lookAt"})
    return keys


def _warnings(humanoid: Humanoid, animation: Animation, places: list[Floats], motion: Motion) -> list[str]:
    misses = {
        bone.name: float(length(place - motion.positions[:, bone.bone]).max())
        for bone, place in zip(humanoid.bones, places, strict=True)
        if bone.parent >= 0 and bone.bone != humanoid.bones[bone.parent].bone
    }
    worst, height = max(misses, key=lambda name: misses[name]), (humanoid.bones[0].place - humanoid.origin)[2]
    warnings = []
    if misses[worst] > MOST_MISS * height:
        warnings.append(
            f"A .vrma file holds only the turns of VRM's own bones, so its {worst} is up to {misses[worst]:.2g} from "
            "where it was solved: write a .glb to keep all of the motion."
        )
    if any(key.kind == "scale" for key in animation.properties):
        warnings.append("A .vrma file holds no scale animation: write another kind to keep it.")
    return warnings
