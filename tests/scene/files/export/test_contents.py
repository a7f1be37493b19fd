"""Custom properties, the rest of the clip, and warnings of what a kind cannot hold."""

import json

import bpy
import numpy as np
import pytest

from rigspace.character import RetargetError
from rigspace.formats import load_clip
from rigspace.formats.fbx.document import binary
from rigspace.formats.fbx.document.elements import unpacked
from rigspace.formats.fbx.document.objects import ObjectGraph
from rigspace.scene.files import opening, saving
from rigspace.scene.files.families import blend

from support.files.exports import (
    CONVERTED,
    FIRST,
    KINDS,
    bend,
    colour_on,
    cube,
    glb_json,
    go_to_end,
    painted,
    picture,
    puppet,
    saved,
    shape_key,
    skinned,
    written,
)
from support.files.fbx_files import curves_of
from support.scenes import key_values


@pytest.mark.parametrize("kind", KINDS)
def test_custom_properties_arrive(tmp_path, kind):
    rig, body = puppet()
    rig["speed"], rig.data["maker"], body["lod"], body.data["part"] = 3.5, "/Game/Heroes/Ann", 1, "torso"
    rig.data.bones["Tip"]["socket"], rig.pose.bones["Upper"]["stiffness"] = "hat", 0.5
    assert written(rig, tmp_path / f"out{kind}") == []
    rig, body = bpy.data.objects["Puppet"], bpy.data.objects["Body"]
    found = {}
    for holder in (rig, rig.data, body, body.data, *rig.pose.bones, *rig.data.bones):
        found |= dict(holder.items())
    wanted = {"speed": 3.5, "maker": "/Game/Heroes/Ann", "lod": 1, "part": "torso", "socket": "hat", "stiffness": 0.5}
    assert {name: found.get(name) for name in wanted} == wanted


@pytest.mark.parametrize("kind", CONVERTED)
def test_shapes_scales_and_properties_play_in_the_one_clip(tmp_path, kind):
    rig, body = puppet()
    bend(rig, 101)
    shape_key(body, "Plump").value = 0.25
    key_values(shape_key(body), "value", [103, 109], [0, 0.75])
    key_values(tip := rig.pose.bones["Tip"], "scale", [101, 109], [(1, 1, 1), (1, 2, 1)])
    for frame, value in ((101, 0.0), (109, 7.25)):
        tip["grip/L"] = value
        tip.keyframe_insert('["grip/L"]', frame=frame)
    path = tmp_path / f"out{kind}"
    assert saved(rig, path) == []
    go_to_end()
    assert [key.value for key in bpy.data.shape_keys[0].key_blocks[1:]] == pytest.approx([0.25, 0.75])
    assert tuple(bpy.data.objects["Puppet"].pose.bones["Tip"].scale) == pytest.approx((1, 2, 1), abs=1e-5)
    if kind == ".glb":
        document = glb_json(path)
        [clip] = document["animations"]
        pointer = clip["channels"][-1]["target"]["extensions"]["KHR_animation_pointer"]["pointer"]
        assert pointer == f"/nodes/{[node['name'] for node in document['nodes']].index('Tip')}/extras/grip~1L"
        assert "KHR_animation_pointer" in document["extensionsUsed"]
        assert path.read_bytes().endswith(np.float32(7.25).tobytes())
    else:
        graph = ObjectGraph(binary.decode(path.read_bytes(), 7400).root)
        assert len(graph.of_class(b"AnimationStack")) == 1
        assert unpacked(graph.of_class(b"AnimationCurve")[-1].find(b"KeyValueFloat"), 9)[-1] == 7.25


def test_an_fbx_has_smoothing_groups_and_keeps_its_hard_edges(tmp_path):
    def normals(name):
        return np.array([corner.vector for corner in bpy.data.objects[name].data.corner_normals])

    rig, body = puppet()
    body.data.shade_smooth()
    body.data.polygons[0].use_smooth = False
    body.data.edges[-1].use_edge_sharp = True
    before = normals(name := body.name)
    written(rig, path := tmp_path / "out.fbx")
    [mesh] = ObjectGraph(binary.decode(path.read_bytes(), 7400).root).of_class(b"Geometry", b"Mesh")
    assert mesh.find(b"LayerElementSmoothing").children and np.allclose(normals(name), before, atol=0.01)


def test_a_driver_that_needs_python_is_named(tmp_path):
    _, body = puppet()
    shape_key(body).driver_add("value").driver.expression = "studio_tools.smile()"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    [warning] = written(opening.open_character(tmp_path / "in.blend"), tmp_path / "out.glb")
    assert "Smile" in warning and "needs Python" in warning


