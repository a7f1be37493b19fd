"""The three kinds of `.npz` file, which docs/datasets.md defines. The same values always give the same bytes."""

from pathlib import Path
from typing import Any

import numpy as np

from ...character import Character, Motion
from ...character.anatomy import Anatomy
from ...character.roles.biped import bones_by_role
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats
from ...retarget import Result
from ...retarget.result import RigSolution
from ...rig_template.parts import Part

FORMAT_VERSION = 1
PARTS = tuple(part.value for part in Part)


def write_character(path: Path, anatomy: Anatomy) -> None:
    skeleton, skin = anatomy.character.skeleton, anatomy.character.skin
    roles = bones_by_role(anatomy.roles) if anatomy.roles else {"hips": (anatomy.hips,)}
    role_of = {bone: role for role, bones in roles.items() if role != "chest" for bone in bones}
    arrays = {
        "names": skeleton.names,
        "parents": skeleton.parents,
        "roles": [role_of.get(bone, "") for bone in range(len(skeleton))],
        "rest_positions": skeleton.positions,
        "rest_rotations": skeleton.rotations,
        "rest_tails": skeleton.tails,
        "leg_length": anatomy.leg_length,
    }
    if skin is not None:
        arrays |= {"vertices": skin.vertices, "triangles": skin.triangles}
        arrays |= {"skin_bones": skin.bones, "skin_weights": skin.weights}
    _write(path, "rigspace-character", arrays)


def write_source(path: Path, anatomy: Anatomy, motion: Motion, frames: Floats) -> None:
    _write(path, "rigspace-source", _motion(anatomy.character, anatomy.hips, motion, frames))


def write_pair(path: Path, result: Result, frames: Floats, companions: dict[str, str]) -> None:
    if isinstance(solution := result.solution, RigSolution):
        rig = solution.pair.target.rig
        arrays = _motion(rig.character, rig.roles.hips, result.motion, frames) | _of_the_rig(solution)
    else:
        arrays = _motion(solution.target.character, solution.target.hips, result.motion, frames)
    arrays |= {"keyed": result.keyed} | {f"faults/{name}": values for name, values in result.faults.items()}
    arrays |= {} if result.travel is None else {"travel": result.travel}
    _write(path, "rigspace-motion", arrays | companions)


def _of_the_rig(solution: RigSolution) -> dict[str, Any]:
    rig, solved = solution.pair.target.rig, solution.solved
    controls, absent = solved.controls, np.zeros(len(solved.controls))
    arrays: dict[str, Any] = {"parts": PARTS}
    for name, table in (("contacts", solved.contacts), ("anchors", solved.anchors)):
        arrays[name] = np.stack([table.get(part, absent) for part in PARTS], 1)
    arrays |= {f"rig_{name}": getattr(rig.root, name) for name in ("position", "rotation", "scale")}
    arrays |= {f"controls/{name}/position": values for name, values in controls.positions.items()}
    arrays |= {f"controls/{name}/rotation": quat.continuous(values) for name, values in controls.rotations.items()}
    return arrays | {f"controls/{name}/value": values for name, values in controls.scalars.items()}


def _motion(character: Character, hips: int, motion: Motion, frames: Floats) -> dict[str, Any]:
    return {
        "names": character.skeleton.names,
        "parents": character.skeleton.parents,
        "fps": float(motion.fps),
        "first_frame": round(frames[0]),
        "rotations": quat.continuous(motion.rotations),
        "positions": motion.positions,
        "root_positions": motion.positions[:, hips],
    }


def _write(path: Path, kind: str, values: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}
    for name, value in sorted((values | {"format": kind, "version": FORMAT_VERSION}).items()):
        array = np.asarray(value)
        stored = {"f": "<f4" if array.ndim else "<f8", "i": "<i4"}.get(array.dtype.kind, array.dtype)
        arrays[name] = array.astype(stored, order="C")
    with path.open("wb") as file:
        np.savez(file, **arrays)
