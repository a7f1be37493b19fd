"""The demo's stage (floor, light and camera) and its picture. The camera looks along +Y at the origin."""

from math import cos, radians, sin
from pathlib import Path

import bpy

from .objects import Colour, add_object, plain_material

SIZE = (1400, 600)  # pixels
SAMPLES = 10
TILT = radians(11)  # down from the horizontal; with so long a lens, the floor fills the frame
DISTANCE = 22.0  # metres
PLAYBACK_WIDTH, PICTURE_WIDTH = 9.5, 6.2  # metres in view
FLOOR_COLOUR: Colour = (0.80, 0.80, 0.81)
INK: Colour = (0.02, 0.025, 0.035)


def set_stage(scene: bpy.types.Scene) -> None:
    _add_floor()
    _add_light(scene)
    scene.camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location = (0, -DISTANCE * cos(TILT), 0.85 + DISTANCE * sin(TILT))
    scene.camera.rotation_euler = (radians(90) - TILT, 0, 0)
    _frame(scene.camera, PLAYBACK_WIDTH)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.resolution_percentage = 100
    scene.view_settings.view_transform = "Standard"
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        view = area.spaces[0].region_3d
        view.view_perspective, view.view_camera_zoom = "CAMERA", 25


def add_caption(x: float, title: str, detail: str) -> None:
    """Two lines of text, below whoever stands at `x`."""
    for words, size, height in ((title, 0.135, 0.16), (detail, 0.095, 0.03)):
        text = bpy.data.curves.new(title, "FONT")
        text.body, text.size, text.align_x = words, size, "CENTER"
        text.materials.append(plain_material("Ink", INK, roughness=1))
        caption = add_object(title, text)
        caption.location, caption.rotation_euler = (0.93 * x, -1.85, height), (radians(90) - TILT, 0, 0)
        caption.visible_shadow = caption.visible_diffuse = caption.visible_glossy = False


def render(scene: bpy.types.Scene, path: Path) -> None:
    """With Cycles on the CPU: the other engines abort the process on a machine with no graphics driver."""
    import _cycles

    _frame(scene.camera, PICTURE_WIDTH)
    scene.render.engine = "CYCLES"
    scene.cycles.device, scene.cycles.samples, scene.cycles.max_bounces = "CPU", SAMPLES, 2
    scene.cycles.use_denoising = SAMPLES > 1 and _cycles.with_openimagedenoise  # not every build has it
    scene.cycles.denoising_prefilter = "NONE"
    scene.render.dither_intensity = 0  # noise would triple the file's size
    image = scene.render.image_settings
    image.file_format, image.color_mode, image.compression = "PNG", "RGB", 100
    for flag in dir(scene.render):
        if flag.startswith("use_stamp"):  # dates, timings and paths would be written into the file
            setattr(scene.render, flag, False)
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(path.resolve()), scene=scene)


def _frame(camera: bpy.types.Object, width: float) -> None:
    camera.data.lens = camera.data.sensor_width * DISTANCE / width


def _add_floor() -> None:
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata([(-60, -60, 0), (60, -60, 0), (60, 60, 0), (-60, 60, 0)], [], [(0, 1, 2, 3)])
    mesh.materials.append(plain_material("Floor", FLOOR_COLOUR, roughness=1))
    add_object("Floor", mesh)


def _add_light(scene: bpy.types.Scene) -> None:
    sun = bpy.data.lights.new("Sun", "SUN")
    sun.energy, sun.angle = 2.6, radians(12)
    add_object("Sun", sun).rotation_euler = (radians(36), 0, radians(62))
    scene.world = bpy.data.worlds.new("Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.38, 0.40, 0.44, 1)
