"""`rigspace inspect`: which bone is which in a file, why, and how sure that is."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ..character.roles.findings import ABSENT, UNSURE, Findings
from ..formats.options import ReadOptions
from ..formats.robots.kinds import is_robot
from . import console, flags, robots


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(commands, "inspect", "list a file's actions, and show which bone is which", "hero.fbx")
    command.add_argument("file", type=Path, metavar="FILE", help="a character, a clip or a robot")
    command.add_argument("--map", type=Path, metavar="MAP", help="apply this bone map first: .json or .bmap")
    command.add_argument("-o", "--save-map", type=Path, metavar="MAP.json", help="write the roles as a bone map")
    command.add_argument("--character", dest="source_character", metavar="NAME", help=flags.CHARACTER_HELP)
    flags.add_unstated(command.add_argument_group(flags.UNSTATED))
    robots.add_joint_speed(command)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    if is_robot(arguments.file):
        return _run_on_robot(arguments)
    with console.with_blender(arguments.verbose):
        from ..batch.jobs.commands.inspection import inspect_bones, inspect_file

        found = inspect_file(arguments.file, flags.source_reading_from(arguments))
    character = found.character
    skin = "no skin" if character.skin is None else f"a skin of {len(character.skin.vertices):,} vertices"
    print(f"{arguments.file.name}: {len(character.skeleton)} bones, {skin}.")
    print(f"Actions: {', '.join(found.actions) or 'none'}.", flush=True)  # a creature has them too, and no roles
    findings = inspect_bones(character, arguments.map, arguments.save_map)
    print("", *_table(findings), sep="\n")
    for doubt in (*found.warnings, *findings.doubts):
        print(f"Warning: {doubt}")
    if arguments.save_map:
        print(f"Wrote the bone map to {arguments.save_map}.")
    return 0


def _run_on_robot(arguments: argparse.Namespace) -> int:
    from ..batch.jobs.robots.inspection import inspect_robot

    reading = ReadOptions(joint_speeds=tuple(arguments.joint_speed))
    anatomy, corrections = inspect_robot(arguments.file, arguments.map, arguments.save_map, reading)
    print(f"{arguments.file.name}: {robots.summary(anatomy)}")
    for rows in (robots.role_rows(anatomy, corrections), robots.joint_rows(anatomy)):
        print("", *_aligned(rows), sep="\n")
    for warning in anatomy.robot.warnings:
        print(f"Warning: {warning}")
    if arguments.save_map:
        print(f"Wrote the bone map to {arguments.save_map}.")
    return 0


def _aligned(rows: Iterable[tuple[str, ...]]) -> list[str]:
    columns = [[cell.ljust(max(map(len, column))) for cell in column] for column in zip(*rows, strict=True)]
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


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
    lines = _aligned(rows)
    absent = [role for role, finding in findings.roles.items() if finding.certainty == ABSENT]
    return [*lines, "", f"It has no bone for: {', '.join(absent)}."] if absent else lines
