"""Finding which bone is which in a file."""

from dataclasses import dataclass, replace
from pathlib import Path

from ....character import Character, RetargetError
from ....character.bone_maps.files import OwnMap, map_as_text, read_map_file
from ....character.bone_maps.matching import load_map
from ....character.bone_maps.updating import earlier_map, with_earlier_corrections, with_earlier_mappers
from ....character.errors import NoArmature
from ....character.reference.rest_pose import with_usable_rest
from ....character.roles.findings import Findings, explain
from ....formats.atomic import atomic_write
from ....formats.clips import load_contents
from ....formats.kinds import check_readable, kind_of
from ....formats.options import READ_DEFAULTS, ReadOptions
from ..delivery import open_source


@dataclass(frozen=True)
class InspectedFile:
    character: Character
    actions: list[str]
    warnings: tuple[str, ...]  # such as the character that was taken, or the rate that was assumed


def inspect_file(path: Path, options: ReadOptions = READ_DEFAULTS) -> InspectedFile:
    """It may replace the open scene."""
    try:
        return InspectedFile(*_open(path, options))
    except NoArmature as error:
        raise RetargetError(
            f"'{path.name}' has no armature: export the character with its skeleton, or give a bare mesh one with "
            "`rigspace rig`."
        ) from error


def inspect_bones(character: Character, bone_map: Path | None, save_map: Path | None) -> Findings:
    if save_map and (save_map.suffix.lower() != ".json" or save_map.is_dir()):
        raise RetargetError(f"'{save_map}' cannot take the bone map: name a .json file.")
    if bone_map:
        character = replace(character, bone_map=_either_side(bone_map, character))
    return _save_map(character, save_map, bone_map) if save_map else explain(character)


def _save_map(character: Character, path: Path, given: Path | None) -> Findings:
    """With the mappers of the `given` map, and with what the file held before."""
    earlier, content = earlier_map(path, character), read_map_file(given) if given else None
    mappers = earlier.mappers
    if isinstance(content, OwnMap) and content.mappers != mappers:
        mappers = with_earlier_mappers(content.mappers, mappers)
    findings = explain(with_earlier_corrections(character, earlier.bones))
    with atomic_write(path) as draft:
        draft.write_text(map_as_text(findings.bone_map, mappers, earlier.others), encoding="utf-8")
    return findings


def _open(path: Path, options: ReadOptions) -> tuple[Character, list[str], tuple[str, ...]]:
    """The character as a retarget would see it, the names of its clips, and the warnings of reading it."""
    check_readable(path)
    if kind_of(path).load:
        contents = load_contents(path, options)
        character, clips = contents.character(), [clip.action for clip in contents.clips]
        if kind_of(path).motion_only and clips:
            return character, clips, contents.clips[0].read().warnings
    else:
        from .. import conversion

        character, clips = conversion.open_with_actions(path, options)
    warnings = character.warnings
    if character.skin is None and clips:  # its rest pose may be none
        clip = open_source(path, clips[0], options=options)
        character = with_usable_rest(clip.character, clip.motion)
    return character, clips, warnings


def _either_side(path: Path, character: Character) -> dict[str, tuple[str, ...]]:
    """Another tool's map has a source and a target: take the side that names more of these bones."""
    maps, refusals = [], []
    for is_source in (False, True):
        try:
            maps.append(load_map(path, character, is_source))
        except RetargetError as error:
            refusals.append(error)
    if not maps:
        raise refusals[0]
    return max(maps, key=len)
