"""`rigspace inspect`: which bone is which in a file, why, and how sure that is."""

from dataclasses import replace
from pathlib import Path

import bpy

from ..character import Character, RetargetError
from ..character.findings import ABSENT, UNSURE, Findings, explain
from ..character.map_files import map_as_text
from ..character.map_matching import load_map
from ..character.rest import with_usable_rest
from ..scene import actions, export, files
from ..scene.characters import read_character


def inspect_file(path: Path, bone_map: Path | None, save_map: Path | None) -> str:
    """Replaces the open scene. Returns what to tell the user."""
    if save_map and (save_map.suffix.lower() != ".json" or save_map.is_dir()):
        raise RetargetError(f"'{save_map}' cannot take the bone map: name a .json file.")
    character, clips = _open(path)
    if bone_map:
        character = replace(character, bone_map=_either_side(bone_map, character))
    findings = explain(character)

    skin = "no skin" if character.skin is None else f"a skin of {len(character.skin.vertices):,} vertices"
    lines = [f"{path.name}: {len(character.skeleton)} bones, {skin}.", f"Actions: {', '.join(clips) or 'none'}.", ""]
    lines += _table(findings) + [f"Warning: {doubt}" for doubt in findings.doubts]
    if save_map:
        with export.whole_or_not_at_all(save_map) as draft:
            draft.write_text(map_as_text(findings.bone_map), encoding="utf-8")
        lines.append(f"Wrote the bone map to {save_map}.")
    return "\n".join(lines)


def _open(path: Path) -> tuple[Character, list[str]]:
    """The character as a retarget would see it, and the names of its clips."""
    armature = files.open_character(path)
    character, clips = replace(read_character(bpy.context, armature), name=path.name), list(actions.playable(armature))
    if character.skin is None and clips:  # its rest pose may be none
        clip = files.open_clip(path, clips[0])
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


def _table(findings: Findings) -> list[str]:
    rows = [("Role", "Bones", "How sure", "Why")]
    for role, finding in findings.roles.items():
        if finding.certainty != ABSENT:
            bones = (
                ", ".join(finding.bones)
                if len(finding.bones) < 3
                else " ... ".join(finding.bones[:: len(finding.bones) - 1])
            )
            certainty = finding.certainty.upper() if finding.certainty == UNSURE else finding.certainty
            rows.append((role, bones, certainty, finding.why))
    widths = [max(len(row[i]) for row in rows) for i in range(3)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, [*widths, 0], strict=True)) for row in rows]
    absent = [role for role, finding in findings.roles.items() if finding.certainty == ABSENT]
    return [*lines, "", f"It has no bone for: {', '.join(absent)}."] if absent else lines
