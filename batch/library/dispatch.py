"""Handing jobs to their lanes, no faster than those take them."""

import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

from .failures import JobError
from .lanes import Lane
from .processes import Job

TICK = 0.2  # seconds


@dataclass(frozen=True)
class Task:
    job: Job
    done: Callable[[Any], None]  # gets the job's answer
    failed: Callable[[str], None]  # gets the reason


@dataclass(frozen=True)
class Stage:
    """Tasks of one kind. They wait while `held` says that the next stage has enough to do."""

    lane: Lane
    held: Callable[[], bool] = lambda: False
    tasks: deque[Task] = field(default_factory=deque)


def work_through(stages: list[Stage], tick: Callable[[], None]) -> None:
    """Until no task is left, earlier stages first. Tasks may add tasks; all of them are told on this thread."""
    running: dict[Future[Any], tuple[Lane, Task]] = {}
    while running or any(stage.tasks for stage in stages):
        load = Counter(lane for lane, _ in running.values())
        for stage in stages:
            room = stage.lane.width()
            while stage.tasks and load[stage.lane] < room and not stage.held():
                task = stage.tasks.popleft()
                running[stage.lane.submit(task.job)] = stage.lane, task
                load[stage.lane] += 1
        tick()
        if not running:
            time.sleep(TICK)
        for future in wait(running, TICK, FIRST_COMPLETED).done:
            _, task = running.pop(future)
            try:
                answer = future.result()
            except JobError as error:
                task.failed(str(error))
            else:
                task.done(answer)
