"""The output folder. Files appear in it whole or not at all, and one that the batch did not write is never lost."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import TextIO

from ...character import RetargetError
from ...formats.atomic import draft_folder, put_in_place
from ..jobs.scratch_files import new_path
from .state_db import StateDb, Written

STATE_FOLDER, MOTIONS, SET_ASIDE = ".rigspace", "motions", "set_aside"
SHARED = TARGET_CHARACTERS, SOURCES, SOURCE_CHARACTERS = "characters", "sources", "source_characters"  # among pairs
OWN_FOLDERS = (STATE_FOLDER, MOTIONS, SET_ASIDE, *SHARED)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Folder:
    """Paths are relative to it, with forward slashes."""

    def __init__(self, root: Path, state: StateDb, scratch: Path, drafts: Path) -> None:
        self.root, self.state = root, state
        self.scratch = scratch  # private, as workers unpickle what they find in it
        self._drafts = drafts  # not private, as a file may keep the permissions of the folder that it was made in
        self.set_aside: list[Path] = []

    def is_intact(self, path: str) -> bool:
        """Whether the file is there as the batch wrote it. It is read only if it has been touched or copied."""
        written, file = self.state.file(path), self.root / path
        if not written or not file.is_file() or (now := file.stat()).st_size != written.size:
            return False
        if now.st_mtime_ns != written.modified:
            if sha256_of(file) != written.sha256:
                return False
            self.state.note_file(path, written._replace(modified=now.st_mtime_ns))
        return True

    def publish(self, finished: Path, path: str) -> str:
        """Move a file from the scratch folder to its place. Returns its hash."""
        draft = shutil.copyfile(finished, new_path(self._drafts, ".draft"))
        finished.unlink()
        return self._place(draft, path)

    def _place(self, draft: Path, path: str) -> str:
        digest, place = sha256_of(draft), self.root / path
        place.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(place) and not self.is_intact(path) and not (place.is_file() and sha256_of(place) == digest):
            self._set_aside(path)
        status = draft.stat()
        self.state.note_file(path, Written(status.st_size, status.st_mtime_ns, digest))
        put_in_place(draft, place)
        return digest

    @contextmanager
    def writing(self, path: str, encoding: str = "utf-8") -> Iterator[TextIO]:
        draft = new_path(self._drafts, ".draft")
        with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
        self._place(draft, path)

    def withdraw(self, path: str) -> None:
        """Delete a file of ours that nothing needs any more, unless someone has changed it."""
        if self.is_intact(path):
            (self.root / path).unlink()
        self.state.forget_file(path)

    def _set_aside(self, path: str) -> None:
        places = (self.root / SET_ASIDE / str(number) / path for number in count(1))
        place = next(each for each in places if not os.path.lexists(each))
        place.parent.mkdir(parents=True, exist_ok=True)
        self.set_aside.append((self.root / path).rename(place))


@contextmanager
def open_folder(root: Path) -> Iterator[Folder]:
    """Trouble with the disk ends the batch with a sentence: it would only strike the next pair too."""
    own = root.absolute() / STATE_FOLDER
    try:
        own.mkdir(parents=True, exist_ok=True)
        with closing(StateDb(own / "state.sqlite")) as state:
            for left in own.glob("scratch-*"):  # by a run that was killed
                shutil.rmtree(left, ignore_errors=True)
            with (
                tempfile.TemporaryDirectory(prefix="scratch-", dir=own, ignore_cleanup_errors=True) as scratch,
                draft_folder(own, "scratch-drafts-") as drafts,
            ):
                yield Folder(root, state, Path(scratch), drafts)
    except OSError as error:
        raise RetargetError(
            f"'{error.filename2 or error.filename or root}' cannot be written ({error.strerror}): "
            "put that right and run the command again, or pick another folder."
        ) from error
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise RetargetError(
                f"Another batch is writing to '{root}': wait for it, or pick another folder."
            ) from error
        remedy = "check the disk" if isinstance(error, sqlite3.OperationalError) else "delete it to start afresh"
        raise RetargetError(f"The records in '{root / STATE_FOLDER}' cannot be used ({error}): {remedy}.") from error
