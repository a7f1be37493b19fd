import json

import numpy as np
import pytest

from rigspace.batch.inputs import find_inputs
from rigspace.character import RetargetError
from rigspace.demo.builds import AVERAGE
from rigspace.demo.clips import walk
from rigspace.formats import load_clip
from rigspace.formats.options import ReadOptions
from rigspace.formats.video.keypoint_files import read_keypoint_file
from rigspace.formats.video.listing import overlay_name
from rigspace.video.choosing import one_person
from rigspace.video.keypoints import KEYPOINTS, MAIN_JOINTS

from support.filmed import camera_on, keypoints_of, limb_error, travel_of, true_points

FPS = 15
WALK = true_points(walk(AVERAGE, FPS, cycles=2))[:24]
PIXELS = keypoints_of(WALK, camera_on(WALK)).pixels
COCO = ["nose"] + [
    f"{part}.{side}" for part in ["eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"] for side in "LR"
]
BODY_25 = [
    "nose",
    "neck",
    "shoulder.R",
    "elbow.R",
    "wrist.R",
    "shoulder.L",
    "elbow.L",
    "wrist.L",
    "pelvis",
    "hip.R",
    "knee.R",
    "ankle.R",
    "hip.L",
    "knee.L",
    "ankle.L",
    "eye.R",
    "eye.L",
    "ear.R",
    "ear.L",
    "toe.L",
    "small",
    "heel.L",
    "toe.R",
    "small",
    "heel.R",
]


def flat(pose, names):
    return [
        value for name in names for value in ([*pose[KEYPOINTS.index(name)], 0.9] if name in KEYPOINTS else [0] * 3)
    ]


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def openpose_folder(folder):
    people = [{"version": 1.3, "people": [{"pose_keypoints_2d": flat(pose, BODY_25)}]} for pose in PIXELS]
    return [save(folder / f"walk_{i:012}_keypoints.json", each) for i, each in enumerate(people)]


RESULTS = [{"image_id": i, "category_id": 1, "keypoints": flat(pose, COCO)} for i, pose in enumerate(PIXELS)]
DOCUMENTS = {
    "coco results": RESULTS,
    "coco annotations": {"images": [{"id": i, "width": 640, "height": 480} for i in range(24)], "annotations": RESULTS},
    "alphapose": [each | {"image_id": f"{each['image_id']}.jpg"} for each in reversed(RESULTS)],
    "mmpose": [
        {"frame_id": i, "instances": [{"keypoints": points[:, :2].tolist(), "keypoint_scores": points[:, 2].tolist()}]}
        for i, points in enumerate(np.reshape([each["keypoints"] for each in RESULTS], (24, 17, 3)))
    ],
    "openpose": [{"people": [{"pose_keypoints_2d": flat(pose, BODY_25)}]} for pose in PIXELS],
}
COCO_18 = [name for name in BODY_25[:19] if name != "pelvis"]
for form, people, points in (("open", "people", "pose_keypoints_2d"), ("cmu", "bodies", "joints")):
    DOCUMENTS[f"alphapose {form}"] = {
        f"{i}.jpg": {"version": "AlphaPose v0.3", people: [{points: flat(pose, COCO_18)}]}
        for i, pose in enumerate(PIXELS)
    }
DOCUMENTS["mmpose demo"] = {"meta_info": {"keypoint_id2name": {"0": "nose"}}, "instance_info": DOCUMENTS["mmpose"]}


@pytest.mark.parametrize("layout", DOCUMENTS)
def test_each_layout_gives_the_same_joints(tmp_path, layout):
    people = read_keypoint_file(save(tmp_path / "walk.json", DOCUMENTS[layout])).people
    assert np.allclose(np.concatenate(list(people.values()))[:, MAIN_JOINTS, :2], PIXELS[:, MAIN_JOINTS])


def test_whole_clips_with_numbers_in_their_names_are_not_taken_for_frames(tmp_path):
    takes = [save(tmp_path / f"take{i}_keypoints.json", RESULTS) for i in (1, 2)]
    assert [each.path for each in find_inputs([str(tmp_path)], None, tmp_path / "out")] == takes
    assert len(read_keypoint_file(takes[1]).people) == len(PIXELS)


def test_alphaposes_file_for_each_frame_is_one_clip(tmp_path):
    frames = [save(tmp_path / name.replace("jpg", "json"), each) for name, each in DOCUMENTS["alphapose cmu"].items()]
    assert [each.path for each in find_inputs([str(tmp_path)], None, tmp_path / "out")] == frames[:1]
    assert list(read_keypoint_file(frames[11]).people) == list(range(len(PIXELS)))


@pytest.mark.parametrize("layout", ["coco", "openpose"])
def test_flat_keypoints_give_a_walk(tmp_path, layout):
    path = save(tmp_path / "walk.json", RESULTS) if layout == "coco" else openpose_folder(tmp_path)[5]
    clip = load_clip(path, options=ReadOptions(fps=FPS))
    assert (clip.name, len(clip.motion), clip.warnings) == ("walk", 24, ())
    assert limb_error(clip, WALK) < 12 and travel_of(clip) == pytest.approx(np.ptp(WALK[:, 0, 1]), rel=0.2)


def test_a_folder_lists_each_sequence_once_and_no_map_overlay_or_preview(tmp_path):
    first, results = openpose_folder(tmp_path)[0], save(tmp_path / "z.json", RESULTS)
    save(tmp_path / "hero.bones.json", {"bones": {"hips": "Hips"}})
    for name in ("clips-dance.fit.mp4", "zz.bvh", "zz.mp4", "zzz.mov"):
        (tmp_path / name).touch()
    found = find_inputs([str(tmp_path)], None, tmp_path / "out")
    assert [each.path.name for each in found] == [first.name, results.name, "zz.bvh", "zzz.mov"]


def test_people_who_cross_are_kept_apart():
    walker = np.dstack([PIXELS, np.ones(PIXELS.shape[:2])])
    other = walker[::-1] * (0.8, 0.8, 1) + (64, 48, 0)
    frames = [np.random.default_rng(i).permutation([*pair]) for i, pair in enumerate(zip(walker, other, strict=True))]

    largest, count, followed = one_person("two.json", np.arange(24) / FPS, frames, None)
    picked, *_ = one_person("two.json", np.arange(24) / FPS, frames, 2 - followed)

    assert count == 2 and np.array_equal(largest.pixels, PIXELS) and np.array_equal(picked.pixels, other[..., :2])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{"keypoints": [1, 2', "not whole JSON"),
        ('{"bones": {}}', "not laid out as keypoints"),
        ("7", "not laid out as keypoints"),
        ('{"people": []}', "No person"),
        (json.dumps([{"keypoints": [5] * 63}]), "21 keypoints"),
        (json.dumps([{"keypoints": [0.5] * 51}]), "save them in pixels"),
        (json.dumps([{"keypoints": [50] * 51}]), "too little of a person"),
        (json.dumps([RESULTS[0], RESULTS[1] | {"image_id": 10**9}]), "over 10 minutes"),
    ],
    ids=range(8),
)
def test_what_is_wrong_is_named(tmp_path, text, said):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(RetargetError, match=said):
        load_clip(tmp_path / "bad.json")


def test_videos_of_one_name_have_overlays_of_their_own(tmp_path):
    videos = ("monday/phone/a.mp4", "monday/phone/a.mov", "tuesday/phone/a.mp4")
    assert len({overlay_name(tmp_path / video) for video in videos}) == 3
