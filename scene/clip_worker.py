"""The script that the second Blender runs for `clip_files`. The arguments of `main` come after `--`."""

import importlib.util
import os
import pickle
import site
import sys
import traceback
from pathlib import Path


def main(libraries: str, answer: str, function: str, path: str, which: str | None = None) -> None:
    site.addsitedir(libraries)
    spec = importlib.util.spec_from_file_location("rigspace", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None
    sys.modules["rigspace"] = importlib.util.module_from_spec(spec)
    refusal = importlib.import_module("rigspace.character").RetargetError
    try:
        result = getattr(importlib.import_module("rigspace.scene.files"), function)(Path(path), which)
    except refusal as error:
        result = error
    draft = Path(answer + ".draft")
    draft.write_bytes(pickle.dumps(result))
    draft.replace(answer)


if __name__ == "__main__":
    try:
        main(*sys.argv[sys.argv.index("--") + 1 :])
    except Exception:
        traceback.print_exc()
    sys.stderr.flush()
    os._exit(0)  # the `bpy` module can hang when the interpreter shuts down; the answer tells how it went
