"""What travels to a Dask cluster. A whole batch on a real one is in test_batch.py."""

import os
import pickle
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path

import pytest

from rigspace.batch.workers.pool import Job

distributed = pytest.importorskip("distributed", reason="needs the dask extra")


class OtherSystem:
    """A client whose workers, like those of another operating system, cannot unpickle this one's paths."""

    def __init__(self, *address, **settings):
        pass

    def submit(self, function, *arguments, **settings):
        arguments = [[part.result() for part in each] if are_futures(each) else each for each in arguments]
        assert b"pathlib" not in pickle.dumps((function, arguments))
        future = Future()
        future.set_result(function(*arguments))
        assert b"pathlib" not in pickle.dumps(future.result())
        return future

    def run_on_scheduler(self, function):
        return function()

    def run(self, function, **settings):
        return {"worker": function()}

    def nthreads(self):
        return {"worker": 1}

    def close(self):
        pass

    status = "running"


def are_futures(argument):
    return isinstance(argument, list) and all(isinstance(each, Future) for each in argument)


def test_a_job_runs_on_another_operating_system(tmp_path, monkeypatch):
    from rigspace.batch.workers.cluster import Cluster

    monkeypatch.setattr(distributed, "Client", OtherSystem)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    (tmp_path / "input").write_text("clip")
    job = Job("support.faulty_jobs", "repeat", (tmp_path / "input",), tmp_path / "output", {"times": 2})

    with closing(Cluster("nowhere", 600, verbose=True)) as cluster:
        assert cluster.submit(job).result() == 8

    assert job.output.read_text() == "clipclip"
