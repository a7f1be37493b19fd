"""Builds the Blender extension: one zip for each platform, with scipy inside."""

import json
import platform
import re
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import environments
from project import PYPROJECT, ROOT, SetupError, source_files

# Blender's name for each platform, and pip's for the oldest system on which Blender 4.2 runs and scipy has a wheel.
PLATFORMS = {
    "linux-x64": "manylinux2014_x86_64",
    "windows-x64": "win_amd64",
    "macos-arm64": "macosx_12_0_arm64",
    "macos-x64": "macosx_11_0_x86_64",
}


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    name = f"{system}-{'x64' if machine in ('x86_64', 'amd64') else machine}"
    if name not in PLATFORMS:
        raise SetupError(f"There is no extension for {name}, only for {', '.join(PLATFORMS)}.")
    return name


def zip_path(target: str) -> Path:
    return ROOT / "dist" / f"rigspace-{PYPROJECT['project']['version']}-{target}.zip"


def build(target: str) -> Path:
    """Write the zip for one platform. A failed build leaves no zip behind."""
    files, path = [*source_files(), Path("LICENSE")], zip_path(target)
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        wheels = {f"wheels/{wheel.name}": wheel for wheel in _download_scipy(target, Path(scratch))}
        draft = Path(scratch, path.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("blender_manifest.toml", _manifest(target, list(wheels)))
            for file in files:
                archive.write(ROOT / file, file.as_posix())
            for name, wheel in wheels.items():
                archive.write(wheel, name, zipfile.ZIP_STORED)
        return draft.replace(path)


def _download_scipy(target: str, folder: Path) -> list[Path]:
    programs = environments.with_pip()
    for python in sorted({python for python, _ in environments.BLENDERS.values()}):
        wanted = ["--platform", PLATFORMS[target], "--python-version", python, environments.SCIPY]
        environments.pip(programs, "download", "--no-deps", "--only-binary=:all:", "--dest", folder, *wanted)
    return sorted(folder.glob("*.whl"))


def _manifest(target: str, wheels: list[str]) -> str:
    text = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    if tomllib.loads(text)["version"] != PYPROJECT["project"]["version"]:
        raise SetupError("blender_manifest.toml and pyproject.toml give different versions. Make them agree.")
    lines = f"platforms = {json.dumps([target])}\nwheels = {json.dumps([f'./{wheel}' for wheel in wheels])}"
    return re.sub(r"^(#.*\n)*platforms = .*$", lines, text, count=1, flags=re.MULTILINE)
