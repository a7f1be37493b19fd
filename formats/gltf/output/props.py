"""Props as nodes of a target's document, and their keys."""

from collections.abc import Sequence

import numpy as np

from ....geometry import quaternions as quat
from ....geometry.transforms import decomposed
from ....geometry.vectors import Floats
from ...animation import Animation
from ...carried import PropTrack, prop_tracks
from ..sampling import ChannelTarget
from ..skeleton import NodeSkeleton, node_name, to_xyzw
from ..storage import gltf_in
from .channels import Keys
from .grafting import Graft, add_credit, top_nodes
from .packing import GlbBuilder

NODE_DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
AS_IT_HANGS = 1e-4  # keys that differ by less from a node's own values are left out


def add_props(glb: GlbBuilder, bones: NodeSkeleton, animations: Sequence[Animation]) -> list[Keys]:
    """Each clip's keys. A prop that never leaves its hand hangs from it, so that it stays there when clips are blended.

    One that the target has already, under that name and on a bone, is not added again: it gets the keys.
    """
    tree, nodes, rest = bones.tree, glb.document["nodes"], bones.rest()
    joints, keys = set(bones.nodes.tolist()), [Keys() for _ in animations]
    own = {node_name(glb.gltf, node): node for node in range(len(glb.gltf.all("nodes"))) if node not in joints}
    for track in prop_tracks(animations):
        node = own.get(track.prop.name, -1)
        holders = [each for each in tree.above(node) if each in joints] if node >= 0 else []
        if not (is_new := node < 0 or not (holders or track.is_own)):
            parent = int(tree.parents[node])
            bone = bones.names[bones.nodes.tolist().index(holders[0])] if holders else None
        else:
            bone = track.bone if track.bone in bones.names else None
            node, parent = _added(glb, track), int(bones.nodes[bones.names.index(bone)]) if bone else -1
            (nodes[parent].setdefault("children", []) if bone else top_nodes(glb.document)).append(node)
        to_parent = np.linalg.inv(rest[parent] if parent >= 0 else tree.to_world)
        values = [_parts(to_parent @ each @ tree.to_world, shown) for each, shown in track.seen_from(bone)]
        if is_new:
            first = next(each for each in values if each["scale"].any())
            nodes[node] |= {path: table[first["scale"].any(1).argmax()].tolist() for path, table in first.items()}
        elif "matrix" in nodes[node]:  # it cannot be keyed, and stays as the target has it
            continue
        for path, at_rest in NODE_DEFAULTS.items():
            default = np.array(nodes[node].get(path, at_rest), float)
            signs = [np.sign(each[path][0] @ default + 1e-12) if path == "rotation" else 1 for each in values]
            tables = [sign * each[path] for sign, each in zip(signs, values, strict=True)]
            if np.abs(np.concatenate(tables) - default).max() > AS_IT_HANGS * max(np.abs(default).max(), 1):
                for clip_keys, table in zip(keys, tables, strict=True):
                    clip_keys[ChannelTarget(node, path)] = table
    return keys


def _parts(matrices: Floats, shown: Floats) -> dict[str, Floats]:
    translations, rotations, scales = decomposed(matrices)
    return {
        "translation": translations,
        "rotation": to_xyzw(quat.continuous(rotations)),
        "scale": scales * shown[:, None],
    }


def _added(glb: GlbBuilder, track: PropTrack) -> int:
    model = GlbBuilder(gltf_in(track.prop.model))
    graft = Graft(model, glb)
    node = graft.number("nodes", top_nodes(model.document)[0])
    graft.declare_storage()
    add_credit(glb.document, model.document)
    glb.document["nodes"][node]["name"] = track.prop.name
    return node
