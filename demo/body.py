"""A mannequin's skin in the T pose: one closed loft for each part of the body, weighted along its length."""

from dataclasses import dataclass

import numpy as np

from ..character.model import Skin
from ..geometry.vectors import Floats, Ints, X, Y, Z, length, ramp, unit
from .bones import FINGER_SHAPES, MIRROR, PHALANX_ENDS, BoneSpec, t_pose
from .builds import Build
from .conventions import FINGER_KEYS
from .lofts import arch, dome, loft, oval

UPRIGHT_AXES, SIDEWAYS, FORWARD = (Z, X, Y), (X, Y, Z), (-Y, X, Z)
BONES_PER_VERTEX = 4

Weights = dict[str, Floats]  # (V,) for each bone key


@dataclass(frozen=True, eq=False)
class MeshPiece:
    vertices: Floats
    triangles: Ints
    weights: Weights


def t_pose_skin(build: Build) -> Skin:
    """Bone numbers follow the order of `t_pose(build)`."""
    bones = t_pose(build)
    left = [_arm(build, bones), _palm(build, bones), _leg(build, bones), _foot(build, bones)]
    left += [_finger(build, bones, finger) for finger in FINGER_KEYS]
    parts = [_torso(build, bones), _head(build, bones), *left, *map(_mirrored, left)]
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    columns = {key: number for number, key in enumerate(bones)}
    table = np.zeros((starts[-1], len(bones)))
    for part, start in zip(parts, starts, strict=False):
        for key, weights in part.weights.items():
            table[start : start + len(weights), columns[key]] = weights
    heaviest = np.argsort(-table, axis=1, kind="stable")[:, :BONES_PER_VERTEX]
    kept = np.take_along_axis(table, heaviest, 1)
    return Skin(
        vertices=np.concatenate([part.vertices for part in parts]),
        triangles=np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)]),
        bones=heaviest,
        weights=kept / kept.sum(1, keepdims=True),
    )


def torso_sections(build: Build) -> Floats:
    """Rows of (height, centre x, centre y, half width, half depth), from the crotch to inside the head."""
    girth, belly, shoulder = build.girth, build.belly, build.shoulder_width / 2
    pelvis = build.hip_width / 2 + 0.072 * girth
    neck, nape = 0.05 * girth**0.7, build.neck_length / build.torso_length
    rows = np.array(
        [
            (-0.16, 0, 0.005, 0.02, 0.03 * girth),
            (-0.11, 0, 0.010, 0.60 * pelvis, 0.078 * girth),
            (0.00, 0, 0.014 - 0.10 * belly, 0.97 * pelvis, 0.104 * girth + 0.10 * belly),
            (0.15, 0, 0.006 - 0.38 * belly, 0.96 * pelvis + 0.15 * belly, 0.099 * girth + 0.38 * belly),
            (0.33, 0, -0.004 - 0.52 * belly, 0.128 * girth + 0.50 * belly, 0.090 * girth + 0.52 * belly),
            (0.52, 0, -0.006 - 0.30 * belly, 0.142 * girth + 0.15 * belly, 0.103 * girth + 0.30 * belly),
            (0.70, 0, -0.008, 0.43 * shoulder + 0.078 * girth, 0.114 * girth),
            (0.85, 0, 0.000, 1.00 * shoulder, 0.096 * girth),
            (0.965, 0, 0.004, 0.90 * shoulder, 0.064 * girth),
            (1.04, 0, 0.008, 1.45 * neck, 1.10 * neck),
            (1.04 + 0.35 * nape, 0, 0.004, 0.95 * neck, neck),
            (1.02 + 1.2 * nape, 0, 0.000, 0.88 * neck, 0.95 * neck),
        ]
    )
    rows[:, 0] = build.hip_height + build.torso_length * rows[:, 0]
    return rows


def _blend(bones: dict[str, BoneSpec], first: str, along: Floats, joints: list[tuple[str, float, float]]) -> Weights:
    """Weights that pass from bone to bone at each (key, position, half width). Keys with no bone are skipped."""
    weights = {first: np.ones(len(along))}
    for key, position, width in joints:
        if key in bones:
            weights = _take_over(weights, key, ramp(along, position - width, position + width))
    return weights


def _take_over(weights: Weights, key: str, share: Floats) -> Weights:
    return {other: weight * (1 - share) for other, weight in weights.items()} | {key: share}


def _mirrored(part: MeshPiece) -> MeshPiece:
    weights = {key.replace(".L", ".R"): weight for key, weight in part.weights.items()}
    return MeshPiece(part.vertices * MIRROR, part.triangles[:, ::-1], weights)


