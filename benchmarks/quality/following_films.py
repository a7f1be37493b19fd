"""The films of `following.py`: renders of characters whose motion is known."""

import json
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rigspace.character import Clip
from rigspace.cli.console import silenced
from rigspace.formats.clips import load_clip
from rigspace.geometry import quaternions as quat
from rigspace.video.camera import Camera
from rigspace.video.frames import write_video

DATA = Path(__file__).resolve().parents[3] / "shared/data"
SIZE, FOCAL, FILL = (640, 480), 760.0, 0.88
CLOTHES = {  # by a word in the name of a face's bone, for a character that has no texture
    (0.6, 0.36, 0.26): ("head", "neck", "forearm", "hand"),
    (0.03, 0.06, 0.2): ("leg",),
    (0.02, 0.02, 0.02): ("foot", "toe"),
    (0.5, 0.06, 0.05): ("",),
}
CRATES = {-0.45: (0.6, 0.4, 0.1), 0.3: (0.35, 0.2, 0.4)}  # by how far to the right, in distances of the camera


@dataclass(frozen=True)
class Case:
    character: str
    clip: str  # an action of its own, or a file to retarget
    view: float  # degrees from -Y, where most characters face, towards X
    height: float  # degrees above the level
    frames: int
    start: int = 0
    backdrop: str = "plain"  # "tiles" has a tiled floor and cast shadows; "yard" has grass, shadows and crates
    sun: float | None = None  # degrees round from the camera: Cycles renders it, under a sky and a sun
    restyled: bool = False  # it is only like the character: lumpier, in other colours with blotches, and blurred


def rigspace(*words: object) -> None:
    run = "from rigspace.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", run, *map(str, words)], check=True, stdout=sys.stderr)


def true_clip(case: Case, folder: Path, name: str) -> tuple[Clip, Path, np.ndarray]:
    """The clip that is filmed, its file, and the frames of it that are shown. A short one is looped."""
    path, action = DATA / case.character, case.clip
    if case.clip.endswith(".bvh"):
        retargeted, action = folder / f"{name}.glb", None
        if not retargeted.exists():
            rigspace("retarget", DATA / "motions" / case.clip, path, "-o", retargeted, "--fps", 30)
        path = retargeted
    clip = load_clip(path, action)
    return clip, path, (case.start + np.arange(case.frames)) % (len(clip.motion) - 1)


def without_its_clip(case: Case, folder: Path, name: str) -> Path:
    """The character's file. The clip that is filmed, and any that starts with the same word, would give it away."""
    if case.clip.endswith(".bvh"):
        return DATA / case.character
    data, path = (DATA / case.character).read_bytes(), folder / f"{name}_character.glb"
    (size,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + size])
    tree["animations"] = [each for each in tree["animations"] if not each["name"].startswith(case.clip.split()[0])]
    path.write_bytes(data[:20] + json.dumps(tree, separators=(",", ":")).encode().ljust(size) + data[20 + size :])
    return path


def skinned(clip: Clip, frames: np.ndarray) -> np.ndarray:
    """(F, V, 3)"""
    skin, skeleton, motion = clip.character.skin, clip.character.skeleton, clip.motion[frames]
    turns = quat.multiply(motion.rotations, quat.inverse(skeleton.rotations))
    return sum(
        weights[:, None]
        * (motion.positions[:, bones] + quat.rotate(turns[:, bones], skin.vertices - skeleton.positions[bones]))
        for bones, weights in zip(skin.bones.T, skin.weights.T, strict=True)
    )


def camera_for(case: Case, points: np.ndarray) -> Camera:
    """As near as keeps all the (N, 3) points in the picture."""
    view, height = np.radians([case.view, case.height])
    away = -np.array([np.sin(view) * np.cos(height), -np.cos(view) * np.cos(height), np.sin(height)])
    right = np.array([np.cos(view), np.sin(view), 0])
    axes = np.array([right, np.cross(away, right), away])
    seen = points @ axes.T
    middle = (seen.min(0) + seen.max(0)) / 2
    nearest = (seen[:, 2:] - np.abs(seen - middle)[:, :2] / (FILL * np.array(SIZE) / (2 * FOCAL))).min()
    return Camera(SIZE, FOCAL, axes, np.append(middle[:2], nearest) @ axes)


