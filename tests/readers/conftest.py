"""The programs that other people wrote. A test skips if it lacks one, except in CI, where it fails."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def require(present, advice):
    if not present:
        (pytest.fail if "CI" in os.environ else pytest.skip)(advice)


@pytest.fixture(scope="session")
def node():
    """`node(module, function, *arguments)` calls a function of one of this folder's scripts."""
    require(shutil.which("node"), "needs Node.js")
    packages = json.loads((HERE / "package.json").read_bytes())["devDependencies"]
    missing = [name for name in packages if not (HERE / "node_modules" / name).is_dir()]
    require(not missing, f"needs {', '.join(missing)}: run `npm install` in tests/readers")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["node", HERE / "serve.js"], **pipes) as process:

        def call(*request):
            print(json.dumps(request, default=os.fspath), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert "error" not in answer, answer["error"]
            return answer.get("result")

        yield call
        process.kill()


@pytest.fixture(scope="session")
def assimp():
    """The path of assimp's command."""
    require(shutil.which("assimp"), "needs the assimp command: on Debian, install assimp-utils")
    return shutil.which("assimp")
