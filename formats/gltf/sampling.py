"""The channels of a glTF animation, and their values at any times."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.transforms import composed
from ...geometry.vectors import TINY, Floats, Ints, unit
from ..animation import NodeTree
from .skeleton import from_xyzw, to_xyzw
from .storage import Gltf

POINTER = "KHR_animation_pointer"
NODE_POINTER = re.compile(r"/nodes/(\d+)/(translation|rotation|scale|weights)")
SAME_TIME = 1e-4  # seconds; key times are single precision


class ChannelTarget(NamedTuple):
    node: int  # -1 for what is no node's transform or weights
    path: str  # then a JSON pointer

    @property
    def pointer(self) -> str:
        return self.path if self.node < 0 else f"/nodes/{self.node}/{self.path}"


def channel_target(pointer: str) -> ChannelTarget:
    match = NODE_POINTER.fullmatch(pointer)
    return ChannelTarget(int(match[1]), match[2]) if match else ChannelTarget(-1, pointer)


Samplers = dict[ChannelTarget, dict[str, Any]]


def samplers_of(animation: dict[str, Any]) -> Samplers:
    found = {}
    for channel in animation["channels"]:
        target = channel["target"]
        if pointer := target.get("extensions", {}).get(POINTER, {}).get("pointer"):
            found[channel_target(pointer)] = animation["samplers"][channel["sampler"]]
        elif "node" in target:
            found[ChannelTarget(target["node"], target["path"])] = animation["samplers"][channel["sampler"]]
    return found


class _AmongKeys(NamedTuple):
    """Where each of F times lies."""

    before: Ints  # (F,) keys
    after: Ints
    span: Floats  # (F, 1) seconds from the one to the other
    share: Floats  # (F, 1) of that


def _among_keys(keys: Floats, times: Floats) -> _AmongKeys:
    before = keys[1:].searchsorted(times, side="right")
    after = np.minimum(before + 1, len(keys) - 1)
    span = (keys[after] - keys[before])[:, None]
    share = np.minimum(np.maximum(times - keys[before], 0)[:, None] / np.maximum(span, TINY), 1)
    return _AmongKeys(before, after, span, share)


def all_sampled(gltf: Gltf, samplers: Samplers, times: Floats) -> dict[ChannelTarget, Floats]:
    places = cache(lambda index: _among_keys(gltf.key_times(index), times))  # most channels share their key times
    return {target: _sampled(gltf, target, sampler, times, places) for target, sampler in samplers.items()}


def _sampled(
    gltf: Gltf, target: ChannelTarget, sampler: dict[str, Any], times: Floats, places: Callable[[int], _AmongKeys]
) -> Floats:
    """(F, N) in the file's own form. Before the first key and after the last, the value holds."""
    keys, interpolation = gltf.key_times(sampler["input"]), sampler.get("interpolation", "LINEAR")
    values = gltf.floats(sampler["output"]).reshape(len(keys), 3 if interpolation == "CUBICSPLINE" else 1, -1)
    points = values[:, values.shape[1] // 2]
    if keys.tobytes() == times.tobytes():  # as a baked clip has it
        return points
    if interpolation != "CUBICSPLINE" and points[1:].tobytes() == points[:-1].tobytes():  # the quickest test
        return points[:1].repeat(len(times), 0)
    before, after, span, share = places(sampler["input"])
    start, end = points.take(before, 0), points.take(after, 0)
    if interpolation == "STEP" or not share.any():
        return start
    if interpolation == "CUBICSPLINE":
        slopes = (1 - share) * values[before, 2] - share * values[after, 0]
        return start + share * share * (3 - 2 * share) * (end - start) + span * share * (1 - share) * slopes
    if target.path == "rotation":
        return to_xyzw(quat.slerp(unit(from_xyzw(start)), unit(from_xyzw(end)), share[:, 0]))
    return start + share * (end - start)


def in_parents(tree: NodeTree, nodes: list[int], values: dict[ChannelTarget, Floats], frames: range) -> Floats:
    """(nodes, frames, 4, 4) each in its parent."""

    def table(path: str, defaults: Floats) -> Floats:
        filled = defaults[nodes, None].repeat(len(frames), 1)
        for row, node in enumerate(nodes):
            if (keyed := values.get(ChannelTarget(node, path))) is not None:
                filled[row] = keyed[frames.start : frames.stop]
        return filled

    rotations = unit(from_xyzw(table("rotation", to_xyzw(tree.rotations))))
    return composed(table("translation", tree.translations), rotations, table("scale", tree.scales))
