"""An FBX file gives the same character and clip whichever of Blender's importers reads it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from rigspace.character.clip import Property
from rigspace.formats.fbx.document import binary
from rigspace.formats.fbx.document.objects import ObjectGraph
from rigspace.formats.fbx.reading import read_fbx
from rigspace.formats.fbx.takes.stacks import AnimatedProperty, KeyedTake, add_takes
from rigspace.scene.files.families import fbx_import
from rigspace.scene.files.opening import list_clips, open_character, open_clip
from rigspace.scene.read.characters import read_character
from rigspace.scene.versions import HAS_NEWER_FBX_IMPORTER

from support.files.exports import picture
from support.files.fbx_files import Builder, Node, add_animation, body, matrix, skeleton_of, tumbling, write_fbx


@pytest.fixture(params=sorted({False, HAS_NEWER_FBX_IMPORTER}), ids=lambda newer: "newer" if newer else "older")
def importer(request, monkeypatch):
    monkeypatch.setattr(fbx_import, "HAS_NEWER_FBX_IMPORTER", request.param)


@pytest.mark.skipif(not HAS_NEWER_FBX_IMPORTER, reason="this Blender has only the older importer")
def test_a_file_that_the_older_importer_fails_on_is_read(tmp_path):
    file = Builder([*body(), Node("Skin", 0, subclass="Mesh")])
    file.add_skin(file.add_triangle(file.models[-1]), file.models[1], matrix((0, 120, 5)))
    file.thing("AnimationStack", "Take", "")  # its name ends in another word for its class than is usual
    path = file.write(tmp_path / "target.fbx")
    with pytest.raises(RuntimeError):
        bpy.ops.import_scene.fbx(filepath=str(path))

    assert len(read_character(bpy.context, open_character(path)).skin.vertices) == 3


def test_what_was_not_bound_rides_on_what_was(tmp_path, importer):
    nodes = [*body(), Node("Skin", None, (0, 500, 0), "Mesh")]
    file = Builder(nodes)
    file.add_skin(file.add_triangle(file.models[-1]), file.models[0], matrix((0, 50, 0), (0, 0, 90)), matrix((7, 0, 0)))

    character = read_character(bpy.context, open_character(file.write(tmp_path / "target.fbx")))

    assert np.allclose(character.skeleton.positions[character.skeleton.index("Arm")], (-0.45, -0.02, 0.7), atol=1e-6)
    assert np.allclose(character.skin.vertices[0], (0.07, 0, 0), atol=1e-6)


def test_a_bones_transform_for_geometry_adds_no_bone(tmp_path, importer):
    nodes = body(Arm={"GeometricTranslation": (1, 2, 3)})
    assert skeleton_of(write_fbx(tmp_path / "target.fbx", nodes)).names == tuple(node.name for node in nodes)


def test_actions_and_odd_names_are_the_same(tmp_path, importer):
    nodes = [replace(node, name=node.name + '"\\' + "ä" * 40 * (node.name == "Arm")) for node in body()]
    file = Builder([*nodes, Node("Face", None, subclass="Mesh")])
    file.add_skin(file.add_triangle(file.models[-1], shape='A "grin"'), file.models[0], matrix((0, 100, 3)))
    target, output, grin = (
        file.write(tmp_path / "target.fbx"),
        tmp_path / "out.fbx",
        Property("shape", "Face", 'A "grin"'),
    )
    animation = replace(tumbling(skeleton_of(target)), properties={grin: np.linspace(0, 1, 12)[:, None]})
    add_animation(target, animation, output)

    clip = open_clip(output, "Armature|Tumble|BaseLayer")

    assert np.abs(clip.motion.positions - animation.motion.positions).max() < 1e-5
    assert clip.character.skeleton.names[2].startswith('Arm"\\ää')
    assert open_clip(output).properties[grin][-1] == pytest.approx(1)


def test_a_curve_that_starts_late_holds_its_first_value(tmp_path, importer):
    file = read_fbx(path := write_fbx(tmp_path / "late.fbx", body()))
    graph = ObjectGraph(file.root)
    hips, heights = graph.of_class(b"Model")[0], np.arange(9)[:, None] * [0, 10, 0]
    late = AnimatedProperty(hips, b"Lcl Translation", heights, np.arange(4, 9))
    add_takes(file, graph, [KeyedTake("Rise", 30, 9, [late, AnimatedProperty(hips, b"Lcl Rotation", 0 * heights)])])
    path.write_bytes(binary.encode(file))

    [unread] = list_clips(path)

    assert unread.read().motion.positions[:, 0, 2] == pytest.approx([0.4] * 5 + [0.5, 0.6, 0.7, 0.8], abs=1e-6)


def test_a_node_that_is_keyed_along_one_axis_moves(tmp_path, importer):
    file = read_fbx(path := write_fbx(tmp_path / "lift.fbx", body()))
    graph = ObjectGraph(file.root)
    rise = AnimatedProperty(graph.of_class(b"Model")[0], b"Lcl Translation", np.arange(3)[:, None] * [0, 10, 0])
    add_takes(file, graph, [KeyedTake("Rise", 30, 3, [rise])])
    graph.remove(graph.of_class(b"AnimationCurve")[::2])
    path.write_bytes(binary.encode(file))

    assert open_clip(path).motion.positions[:, 0, 2] == pytest.approx([0, 0.1, 0.2], abs=1e-6)


def test_a_texture_is_found_below_the_files_folder_and_stays_a_file(tmp_path, importer):
    (tmp_path / "maps").mkdir()
    picture(tmp_path / "maps" / "skin.png", (1, 0, 0))
    file = Builder([*body(), Node("Skin", 0, subclass="Mesh")])
    file.add_triangle(file.models[-1])
    file.add_material(file.models[-1], "Skin", "..\\art\\skin.png", "D:\\art\\skin.png")

    open_character(file.write(tmp_path / "target.fbx"))

    [image] = bpy.data.images
    assert (tmp_path / "maps" / "skin.png").samefile(image.filepath) and not image.packed_file
