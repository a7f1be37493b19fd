"""One frame of a pair as a small SVG: source beside result, from the front and from the side.

Each part of the body is drawn as the outline of its skin. That takes milliseconds, so every pair can have one.
"""

import numpy as np

from ...character import Motion
from ...character.model import main_bones
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Ints, X, Z
from ...retarget.pairing import Pairing
from ...rig_template.pose import pose_of
from ...rig_template.rig import Rig

MOST_FACES = 3000
ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
AROUND = np.stack([np.cos(ANGLES), np.sin(ANGLES)])
PANEL, MARGIN = 200, 12  # centimetres, on a character 180 cm tall
COLOURS = ("#b9c2cc", "#f0b070")
VIEWS = {"front": [0, 2, 1], "side": [1, 2, 0]}  # the axes across, up and in depth


def sketch(pair: Pairing, result: Motion, frame: int) -> str:
    source, target = _figure(pair.source.rig, pair.motion, frame), _figure(pair.target.rig, result, frame)
    # The source's floor is not known here: it stands as low as the result.
    source[0][:, 2] += target[0][:, 2].min() - source[0][:, 2].min()
    points = np.concatenate([source[0], target[0]])
    low, high = points[:, 2].min(), points[:, 2].max()
    low = min(low, 0) if high < 1.3 * PANEL else low  # a body far above the floor is drawn without it
    scale = min(1.0, (PANEL - MARGIN) / max(high - low, 2 * np.abs(points[:, :2]).max()))
    floor = PANEL + low * scale

    shapes = []
    for view, (name, axes) in enumerate(VIEWS.items()):
        for side, (at, parts) in enumerate((source, target)):
            middle = PANEL * (2 * view + side + 0.5)
            if side and floor < PANEL + 1:
                shapes.append(f'<path d="M{middle - 90:.0f} {floor:.0f}h180" stroke="#888"/>')
            placed = at[:, axes] * [scale, -scale, 1 if name == "front" else -1] + [middle, floor, 0]
            shapes.append(f'<g fill="{COLOURS[side]}" stroke="#333" stroke-width=".5">{_outlines(placed, parts)}</g>')
            shapes.append(f'<text x="{middle:.0f}" y="{PANEL + 20}">{("Source", "Result")[side]}, {name}</text>')
    style = 'font-family="sans-serif" font-size="11" text-anchor="middle" stroke-linejoin="round"'
    box = f"0 0 {4 * PANEL} {PANEL + 28}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" {style}>{"".join(shapes)}</svg>'


def _figure(rig: Rig, motion: Motion, frame: int) -> tuple[Floats, Ints]:
    """(V, 3) points of the skin in centimetres, facing -Y over the origin, and the (V,) part that each is on."""
    pose = pose_of(rig, Motion(motion.positions[[frame]], motion.rotations[[frame]], motion.fps))
    skin = rig.surface.skin
    # A triangle goes whole to one part, so that the parts of a coarse mesh still meet.
    faces = skin.triangles if len(skin.triangles) else np.arange(len(skin.vertices))[:, None]
    faces = faces[:: 1 + len(faces) // MOST_FACES]
    bones, rest = main_bones(skin)[faces.ravel()], skin.vertices[faces.ravel()]
    joints, turns = (np.concatenate([table[i] for i in range(len(rig.rest))]) for table in (pose.positions, pose.turns))
    points = joints[bones] + quat.rotate(turns[bones], rest - rig.rest[bones])

    left = quat.rotate(pose.frame(rig.roles.hips)[0], X)
    points = quat.rotate(quat.about(Z, -np.arctan2(left[1], left[0])), points) / rig.centimetre
    points[:, :2] -= (points[:, :2].min(0) + points[:, :2].max(0)) / 2
    return points, np.repeat(_parts(rig)[bones].reshape(faces.shape).max(1), faces.shape[1])


def _parts(rig: Rig) -> Ints:
    """(J,) the bone that each is drawn with."""
    parts = np.arange(len(rig.rest))
    for limb in rig.roles.arms + rig.roles.legs:
        parts[list(limb.upper_twists)], parts[list(limb.lower_twists)] = limb.upper, limb.lower
        parts[[bone for bones in (*limb.fingers.values(), limb.toes) for bone in bones]] = limb.end
    return parts


def _outlines(points: Floats, parts: Ints) -> str:
    """The furthest part first."""
    paths = []
    for own in sorted((points[parts == part] for part in np.unique(parts)), key=lambda own: -own[:, 2].mean()):
        corners = own[list(dict.fromkeys((own[:, :2] @ AROUND).argmax(0)))]
        paths.append('<path d="M' + " ".join(f"{x:.0f} {y:.0f}" for x, y, _ in corners) + 'z"/>')
    return "".join(paths)
