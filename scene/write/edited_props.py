"""A clip's props in its bakes and edits: shown, hidden and carried as in the action that the new one is made from."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...character import Character, Clip, Motion
from ...character.props import Prop
from ...editing import Edit
from ...editing.carrying.travel import travel_of
from ...geometry.transforms import composed, decomposed
from ...geometry.vectors import Floats, unit
from ...retarget.root_motion.path import carried
from ..read.curves import sample
from ..read.props import SOLID_TYPES, geometry_of
from ..versions import curves_of
from .faces import copy_keys_beside
from .props import PROP_CHANNELS, key_prop, prop_keys


def copy_props(original: bpy.types.Action, armature: bpy.types.Object) -> None:
    """From another of its actions to the new one that it plays, which has the same timing."""
    copy_keys_beside(prop_keys(original, armature), armature)


def carry_props(
    originals: Sequence[bpy.types.Action | None],
    armature: bpy.types.Object,
    character: Character,
    clips: Sequence[Clip],
    edit: Edit,
    frames: Floats,
    home: Floats,
) -> None:
    """For the new action that it plays. `home` is its (4, 4) world matrix where the `character` rests."""
    keys = [list(prop_keys(original, armature)) if original else [] for original in originals]
    if not (things := {thing.name: thing for own in keys for thing, _, _ in own}):
        return
    from ...editing.carrying.props import edited_props

    with_props = []
    for own, clip in zip(keys, clips, strict=True):
        travel, props = travel_of(clip, character.skeleton), []
        for thing, action, slot in own:
            parents = _parents(thing, character, clip.motion, home if travel is None else travel @ home, home)
            solids = [each for each in (thing, *thing.children_recursive) if each.type in SOLID_TYPES]
            worlds = parents @ _matrices(thing, curves_of(action, slot), clip.frames)
            props.append(Prop.from_mesh(thing.name, *geometry_of(bpy.context, thing, solids), worlds))
        with_props.append(replace(clip, props=tuple(each for each in props if each.scales.any() and len(each.points))))
    motion = edit.motion if edit.travel is None else carried(edit.motion, edit.travel)
    found = {each.prop.name: each for each in edited_props(character, with_props, replace(edit, motion=motion))}
    for name, thing in things.items():
        worlds = found[name].in_world(character, edit.motion) if name in found else np.zeros((1, 4, 4))
        matrices = np.linalg.solve(_parents(thing, character, edit.motion, home, home), worlds)
        key_prop(thing, armature.animation_data.action, matrices.reshape(-1, 4, 4), frames)


def _parents(thing: bpy.types.Object, character: Character, motion: Motion, worlds: Floats, home: Floats) -> Floats:
    """(F, 4, 4) of what it hangs from: a bone, or else the armature, which has these world matrices."""
    if thing.parent_type != "BONE":
        return worlds
    bone = character.skeleton.index(thing.parent_bone)
    return composed(motion.positions[:, bone], motion.rotations[:, bone], decomposed(home)[2])


def _matrices(thing: bpy.types.Object, curves: list[bpy.types.FCurve], frames: Floats) -> Floats:
    """(F, 4, 4). A channel that has no curve stays as it is."""
    keyed = {(curve.data_path, curve.array_index): curve for curve in curves}
    places, turns, scales = (
        np.column_stack(
            [
                sample(keyed[path, index], frames) if (path, index) in keyed else np.full(len(frames), value)
                for index, value in enumerate(getattr(thing, path))
            ]
        )
        for path in PROP_CHANNELS
    )
    return composed(places, unit(turns), scales)
