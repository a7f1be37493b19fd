"""A VRM Animation: a glTF file with no skin, whose extension says which nodes are bones, expressions and the gaze."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...character import Clip, RetargetError
from ...character.clip import Properties, Property
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Z, arctangent, unit
from ..contents import FileContents, UnreadClip
from ..gltf.clips import contents_of
from ..gltf.document import well_formed
from ..gltf.sampling import ChannelTarget
from ..gltf.skeleton import from_xyzw, read_tree, skeleton_of
from ..gltf.storage import open_gltf
from ..options import ReadOptions

VRM_ANIMATION = "VRMC_vrm_animation"
FULL_GAZE = np.pi / 2  # at which a look expression has its whole weight, by VRM's default range map


def load_vrma(path: Path, options: ReadOptions) -> FileContents:
    gltf = open_gltf(path)
    with well_formed(path):
        extension = gltf.document.get("extensions", {}).get(VRM_ANIMATION, {})
        if not (bones := _nodes(extension.get("humanoid", {}).get("humanBones", {}))):
            raise RetargetError(f"'{path.name}' names no humanoid bones in {VRM_ANIMATION}: export it again as VRMA.")
        groups = extension.get("expressions", {})
        expressions = _nodes(groups.get("custom", {})) | _nodes(groups.get("preset", {}))
        gaze = extension.get("lookAt", {}).get("node")
        face = [*expressions.values(), *([] if gaze is None else [gaze])]
        if not all(0 <= node < len(gltf.all("nodes")) for node in (*bones.values(), *face)):
            raise RetargetError(f"'{path.name}' names a node that it lacks in {VRM_ANIMATION}: export it again.")
        contents = contents_of(gltf, [skeleton_of(gltf, read_tree(gltf), list(bones.values()))], face)

    def read(unread: UnreadClip, name: str) -> Clip:
        clip = unread.read()
        return replace(clip, name=name, properties=_face(clip.properties, expressions, gaze))

    # Exporters give a file's one animation a stock name.
    names = [each.name for each in contents.clips] if contents.clips[1:] else [path.stem]
    clips = [
        replace(each, name=name, read=partial(read, each, name))
        for each, name in zip(contents.clips, names, strict=False)
    ]
    return replace(contents, clips=clips)


def _nodes(table: dict[str, Any]) -> dict[str, int]:
    return {name: entry["node"] for name, entry in table.items()}


def _face(keyed: Properties, expressions: dict[str, int], gaze: int | None) -> Properties:
    """An expression's weight is its node's X. The gaze becomes the four look expressions."""

    def keys(node: int, path: str) -> Floats | None:
        return keyed.get(Property("gltf", "", ChannelTarget(node, path).pointer))

    weights = {
        name: moves[:, 0] for name, node in expressions.items() if (moves := keys(node, "translation")) is not None
    }
    if gaze is not None and (turns := keys(gaze, "rotation")) is not None:
        left, up, ahead = quat.rotate(unit(from_xyzw(turns)), Z).T
        yaw, pitch = arctangent(left, ahead) / FULL_GAZE, arctangent(up, np.hypot(left, ahead)) / FULL_GAZE
        weights |= {"lookLeft": yaw, "lookRight": -yaw, "lookUp": pitch, "lookDown": -pitch}
    return {Property("expression", "", name): np.clip(each, 0, 1)[:, None] for name, each in weights.items()}
