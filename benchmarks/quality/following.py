"""How well `rigspace follow` recovers a known motion from a render of it.

python benchmarks/quality/following.py FOLDER [CASE...]

It needs `../shared` beside an installed RigSpace with the video extra, and EGL for Workbench. The renders are kept in
FOLDER and made only once. The command's results and overlays are left there too.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from subprocess import CalledProcessError

import bpy
import numpy as np
from following_films import Case, camera_for, film, rigspace, skinned, true_clip, without_its_clip

from rigspace.character import Character, RetargetError
from rigspace.character.anatomy import find_anatomy
from rigspace.character.model import main_bones
from rigspace.cli.console import leave, silenced
from rigspace.formats.clips import load_clip
from rigspace.gait.bodies.finding import find_walker
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import Z, angle_between, length
from rigspace.scene.files.opening import open_character
from rigspace.scene.following.paint import read_paint
from rigspace.video.camera import Camera
from rigspace.video.following import VideoSetup, follow
from rigspace.video.following.model.raster import rasterise
from rigspace.video.frames import open_video

CASES = {
    "biped": Case("characters/mh_average_mixamonames.glb", "cmu_02_01_walk.bvh", 50, 8, 48, start=10),
    "fox": Case("creatures/fox.glb", "Walk", 60, 12, 45),
    "child": Case("characters/mh_child_cmunames.glb", "cmu_07_01_walk.bvh", -75, 5, 40, start=20),
    "kaiju": Case("creatures/kaiju.glb", "Walk RM", -55, 22, 60, backdrop="tiles"),
    "spider": Case("creatures/spider.glb", "Walk", 25, 35, 36, backdrop="tiles"),
    "gallop": Case("creatures/fox.glb", "Run", -40, 20, 30),
    "bird": Case("creatures/bird.glb", "Walk", -65, 10, 33, backdrop="yard"),
    # It faces along X, so this camera is beside it and a little behind.
    "cesium": Case("characters/cesium_man.gltf", "cmu_08_01_walk.bvh", -30, 18, 40, 10, "yard"),
    "sneak": Case("creatures/fox.glb", "Sneak", -70, 25, 40, backdrop="yard"),
    "mech": Case("characters/quaternius_mech_george.glb", "Walk", 35, 12, 36, backdrop="tiles"),
    "attack": Case("creatures/kaiju.glb", "Attack", 70, 8, 40),
    "robot": Case("characters/godot_robot.glb", "walk", 40, 10, 32),
    "punch": Case("characters/gdquest_mannequin.glb", "cmu_02_05_punch.bvh", -35, 10, 36, start=45),
    "roar": Case("creatures/kaiju.glb", "Roar", -40, 15, 30, start=12, backdrop="yard", sun=50),
    "trot": Case("creatures/fox.glb", "Walk", -115, 18, 30, start=7, sun=-40),
    "stranger": Case("creatures/fox.glb", "Walk", -50, 15, 36, start=12, restyled=True),
    # These are kept for measuring, not for tuning.
    "bunny": Case("characters/bunny_fat_unreal.glb", "cmu_05_01_walk.bvh", 60, 14, 36, start=30, backdrop="yard"),
    "woman": Case("characters/quaternius_female_unreal.glb", "cmu_06_01_walk.bvh", -45, 10, 30, start=20, sun=35),
    "wave": Case("characters/quaternius_mech_george.glb", "Hello", -30, 8, 32, start=6),
    "howl": Case("creatures/fox.glb", "Howl", 50, 15, 36, start=10, backdrop="tiles"),
    "tail": Case("creatures/kaiju.glb", "Tail Attack", 45, 20, 30, start=4, sun=-55),
    "bite": Case("creatures/spider.glb", "Attack", -55, 28, 30, start=3),
    "cousin": Case("creatures/kaiju.glb", "Walk", 50, 12, 40, start=9, restyled=True),
}
TRACKS, NOISE = 300, 1.0  # pixels
SHORTEST_SEGMENT = 0.12  # of its limb
SHOWN = 0.5


def limb_segments(character: Character) -> np.ndarray:
    """(2, N) the joints at both ends of each long bone: of a biped's arms and legs, or of a creature's legs."""
    anatomy, rest, segments = find_anatomy(character), character.skeleton.positions, []
    if anatomy.roles:
        chains = [[*limb.bones, limb.end] for limb in anatomy.limbs]
    else:
        chains = [[*leg.bones, leg.foot] for leg in find_walker(character).legs]
    for chain in (np.array([bone for bone in chain if bone >= 0]) for chain in chains):
        lengths = length(np.diff(rest[chain], axis=0))
        segments.append(np.stack([chain[:-1], chain[1:]])[:, lengths > SHORTEST_SEGMENT * lengths.sum()])
    return np.hstack(segments)


def true_tracks(character: Character, vertices: np.ndarray, camera: Camera) -> np.ndarray:
    """Of random points that the first frame shows, shared out among the bones, as a user would place markers.

    They have noise, and gaps wherever the body hides them.
    """
    random, tracks = np.random.default_rng(0), []
    first = rasterise(vertices[0], character.skin.triangles, camera)
    seen = first.points_at(*np.nonzero(first.covered))
    bones = main_bones(character.skin)[seen.corners[:, 0]]
    chances = 1 / np.bincount(bones)[bones]
    points = seen[random.choice(len(seen), TRACKS, replace=False, p=chances / chances.sum())]
    for frame in vertices:
        nearest, world = rasterise(frame, character.skin.triangles, camera).nearest, points.among(frame)
        pixels = camera.project(world)
        is_seen = camera.to_camera(world)[:, 2] < 1.005 * nearest[tuple(pixels.astype(int).T[::-1])]
        tracks.append(np.where(is_seen[:, None], pixels + random.normal(0, NOISE, pixels.shape), np.nan))
    return np.array(tracks)


def shown_bones(character: Character, vertices: np.ndarray, camera: Camera) -> np.ndarray:
    """(F, J) whether the picture shows a fair share of the skin that each bone turns towards the camera."""
    bones, count, shown = main_bones(character.skin)[character.skin.triangles[:, 0]], len(character.skeleton), []
    for frame in vertices:
        raster = rasterise(frame, character.skin.triangles, camera)
        facing = np.bincount(bones, np.abs(raster.areas) / 2, count)
        shown.append(np.bincount(bones[raster.shown[raster.covered]], minlength=count) > SHOWN * facing)
    return np.array(shown)


def measure(name: str, case: Case, folder: Path) -> str:
    clip, path, frames = true_clip(case, folder, name)
    character, truth, vertices = clip.character, clip.motion[frames], skinned(clip, frames)
    camera, video = camera_for(case, vertices.reshape(-1, 3)), folder / f"{name}.mp4"
    if not video.exists():
        film(case, clip, path, frames, camera, video)
    heads, tails = limb_segments(character)

    true, shown = truth.positions[:, tails] - truth.positions[:, heads], shown_bones(character, vertices, camera)

    def errors(positions: Callable[[], np.ndarray], any_heading: bool = False) -> tuple[str, str]:
        """Of all the bones, and of those that are shown."""
        try:
            found = positions()
        except (RetargetError, CalledProcessError):
            return "refused", "refused"
        found = found[:, tails] - found[:, heads]
        if any_heading:  # a video does not say which way its world faces
            turn = np.angle((true[..., :2].dot([1, 1j]) * found[..., :2].dot([1, -1j])).sum())
            found = quat.rotate(quat.about(Z, turn), found)
        angles = np.degrees(angle_between(true, found))
        return f"{angles.mean():.1f}", f"{angles[shown[:, heads]].mean():.1f}"

    def from_files() -> np.ndarray:
        output, overlay = folder / f"{name}_followed.glb", folder / f"{name}_overlay.mp4"
        rigspace("follow", video, without_its_clip(case, folder, name), "-o", output, "--overlay", overlay)
        written = load_clip(output)
        return written.motion.positions[
            :, [written.character.skeleton.index(bone) for bone in character.skeleton.names]
        ]

    with silenced():
        scene = VideoSetup(camera=camera, start=truth[:1], paint=read_paint(bpy.context, open_character(path)))
    pictures = np.array(list(open_video(video).frames()))
    marked, before = replace(scene, markers=true_tracks(character, vertices, camera)), os.times()
    columns = (
        errors(lambda: truth.positions[:1])[0],
        errors(lambda: follow(character, None, truth.fps, marked).motion.positions)[0],
        errors(lambda: follow(character, pictures, truth.fps, scene).motion.positions)[0],
        *errors(from_files, any_heading=True),
    )
    seconds = sum(os.times()[2:4]) - sum(before[2:4])  # of the command
    return f"{name:8}{len(truth):7}" + "".join(f"{each:>13}" for each in columns) + f"{seconds:13.0f}"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    columns = ("first pose", "true tracks", "own, scene", "own, files", "those shown", "CPU seconds")
    print(f"{'':8}{'frames':>7}" + "".join(f"{column:>13}" for column in columns))
    for name in sys.argv[2:] or CASES:
        print(measure(name, CASES[name], folder), flush=True)
    leave(0)
