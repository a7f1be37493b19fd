"""From the folders, files and patterns of a command to its input files, each with its bone map and its hash."""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..character import RetargetError
from ..formats.kinds import FILE_KINDS, READABLE, counts_in_folder, kind_of, listed
from ..formats.robots.documents import side_files as robot_side_files
from ..formats.robots.kinds import is_robot
from .output.folder import OWN_FOLDERS, STATE_FOLDER, sha256_of

MAP_ENDING = ".bones.json"
WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True, eq=False)
class Input:
    path: Path  # as the command gave it
    label: str  # its place below the folder that was given, without its ending
    sha256: str | None  # none if it cannot be read, which its job will say
    size: int
    bone_map: Path | None
    map_sha256: str | None


def find_inputs(
    words: list[str],
    bone_map: Path | None,
    output: Path,
    is_other: Callable[[Path], bool] | None = None,
    kinds: Sequence[str] = READABLE,
) -> list[Input]:
    """Each file once, in a fixed order. A map that lies beside a file takes the place of `bone_map`.

    A file that `is_other` than what is looked for is passed over, unless a word names that very file.
    """
    results = [(output / name).resolve() for name in OWN_FOLDERS]
    found: dict[Path, Input] = {}
    for word in words:
        root, paths = _expand(word)
        if any(root.resolve().is_relative_to(each) for each in results) or Path(word).resolve() == output.resolve():
            raise RetargetError(f"'{word}' lies where the results go: pick another folder for the output.")
        paths = [path for path in paths if path.suffix.lower() in kinds]
        paths = [path for path in paths if not any(path.resolve().is_relative_to(each) for each in results)]
        if not paths:
            raise RetargetError(f"There is no {listed(kinds)} file at '{word}': check the path.")
        paths = [path for path in paths if path == Path(word) or not (is_other and is_other(path))]
        if not paths:
            raise RetargetError(f"'{word}' has only files that hold something else: name one of them to see why.")
        for path in sorted(paths):
            if path.resolve() not in found:
                found[path.resolve()] = _describe(path, root, bone_map)
    return list(found.values())


def _expand(word: str) -> tuple[Path, list[Path]]:
    """The files, and the folder that their labels start from."""
    path = Path(word)
    if path.is_dir():
        return path, list(_walk(path))
    if path.exists():
        return path.parent, [path]
    root = Path(*takewhile(lambda part: not WILDCARD.search(part), path.parts[:-1]))
    matches = [Path(match) for match in glob.glob(word, recursive=True)]  # noqa: PTH207
    files = [match for match in matches if _is_known(match) and not match.is_dir()]
    return root, files + [file for match in matches if match.is_dir() for file in _walk(match)]


def _walk(root: Path) -> Iterator[Path]:
    """Hidden files and the results of other batches are passed over. Links are followed, but not in circles."""

    def refuse(error: OSError) -> None:
        raise RetargetError(f"'{error.filename}' cannot be read ({error.strerror}): check that you may open it.")

    seen = set()
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        seen.add(Path(folder).resolve())
        results = OWN_FOLDERS if STATE_FOLDER in folders else ()
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in results and Path(folder, name).resolve() not in seen
        )
        yield from (Path(folder, name) for name in names if not name.startswith(".") and _is_known(Path(folder, name)))


def _is_known(path: Path) -> bool:
    return counts_in_folder(path, FILE_KINDS) or is_robot(path)


def _describe(path: Path, root: Path, bone_map: Path | None) -> Input:
    beside = path.with_name(path.stem + MAP_ENDING)
    bone_map = beside if os.path.lexists(beside) else bone_map
    label = "/".join((*path.relative_to(root).parts[:-1], path.stem))
    digest = digest_of(path)
    side_files = robot_side_files if is_robot(path) else kind_of(path).side_files
    if digest and side_files and (parts := [digest_of(each) or "" for each in side_files(path)]):
        digest = hashlib.sha256("".join([digest, *parts]).encode()).hexdigest()
    size = path.stat().st_size if digest else 0
    return Input(path, label, digest, size, bone_map, (digest_of(bone_map) or "") if bone_map else None)


def digest_of(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        return sha256_of(path) if path.is_file() else None
    return None
