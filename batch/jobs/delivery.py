"""The ways in and out of a job: by our own readers and writers where there are any, and else through Blender.

Blender's modules are imported only then, as loading Blender takes longer than most jobs do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...character import Character, Clip
from ...editing.key_reduction import allowance_of
from ...formats import clips as loading
from ...formats.animation import Animation, NotInPlace
from ...formats.atomic import atomic_write
from ...formats.contents import UnreadClip
from ...formats.kinds import check_source, check_target, is_in_place, kind_of, needs_blender
from ...formats.options import READ_DEFAULTS, WRITE_DEFAULTS, ReadOptions, WriteOptions
from ...retarget.result import Result

MILLIMETRE = 1e-3  # files are read in metres


@dataclass(frozen=True)
class OpenTarget:
    path: Path
    character: Character
    armature: Any = None  # if Blender has read it: its object in the open scene, which holds nothing else
    used: list[str] = field(default_factory=list)  # and the other files that it read for it


def open_source(
    path: Path, action: str | None, with_properties: bool = False, options: ReadOptions = READ_DEFAULTS
) -> Clip:
    """It may replace the open scene."""
    check_source(path)
    if kind_of(path).load:
        return loading.load_clip(path, action, options)
    from ...scene.files import opening

    return opening.open_clip(path, action, with_properties, options)


def list_source(path: Path, options: ReadOptions) -> list[UnreadClip]:
    """It may replace the open scene. Read the clips before anything else does."""
    check_source(path)
    if kind_of(path).load:
        return loading.list_clips(path, options)
    from ...scene.files import opening

    return opening.list_clips(path, options)


def open_target(
    path: Path,
    suffix: str | None,
    at_first_key: bool = False,
    options: ReadOptions = READ_DEFAULTS,
    with_props: bool = False,
) -> OpenTarget:
    """For an output of that kind, or with None for arrays. It may replace the open scene."""
    check_target(path)
    if not needs_blender(path, suffix):
        return OpenTarget(path, loading.load_character(path, options))
    from . import conversion

    return OpenTarget(path, *conversion.open_alone(path, at_first_key, options, with_props))


def open_performer(path: Path, clip: Clip, suffix: str, options: ReadOptions) -> OpenTarget:
    """The character of a clip's own file, for an output of that kind. It may replace the open scene."""
    if not kind_of(path).motion_only:
        is_one_of_several = not options.character and (clip.character.warnings or not kind_of(path).load)
        named = replace(options, character=clip.character.armature) if is_one_of_several else options
        with_props = kind_of(path).convert_with_curves is not None and path.suffix.lower() == suffix.lower()
        return open_target(path, suffix, at_first_key=True, options=named, with_props=with_props)
    if is_in_place(path, suffix):
        return OpenTarget(path, clip.character)
    from . import conversion

    return OpenTarget(path, *conversion.build_alone(clip.character, path))


def write_results(
    target: Path,
    character: Character,
    clips: Sequence[Clip],
    results: Sequence[Result],
    output: Path,
    options: WriteOptions,
    armature: Callable[[], Any],
) -> list[str]:
    """Each under its clip's name. Returns the warnings of writing. `armature` is called if Blender has to convert."""

    def converted() -> list[str]:
        from . import conversion

        return conversion.convert_results(armature(), character, clips, results, output, options)

    animations = [
        animation_of(clip.name, character, result, options) for clip, result in zip(clips, results, strict=True)
    ]
    return deliver(target, animations, output, [], converted, options)


def animation_of(name: str, character: Character, result: Result, options: WriteOptions) -> Animation:
    allowance = allowance_of(result, options.key_tolerance * MILLIMETRE) if options.key_tolerance else None
    return Animation(
        name,
        character.skeleton,
        result.motion,
        result.keyed,
        result.travel,
        result.properties,
        allowance,
        character,
        result.expressions,
        result.props,
    )


def deliver(
    target: Path,
    animations: Sequence[Animation],
    output: Path,
    warnings: list[str],
    converted: Callable[[], list[str]],
    options: WriteOptions = WRITE_DEFAULTS,
) -> list[str]:
    """Add the animations to the target's own file, else have it `converted`, which returns all warnings itself."""
    add_animations = kind_of(output).add_animations
    if add_animations is None or not is_in_place(target, output.suffix):
        return converted()
    try:
        with atomic_write(output) as draft:
            return warnings + add_animations(target, animations, draft, options)
    except NotInPlace as reason:
        return [*converted(), str(reason)]
