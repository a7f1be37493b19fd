"""How a worker finds its code, listens, and ends."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from rigspace import geometry
from rigspace.scene.files.worker import launch
from rigspace.scene.files.worker.process import Worker, WorkerCrashed

from support import faulty_jobs

PATIENCE = 300  # seconds


@pytest.fixture(autouse=True)
def jobs_in_reach(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(faulty_jobs.__file__).parents[1]), prepend=os.pathsep)


@pytest.fixture
def worker():
    with closing(Worker("support.faulty_jobs", needs_blender=False)) as worker:
        yield worker


def test_nothing_reads_the_standard_input_during_a_job(worker, tmp_path):
    """On Windows, a library that loads waits for such a read to end."""
    started, written = tmp_path / "started", tmp_path / "written"
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(worker.call, "read_input", [started, written], {}, PATIENCE)
        while not (started.exists() or answer.done()):
            time.sleep(0.01)
        worker.process.stdin.write(b"unread")
        worker.process.stdin.flush()
        written.touch()
        assert answer.result() == b"unread"


def test_a_busy_worker_ends_when_its_caller_is_killed(tmp_path):
    script = (
        "import sys; from rigspace.scene.files.worker.process import Worker;"
        "Worker('support.faulty_jobs', False, True, sys.argv[1]).call('announce_and_hang', [], {}, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stderr=subprocess.PIPE) as caller:
        assert caller.stderr.readline().strip() == b"busy"
        caller.kill()
        assert caller.communicate(timeout=PATIENCE)[1] == b""  # the pipe closes only when the worker has ended too


def test_a_crash_is_told_by_its_own_last_words(worker):
    worker.call("describe", [], {}, PATIENCE)
    with pytest.raises(WorkerCrashed, match=r"^exit status 9, after: last words$"):
        worker.call("crash", [], {}, PATIENCE)


def test_a_worker_runs_its_callers_code_and_libraries(tmp_path, monkeypatch):
    (tmp_path / "other/rigspace").mkdir(parents=True)
    (tmp_path / "other/rigspace/__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "other"), prepend=os.pathsep)
    (tmp_path / "wheels").mkdir()
    (tmp_path / "wheels/bundled.py").touch()
    monkeypatch.syspath_prepend(tmp_path / "wheels")
    monkeypatch.setattr(launch, "LIBRARIES", ("bundled", "absent"))

    with closing(Worker("support.faulty_jobs", needs_blender=False)) as worker:
        code, search_path = worker.call("where_from", [], {}, PATIENCE)

    assert Path(code).samefile(geometry.__file__) and str(tmp_path / "wheels") in search_path


def test_python_settings_that_blender_ignores_do_not_reach_a_worker(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "another Python")
    monkeypatch.setattr(launch, "sys", SimpleNamespace(flags=SimpleNamespace(ignore_environment=1, no_user_site=1)))

    variables = launch.environment("folder")

    assert "PYTHONHOME" not in variables and variables["PYTHONNOUSERSITE"] == "1"
    assert str(Path(faulty_jobs.__file__).parents[1]) not in variables["PYTHONPATH"].split(os.pathsep)
