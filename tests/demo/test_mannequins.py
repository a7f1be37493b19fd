"""The generated characters and clips are the ground truth of the other tests, so they are held to their word."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rigspace.character.model import main_bones
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE, SHORT_WIDE, TALL_THIN
from rigspace.demo.conventions import BLENDER, MIXAMO, UNREAL
from rigspace.demo.mannequins import bone_names, mannequin
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, Y, angle_between, cross, dot, length

EXACT = 1e-6  # metres
PRESETS = [AVERAGE, SHORT_WIDE, TALL_THIN]
VARIANTS = [
    replace(AVERAGE, name="Short legs", leg_length=0.5),
    replace(AVERAGE, name="Long legs", leg_length=1.26, arm_length=0.7),
    replace(AVERAGE, name="Big feet", foot_size=0.36, girth=1.3, head_size=0.35),
]

built = cache(mannequin)
each_preset = pytest.mark.parametrize("build", PRESETS, ids=lambda build: build.name)
each_build = pytest.mark.parametrize("build", PRESETS + VARIANTS, ids=lambda build: build.name)
each_clip = pytest.mark.parametrize("clip", [getattr(clips, name) for name in clips.__all__])


def skin_of(build, motion, *roles):
    """(F, V, 3) skin that mainly follows these roles' bones; all of it if none is given."""
    character = built(build)
    skeleton, skin = character.skeleton, character.skin
    chosen = np.isin(main_bones(skin), [skeleton.index(bone_names(build)[role]) for role in roles]) | (not roles)
    turns = quat.to_matrix(quat.multiply(motion.rotations, quat.inverse(skeleton.rotations)))
    shifts = motion.positions - np.einsum("fjab,jb->fja", turns, skeleton.positions)
    bones, weights, vertices = skin.bones[chosen], skin.weights[chosen], skin.vertices[chosen]
    moved = np.einsum("fvkab,vb->fvka", turns[:, bones], vertices) + shifts[:, bones]
    return np.einsum("vk,fvka->fva", weights, moved)


def joints(build, motion, *roles):
    skeleton = built(build).skeleton
    return [motion.positions[:, skeleton.index(bone_names(build)[role])] for role in roles]


@each_build
def test_mannequin_stands_on_the_floor_facing_minus_y(build):
    character = built(build)
    skeleton = character.skeleton
    at = {role: skeleton.positions[skeleton.index(name)] for role, name in bone_names(build).items()}

    assert character.skin.vertices[:, 2].min() == 0
    assert at["toe.L"][1] < at["foot.L"][1]
    assert at["hand.L"][0] > 0 > at["hand.R"][0]
    assert (skeleton.parents < np.arange(len(skeleton))).all()
    assert len(set(skeleton.names)) == len(skeleton)


@each_preset
def test_skin_is_closed_faces_outwards_and_is_fully_weighted(build):
    skin = built(build).skin
    starts, ends = skin.triangles.ravel(), np.roll(skin.triangles, 1, axis=1).ravel()
    edges = coo_array((np.ones(len(starts)), (starts, ends))).tocsr()
    _, parts = connected_components(edges)
    a, b, c = skin.vertices[skin.triangles.T]

    assert edges.max() == 1
    assert (edges != edges.T).nnz == 0
    assert (np.bincount(parts[skin.triangles[:, 0]], dot(a, cross(b, c))) > 0).all()
    assert np.allclose(skin.weights.sum(1), 1)
    assert skin.weights.min() >= 0


@pytest.mark.parametrize("convention", [MIXAMO, UNREAL, BLENDER])
def test_convention_and_rest_pose_leave_the_motion_alone(convention):
    other = replace(AVERAGE, convention=convention)
    roles = [role for role in bone_names(AVERAGE) if role != "chest"]
    skeleton = mannequin(AVERAGE, convention, arms_down=0.5).skeleton
    shoulder, wrist = (skeleton.index(bone_names(other)[role]) for role in ("upper_arm.L", "hand.L"))

    assert angle_between(skeleton.positions[wrist] - skeleton.positions[shoulder], X) == pytest.approx(0.5)
    assert np.allclose(joints(other, clips.clap(other), *roles), joints(AVERAGE, clips.clap(AVERAGE), *roles))


