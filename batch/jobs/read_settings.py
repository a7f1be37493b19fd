"""What a batch tells each job that reads one of its inputs."""

from pathlib import Path
from typing import Any, TypedDict


class ReadSettings(TypedDict):
    """It is of built-in types, as all that a worker is sent."""

    bone_map: Path | None
    kind: str  # of the results, such as "glb"
    mode: str
    reading: dict[str, Any]  # the fields of the `ReadOptions`
    writing: dict[str, Any]  # those of the `WriteOptions`
