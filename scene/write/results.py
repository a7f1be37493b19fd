"""What becomes of a result once it is keyed: its name and markers, its place in the NLA, and its earlier self."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import bpy
import numpy as np

from ...character import Clip
from ...retarget.quality.report import Flag, Measure, Report
from ..pins.offsets import Offset
from ..read.curves import read_interpolations, read_keys
from ..versions import HAS_SLOTS, all_curves, name_beside, slots_of
from .faces import FaceKeys, face_keys
from .props import hide_props_in, prop_copies, prop_keys
from .records import RESULT, ActionRecord, actions_on, is_made_for, naming, read_record, strips_of, write_record


def add_markers(action: bpy.types.Action, clip: Clip) -> None:
    for name, frame in clip.markers:
        if clip.frames[0] - 0.5 <= frame <= clip.frames[-1] + 0.5:
            action.pose_markers.new(name).frame = round(frame)


def made_for(action: bpy.types.Action) -> str:
    """The name of the armature that this action was retargeted onto; empty for any other action."""
    return str(_record(action).get("target", ""))


def given_name(action: bpy.types.Action) -> str:
    """What a result's action was called when it was made, which the user may have changed since."""
    return str(_record(action).get("action", action.name))


def clip_name_of(action: bpy.types.Action) -> str:
    """What a result is called in an exported file: as its source's clip is, unless the user has renamed it."""
    record = _record(action)
    if given_name(action) != action.name:
        return str(action.name)
    return str(record.get("name") or str(record.get("clip", "")).rsplit("\n", 3)[0] or action.name)


def flags_of(action: bpy.types.Action) -> list[Flag] | None:
    """What the report flagged in a result when it was made. None if that is not known, as for any other action."""
    flags = _record(action).get("flags")
    return None if flags is None else [Flag(*flag) for flag in flags]


def result_finder(target: bpy.types.Object) -> Callable[[str, str | None], bpy.types.Action | None]:
    """It takes a source's identity and a clip's name, or None for any clip of that source.

    Of several results of that clip on this target, it gives the one that plays, else the newest.
    """
    playing = target.animation_data and target.animation_data.action
    found: dict[tuple[Any, str | None], bpy.types.Action] = {}
    for action in sorted(bpy.data.actions, key=lambda each: (each == playing, each.session_uid)):
        if (record := _record(action)) and is_made_for(action, target):
            for clip in (str(record.get("clip")).rsplit("\n", 3)[0], None):
                found[record.get("source"), clip] = action
    return lambda source, clip: found.get((_digest(source), clip))


def report_on(action: bpy.types.Action) -> Report:
    """A result's quality when it was made. Empty if that is not known."""
    return {figure: Measure(**fields) for figure, fields in _record(action).get("report", {}).items()}


def record_text(action: bpy.types.Action) -> str:
    """It tells a result from any other, whatever it is renamed to, and an undo takes it back with the keys."""
    return str(action.get(RESULT, ""))


@dataclass(frozen=True)
class Origin:
    """Where a result came from. One of the same source, clip and target is an earlier run of the same."""

    source: str
    clip: str
    own: str  # the action that the target played before
    name: str  # of the clip, with its frame range if it is only a part
    folder: str = ""  # that was the source, if the clip's file was one of a folder


def own_action(target: bpy.types.Object, source: str) -> tuple[bpy.types.Action | None, bool]:
    """The target's own action; and whether an untouched result of this source plays in its place."""
    data = target.animation_data
    for action in ([data.action] if data.action else [strip.action for strip in strips_of(target)]) if data else ():
        record = _record(action) if action else {}
        if _digest(source) in (record.get("source"), record.get("folder")) and is_untouched(action, target):
            return played_before(action), True
    return data and data.action, False


def settle(
    action: bpy.types.Action,
    target: bpy.types.Object,
    origin: Origin,
    name: str,
    flags: Sequence[Flag],
    report: Report,
    offsets: Sequence[Offset] = (),
) -> None:
    """Name a new result. It takes the place of an earlier run's that is still as we left it."""
    same = {"source": _digest(origin.source), "clip": origin.clip}
    faces = _keys_beside(action, target)
    for earlier in [each for each in bpy.data.actions if same.items() <= _record(each).items()]:
        if _only_on(earlier, target) and is_untouched(earlier, target):
            for strip in strips_of(target):
                if strip.action == earlier:
                    _play_in(strip, action)
            for shapes, own, slot in faces:
                for strip in strips_of(shapes):
                    if strip.action in [each.action for each in _keys_beside(earlier, target)]:
                        _play_in(strip, own, slot)
            action.use_fake_user |= earlier.use_fake_user
            bpy.data.batch_remove(_with_faces(earlier, target))
    action.name = free_action_name(name, action)
    for shapes, own, _ in (each for each in faces if each.action != action):
        own.name = name_beside(action, shapes)
    names = {"own": origin.own, "name": origin.name, "action": action.name}
    names |= {"folder": _digest(origin.folder)} if origin.folder else {}
    write_record(action, RESULT, same | names)
    renew(action, target, flags, report, offsets)
    if prop_copies(target):
        _hide_new_props(target)


