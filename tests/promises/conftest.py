"""Tests of the two promises to users: what the docs name keeps working, and what a release stored opens whole.

They use public names only, and what they expect is frozen from the release. If one fails, mend the code, not the test.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rigspace

V1 = Path(__file__).with_name("v1")


@pytest.fixture
def addon(empty_scene):
    """`scene.rigspace`, with the add-on registered."""
    rigspace.register()
    yield empty_scene.rigspace
    rigspace.unregister()


@pytest.fixture(scope="session")
def copy_stored(tmp_path_factory):
    """Makes a new folder with a copy of the stored files, and the batch unpacked."""

    def copy():
        folder = shutil.copytree(V1, tmp_path_factory.mktemp("stored"), dirs_exist_ok=True)
        shutil.unpack_archive(folder / "batch.zip", folder)
        return folder

    return copy


@pytest.fixture
def stored(copy_stored):
    return copy_stored()


@pytest.fixture
def open_stored(addon, stored):
    """Opens a copy of a stored .blend, and returns its scene."""
    import bpy

    def open_file(name):
        bpy.ops.wm.open_mainfile(filepath=str(stored / name), load_ui=False, use_scripts=False)
        return bpy.context.scene

    return open_file


@pytest.fixture(scope="session")
def run_rigspace():
    """Runs the installed command in a folder, checks its exit status, and returns what it printed."""
    program = shutil.which("rigspace", path=Path(sys.executable).parent)

    def run(words, folder, status=0):
        done = subprocess.run([program, *words.split()], cwd=folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def play():
    """Plays the scene, and returns an armature's bones as (F, 4, 4) world matrices by name."""
    import bpy

    def world_matrices(armature):
        scene, matrices = bpy.context.scene, {bone.name: [] for bone in armature.pose.bones}
        for frame in range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)
            for bone in armature.pose.bones:
                matrices[bone.name].append(np.array(armature.matrix_world @ bone.matrix))
        return {name: np.array(each) for name, each in matrices.items()}

    return world_matrices


@pytest.fixture
def turning_bones(play):
    """Plays the scene, and returns the names of the bones that turn against their parents by more than about 1°."""

    def names(armature):
        world, found = play(armature), set()
        for bone in armature.pose.bones:
            if bone.parent:
                local = np.linalg.inv(world[bone.parent.name]) @ world[bone.name]
                if np.ptp(local[:, :3, :3], axis=0).max() > 0.02:
                    found.add(bone.name)
        return found

    return names
