"""A batch's output folder: its names, its state and what it does with files in the way."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rigspace.batch.output.folder import open_folder
from rigspace.batch.output.index import as_text
from rigspace.batch.output.names import safe_name
from rigspace.character import RetargetError

from support.batches.folders import OUT, planned, write

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../../up", "up"),
        ("C:\\a|b?", "C_a_b"),
        ("..", "unnamed"),
        ("NUL", "NUL_"),
        ("-rf", "rf"),
        ("歩く 01\n", "歩く_01"),
        ("bad\udcffbyte", "bad_byte"),
        ("é" * 200, "é" * 40),
    ],
)
def test_a_name_cannot_leave_its_folder(text, name):
    assert safe_name(text) == name


def test_two_batches_cannot_share_a_folder():
    for _ in ("new", "used before"):
        with open_folder(OUT) as folder:
            with pytest.raises(RetargetError, match="Another batch is writing"), open_folder(OUT):
                pass
            assert folder.scratch.is_dir()


def test_records_that_are_newer_or_damaged_are_refused_and_left_alone():
    state = OUT / ".rigspace/state.sqlite"
    planned()
    with closing(sqlite3.connect(state)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    for content, words in ((state.read_bytes(), "later RigSpace"), (b"no database" * 20, "delete it to start afresh")):
        state.write_bytes(content)
        with pytest.raises(RetargetError, match=words):
            planned()
        assert state.read_bytes() == content


def test_a_file_is_replaced_whole_and_only_if_it_is_ours():
    write("out/index.json")
    mine = Path("out/index.json").read_text()
    with open_folder(OUT) as folder:
        for text in ("first", "second"):
            with folder.writing("index.json") as file:
                file.write(text)
        with pytest.raises(KeyboardInterrupt), folder.writing("index.json") as file:
            file.write("half of the thi")
            raise KeyboardInterrupt
        assert Path("out/index.json").read_text() == "second"
        assert [path.read_text() for path in folder.set_aside] == [mine]
        Path("out/index.json").write_text("SECOND")
        os.utime("out/index.json", (1, 1))
        folder.withdraw("index.json")
        assert Path("out/index.json").exists()


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1"])
def test_a_spreadsheet_takes_no_name_for_a_formula(cell):
    assert as_text(cell) == "'" + cell and as_text("walk" + cell) == "walk" + cell


def test_no_output_is_a_file_that_was_made_in_the_private_folder(monkeypatch):
    """On Windows it would stay private after it has been moved."""
    modes, replace = [], Path.replace

    def watched(draft, place):
        modes.append(draft.parent.stat().st_mode)
        return replace(draft, place)

    monkeypatch.setattr(Path, "replace", watched)
    with open_folder(OUT) as folder:
        (finished := folder.scratch / "result").write_text("pair")
        identity = finished.stat().st_ino
        folder.publish(finished, "pair.npz")
        with folder.writing("index.csv") as file:
            file.write("index")
        assert not finished.exists() and (OUT / "pair.npz").stat().st_ino != identity
    assert modes == [OUT.stat().st_mode] * 2 and (OUT / "pair.npz").read_text() == "pair"