def _torso(build: Build, bones: dict[str, BoneSpec]) -> MeshPiece:
    vertices, triangles = loft(torso_sections(build), UPRIGHT_AXES, oval(28, 2.3), steps=3)
    x, _, z = vertices.T
    widths = {"spine": 0.13 * build.torso_length, "neck": 0.3 * build.neck_length, "head": 0.3 * build.neck_length}
    joints = [
        (key, bone.head[2], widths[stem]) for key, bone in bones.items() if (stem := key.rstrip("0123456789")) in widths
    ]
    weights = _blend(bones, "hips", z, joints)
    shoulder_x, _, shoulder_z = bones["upper_arm.L"].head
    for side, outward in (("L", x), ("R", -x)):
        share = ramp(outward, 0.25 * shoulder_x, shoulder_x) * ramp(z, shoulder_z - 0.13, shoulder_z - 0.01)
        weights = _take_over(weights, f"shoulder.{side}", share)
    return MeshPiece(vertices, triangles, weights)


def _head(build: Build, bones: dict[str, BoneSpec]) -> MeshPiece:
    skull = (0.40, 0, -0.04, 0.335, 0.41)
    jaw = [(-0.22, 0, -0.27, 0.04, 0.04), (-0.16, 0, -0.20, 0.18, 0.20), (0.0, 0, -0.11, 0.27, 0.32)]
    points, triangles = loft(
        [*jaw, (0.19, 0, -0.06, 0.315, 0.38), skull, *dome(skull, 0.38)], UPRIGHT_AXES, oval(28), 4
    )
    x, y, z = points.T
    nose = 0.085 * ramp(np.abs(x), 0.11, 0) * ramp(z, 0.03, 0.12) * ramp(z, 0.40, 0.10)
    eyes = 0.03 * ramp(np.abs(np.abs(x) - 0.14), 0.12, 0) * ramp(np.abs(z - 0.29), 0.1, 0)
    points = points + ((eyes - nose) * (y < -0.1))[:, None] * Y
    return MeshPiece(bones["head"].head + build.head_size * points, triangles, {"head": np.ones(len(points))})


def _arm(build: Build, bones: dict[str, BoneSpec]) -> MeshPiece:
    shoulder, span, girth = bones["upper_arm.L"].head, build.arm_length, build.girth**0.85
    elbow, bent, _ = bones["forearm.L"].head - shoulder
    wrist = 0.125 * build.hand_size
    rows = [
        (0.0, 0, 0, 0.054 * girth, 0.052 * girth),
        (0.12 * span, 0, 0, 0.053 * girth, 0.051 * girth),
        (0.30 * span, 0.5 * bent, 0, 0.047 * girth, 0.043 * girth),
        (elbow - 0.07 * span, bent, 0, 0.038 * girth, 0.037 * girth),
        (elbow, bent, 0, 0.036 * girth, 0.036 * girth),
        (elbow + 0.11 * span, 0.8 * bent, 0, 0.041 * girth, 0.038 * girth),
        (0.85 * span, 0.3 * bent, 0, 0.030 * girth, 0.027 * girth),
        (span - wrist, 0, 0, 1.12 * wrist, 0.9 * wrist),
        (span, 0, 0, 1.1 * wrist, 0.85 * wrist),
    ]
    points, triangles = loft([*dome(rows[0], -0.052 * girth), *rows, *dome(rows[-1], wrist)], SIDEWAYS, oval(14))
    joints = [
        ("upper_arm.L", -0.08 * girth, 0.04 * girth),
        ("upper_arm_twist.L", elbow / 2, 0.2 * span),
        ("forearm.L", elbow, 0.04 * girth),
        ("forearm_twist.L", (elbow + span) / 2, 0.2 * span),
        ("hand.L", span + 0.3 * wrist, wrist),
    ]
    return MeshPiece(shoulder + points, triangles, _blend(bones, "shoulder.L", points[:, 0], joints))


def _palm(build: Build, bones: dict[str, BoneSpec]) -> MeshPiece:
    size, floor = build.hand_size, -build.palm_depth / build.hand_size
    shape = [(0.10, 0.155, 0.112), (0.26, 0.205, 0.092), (0.42, 0.215, 0.072), (0.52, 0.205, 0.058)]
    rows = [(0, 0, 0, 0.14, 0.112), *((along, 0, floor + half, width, half) for along, width, half in shape)]
    points, triangles = loft([*dome(rows[0], -0.1), *rows, *dome(rows[-1], 0.05)], SIDEWAYS, oval(16, 2.6))
    points[:, 2] = np.maximum(points[:, 2], floor)
    return MeshPiece(bones["hand.L"].head + size * points, triangles, {"hand.L": np.ones(len(points))})


