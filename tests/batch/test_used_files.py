"""A batch makes a pair again when a texture or a linked file of one of its inputs has changed."""

import json
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import bpy
import pytest

from rigspace.batch.inputs import find_inputs
from rigspace.batch.output.folder import open_folder
from rigspace.batch.plan import Order, Plan
from rigspace.demo.builds import AVERAGE
from rigspace.scene.files import opening
from rigspace.scene.files.used_files import used_files

from support.batches.folders import OUT, write
from support.batches.library import FPS, TAKES, batch, pairs_in
from support.scenes import add, key

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def paint(path, colour):
    image = bpy.data.images.new("paint", 2, 2)
    image.generated_color, image.filepath_raw = colour, str(Path(path).absolute())
    image.save()
    bpy.data.images.remove(image)


def dressed():
    """A character in the scene, which wears cast/maps/cloth.png."""
    opening.empty_scene()
    paint("cast/maps/cloth.png", (1, 0, 0, 1))
    material = bpy.data.materials.new("Cloth")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(Path("cast/maps/cloth.png").absolute()))
    material.node_tree.links.new(texture.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    add(AVERAGE).children[0].data.materials.append(material)


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(path).absolute()))


def write_takes(names):
    opening.empty_scene()
    bpy.context.scene.render.fps = FPS
    actor = add(AVERAGE)
    for name in names:
        key(actor, AVERAGE, TAKES["Jump"], name)
    save("takes.blend")


def test_a_repainted_texture_and_a_changed_library_are_noticed(capfd):
    def made():
        assert batch(sources="actor.blend", targets="cast") == 0
        return int(capfd.readouterr().out.splitlines()[-2].split()[0])

    dressed()
    save("cast/hero.blend")
    write_takes(["Hop", "Skip", "Leap"])
    opening.empty_scene()
    add(AVERAGE)
    with bpy.data.libraries.load(str(Path("takes.blend").absolute()), link=True, relative=False) as (stored, taken):
        taken.actions = stored.actions
    bpy.context.scene["takes"] = {action.name: action for action in taken.actions}
    save("actor.blend")
    assert (made(), made()) == (3, 0)
    paint("cast/maps/cloth.png", (0, 0, 1, 1))
    assert (made(), made()) == (3, 0)
    write_takes(["Hop", "Skip"])
    assert made() == 2 and sorted(pair["clip"] for pair in pairs_in(OUT).values()) == ["Hop", "Skip"]


def test_an_fbx_names_its_texture_from_its_own_folder_even_if_that_is_missing():
    dressed()
    bpy.ops.export_scene.fbx(filepath=str(Path("cast/hero.fbx").absolute()), path_mode="RELATIVE")
    path = Path("cast").rename("moved") / "hero.fbx"
    for _ in range(2):
        opening.open_character(path)
        assert used_files(path) == ["maps/cloth.png"]
        shutil.rmtree("moved/maps", ignore_errors=True)


def test_the_hash_of_a_glb_takes_in_an_image_beside_it():
    text = json.dumps({"images": [{"uri": "cloth.png"}]}).encode()
    Path("hero.glb").write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text)
    hashes = set()
    for content in ("red", "blue"):
        Path("cloth.png").write_text(content)
        hashes.add(find_inputs(["hero.glb"], None, OUT)[0].sha256)
    assert len(hashes) == 2


def has_changed(cast, places=None):
    """Whether what the folder's character uses has changed. With `places`, it is then read."""
    with open_folder(OUT) as folder:
        [hero] = find_inputs([cast], None, OUT)
        used = Plan(folder, [], [hero], Order("npz", {})).used
        if places:
            used.note(hero, places)
        return hero in used.changed


def test_tiles_and_files_that_turn_up_count_but_moving_the_folder_does_not():
    write("cast/hero.blend", "cast/skin.1001.png")
    places = ["skin.<UDIM>.png", "late.png"]
    has_changed("cast", places)
    Path("cast").rename("moved")
    assert not has_changed("moved")
    for name in ("skin.1002.png", "late.png"):
        write(f"moved/{name}")
        assert has_changed("moved", places) and not has_changed("moved")


def test_the_records_of_the_first_release_get_the_table_and_keep_their_version():
    write("cast/hero.blend")
    has_changed("cast")
    with closing(sqlite3.connect(OUT / ".rigspace/state.sqlite")) as state:
        state.execute("DROP TABLE used_files")
    assert not has_changed("cast", ["cloth.png"])
    write("cast/cloth.png")
    assert has_changed("cast")
    with closing(sqlite3.connect(OUT / ".rigspace/state.sqlite")) as state:
        assert state.execute("PRAGMA user_version").fetchone() == (1,)
