"""The version that each panel's settings carry in a saved file."""

# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import IntProperty

FORMAT_VERSION = 1


class Versioned:
    """For a `PropertyGroup` whose properties call `note_version` when they change."""

    format_version: IntProperty(
        name="Format Version", description="The layout in which these settings were saved", options={"HIDDEN"}
    )


def note_version(settings: Any, context: bpy.types.Context) -> None:
    settings.format_version = FORMAT_VERSION  # Blender does not save a default, so it has to be set
