"""Reading a clip from a file while the user's own file stays open.

Blender's importers change the frame rate, the selection, the mode and the preferences, and a damaged file can crash
them. So they run in a second Blender, which hands back arrays.
"""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import bpy

from ...character import Clip, RetargetError
from ...formats.kinds import check_readable, kind_of
from . import opening
from .worker.process import Worker, WorkerCrashed, WorkerTimedOut

T = TypeVar("T")
LONGEST_WAIT = 600.0  # seconds for one file


def read_clip_file(path: Path | str, action: str | None = None) -> Clip:
    """The file's clip, as the command reads it. Nothing in the open file changes, whatever happens."""
    return _read_aside(opening.open_clip, path, action)


def read_file_clips(path: Path, pattern: str | None) -> list[Clip]:
    """Its clip; with a pattern, all of those that fit."""
    return [read_clip_file(path)] if pattern is None else _read_aside(opening.open_clips, path, pattern)


def _read_aside(read: Callable[[Path, Any], T], path: Path | str, which: str | None) -> T:
    path = Path(bpy.path.abspath(str(path))).absolute()
    check_readable(path)
    if kind_of(path).load:
        return read(path, which)
    try:
        with closing(Worker("rigspace.scene.files.opening", needs_blender=True)) as worker:
            return worker.call(read.__name__, [path, which], {}, LONGEST_WAIT)
    except WorkerCrashed as error:
        raise RetargetError(f"Blender stopped while reading '{path.name}' ({error}): export it again.") from error
    except WorkerTimedOut as error:
        raise RetargetError(
            f"Blender gave {error} while reading '{path.name}': export it again, or import it and pick its armature."
        ) from error
