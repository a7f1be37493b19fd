"""Bone maps as files: RigSpace's own JSON, and reading those of Auto-Rig Pro and Rokoko."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import RetargetError
from ..role_names import CHAINS, ROLES, BoneMap, names_in, part_of
from ..roles.stated import check_role
from .foreign import ForeignMap, parse_bmap, parse_rokoko

FORMAT, FORMAT_VERSION = "rigspace-bone-map", 1
KEYS = ("format", "version", "bones", "mappers")
LARGEST_MAP = 4_000_000
MAP_KINDS = "a RigSpace or Rokoko .json, or an Auto-Rig Pro .bmap"


@dataclass(frozen=True)
class OwnMap:
    bones: dict[str, tuple[str, ...]]
    mappers: list[Any] | None  # as they stand in the file
    others: dict[str, Any] = field(default_factory=dict)  # keys that mean nothing to RigSpace, such as a user's notes


def map_as_text(
    bone_map: BoneMap, mappers: list[dict[str, Any]] | None = None, others: dict[str, Any] | None = None
) -> str:
    """A role or a mapper to a line, for people to edit."""

    def entry(role: str) -> str:
        names = names_in(bone_map[role])
        return json.dumps(names if part_of(role) in CHAINS else (*names, None)[0], ensure_ascii=False)

    lines = ",\n".join(f'    "{role}": {entry(role)}' for role in ROLES if role in bone_map)
    records = ",\n".join(f"    {json.dumps(record, ensure_ascii=False)}" for record in mappers or ())
    more = "" if mappers is None else f',\n  "mappers": [\n{records}\n  ]'
    for key, value in (others or {}).items():
        more += f",\n  {json.dumps(key, ensure_ascii=False)}: {json.dumps(value, ensure_ascii=False)}"
    return f'{{\n  "format": "{FORMAT}",\n  "version": {FORMAT_VERSION},\n  "bones": {{\n{lines}\n  }}{more}\n}}\n'


def read_map_file(path: Path) -> OwnMap | ForeignMap:
    text, where = _read_text(path), f"'{path.name}'"
    if path.suffix.lower() == ".bmap":
        return parse_bmap(text, where)
    content = _parse_json(text, where)
    return parse_rokoko(content, where) if "rokoko_custom_names" in content else _own(content, where)


def map_from_text(text: str, where: str) -> dict[str, tuple[str, ...]]:
    return _own(_parse_json(text, where), where).bones


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_MAP:
            raise RetargetError(f"'{path.name}' is far too large for a bone map: pick {MAP_KINDS}.")
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise RetargetError(f"The bone map '{path}' cannot be read ({error.strerror}): check the path.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RetargetError(f"'{path.name}' is not UTF-8 text, in line {line}: save it as UTF-8.") from error


def _parse_json(text: str, where: str) -> dict[str, Any]:
    try:
        content = json.loads(text, object_pairs_hook=_refusing_repeats(where))
    except json.JSONDecodeError as error:
        cause, line = _json_fault(error)
        raise RetargetError(f"{where} is no valid JSON, as {cause} in line {line}: mend that line.") from error
    except (RecursionError, ValueError) as error:
        raise RetargetError(f"{where} is no bone map: pick {MAP_KINDS}.") from error
    if not isinstance(content, dict):
        raise RetargetError(f"{where} is no bone map: pick {MAP_KINDS}.")
    return content


def _json_fault(error: json.JSONDecodeError) -> tuple[str, int]:
    """The slips of an editing hand, in plain words."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not after.strip() or error.msg.startswith("Unterminated"):
        return "it is cut off", error.lineno
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "}]"):
        return "a comma comes before a closing bracket", before.count("\n") + 1
    if after.startswith(("//", "/*", "#")):
        return "there is a comment", error.lineno
    if after[0] in "'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}":
        return 'quotes other than " are used', error.lineno
    if "',' delimiter" in error.msg and after[0] == '"':
        return "a comma is missing", before.count("\n") + 1
    if "escape" in error.msg:
        return "a backslash is not doubled", error.lineno
    return f"{after.split()[0][:20]!r} is unexpected", error.lineno


def _refusing_repeats(where: str) -> Callable[[list[tuple[str, Any]]], dict[str, Any]]:
    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if table.setdefault(key, value) != value:
                raise RetargetError(f"{where} has '{key}' twice, with different values: keep one.")
        return table

    return build


def _own(content: dict[str, Any], where: str) -> OwnMap:
    others = {key: value for key, value in content.items() if key.strip().lower() not in KEYS}
    content = {key.strip().lower(): value for key, value in content.items()}
    if str(content.get("format")).strip().lower() != FORMAT:
        raise RetargetError(f'{where} is no bone map, as it lacks "format": "{FORMAT}": pick {MAP_KINDS}.')
    version = str(content.get("version")).strip().removesuffix(".0")
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT_VERSION:
        raise RetargetError(f"{where} is a bone map of version {version}, from a later RigSpace: update RigSpace.")
    if version != str(FORMAT_VERSION):
        raise RetargetError(f'{where} has no valid version: write "version": {FORMAT_VERSION}.')
    if not isinstance(mappers := content.get("mappers"), list | None):
        raise RetargetError(f'{where} has "mappers" that are no list: put them in square brackets.')
    if not isinstance(content.setdefault("bones", None if mappers is None else {}), dict):
        raise RetargetError(f'{where} has no table of bones: write "bones": {{"hips": "NAME"}} and so on.')

    spellings = {role.lower(): role for role in ROLES}
    bones: dict[str, tuple[str, ...]] = {}
    for key, entry in content["bones"].items():
        names = entry if isinstance(entry, list) else [] if entry is None else [entry]
        if not all(isinstance(name, str) for name in names):
            raise RetargetError(f"{where} gives {json.dumps(entry)[:40]} for '{key}': give a bone's name, in quotes.")
        role = spellings.get(key.strip().lower(), key)
        check_role(role, names_in(names), where)
        if bones.setdefault(role, names_in(names)) != names_in(names):
            raise RetargetError(f"{where} has '{role}' twice, with different values: keep one.")
    return OwnMap(bones, mappers, others)
