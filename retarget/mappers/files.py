"""The mappers in a bone map file."""

from pathlib import Path
from typing import Any

from ...character import Character
from ...character.bone_maps.files import OwnMap, read_map_file
from .kinds import Mapper, from_record


def load_mappers(path: Path, source: Character, target: Character) -> list[Mapper] | None:
    """None if it lists none. Those saved for the other direction are turned round."""
    content = read_map_file(path)
    if not isinstance(content, OwnMap) or content.mappers is None:
        return None
    return mappers_from(content.mappers, path.name, source, target)


def mappers_from(records: list[Any], file_name: str, source: Character, target: Character) -> list[Mapper]:
    mappers = [from_record(record, f"Mapper {i} of '{file_name}'") for i, record in enumerate(records, 1)]
    source_names, target_names = set(source.skeleton.names), set(target.skeleton.names)

    def fit(first: set[str], second: set[str]) -> int:
        return sum(first >= set(mapper.source) and second >= set(mapper.target) for mapper in mappers)

    return (
        [mapper.reversed() for mapper in mappers]
        if fit(target_names, source_names) > fit(source_names, target_names)
        else mappers
    )
