"""`rigspace rig`: a skeleton and skin weights for a bare mesh."""

import argparse
from pathlib import Path

from ..autorig.bone_names import NAMINGS
from ..formats.kinds import MESH_KINDS, RIGGED_KINDS, listed
from ..formats.options import UP_AXES, ReadOptions
from ..retarget.progress import complete
from . import console, flags


def add_to(commands: flags.Commands) -> None:
    command = flags.add_command(
        commands, "rig", "give a bare mesh a skeleton and skin weights", "sculpt.obj -o hero.glb"
    )
    command.add_argument("mesh", type=Path, metavar="MESH", help=f"the file to rig: {listed(MESH_KINDS)}")
    flags.add_output(command, listed(RIGGED_KINDS))
    skeleton = command.add_mutually_exclusive_group()
    skeleton.add_argument("--skin-only", action="store_true", help="bind to the file's own skeleton")
    about = "the names for a biped's bones; by default mixamo; rigify makes a metarig"
    skeleton.add_argument("--names", type=str.lower, choices=NAMINGS, default="mixamo", help=about)
    command.add_argument("--up", type=str.lower, choices=UP_AXES, help=flags.UP_HELP)
    about = "the body's mesh, in a .blend with several characters; with --skin-only, the armature to bind to"
    command.add_argument("--character", metavar="NAME", help=about)
    flags.add_verbose(command)
    command.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with console.progress_line("Rigging") as watched, console.with_blender(arguments.verbose):
        from ..batch.jobs.rigging.files import rig_file
        from ..batch.jobs.rigging.job import RigJob

        job = RigJob(
            mesh=arguments.mesh,
            output=arguments.output,
            names=arguments.names,
            skin_only=arguments.skin_only,
            reading=ReadOptions(character=arguments.character, up=arguments.up),
        )
        written = complete(watched(rig_file(job)))
    meshes = f"{written.meshes} mesh{'es' * (written.meshes > 1)}"
    print(f"Wrote {job.output}: {written.bones} bones, and weights for {written.vertices:,} vertices in {meshes}.")
    for warning in written.warnings:
        print(f"Warning: {warning}")
    return 0
