"""Three families of skeleton, as data.

Inside `demo` a bone goes by a key that is the same in every family: `hips`, `spine0`, `upper_arm.L`,
`forearm_twist.R`, `index2.L`. A convention says which keys exist and what each is called.
"""

from dataclasses import dataclass
from math import radians
from typing import Literal

FINGER_KEYS = ("thumb", "index", "middle", "ring", "little")
SIDE_KEYS = ("L", "R")
LIMB_PARTS = ("shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")


@dataclass(frozen=True)
class Convention:
    """Name patterns take `{side}`; `finger` and `twist` also take `{part}`, and `finger` takes `{number}`."""

    hips: str
    spine: tuple[str, ...]
    neck: tuple[str, ...]
    head: str
    sides: tuple[str, str]
    limbs: tuple[str, ...]  # in the order of LIMB_PARTS
    fingers: tuple[str, ...]  # in the order of FINGERS
    finger: str
    root: str = ""  # a bone on the ground, above the hips in the hierarchy
    twists: Literal["none", "beside", "in_chain"] = "none"  # a second bone halfway down each long limb bone
    twist: str = ""
    arms_down: float = 0.0  # radians below the horizontal, in the rest pose
    roll: float = 0.0  # radians, of the first bone
    roll_step: float = 0.0  # radians more for each bone after it


MIXAMO = Convention(
    hips="mixamorig:Hips",
    spine=("mixamorig:Spine", "mixamorig:Spine1", "mixamorig:Spine2"),
    neck=("mixamorig:Neck",),
    head="mixamorig:Head",
    sides=("mixamorig:Left", "mixamorig:Right"),
    limbs=tuple("{side}" + part for part in ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")),
    fingers=("Thumb", "Index", "Middle", "Ring", "Pinky"),
    finger="{side}Hand{part}{number}",
)

UNREAL = Convention(
    root="root",
    hips="pelvis",
    spine=("spine_01", "spine_02", "spine_03", "spine_04"),
    neck=("neck_01",),
    head="head",
    sides=("l", "r"),
    limbs=tuple(p + "_{side}" for p in ("clavicle", "upperarm", "lowerarm", "hand", "thigh", "calf", "foot", "ball")),
    fingers=("thumb", "index", "middle", "ring", "pinky"),
    finger="{part}_0{number}_{side}",
    twists="beside",
    twist="{part}_twist_01_{side}",
    arms_down=radians(45),
    roll=radians(90),
)

BLENDER = Convention(
    hips="hips",
    spine=("spine", "spine.001", "spine.002", "spine.003", "spine.004"),
    neck=("neck", "neck.001"),
    head="head",
    sides=("L", "R"),
    limbs=tuple(part + ".{side}" for part in LIMB_PARTS),
    fingers=("thumb", "f_index", "f_middle", "f_ring", "f_pinky"),
    finger="{part}.0{number}.{side}",
    twists="in_chain",
    twist="{part}.{side}.001",
    arms_down=radians(20),
    roll=radians(-30),
    roll_step=radians(37),
)


def names_by_key(convention: Convention) -> dict[str, str]:
    """What the convention calls each key, including keys that it has no bone for."""
    names = {"root": convention.root, "hips": convention.hips, "head": convention.head}
    names |= {f"spine{number}": name for number, name in enumerate(convention.spine)}
    names |= {f"neck{number}": name for number, name in enumerate(convention.neck)}
    for side, label in zip(SIDE_KEYS, convention.sides, strict=True):
        for part, pattern in zip(LIMB_PARTS, convention.limbs, strict=True):
            names[f"{part}.{side}"] = pattern.format(side=label)
            stem = pattern.format(side="").rstrip("._")
            names[f"{part}_twist.{side}"] = convention.twist.format(part=stem, side=label)
        for finger, word in zip(FINGER_KEYS, convention.fingers, strict=True):
            for number in range(3):
                names[f"{finger}{number}.{side}"] = convention.finger.format(part=word, number=number + 1, side=label)
    return names
