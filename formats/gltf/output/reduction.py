"""Key reduction for the linear keys of a glTF file's nodes."""

import numpy as np

from ....editing.key_reduction import Allowance, thin_keys
from ....geometry.sparse_curves import LinearTrack, RotationTrack, Track
from ....geometry.transforms import composed
from ....geometry.vectors import TINY, Floats, Ints, length
from ....retarget.progress import complete
from ...animation import NodeTree
from ..sampling import ChannelTarget
from ..skeleton import from_xyzw


def needed_frames(
    tree: NodeTree, nodes: Ints, keys: dict[ChannelTarget, Floats], allowance: Allowance
) -> dict[ChannelTarget, Ints]:
    """For the translations and rotations of the (J,) bones' `nodes`: the frames that have to keep their keys."""
    bones = set(nodes.tolist())
    tracks: dict[ChannelTarget, Track] = {
        target: RotationTrack(from_xyzw(values)) if target.path == "rotation" else LinearTrack(values)
        for target, values in keys.items()
        if target.node in bones and target.path in ("rotation", "translation")
    }
    if len(allowance.distances) < 3:
        return {}
    defaults = tree.in_world()
    units = np.maximum(length(defaults[:, :3, :3].swapaxes(1, 2)), TINY)  # (N, 3) of each node's axes
    needed = {node for bone in bones for node in (bone, *tree.above(bone))}

    def play(frames: Ints, values: list[Floats]) -> Floats:
        shown, worlds = dict(zip(tracks, values, strict=True)), {-1: np.repeat([tree.to_world], len(frames), 0)}
        for node in (node for node in tree.order if node in needed):
            scales = keys.get(ChannelTarget(node, "scale"))
            worlds[node] = worlds[int(tree.parents[node])] @ composed(
                shown.get(ChannelTarget(node, "translation"), tree.translations[node]),
                shown.get(ChannelTarget(node, "rotation"), tree.rotations[node]),
                tree.scales[node] if scales is None else scales[frames],
            )
        return np.stack([worlds[node][:, :3] / [*units[node], 1] for node in nodes.tolist()], 1)

    lines = [{node, *tree.above(node)} for node in nodes.tolist()]
    levers = np.zeros((len(tracks), len(nodes)))
    for i, (node, path) in enumerate(tracks):
        if path == "rotation":  # a quaternion changes by half the angle
            lever = 2 * (length(defaults[nodes, :3, 3] - defaults[node, :3, 3]) + allowance.radii)
        else:
            lever = np.full(len(nodes), units[parent].max() if (parent := tree.parents[node]) >= 0 else 1.0)
        levers[i] = lever * np.array([node in line for line in lines])
    thinned = complete(thin_keys(list(tracks.values()), play, levers, allowance))
    return {target: track.keys for target, track in zip(tracks, thinned, strict=True) if track.keys is not None}
