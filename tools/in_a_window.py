"""Use the built zip in a real Blender window, as an animator would, and take the manual's screenshots.

xvfb-run -a -s "-screen 0 1400x900x24" blender --enable-event-simulate --python tools/in_a_window.py -- ZIP FOLDER

It installs the zip into that Blender, and needs xwd and netpbm: Blender's own screenshots come out black under Xvfb.
"""

import importlib
import os
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

PACKAGE = "bl_ext.user_default.rigspace"
Script = Iterator[float]  # it yields the seconds for which Blender is to go on by itself


def module(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{name}")


def window() -> Any:
    return bpy.context.window_manager.windows[0]


def view() -> Any:
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind: str) -> Any:
    return next(each for each in view().regions if each.type == kind)


def press(key: str, at: tuple[int, int], **held: bool) -> Script:
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window().event_simulate(kind, value, x=at[0], y=at[1], **held)
        yield 0.02


def click(command: str) -> Script:
    """Hover down the sidebar until Blender says that the button under the mouse runs this command."""
    sidebar, manager = region("UI"), bpy.context.window_manager
    for y in range(sidebar.y + sidebar.height - 40, sidebar.y, -14):
        window().event_simulate("MOUSEMOVE", "NOTHING", x=sidebar.x + 100, y=y)
        yield 0.02
        with bpy.context.temp_override(window=window(), area=view(), region=sidebar):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                if command in manager.clipboard:
                    break
    else:
        raise AssertionError(f"No button runs {command}.")
    yield from press("LEFTMOUSE", (sidebar.x + 100, y))


def until(done: Callable[[], object]) -> Script:
    for _ in range(200):
        if done():
            return
        yield 0.1
    raise AssertionError("What was waited for did not happen.")


def shoot(path: Path, height: int = 0) -> Script:
    """The 3D view; with a height, that much of its sidebar."""
    window().event_simulate("MOUSEMOVE", "NOTHING", x=region("WINDOW").x + 300, y=region("WINDOW").y + 20)
    view().tag_redraw()
    yield 0.6
    part = region("UI") if height else view()
    top = window().height - part.y - part.height
    box = [part.x, top, part.width, min(height or part.height, part.height)]
    picture = b""
    for words in (
        ["xwd", "-root", "-silent"],
        ["xwdtopnm"],
        ["pamcut", *map(str, box)],
        ["pamdepth", "255"],
        ["pnmtopng"],
    ):
        picture = subprocess.run(words, input=picture, capture_output=True, check=True).stdout
    path.write_bytes(picture)


def open_only(*labels: str) -> Script:
    """Blender has no call that opens a panel, but one under a new name starts as its class says."""
    panels = module("panels")
    children = [each for each in panels.CLASSES if getattr(each, "bl_parent_id", "")]
    for each in children:
        bpy.utils.unregister_class(each)
    for each in children:
        each.bl_options = set() if each.bl_label in labels else {"DEFAULT_CLOSED"}
        each.bl_idname = each.__name__ + "_open" * (each.bl_label in labels)
        bpy.utils.register_class(each)
    yield 0.3


def set_the_stage() -> None:
    bpy.data.batch_remove(list(bpy.data.objects))
    mannequins, clips, scene = module("demo.mannequins"), module("demo.clips"), bpy.context.scene
    scene.render.fps, scene.frame_end = 30, 90
    pair = []
    for build, colour in ((mannequins.AVERAGE, (0.66, 0.38, 0.16)), (mannequins.SHORT_WIDE, (0.3, 0.42, 0.55))):
        character = mannequins.mannequin(build)
        with bpy.context.temp_override(window=window(), area=view()):
            pair.append(module("demo.objects").add_character(character, colour))
    source, target = pair
    character, order = mannequins.mannequin(mannequins.AVERAGE), [bone.name for bone in source.data.bones]
    order = list(map(character.skeleton.index, order))
    for name, motion in (("Jump", clips.jump), ("Clap", clips.clap), ("Walk", clips.walk)):
        motion = motion(mannequins.AVERAGE)
        motion = type(motion)(motion.positions[:, order], motion.rotations[:, order], motion.fps)
        module("scene.write.keys").write_action(source, motion, 1.0 + np.arange(len(motion)), name)
    target.location.x = 1.3
    scene.rigspace.source, scene.rigspace.target = source, target
    space = view().spaces.active
    space.show_region_ui, space.show_region_toolbar, space.show_gizmo = True, False, False
    space.overlay.show_text = space.overlay.show_cursor = False
    space.region_3d.view_location, space.region_3d.view_distance = (1.2, -0.3, 0.82), 3.4
    space.region_3d.view_rotation = Euler((1.32, 0, 0.55)).to_quaternion()


