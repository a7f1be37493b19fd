"""Keys as the animations of a GLB."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....geometry.vectors import Floats, Ints
from ...animation import NO_CHANGE
from ..sampling import POINTER, ChannelTarget
from .packing import GlbBuilder

VISIBLE = "/extensions/KHR_node_visibility/visible"  # how the pointer to that of a node ends
IN_AN_EXTENSION = re.compile(r"/(?P<list>nodes|materials)/(?P<number>\d+)/extensions/(?P<extension>\w+)/\w+")
Keys = dict[ChannelTarget, Floats]  # (F, N) in the file's own form; (1, N) for a value that holds


@dataclass(frozen=True, eq=False)
class KeyedClip:
    name: str
    times: Floats  # (F,) seconds
    keys: Keys
    kept: Mapping[ChannelTarget, Ints] = field(default_factory=dict)  # the frames, where not all need a key


def add_clips(glb: GlbBuilder, clips: list[KeyedClip]) -> None:
    """With linear keys. What does not change gets one at either end. Numbers that come again are stored once."""
    places: dict[tuple[bool, int, bytes], int] = {}
    tables: list[Floats] = []

    def stored(table: Floats, is_time: bool) -> int:
        place = places.setdefault((is_time, table.shape[1], table.astype(np.float32).tobytes()), len(tables))
        if place == len(tables):
            tables.append(table)
        return place

    samplers: list[list[tuple[int, int]]] = []
    for clip in clips:
        samplers.append([])
        every_frame = np.arange(len(clip.times))
        ends = np.unique(every_frame[[0, -1]])
        for target, values in clip.keys.items():
            if _holds(values):
                frames, table = ends, values[:1].repeat(len(ends), 0)
            else:
                frames = clip.kept.get(target, every_frame)
                table = values.take(frames, 0)
            table = table.reshape(-1, 1) if target.path == "weights" or table.shape[1] > 4 else table
            samplers[-1].append((stored(clip.times[frames, None], True), stored(table, False)))
    accessors = glb.add_floats(tables) if tables else []
    for place in {times for pairs in samplers for times, _ in pairs}:
        first, last = tables[place][[0, -1]].astype(np.float32).tolist()
        glb.document["accessors"][accessors[place]] |= {"min": first, "max": last}
    for clip, pairs in zip(clips, samplers, strict=True):
        samplers_of_clip = [
            {"input": accessors[times], "output": accessors[values], "interpolation": "LINEAR"}
            for times, values in pairs
        ]
        record = {
            "name": clip.name,
            "channels": [{"sampler": i, "target": _target_record(target)} for i, target in enumerate(clip.keys)],
            "samplers": samplers_of_clip,
        }
        for target, sampler, (_, place) in zip(clip.keys, samplers_of_clip, pairs, strict=True):
            if target.node < 0 and target.pointer.endswith(VISIBLE):
                # A switch is stored in bytes, and does not fade.
                sampler |= {"output": glb.add_switches(tables[place][:, 0] >= 0.5), "interpolation": "STEP"}
        glb.document.setdefault("animations", []).append(record)
    for pointer in dict.fromkeys(target.pointer for clip in clips for target in clip.keys if target.node < 0):
        _declare(glb, POINTER)
        if extended := IN_AN_EXTENSION.fullmatch(pointer):  # its object has to be there, if only with its defaults
            owner = glb.document[extended["list"]][int(extended["number"])]
            owner.setdefault("extensions", {}).setdefault(extended["extension"], {})
            _declare(glb, extended["extension"])


def _declare(glb: GlbBuilder, extension: str) -> None:
    if extension not in glb.document.setdefault("extensionsUsed", []):
        glb.document["extensionsUsed"].append(extension)


def hold_in(glb: GlbBuilder, record: dict[str, Any], held: Keys) -> None:
    """Make an animation that the file came with hold these values too, for as long as it plays."""
    times = np.concatenate([glb.gltf.key_times(index) for index in {each["input"] for each in record["samplers"]}])
    add_clips(glb, [KeyedClip("", np.unique([times.min(), times.max()]), held)])
    added, first = glb.document["animations"].pop(), len(record["samplers"])
    record["channels"] += [each | {"sampler": first + each["sampler"]} for each in added["channels"]]
    record["samplers"] += added["samplers"]


def _holds(values: Floats) -> bool:
    return len(values) == 1 or bool(np.abs(values - values[0]).max() <= NO_CHANGE * np.abs(values[0]).max())


def _target_record(target: ChannelTarget) -> dict[str, Any]:
    if target.node >= 0:
        return {"node": target.node, "path": target.path}
    return {"path": "pointer", "extensions": {POINTER: {"pointer": target.pointer}}}
