"""Follow docs/walkthrough.md in a real Blender window, check the exported files, and take the page's screenshots.

xvfb-run -a -s "-screen 0 1400x900x24" blender --enable-event-simulate --python tools/walkthrough.py -- ZIP FOLDER

It installs the zip into that Blender, and needs xwd and netpbm: Blender's own screenshots come out black under Xvfb.
The demo's mannequins stand in for the downloaded clip and character. The places to click are those of Blender 4.3.
"""

import importlib
import math
import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from mathutils import Euler, Matrix, Vector

DEMO = "bl_ext.user_default.rigspace.demo"
FPS = 30
BLUE = (0.3, 0.42, 0.55)
SHOWN_FRAME = 16  # a heel strike
SAME_JOINT = 0.001  # metres

# Pixels from the top left corner of the sidebar, or of the exporter's settings.
RETARGET_BUTTON = (140, 126)
REPORT_HEADER = (70, 241)
GLTF_INCLUDE_HEADER = (18, 123)
GLTF_ANIMATION_HEADER = (18, 198)

Script = Iterator[float]  # it yields the seconds for which Blender is to go on by itself


def window() -> Any:
    return bpy.context.window_manager.windows[0]


def area(kind: str) -> Any:
    return next(each for each in window().screen.areas if each.type == kind)


def region(owner: Any, kind: str) -> Any:
    return next(each for each in owner.regions if each.type == kind)


def in_the_view() -> Any:
    """The context that the menus' operators have."""
    return bpy.context.temp_override(window=window(), area=area("VIEW_3D"), region=region(area("VIEW_3D"), "WINDOW"))


def press(key: str, x: int, y: int) -> Script:
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window().event_simulate(kind, value, x=x, y=y)
        yield 0.2


def click(part: Any, place: tuple[int, int]) -> Script:
    yield from press("LEFTMOUSE", part.x + place[0], part.y + part.height - place[1])
    yield 0.5


def until(done: Callable[[], object]) -> Script:
    for _ in range(600):
        if done():
            return
        yield 0.1
    raise AssertionError("What was waited for did not happen.")


def shoot(path: Path, *parts: Any, height: int | None = None) -> Script:
    """Photograph the box round these areas or regions, or only the top `height` pixels of it."""
    window().event_simulate("MOUSEMOVE", "NOTHING", x=300, y=200)
    for part in parts:
        part.tag_redraw()
    yield 1.5
    left, right = min(part.x for part in parts), max(part.x + part.width for part in parts)
    bottom, top = min(part.y for part in parts), max(part.y + part.height for part in parts)
    box = [left, window().height - top, right - left, height or top - bottom]
    picture = b""
    for command in (
        ["xwd", "-root", "-silent"],
        ["xwdtopnm"],
        ["pamcut", *map(str, box)],
        ["pamdepth", "255"],
        ["pnmtopng", "-compression", "9"],
    ):
        picture = subprocess.run(command, input=picture, capture_output=True, check=True).stdout
    path.write_bytes(picture)


def clear_scene() -> None:
    data = bpy.data
    data.batch_remove([*data.objects, *data.actions, *data.armatures, *data.meshes, *data.materials])


