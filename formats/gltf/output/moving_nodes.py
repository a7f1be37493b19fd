"""Moving a node that has been added to a document, while all below it stays where it is."""

import numpy as np

from ....geometry.vectors import Floats, length
from ...animation import NO_CHANGE, NodeTree
from ..sampling import POINTER, ChannelTarget, channel_target
from .packing import GlbBuilder


def move_new_node(glb: GlbBuilder, tree: NodeTree, node: int, place: Floats) -> None:
    """To this place in the world. It has no transform yet, and the document has no animations but the file's own."""
    worlds, records = tree.in_world(), glb.document["nodes"]
    if length(place - worlds[node, :3, 3]) <= NO_CHANGE * np.ptp(worlds[:, :3, 3], axis=0).max():
        return
    shift = np.linalg.solve(worlds[node], [*place, 1])[:3]
    records[node]["translation"] = shift.tolist()
    for child in records[node]["children"]:
        translation = (tree.translations[child] - shift).tolist()
        if "matrix" in records[child]:
            records[child]["matrix"][12:15] = translation
        else:
            records[child]["translation"] = translation
        _shift_keys(glb, ChannelTarget(child, "translation"), -shift)


def _shift_keys(glb: GlbBuilder, target: ChannelTarget, shift: Floats) -> None:
    """The channel gets a new sampler, as others may share its old one."""
    for animation in glb.document.get("animations", []):
        for channel in animation["channels"]:
            keyed = channel["target"]
            pointer = keyed.get("extensions", {}).get(POINTER, {}).get("pointer")
            if (channel_target(pointer) if pointer else (keyed.get("node"), keyed["path"])) != target:
                continue
            sampler = animation["samplers"][channel["sampler"]]
            values = glb.gltf.floats(sampler["output"]).copy()
            between_tangents = sampler.get("interpolation") == "CUBICSPLINE"
            values[slice(1, None, 3) if between_tangents else slice(None)] += shift
            channel["sampler"] = len(animation["samplers"])
            animation["samplers"].append(sampler | {"output": glb.add_floats([values])[0]})
