"""Windows' own Python, with the Windows wheels of bpy and the rest, run under Wine on Linux."""

import os
import shutil
import subprocess
from pathlib import Path

import environments
from blenders import RUNTIME_OF
from project import PYPROJECT, ROOT, SetupError, run, set_up_once

NEEDED = {
    "wine": "On Debian or Ubuntu: sudo apt-get update && sudo apt-get install -y wine wine64",
    "micromamba": "It fetches conda-forge's Python for Windows.",
}
# pip picks dependencies by the system that it runs on, so it would leave out pytest's on Windows.
ONLY_ON_WINDOWS = ["colorama"]


def with_rigspace(blender: str) -> Path:
    """A folder with a Wine prefix, Python for Windows, and an environment with bpy, pytest and this checkout."""
    folder, version = ROOT / f".venv-windows{blender}", RUNTIME_OF[blender].python
    builders = ["pip", *PYPROJECT["build-system"]["requires"]]
    packages = [*environments.packages_for_tests(blender), *ONLY_ON_WINDOWS, *builders]

    def make() -> None:
        for program, advice in NEEDED.items():
            if shutil.which(program) is None:
                raise SetupError(f"Testing for Windows needs {program}: install it, then run this again. {advice}")
        shutil.rmtree(folder, ignore_errors=True)
        source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", folder / "python", *source, f"python={version}")
        _wine(folder, "winecfg", "-v", "win10")  # this makes the prefix too
        # As users have it. There python.exe only launches the real one, which matters to how workers end.
        _wine(folder, str(folder / "python/python.exe"), "-m", "venv", "--without-pip", f"{folder.name}/venv")
        wheels = ["--platform", "win_amd64", "--python-version", version, "--only-binary=:all:"]
        place = ["--target", str(folder / "venv/Lib/site-packages"), "--upgrade", "--no-compile"]
        environments.pip(environments.with_pip(), "install", *wheels, *place, *packages)
        offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-warn-script-location"]
        python(folder, "-m", "pip", "--isolated", "install", *offline, "--editable", ".")

    set_up_once(folder, [version, packages, environments.PACKAGING], make)
    return folder


def python(folder: Path, *arguments: str) -> None:
    _wine(folder, str(folder / "venv/Scripts/python.exe"), *arguments)


def _wine(folder: Path, *command: str) -> None:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PIP_"))}
    variables |= {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all", "PYTHONUNBUFFERED": "1"}
    variables["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe="  # no .NET, browser or desktop menu entries
    variables["LC_ALL"] = "C.UTF-8"  # how Wine spells file names on the disk; programs still see code page 1252
    # Python does not start under Wine if one of its streams is a plain file, so they are pipes.
    with subprocess.Popen(
        ["wine", *command],
        cwd=ROOT,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        while printed := os.read(process.stdout.fileno(), 4096):
            print(printed.decode("cp1252", errors="replace"), end="", flush=True)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, ["wine", *command])
