"""A batch to GLB, with a file for each pair or for each character."""

from pathlib import Path

import pytest

from rigspace.batch.progress import Progress
from rigspace.batch.workers.pool import BLENDER_JOBS, WorkerPool
from rigspace.cli.main import run
from rigspace.formats import load_clip

from support.batches.library import batch
from support.files.bvh_sample import bvh_text
from support.files.gltf_sample import Sample, unpacked
from support.measures import distance


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    """In a folder with two clips of one name, and a character. Holds the jobs that have run."""
    monkeypatch.chdir(tmp_path)
    for folder in ("clips/a", "clips/b", "cast"):
        Path(folder).mkdir(parents=True)
    for folder in "ab":
        Path(f"clips/{folder}/walk.bvh").write_text(bvh_text())
    Sample().save(Path("cast/hero.gltf"))
    seen, run_job = [], WorkerPool.run
    monkeypatch.setattr(WorkerPool, "run", lambda self, job, timeout: seen.append(job) or run_job(self, job, timeout))
    return seen


def test_the_solver_writes_a_glb_as_the_command_does_and_nothing_loads_blender(jobs):
    assert batch("--fps", 24, kind="glb", sources="clips/a") == 0
    assert [job.function for job in jobs] == ["read_target", "read_source", "solve_pair"]
    assert BLENDER_JOBS not in {job.module for job in jobs}
    assert run(["retarget", "clips/a/walk.bvh", "cast/hero.gltf", "-o", "one.glb", "--no-body", "--fps", "24"]) == 0
    made, alone = load_clip("out/motions/hero/walk.glb").motion, load_clip("one.glb").motion
    assert made.fps == 24 and distance(made.positions, alone.positions).max() < 1e-6


def test_one_file_has_all_clips_and_is_made_again_only_when_they_change(jobs, capsys, monkeypatch):
    def names():
        return [each["name"] for each in unpacked(Path("out/motions/hero.glb"))[0]["animations"]]

    shown = {}
    monkeypatch.setattr(Progress, "show", lambda self, note="": shown.update({note: self.line()}))
    assert batch("--one-file", kind="glb") == 0 and names() == ["a_walk", "b_walk"]
    assert "2/2 pairs" in shown["writing the characters"]
    jobs.clear()
    assert batch("--one-file", kind="glb") == 0 and not jobs and "0 made, 2 up to date" in capsys.readouterr().out
    Path("clips/b/walk.bvh").write_text("no clip")
    assert batch("--one-file", kind="glb") == 1 and names() == ["walk"]
    assert "1 made, 0 up to date, 1 failed" in capsys.readouterr().out
    assert Path("out/index.json").read_text().count('"motions/hero.glb"') == 2


@pytest.mark.parametrize(("kind", "flag"), [("bvh", "--one-file"), ("npz", "--one-file"), ("npz", "--reduce-keys")])
def test_a_format_that_cannot_hold_what_is_asked_for_is_refused_at_once(jobs, kind, flag):
    assert batch(flag, kind=kind) == 1 and not jobs and not Path("out").exists()


def test_a_dataset_takes_the_encoding_of_its_sources(jobs):
    Path("clips/a/walk.bvh").write_text(bvh_text(), encoding="utf-16")
    assert batch("--encoding", "utf-16", kind="npz", sources="clips/a") == 0
    assert Path("out/motions/hero/walk.npz").is_file()
