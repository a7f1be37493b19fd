"""The flags of `rigspace batch`."""

import sys
from dataclasses import fields
from pathlib import Path

import pytest

from rigspace.cli import main
from rigspace.retarget import Options

from support.batches.folders import OUT, write

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.mark.parametrize(
    ("more", "status", "words"),
    [
        (["--sources", "absent/*.bvh"], 1, "file at 'absent/*.bvh': check the path"),
        (["--sources", "out/motions"], 1, "lies where the results go"),
        (["-o", "lib"], 1, "lies where the results go"),
        (["-o", "lib/a.bvh"], 1, "cannot be written"),
        (["--hip-height", "900"], 1, "out of range"),
        (["--target-map", "absent.json"], 1, "cannot be read"),
        (["--jobs", "0"], 2, "1 or more"),
        (["--timeout", "nan"], 2, "above 0"),
    ],
)
def test_a_bad_command_gets_one_sentence_and_writes_nothing(capfd, more, status, words):
    write("lib/a.bvh", "out/motions/mine.bvh")
    before = set(Path().rglob("*"))
    assert main.run(["batch", "--sources", "lib", "--targets", "lib", "-o", "out", *more]) == status
    assert words in capfd.readouterr().err.splitlines()[-1] and set(Path().rglob("*")) == before


def test_a_scheduler_without_dask_says_what_to_install(capfd, monkeypatch):
    write("a.bvh")
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "rigspace.batch.workers.cluster", raising=False)
    assert main.run(["batch", "--sources", "a.bvh", "--targets", "a.bvh", "-o", "out", "--scheduler", "unused"]) == 1
    assert 'pip install ".[dask]"' in capfd.readouterr().err and not OUT.exists()


def test_batch_has_a_flag_for_every_option(capfd):
    assert main.run(["batch", "--help"]) == 0
    text = capfd.readouterr().out
    assert all(f"-{field.name.replace('_', '-')}" in text for field in fields(Options))
