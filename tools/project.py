"""What the tools know about the repository."""

import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


class SetupError(Exception):
    """Something that the person at the keyboard can put right. The message says how."""


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> None:
    subprocess.run([str(word) for word in command], cwd=cwd, env=env, check=True)


def source_files() -> list[Path]:
    """The add-on's modules and their data, relative to the root."""
    folders = [ROOT.joinpath(*package.split(".")[1:]) for package in PYPROJECT["tool"]["setuptools"]["packages"]]
    for marker in (marker for folder in folders for marker in folder.glob("*/__init__.py")):
        if marker.parent not in folders and marker.parent.name not in ("tests", "benchmarks"):
            raise SetupError(f"Add {marker.parent.relative_to(ROOT)} to the packages in pyproject.toml.")
    patterns = ["*.py", *PYPROJECT["tool"]["setuptools"]["package-data"]["*"]]
    return sorted(file.relative_to(ROOT) for folder in folders for each in patterns for file in folder.glob(each))