@pytest.mark.parametrize("kind", [".fbx", ".blend"])
def test_what_only_a_vrm_holds_is_named_and_its_credit_is_kept(tmp_path, kind):
    puppet()
    bpy.ops.export_scene.gltf(filepath=str(path := tmp_path / "in.gltf"), export_format="GLTF_SEPARATE")
    document = json.loads(path.read_text())
    vrm = {"meta": {"licenseName": "CC_BY"}, "humanoid": {"armStretch": 1}, "secondaryAnimation": {"boneGroups": []}}
    document |= {"extensions": {"VRM": vrm, "ACME_tags": {}}, "extensionsUsed": ["VRM", "ACME_tags"]}
    document["asset"]["copyright"] = "CC-BY"
    path.write_text(json.dumps(document))
    blend.export_file(opening.open_character(path), tmp_path / "scratch.blend")  # as a batch does
    assert written(opening.open_character(tmp_path / "scratch.blend"), tmp_path / f"out{kind}") == [
        f"'out{kind}' lacks the VRM's humanoid table: write a .glb to keep it.",
        f"'out{kind}' lacks the glTF extension 'ACME_tags': write a .glb to keep it.",
    ]
    assert bpy.data.objects["Puppet"]["copyright"] == "CC-BY"
    assert json.loads(bpy.data.objects["Puppet"]["vrm_licence"]) == vrm["meta"]


def with_basis(folder, has_plain_image):
    """Its KTX2 image is cut off."""
    painted(puppet()[1], picture(folder / "skin.png", (1, 0, 0)))
    bpy.ops.export_scene.gltf(filepath=str(path := folder / "in.gltf"), export_format="GLTF_SEPARATE")
    document, basis = json.loads(path.read_text()), "KHR_texture_basisu"
    document["images"].append({"uri": "skin.ktx2"})
    document["textures"][0] = {"extensions": {basis: {"source": 1}}} | ({"source": 0} if has_plain_image else {})
    path.write_text(json.dumps(document | {"extensionsUsed": [basis], "extensionsRequired": [basis]}))
    (folder / "skin.ktx2").write_bytes(b"\xabKTX 20")
    return path


def test_a_basis_texture_that_has_a_plain_image_is_converted_with_that(tmp_path):
    assert written(opening.open_character(with_basis(tmp_path, True)), tmp_path / "out.fbx") == []
    assert colour_on("Paint") == (1, 0, 0)


def test_a_basis_texture_that_cannot_be_decoded_is_refused(tmp_path):
    with pytest.raises(RetargetError, match=r"KHR_texture_basisu texture that cannot be decoded .* write a \.glb"):
        opening.open_character(with_basis(tmp_path, False))


@pytest.mark.parametrize("kind", CONVERTED)
def test_a_mesh_that_a_clip_shows_midway_is_written_with_its_keys(tmp_path, kind):
    rig = puppet()[0]
    skinned(hat := cube("Hat"), rig)
    bend(rig := saving.keep_only(rig))
    key_values(hat, "hide_render", [FIRST, FIRST + 2], [True, False])
    hat.hide_render = True

    path = tmp_path / f"out{kind}"
    assert saved(rig, path) == []

    if kind == ".fbx":
        shown = curves_of(path)["Hat", "Visibility"]
    else:
        [shown] = [values for key, values in load_clip(path).properties.items() if key.name.endswith("/visible")]
    assert shown[:4, 0].tolist() == [0, 0, 1, 1] and "Hat" in bpy.data.objects


@pytest.mark.parametrize("kind", CONVERTED)
def test_the_keys_on_a_material_arrive_or_are_named(tmp_path, kind):
    rig, body = puppet()
    tree, shader, texture = painted(body, picture(tmp_path / "skin.png", (1, 0, 0)))
    tree.links.remove(texture.outputs[0].links[0])
    bend(rig := saving.keep_only(rig))
    for name, values in {"Roughness": [0, 1], "Alpha": [1, 0.25], "Emission Strength": [0, 4], "IOR": [1, 2]}.items():
        key_values(shader.inputs[name], "default_value", [FIRST, FIRST + 2], values)
    path = tmp_path / f"out{kind}"

    [warning] = saved(rig, path)

    assert "some of the animation of the material 'Paint'" in warning
    if kind == ".fbx":
        alpha, glow = 1 - curves_of(path)["Paint", "TransparencyFactor"], curves_of(path)["Paint", "EmissiveFactor"]
    else:
        keys = {key.name.rpartition("/")[2]: values for key, values in load_clip(path).properties.items()}
        alpha, glow = keys["baseColorFactor"], keys["emissiveStrength"]
        assert glb_json(path)["materials"][0]["alphaMode"] == "BLEND"
    assert [*alpha[[0, 2], -1], *glow[[0, 2], 0]] == pytest.approx([1, 0.25, 0, 4])


def test_blender_can_import_the_keys_of_a_material_that_has_textures(tmp_path):
    rig, body = puppet()
    tree, shader, texture = painted(body, picture(tmp_path / "skin.png", (1, 0, 0)))
    tree.links.new(texture.outputs[0], shader.inputs["Metallic"])
    bend(rig := saving.keep_only(rig))
    for name in ("Alpha", "Roughness", "Emission Strength"):
        key_values(shader.inputs[name], "default_value", [FIRST, FIRST + 2], [1, 0.5])
    [warning] = saved(rig, tmp_path / "out.glb")
    assert "the material 'Paint'" in warning and colour_on("Paint") == (1, 0, 0)
