"""Finding which bone is which in a file."""

from dataclasses import dataclass, replace
from pathlib import Path

import bpy

from ...character import Character, RetargetError
from ...character.bone_maps.files import map_as_text
from ...character.bone_maps.matching import load_map
from ...character.reference.rest_pose import with_usable_rest
from ...character.roles.findings import Findings, explain
from ...formats.atomic import atomic_write
from ...scene.files import opening
from ...scene.read import actions
from ...scene.read.characters import read_character


@dataclass(frozen=True)
class InspectedFile:
    character: Character
    actions: list[str]
    findings: Findings


def inspect_file(path: Path, bone_map: Path | None, save_map: Path | None) -> InspectedFile:
    """Replaces the open scene."""
    if save_map and (save_map.suffix.lower() != ".json" or save_map.is_dir()):
        raise RetargetError(f"'{save_map}' cannot take the bone map: name a .json file.")
    character, clips = _open(path)
    if bone_map:
        character = replace(character, bone_map=_either_side(bone_map, character))
    findings = explain(character)
    if save_map:
        with atomic_write(save_map) as draft:
            draft.write_text(map_as_text(findings.bone_map), encoding="utf-8")
    return InspectedFile(character, clips, findings)


def _open(path: Path) -> tuple[Character, list[str]]:
    """The character as a retarget would see it, and the names of its clips."""
    armature = opening.open_character(path)
    character, clips = replace(read_character(bpy.context, armature), name=path.name), list(actions.playable(armature))
    if character.skin is None and clips:  # its rest pose may be none
        clip = opening.open_clip(path, clips[0])
        character = with_usable_rest(clip.character, clip.motion)
    return character, clips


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
