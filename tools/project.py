"""What the tools know about the repository."""

import json
import subprocess
import tomllib
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


class SetupError(Exception):
    """Something that the person at the keyboard can put right. The message says how."""


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> None:
    subprocess.run([str(word) for word in command], cwd=cwd, env=env, check=True)


def set_up_once(folder: Path, contents: object, make: Callable[[], None]) -> None:
    """Call `make`, unless it has already filled the folder with those contents."""
    # Written last, so that an interrupted install is done again. A moved clone is too: environments hold paths.
    receipt, wanted = folder / "installed.json", json.dumps([str(ROOT), contents])
    if not receipt.is_file() or receipt.read_text(encoding="utf-8") != wanted:
        print(f"Setting up {folder.relative_to(ROOT)}. This is done once, and can take a few minutes.", flush=True)
        receipt.unlink(missing_ok=True)
        make()
        receipt.write_text(wanted, encoding="utf-8")


def source_files() -> list[Path]:
    """The add-on's modules and their data, relative to the root."""
    folders = [ROOT.joinpath(*package.split(".")[1:]) for package in PYPROJECT["tool"]["setuptools"]["packages"]]
    for marker in (marker for folder in folders for marker in folder.glob("*/__init__.py")):
        if marker.parent not in folders and marker.parent.name not in ("tests", "benchmarks"):
            raise SetupError(f"Add {marker.parent.relative_to(ROOT)} to the packages in pyproject.toml.")
    patterns = ["*.py", *PYPROJECT["tool"]["setuptools"]["package-data"]["*"]]
    return sorted(file.relative_to(ROOT) for folder in folders for each in patterns for file in folder.glob(each))
