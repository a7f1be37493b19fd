"""Vertices without weights go with the character, and scenery does not."""

import bpy
import numpy as np
import pytest

from rigspace.batch.jobs.conversion import open_alone
from rigspace.character import RetargetError
from rigspace.demo.builds import AVERAGE
from rigspace.demo.gait import walk
from rigspace.demo.mannequins import mannequin
from rigspace.formats.fbx.document import binary
from rigspace.formats.fbx.document.objects import ObjectGraph
from rigspace.formats.fbx.loose_vertices import bind_loose_vertices
from rigspace.formats.fbx.reading import read_fbx
from rigspace.formats.options import ReadOptions
from rigspace.retarget import Options
from rigspace.scene import retarget_action
from rigspace.scene.files import opening
from rigspace.scene.read.characters import read_character
from rigspace.scene.write.keys import write_action
from rigspace.scene.write.rigs.characters import add_armature_and_skin

from support.files.exports import cube, go_to_end, puppet, vertices, written

QUICK = Options(anchors=False, contacts=False, clean_up=False, body=False)


@pytest.fixture
def hero(empty_scene):
    """Its first three vertices have no weights."""
    armature = add_armature_and_skin(mannequin(AVERAGE), "Hero")
    for group in armature.children[0].vertex_groups:
        group.remove([0, 1, 2])
    return armature


def test_they_travel_with_the_skin_but_a_stand_and_a_far_prop_stay(hero):
    places = {"Button": (0, -0.13, 1.2), "Stand": (0, 0, -0.02), "Lamp": (0, 1, 1)}
    for name, place in places.items():
        cube(name, place, 0.02).modifiers.new("Armature", "ARMATURE").object = hero
    source = add_armature_and_skin(mannequin(AVERAGE), "Actor")
    write_action(source, walk(AVERAGE)[:30:5], np.arange(6.0), "Walk")
    source.location.x = 2
    before = {name: vertices(name) for name in (hero.children[0].name, *places)}

    outcome = retarget_action(bpy.context, source, hero, QUICK)

    bpy.context.scene.frame_set(5)
    ahead = [(old - vertices(name))[:3, 1].min() for name, old in before.items()]
    assert min(ahead[:2]) > 0.3 and ahead[2:] == [0, 0]
    assert sum("had no weights" in each for each in outcome.warnings) == 2


def test_a_failed_retarget_gives_no_weights(hero):
    with pytest.raises(RetargetError, match="no animation"):
        retarget_action(bpy.context, add_armature_and_skin(mannequin(AVERAGE), "Actor"), hero)
    assert read_character(bpy.context, hero).skin.unweighted == 3


def test_a_conversion_gives_them_weights_too(hero, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "hero.blend"))
    assert open_alone(path, False, ReadOptions())[0].skin.unweighted == 0


def test_a_targets_own_fbx_gets_them_too(hero, tmp_path):
    bpy.ops.export_scene.fbx(filepath=str(path := tmp_path / "hero.fbx"), add_leaf_bones=False)
    before = read_character(bpy.context, hero).skin
    file = read_fbx(path)

    [told] = bind_loose_vertices(ObjectGraph(file.root))

    path.write_bytes(binary.encode(file))
    after = read_character(bpy.context, opening.open_character(path)).skin
    assert "on 3 of its vertices" in told and after.unweighted == 0
    assert after.weights[3:] == pytest.approx(before.weights, abs=1e-6)


def test_vertices_that_only_an_envelope_moves_still_move_in_a_glb(empty_scene, tmp_path):
    rig, body = puppet()
    body.modifiers[0].use_bone_envelopes = True
    rig.data.bones["Upper"].envelope_distance = 0.5
    for group in body.vertex_groups:
        group.remove([int(vertices(body.name)[:, 2].argmax())])
    name, at_rest = body.name, vertices(body.name)

    assert written(rig, tmp_path / "out.glb") == []

    go_to_end()
    assert np.linalg.norm(vertices(name) - at_rest[at_rest[:, 2].argmax()], axis=1).min() > 0.01
