"""The bone maps and mappers that release 0.1.0 stored take effect, from a .blend and from a file.

The Hero's map says that it has no left toe. In Humanoid mode one mapper leads from the Actor's tail to the Hero's sash.
In Bones mode there are six, of every kind, with the left arm's switched off.
"""

import json

import bpy
import pytest

from rigspace.scene import read_clip_file

SASH = {"sash_1", "sash_2", "sash_3"}
MOVED_BY_MAPPERS = {"pelvis", "spine_02", "thigh_l", "upperarm_r", *SASH}


@pytest.fixture
def settings(open_stored):
    return open_stored("mapped.blend").rigspace


def pick_unmapped_hero(settings):
    """Mappers are kept for a pair of objects, so a copy has none."""
    hero = settings.target.copy()
    hero.data = hero.data.copy()
    bpy.context.scene.collection.objects.link(hero)
    settings.target = hero
    bpy.ops.rigspace.clear_map()


def assert_map_takes_effect(settings, turning_bones):
    bpy.ops.rigspace.retarget()
    turning = turning_bones(settings.target)
    if settings.mode == "BONES":
        assert turning == MOVED_BY_MAPPERS
    else:
        assert turning >= {"ball_r", *SASH}
        assert "ball_l" not in turning


def assert_saves_all_of(stored_map, folder):
    bpy.ops.rigspace.save_map(filepath=str(folder / "again.json"))
    before, today = (json.loads(path.read_text()) for path in (stored_map, folder / "again.json"))
    assert today.keys() >= before.keys()
    assert today["format"] == "rigspace-bone-map"
    assert today["bones"].items() >= before["bones"].items()
    for mapper, stored_mapper in zip(today["mappers"], before["mappers"], strict=True):
        assert mapper.items() >= stored_mapper.items()


@pytest.mark.parametrize("mode", ["RIG", "BONES"])
def test_map_and_mappers_in_a_blend_take_effect(settings, stored, turning_bones, mode):
    settings.mode = mode

    assert_map_takes_effect(settings, turning_bones)
    assert_saves_all_of(stored / f"map_{mode.lower()}.json", stored)


@pytest.mark.parametrize("mode", ["RIG", "BONES"])
def test_map_file_loads_and_takes_effect(settings, stored, turning_bones, mode):
    pick_unmapped_hero(settings)
    settings.mode = mode
    path = stored / f"map_{mode.lower()}.json"

    bpy.ops.rigspace.load_map(filepath=str(path))

    assert_map_takes_effect(settings, turning_bones)
    assert_saves_all_of(path, stored)


def test_without_the_map_the_toe_bends_and_the_sash_rides(settings, turning_bones):
    pick_unmapped_hero(settings)

    bpy.ops.rigspace.retarget()

    turning = turning_bones(settings.target)
    assert "ball_l" in turning
    assert not turning & SASH


def test_map_file_takes_effect_in_the_command(run_rigspace, stored):
    run_rigspace(
        "retarget batch/clips/walk.bvh batch/cast/hero.glb -o out.bvh --mode bones --target-map map_bones.json", stored
    )

    clip = read_clip_file(stored / "out.bvh")
    skeleton, rotations = clip.character.skeleton, clip.motion.rotations
    turning = set()
    for bone, parent in enumerate(skeleton.parents):
        alignment = abs((rotations[:, bone] * rotations[:, parent]).sum(-1))  # constant for a bone that only rides
        if parent >= 0 and alignment.max() - alignment.min() > 1e-5:
            turning.add(skeleton.names[bone])
    assert turning == MOVED_BY_MAPPERS
