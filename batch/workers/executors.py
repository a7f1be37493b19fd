"""Where jobs run."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from .pool import Job, WorkerPool


class Executor(Protocol):
    def width(self) -> int:
        """How many jobs it should have at once, just now."""

    def submit(self, job: Job) -> Future[Any]:
        """The future fails with a `JobError` if the batch can go on."""

    def close(self) -> None: ...


class LocalExecutor:
    def __init__(self, jobs: int, timeout: float, verbose: bool, scratch: Path) -> None:
        self._jobs, self._timeout = jobs, timeout
        self._workers, self._threads = WorkerPool(verbose, scratch), ThreadPoolExecutor(jobs)

    def width(self) -> int:
        return self._jobs + 1  # one waits its turn, so that no core idles while a result is recorded

    def submit(self, job: Job) -> Future[Any]:
        return self._threads.submit(self._workers.run, job, self._timeout)

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)
