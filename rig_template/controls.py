"""The values of the template's controls over a clip, in rig space.

| Control | Position | Rotation | Scalars |
|---|---|---|---|
| `hips` | between the hip joints | the pelvis | |
| `spine`, `neck` | | the chain's end against its base, split equally | |
| `spine.detail`, `neck.detail` | | (F, bones, 4) each bone against its equal share | |
| `head`, `shoulder.L` | | against the neck's end; against the chest | |
| `hand.L`, `foot.L` | on the palm; on the sole | the hand; the foot before it rolls | |
| `elbow.L`, `knee.L` | the pole | | |
| `foot_roll.L` | | | (F, 2) radians forward, and to the left |
| `elbow.L.detail`, `knee.L.detail` | | | (F,) radians by which both bones are rolled off the bend plane |
| `forearm.L.detail` | | | (F,) radians of twist of the forearm's own bone |
| `toe.L` | | against the foot, or the floor while the heel is up | |
| `index.L` and so on | | the first joint against the hand | (F,) radians of curl for each later joint |
| `index.L.detail` | | (F, later joints, 4) each against its curl | |
| `offsets`, optional | (F, J, 3) | (F, J, 4) what is left for each bone, in its own turned frame | |
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..geometry.vectors import Floats, Ints

OFFSETS = "offsets"


@dataclass(frozen=True, eq=False)
class Controls:
    positions: dict[str, Floats] = field(default_factory=dict)
    rotations: dict[str, Floats] = field(default_factory=dict)
    scalars: dict[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rotations["hips"])

    def __or__(self, other: "Controls") -> "Controls":
        """These values, with `other`'s in place of any of the same name."""
        return Controls(
            self.positions | other.positions, self.rotations | other.rotations, self.scalars | other.scalars
        )

    def __getitem__(self, frames: slice | Ints) -> "Controls":
        return combine([self], lambda values: on_frames(frames, values[0]))


def detail_of(control: str) -> str:
    """The name of the control that holds what this one cannot say."""
    return f"{control}.detail"


def on_frames(frames: slice | Ints, values: Floats) -> Floats:
    """As `values[frames]`. Given numbers, `take` is several times quicker."""
    return values.take(frames, 0) if isinstance(frames, np.ndarray) and frames.dtype.kind == "i" else values[frames]


def combine(clips: list[Controls], merge: Callable[[list[Floats]], Floats]) -> Controls:
    """Merge the clips' values control by control."""

    def merged(tables: list[dict[str, Floats]]) -> dict[str, Floats]:
        return {name: merge([table[name] for table in tables]) for name in tables[0]}

    return Controls(
        merged([clip.positions for clip in clips]),
        merged([clip.rotations for clip in clips]),
        merged([clip.scalars for clip in clips]),
    )


def concatenate(clips: list[Controls]) -> Controls:
    return combine(clips, np.concatenate)


def translate(controls: Controls, shift: Floats) -> Controls:
    """Move the whole body by (3,) or (F, 3)."""
    return controls | Controls({name: at + shift for name, at in controls.positions.items() if name != OFFSETS})
