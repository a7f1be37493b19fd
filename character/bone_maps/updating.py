"""Saving a bone map over an earlier one, so that the work that went into that one is kept."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import RetargetError
from ..model import Character
from ..role_names import names_in
from ..roles.findings import explain
from ..roles.search import NoBiped
from .files import OwnMap, read_map_file
from .matching import BonesByRole, load_map


def earlier_map(path: Path, character: Character) -> OwnMap:
    """What a file that is about to be written holds, by this character's names. Refuses one that could not be kept."""
    if not path.is_file() or not path.stat().st_size:
        return OwnMap({}, None)
    try:
        content = read_map_file(path)
        if isinstance(content, OwnMap):
            return replace(content, bones=load_map(path, character, is_source=False))
    except RetargetError as error:
        raise RetargetError(f"'{path.name}' would be lost, so save under another name. {error}") from error
    raise RetargetError(f"'{path.name}' is another tool's bone map, and would be lost: save under another name.")


def with_earlier_corrections(character: Character, earlier: BonesByRole) -> Character:
    """The character's own corrections come first, and one of the earlier map's gives way only if it goes against them.

    A saved map lists every role. Beside a new correction, only those that would not be found anyway are corrections.
    """
    own = {role: names_in(names) for role, names in character.bone_map.items()}
    if own.items() <= earlier.items():
        return replace(character, bone_map=earlier)
    found = {}
    with suppress(RetargetError):
        found = explain(replace(character, bone_map={})).bone_map
    corrections = {role: names for role, names in earlier.items() if role not in own and names != found.get(role)}
    if _can_be(character, corrections | own):
        return replace(character, bone_map=corrections | own)
    for role, names in corrections.items():
        if _can_be(character, own | {role: names}):
            own[role] = names
    return replace(character, bone_map=own)


def _can_be(character: Character, bones: BonesByRole) -> bool:
    try:
        with suppress(NoBiped):
            explain(replace(character, bone_map=bones))
    except RetargetError:
        return False
    return True


def with_earlier_mappers(records: list[Any] | None, earlier: list[Any] | None) -> list[Any] | None:
    """Mappers as a file holds them. An earlier one gives way to one that moves the same bones."""
    if records is None or earlier is None:
        return earlier if records is None else records
    moved = {_bones(record, "target") for record in records}
    pairs = {(_bones(record, "source"), _bones(record, "target")) for record in records}
    return records + [
        record
        for record in earlier
        if _bones(record, "target") not in moved
        and (_bones(record, "target"), _bones(record, "source")) not in pairs  # saved for the other direction
    ]


def _bones(record: Any, side: str) -> str:
    """As text, since the file may hold anything there."""
    bones = record.get(side) if isinstance(record, dict) else record
    return json.dumps([bones] if isinstance(bones, str) else bones)
