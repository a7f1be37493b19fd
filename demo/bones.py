"""Where a mannequin's bones lie in the T pose: metres, Z up, facing -Y, left at +X, soles at z = 0."""

from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, X, Y, Z, unit
from .builds import Build
from .conventions import FINGER_KEYS

MIRROR = np.array([-1.0, 1.0, 1.0])

# In hand sizes, for the left hand: the knuckle from the wrist (x, y), radians of splay, length, radius.
FINGER_SHAPES = {
    "thumb": (0.13, -0.11, -0.58, 0.52, 0.062),
    "index": (0.51, -0.155, -0.06, 0.44, 0.050),
    "middle": (0.52, -0.052, 0.0, 0.48, 0.051),
    "ring": (0.51, 0.052, 0.05, 0.44, 0.049),
    "little": (0.48, 0.150, 0.13, 0.36, 0.044),
}
PHALANX_ENDS = np.array([0.0, 0.42, 0.73, 1.0])  # shares of a finger's length


@dataclass(frozen=True, eq=False)
class BoneSpec:
    parent: str  # a key, or "" for the top bone
    head: Floats
    tail: Floats


def t_pose(build: Build) -> dict[str, BoneSpec]:
    """The bones by key, parents first."""
    bones = _trunk(build)
    left = _arm(build) | _leg(build)
    for side, flip in (("L", np.ones(3)), ("R", MIRROR)):
        for key, bone in left.items():
            parent = f"{bone.parent}.{side}" if bone.parent in left else bone.parent
            bones[f"{key}.{side}"] = BoneSpec(parent, bone.head * flip, bone.tail * flip)
    return bones


def chest_key(build: Build) -> str:
    return f"spine{len(build.convention.spine) - 1}"


def orientations(build: Build, bones: dict[str, BoneSpec]) -> Floats:
    """(J, 4) rotations that lay Y along each bone, as Blender does, rolled as the convention asks."""
    along = np.array([bone.tail - bone.head for bone in bones.values()])
    rolls = build.convention.roll + build.convention.roll_step * np.arange(len(bones))
    return quat.multiply(quat.from_axes(X, along), quat.about(X, np.pi / 2), quat.about(Y, rolls))


def _chain(parent: str, keys: list[str], points: Floats | list[Floats]) -> dict[str, BoneSpec]:
    parents = [parent, *keys]
    return {key: BoneSpec(parents[number], points[number], points[number + 1]) for number, key in enumerate(keys)}


def _trunk(build: Build) -> dict[str, BoneSpec]:
    convention = build.convention
    spines, necks = len(convention.spine), len(convention.neck)
    shares = np.array([0.07, *np.linspace(0.22, 0.56 + 0.04 * spines, spines)])
    heights = np.concatenate(
        [
            build.hip_height + build.torso_length * shares,
            build.neck_height + build.neck_length * np.linspace(0, 1, necks + 1),
            [build.neck_height + build.neck_length + 0.78 * build.head_size],
        ]
    )
    keys = ["hips", *(f"spine{n}" for n in range(spines)), *(f"neck{n}" for n in range(necks)), "head"]
    root = {"root": BoneSpec("", np.zeros(3), 0.25 * Y)} if convention.root else {}
    return root | _chain("root" if root else "", keys, heights[:, None] * Z)


def _limb(build: Build, parent: str, keys: list[str], points: list[Floats]) -> dict[str, BoneSpec]:
    """Two long bones, with their twist bones if there are any, and the hand or foot."""
    bones = {}
    for key, head, tail in zip(keys[:2], points[:2], points[1:3], strict=True):
        middle = (head + tail) / 2
        in_chain = build.convention.twists == "in_chain"
        bones[key] = BoneSpec(parent, head, middle if in_chain else tail)
        if build.convention.twists != "none":
            bones[f"{key}_twist"] = BoneSpec(key, middle, tail)
        parent = f"{key}_twist" if in_chain else key
    return bones | _chain(parent, keys[2:], points[2:])


def _arm(build: Build) -> dict[str, BoneSpec]:
    shoulder = build.shoulder_width / 2 * X + (build.neck_height - 0.125 * build.torso_length) * Z
    elbow = shoulder + build.arm_length * (0.53 * X + 0.012 * Y)
    wrist = shoulder + build.arm_length * X
    collar = 0.03 * X + (shoulder[2] + 0.015) * Z
    bones = {"shoulder": BoneSpec(chest_key(build), collar, shoulder)}
    points = [shoulder, elbow, wrist, wrist + 0.5 * build.hand_size * X]
    bones |= _limb(build, "shoulder", ["upper_arm", "forearm", "hand"], points)
    for finger in FINGER_KEYS:
        x, y, splay, span, radius = FINGER_SHAPES[finger]
        knuckle = wrist + build.hand_size * np.array([x, y, radius]) - build.palm_depth * Z
        along = build.hand_size * span * unit(X + np.tan(splay) * Y)
        bones |= _chain("hand", [f"{finger}{n}" for n in range(3)], knuckle + PHALANX_ENDS[:, None] * along)
    return bones


def _leg(build: Build) -> dict[str, BoneSpec]:
    ground = build.hip_width / 2 * X
    hip, ankle = ground + build.hip_height * Z, ground + build.ankle_height * Z
    knee = hip - build.leg_length * (0.505 * Z + 0.01 * Y)
    ball = ground + build.foot_size * (0.07 * Z - 0.5 * Y)
    tip = ball - (0.5 * build.foot_size - build.heel_length) * Y
    return _limb(build, "hips", ["thigh", "shin", "foot", "toe"], [hip, knee, ankle, ball, tip])