def playing() -> str:
    data = bpy.context.scene.rigspace.target.animation_data
    return str(data.action.name) if data and data.action else ""


def script(archive: str, folder: Path) -> Script:
    yield from press("ESC", (20, 400))  # the splash screen
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    set_the_stage()
    yield 1.0
    region("UI").active_panel_category = "RigSpace"
    view().tag_redraw()
    state, middle = module("operators.memory").state, (region("WINDOW").x + 300, region("WINDOW").y + 300)
    yield from until(lambda: len(state.inspections) == 2)
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push(message="Stage")
    yield from shoot(folder / "first-view.png", 335)

    yield from click("rigspace.retarget")
    yield from until(lambda: state.progress)
    yield from press("ESC", middle)
    assert state.progress is None and not playing(), "Esc did not stop it."
    yield from click("rigspace.retarget")
    yield from until(playing)
    yield from press("Z", middle, ctrl=True)
    yield from until(lambda: not playing())
    assert len(bpy.data.actions) == 3, "Undo left an action."
    bpy.context.scene.rigspace.contacts = False
    yield from click("rigspace.retarget")
    yield from until(playing)
    yield from open_only("Report")
    yield from shoot(folder / "report.png", 520)
    bpy.context.scene.rigspace.contacts, bpy.context.scene.rigspace.clips = True, "ACTIONS"
    yield from click("rigspace.retarget")
    yield from until(lambda: len(bpy.data.actions) == 6)

    settings = bpy.context.scene.rigspace
    for label, height in (("Bones", 677), ("Clips", 546), ("Options", 625)):
        yield from open_only(label)
        yield from shoot(folder / f"{label.lower()}.png", height)
    yield from open_only("Overlays")
    bpy.context.scene.frame_set(16)
    settings.show_heels = settings.show_anchors = settings.show_contacts = settings.show_cones = True
    yield from shoot(folder / "overlays.png")
    settings.show_heels = settings.show_anchors = settings.show_contacts = settings.show_cones = False

    bpy.context.scene.rigspace_edit.verb, unedited = "MIRROR", playing()
    yield from open_only("Edit")
    yield from click("rigspace.mirror")
    yield from until(lambda: playing() != unedited)
    yield from press("Z", middle, ctrl=True)
    yield from until(lambda: playing() == unedited)

    yield from open_only("Rig")
    yield from click("build_rig(character='TARGET')")
    yield from until(lambda: bpy.context.scene.rigspace.rig)
    yield from shoot(folder / "rig.png")

    with bpy.context.temp_override(window=window(), area=view()):
        bpy.ops.rigspace.remove_rig()
        bpy.ops.rigspace.make_ragdoll(character="SOURCE")
    bpy.context.scene.rigspace_mappings[0].active = 1
    yield from open_only("Bones")
    yield from click("rigspace.retarget")
    yield from until(playing)
    yield from shoot(folder / "mappers.png")
    print("Clicked Retarget, stopped it, undid it, made an edit, and built the rig.", flush=True)


def main() -> None:
    archive, folder = sys.argv[sys.argv.index("--") + 1 :]
    Path(folder).mkdir(parents=True, exist_ok=True)
    steps = script(archive, Path(folder))

    def step() -> float:
        try:
            return next(steps)
        except StopIteration:
            os._exit(0)
        except Exception:
            traceback.print_exc()
            list(shoot(Path(folder, "failure.png")))
            os._exit(1)

    bpy.app.timers.register(step, first_interval=1.0, persistent=True)


if __name__ == "__main__":
    main()
