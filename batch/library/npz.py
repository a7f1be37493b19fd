"""The three kinds of `.npz` file, which docs/datasets.md defines. The same values always give the same bytes."""

from pathlib import Path
from typing import Any

import numpy as np

from ...character import Character, Motion
from ...character.build import Build, find_build
from ...character.roles import bones_by_role
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats
from ...retarget import Result
from ...rig_template.rig import Rig

FORMAT_VERSION = 1
PARTS = ("hips", "seat", "back", "head", *(f"{part}.{s}" for part in ("foot", "knee", "hand", "elbow") for s in "LR"))


def write_character(path: Path, build: Build) -> None:
    skeleton, skin = build.character.skeleton, build.character.skin
    roles = bones_by_role(build.roles) if build.roles else {"hips": (build.hips,)}
    role_of = {bone: role for role, bones in roles.items() if role != "chest" for bone in bones}
    arrays = {
        "names": skeleton.names,
        "parents": skeleton.parents,
        "roles": [role_of.get(bone, "") for bone in range(len(skeleton))],
        "rest_positions": skeleton.positions,
        "rest_rotations": skeleton.rotations,
        "rest_tails": skeleton.tails,
        "leg_length": build.leg_length,
    }
    if skin is not None:
        arrays |= {"vertices": skin.vertices, "triangles": skin.triangles}
        arrays |= {"skin_bones": skin.bones, "skin_weights": skin.weights}
    _write(path, "rigspace-character", arrays)


def write_source(path: Path, build: Build, motion: Motion, frames: Floats) -> None:
    _write(path, "rigspace-source", _motion(build.character, build.hips, motion, frames))


def write_pair(path: Path, character: Character, result: Result, frames: Floats, companions: dict[str, str]) -> None:
    rig = result._pair.target.rig if result._pair else None
    arrays = _motion(character, rig.roles.hips if rig else find_build(character).hips, result.motion, frames)
    arrays |= {"keyed": result.keyed} | {f"faults/{name}": values for name, values in result._faults.items()}
    arrays |= {} if result.travel is None else {"travel": result.travel}
    _write(path, "rigspace-motion", arrays | companions | (_of_the_rig(rig, result) if rig else {}))


def _of_the_rig(rig: Rig, result: Result) -> dict[str, Any]:
    controls, absent = result._controls, np.zeros(len(result.motion))
    arrays: dict[str, Any] = {"parts": list(dict.fromkeys([*PARTS, *result.anchors, *result.contacts]))}
    for name, table in (("contacts", result.contacts), ("anchors", result.anchors)):
        arrays[name] = np.stack([table.get(part, absent) for part in arrays["parts"]], 1)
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