def restyle(thing) -> None:
    import bpy
    import cv2

    lumps = thing.modifiers.new("Lumps", "DISPLACE")
    thing.modifiers.move(len(thing.modifiers) - 1, 0)
    size = np.ptp([each.co for each in thing.data.vertices], axis=0).max()
    lumps.texture, lumps.strength = bpy.data.textures.new("Lumps", "CLOUDS"), 0.03 * size
    lumps.texture.noise_scale = size / 8
    for image in (each for each in bpy.data.images if each.size[0]):
        blotches = cv2.resize(np.random.default_rng(0).uniform(0.6, 1.2, (40, 40)), tuple(image.size))
        image.pixels = (np.reshape(image.pixels, (-1, 4)) * blotches.reshape(-1, 1) ** [1, 1, 1, 0]).ravel()


def film(case: Case, clip: Clip, path: Path, frames: np.ndarray, camera: Camera, output: Path) -> None:
    import bpy
    import cv2
    from mathutils import Matrix

    from rigspace.scene.read.actions import play_named

    def material(colour):
        made = bpy.data.materials.new("flat")
        made.diffuse_color, made.roughness = (*colour, 1), 0.9
        return made

    def render(frame):
        scene.frame_set(round(clip.frames[frame]))
        bpy.ops.render.render(write_still=True)
        picture = cv2.imread(scene.render.filepath)
        return (
            cv2.GaussianBlur(picture, (0, 0), 1) if case.restyled else picture[..., ::-1]
        )  # red and blue change places

    with silenced():
        bpy.ops.wm.read_homefile(use_empty=True)
        scene = bpy.context.scene
        scene.render.fps = round(clip.motion.fps)
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True, guess_original_bind_pose=False)
        if not case.clip.endswith(".bvh"):
            play_named(next(thing for thing in scene.objects if thing.type == "ARMATURE"), case.clip, path.name)
        is_bare = not bpy.data.materials
        for thing in (thing for thing in scene.objects if thing.type == "MESH" and is_bare):
            names = [thing.vertex_groups[max(v.groups, key=lambda g: g.weight).group].name for v in thing.data.vertices]
            thing.data.materials.clear()
            for colour in CLOTHES:
                thing.data.materials.append(material(colour))
            for face in thing.data.polygons:
                name = names[face.vertices[0]].lower()
                face.material_index = [any(w in name for w in words) for words in CLOTHES.values()].index(True)
        for thing in (thing for thing in scene.objects if thing.type == "MESH" and case.restyled):
            restyle(thing)
        floor = clip.character.skin.vertices[:, 2].min()
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=61, y_subdivisions=61, size=60, location=(0, 0, floor))
        ground = bpy.context.object.data
        for colour in ((0.25, 0.45, 0.15) if case.backdrop == "yard" else (0.3, 0.3, 0.27), (0.42, 0.36, 0.3)):
            ground.materials.append(material(colour))
        for face in ground.polygons:
            face.material_index = case.backdrop == "tiles" and face.index % 2
        for across, colour in CRATES.items() if case.backdrop == "yard" else ():
            middle = camera.to_camera(clip.motion.positions[frames].mean((0, 1)))
            x, y, _ = camera.to_world(middle * [1, 1, 1.9] + [across * middle[2], 0, 0])
            bpy.ops.mesh.primitive_cube_add(size=0.4 * middle[2], location=(x, y, floor))
            bpy.context.object.data.materials.append(material(colour))
        bpy.ops.object.camera_add(location=camera.position)
        scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("sky")
        scene.camera.rotation_euler = Matrix(camera.camera_from_world.T * [1, -1, -1]).to_euler()
        scene.camera.data.lens = scene.camera.data.sensor_width * FOCAL / SIZE[0]
        scene.world.color, scene.view_settings.view_transform = (0.6, 0.65, 0.7), "Standard"
        scene.display.render_aa, scene.display.shading.color_type = "FXAA", "TEXTURE"
        scene.display.shading.show_shadows = case.backdrop != "plain"
        scene.render.engine, (scene.render.resolution_x, scene.render.resolution_y) = "BLENDER_WORKBENCH", SIZE
        if case.sun is not None:
            bpy.ops.object.light_add(type="SUN", rotation=np.radians([45, 0, case.view + case.sun]))
            bpy.context.object.data.energy, scene.render.engine = 2.5, "CYCLES"
            scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 8, 2, False
        scene.render.image_settings.file_format, scene.render.filepath = "BMP", str(output.with_suffix(".bmp"))
        pictures = {frame: render(frame) for frame in np.unique(frames)}
    output.with_suffix(".bmp").unlink()
    write_video(output, (pictures[frame] for frame in frames), SIZE, clip.motion.fps)
