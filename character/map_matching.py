"""Turning a map file into corrections for one character."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .errors import RetargetError
from .findings import LIKELY, SET, SURE, UNSURE, Finding, explain
from .foreign_maps import Foreign
from .map_files import Own, read_map_file
from .model import Character
from .names import read_names
from .reading import NoBiped
from .role_names import CHAINS, ROLES, part_of, spoken

TRUST = {UNSURE: 1, LIKELY: 2, SURE: 3, SET: 3}
Bones = dict[str, tuple[str, ...]]


def load_map(path: Path, character: Character, is_source: bool, other: Character | None = None) -> Bones:
    """The corrections that a file holds for this character. `other` is the one on the other side, if it is known."""
    content = read_map_file(path)
    if isinstance(content, Own):
        bones = _with_own_names(content.bones, character, path)
    else:
        bones = _from_foreign(content, character, is_source, other)
        if not bones:
            side = "source" if is_source else "target"
            raise RetargetError(f"'{path.name}' names no {side} bone that '{character.name}' has: pick another map.")
    with suppress(NoBiped):  # refuses a map that cannot be, before anything keeps it
        explain(replace(character, bone_map=bones))
    return bones


def find_bone(name: str, character: Character) -> str | None:
    """The one bone of that name, whatever its letter case, its `prefix:` or spaces round it."""
    names = character.skeleton.names
    for plain in (str, lambda each: each.strip().casefold(), lambda each: each.rpartition(":")[2].strip().casefold()):
        if len(matches := [each for each in names if plain(each) == plain(name)]) == 1:
            return matches[0]
    return None


def _with_own_names(bones: Bones, character: Character, path: Path) -> Bones:
    for role, names in bones.items():
        for name in names:
            if find_bone(name, character) is None:
                raise RetargetError(
                    f"'{path.name}' gives '{name}' as the {spoken(role)}, but '{character.name}' has no such bone: "
                    "mend that entry, or pick another map."
                )
    return {role: tuple(find_bone(name, character) or name for name in names) for role, names in bones.items()}


def _from_foreign(content: Foreign, character: Character, is_source: bool, other: Character | None) -> Bones:
    """A pair's role is that of its other bone, on the other character or else by its name.

    Such maps often aim at controls that deform nothing, such as IK feet: those have no role here, and are passed over.
    """
    ours = 0 if is_source else 1
    known = _roles_by_bone(other, character) if other else {}
    by_name = _roles_by_name([pair[1 - ours] for pair in content.pairs])
    claims = [("hips", pair[ours]) for pair in content.roots] + content.aliases
    for pair in content.pairs:
        theirs = pair[1 - ours]
        if role := known.get(other and find_bone(theirs, other), by_name.get(theirs)):
            claims.append((role, pair[ours]))

    names = character.skeleton.names
    hints = dict(zip(names, read_names(names), strict=True))
    bones: Bones = {}
    for role, name in claims:
        bone = find_bone(name, character)
        if bone is None or hints[bone].control or any(bone in taken for taken in bones.values()):
            continue
        if role not in bones or part_of(role) in CHAINS - {"toe"}:
            bones[role] = tuple(sorted((*bones.get(role, ()), bone), key=names.index))
    return {role: bones[role] for role in ROLES if role in bones}


def _roles_by_bone(other: Character, character: Character) -> dict[object, str]:
    """The other character's roles; an empty one where they are a poorer guess than this character's own."""
    ours = {role: TRUST.get(finding.certainty, 0) for role, finding in _findings(character).items()}
    return {
        name: role if TRUST.get(finding.certainty, 0) >= ours.get(role, 0) else ""
        for role, finding in _findings(other).items()
        if role != "chest"
        for name in finding.bones
    }


def _findings(character: Character) -> dict[str, Finding]:
    try:
        return explain(character).roles
    except RetargetError:
        return {}


def _roles_by_name(names: list[str]) -> dict[str, str]:
    """Where a name could mean two roles, as "leg" can, it has the one that no plainer name has."""
    options = {}
    for name, hint in zip(names, read_names(tuple(names)), strict=True):
        roles = {f"{part}.{hint.side}" if hint.side else part for part in hint.roles}
        if not (hint.tip or hint.helper or ("pole" in hint.stem or "target" in hint.stem)):
            options[name] = roles & set(ROLES)
    for _ in range(2):
        settled = {role for roles in options.values() if len(roles) == 1 for role in roles}
        options = {name: roles if len(roles) == 1 else roles - settled for name, roles in options.items()}
    return {
        name: min(roles)
        for name, roles in options.items()
        if len(roles) == 1 or part_of(min(roles, default="")) == "foot"
    }
