"""A second Retarget knows the results that release 0.1.0 left in a .blend.

The Actor's walk is on four characters. Hero had a squat of its own before. Polished has had a key moved since. Layered
has it in the NLA, with reduced keys. Traveller has its travel on the object, and was saved at the end of its way.
"""

import bpy
import numpy as np
import pytest

NEEDS_SLOTS = pytest.mark.skipif(bpy.app.version < (4, 4), reason="this Blender cannot read slotted actions")


@pytest.fixture(params=["results.blend", pytest.param("results_slotted.blend", marks=NEEDS_SLOTS)])
def settings(open_stored, request):
    return open_stored(request.param).rigspace


def retarget_onto(settings, name):
    settings.target = bpy.data.objects[name]
    bpy.ops.rigspace.retarget()
    return settings.target


@pytest.mark.parametrize("name", ["Hero", "Traveller"])
def test_untouched_result_is_replaced(settings, name):
    names, earlier = set(bpy.data.actions.keys()), bpy.data.actions[f"Walk on {name}"].session_uid

    action = retarget_onto(settings, name).animation_data.action

    assert set(bpy.data.actions.keys()) == names
    assert action.name == f"Walk on {name}"
    assert action.session_uid != earlier


def test_untouched_result_is_replaced_in_the_nla(settings):
    names, earlier = set(bpy.data.actions.keys()), bpy.data.actions["Walk on Layered"].session_uid
    settings.push_to_nla = True

    (track,) = retarget_onto(settings, "Layered").animation_data.nla_tracks

    assert set(bpy.data.actions.keys()) == names
    assert [strip.action.name for strip in track.strips] == ["Walk on Layered"]
    assert track.strips[0].action.session_uid != earlier


def test_edited_result_is_kept(settings):
    count, earlier = len(bpy.data.actions), bpy.data.actions["Walk on Polished"].session_uid

    retarget_onto(settings, "Polished")

    assert len(bpy.data.actions) == count + 1
    assert bpy.data.actions["Walk on Polished"].session_uid == earlier


def test_parts_that_are_off_play_what_the_target_had_before_the_first_run(settings, play):
    settings.parts = {"arm.L"}

    hips = play(retarget_onto(settings, "Hero"))["pelvis"][:, :3, 3]

    assert hips[0, 2] - hips[-1, 2] > 0.1  # metres: it squats
    assert np.ptp(hips[:, 1]) < 0.2  # and does not walk


def test_object_goes_back_to_where_it_stood(settings):
    traveller = bpy.data.objects["Traveller"]
    assert np.linalg.norm(np.array(traveller.location) - (2, 1, 0)) > 0.5  # metres
    traveller.rotation_euler.z = 2

    retarget_onto(settings, "Traveller")

    assert traveller.location[:] == pytest.approx((2, 1, 0), abs=1e-6)
    assert traveller.rotation_euler[:] == pytest.approx((0, 0, 0.5), abs=1e-6)