def _finger(build: Build, bones: dict[str, BoneSpec], finger: str) -> MeshPiece:
    knuckle = bones[f"{finger}0.L"].head
    reach = bones[f"{finger}2.L"].tail - knuckle
    span, radius = float(length(reach)), FINGER_SHAPES[finger][-1] * build.hand_size
    places = span * PHALANX_ENDS - [0, 0, 0, 0.8 * radius]
    tapers = (1, 0.96, 0.88, 0.8)
    rows = [(at, 0, (t - 1) * radius, t * radius, t * radius) for at, t in zip(places, tapers, strict=True)]
    axes = (unit(reach), np.cross(Z, unit(reach)), Z)
    points, triangles = loft([dome(rows[0], -radius)[0], *rows, *dome(rows[-1], 0.8 * radius)], axes, oval(8))
    points[:, 2] = np.maximum(points[:, 2], -radius)
    joints = [(f"{finger}{number}.L", places[number], radius) for number in range(3)]
    return MeshPiece(knuckle + points, triangles, _blend(bones, "hand.L", points @ axes[0], joints))


def _leg(build: Build, bones: dict[str, BoneSpec]) -> MeshPiece:
    hip, span, girth = bones["thigh.L"].head, build.leg_length, build.girth**0.9
    _, bent, knee = hip - bones["shin.L"].head
    thigh, ankle = girth * build.thighs, 0.125 * build.foot_size * girth**0.4
    rows = [
        (0.0, -0.004, 0.008, 0.078 * thigh, 0.088 * thigh),
        (0.13 * span, 0, 0.002, 0.080 * thigh, 0.086 * thigh),
        (0.30 * span, 0, -0.7 * bent, 0.068 * thigh, 0.072 * thigh),
        (knee - 0.07 * span, 0, -bent, 0.053 * girth, 0.056 * girth),
        (knee, 0, -bent, 0.050 * girth, 0.053 * girth),
        (knee + 0.06 * span, 0, -0.4 * bent, 0.048 * girth, 0.050 * girth),
        (knee + 0.16 * span, 0, 0.008, 0.053 * girth, 0.057 * girth),
        (0.84 * span, 0, 0.004, 0.037 * girth, 0.040 * girth),
        (span - 1.3 * ankle, 0, 0.002, 0.92 * ankle, 1.08 * ankle),
        (span, 0, 0, ankle, 1.2 * ankle),
    ]
    points, triangles = loft([*dome(rows[0], -0.095 * thigh), *rows, *dome(rows[-1], ankle)], (-Z, X, Y), oval(18))
    joints = [
        ("thigh.L", -0.01, 0.075 * thigh),
        ("thigh_twist.L", knee / 2, 0.17 * span),
        ("shin.L", knee, 0.05 * girth),
        ("shin_twist.L", (knee + span) / 2, 0.17 * span),
        ("foot.L", span - 0.2 * ankle, ankle),
    ]
    return MeshPiece(hip + points, triangles, _blend(bones, "hips", -points[:, 2], joints))


def _foot(build: Build, bones: dict[str, BoneSpec]) -> MeshPiece:
    size, breadth = build.foot_size, build.girth**0.4
    shape = [  # in foot sizes: forward of the heel, half width, height
        (0.00, 0.050, 0.17),
        (0.04, 0.105, 0.27),
        (0.17, 0.135, 0.38),
        (0.36, 0.145, 0.35),
        (0.55, 0.168, 0.23),
        (0.73, 0.182, 0.16),
        (0.88, 0.165, 0.13),
        (0.97, 0.112, 0.10),
        (1.00, 0.045, 0.05),
    ]
    rows = [(along, 0, height / 2, width * breadth, height / 2) for along, width, height in shape]
    points, triangles = loft(rows, FORWARD, arch(20))
    vertices = size * points + bones["foot.L"].head * X + build.heel_length * Y
    vertices[vertices[:, 2] < 1e-9, 2] = 0
    # The blend ends at the joint: skin ahead of it that followed the foot would dip into the floor as the heel lifts.
    width = 0.07 * size
    joint = ("toe.L", -bones["toe.L"].head[1] - width, width)
    return MeshPiece(vertices, triangles, _blend(bones, "foot.L", -vertices[:, 1], [joint]))
