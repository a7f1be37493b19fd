"""A root bone for an armature of the user's that has none."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ....geometry.vectors import Floats
from .bones import add_root_bone, remove_bone


@contextmanager
def new_root_bone(armature: bpy.types.Object, place: Floats) -> Iterator[str]:
    """Its actions play as before. The bone stays, unless the work within fails or is stopped. Yields a note on it."""
    name = add_root_bone(armature, place)
    try:
        yield f"'{armature.name}' had no root bone, and now has '{name}' above its hips."
    except BaseException:
        remove_bone(armature, name)
        raise
