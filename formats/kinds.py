"""The kinds of file that hold characters and clips. Every command, message and batch reads this one table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..character import Clip, RetargetError
from .animation import Animation
from .bvh.reading import load_bvh_clip
from .gltf.document import side_files


@dataclass(frozen=True, kw_only=True)
class FileKind:
    family: str  # the module of `scene/files` that takes it into Blender and out again
    writable: bool = False
    is_scene: bool = False  # it holds Blender's own data, with modifiers, drivers and hidden objects as they are
    has_meshes: bool = True
    has_frame_rate: bool = True  # else its keys are in seconds
    load_clip: Callable[[Path], Clip] | None = None  # if its clip can be read without Blender
    # If it can be written as the target's own file with an animation added, for a target of the same family.
    # It takes the target, the animation and the file to write, and returns warnings.
    add_animation: Callable[[Path, Animation, Path], list[str]] | None = None
    side_files: Callable[[Path], list[Path]] | None = None  # if other files may hold a part of it


FILE_KINDS = {
    ".glb": FileKind(family="gltf", has_frame_rate=False, writable=True, side_files=side_files),
    ".gltf": FileKind(family="gltf", has_frame_rate=False, side_files=side_files),
    ".vrm": FileKind(family="gltf", has_frame_rate=False, side_files=side_files),
    ".fbx": FileKind(family="fbx", writable=True),
    ".bvh": FileKind(family="bvh", writable=True, has_meshes=False, load_clip=load_bvh_clip),
    ".blend": FileKind(family="blend", writable=True, is_scene=True),
}
READABLE = tuple(FILE_KINDS)
WRITABLE = tuple(suffix for suffix, kind in FILE_KINDS.items() if kind.writable)


def kind_of(path: Path) -> FileKind:
    """Of a file that has passed `check_readable` or `check_writable`."""
    return FILE_KINDS[path.suffix.lower()]


def listed(suffixes: Sequence[str]) -> str:
    return f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"


def check_readable(path: Path) -> None:
    if not path.is_file():
        raise RetargetError(f"There is no file '{path}': check the path.")
    if path.suffix.lower() not in READABLE:
        raise RetargetError(f"'{path.name}' is of a kind that cannot be read: use one of {', '.join(READABLE)}.")


def check_writable(path: Path) -> None:
    if path.suffix.lower() not in WRITABLE:
        raise RetargetError(f"'{path.name}' is of a kind that cannot be written: use one of {', '.join(WRITABLE)}.")
    if path.is_dir():
        raise RetargetError(f"'{path}' is a folder: name a file to write.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """A file that is missing, of an unknown kind or locked becomes a `RetargetError`."""
    check_readable(path)
    try:
        yield
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be read ({error.strerror}): check that you may open it.") from error
