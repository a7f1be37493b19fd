"""Handing jobs to their executors, no faster than those take them."""

import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

from ...scene.files.worker.failures import JobError
from .executors import Executor
from .pool import Job

TICK = 0.2  # seconds


@dataclass(frozen=True)
class QueuedJob:
    job: Job
    done: Callable[[Any], None]  # gets the job's answer
    failed: Callable[[str], None]  # gets the reason


@dataclass(frozen=True)
class JobQueue:
    """Jobs of one kind. They wait while `held` says that the next queue has enough to do."""

    executor: Executor
    held: Callable[[], bool] = lambda: False
    jobs: deque[QueuedJob] = field(default_factory=deque)


def work_through(queues: list[JobQueue], tick: Callable[[], None]) -> None:
    """Until no job is left, earlier queues first. Their callbacks may add jobs, and all run on this thread."""
    running: dict[Future[Any], tuple[Executor, QueuedJob]] = {}
    while running or any(queue.jobs for queue in queues):
        load = Counter(executor for executor, _ in running.values())
        for queue in queues:
            room = queue.executor.width()
            while queue.jobs and load[queue.executor] < room and not queue.held():
                queued = queue.jobs.popleft()
                running[queue.executor.submit(queued.job)] = queue.executor, queued
                load[queue.executor] += 1
        tick()
        if not running:
            time.sleep(TICK)
        for future in wait(running, TICK, FIRST_COMPLETED).done:
            _, queued = running.pop(future)
            try:
                answer = future.result()
            except JobError as error:
                queued.failed(str(error))
            else:
                queued.done(answer)
