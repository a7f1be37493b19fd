"""The commands and flags in the docs of release 0.1.0. Starting Blender is slow, so each run takes many flags."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rigspace

REPOSITORY = Path(__file__).resolve().parents[2]
REFUSED, WRONG_USAGE = 1, 2
OPTION_FLAGS = (
    "--no-anchors --no-contacts --no-clean-up --no-body --anchors-strength 0.1 --contacts-strength 0.2 "
    "--clean-up-strength 0.3 --body-strength 0.4 --floor-height 0.5 --hip-height -6 --stance-width 7 "
    "--arm-spacing 8 --body-margin 9 --root in-place"
)
OPTIONS = {
    "anchors": False,
    "contacts": False,
    "clean_up": False,
    "body": False,
    "anchors_strength": 0.1,
    "contacts_strength": 0.2,
    "clean_up_strength": 0.3,
    "body_strength": 0.4,
    "floor_height": 0.5,
    "hip_height": -6,
    "stance_width": 7,
    "arm_spacing": 8,
    "body_margin": 9,
    "root": "in_place",
}
# What `blender --background --python SCRIPT -- WORDS` does, with Blender as a module.
AS_BLENDER = "import runpy, sys, bpy; runpy.run_path(sys.argv[1], run_name='__main__')"


@pytest.fixture
def folder(stored):
    """With `clips/walk.bvh`, two actions in `clips/walk.glb`, `cast/hero.glb`, and a bone map for each side."""
    bone_map = {"format": "rigspace-bone-map", "version": 1, "bones": {"hips": "mixamorig:Hips"}}
    (stored / "batch/actor.json").write_text(json.dumps(bone_map))
    return stored / "batch"


def test_retarget_takes_its_flags(run_rigspace, folder):
    run_rigspace(
        f"retarget clips/walk.glb cast/hero.glb --output out.fbx --action Squat --mode rig --report report.json "
        f"--source-map actor.json --target-map cast/hero.bones.json --pin hips@8+=0,0,-0.05 --radius 0.2 --verbose "
        f"{OPTION_FLAGS}",
        folder,
    )

    assert (folder / "out.fbx").is_file()
    assert json.loads((folder / "report.json").read_text())["action"] == "Squat"


def test_inspect_takes_its_flags(run_rigspace, folder):
    printed = run_rigspace("inspect clips/walk.bvh --map actor.json --save-map saved.json --verbose", folder)

    assert "mixamorig:LeftUpLeg" in printed
    assert json.loads((folder / "saved.json").read_text())["bones"]["thigh.L"] == "mixamorig:LeftUpLeg"


def test_batch_takes_its_flags(run_rigspace, folder):
    (folder / "cast/hero.bones.json").rename(folder / "hero.json")

    run_rigspace(
        f"batch --sources clips/*.glb --targets cast --output out --format npz --action sq*t --jobs 1 --timeout 600 "
        f"--force --mode rig --source-map actor.json --target-map hero.json --verbose {OPTION_FLAGS}",
        folder,
    )

    (pair,) = json.loads((folder / "out/index.json").read_text())["pairs"]
    assert (pair["file"], pair["status"]) == ("motions/hero/walk/Squat.npz", "done")
    assert pair["options"].items() >= OPTIONS.items()
    assert pair["source_map_sha256"]
    assert pair["target_map_sha256"]
    assert (folder / "out/report.html").is_file()


@pytest.mark.parametrize(
    ("words", "output"),
    [
        ("adjust clips/walk.bvh --pin hand.R@4..6=-0.3,-0.6,1 --pin hips@5+=0,0,-0.1 --radius 0.6 -o", "out.glb"),
        ("blend clips/walk.bvh clips/walk.bvh --weight 0.3 -o", "out.bvh"),
        ("join clips/walk.glb --action Walk --action Squat --sequence Squat 2 --fade 0.1 -o", "out.bvh"),
        ("loop clips/walk.bvh --range 0 10 --verbose --output", "out.bvh"),
        ("root clips/walk.bvh --to bone -o", "out.blend"),
        ("mirror clips/walk.bvh -o", "out.bvh"),
    ],
    ids=["adjust", "blend", "join", "loop", "root", "mirror"],
)
def test_edit_takes_its_flags(run_rigspace, folder, words, output):
    run_rigspace(f"edit {words} {output}", folder)

    assert (folder / output).is_file()


# These are only parsed: a value that is not known is wrong usage, before `--help` is reached.
@pytest.mark.parametrize(
    ("words", "flags"),
    [
        ("retarget --root bone --root object --mode bones", set()),
        ("batch --format glb --format fbx --format bvh --format blend --root bone --mode bones", {"--scheduler"}),
        ("edit root --to object --to in-place", set()),
        ("inspect", {"-o"}),
        ("demo", {"-o"}),
    ],
    ids=["retarget", "batch", "edit root", "inspect", "demo"],
)
def test_other_values_and_flags_are_known(run_rigspace, tmp_path, words, flags):
    printed = run_rigspace(f"{words} --help", tmp_path)

    assert set(printed.replace(",", " ").split()) >= flags


def test_exit_status_tells_a_refusal_from_wrong_usage(run_rigspace, tmp_path):
    (tmp_path / "taken").write_text("A file, where a folder is wanted")

    run_rigspace("demo --output taken --verbose", tmp_path, status=REFUSED)
    run_rigspace("retarget", tmp_path, status=WRONG_USAGE)


def test_run_in_blender_runs_the_installed_extension(folder, tmp_path):
    extension = tmp_path / "extensions/user_default/rigspace"
    not_shipped = shutil.ignore_patterns(".*", "tests", "docs", "out", "dist", "build")
    shutil.copytree(Path(rigspace.__file__).parent, extension, ignore=not_shipped)
    shutil.copy(REPOSITORY / "blender_manifest.toml", extension)
    words = ["retarget", "clips/walk.bvh", "cast/hero.glb", "-o", "out.glb"]

    done = subprocess.run(
        [sys.executable, "-c", AS_BLENDER, REPOSITORY / "batch/run_in_blender.py", "--", *words],
        cwd=folder,
        env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert (folder / "out.glb").is_file()
