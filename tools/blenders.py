"""The Python and numpy that each Blender ships with, and the libraries that go with them."""

from dataclasses import dataclass

DRACO = "DracoPy==2.2.0"


@dataclass(frozen=True)
class Runtime:
    """What some releases of Blender have in common. Each runtime has its own zips."""

    blenders: tuple[str, ...]  # oldest first
    python: str
    numpy: str
    scipy: str  # a requirement for pip: the newest that runs on this Python and numpy
    label: str  # in the names of its zips
    too_new: str | None  # the first Blender that must refuse them
    platforms: tuple[str, ...] = ("linux-x64", "windows-x64", "macos-arm64", "macos-x64")

    @property
    def libraries(self) -> list[str]:
        """What RigSpace needs and Blender lacks."""
        return [self.scipy, DRACO]


RUNTIMES = (
    Runtime(("4.2", "4.3"), "3.11", "1.24.3", "scipy==1.15.3", "4.2-to-4.3", too_new="4.4"),
    Runtime(("4.4", "4.5", "5.0"), "3.11", "1.26.4", "scipy==1.17.1", "4.4-to-5.0", too_new="5.1"),
    # These will not enable wheels that are for another Python, and do not run on Intel Macs.
    Runtime(
        ("5.1", "5.2"),
        "3.13",
        "2.3.4",
        "scipy==1.18.1",
        "5.1-and-later",
        too_new=None,
        platforms=("linux-x64", "windows-x64", "macos-arm64"),
    ),
)
RUNTIME_OF = {blender: runtime for runtime in RUNTIMES for blender in runtime.blenders}
