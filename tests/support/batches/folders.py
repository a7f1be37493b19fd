"""Stand-ins for a batch's inputs, in an empty working folder. They need no Blender."""

from pathlib import Path

from rigspace.batch.inputs import find_inputs
from rigspace.batch.output.folder import open_folder
from rigspace.batch.plan import Order, Plan

OUT = Path("out")


def write(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(ascii(path))


def planned(*words):
    with open_folder(OUT) as folder:
        plan = Plan(folder, find_inputs(list(words), None, OUT), [], Order("npz", {}))
        return {each.path.as_posix(): name for each, name in plan.names.items()}
