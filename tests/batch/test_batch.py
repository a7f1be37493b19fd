"""`rigspace batch` as a whole: what it makes, what it skips, and what a failure costs."""

import csv
import hashlib
import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, chdir
from dataclasses import asdict, replace
from pathlib import Path

import bpy
import numpy as np
import pytest

from rigspace.batch.plan import Plan
from rigspace.batch.workers.pool import WorkerPool
from rigspace.character import Motion
from rigspace.character.bone_maps.files import map_as_text
from rigspace.demo.builds import SHORT_WIDE
from rigspace.demo.mannequins import bone_names
from rigspace.demo.objects import add_character
from rigspace.formats import load_clip
from rigspace.retarget import Options, retarget
from rigspace.scene.files import opening
from rigspace.scene.read.armatures import read_skeleton
from rigspace.scene.read.characters import read_character
from rigspace.scene.versions import active_curves
from rigspace.scene.write.keys import write_action

from support.batches.library import FPS, ODD_KEY, ODD_NAME, TAKES, batch, contents, make_library, pairs_in, words
from support.files.gltf_sample import Sample
from support.measures import distance
from support.rigs.creatures import quadruped, trot

TESTS = Path(__file__).parents[1]
CLIPS = ("mocap_walk", "takes/Jump", f"takes/{ODD_KEY}")
MOTIONS = {f"motions/{target}/{clip}.npz" for target in ("wide", "thin") for clip in CLIPS}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The library, with a whole batch in `out`."""
    folder = make_library(tmp_path_factory.mktemp("library"))
    with chdir(folder):
        assert batch("--jobs", 2) == 0
    return folder


@pytest.fixture
def project(made, tmp_path, monkeypatch):
    """A copy of that to work in."""
    folder = shutil.copytree(made, tmp_path / "project", copy_function=shutil.copy)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def jobs(monkeypatch):
    """The jobs that have run: the name of the file that each read, or "solve_pair"."""
    seen, run = [], WorkerPool.run

    def watched(self, job, timeout):
        seen.append(job.inputs[0].name if job.function.startswith("read") else job.function)
        return run(self, job, timeout)

    monkeypatch.setattr(WorkerPool, "run", watched)
    return seen


def test_every_action_lands_on_every_character_as_a_single_retarget_gives_it(made):
    assert set(pairs_in(made / "out")) == MOTIONS == {path for path in contents(made / "out") if "motions" in path}
    clip = opening.open_clip(made / "clips/takes.blend", ODD_NAME)
    target = read_character(bpy.context, opening.open_character(made / "cast/thin.blend"))
    expected = retarget(clip.character, clip.motion, target, Options(body=False))

    pair = np.load(made / f"out/motions/thin/takes/{ODD_KEY}.npz", allow_pickle=False)
    assert (pair["format"], pair["version"], pair["fps"], pair["first_frame"]) == ("rigspace-motion", 1, FPS, 1)
    assert tuple(pair["names"]) == target.skeleton.names and pair["rotations"].dtype == np.float32
    assert distance(pair["positions"], expected.motion.positions).max() < 1e-5
    assert np.abs((pair["rotations"] * expected.motion.rotations).sum(-1)).min() > 1 - 1e-6
    foot = list(pair["parts"]).index("foot.L")
    assert pair["contacts"][:, foot] == pytest.approx(expected.contacts["foot.L"]) and pair["contacts"].max() > 0.9
    assert pair["anchors"].sum(1) == pytest.approx(1, abs=1e-5)
    assert pair["controls/hand.R/position"] == pytest.approx(
        expected.solution.solved.controls.positions["hand.R"], abs=1e-6
    )


def test_a_pair_leads_to_its_source_and_to_characters_that_are_stored_once(made):
    out = made / "out"
    pair = np.load(out / "motions/wide/takes/Jump.npz")
    source, actor, body = (np.load(out / str(pair[key])) for key in ("source_motion", "source_character", "character"))
    hips = list(actor["roles"]).index("hips")
    assert distance(source["root_positions"], TAKES["Jump"].positions[:, 0]).max() < 1e-4
    assert np.array_equal(source["root_positions"], source["positions"][:, hips]) and len(actor["vertices"])
    assert body["names"][list(body["roles"]).index("hand.L")] == bone_names(SHORT_WIDE)["hand.L"]
    counts = {name: len(list((out / name).rglob("*.npz"))) for name in ("characters", "source_characters", "sources")}
    assert counts == {"characters": 2, "source_characters": 2, "sources": 3}


def test_the_manual_defines_every_array_and_its_examples_stand_the_skin_on_the_floor(made):
    manual = (TESTS.parent / "docs/datasets.md").read_text(encoding="utf-8")
    stored = {name.split("/")[0] for path in (made / "out").rglob("*.npz") for name in np.load(path)}
    stored |= {name for pair in pairs_in(made / "out").values() for name in pair}
    assert not {name for name in stored if not re.search(f"`{name}[`/]", manual)}
    found = {}
    with chdir(made):
        exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), found)
    assert abs(found["posed"][:, 2].min()) < 0.005 and found["posed"][:, 2].max() > 1
    assert found["local"].shape == found["motion"]["rotations"].shape
    assert distance(found["hips"], found["motion"]["root_positions"]).max() < 0.15


def test_the_index_says_what_each_pair_was_made_from(made):
    pair = pairs_in(made / "out")["motions/wide/mocap_walk.npz"]
    hashed = {"source_sha256": pair["source"], "target_sha256": pair["target"], "sha256": f"out/{pair['file']}"}
    for key, path in hashed.items():
        assert pair[key] == hashlib.sha256((made / path).read_bytes()).hexdigest()
    assert pair["options"] == asdict(Options(body=False)) and pair["blender"] == bpy.app.version_string
    assert pair["flagged"] == (pair["score"] > 1) and pair["figures"]["slide"]["mean"] < 3
    with (made / "out/index.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    assert set(rows) == MOTIONS and float(rows[pair["file"]]["score"]) == pair["score"]
    assert rows[f"motions/wide/takes/{ODD_KEY}.npz"]["clip"] == "'" + ODD_NAME


def test_names_stay_text_in_the_report(made):
    page = (made / "out/report.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page and page.count("</script>") == 2 and "&lt;img src=x" in page
    rows = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    assert {row[1] for row in rows} == {"walk", *TAKES} and {row[-1] for row in rows} == MOTIONS
    assert page.count('src="data:image/svg+xml') == len(MOTIONS) and "://" not in page


def test_a_project_that_was_moved_has_nothing_left_to_do(made, project, jobs, capfd):
    (project / "cast").rename(project / "crew")
    assert batch(targets="crew") == 0
    assert not jobs and "0 made, 6 up to date" in capfd.readouterr().out
    assert contents(project / "out") == contents(made / "out")


def test_only_what_is_missing_or_changed_is_done_and_a_changed_result_is_kept(made, project, jobs):
    walk = project / "clips/mocap/walk.bvh"
    walk.write_text(walk.read_text().replace("Frame Time: 0.1", "Frame Time: 0.2"))
    (project / "out/motions/thin/takes/Jump.npz").unlink()
    (project / "out/motions/wide/takes/Jump.npz").write_text("polished by an animator")
    assert batch() == 0
    assert sorted(jobs) == ["solve_pair"] * 4 + ["takes.blend", "thin.blend", "walk.bvh", "wide.blend"]

    before, after = contents(made / "out"), contents(project / "out")
    assert after.pop("set_aside/1/motions/wide/takes/Jump.npz") == b"polished by an animator"
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    assert len(after) == len(before) and len(changed) == 4 and all("walk" in path for path in changed)
    assert np.load(project / "out/motions/wide/mocap_walk.npz")["fps"] == 5


def test_new_options_and_a_map_beside_a_character_take_effect(made, project):
    (project / "cast/wide.bones.json").write_text(
        json.dumps({"format": "rigspace-bone-map", "version": 1, "bones": {"toe.L": None}})
    )
    assert batch("--floor-height", 2, "--action", "jum", sources="clips/*.blend", targets="cast/wide.blend") == 0
    pairs = pairs_in(project / "out")
    assert set(pairs) == MOTIONS
    assert [path for path, pair in pairs.items() if pair["options"]["floor_height"]] == ["motions/wide/takes/Jump.npz"]
    before, after = (np.load(each / "out/motions/wide/takes/Jump.npz") for each in (made, project))
    assert after["root_positions"][:, 2] - before["root_positions"][:, 2] == pytest.approx(2, abs=0.03)
    assert "toe.L" not in np.load(project / "out" / str(after["character"]))["roles"]
    assert "toe.L" in np.load(project / "out" / str(before["character"]))["roles"]  # other pairs still need it


def test_bones_mode_takes_creatures_and_the_mappers_of_a_map(project):
    beast = quadruped()
    for name, character, motion in (("trot", beast, trot(beast)), ("foal", quadruped(size=0.5), None)):
        opening.empty_scene()
        armature = add_character(character)
        if motion:
            order = list(map(beast.skeleton.index, read_skeleton(armature).names))
            write_action(
                armature, Motion(motion.positions[:, order], motion.rotations[:, order], 30), np.arange(24), "Trot"
            )
        bpy.ops.wm.save_as_mainfile(filepath=str(project / f"{name}.blend"))
    shutil.copy("foal.blend", "stiff.blend")
    (project / "stiff.bones.json").write_text(map_as_text({}, [{"kind": "direct", "source": "hips", "target": "hips"}]))
    assert batch("--mode", "bones", sources="trot.blend", targets="[fs]*.blend") == 0
    foal, stiff = (np.load(f"out/motions/{name}/trot.npz") for name in ("foal", "stiff"))
    tail = list(foal["names"]).index("tail.2")
    assert np.ptp(foal["positions"][:, tail, 0]) > 0.05 and np.ptp(stiff["positions"][:, tail, 0]) < 1e-4
    assert "contacts" not in foal and pairs_in(project / "out")["motions/foal/trot.npz"]["mode"] == "bones"


def test_a_bad_file_a_bad_action_a_crash_and_a_hang_cost_only_their_own_pairs(made, project, monkeypatch, capfd):
    (project / "clips/junk.fbx").write_text("not what it says")
    (project / "cast/junk.glb").write_text("nor is this")
    actor = opening.open_character(project / "clips/takes.blend")
    active_curves(actor)[0].keyframe_points[0].co.y = np.nan
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "clips/takes.blend"))
    run, mishaps = WorkerPool.run, ["hang", "crash"]

    def unlucky(self, job, timeout):
        if job.function == "solve_pair" and mishaps:
            job = replace(job, module="support.faulty_jobs", function=mishaps.pop())
        return run(self, job, 0.1 if job.function == "hang" else timeout)

    monkeypatch.setattr(WorkerPool, "run", unlucky)
    monkeypatch.setenv("PYTHONPATH", str(TESTS), prepend=";" if sys.platform == "win32" else ":")
    capfd.readouterr()
    assert batch(output="new") == 1
    printed, pairs = capfd.readouterr(), pairs_in(project / "new")
    errors = {path: pair["error"] for path, pair in pairs.items() if pair["status"] == "failed"}
    assert set(pairs) - set(errors) == {f"motions/{target}/mocap_walk.npz" for target in ("wide", "thin")}
    assert "2 made, 0 up to date, 10 failed" in printed.out and len(list(project.glob("new/motions/**/*.npz"))) == 2
    assert "crashed (exit status 9, after: last words)" in errors["motions/thin/takes/Jump.npz"]
    assert "no answer in 0.1 s" in errors["motions/wide/takes/Jump.npz"]
    assert "junk.fbx" in errors["motions/wide/junk.npz"] and "junk.glb" in errors["motions/junk/mocap_walk.npz"]
    assert "no number" in errors[f"motions/wide/takes/{ODD_KEY}.npz"]
    source, target = Path("clips/takes.blend"), Path("cast/thin.blend")
    assert f"Failed: 'Jump' of {source} on {target}: Its worker crashed" in printed.err
    assert "last words" in (project / "new/report.html").read_text(encoding="utf-8")


def test_after_a_kill_the_same_command_finishes_the_work(made, project, jobs):
    shutil.rmtree(project / "out")
    command = [sys.executable, "-c", "from rigspace.cli.main import main; main()", *words()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(list(project.glob("out/motions/**/*.npz"))) < 2 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    whole, left = contents(made / "out"), {k: v for k, v in contents(project / "out").items() if k[0] != "."}
    assert left.items() <= whole.items()
    assert batch() == 0
    assert contents(project / "out") == whole and 0 < jobs.count("solve_pair") < len(MOTIONS)
    assert [path.name for path in (project / "out/.rigspace").iterdir()] == ["state.sqlite"]


def test_a_cluster_that_loses_a_worker_gives_the_same_files(made, project, jobs, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    with ExitStack() as stack:

        def start(program, *more):
            here = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *here, "--scheduler-file", "dask.json"]
            process = stack.enter_context(subprocess.Popen([*command, *more], cwd=project / "elsewhere"))
            stack.callback(process.kill)
            return process

        (project / "elsewhere").mkdir()
        monkeypatch.setenv("TMPDIR", str(project / "elsewhere"))
        start("scheduler", "--port", "0")
        workers = {name: start("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "ab"}
        client = stack.enter_context(distributed.Client(scheduler_file="elsewhere/dask.json", timeout=120))
        client.wait_for_workers(2, timeout=120)
        note_done, killed = Plan.note_done, []

        def kill_a_busy_worker(*arguments):
            if not killed and (busy := [address for address, tasks in client.processing().items() if tasks]):
                killed.append(client.scheduler_info()["workers"][busy[0]]["name"])
                workers[killed[0]].kill()
            note_done(*arguments)

        monkeypatch.setattr(Plan, "note_done", kill_a_busy_worker)
        assert batch("--scheduler", client.scheduler.address, output="far") == 0
        assert killed and len(client.nthreads()) == 1 and "solve_pair" not in jobs
        Sample().save(project / "hero.gltf")
        where = {"sources": "clips/mocap", "targets": "hero.gltf", "output": "glb", "kind": "glb"}
        assert batch("--scheduler", client.scheduler.address, **where) == 0 and "write_solved" not in jobs
    assert load_clip(project / "glb/motions/hero/walk.glb").name == "walk"
    assert contents(project / "far") == contents(made / "out")
    assert pairs_in(project / "far") == pairs_in(made / "out")
