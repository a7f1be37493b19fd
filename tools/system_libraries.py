"""The shared libraries that bpy loads on Linux, even with no display. Run it to list their Debian packages."""

import ctypes
import shutil
import sys

from project import SetupError

INSTALLERS = {
    "apt-get": "sudo apt-get update && sudo apt-get install -y",
    "dnf": "sudo dnf install -y",
    "pacman": "sudo pacman -S --needed",
}
# The package that holds each library, for each of the installers in turn.
LIBRARIES = {
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libXext.so.6": ("libxext6", "libXext", "libxext"),
    "libXrender.so.1": ("libxrender1", "libXrender", "libxrender"),
    "libXfixes.so.3": ("libxfixes3", "libXfixes", "libxfixes"),
    "libXi.so.6": ("libxi6", "libXi", "libxi"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libSM.so.6": ("libsm6", "libSM", "libsm"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
}
BEFORE_4_5 = {
    "libXxf86vm.so.1": ("libxxf86vm1", "libXxf86vm", "libxxf86vm"),
    "libgomp.so.1": ("libgomp1", "libgomp", "gcc-libs"),
}


def require(blender: str) -> None:
    """Raise a SetupError that names each missing library and the line that installs them."""
    if sys.platform != "linux":
        return
    needed = LIBRARIES | (BEFORE_4_5 if blender in ("4.2", "4.3", "4.4") else {})
    missing = [library for library in needed if not _loads(library)]
    if not missing:
        return
    installer = next(filter(shutil.which, INSTALLERS), "apt-get")
    packages = " ".join(needed[library][list(INSTALLERS).index(installer)] for library in missing)
    raise SetupError(
        f"Blender needs system libraries that are missing here: {', '.join(missing)}.\n"
        f"Install them, then run this again:\n    {INSTALLERS[installer]} {packages}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(*(packages[0] for packages in (LIBRARIES | BEFORE_4_5).values()))
