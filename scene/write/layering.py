"""Where a new action plays on an object whose active action is mixed with NLA strips.

The blend mode and the influence are the user's, and a whole pose that is added to another, or half applied, is no
result. So there the action plays on a track of its own, above the others.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from .. import borrow
from .results import add_track


@contextmanager
def at_full_strength(thing: bpy.types.Object) -> Iterator[None]:
    """For a while its active action replaces what its strips play, as a new one must while it is keyed and measured."""
    if not (data := thing.animation_data):
        yield
        return
    with borrow.setting(data, "action_blend_type", "REPLACE"), borrow.setting(data, "action_influence", 1.0):
        yield


def show_in_full(thing: bpy.types.Object) -> tuple[str, ...]:
    """Make the new, active action play as it was keyed. Returns a warning if it had to move to a track."""
    data = thing.animation_data
    # With no strips to mix with, Blender applies neither setting.
    tracks = [track for track in data.nla_tracks if track.strips and not track.mute] if data.use_nla else []
    if not (tracks and data.action) or (data.action_blend_type == "REPLACE" and data.action_influence == 1):
        return ()
    action, top = data.action, tracks[-1]
    if [strip.action for strip in top.strips] != [action]:
        top = add_track(action, thing, action.name)
    data.action = None
    return (
        f"'{thing.name}' mixes its active action with its NLA strips, so '{action.name}' plays on the track "
        f"'{top.name}': press Tab on that strip to edit it.",
    )
