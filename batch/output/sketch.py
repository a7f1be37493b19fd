"""One frame of a pair as a small SVG: source beside result, from the front and from the side.

Each part of the body is drawn as the outline of its skin. That takes milliseconds, so every pair can have one.
"""

from typing import TYPE_CHECKING

import numpy as np

from ...character import Motion, Skin
from ...character.anatomy import Anatomy
from ...character.model import main_bones
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Ints, X, Z
from ...retarget import Result
from ...retarget.mappers.placing import rest_floor
from ...retarget.result import RigSolution
from ...retarget.robots.kinematics import moved, trajectory_transforms
from ...rig_template.pose import pose_of
from ...rig_template.rig import Rig

if TYPE_CHECKING:
    from ...retarget.robots.pipeline import RobotResult

MOST_FACES = 3000
ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
AROUND = np.stack([np.cos(ANGLES), np.sin(ANGLES)])
PANEL, PANEL_MARGIN = 200, 12  # centimetres, on a character 180 cm tall
COLOURS = ("#b9c2cc", "#f0b070")
VIEWS = {"front": [0, 2, 1], "side": [1, 2, 0]}  # the axes across, up and in depth
Outline = tuple[Floats, Ints]  # (V, 3) points in centimetres, facing -Y over the origin; (V,) the part that each is on


def sketch(source_motion: Motion, result: Result, frame: int) -> str:
    if isinstance(solution := result.solution, RigSolution):
        pair = solution.pair
        return _draw(_of_rig(pair.source.rig, pair.motion, frame), _of_rig(pair.target.rig, result.motion, frame))
    source, target = (
        _of_creature(solution.source, source_motion, frame),
        _of_creature(solution.target, result.motion, frame),
    )
    return _draw(source, target)


def robot_sketch(result: "RobotResult", frame: int) -> str:
    """It is drawn as its hulls."""
    solution = result.stand_in.solution
    assert isinstance(solution, RigSolution)
    source = _of_rig(solution.pair.source.rig, solution.pair.motion, round(result.goals.source_frames[frame]))
    hulls, pelvis, rig = result.fitted.collisions.hulls, result.fitted.anatomy.pelvis, solution.pair.target.rig
    [transforms] = trajectory_transforms(result.fitted.robot, result.trajectory[frame : frame + 1])
    points = moved(transforms[hulls.links[hulls.outer], None], hulls.corners[hulls.outer]) - Z * result.floor
    hips = quat.from_matrix(transforms[pelvis.link, :3, :3] @ pelvis.frame)
    return _draw(source, _facing(points / (rig.centimetre * rig.root.scale), np.indices(points.shape[:2])[0], hips))


def _draw(source: Outline, target: Outline) -> str:
    # The source's floor is not known here: it stands as low as the result.
    source[0][:, 2] += target[0][:, 2].min() - source[0][:, 2].min()
    points = np.concatenate([source[0], target[0]])
    low, high = points[:, 2].min(), points[:, 2].max()
    low = min(low, 0) if high < 1.3 * PANEL else low  # a body far above the floor is drawn without it
    scale = min(1.0, (PANEL - PANEL_MARGIN) / max(high - low, 2 * np.abs(points[:, :2]).max()))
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


def _of_rig(rig: Rig, motion: Motion, frame: int) -> Outline:
    pose = pose_of(rig, motion[frame : frame + 1])
    joints, turns = (np.concatenate([table[i] for i in range(len(rig.rest))]) for table in (pose.positions, pose.turns))
    points, bones = _faces(rig.surface.skin)
    posed = joints[bones] + quat.rotate(turns[bones], points - rig.rest[bones])
    return _facing(posed / rig.centimetre, _parts(rig)[bones], pose.frame(rig.roles.hips)[0])


def _of_creature(anatomy: Anatomy, motion: Motion, frame: int) -> Outline:
    """Without a skin, each bone is a line."""
    rest, skin = anatomy.character.skeleton, anatomy.character.skin
    lines = np.stack([rest.positions, anatomy.ends], 1), np.arange(len(rest)).repeat(2).reshape(-1, 2)
    points, bones = _faces(skin) if skin else lines
    turns = quat.multiply(motion.rotations[frame], quat.inverse(rest.rotations))
    posed = motion.positions[frame][bones] + quat.rotate(turns[bones], points - rest.positions[bones])
    centimetre = (np.ptp(points[..., 2]) or 1.0) / 180
    return _facing(
        (posed - Z * rest_floor(anatomy)) / centimetre, bones, quat.multiply(turns[anatomy.hips], anatomy.frame)
    )


def _faces(skin: Skin) -> tuple[Floats, Ints]:
    """(T, corners, 3) some of its faces, and the (T, corners) bones that carry them."""
    faces = skin.triangles if len(skin.triangles) else np.arange(len(skin.vertices))[:, None]
    faces = faces[:: 1 + len(faces) // MOST_FACES]
    return skin.vertices[faces], main_bones(skin)[faces]


def _facing(faces: Floats, parts: Ints, hips: Floats) -> Outline:
    """A face goes whole to one part, so that the parts of a coarse mesh still meet."""
    left = quat.rotate(hips, X)
    points = quat.rotate(quat.about(Z, -np.arctan2(left[1], left[0])), faces.reshape(-1, 3))
    points[:, :2] -= (points[:, :2].min(0) + points[:, :2].max(0)) / 2
    return points, parts.max(1).repeat(parts.shape[1])


def _parts(rig: Rig) -> Ints:
    """(J,) the bone that each is drawn with."""
    parts = np.arange(len(rig.rest))
    for limb in rig.roles.arms + rig.roles.legs:
        parts[list(limb.upper_twists)], parts[list(limb.lower_twists)] = limb.upper, limb.lower
        parts[limb.digits] = limb.end
    return parts


def _outlines(points: Floats, parts: Ints) -> str:
    """The furthest part first."""
    paths = []
    for own in sorted((points[parts == part] for part in np.unique(parts)), key=lambda own: -own[:, 2].mean()):
        corners = own[list(dict.fromkeys((own[:, :2] @ AROUND).argmax(0)))]
        paths.append('<path d="M' + " ".join(f"{x:.0f} {y:.0f}" for x, y, _ in corners) + 'z"/>')
    return "".join(paths)
