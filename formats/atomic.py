"""Writing a file so that it appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..character import RetargetError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` if nothing goes wrong."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".rigspace-") as folder:
            draft = Path(folder, "draft" + path.suffix.lower()).resolve()
            yield draft
            put_in_place(draft, path)
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be written ({error.strerror}): pick another place.") from error


def put_in_place(draft: Path, path: Path) -> None:
    """Give a finished file its final name, on the same disk."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave it empty under that name
    draft.replace(path)
