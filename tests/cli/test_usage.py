"""What the command says to someone who asks for help, or who has made a mistake."""

from pathlib import Path

import pytest

from rigspace.batch.output.version import version
from rigspace.cli.main import COMMANDS, run

from support.files.bvh_sample import bvh_text


@pytest.fixture
def rigspace(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("walk.bvh").write_text(bvh_text())
    Path("g1.urdf").write_text("<robot/>")
    Path("sculpt.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    return lambda words: (run(words.split()), *capfd.readouterr())


def test_it_tells_its_version(rigspace):
    assert rigspace("--version") == (0, f"RigSpace {version()}\n", "")


@pytest.mark.parametrize("command", [*COMMANDS, "edit adjust", "edit blend", "edit join", "edit root", "video show"])
def test_the_example_in_each_help_is_right_usage(rigspace, command):
    _, text, _ = rigspace(f"{command} --help")
    example = text.partition("For example:\n\n  rigspace ")[2].splitlines()[0]
    assert example.startswith(command)
    assert rigspace(f"{example} --unknown")[2].count("unrecognized arguments: --unknown\n") == 1


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ("", "required: -o/--output"),
        ("-o out.bvh --hip-hieght 3", "unrecognized arguments: --hip-hieght 3"),
        ("-o out.bvh --slow-down", "--slow-down needs a robot as the target"),
        ("-o out.bvh --take-scale 2", "--take-scale needs --keep-place"),
        ("-o out.bvh --ground-unit cm", "--ground-unit needs --ground or --seat"),
    ],
)
def test_wrong_usage_gets_three_lines(rigspace, more, reason):
    status, _, said = rigspace(f"retarget walk.bvh walk.bvh {more}")
    usage, hint, error = said.splitlines()
    assert status == 2 and usage.startswith("usage: rigspace retarget -o OUT") and error.endswith(reason)
    assert hint == "See `rigspace retarget --help`." and not Path("out.bvh").exists()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("retarget g1.urdf walk.bvh -o out.bvh", "a robot's model"),
        ("walk g1.urdf -o out.glb", "a robot's model"),
        ("retarget sculpt.obj walk.bvh -o out.bvh", "can only be a target"),
        ("retarget . walk.bvh -o out.bvh", "is a folder"),
        ("inspect sculpt.obj", "`rigspace rig`"),
    ],
)
def test_a_file_in_the_wrong_place_is_told_for_what_it_is(rigspace, words, reason):
    status, _, said = rigspace(words)
    assert status == 1 and reason in said


def test_inspect_lists_the_actions_of_what_is_no_biped(rigspace):
    Path("stick.bvh").write_text(
        "HIERARCHY\nROOT Stick\n{\nOFFSET 0 0 0\nCHANNELS 1 Zrotation\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n"
        "MOTION\nFrames: 2\nFrame Time: 0.04\n0\n9\n"
    )
    status, printed, said = rigspace("inspect stick.bvh")
    assert status == 1 and "Actions: stick." in printed and "no biped" in said
