"""The parts of `rigspace batch` that need no Blender: names, inputs, the output folder, workers and progress."""

import io
import json
import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pytest

from rigspace.batch.inputs import find_inputs
from rigspace.batch.jobs import solve
from rigspace.batch.jobs.scratch_files import save
from rigspace.batch.output.folder import open_folder
from rigspace.batch.output.index import as_text
from rigspace.batch.output.names import safe_name
from rigspace.batch.plan import Order, Plan
from rigspace.batch.progress import OVERHEAD, Progress, printable
from rigspace.batch.workers.dispatch import JobQueue, QueuedJob, work_through
from rigspace.batch.workers.pool import Job, WorkerPool
from rigspace.character import RetargetError
from rigspace.cli import main
from rigspace.retarget import Options
from rigspace.scene.files.worker.failures import JobError

OUT = Path("out")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(ascii(path))


def labels(*words):
    return [each.label for each in find_inputs(list(words), None, OUT)]


def planned(*words):
    with open_folder(OUT) as folder:
        plan = Plan(folder, find_inputs(list(words), None, OUT), [], Order("npz", {}))
        return {each.path.as_posix(): name for each, name in plan.names.items()}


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


def test_names_never_collide_and_never_change_hands():
    write("a/walk.bvh", "a/Walk.fbx", "a/walk!.glb", "b/walk.bvh", "a/x/y.bvh", "a/x_y.bvh")
    first = planned("b")
    both = planned("a", "b")
    assert first == {"b/walk.bvh": "walk"} and len({name.lower() for name in both.values()}) == 6
    assert planned("b") | planned("a/x") | planned("a") == both
    Path("a").rename("moved")
    assert list(planned("moved", "b").values()) == list(both.values())


def test_folders_files_and_patterns_are_found_once_and_results_are_not():
    write("lib/a.BVH", "lib/deep/b [1].fbx", "lib/._a.bvh", "lib/notes.txt", "lib/.git/c.glb")
    write("lib/old/.rigspace/state.sqlite", "lib/old/motions/hero/a.glb", "out/motions/hero/a.glb")
    assert labels("lib") == labels("lib", "lib/a.BVH") == ["a", "deep/b [1]"]
    assert labels("lib/**/*.fbx") == labels("lib/d*") == ["deep/b [1]"] and labels("lib/deep/b [1].fbx") == ["b [1]"]
    assert labels(".") == ["lib/a", "lib/deep/b [1]"]


def test_the_hash_of_a_gltf_takes_in_its_buffers():
    Path("hero.gltf").write_text(json.dumps({"buffers": [{"uri": "hero%20data.bin"}]}))
    hashes = set()
    for content in ("one", "two"):
        Path("hero data.bin").write_text(content)
        hashes.add(find_inputs(["hero.gltf"], None, OUT)[0].sha256)
    assert len(hashes) == 2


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


def test_a_solver_has_no_blender_and_one_thread_and_outlives_a_fault(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    with closing(WorkerPool()) as workers:
        process, threads, imported = workers.run(Job("support.faulty_jobs", "describe", (), OUT), 600)
        with pytest.raises(JobError, match=r"IndexError.*faulty_jobs\.py"):
            workers.run(Job("support.faulty_jobs", "fault", (), OUT), 600)
        assert workers.run(Job("support.faulty_jobs", "describe", (), OUT), 600)[0] == process != os.getpid()
    assert threads == "1" and not imported


def test_a_solver_keeps_targets_and_their_fits_within_its_budget(monkeypatch):
    files = [save(f"character {number}", Path(str(number))) for number in range(5)]
    monkeypatch.setattr(solve, "MOST_CACHED_BYTES", 3 * files[0].stat().st_size)
    memory = solve.WorkerCache()
    first = memory.target(files[0])
    for path in files * 2:
        character = memory.target(path)
        memory.fits[character] = None
        assert len(memory.fits) <= 3
    assert memory.target(files[0]) is first and first in memory.fits


def test_reading_keeps_only_a_little_ahead_of_solving():
    class Executor(ThreadPoolExecutor):
        def width(self):
            return 2

        def submit(self, job):
            return super().submit(str, job)

    solved, waiting = [], []
    with Executor(2) as executor:
        solve = JobQueue(executor)
        read = JobQueue(executor, lambda: len(solve.jobs) > 4)
        read.jobs.extend(
            [QueuedJob("file", lambda _: solve.jobs.extend([QueuedJob("pair", solved.append, None)] * 3), None)] * 50
        )
        work_through([read, solve], lambda: waiting.append(len(solve.jobs)))
    assert len(solved) == 150 and max(waiting) <= 4 + 2 * 3


def test_the_time_left_takes_in_files_that_are_not_read_yet():
    write("a.bvh", "b.bvh")
    now, log = [0.0], io.StringIO()
    progress = Progress(log, lambda: now[0])
    progress.expect(sources := find_inputs(["*.bvh"], None, OUT))
    progress.found(sources[0], [1000 - OVERHEAD] * 2)
    now[0], progress.made = 100.0, 1
    progress.finished(1000 - OVERHEAD)
    progress.show()
    progress.show()
    assert log.getvalue() == "[#####...............]  25%  1/2+ pairs, 0:05:00 left\n"
    assert printable("a\x1b[2J\nb") == "a\\x1b[2J\\nb"
