"""A small library of files for `rigspace batch`, and ways to read what it made."""

import json

import bpy

from rigspace.character import Motion
from rigspace.cli.main import run
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.scene.files import opening

from support.files.bvh_sample import bvh_text
from support.scenes import add, key

FPS = 24
ODD_NAME = "=../<img src=x onerror=alert(1)></script>"
ODD_KEY = "img_src_x_onerror_alert_1_script"


def short(motion):
    return Motion(motion.positions[:6], motion.rotations[:6], motion.fps)


TAKES = {"Jump": short(clips.jump(AVERAGE, FPS)), ODD_NAME: short(clips.squat(AVERAGE, FPS))}


def make_library(folder):
    """Three clips in two files, and two characters."""
    (folder / "clips" / "mocap").mkdir(parents=True)
    (folder / "cast").mkdir()
    (folder / "clips" / "mocap" / "walk.bvh").write_text(bvh_text())
    opening.empty_scene()
    bpy.context.scene.render.fps = FPS
    actor = add(AVERAGE)
    for name, motion in TAKES.items():
        key(actor, AVERAGE, motion, name)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "clips" / "takes.blend"))
    for name, build in (("wide", SHORT_WIDE), ("thin", TALL_THIN)):
        opening.empty_scene()
        add(build)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "cast" / f"{name}.blend"))
    return folder


def words(*more, sources="clips", targets="cast", output="out", kind="npz"):
    """For a working folder that holds the library."""
    where = ["--sources", sources, "--targets", targets, "-o", str(output)]
    return ["batch", *where, "--format", kind, "--jobs", "1", "--no-body", *map(str, more)]


def batch(*more, **changes):
    return run(words(*more, **changes))


def pairs_in(output):
    return {pair["file"]: pair for pair in json.loads((output / "index.json").read_text())["pairs"]}


def contents(output):
    return {path.relative_to(output).as_posix(): path.read_bytes() for path in output.rglob("*.npz")}
