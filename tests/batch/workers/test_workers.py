"""Worker processes, what they keep, and how jobs reach them."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from rigspace.batch.jobs import solve
from rigspace.batch.jobs.scratch_files import save
from rigspace.batch.workers.dispatch import JobQueue, QueuedJob, work_through
from rigspace.batch.workers.pool import Job, WorkerPool
from rigspace.scene.files.worker.failures import JobError

from support.batches.folders import OUT

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_a_solver_has_no_blender_and_one_thread_and_outlives_a_fault(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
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
