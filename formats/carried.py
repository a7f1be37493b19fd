"""The props of the clips that go into one file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..character.props import CarriedProp, Prop, bone_moves, shown_matrices
from ..geometry.vectors import Floats
from .animation import Animation


@dataclass(frozen=True, eq=False)
class PropTrack:
    """One prop through all the clips. It is hidden in those that lack it."""

    prop: Prop
    animations: Sequence[Animation]
    carried: list[CarriedProp | None]  # in each

    @property
    def bone(self) -> str | None:
        """The hand that it never leaves, if there is one."""
        bones = {None if each.is_let_go else each.bone for each in self.carried if each}
        return bones.pop() if len(bones) == 1 else None

    @property
    def is_own(self) -> bool:
        return any(each.is_own for each in self.carried if each)

    def seen_from(self, bone: str | None) -> list[tuple[Floats, Floats]]:
        """For each clip its (F, 4, 4) world matrices, and (F,) 1 where it is shown and else 0.

        With a bone, they are as they would be were that bone taken back to its rest pose with the prop.
        """
        found = []
        for animation, carried in zip(self.animations, self.carried, strict=True):
            assert animation.character
            character, motion = animation.character, animation.motion
            if carried is None:
                matrices = np.zeros((len(motion), 4, 4))
            elif bone is None:
                matrices = carried.in_world(character, motion, animation.travel)
            else:
                moves = bone_moves(character, motion, character.skeleton.index(bone))
                matrices = np.linalg.solve(moves, carried.in_world(character, motion))
            found.append(shown_matrices(matrices))
        return found


def prop_tracks(animations: Sequence[Animation]) -> list[PropTrack]:
    """Props are the same if their names and their shapes are."""
    tracks: dict[tuple[str, bytes], PropTrack] = {}
    for number, animation in enumerate(animations):
        for carried in (each for each in animation.props if each.prop.model and each.in_bone[:, :3, :3].any()):
            key, count = (carried.prop.name, carried.prop.points.tobytes()), len(animations)
            tracks.setdefault(key, PropTrack(carried.prop, animations, [None] * count)).carried[number] = carried
    return list(tracks.values())
