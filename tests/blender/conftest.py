import pytest

import rigspace


@pytest.fixture
def addon(empty_scene):
    """`scene.rigspace`, with the add-on registered."""
    rigspace.register()
    yield empty_scene.rigspace
    rigspace.unregister()
