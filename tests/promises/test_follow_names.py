"""The public names of following a video. Later releases may add names, and parameters that have defaults."""

import inspect

import bpy
import pytest

from rigspace.video import following


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("follow", ["character", "pictures", "fps", "setup", "options"]),
        ("VideoSetup", ["camera", "start", "markers", "poses", "paint"]),
        ("Paint", ["corners", "normals", "tints", "uvs", "sheets", "textures"]),
        ("FollowOptions", ["camera", "view", "lens", "markers_only", "fps"]),
    ],
)
def test_it_takes_its_parameters(name, parameters):
    assert list(inspect.signature(getattr(following, name)).parameters)[: len(parameters)] == parameters


def test_the_settings_keep_their_names_and_stored_numbers(addon):
    settings = bpy.context.scene.rigspace_follow.bl_rna.properties
    names = {"video", "use_view", "view", "use_lens", "lens", "markers_only", "overlay", "format_version"}
    assert names <= set(settings.keys())
    assert settings["camera"].enum_items.keys()[:3] == ["AUTO", "SCENE", "FIT"]
