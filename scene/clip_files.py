"""Reading a clip from a file while the user's own file stays open.

Blender's importers change the frame rate, the selection, the mode and the preferences, and a damaged file can crash
them. So they run in a second Blender, which hands back arrays.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import bpy
import scipy

from ..character import RetargetError
from . import files
from .characters import Clip

T = TypeVar("T")
WORKER = Path(__file__).with_name("clip_worker.py")
PACKAGE = __name__.rsplit(".", 2)[0]  # as an extension it is not plain `rigspace`, which is the worker's name for it


def read_clip_file(path: Path | str, action: str | None = None) -> Clip:
    """The file's clip, as the command reads it. Nothing in the open file changes, whatever happens."""
    return _read_aside(files.open_clip, path, action)


def read_file_clips(path: Path, pattern: str | None) -> list[Clip]:
    """Its clip; with a pattern, all of those that fit."""
    return [read_clip_file(path)] if pattern is None else _read_aside(files.open_clips, path, pattern)


def _read_aside(read: Callable[[Path, Any], T], path: Path | str, which: str | None) -> T:
    path = Path(bpy.path.abspath(str(path))).absolute()
    files.check_readable(path)
    if path.suffix.lower() == ".bvh":
        return read(path, which)
    with tempfile.TemporaryDirectory(prefix="rigspace-") as folder:
        answer = Path(folder, "clip.pickle")
        words = [str(Path(scipy.__file__).parents[1]), str(answer), read.__name__, str(path)]
        words += [] if which is None else [which]
        done = subprocess.run(
            [*_second_blender(), "--", *words], env=_environment(folder), stdin=subprocess.DEVNULL, capture_output=True
        )
        if not answer.exists():
            reason = files.last_line(done.stderr.decode(errors="replace"))
            raise RetargetError(f"Blender stopped while reading '{path.name}' ({reason}): export it again.")
        with answer.open("rb") as file:
            result: T | RetargetError = _Unpickler(file).load()
    if isinstance(result, RetargetError):
        raise result
    return result


def _second_blender() -> list[str]:
    if bpy.app.binary_path:
        return [bpy.app.binary_path, "--background", "--factory-startup", "--disable-autoexec", "--python", str(WORKER)]
    return [sys.executable, "-P", str(WORKER)]


def _environment(folder: str) -> dict[str, str]:
    """With a user folder of its own: a Blender that starts with no extensions may clear away their libraries."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("BLENDER_USER_")}
    return kept | {"BLENDER_USER_RESOURCES": folder}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        package, dot, rest = module.partition(".")
        return super().find_class(PACKAGE + dot + rest if package == "rigspace" else module, name)