@each_preset
@each_clip
def test_only_the_hips_translate(build, clip):
    skeleton, motion = built(build).skeleton, clip(build)
    children = np.arange(skeleton.index(bone_names(build)["hips"]) + 1, len(skeleton))
    parents = skeleton.parents[children]

    rest = quat.unrotate(skeleton.rotations[parents], skeleton.positions[children] - skeleton.positions[parents])
    posed = quat.unrotate(motion.rotations[:, parents], motion.positions[:, children] - motion.positions[:, parents])
    assert length(posed - rest).max() < EXACT


@each_clip
def test_every_frame_rate_samples_the_same_motion(clip):
    assert length(clip(AVERAGE, fps=24).positions[::2] - clip(AVERAGE, fps=60).positions[::5]).max() < EXACT


@each_build
@each_clip
def test_no_skin_sinks_and_no_limb_locks_straight(build, clip):
    motion = clip(build, fps=12)

    assert skin_of(build, motion)[..., 2].min() > -EXACT
    for roles in (("thigh.L", "shin.L", "foot.L"), ("upper_arm.R", "forearm.R", "hand.R")):
        root, middle, end = joints(build, motion, *roles)
        assert np.degrees(angle_between(middle - root, end - middle)).min() > 5


@each_preset
@pytest.mark.parametrize("clip", [clips.walk, clips.squat, clips.kneel, clips.push_up, clips.jump])
def test_skin_on_the_floor_does_not_slide(build, clip):
    skin = skin_of(build, clip(build), "foot.L", "toe.L", "foot.R", "toe.R", "hand.L", "hand.R")
    down = skin[..., 2] < EXACT

    assert length(np.diff(skin, axis=0))[down[1:] & down[:-1]].max() < 0.0001


@each_build
def test_a_step_rolls_from_the_heel_to_the_toes(build):
    motion = clips.walk(build, cycles=1)
    foot, toes = skin_of(build, motion, "foot.L"), skin_of(build, motion, "toe.L")
    flat = 7
    heel = (foot[flat, :, 2] < EXACT) & (foot[flat, :, 1] > foot[flat, :, 1].max() - EXACT)

    assert toes[0, :, 2].min() > 0.03
    assert length(foot[:flat, heel] - foot[flat, heel]).max() < EXACT
    assert foot[17, heel, 2].min() > 0.08
    assert toes[flat:18, :, 2].min(1).max() < EXACT
    assert toes[20:28, :, 2].min() > 0.005


@each_preset
@pytest.mark.parametrize("on_the_spot", [False, True])
def test_the_walk_loops(build, on_the_spot):
    motion = clips.walk(build, on_the_spot=on_the_spot)
    travel = joints(build, motion, "hips")[0][[0, -1]]
    travel = travel[1] - travel[0]

    assert length(motion.positions[-1, 1:] - motion.positions[0, 1:] - travel).max() < EXACT
    assert quat.angle(quat.relative(motion.rotations[0], motion.rotations[-1])).max() < 1e-6
    assert length(travel) < EXACT if on_the_spot else dot(travel, -Y) > 2


@each_build
def test_contacts_are_where_each_clip_says(build):
    knees = skin_of(build, clips.kneel(build, fps=1), "shin.L", "thigh.L")[2:]
    palms = skin_of(build, clips.push_up(build, fps=4), "hand.R")
    clapping = skin_of(build, clips.clap(build, fps=2), "hand.L")[1::2]
    leaping = skin_of(build, clips.jump(build, fps=1))[1]

    assert knees[..., 2].min(1).max() < EXACT
    assert palms[..., 2].min(1).max() < EXACT
    assert np.abs(clapping[..., 0].min(1)).max() < EXACT
    assert leaping[:, 2].min() > 0.05


@each_build
def test_hanging_hands_hold_while_the_body_swings(build):
    motion = clips.hang(build)
    left, right, hips = joints(build, motion, "hand.L", "hand.R", "hips")

    assert np.ptp([left, right], axis=1).max() < EXACT
    assert np.ptp(hips[:, 1]) > 0.2
    assert skin_of(build, motion, "toe.L")[..., 2].min() > 0.15


@each_preset
def test_hands_come_to_rest_on_the_hips(build):
    motion = clips.hands_on_hips(build, fps=1)
    hand, pelvis = skin_of(build, motion, "hand.L"), skin_of(build, motion, "hips")

    assert length(hand[2] - hand[3]).max() < EXACT
    assert length(hand[3][:, None] - pelvis[3]).min() < 0.01
