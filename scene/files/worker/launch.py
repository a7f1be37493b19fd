"""The program and the environment that a worker starts with.

An extension may not alter Python's search path or its table of modules. So a worker is told where the code and the
libraries are before it starts, and then imports them like any other program.
"""

import os
import site
import sys
from importlib.util import find_spec
from pathlib import Path

from . import alias

LIBRARIES = ("numpy", "scipy", "DracoPy")
THREAD_COUNTS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
OWN_FOLDER_NAMES = ("BLENDER_USER_RESOURCES", "TMPDIR", "TEMP", "TMP")


def interpreter(needs_blender: bool) -> list[str]:
    """Inside the Blender program there is no `bpy` to import, and `sys.executable` is the Python that it brings."""
    blender = sys.modules.get("bpy")
    if needs_blender and blender and blender.app.binary_path:
        flags = ["--background", "--factory-startup", "--disable-autoexec", "--python-use-system-env"]
        return [blender.app.binary_path, *flags, "--python"]
    return [sys.executable, "-P"]


def environment(folder: str) -> dict[str, str]:
    """With a folder of its own: a worker that is killed tidies nothing, and Blender may clear its user's libraries."""
    dropped = ["BLENDER_USER_"]
    if sys.flags.ignore_environment:  # as Blender does: the settings are meant for another Python
        dropped.append("PYTHON")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(tuple(dropped))}
    if sys.flags.no_user_site:
        variables["PYTHONNOUSERSITE"] = "1"
    search_path = [*alias.__path__, *_library_folders(), variables.get("PYTHONPATH")]
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
    return variables | dict.fromkeys(THREAD_COUNTS, "1") | dict.fromkeys(OWN_FOLDER_NAMES, folder)


def _library_folders() -> list[str]:
    """Those that the worker's Python would not look in, such as the one that Blender unpacks wheels into."""
    folders = []
    for spec in filter(None, map(find_spec, LIBRARIES)):
        place = Path(str(spec.origin)).parent
        folders.append(place.parent if spec.submodule_search_locations else place)
    known = set(map(Path, site.getsitepackages()))
    return [str(folder) for folder in dict.fromkeys(folders) if folder not in known]
