"""Jobs for a worker process that go wrong, or tell what it is like."""

import os
import sys
import threading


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
