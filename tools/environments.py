"""Virtual environments, made on first use and again whenever what they should hold changes."""

import importlib.util
import json
import subprocess
import sys
import venv
from pathlib import Path

import system_libraries
from project import PYPROJECT, ROOT, SetupError, run

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
# The Python and the numpy that each Blender ships with.
BLENDERS = {"4.2": ("3.11", "1.24"), "4.5": ("3.11", "1.26"), "5.2": ("3.13", "2.3")}
DEFAULT_BLENDER = {"3.11": "4.5", "3.13": "5.2"}[PYTHON]
SCIPY = "scipy==1.15.3"  # the newest that runs on all three numpys
EXTRAS = PYPROJECT["project"]["optional-dependencies"]


def with_rigspace(blender: str) -> Path:
    """The programs folder of an environment with bpy, pytest and this checkout; for the default Blender, Dask too."""
    _require(blender)
    if blender == DEFAULT_BLENDER:
        return _environment(f"bpy{blender}", ["--editable", ".[test,dask]"])
    packages = [*_blender_packages(blender), SCIPY, *EXTRAS["test"]]
    return _environment(f"bpy{blender}", packages, ["--no-deps", "--editable", "."])


def blender_alone(blender: str) -> Path:
    """The same, holding only what Blender itself ships: no scipy and no RigSpace."""
    _require(blender)
    return _environment(f"bare{blender}", _blender_packages(blender))


def with_linters() -> Path:
    return _environment(f"lint{PYTHON}", [*EXTRAS["lint"], f"numpy=={BLENDERS[DEFAULT_BLENDER][1]}.*"])


def with_pip() -> Path:
    return _environment(f"pip{PYTHON}")


def _require(blender: str) -> None:
    python = BLENDERS[blender][0]
    if python != PYTHON:
        raise SetupError(f"Blender {blender} runs on Python {python}, and this is {PYTHON}. Run this with that one.")
    system_libraries.require(blender)


def _blender_packages(blender: str) -> list[str]:
    return [f"bpy=={blender}.*", f"numpy=={BLENDERS[blender][1]}.*"]


def _environment(name: str, *installs: list[str]) -> Path:
    folder = ROOT / f".venv-{name}"
    programs = folder / ("Scripts" if sys.platform == "win32" else "bin")
    # Written last, so that an interrupted install is done again. A moved clone is too: environments hold paths.
    receipt = folder / "installed.json"
    wanted = json.dumps([str(ROOT), sys.version, installs, PYPROJECT["project"], PYPROJECT["tool"]["setuptools"]])
    if receipt.is_file() and receipt.read_text(encoding="utf-8") == wanted:
        return programs
    if importlib.util.find_spec("ensurepip") is None:
        raise SetupError(
            "This Python cannot make virtual environments. On Debian or Ubuntu, install the missing part with:\n"
            f"    sudo apt-get update && sudo apt-get install -y python{PYTHON}-venv"
        )
    print(f"Setting up {folder.name}. This is done once, and can take a few minutes.", flush=True)
    venv.create(folder, clear=True, symlinks=sys.platform != "win32", with_pip=True)
    for arguments in installs:
        pip(programs, "install", *arguments)
    receipt.write_text(wanted, encoding="utf-8")
    return programs


def pip(programs: Path, *arguments: str | Path) -> None:
    try:
        run(programs / "python", "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-input", *arguments)
    except subprocess.CalledProcessError:
        raise SetupError("pip failed, for the reason given above. Put that right, then run this again.") from None
