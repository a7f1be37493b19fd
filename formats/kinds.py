"""The kinds of file that hold characters and clips. Every command, message and batch reads this one table."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ..character import Clip, RetargetError, limits
from ..character.clip import Properties
from ..geometry.vectors import Floats
from .animation import Animation
from .contents import FileContents
from .gltf.cast import load_gltf
from .gltf.document import side_files
from .gltf.output.writing import add_gltf_animations
from .options import ReadOptions, WriteOptions
from .robots.kinds import is_robot
from .video.listing import is_filmed, other_frame_files, starts_keypoints


@dataclass(frozen=True, kw_only=True)
class FileKind:
    family: str  # the module of `scene/files` that takes it into Blender and out again; "" if there is none
    writable: bool = False
    is_scene: bool = False  # it holds Blender's own data, with modifiers, drivers and hidden objects as they are
    has_meshes: bool = True
    load: Callable[[Path, ReadOptions], FileContents] | None = None  # if it can be read without Blender
    stated_seconds: Callable[[Path, ReadOptions], float | None] | None = None  # of a lone clip, without reading it
    # If Blender's importer leaves curves out. It takes the file, the imported clip, its take and its frames' times.
    read_properties: Callable[[Path, Clip, str, Floats], Properties] | None = None
    # If it can be written as the target's own file with animations added, for a target of the same family.
    # It takes the target, any number of animations and the file to write, and returns warnings.
    add_animations: Callable[[Path, Sequence[Animation], Path, WriteOptions], list[str]] | None = None
    # If files of it can be made one. It takes them, the name of the clip that they share and the file to write.
    merge: Callable[[Sequence[Path], str, Path], list[str]] | None = None
    holds_one_clip: bool = False
    holds_travel: bool = True  # it has a node above the bones, which can take root motion
    # If a clip of it has some properties in two forms: those to write into its own file, and into any other.
    for_own_file: Callable[[Properties], Properties] = dict
    for_other_file: Callable[[Properties], Properties] = dict
    # For a file too old for `add_animations`: has Blender write an edit of it, and adds the curves that Blender drops.
    convert_with_curves: Callable[..., list[str]] | None = None
    takes_any_target: bool = False  # it holds only a skeleton, so `add_animations` takes a target of any family
    has_own_skeleton: bool = False  # that skeleton is not the target's, so Blender has no bones to pick for it
    side_files: Callable[[Path], list[Path]] | None = None  # if other files may hold a part of it
    motion_only: bool = False  # it holds no character that could be a target
    mesh_only: bool = False  # it holds no skeleton and no clip: it can be rigged, and so be a target
    usual_up: str | None = None  # if it states no up axis, that of most such files
    holds_other_data: Callable[[Path, ReadOptions], bool] | None = None  # if files of any purpose have its ending
    unstated: tuple[str, ...] = ()  # the fields of `ReadOptions` that such a file may need
    prepare: Callable[[Path, ReadOptions], Any] | None = None  # if `load` is slow: a task that does its work beforehand
    is_listed: Callable[[Path], bool] | None = None  # if only some such files count among those of a folder


def _deferred(module: str, function: str) -> Callable[..., Any]:
    """A function whose module is imported when it is first called, so that a job loads only the kinds that it meets."""
    return lambda *given: getattr(import_module(f".{module}", __package__), function)(*given)


_ARRAYS = FileKind(
    family="",
    has_meshes=False,
    load=_deferred("motion_files", "load_array_file"),
    motion_only=True,
    holds_other_data=_deferred("motion_files", "arrays_hold_other_data"),
    unstated=("fps", "up", "body_model"),
)
_TABLE = replace(
    _ARRAYS,
    load=_deferred("motion_files", "load_table"),
    holds_other_data=_deferred("motion_files", "table_holds_other_data"),
)

_MESH = FileKind(family="meshes", mesh_only=True, usual_up="z")


def _is_filmed(path: Path) -> bool:
    return is_filmed(path, [suffix for suffix in READABLE if not FILE_KINDS[suffix].prepare])


VIDEO_KINDS = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts")
_VIDEO = FileKind(
    family="",
    has_meshes=False,
    load=_deferred("video.sources", "load_video"),
    stated_seconds=_deferred("video.sources", "video_seconds"),
    prepare=_deferred("video.sources", "prepare_video"),
    is_listed=_is_filmed,
    motion_only=True,
    unstated=("person", "fps", "pose_model"),
)
_KEYPOINTS = FileKind(
    family="",
    has_meshes=False,
    load=_deferred("video.sources", "load_keypoints"),
    prepare=_deferred("video.sources", "prepare_keypoints"),
    is_listed=starts_keypoints,
    side_files=other_frame_files,
    motion_only=True,
    unstated=("person", "fps"),
)

FILE_KINDS: dict[str, FileKind] = {
    ".glb": FileKind(
        family="gltf",
        writable=True,
        load=load_gltf,
        add_animations=add_gltf_animations,
        merge=_deferred("gltf.output.merging", "merge_gltf"),
        side_files=side_files,
        unstated=("character",),
    ),
    ".gltf": FileKind(family="gltf", load=load_gltf, side_files=side_files, unstated=("character",)),
    ".vrm": FileKind(family="gltf", load=load_gltf, side_files=side_files, unstated=("character",)),
    ".fbx": FileKind(
        family="fbx",
        writable=True,
        stated_seconds=_deferred("fbx.takes.length", "stated_seconds"),
        read_properties=_deferred("fbx.takes.take_properties", "read_take_properties"),
        for_own_file=_deferred("fbx.takes.take_properties", "for_own_file"),
        for_other_file=_deferred("fbx.takes.take_properties", "for_other_file"),
        convert_with_curves=_deferred("fbx.takes.old_files", "convert_with_curves"),
        add_animations=_deferred("fbx.writing", "add_fbx_animations"),
        merge=_deferred("fbx.merging", "merge_fbx"),
        unstated=("character",),
    ),
    ".bvh": FileKind(
        family="bvh",
        writable=True,
        has_meshes=False,
        load=_deferred("bvh.reading", "load_bvh"),
        stated_seconds=_deferred("bvh.text", "stated_seconds"),
        add_animations=_deferred("bvh.writing", "add_bvh_animations"),
        holds_one_clip=True,
        holds_travel=False,
        takes_any_target=True,
        unstated=("encoding",),
    ),
    ".blend": FileKind(family="blend", writable=True, is_scene=True, unstated=("character",)),
    ".vrma": FileKind(
        family="gltf",
        writable=True,
        has_meshes=False,
        load=_deferred("vrma.reading", "load_vrma"),
        add_animations=_deferred("vrma.writing", "add_vrma_animations"),
        has_own_skeleton=True,
        holds_one_clip=True,
        takes_any_target=True,
        side_files=side_files,
        motion_only=True,
    ),
    ".npz": _ARRAYS,
    ".npy": _ARRAYS,
    ".pt": _ARRAYS,
    ".smpl": replace(_ARRAYS, unstated=("up", "body_model")),
    ".trc": replace(_TABLE, unstated=("encoding", "up")),
    ".csv": replace(_TABLE, unstated=("encoding", "fps", "up")),
    **dict.fromkeys(VIDEO_KINDS, _VIDEO),
    ".json": _KEYPOINTS,
    ".obj": replace(_MESH, usual_up="y"),
    ".stl": _MESH,
    ".ply": _MESH,
}
READABLE: tuple[str, ...] = tuple(suffix for suffix, kind in FILE_KINDS.items() if not kind.mesh_only)  # as a source
TARGET_KINDS = tuple(suffix for suffix, kind in FILE_KINDS.items() if not kind.motion_only)
MESH_KINDS = tuple(suffix for suffix in TARGET_KINDS if FILE_KINDS[suffix].has_meshes)
WRITABLE = tuple(suffix for suffix, kind in FILE_KINDS.items() if kind.writable)
RIGGED_KINDS = tuple(suffix for suffix in WRITABLE if suffix in MESH_KINDS)


def kind_of(path: Path) -> FileKind:
    """Of a file that has passed `check_readable` or `check_writable`."""
    return FILE_KINDS[path.suffix.lower()]


def counts_in_folder(path: Path, kinds: Collection[str] = READABLE) -> bool:
    """Whether a file that was not named itself is of one of these kinds."""
    return path.suffix.lower() in kinds and ((is_listed := kind_of(path).is_listed) is None or is_listed(path))


def listed(suffixes: Sequence[str]) -> str:
    return f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"


def check_readable(path: Path) -> None:
    if path.is_dir():
        raise RetargetError(f"'{path}' is a folder: name a file in it.")
    if not path.is_file():
        raise RetargetError(f"There is no file '{path}': check the path.")
    if is_robot(path):
        raise RetargetError(
            f"'{path.name}' is taken for a robot's model, which can only be the target of the commands 'retarget' and "
            "'batch': give a clip or a character here."
        )
    if path.suffix.lower() not in FILE_KINDS:
        raise RetargetError(f"'{path.name}' is of a kind that cannot be read: use one of {', '.join(FILE_KINDS)}.")


def check_source(path: Path) -> None:
    check_readable(path)
    if kind_of(path).mesh_only:
        raise RetargetError(f"'{path.name}' holds a mesh and no clip, so it can only be a target: give a clip here.")


def check_target(path: Path) -> None:
    check_readable(path)
    if kind_of(path).motion_only:
        raise RetargetError(
            f"'{path.name}' holds a motion and no character, so it can only be the source: "
            "give it first, and a rigged character as the target."
        )


def check_writable(path: Path) -> None:
    if path.suffix.lower() not in WRITABLE:
        raise RetargetError(f"'{path.name}' is of a kind that cannot be written: use one of {', '.join(WRITABLE)}.")
    if path.is_dir():
        raise RetargetError(f"'{path}' is a folder: name a file to write.")


def check_holds(path: Path, clips: int, options: WriteOptions) -> None:
    """Whether a file of this kind can hold so many new clips, and the target's own if those are to be kept."""
    limits.check_clips(clips)
    if kind_of(path).holds_one_clip and (clips > 1 or options.keep_clips):
        others = listed([suffix for suffix in WRITABLE if not FILE_KINDS[suffix].holds_one_clip])
        raise RetargetError(f"A {path.suffix} file holds only one clip: write {others}, or a file for each clip.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """A file that is missing, of an unknown kind or locked becomes a `RetargetError`."""
    check_readable(path)
    try:
        yield
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be read ({error.strerror}): check that you may open it.") from error


def is_in_place(target: Path, suffix: str) -> bool:
    """Whether an output of this kind is the target's own file with an animation added. Else Blender converts it."""
    own, written = kind_of(target), FILE_KINDS[suffix.lower()]
    takes_it = written.has_own_skeleton or (written.takes_any_target and own.load)
    return bool(written.add_animations and (written.family == own.family or takes_it))


def needs_blender(target: Path, suffix: str | None) -> bool:
    """Whether Blender has to open a target, for an output of this kind, or with None for arrays."""
    return not (kind_of(target).load and (suffix is None or is_in_place(target, suffix)))
