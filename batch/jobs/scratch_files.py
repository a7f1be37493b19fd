"""What one job hands to the next: pickles, in a private folder that this run has made, and that no other reads."""

import pickle
import uuid
from pathlib import Path
from typing import Any


def new_path(folder: Path, suffix: str = ".pickle") -> Path:
    """No name comes twice, so a worker may remember a file by its name."""
    return folder / f"{uuid.uuid4().hex}{suffix}"


def save(value: Any, path: Path) -> Path:
    with path.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return path


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