def the_armature() -> Any:
    return next(thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE")


def joints_on(frame: int) -> dict[str, Vector]:
    bpy.context.scene.frame_set(frame)
    armature = the_armature()
    return {bone.name: armature.matrix_world @ bone.head for bone in armature.pose.bones}


def write_the_downloads() -> None:
    """walk.bvh and hero.fbx, in the current folder."""
    mannequins, objects, run = (importlib.import_module(f"{DEMO}.{name}") for name in ("mannequins", "objects", "run"))
    clear_scene()
    actor = objects.add_character(mannequins.mannequin(mannequins.AVERAGE))
    run.key_walk(actor, mannequins.AVERAGE)
    actor.data.transform(Matrix.Rotation(-math.pi / 2, 4, "X"))  # BVH files are Y up, and the exporter turns nothing
    bpy.context.view_layer.objects.active = actor
    bpy.context.view_layer.update()
    bpy.ops.export_anim.bvh(filepath="walk.bvh", frame_start=1, frame_end=bpy.context.scene.frame_end)
    clear_scene()
    objects.add_character(replace(mannequins.mannequin(mannequins.SHORT_WIDE), name="Hero"), BLUE)
    bpy.ops.export_scene.fbx(filepath="hero.fbx", add_leaf_bones=False, bake_anim=False)
    clear_scene()
    bpy.context.scene.frame_end = 250  # as in a new file


def arrange_the_view() -> None:
    space = area("VIEW_3D").spaces.active
    space.show_region_ui, space.show_region_toolbar, space.show_gizmo = True, False, False
    space.overlay.show_text = space.overlay.show_cursor = space.overlay.show_bones = False
    space.overlay.show_outline_selected = False
    space.region_3d.view_location, space.region_3d.view_distance = (0.3, 0, 0.75), 3.2
    space.region_3d.view_rotation = Euler((1.35, 0, 0.6)).to_quaternion()


def retarget(folder: Path) -> Script:
    """Steps 2 to 5: import the character, pick the clip and the target, click Retarget, and open the report."""
    scene, sidebar = bpy.context.scene, region(area("VIEW_3D"), "UI")
    with in_the_view():
        bpy.ops.import_scene.fbx(filepath="hero.fbx")
    scene.render.fps = FPS
    arrange_the_view()
    yield 1.0
    sidebar.active_panel_category = "RigSpace"
    scene.rigspace.use_source_file, scene.rigspace.source_file = True, "walk.bvh"
    scene.rigspace.target = the_armature()
    yield 4.0  # "Finding the bones"
    yield from shoot(folder / "walkthrough-ready.png", area("VIEW_3D"))

    yield from click(sidebar, RETARGET_BUTTON)
    yield from until(lambda: len(scene.rigspace.report))
    scene.frame_end = math.floor(the_armature().animation_data.action.frame_range[1])
    scene.frame_set(SHOWN_FRAME)
    yield from click(sidebar, REPORT_HEADER)
    yield from shoot(folder / "walkthrough-result.png", area("VIEW_3D"), area("DOPESHEET_EDITOR"))


def show_the_exporter(folder: Path) -> Script:
    """Only its settings are photographed, as the rest of the file browser shows this machine's folders."""
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with in_the_view():
        bpy.ops.export_scene.gltf("INVOKE_DEFAULT", use_selection=True, export_animation_mode="ACTIVE_ACTIONS")
    yield 2.0
    settings = region(area("FILE_BROWSER"), "TOOL_PROPS")
    yield from click(settings, GLTF_ANIMATION_HEADER)
    yield from click(settings, GLTF_INCLUDE_HEADER)
    yield from shoot(folder / "walkthrough-export.png", settings, height=560)
    yield from press("ESC", 400, 400)
    yield 1.0


def export_and_open_again() -> None:
    """Steps 6 and 7, for both formats: each file must hold one clip, which plays as the retargeted one does."""
    retargeted = joints_on(SHOWN_FRAME)
    bpy.ops.export_scene.gltf(filepath="hero_walk.glb", use_selection=True, export_animation_mode="ACTIVE_ACTIONS")
    bpy.ops.export_scene.fbx(
        filepath="hero_walk.fbx",
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0,
    )
    for name, load in (("hero_walk.glb", bpy.ops.import_scene.gltf), ("hero_walk.fbx", bpy.ops.import_scene.fbx)):
        clear_scene()
        load(filepath=name)
        (action,) = bpy.data.actions
        imported = joints_on(round(action.frame_range[0]) + SHOWN_FRAME - 1)
        error = max((imported[bone] - place).length for bone, place in retargeted.items())
        assert error < SAME_JOINT, f"A joint of {name} is {error} m off."
        print(f"{name} plays '{action.name}', with no joint more than {1000 * error:.3f} mm off.", flush=True)


def script(archive: Path, folder: Path) -> Script:
    yield from press("ESC", 20, 400)  # the splash screen
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    with tempfile.TemporaryDirectory() as downloads, chdir(downloads):
        with in_the_view():
            write_the_downloads()
        yield from retarget(folder)
        yield from show_the_exporter(folder)
        with in_the_view():
            export_and_open_again()


def main() -> None:
    archive, folder = (Path(word).resolve() for word in sys.argv[sys.argv.index("--") + 1 :])
    folder.mkdir(parents=True, exist_ok=True)
    steps = script(archive, folder)

    def step() -> float:
        try:
            return next(steps)
        except StopIteration:
            os._exit(0)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    bpy.app.timers.register(step, first_interval=1.0, persistent=True)


if __name__ == "__main__":
    main()
