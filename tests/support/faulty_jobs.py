"""Jobs for a worker process that go wrong, or tell what it is like."""

import os
import sys
import threading
import time


def crash(*files, **settings):
    print("last words", flush=True)
    os._exit(9)


def hang(*files, **settings):
    threading.Event().wait()


def fault(*files, **settings):
    return [][0]


def describe(*files):
    import rigspace.batch.jobs.solve  # noqa: F401

    print("chatter that is no answer")
    return os.getpid(), os.environ["OPENBLAS_NUM_THREADS"], {"bpy", "distributed"} & set(sys.modules)


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


def read_input(started, written):
    started.touch()
    wait_for(written)
    return os.read(0, 100)


def announce_and_hang():
    print("busy", file=sys.stderr, flush=True)
    hang()


def where_from():
    import rigspace.geometry

    return rigspace.geometry.__file__, sys.path


def repeat(source, output, times):
    return output.write_text(source.read_text() * times)
