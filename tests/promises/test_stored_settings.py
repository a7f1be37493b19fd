"""The settings that release 0.1.0 saved in a .blend read back."""

import json

import bpy
import pytest
from mathutils import Vector

SETTINGS = {
    "use_source_file": True,
    "source_file": "//batch/clips/walk.bvh",
    "mode": "BONES",
    "keep_own_motion": True,
    "clips": "ACTIONS",
    "action_filter": "wa*k",
    "use_frame_range": True,
    "frame_start": 3,
    "frame_end": 17,
    "action_name": "{target}: {clip} from {source}",
    "push_to_nla": True,
    "anchors": False,
    "contacts": False,
    "clean_up": False,
    "body": False,
    "anchors_strength": 0.125,
    "contacts_strength": 0.25,
    "clean_up_strength": 0.5,
    "body_strength": 0.75,
    "body_margin": 1.5,
    "floor_height": 0.0625,
    "hip_height": -4,
    "stance_width": 6,
    "arm_spacing": 0.1875,
    "root": "in_place",
    "parts": {"legs", "head", "hand.R"},
    "reduce_keys": True,
    "key_tolerance": 3.5,
    "bones_of": "SOURCE",
    "show_heels": True,
    "show_anchors": True,
    "show_contacts": True,
    "show_cones": True,
    "warnings": "One warning.\nAnd another.",
}
EDIT_SETTINGS = {
    "pin_retargets": True,
    "weight": 0.25,
    "fade": 0.5,
    "use_range": True,
    "first": 4,
    "last": 14,
    "root": "object",
}
PINS = [
    {"part": "hand.L", "to": "PLACE", "place": Vector((0.25, -0.5, 1)), "first": 5, "radius": 0.75},
    {"part": "hand.R", "to": "OBJECT", "first": 8, "use_range": True, "last": 12},
    {"part": "foot.L", "to": "OFFSET", "offset": Vector((0, 0, 0.125)), "first": 2},
    {"part": "foot.R", "to": "OFFSET", "offset": Vector((-0.125, 0, 0)), "first": 7},
    {"part": "hips", "to": "OFFSET", "offset": Vector((0, 0, -0.0625)), "first": 16},
]
# A scene for each part, with that part alone: `root`, the Edit panel's `root`, `mode`, `clips` and `bones_of`.
CHOICES = {
    "legs": ("none", "bone", "RIG", "PLAYING", "TARGET"),
    "spine": ("bone", "object", "BONES", "ACTIONS", "SOURCE"),
    "head": ("object", "in_place", "RIG", "PLAYING", "TARGET"),
    "arm.L": ("in_place", "bone", "RIG", "PLAYING", "TARGET"),
    "arm.R": ("none", "bone", "RIG", "PLAYING", "TARGET"),
    "hand.L": ("none", "bone", "RIG", "PLAYING", "TARGET"),
    "hand.R": ("none", "bone", "RIG", "PLAYING", "TARGET"),
}


@pytest.fixture
def scene(open_stored):
    return open_stored("settings.blend")


def values_of(group, names):
    return {name: getattr(group, name) for name in names}


def test_settings_read_back(scene):
    settings = scene.rigspace

    assert values_of(settings, SETTINGS) == SETTINGS
    assert (settings.source.name, settings.target.name) == ("Actor", "Hero")
    assert settings.format_version >= 1
    assert bpy.data.scenes["Untouched"].rigspace.format_version == 0


def test_edit_settings_read_back(scene):
    edit = scene.rigspace_edit

    assert values_of(edit, EDIT_SETTINGS) == EDIT_SETTINGS
    assert (edit.character.name, edit.clip.name, edit.other.name) == ("Actor", "Walk", "Squat")
    assert [values_of(pin, names) for pin, names in zip(edit.pins, PINS, strict=True)] == PINS
    assert edit.pins[1].object.name == "Handle"
    assert [(item.action.name, item.play) for item in edit.sequence] == [("Walk", True), ("Squat", False)]


def test_every_choice_reads_back(scene):
    """Blender stores a choice as its number, so reordering the items would change what a file says."""
    for part, choices in CHOICES.items():
        settings, edit = bpy.data.scenes[part].rigspace, bpy.data.scenes[part].rigspace_edit
        assert settings.parts == {part}
        assert (settings.root, edit.root, settings.mode, settings.clips, settings.bones_of) == choices


def test_last_report_reads_back(scene, stored):
    saved = json.loads((stored / "settings_report.json").read_text())

    assert {key: values_of(scene.rigspace.report[key], fields) for key, fields in saved.items()} == saved


def test_source_file_keeps_its_bone_map_and_mappers(scene, tmp_path):
    bpy.ops.rigspace.save_map(filepath=str(tmp_path / "map.json"))

    saved = json.loads((tmp_path / "map.json").read_text())
    assert not saved["bones"]["toe.R"]
    assert saved["bones"]["toe.L"]
    assert [(mapper["kind"], mapper["target"]) for mapper in saved["mappers"]] == [("direct", ["pelvis"])]
