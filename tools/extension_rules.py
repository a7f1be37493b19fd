"""Those rules of Blender's extension platform that `blender_ext.py validate` leaves out, and that a zip shows."""

import ast
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

LARGEST = 200e6  # bytes that the platform takes in one upload
FORBIDDEN = {
    "sys.path": "uses Python's search path",
    "sys.meta_path": "uses Python's import hooks",
    "site.addsitedir": "changes Python's search path",
    "sys.modules": "may change Python's table of modules",
    "pip": "installs packages",
    "ensurepip": "installs packages",
    "exec": "runs text as code",
    "eval": "runs text as code",
}


def broken_by(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
        names = archive.namelist()
        in_code = [fault for name in names if name.endswith(".py") for fault in _in_code(name, archive.read(name))]
    wheels = {f"./{name}" for name in names if name.endswith(".whl")}
    rules = {
        "Its licence must be GPL-3.0-or-later": manifest["license"] == ["SPDX:GPL-3.0-or-later"],
        "Its name must not hold the word Blender": "blender" not in manifest["name"].lower(),
        "It must declare the files permission": "files" in manifest["permissions"],
        "Its manifest must list exactly the wheels that it holds": wheels == set(manifest["wheels"]),
        "It must not bring a numpy of its own": not any(wheel.startswith("./wheels/numpy-") for wheel in wheels),
        f"It must be under {LARGEST / 1e6:.0f} MB": path.stat().st_size < LARGEST,
    }
    return [rule for rule, holds in rules.items() if not holds] + in_code


def _in_code(file: str, source: bytes) -> Iterator[str]:
    for parent in ast.walk(ast.parse(source)):
        for node in ast.iter_child_nodes(parent):
            for name in FORBIDDEN.keys() & _names_in(node):
                if name != "sys.modules" or not _only_looks(parent):
                    yield f"{file}, line {getattr(node, 'lineno', '?')}, {FORBIDDEN[name]} ({name})"


def _names_in(node: ast.AST) -> set[str]:
    match node:
        case ast.Attribute(value=ast.Name(id=module), attr=name):
            return {f"{module}.{name}"}
        case ast.Call(func=ast.Name(id=name)):
            return {name}
        case ast.Import(names=aliases):
            return {alias.name.partition(".")[0] for alias in aliases}
        case ast.ImportFrom(module=str(module), names=aliases, level=0):
            return {module.partition(".")[0], *(f"{module}.{alias.name}" for alias in aliases)}
    return set()


def _only_looks(use: ast.AST) -> bool:
    """As `name in table` and `table.get(name)` do."""
    return isinstance(use, ast.Compare) or (isinstance(use, ast.Attribute) and use.attr == "get")
