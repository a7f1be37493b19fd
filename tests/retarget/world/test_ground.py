"""A clip from a flat floor on a ground, and one from a ground on a flat floor."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character import RetargetError
from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.demo.world import blocks, crawl, sized, stairs
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import Z
from rigspace.retarget import Options, Pin, WorldMesh, retarget
from rigspace.retarget.world.ground import levels
from rigspace.retarget.world.ground.terrain import Terrain

from support.measures import bone, part, placed, skinned
from support.worlds import densely, depth_in, feet_of, heights_over, off_blocks, profile

BUILD = sized("Smaller", 0.95)
SOURCE, TARGET, WALK = mannequin(AVERAGE), mannequin(BUILD), clips.walk(AVERAGE, cycles=2)
SPARSE_WALK = clips.walk(AVERAGE, 10, cycles=2)
FLAT_FOOTED = [(0, 7), (1, 22), (0, 37), (1, 52)]  # the foot, and the frame
QUICK = Options(body=False)
FLOOR = (-3, 3), (-9, 3), (-0.1, 0)
RAMP = profile([(-2, -0.5), (8, 2)])
GROUNDS = {
    "ramp": RAMP,
    "up": stairs(0.3, 0.16),
    "down": stairs(0.3, -0.16),
    "open risers under a bridge": blocks(
        "Set",
        [FLOOR, ((-3, 3), (-0.4, 0.5), (2.1, 2.2))]
        + [((-1, 1), (-0.9 - 0.36 * i, -0.6 - 0.36 * i), (0.1 + 0.14 * i, 0.14 + 0.14 * i)) for i in range(9)],
    ),
}


def walked(ground, options=QUICK, motion=WALK, **more):
    return retarget(SOURCE, motion, TARGET, options, ground=ground, **more)


def hips_of(result):
    return result.motion.positions[:, result.solution.pair.target.rig.roles.hips]


@pytest.mark.parametrize("name", GROUNDS)
def test_feet_stand_whole_on_the_ground_and_clear_it_as_they_swing(name):
    result = walked(GROUNDS[name])
    feet = feet_of(TARGET, BUILD, result.motion)
    heights = heights_over(GROUNDS[name], feet)
    assert (-heights.min() if name == "ramp" else depth_in(GROUNDS[name], feet)) < 0.012  # metres
    soles = feet_of(TARGET, BUILD, clips.squat(BUILD)[:1])[:, 0, :, 2] < 0.002
    for side, frame in FLAT_FOOTED:
        own = heights[side, frame + 2, soles[side]]
        assert own.min() < 0.004 and own.max() < 0.1  # a heel may be up, but none is over a lower tread
        moves = np.linalg.norm(feet[side, frame + 1] - feet[side, frame], axis=-1)
        assert moves.min() < 0.001
    hips = hips_of(result)[:, 2]
    assert abs(hips[-1] - hips[0]) > 3 * 0.14  # three steps, of one tread each
    assert np.abs(np.diff(hips, 2)).max() * 30**2 < 9.81
    assert not result.warnings
    assert not any(result.report()[name].flagged for name in ("slide", "floor_depth", "unreached", "off_mark", "jolt"))


@pytest.mark.parametrize("rise", [0.17, -0.17])
def test_a_walk_takes_one_tread_a_step(rise):
    feet = feet_of(TARGET, BUILD, walked(stairs(0.29, rise, start=0.3)).motion)
    treads = [round(feet[side, frame + 2, :, 2].min() / rise) for side, frame in FLAT_FOOTED]
    assert np.diff(treads[1:]).tolist() == [1, 1]


def test_a_foot_tilts_with_a_ramp_wherever_the_target_stands():
    turn, shift = quat.about(Z, 2.0), (300, -100, 50)
    target, _ = placed(TARGET, turn=turn, scale=100, shift=shift)
    ground = replace(RAMP, vertices=quat.rotate(turn, RAMP.vertices) * 100 + shift)
    motion = retarget(SOURCE, WALK[:12], target, QUICK, ground=ground).motion
    sole = part(TARGET, BUILD, clips.squat(BUILD)[:1], "foot.L")[0, :, 2] < 0.002
    assert np.abs(heights_over(ground, part(target, BUILD, motion, "foot.L")[6, sole], 30)).max() < 1  # centimetres


def test_a_climb_is_brought_onto_a_level_floor():
    climb = retarget(SOURCE, WALK[:55], SOURCE, QUICK, ground=RAMP).motion
    feet = feet_of(TARGET, BUILD, walked(None, replace(QUICK, flatten=True), climb).motion)[..., 2]
    sole = feet_of(TARGET, BUILD, clips.squat(BUILD)[:1])[0, 0, :, 2] < 0.002
    assert feet.min() > -0.005 and feet.min((0, 2)).max() < 0.01
    assert feet[0, 36, sole].max() < 0.02


def test_a_walk_on_the_spot_follows_a_slope_and_still_loops():
    motion = walked(RAMP, motion=clips.walk(AVERAGE, 15, cycles=1, on_the_spot=True)).motion
    assert np.abs(heights_over(RAMP, feet_of(TARGET, BUILD, motion)).min((0, 2))).max() < 0.01
    assert np.abs(motion.positions[-1] - motion.positions[0]).max() < 0.005


def test_a_push_up_lies_along_a_slope():
    motion = walked(RAMP, motion=clips.push_up(AVERAGE, 10)[:12]).motion
    for role in ("hand.L", "foot.R"):
        assert np.abs(heights_over(RAMP, part(TARGET, BUILD, motion, role)).min(1)).max() < 0.01


def test_the_root_rides_on_the_ground_and_a_pin_leaves_the_feet_on_it():
    result = walked(
        GROUNDS["down"], replace(QUICK, root="object"), WALK[:40], pins=[Pin("hand.R", (-0.4, -1, 0.8), 25)]
    )
    world = np.einsum("fij,fnj->fni", result.travel[:, :3, :3], part(TARGET, BUILD, result.motion, "foot.R"))
    assert result.travel[-1, 2, 3] < -0.4
    assert abs(heights_over(GROUNDS["down"], world[23] + result.travel[23, :3, 3]).min()) < 0.01


def test_a_ground_that_ends_under_the_path_is_refused():
    with pytest.raises(RetargetError, match=r"'Short' has no ground under the step at 1\.\d s.*Y -1 to 1"):
        walked(profile([(-1, 0), (1, 0)], "Short"))


@pytest.mark.parametrize(
    "block",
    [((-1, 1), (-2, -0.3), (0, 0.7)), ((-1, 1), (-0.41, -0.4), (0, 3)), ((-1, 1), (-2, -0.3), (1, 1.1))],
    ids=["a block", "a wall", "a shelf"],
)
def test_what_cannot_be_got_past_is_refused(block):
    with pytest.raises(RetargetError, match="neither step over nor duck under"):
        walked(blocks("Set", [FLOOR, block]), motion=SPARSE_WALK[:8])


def test_a_step_that_is_too_high_for_the_legs_is_refused():
    with pytest.raises(RetargetError, match=r"'Stairs' has a step of 0\.6 at .* too high for 'Smaller'"):
        walked(stairs(0.9, -0.6, start=0.4), motion=SPARSE_WALK[:12])


def test_the_head_ducks_under_a_beam_and_an_arm_keeps_out_of_a_wall():
    beam, wall = ((-1, 1), (-1.1, -0.7), (1.45, 1.6)), ((0.2, 1), (-3, 1), (0, 3))
    motion, ground = SPARSE_WALK[:12], blocks("Set", [FLOOR, beam, wall])
    flat, result = (skinned(TARGET, walked(each, motion=motion).motion) for each in (None, ground))
    assert min(depth_in(blocks("Each", [each]), flat) for each in (beam, wall)) > 0.04
    assert depth_in(ground, result) < 0.01


def test_a_toddler_with_large_feet_takes_stairs_without_sinking_or_jolting():
    build = sized("Toddler", 0.42, foot_size=0.24, girth=0.8)
    target, ground = mannequin(build), stairs(0.28, -0.175, start=0.3)
    result = retarget(SOURCE, WALK[:45], target, QUICK, ground=ground)
    assert depth_in(ground, skinned(target, result.motion)) < 0.01
    assert hips_of(result)[0, 2] - hips_of(result)[-1, 2] > 0.175
    assert not any(result.report()[name].flagged for name in ("floor_depth", "jolt"))


def test_a_climb_on_twos_does_not_count_as_jolting():
    stepped = WALK[np.arange(26) // 2 * 2]
    assert not walked(GROUNDS["up"], motion=stepped).report()["jolt"].flagged


@pytest.mark.parametrize(
    ("vertices", "triangles"), [(np.eye(3), []), (np.eye(3), [(0, 1, 3)]), (np.eye(3) * np.nan, [(0, 1, 2)])]
)
def test_what_is_no_mesh_is_refused(vertices, triangles):
    with pytest.raises(RetargetError, match="'Bad'"):
        WorldMesh("Bad", vertices, triangles)


def test_the_index_finds_what_brute_force_does_among_triangles_of_all_shapes():
    random = np.random.default_rng(0)
    corners = random.uniform(-1, 1, (150, 1, 3)) + random.normal(size=(150, 3, 3)) * 10 ** random.uniform(
        -2.5, 0.5, (150, 3, 1)
    )
    mesh, points = (
        WorldMesh("Soup", corners.reshape(-1, 3), np.arange(450).reshape(-1, 3)),
        random.uniform(-1, 1, (2000, 3)),
    )
    found = points[:, 2] - Terrain("Soup", mesh.vertices, mesh.triangles).top(points, points[:, 2] + 0.3)
    assert np.isfinite(found).mean() > 0.5 and np.allclose(found, heights_over(mesh, points), atol=1e-6)


def test_a_crawl_along_x_has_its_hands_and_knees_on_the_treads():
    quarter, ground = quat.about(Z, np.pi / 2), stairs(0.28, 0.175, 6, start=0.3)
    source, motion = placed(SOURCE, crawl(AVERAGE, 10, cycles=2), turn=quarter)
    turned = replace(ground, vertices=quat.rotate(quarter, ground.vertices))
    target, _ = placed(TARGET, turn=quarter)
    result = retarget(source, motion, target, QUICK, ground=turned)

    assert depth_in(ground, quat.unrotate(quarter, skinned(target, result.motion))) < 0.015
    for role in ("hand.L", "hand.R", "shin.L", "shin.R"):
        speeds = np.linalg.norm(np.gradient(motion.positions[:, bone(SOURCE, AVERAGE, role)], axis=0), axis=1)
        planted = result.motion[speeds < 0.01]
        skin = quat.unrotate(quarter, densely(target, BUILD, planted, role))
        assert len(planted) > 8 and off_blocks(ground, skin).max() < 0.02
    assert not result.warnings


def test_a_foot_that_is_longer_than_its_tread_rolls_over_the_edge():
    build, ground = sized("Clown", 0.8, foot_size=0.45), stairs(0.25, -0.15, 7, start=0.3)
    result = retarget(SOURCE, WALK[:50:2], target := mannequin(build), QUICK, ground=ground)
    for foot in ("foot.L", "foot.R"):
        inner = np.convolve(result.contacts[foot] > 0.99, np.ones(3), "same") == 3  # between landing and leaving
        planted = result.motion[inner]
        assert off_blocks(ground, densely(target, build, planted, foot)).max() < 0.02


def test_stepping_stones_are_trodden_and_not_the_bed_between_them():
    stones = [((-1, 1), (-0.85 - 0.55 * i, -0.45 - 0.55 * i), (-1, 0)) for i in range(-2, 6)]
    result = walked(blocks("Ford", [((-3, 3), (-9, 3), (-1.1, -1)), *stones]), motion=SPARSE_WALK)
    assert feet_of(TARGET, BUILD, result.motion)[..., 2].min() > -0.1 and not result.warnings


def test_a_sway_at_the_end_of_a_walk_does_not_lengthen_its_steps_on_stairs():
    along = np.linspace(0, 6, 120)
    trail = levels.trail_of(np.column_stack([np.maximum(along - 5.6, 0), -np.minimum(along, 5.6)]))
    come = levels.shortened(trail, 0.22 * (trail.stations // 0.3), np.full(120, 0.8), np.zeros(120), 0)
    assert (np.diff(come) / np.diff(trail.along))[20:100].max() < 0.6
