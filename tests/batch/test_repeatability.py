"""Datasets are to repeat to the byte.

On AVX-512, numpy 1 has two versions of powers and of most angle functions, which round differently. Given a column of
an array, it picks one by where in memory the result happens to fall. That shows in one pair of a thousand, so these
tests look for the cause: they run a copy of the core in which `**` can be watched.
"""

import ast
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import rigspace

CORE = ("geometry", "character", "rig_template", "solver", "inversion", "torso_proxy", "retarget", "demo")
TWOFOLD = ("power", "exp", "log", "tan", "tanh", "arcsin", "arccos", "arctan", "arctan2")


class PowersAsCalls(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if not isinstance(node.op, ast.Pow) or ast.unparse(node.right) in ("2", "0.5"):  # those are exact
            return node
        return ast.Call(ast.parse("__import__('numpy').power", mode="eval").body, [node.left, node.right], [])


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Imports a module of the copy."""
    root, folder = Path(rigspace.__file__).parent, tmp_path_factory.mktemp("copy")
    for path in (path for name in CORE for path in (root / name).rglob("*.py")):
        copy = folder / "watched" / path.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(ast.unparse(PowersAsCalls().visit(ast.parse(path.read_bytes()))), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield lambda name: import_module(f"watched.{name}")


@pytest.mark.parametrize("clip", ["walk", "kneel", "push_up", "hang", "clap", "hands_on_hips"])
def test_no_column_goes_into_a_function_that_rounds_two_ways(watched, monkeypatch, clip):
    builds, retarget, calls = watched("demo.mannequins"), watched("retarget").retarget, set()
    source, target = builds.mannequin(builds.AVERAGE), builds.mannequin(builds.SHORT_WIDE)
    motion = getattr(watched("demo.clips"), clip)(builds.AVERAGE)

    def watching(function):
        def call(*given, **named):
            calls.add((sys._getframe(1).f_code.co_name, all(np.asarray(each).flags.forc for each in given)))
            return function(*given, **named)

        return call

    for name in TWOFOLD:
        monkeypatch.setattr(np, name, watching(getattr(np, name)))
    retarget(source, motion, target)
    assert ("_residuals", True) in calls
    assert [caller for caller, contiguous in calls if not contiguous] == []
