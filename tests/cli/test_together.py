"""`rigspace together`, and props, from files to files."""

import json

import bpy
import numpy as np
import pytest

from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE, SHORT_WIDE
from rigspace.demo.mannequins import bone_names
from rigspace.demo.objects import add_character
from rigspace.formats.gltf.storage import open_gltf
from rigspace.formats.options import READ_DEFAULTS
from rigspace.scene.files import opening

from support.encounters import (
    FPS,
    add_performer,
    add_skinned_staff,
    handing_over,
    handshake,
    least_gaps,
    off_staff,
    shown_skin,
    shown_staff,
    staff_drill,
)
from support.files.character_files import add_textured, save_scene
from support.scenes import key

HANDS = [bone_names(SHORT_WIDE)[f"hand.{side}"] for side in "LR"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("together")
    for name, (character, motion) in zip("ab", handshake(), strict=True):
        opening.empty_scene()
        bpy.context.scene.render.fps = FPS
        key(add_character(character), AVERAGE, motion[30:34], "Greeting")
        save_scene(folder / f"{name}.glb")
    opening.empty_scene()
    add_textured(SHORT_WIDE, folder)
    for suffix in (".glb", ".fbx"):
        save_scene(folder / f"wide{suffix}")
    bpy.ops.export_scene.fbx(filepath=str(folder / "z_up.fbx"), add_leaf_bones=False, axis_up="Z", axis_forward="Y")
    for how, suffix in (("parented", ".glb"), ("keyed", ".fbx"), ("constrained", ".blend")):
        opening.empty_scene()
        add_performer(staff_drill().cut(slice(6)), how)
        save_scene(folder / f"staff{suffix}")
    for carrier, joined, suffix in (("hand", True, ".glb"), ("loose", False, ".fbx")):
        opening.empty_scene()
        add_skinned_staff(staff_drill().cut(slice(6)), carrier, joined)
        save_scene(folder / f"skinned{suffix}")
    return folder


def opened(path):
    """Its armatures, and a frame in the middle of its clip."""
    opening.open_scene(path, READ_DEFAULTS)
    armatures = [each for each in bpy.context.scene.objects if each.type == "ARMATURE"]
    return armatures, round(np.mean(armatures[0].animation_data.action.frame_range))


@pytest.mark.parametrize(
    ("first", "second", "suffix"),
    [("wide.glb", "wide.glb", ".glb"), ("wide.fbx", "z_up.fbx", ".fbx"), ("wide.glb", "wide.fbx", ".blend")],
)
def test_two_characters_shake_hands_in_one_file(folder, tmp_path, first, second, suffix):
    files, output = [str(folder / name) for name in ("a.glb", first, "b.glb", second)], tmp_path / f"both{suffix}"
    assert run(["together", *files, "-o", str(output), "--report", str(tmp_path / "report.json")]) == 0

    armatures, frame = opened(output)
    assert len(armatures) == 2 and all(HANDS[1] in each.data.bones for each in armatures)
    assert least_gaps(*([shown_skin(each, frame, HANDS[1])] for each in armatures))[0] < 0.01
    pairs = json.loads((tmp_path / "report.json").read_text())["pairs"]
    assert [each["figures"]["missed_partner"]["flagged"] for each in pairs] == [False, False]
    if suffix == ".glb":
        own, both = open_gltf(folder / first), open_gltf(output)
        assert len(both.all("animations")) == 1
        for kind in ("nodes", "meshes", "skins", "materials", "images"):
            assert len(both.all(kind)) == 2 * len(own.all(kind))
        for name, accessor in own.all("meshes")[0]["primitives"][1]["attributes"].items():
            assert np.array_equal(
                both.values(both.all("meshes")[1]["primitives"][1]["attributes"][name]), own.values(accessor)
            )


def test_what_cannot_work_is_refused_and_nothing_is_written(folder, tmp_path, capsys):
    a, b, target, output = *(str(folder / name) for name in ("a.glb", "b.glb", "wide.glb")), str(tmp_path / "out.glb")
    for words, status, told in (
        ([a, target, b, "-o", output], 2, "has no character"),
        ([a, target, "-o", output], 1, "from 2 to"),
        ([a, target, b, target, "-o", target], 1, "one of the inputs"),
        ([a, target, b, target, "-o", output, "--root", "in-place"], 1, "on the spot"),
        ([a, target, b, target, "-o", output, *["--action", "x"] * 3], 1, "once for each"),
    ):
        assert run(["together", *words]) == status
        assert told in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("source", "target", "suffix"),
    [
        ("staff.glb", "wide.glb", ".glb"),
        ("staff.blend", "wide.fbx", ".fbx"),
        ("staff.fbx", "wide.glb", ".blend"),
        ("skinned.glb", "wide.glb", ".glb"),
        ("skinned.fbx", "wide.fbx", ".fbx"),
    ],
)
def test_a_staff_is_written_in_both_hands(folder, tmp_path, source, target, suffix):
    output = tmp_path / f"out{suffix}"
    assert run(["retarget", str(folder / source), str(folder / target), "-o", str(output)]) == 0

    [armature], frame = opened(output)
    [staff] = [each for each in bpy.context.scene.objects if each.type == "MESH" and not each.vertex_groups]
    assert (staff.parent_bone or staff.parent.parent_bone) in HANDS and staff.data.materials[0].name.startswith("Wood")
    assert len([each for each in bpy.context.scene.objects if each.type == "MESH"]) == 2
    for hand in HANDS:
        assert abs(off_staff(shown_skin(armature, frame, hand)[None], shown_staff(staff)[None])[0]) < 0.01


def test_a_character_with_a_skinned_staff_of_its_own_gets_no_second_and_keeps_its_pose(folder, tmp_path):
    own, output, report = folder / "skinned.glb", tmp_path / "out.glb", tmp_path / "report.json"
    assert run(["retarget", str(own), str(own), "-o", str(output), "--report", str(report)]) == 0

    assert len(open_gltf(output).all("meshes")) == len(open_gltf(own).all("meshes"))
    assert json.loads(report.read_text())["figures"]["limb_angle"]["worst"] < 2


def test_a_prop_that_an_fbx_keys_only_along_y_and_z_is_read_as_it_moves(tmp_path):
    opening.empty_scene()
    clip = handing_over()[0].cut(slice(6))
    add_performer(clip, "keyed")
    how = {"add_leaf_bones": False, "bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "box.fbx"), **how)

    [box] = opening.open_clip(tmp_path / "box.fbx").props
    assert box.positions == pytest.approx(clip.props[0].positions, abs=0.001)
