"""The verbs of run.py."""

import os
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import environments
import extension
from project import ROOT, SetupError, run, source_files


def add_all(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Callable[[Namespace], None], needs_blender: bool = False) -> ArgumentParser:
        verb = verbs.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        verb.set_defaults(command=command)
        if needs_blender:
            versions, default = list(environments.BLENDERS), environments.DEFAULT_BLENDER
            verb.add_argument("--blender", choices=versions, default=default, help=f"bpy's version ({default})")
        return verb

    add("demo", demo, needs_blender=True)
    add("test", test, needs_blender=True)
    add("lint", lint)
    add("zip", build_zips).add_argument("--this-platform", action="store_true", help="build only this machine's")
    add("check-zip", check_zip, needs_blender=True)


def demo(options: Namespace) -> None:
    """Retarget a walk onto two mannequins, into out/demo."""
    run(environments.with_rigspace(options.blender) / "rigspace", "demo", "-o", Path("out", "demo"))


def test(options: Namespace) -> None:
    """Run the tests. Other arguments go to pytest."""
    run(environments.with_rigspace(options.blender) / "pytest", *options.for_pytest)


def lint(options: Namespace) -> None:
    """Run ruff on all the code, and mypy on the add-on and these tools."""
    programs = environments.with_linters()
    run(programs / "ruff", "check", ".")
    run(programs / "ruff", "format", "--check", ".")
    # mypy names a package after its folder, and a clone's folder may have any name.
    with tempfile.TemporaryDirectory() as scratch:
        for file in source_files():
            copy = Path(scratch, "rigspace", file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / file, copy)
        settings = ["--config-file", str(ROOT / "pyproject.toml"), "--cache-dir", str(ROOT / ".mypy_cache")]
        tools = shutil.copytree(ROOT / "tools", Path(scratch, "tools"))
        run(programs / "mypy", *settings, "rigspace", tools.name, cwd=Path(scratch))


def build_zips(options: Namespace) -> None:
    """Build the extension zips, into dist."""
    for target in [extension.this_platform()] if options.this_platform else extension.PLATFORMS:
        path = extension.build(target)
        print(f"{path.relative_to(ROOT)} ({path.stat().st_size / 1e6:.0f} MB)", flush=True)


def check_zip(options: Namespace) -> None:
    """Install this machine's zip into a throw-away Blender, and retarget through it."""
    path = extension.zip_path(extension.this_platform())
    if not path.is_file():
        raise SetupError("There is no zip to check. Build it with:\n    python tools/run.py zip --this-platform")
    python = environments.blender_alone(options.blender) / "python"
    with tempfile.TemporaryDirectory() as user_folder:
        env = {**os.environ, "BLENDER_USER_RESOURCES": user_folder}
        run(python, "-I", ROOT / "tools" / "retarget_through_zip.py", path, cwd=Path(user_folder), env=env)
