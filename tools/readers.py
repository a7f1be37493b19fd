"""Installs the npm packages that tests/readers checks our files with."""

import os
import shutil
import subprocess
import sys

from project import ROOT, SetupError, run, set_up_once

FOLDER = ROOT / "tests" / "readers"


def install() -> None:
    """Without them those tests skip, and say so. In CI they may not."""
    try:
        listed = (FOLDER / "package.json").read_text(encoding="utf-8")
        npm = shutil.which("npm")
        if npm is None:
            raise SetupError("Node.js and its npm are not installed")
        command = [npm, "install", "--include=dev", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
        set_up_once(FOLDER / "node_modules", listed, lambda: run(*command, cwd=FOLDER))
    except (SetupError, subprocess.CalledProcessError) as error:
        if "CI" in os.environ:
            raise
        print(f"The tests that need three.js or the glTF validator will be skipped: {error}", file=sys.stderr)
