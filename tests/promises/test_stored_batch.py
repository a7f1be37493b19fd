"""A batch goes on in a folder that release 0.1.0 wrote, and today's datasets have all that its datasets had.

Two commands made the folder. Of the second's clips one is broken, and `walk.glb` got an ending, as `walk` was taken.
"""

import csv
import json
from importlib import metadata

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

ONTO_ITSELF = "batch --sources clips/walk.bvh --targets clips/walk.bvh --format npz --jobs 1"
ONTO_HERO = "batch --targets cast --format npz --root object --hip-height -2 --jobs 1"
ONE_FAILED = 1  # the exit status
SHARED_FILES = ("character", "source_motion", "source_character")


@pytest.fixture(scope="module")
def datasets(copy_stored, run_rigspace):
    """The stored folder, and one that the same commands make today."""
    folder = copy_stored() / "batch"
    run_rigspace(f"{ONTO_ITSELF} -o today", folder)
    run_rigspace(f"{ONTO_HERO} --sources clips -o today", folder, status=ONE_FAILED)
    return folder / "dataset", folder / "today"


def read_index(dataset):
    return json.loads((dataset / "index.json").read_text(encoding="utf-8"))


def done_pairs(dataset):
    return {pair["file"]: pair for pair in read_index(dataset)["pairs"] if pair["status"] == "done"}


def read_table(dataset):
    with (dataset / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_times(dataset):
    return {path: path.stat().st_mtime_ns for path in dataset.rglob("*.npz")}


def assert_has_keys_and_types(today, before, where="index"):
    assert type(today) is type(before), where
    if isinstance(before, dict):
        assert today.keys() >= before.keys(), where
        for key, value in before.items():
            assert_has_keys_and_types(today[key], value, f"{where}/{key}")


def layout_of(arrays):
    """The type and the shape of each. Text may be of any length."""
    return {name: ("text" if each.dtype.kind == "U" else each.dtype, each.shape) for name, each in arrays.items()}


def test_running_again_makes_nothing_anew(run_rigspace, stored):
    dataset = stored / "batch/dataset"
    pairs, times = done_pairs(dataset), write_times(dataset)

    run_rigspace(f"{ONTO_HERO} --sources clips -o dataset", dataset.parent, status=ONE_FAILED)

    assert done_pairs(dataset).keys() == pairs.keys()
    assert not (dataset / "set_aside").exists()
    if metadata.version("rigspace") == "0.1.0":  # another version makes every pair again
        assert write_times(dataset) == times
        for file, pair in done_pairs(dataset).items():
            assert pair.items() >= pairs[file].items()


def test_remade_pairs_keep_their_names_and_the_others_stay_in_the_index(run_rigspace, stored):
    dataset = stored / "batch/dataset"
    pairs, times = done_pairs(dataset), write_times(dataset)

    run_rigspace(f"{ONTO_HERO} --sources clips/walk.glb -o dataset --force", dataset.parent)

    assert done_pairs(dataset).keys() == pairs.keys()
    assert not (dataset / "set_aside").exists()
    for file, pair in done_pairs(dataset).items():
        remade = (dataset / file).stat().st_mtime_ns != times[dataset / file]
        assert remade == (pair["source"] == "clips/walk.glb")
        assert remade or pair.items() >= pairs[file].items()
        assert all((dataset / pair[key]).is_file() for key in SHARED_FILES)


def test_index_keeps_every_key_and_type(datasets):
    before, today = map(read_index, datasets)

    assert (today["format"], today["version"]) == (before["format"], before["version"])
    for pair, stored_pair in zip(today["pairs"], before["pairs"], strict=True):
        assert_has_keys_and_types(pair, stored_pair)
        for key in ("file", "status", "source", "target", "source_sha256", "target_sha256", "target_map_sha256"):
            assert pair[key] == stored_pair[key]


def test_table_keeps_every_column(datasets):
    before, today = map(read_table, datasets)

    for row, stored_row in zip(today, before, strict=True):
        assert row.keys() >= stored_row.keys()
        assert all(row[column] for column, cell in stored_row.items() if cell and column != "warnings")
        for column in ("file", "status", "frames", "fps", "index_version"):
            assert row[column] == stored_row[column]


@pytest.mark.parametrize("kind", ["file", *SHARED_FILES])
def test_arrays_keep_their_names_types_and_shapes(datasets, kind):
    before, today = datasets
    pairs = done_pairs(today)

    for file, stored_pair in done_pairs(before).items():
        with np.load(today / pairs[file][kind]) as arrays, np.load(before / stored_pair[kind]) as stored_arrays:
            layout, stored_layout = layout_of(arrays), layout_of(stored_arrays)
            assert {name: layout.get(name) for name in stored_layout} == stored_layout
            for name in {"format", "version", "parts"} & stored_layout.keys():
                assert np.array_equal(arrays[name], stored_arrays[name])


@pytest.mark.parametrize("which", [0, 1], ids=["stored", "today's"])
def test_dataset_recipes_run(datasets, which):
    def rotation(wxyz):
        return Rotation.from_quat(wxyz.reshape(-1, 4), scalar_first=True)

    out = datasets[which]
    pair = done_pairs(out)["motions/hero/walk.npz"]
    motion, source, body = (dict(np.load(out / pair[key])) for key in ("file", "source_motion", "character"))

    world, parents = motion["rotations"], motion["parents"]
    of_parents = np.where((parents >= 0)[:, None], world[:, parents], [1, 0, 0, 0])
    local = (rotation(of_parents).inv() * rotation(world)).as_quat(scalar_first=True).reshape(world.shape)

    frame, bones = 0, body["skin_bones"]
    turns = (rotation(world[frame]) * rotation(body["rest_rotations"]).inv()).as_matrix()
    arms = body["vertices"][:, None] - body["rest_positions"][bones]
    carried = np.einsum("vkij,vkj->vki", turns[bones], arms) + motion["positions"][frame][bones]
    posed = (body["skin_weights"][..., None] * carried).sum(1)

    hips = rotation(motion["rig_rotation"]).apply(motion["rig_scale"] * motion["controls/hips/position"])
    hips += motion["rig_position"]

    hip_joints = motion["positions"][:, np.isin(body["roles"], ["thigh.L", "thigh.R"])].mean(axis=1)
    assert len(local) == len(source["rotations"]) == pair["frames"]
    assert abs(posed[:, 2].min()) < 0.03  # metres: it stands on the floor
    assert np.abs(hips[:, 2] - hip_joints[:, 2]).max() < 0.01
