"""A BVH that is not UTF-8 is refused until its encoding is named, and then keeps its names."""

import bpy
import pytest

from rigspace.cli.main import run
from rigspace.demo.builds import AVERAGE
from rigspace.formats import load_character
from rigspace.operators.bones.roles import inspected

from support.files.bvh_sample import bvh_text
from support.scenes import add


def saved(path, head, encoding):
    path.write_bytes(bvh_text(name=lambda name: head if name.endswith("Head") else name).encode(encoding))
    return str(path)


@pytest.mark.parametrize(("head", "encoding"), [("Tête", "latin-1"), ("頭", "shift_jis"), ("頭", "utf-16")])
def test_an_edit_asks_for_the_encoding_and_then_keeps_the_names(tmp_path, capfd, head, encoding):
    words = ["edit", "mirror", saved(tmp_path / "walk.bvh", head, encoding), "-o", str(tmp_path / "out.bvh")]
    assert run(words) != 0
    assert "is not UTF-8 text" in (said := capfd.readouterr().err) and "--encoding" in said
    assert run([*words, "--encoding", encoding]) == 0
    assert head in load_character(tmp_path / "out.bvh").skeleton.names


@pytest.mark.parametrize("kind", [".bvh", ".blend"])
def test_a_retarget_reads_both_files_in_it(tmp_path, kind):
    walk, output = saved(tmp_path / "walk.bvh", "頭", "shift_jis"), tmp_path / f"out{kind}"
    assert run(["retarget", walk, walk, "-o", str(output), "--encoding", "shift_jis"]) == 0
    assert "頭" in (load_character(output).skeleton.names if kind == ".bvh" else bpy.data.armatures[0].bones)


@pytest.mark.parametrize(("encoding", "said"), [("cp932", "頭"), ("ascii", "not ascii text"), ("hex", "no encoding")])
def test_inspect_takes_it_too(tmp_path, capfd, encoding, said):
    run(["inspect", saved(tmp_path / "walk.bvh", "頭", "shift_jis"), "--encoding", encoding])
    assert said in "".join(capfd.readouterr())


def test_the_sidebar_reads_the_file_again_when_the_encoding_changes(addon, tmp_path):
    settings = bpy.context.scene.rigspace
    settings.use_source_file, settings.source_file = True, saved(tmp_path / "walk.bvh", "頭", "shift_jis")
    settings.target = add(AVERAGE)
    assert "Encoding under Clips" in inspected(bpy.context, "SOURCE").fault
    settings.source_encoding = "cp932"
    assert "頭" in inspected(bpy.context, "SOURCE").character.skeleton.names
    assert bpy.ops.rigspace.retarget() == {"FINISHED"}
