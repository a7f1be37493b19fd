"""A GLB reduced to its nodes, skins and clips, for an engine that has the character already."""

from pathlib import Path
from typing import Any

import numpy as np

from ..faces import shape_names
from ..sampling import POINTER, channel_target
from ..storage import Gltf, open_gltf
from .packing import GlbBuilder

NODE_KEYS = ("name", "children", "matrix", "translation", "rotation", "scale", "extras")


def drop_meshes(path: Path) -> list[str]:
    """In the file itself. Returns warnings.

    glTF keys shape keys only on a mesh, so a node that has such keys gets one of a single point.
    """
    gltf = open_gltf(path)
    glb = GlbBuilder(gltf)
    glb.document = _picked(gltf.document, "asset", "scene", "extras")
    glb.document["nodes"] = [_picked(node, *NODE_KEYS) for node in gltf.all("nodes")]
    copies: dict[int, int] = {}

    def copied(accessor: int) -> int:
        if accessor not in copies:
            [copies[accessor]] = glb.add_floats([gltf.floats(accessor)])
            if (record := gltf.all("accessors")[accessor])["componentType"] == 5126:
                glb.document["accessors"][copies[accessor]] |= _picked(record, "min", "max")
        return copies[accessor]

    skins = [_picked(skin, "name", "joints", "skeleton", "inverseBindMatrices") for skin in gltf.all("skins")]
    for skin in (skin for skin in skins if "inverseBindMatrices" in skin):
        skin["inverseBindMatrices"] = copied(skin["inverseBindMatrices"])
    animations, dropped = [], set()
    for animation in gltf.all("animations"):
        channels, samplers = list[dict[str, Any]](), []
        for channel in animation["channels"]:
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            if pointer := target.get("extensions", {}).get(POINTER, {}).get("pointer"):
                node, property_path = channel_target(pointer)
                if node < 0 and not (pointer.startswith("/nodes/") and "/extras/" in pointer):
                    dropped.add(pointer)
                    continue
                if node < 0:
                    glb.document["extensionsUsed"] = [POINTER]
                else:
                    target = {"node": node, "path": property_path}
            if target["path"] == "weights":
                _add_point_mesh(glb, gltf, target["node"])
            channels.append({"sampler": len(channels), "target": target})
            samplers.append(sampler | {end: copied(sampler[end]) for end in ("input", "output")})
        if channels:
            animations.append(_picked(animation, "name", "extras") | {"channels": channels, "samplers": samplers})
    scenes = [_picked(scene, "name", "nodes", "extras") for scene in gltf.all("scenes")]
    glb.document |= {
        kind: each for kind, each in (("scenes", scenes), ("skins", skins), ("animations", animations)) if each
    }
    glb.write(path)
    return [f"The keys on '{min(dropped)}' need the meshes, and are left out."] if dropped else []


def _picked(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: record[key] for key in keys if key in record}


def _add_point_mesh(glb: GlbBuilder, gltf: Gltf, node: int) -> None:
    """With as many primitives as it had, since three.js names its objects by those."""
    if "mesh" in (record := glb.document["nodes"][node]):
        return
    mesh, names = gltf.all("meshes")[gltf.all("nodes")[node]["mesh"]], shape_names(gltf, node)
    [point] = glb.add_floats([np.zeros((3, 3))])
    glb.document["accessors"][point] |= {"min": [0, 0, 0], "max": [0, 0, 0]}
    glb.document["bufferViews"][glb.document["accessors"][point]["bufferView"]]["target"] = 34962  # vertices
    primitive = {"attributes": {"POSITION": point}, "targets": [{"POSITION": point}] * len(names)}
    meshes = glb.document.setdefault("meshes", [])
    record["mesh"] = len(meshes)
    meshes.append(
        _picked(mesh, "name", "weights")
        | {"primitives": [primitive] * len(mesh["primitives"]), "extras": {"targetNames": names}}
    )
