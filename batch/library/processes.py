"""Worker processes: a job that crashes or hangs takes only its own worker with it."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from ...character import RetargetError
from . import worker
from .failures import JobError

BLENDER_JOBS, SOLVING = "rigspace.batch.library.blender_jobs", "rigspace.batch.library.solving"
THREAD_COUNTS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
STARTING = 300.0  # seconds that a worker may take to start, on a machine that starts many at once
IDLE = 60.0  # seconds after which a worker that is not needed gives its memory back
MOST_JOBS = {BLENDER_JOBS: 200, SOLVING: 5000}  # for one worker: Blender's importers and exporters leak


@dataclass(frozen=True)
class Job:
    """A call of `module.function(*inputs, output, **settings)`. Settings and answer are of built-in types."""

    module: str
    function: str
    inputs: tuple[Path, ...]
    output: Path
    settings: dict[str, Any] = field(default_factory=dict)


class Worker:
    def __init__(self, module: str, verbose: bool, scratch: Path | None) -> None:
        self.module, self.jobs, self.last_used = module, 0, time.monotonic()
        self._folder = tempfile.TemporaryDirectory(prefix="rigspace-", dir=scratch, ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "log")
        libraries = dict.fromkeys(str(Path(str(each.__file__)).parents[1]) for each in (np, scipy))
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*_interpreter(module), worker.__file__, "--", module, *libraries],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if verbose else log,
                env=_environment(self._folder.name),
            )

    def run(self, job: Job, timeout: float) -> Any:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests and answers
        if not self.jobs:
            with self._watched(STARTING):
                while answers.readline() not in (worker.READY, b""):
                    pass
                kind, value = pickle.load(answers)
            if kind == "unfit":
                raise RetargetError(f"A worker cannot load what it needs ({value}): see the README on installing.")
        self.jobs += 1
        os.truncate(self._log, 0)
        with self._watched(timeout):
            requests.write(pickle.dumps((job.function, [*job.inputs, job.output], job.settings)))
            requests.flush()
            kind, value = pickle.load(answers)
        self.last_used = time.monotonic()
        if kind == "failed":
            raise JobError(value)
        return value

    @contextmanager
    def _watched(self, seconds: float) -> Iterator[None]:
        late = threading.Event()

        def stop() -> None:
            late.set()
            self.process.kill()

        watch = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop)
        watch.start()
        try:
            yield
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.process.kill()
            status = self.process.wait()
            if late.is_set():
                raise JobError(
                    f"Its worker gave no answer in {seconds:g} s, and was stopped: if it needs longer, raise --timeout."
                ) from error
            raise JobError(f"Its worker crashed ({self._last_words(status)}): run the command again.") from error
        finally:
            watch.cancel()
            watch.join()

    def _last_words(self, status: int) -> str:
        lines = self._log.read_bytes()[-300:].decode(errors="replace").strip().splitlines()
        return ", after: ".join([f"signal {-status}" if status < 0 else f"exit status {status}", *lines[-1:]])

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                stream.close()
        self._folder.cleanup()


class Workers:
    """As many as there are threads that call `run`. They start when they are needed, and are used again."""

    def __init__(self, verbose: bool = False, scratch: Path | None = None) -> None:
        self._verbose, self._scratch = verbose, scratch
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()

    def run(self, job: Job, timeout: float) -> Any:
        taken = self._take(job.module)
        try:
            return taken.run(job, timeout)
        finally:
            with self._lock:
                self._busy.remove(taken)
                self._idle.append(taken)
            self.retire(0 if self._closed else IDLE)

    def _take(self, module: str) -> Worker:
        self.retire(IDLE)
        with self._lock:
            if self._closed:
                raise JobError("The batch was stopped: run the command again.")
            if fitting := [each for each in self._idle if each.module == module and not _is_spent(each)]:
                self._idle.remove(taken := fitting[-1])
            else:
                try:
                    taken = Worker(module, self._verbose, self._scratch)
                except OSError as error:
                    raise JobError(f"No worker could be started ({error.strerror}): try fewer --jobs.") from error
            self._busy.add(taken)
            return taken

    def retire(self, idle: float = 0) -> None:
        """End the workers that have had nothing to do for so many seconds, or are of no more use."""
        with self._lock:
            ended = [each for each in self._idle if _is_spent(each) or time.monotonic() - each.last_used >= idle]
            self._idle = [each for each in self._idle if each not in ended]
        for each in ended:
            each.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for each in self._busy:
                each.process.kill()
        self.retire()


def _is_spent(each: Worker) -> bool:
    return each.process.poll() is not None or not 0 < each.jobs < MOST_JOBS.get(each.module, sys.maxsize)


def _interpreter(module: str) -> list[str]:
    """Inside the Blender program there is no `bpy` to import, and `sys.executable` is the Python that it brings."""
    bpy = sys.modules.get("bpy")
    if module == BLENDER_JOBS and bpy and bpy.app.binary_path:
        return [bpy.app.binary_path, "--background", "--factory-startup", "--disable-autoexec", "--python"]
    return [sys.executable, "-P"]


def _environment(folder: str) -> dict[str, str]:
    """With folders of its own: a worker that is killed tidies nothing, and Blender may clear its user's libraries."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("BLENDER_USER_")}
    return kept | dict.fromkeys(THREAD_COUNTS, "1") | dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR"), folder)
