"""Noticing a change in the textures and linked files of an input that only Blender can look into.

The job that reads an input says which files those are. They are remembered, so a later run only has to hash them.
"""

import glob
import hashlib
import os
import re
from functools import cache
from pathlib import Path

from .inputs import Input, digest_of
from .output.state_db import StateDb

UDIM = re.compile("<UDIM>|<UVTILE>")  # in a texture's path, it stands for the number of each tile


class UsedFiles:
    """One digest for each input, of all the files that it uses. It is empty if there are none."""

    def __init__(self, state: StateDb, sides: dict[str, list[Input]], names: dict[Input, str]) -> None:
        self._state, self._digest_of = state, cache(digest_of)  # characters often share their textures
        self._keys = {each: (side, names[each]) for side, inputs in sides.items() for each in inputs}
        self.at_start: dict[Input, str] = {}  # what earlier results are compared with, all through the run
        self.changed: set[Input] = set()  # since they were last read
        for each, key in self._keys.items():
            places, earlier = state.used_files(*key)
            self.at_start[each] = self._digest(each, places)
            if self.at_start[each] != earlier:
                self.changed.add(each)
        self.latest = dict(self.at_start)  # what new results are made from

    def note(self, each: Input, places: list[str]) -> None:
        """The input has been read. `places` are absolute, or lead from its folder."""
        self.latest[each] = self._digest(each, places)
        self._state.note_used_files(*self._keys[each], places, self.latest[each])

    def _digest(self, each: Input, places: list[str]) -> str:
        files = [file for place in places for file in _tiles(os.path.normpath(each.path.absolute().parent / place))]
        digests = " ".join(self._digest_of(file) or "missing" for file in files)
        return hashlib.sha256(digests.encode()).hexdigest() if places else ""


def _tiles(path: str) -> list[Path]:
    if not UDIM.search(path):
        return [Path(path)]
    return sorted(map(Path, glob.glob(UDIM.sub("*", glob.escape(path)))))  # noqa: PTH207
