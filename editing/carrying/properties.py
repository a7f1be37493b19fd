"""The face, scale and property animation of the clips that an edit was made of, on the edit's frames."""

from collections.abc import Sequence

import numpy as np

from ...character import Skeleton
from ...character.clip import Clip, Properties, Property
from ...character.faces import VRM_PRESETS, opposite_name
from ...geometry.vectors import Floats, Ints, ramp
from ..edits.looping import SEAM_SECONDS
from ..result import Edit

AT_REST_BY_KIND = {"scale": np.ones((1, 3)), "shape": np.zeros((1, 1)), "expression": np.zeros((1, 1))}


def retimed_properties(clips: Sequence[Clip], edit: Edit, skeleton: Skeleton) -> Properties:
    """A clip that does not animate a scale or a part of the face has it at rest. Other properties hold there."""
    shown = [
        (clip, frames, share)
        for clip, frames, share in zip(clips, edit.sources.T, shares_of(edit).T, strict=True)
        if share.any()
    ]
    found: Properties = {}
    for key in dict.fromkeys(key for clip, _, _ in shown for key in clip.properties):
        default = AT_REST_BY_KIND.get(key.kind)
        parts = [
            (values_on_frames(values, frames), share[:, None])
            for clip, frames, share in shown
            if (values := clip.properties.get(key, default)) is not None
        ]
        weights = np.sum([share for _, share in parts], 0)
        known = np.flatnonzero(weights > 0)
        mixed = np.sum([values * share for values, share in parts], 0)[known] / weights[known]
        mixed = values_on_frames(mixed, np.interp(np.arange(len(weights)), known, np.arange(len(known))))
        found[key] = _closed(mixed, edit.motion.fps) if edit.loops else mixed
    if edit.opposites is None:
        return found
    return {_mirrored(key, edit.opposites, skeleton, clips[0]): values for key, values in found.items()}


def shares_of(edit: Edit) -> Floats:
    """(F, clips) how much each clip counts on each of its frames."""
    return np.isfinite(edit.sources) * (1.0 if edit.shares is None else edit.shares)


def values_on_frames(values: Floats, frames: Floats) -> Floats:
    """Frames past the last are of a loop's later cycles."""
    last, frames = len(values) - 1, np.nan_to_num(frames)
    frames = np.where(frames > last + 0.5, frames % max(last, 1), frames)
    return np.column_stack([np.interp(frames, np.arange(len(values)), column) for column in values.T])


def _closed(values: Floats, fps: float) -> Floats:
    """Only the end is bent to meet the start: spread over the cycle, the gap would leave an eye half shut all along."""
    last = len(values) - 1
    return values + ramp(np.arange(len(values)), max(0, last - SEAM_SECONDS * fps), last)[:, None] * (
        values[0] - values[-1]
    )


def _mirrored(key: Property, opposites: Ints, skeleton: Skeleton, clip: Clip) -> Property:
    """A bone's scale goes over to the other side with its motion, and so does a wink."""
    face = clip.character.face
    keyed = [each.name for each in clip.properties if each[:2] == key[:2]]
    if key.kind == "expression":
        return key._replace(name=opposite_name(key.name, [*keyed, *face.expressions, *VRM_PRESETS]))
    if key.kind == "shape":
        # Each eye may be a mesh of its own.
        for mesh in dict.fromkeys([opposite_name(key.owner, face.shapes), key.owner]):
            names = face.shapes.get(mesh, keyed)
            if (name := opposite_name(key.name, names)) in names:
                return Property("shape", mesh, name)
    if key.kind == "scale" and key.owner in skeleton.names and (bone := opposites[skeleton.index(key.owner)]) >= 0:
        return key._replace(owner=skeleton.names[bone])
    return key
