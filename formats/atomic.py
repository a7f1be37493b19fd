"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..character import RetargetError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` if nothing goes wrong."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_folder(path.parent, ".rigspace-") as folder:
            draft = Path(folder, "draft" + path.suffix.lower()).resolve()
            yield draft
            put_in_place(draft, path)
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be written ({error.strerror}): pick another place.") from error


@contextmanager
def draft_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A temporary folder with the permissions of any other in `parent`.

    Those of `tempfile` are private, and on Windows a file that is made in one stays private wherever it is moved.
    """
    folder = parent / f"{prefix}{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def put_in_place(draft: Path, path: Path) -> None:
    """Give a finished file its final name, on the same disk."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave it empty under that name
    draft.replace(path)