def _hide_new_props(target: bpy.types.Object) -> None:
    """In its earlier results, bakes and edits, or an export would show them in every clip."""
    for action in [each for each in bpy.data.actions if is_made_for(each, target) and not each.library]:
        if len(list(prop_keys(action, target))) < len(prop_copies(target)):
            was_untouched = is_untouched(action, target)
            hide_props_in(action, target)
            if was_untouched:
                write_record(action, RESULT, _record(action) | {"fingerprint": _fingerprint(action, target)})


def renew(
    action: bpy.types.Action, target: bpy.types.Object, flags: Sequence[Flag], report: Report, offsets: Sequence[Offset]
) -> None:
    """Record that a result's present keys are our own, how good they are, and what pins have given them."""
    quality = {"flags": flags, "report": {figure: asdict(measure) for figure, measure in report.items()}}
    keys = {"offsets": offsets, "fingerprint": _fingerprint(action, target)}
    write_record(action, RESULT, _record(action) | naming(target) | quality | keys)


def played_before(action: bpy.types.Action) -> bpy.types.Action | None:
    """The target's own action, whose place a result has taken."""
    return bpy.data.actions.get(str(_record(action).get("own")))


def _digest(source: str) -> str:
    """A path is nothing to leave in a file that may be passed on."""
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()[:16]


def is_untouched(action: bpy.types.Action, target: bpy.types.Object) -> bool:
    return is_made_for(action, target) and _record(action).get("fingerprint") == _fingerprint(action, target)


def push_to_nla(action: bpy.types.Action, target: bpy.types.Object, name: str) -> None:
    """On a track of its own, with the clip's name: that is what exporters call it."""
    for owner, own, slot in ((target, action, None), *_keys_beside(action, target)):
        if not any(strip.action == own for strip in strips_of(owner)):
            add_track(own, owner, name, slot)
        if owner.animation_data.action == own:
            owner.animation_data.action = None


def add_track(action: bpy.types.Action, target: bpy.types.ID, name: str, slot: Any = None) -> bpy.types.NlaTrack:
    """Above the others, with one strip that plays the action on its own frames."""
    track = target.animation_data.nla_tracks.new()
    strip = track.strips.new(name, int(action.frame_range[0]), action)
    track.name = strip.name = name
    strip.frame_start_ui = action.frame_range[0]
    _play_in(strip, action, slot)
    return track


def free_action_name(name: str, action: bpy.types.Action) -> str:
    """Blender 4.2 would give a taken name to the newcomer, and rename the user's action instead."""
    probe = bpy.data.actions.new(name) if action.name != name else None
    free = probe.name if probe else name
    if probe:
        bpy.data.actions.remove(probe)
    return str(free)


def _play_in(strip: bpy.types.NlaStrip, action: bpy.types.Action, slot: Any = None) -> None:
    strip.action = action
    if HAS_SLOTS:
        strip.action_slot = slot or slots_of(action)[0]


def _record(action: bpy.types.Action) -> ActionRecord:
    return read_record(action, RESULT)


def _keys_beside(action: bpy.types.Action, target: bpy.types.Object) -> list[FaceKeys]:
    return [*face_keys(action, target), *prop_keys(action, target)]


def _with_faces(action: bpy.types.Action, target: bpy.types.Object) -> list[bpy.types.Action]:
    """A result, and any actions of their own that its face has."""
    faces = {face.action for face in _keys_beside(action, target)} - {action}
    return [action, *sorted(faces, key=lambda each: each.name)]


def _only_on(action: bpy.types.Action, target: bpy.types.Object) -> bool:
    owners = [target, *(face.shapes for face in _keys_beside(action, target))]
    played = [own for each in owners for own in actions_on(each)]
    return all(
        not (each.library or each.asset_data) and each.users - each.use_fake_user <= played.count(each)
        for each in _with_faces(action, target)
    )


def _fingerprint(action: bpy.types.Action, target: bpy.types.Object) -> str:
    """It changes with anything that an animator can do to a result or its face, down to renaming it."""
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    own = [key for key in action.keys() if key != RESULT]  # noqa: SIM118
    digest = hashlib.sha256(repr((action.name, markers, own, action.use_frame_range, action.use_cyclic)).encode())
    for curve in (curve for each in _with_faces(action, target) for curve in all_curves(each)):
        muted = curve.mute or bool(curve.group and curve.group.mute)
        digest.update(
            repr((curve.data_path, curve.array_index, muted, curve.extrapolation, len(curve.modifiers))).encode()
        )
        points = curve.keyframe_points
        curved = bool(points) and points[0].interpolation == "BEZIER"
        for name in ("co", "handle_left", "handle_right") if curved else ("co",):
            digest.update(read_keys(curve, name).astype(np.float32).tobytes())
        digest.update(read_interpolations(curve).astype(np.int32).tobytes())
    return digest.hexdigest()
