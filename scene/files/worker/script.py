"""The script that a worker runs, in Python or in the Blender program. The arguments of `main` come after `--`.

Requests come as pickles on its standard input, and answers leave as pickles on its standard output.
"""

import importlib.util
import os
import pickle
import signal
import site
import sys
import threading
import traceback
from pathlib import Path
from queue import SimpleQueue
from typing import Any

READY = b"rigspace worker ready\n"


def main(module: str, *libraries: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its caller decides what Ctrl+C does
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that is printed gets among the answers
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    def answer(kind: str, value: Any) -> None:
        answers.write(pickle.dumps((kind, value)))
        answers.flush()

    answers.write(b"\n" + READY)  # the Blender program has had its say before this
    try:
        _load_package(libraries)
        jobs = importlib.import_module(module)
    except ImportError as error:
        return answer("unfit", str(error))
    answer("done", None)
    while True:
        name, arguments, settings = requests.get()
        answer(*_attempt(getattr(jobs, name), arguments, settings))


def _load_package(libraries: tuple[str, ...]) -> None:
    for folder in libraries:
        if folder not in sys.path:
            site.addsitedir(folder)
    spec = importlib.util.spec_from_file_location("rigspace", Path(__file__).parents[3] / "__init__.py")
    assert spec is not None
    sys.modules["rigspace"] = importlib.util.module_from_spec(spec)


def _listen(requests: SimpleQueue[Any]) -> None:
    """When its caller has gone, so does the worker, even in the middle of a job."""
    try:
        with os.fdopen(os.dup(0), "rb") as stream:
            while True:
                requests.put(pickle.load(stream))
    finally:
        os._exit(0)


def _attempt(job: Any, arguments: list[Any], settings: dict[str, Any]) -> tuple[str, Any]:
    try:
        return "done", job(*arguments, **settings)
    except Exception as error:
        return "failed", importlib.import_module("rigspace.scene.files.worker.failures").reason(error)


if __name__ == "__main__":
    try:
        main(*sys.argv[sys.argv.index("--") + 1 :])
    except Exception:
        traceback.print_exc()
    sys.stderr.flush()
    os._exit(1)  # the `bpy` module can hang when the interpreter shuts down
