"""Importing is a third of a retarget's time, so the command loads only what its job needs."""

import subprocess
import sys

NEEDLESS = {
    *("bpy", "scipy.interpolate", "scipy.ndimage", "scipy.optimize", "scipy.spatial", "multiprocessing", "sqlite3"),
    *(
        "rigspace.autorig",
        "rigspace.batch.run",
        "rigspace.editing.edits.joining",
        "rigspace.formats.fbx",
        "rigspace.formats.smpl",
    ),
}
SCRIPT = """
import sys
from rigspace.cli.main import run

run(["retarget", "missing.bvh", "missing.glb", "-o", "out.glb"])
print(*sys.modules)
"""


def test_a_retarget_imports_no_other_command_and_no_other_kind_of_file(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, cwd=tmp_path)
    loaded = set(done.stdout.split())
    assert {"rigspace.batch.jobs.commands.retarget", "rigspace.retarget.pipeline"} <= loaded
    assert loaded & NEEDLESS == set()
