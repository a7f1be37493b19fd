"""One click of Generate Walk: a walk as a new action on any armature with legs."""

from dataclasses import replace

import bpy

from ..editing.root_bone import root_place
from ..gait import WalkModel, WalkOptions
from ..gait.bodies.finding import find_walker
from ..gait.walking import WALK_NAME, generate_walk
from ..retarget.progress import Task, within
from .generating import key_generated, ready_to_animate, rig_and_animate
from .keying import Outcome
from .live_rig.links import follows_rig, is_live_rig
from .read.characters import read_character
from .read.skins import is_bare
from .read.timing import scene_fps
from .rigging.rigs import Rigged
from .target_checks import why_no_new_action
from .write.rigs.root_bone import new_root_bone

GENERATED = "\ngenerated"  # in place of a source's identity, which cannot start so
GENERATING_SHARE = 0.7


def why_not_walkable(context: bpy.types.Context, target: bpy.types.Object | None) -> str:
    """As a sentence for the user; empty if nothing stands in the way. It is quick enough for a redraw."""
    if target is None or context.scene.objects.get(target.name) is None:
        return "Pick an armature or a mesh as the target."
    if is_bare(target):
        return ""
    if target.type != "ARMATURE":
        return f"'{target.name}' is no armature: pick one as the target."
    if is_live_rig(target) or follows_rig(target):
        return f"'{target.name}' is part of a live rig: bake or remove that first."
    return why_no_new_action(target)


def rig_and_walk(
    context: bpy.types.Context, mesh: bpy.types.Object, names: str, options: WalkOptions, model: WalkModel
) -> Task[tuple[Rigged, Outcome]]:
    return rig_and_animate(context, mesh, names, lambda armature: walk_action(context, armature, options, model))


def walk_action(
    context: bpy.types.Context, target: bpy.types.Object, options: WalkOptions, model: WalkModel
) -> Task[Outcome]:
    """At the scene's rate and in its unit. Closed at any step, it leaves nothing behind."""
    scene = context.scene
    options = replace(options, fps=scene_fps(scene), unit=scene.unit_settings.scale_length)
    with ready_to_animate(context, target) as ready:
        character = ready.character
        if options.root == "bone" and not character.object_is_root and not find_walker(character).has_root_bone:
            ready.told.append(ready.changes.enter_context(new_root_bone(target, root_place(character))))
            ready.character = read_character(context, target)
        made = yield from within(generate_walk(ready.character, options, model), 0, GENERATING_SHARE)
        return (yield from within(key_generated(scene, ready, made, GENERATED, WALK_NAME), GENERATING_SHARE, 1))
