"""The ways in and out of a job: by our own readers and writers where there are any, and else through Blender.

`conversion` is imported only then, as loading Blender takes longer than most jobs do.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...character import Character, Clip
from ...formats.animation import Animation, NotInPlace
from ...formats.atomic import atomic_write
from ...formats.clips import load_character, load_clip
from ...formats.kinds import check_readable, is_in_place, kind_of
from ...retarget.result import Result


@dataclass(frozen=True)
class OpenTarget:
    path: Path
    character: Character
    armature: Any = None  # if Blender has read it: its object in the open scene, which holds nothing else
    used: list[str] = field(default_factory=list)  # and the other files that it read for it


def open_source(path: Path, action: str | None, with_properties: bool = False) -> Clip:
    """It may replace the open scene."""
    check_readable(path)
    if kind_of(path).load:
        return load_clip(path, action)
    from ...scene.files import opening

    return opening.open_clip(path, action, with_properties)


def open_target(path: Path, suffix: str | None, at_first_key: bool = False) -> OpenTarget:
    """For an output of that kind, or with None for arrays. It may replace the open scene."""
    check_readable(path)
    if kind_of(path).load and (suffix is None or is_in_place(path, suffix)):
        return OpenTarget(path, load_character(path))
    from . import conversion

    return OpenTarget(path, *conversion.open_alone(path, at_first_key))


def write_result(
    target: Path, character: Character, clip: Clip, result: Result, output: Path, armature: Callable[[], Any]
) -> list[str]:
    """Returns the warnings. `armature` is called if Blender has to convert the target."""

    def converted() -> list[str]:
        from . import conversion

        return conversion.convert_result(armature(), character, clip, result, output)

    animation = Animation(clip.name, character.skeleton, result.motion, result.keyed, result.travel)
    return deliver(target, animation, output, [*clip.warnings, *result.warnings], converted)


def deliver(
    target: Path, animation: Animation, output: Path, warnings: list[str], converted: Callable[[], list[str]]
) -> list[str]:
    """Add the animation to the target's own file, else have it `converted`, which returns all warnings itself."""
    add_animation = kind_of(output).add_animation
    if add_animation is None or not is_in_place(target, output.suffix):
        return converted()
    try:
        with atomic_write(output) as draft:
            return warnings + add_animation(target, animation, draft)
    except NotInPlace as reason:
        return [*converted(), str(reason)]
