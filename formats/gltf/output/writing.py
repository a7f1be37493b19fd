"""A glTF, GLB or VRM target's own document with clips added, as a GLB."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....character.clip import Properties, Property, left_out, on_meshes
from ....geometry.vectors import Floats, unit
from ...animation import Animation, NodeKeys, NodeTree, keys_of_each, names_beside, on_part, scale_warnings
from ...options import WriteOptions
from ..cast import character_called
from ..document import well_formed
from ..faces import read_face, shape_names
from ..sampling import ChannelTarget, channel_target, samplers_of
from ..skeleton import NodeSkeleton, inverse_binds, node_name, read_tree, to_xyzw
from ..storage import Gltf, open_gltf
from .channels import KeyedClip, Keys, add_clips, hold_in
from .meshless import drop_meshes
from .moving_nodes import move_new_node
from .packing import GlbBuilder
from .reduction import needed_frames


def add_gltf_animations(
    target: Path, animations: Sequence[Animation], output: Path, options: WriteOptions
) -> list[str]:
    """The clips take the place of the target's own, unless those are kept. Returns warnings."""
    gltf = open_gltf(target)
    with well_formed(target):
        glb, warnings = GlbBuilder(gltf), []
        if options.keep_clips:
            warnings += _rename_own_clips(glb, [animation.name for animation in animations])
        else:
            glb.drop_animations()
        if animations:
            warnings += _add_animations(glb, animations)
        if not options.animation_only:
            warnings += glb.embed_images()
        glb.write(output)
        if options.animation_only:
            warnings += drop_meshes(output)
    return warnings


def _rename_own_clips(glb: GlbBuilder, new: list[str]) -> list[str]:
    named = [record for record in glb.document.get("animations", []) if "name" in record]
    names, warnings = names_beside([record["name"] for record in named], new)
    for record, name in zip(named, names, strict=True):
        record["name"] = name
    return warnings


def _add_animations(glb: GlbBuilder, animations: Sequence[Animation]) -> list[str]:
    gltf, bones = glb.gltf, character_called(glb.gltf, animations[0].armature, animations[0].parts)
    for animation in animations:
        bones = _with_added_nodes(glb, bones, animation)
    node_of, rest = dict(zip(bones.names, bones.nodes.tolist(), strict=True)), bones.rest()
    nodes = np.array([node_of[name] for name in animations[0].skeleton.names])
    shapes = read_face(gltf).shapes
    keys, placeless = [], Properties()
    for animation, own in zip(
        animations, keys_of_each(bones.tree, nodes, rest[nodes], animations, bones.armature), strict=True
    ):
        unplaced = on_meshes(animation.properties, shapes)
        keys.append(_transform_keys(own) | (_take_property_keys(gltf, bones, unplaced) if unplaced else {}))
        placeless |= unplaced
    for part, own_bones in bones.parts if animations[0].parts else ():  # a conversion brings its own keys for them
        is_carried = bones.armature in bones.tree.above(int(own_bones.nodes[0]))
        worn = [on_part(animation, part, is_carried) for animation in animations]
        moved = keys_of_each(bones.tree, own_bones.nodes, own_bones.rest()[own_bones.nodes], worn)
        for clip_keys, animation, own in zip(keys, worn, moved, strict=True):
            clip_keys |= _transform_keys(own) | _take_property_keys(gltf, own_bones, animation.properties)
    at_rest = _resting_keys(glb, bones.tree, keys)
    for node in {each.node for each in at_rest if each.path != "weights"}:
        _make_animatable(glb.document["nodes"][node], bones.tree, node)
    _even_own_clips(glb, set(nodes.tolist()), at_rest)
    clips = []
    for animation, own_keys in zip(animations, keys, strict=True):
        times = np.arange(len(animation.motion)) / animation.motion.fps
        kept = needed_frames(bones.tree, nodes, own_keys, animation.allowance) if animation.allowance else {}
        clips.append(KeyedClip(animation.name, times, at_rest | own_keys, kept))
    if any(animation.props for animation in animations):
        from .props import add_props

        for clip, of_props in zip(clips, add_props(glb, bones, animations), strict=True):
            clip.keys.update(of_props)
    add_clips(glb, clips)
    return left_out(placeless) + scale_warnings(gltf.path.name, rest[bones.nodes[0]])


def _resting_keys(glb: GlbBuilder, tree: NodeTree, keys: list[Keys]) -> Keys:
    """The default of each channel that any clip of the file keys: some players leave it as the last clip had it."""
    targets = [target for own in keys for target in own]
    targets += [target for kept in glb.document.get("animations", []) for target in samplers_of(kept)]
    defaults = {"translation": tree.translations, "rotation": to_xyzw(tree.rotations), "scale": tree.scales}
    return {
        target: _default_weights(glb.gltf, target.node)
        if target.path == "weights"
        else defaults[target.path][[target.node]]
        for target in dict.fromkeys(targets)
        if target.node >= 0
    }


def _even_own_clips(glb: GlbBuilder, bones: set[int], at_rest: Keys) -> None:
    """The body's own clips hold what only the new ones key, such as a new root. A clip of the face alone stays so."""
    own = [(record, samplers_of(record)) for record in glb.document.get("animations", [])]
    held = {target: value for target, value in at_rest.items() if not any(target in keyed for _, keyed in own)}
    for record, keyed in own:
        if held and any(target.node in bones and target.path != "weights" for target in keyed):
            hold_in(glb, record, held)


def _default_weights(gltf: Gltf, node: int) -> Floats:
    """(1, shapes)"""
    record = gltf.all("nodes")[node]
    given = record.get("weights") or gltf.all("meshes")[record["mesh"]].get("weights")
    return np.array([given or [0] * len(shape_names(gltf, node))], float)


def _with_added_nodes(glb: GlbBuilder, bones: NodeSkeleton, animation: Animation) -> NodeSkeleton:
    """Only on request: a root bone that the skeleton has gained, and a node to take the object's travel."""
    for name in (name for name in animation.skeleton.names if name not in bones.names):
        root = add_node_above(glb, bones, name)
        move_new_node(glb, _tree_of(glb), root, animation.skeleton.positions[0])
        bones = replace(bones, tree=_tree_of(glb), names=(name, *bones.names), nodes=np.append(root, bones.nodes))
        for skin in bones.skins:
            _add_joint(glb, bones, skin, root)
    if animation.travel is not None and bones.armature < 0:
        armature = add_node_above(glb, bones, "Armature")
        bones = replace(bones, tree=_tree_of(glb), armature=armature)
    return bones


def _tree_of(glb: GlbBuilder) -> NodeTree:
    return read_tree(Gltf(glb.gltf.path, glb.document))


def add_node_above(glb: GlbBuilder, bones: NodeSkeleton, name: str) -> int:
    nodes, tops = (
        glb.document["nodes"],
        [node for node in bones.nodes.tolist() if bones.tree.parents[node] == bones.armature],
    )
    scenes = [scene.get("nodes", []) for scene in glb.document.get("scenes", [])]
    for siblings in [nodes[bones.armature]["children"]] if bones.armature >= 0 else scenes:
        if not set(tops).isdisjoint(siblings):
            siblings[:] = [*(node for node in siblings if node not in tops), len(nodes)]
    nodes.append({"name": name, "children": tops})
    return len(nodes) - 1


def _add_joint(glb: GlbBuilder, bones: NodeSkeleton, skin: int, node: int) -> None:
    """Engines take only a skin's joints for bones. It is the last, so that the vertices' joints keep their numbers."""
    record, rest, binds = glb.document["skins"][skin], bones.rest(), inverse_binds(glb.gltf, skin)
    bind = np.linalg.inv(rest[node]) @ rest[record["joints"][0]] @ binds[0]
    bind[3] = 0, 0, 0, 1
    record["joints"].append(node)
    [record["inverseBindMatrices"]] = glb.add_floats([np.concatenate([binds, [bind]]).swapaxes(1, 2).reshape(-1, 16)])
    if record.get("skeleton") in bones.nodes.tolist():
        record["skeleton"] = node


def _transform_keys(by_node: dict[int, NodeKeys]) -> Keys:
    keys = {}
    for node, own in by_node.items():
        if own.translations is not None:
            keys[ChannelTarget(node, "translation")] = own.translations
        if own.rotations is not None:
            keys[ChannelTarget(node, "rotation")] = to_xyzw(own.rotations)
    return keys


def _take_property_keys(gltf: Gltf, bones: NodeSkeleton, properties: Properties) -> Keys:
    """Those that the file has no place for stay in `properties`."""
    keys = {}
    for name, node in zip(bones.names, bones.nodes.tolist(), strict=True):
        if (scales := properties.pop(Property("scale", name), None)) is not None:
            keys[ChannelTarget(node, "scale")] = scales * bones.tree.scales[node]
    for key in [key for key in properties if key.kind == "gltf"]:
        target, values = channel_target(key.name), properties.pop(key)
        keys[target] = unit(values) if target.path == "rotation" else values
    for node, record in enumerate(gltf.all("nodes")):
        names = shape_names(gltf, node) if "mesh" in record else ()
        columns = [properties.pop(Property("shape", node_name(gltf, node), name), None) for name in names]
        if given := [each for each in columns if each is not None]:
            pairs = zip(columns, _default_weights(gltf, node)[0], strict=True)
            keys[ChannelTarget(node, "weights")] = np.hstack(
                [np.full_like(given[0], default) if column is None else column for column, default in pairs]
            )
    return keys


def _make_animatable(record: dict[str, Any], tree: NodeTree, node: int) -> None:
    """glTF does not let a node that has a matrix be animated. It gets the same transform in parts."""
    if record.pop("matrix", None):
        record["translation"], record["scale"] = tree.translations[node].tolist(), tree.scales[node].tolist()
        record["rotation"] = to_xyzw(tree.rotations[node]).tolist()
