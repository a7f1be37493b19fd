"""What colours and shading tell that an outline does not."""

from dataclasses import replace

import numpy as np
import pytest

from rigspace.character.anatomy import find_anatomy
from rigspace.geometry import quaternions as quat
from rigspace.geometry.vectors import X, unit
from rigspace.retarget.progress import complete
from rigspace.video.following import Paint
from rigspace.video.following.footage import PictureArray, footage_at
from rigspace.video.following.matching.backdrop import Backdrop
from rigspace.video.following.matching.lookalikes import flipped
from rigspace.video.following.matching.markers import PinnedMarkers
from rigspace.video.following.matching.picture_fit import PictureFit
from rigspace.video.following.mending import track_all
from rigspace.video.following.model.puppet import make_puppet, stack_poses
from rigspace.video.following.model.raster import rasterise
from rigspace.video.following.opening.beginning import Beginning, _seen_again
from rigspace.video.following.opening.views import Opening
from rigspace.video.following.tracking import Tracker

from support.films import camera_at, leg_error
from support.measures import distance, skinned
from support.rigs.creatures import quadruped, trot

pytest.importorskip("cv2")
DOG, CAMERA, WHOLE = quadruped(), camera_at(75, size=(320, 240), focal=450.0), (slice(None), slice(None))
TROT, CORNERS = trot(DOG)[:4], DOG.skin.vertices[DOG.skin.triangles]
WALL = np.array([215, 225, 235], np.uint8)


def facing(corners):
    return unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def painted(colours):
    """The dog as it starts to trot, with a colour for each face."""
    normals, tints = (each[:, None].repeat(3, 1) for each in (facing(CORNERS), colours))
    paint = Paint(CORNERS, normals, tints, np.zeros((len(CORNERS), 3, 2)), np.full(len(CORNERS), -1))
    return make_puppet(find_anatomy(DOG), DOG.skin, TROT[:1], paint)


def lit(colours, camera=CAMERA):
    """The trot under a sun."""
    pictures = []
    for vertices in skinned(DOG, TROT):
        shades = 0.65 + 0.35 * facing(vertices[DOG.skin.triangles]) @ unit(np.array([0.5, -0.4, 0.8]))
        palette = np.vstack([255 * colours * shades[:, None], WALL]).astype(np.uint8)
        pictures.append(palette[rasterise(vertices, DOG.skin.triangles, camera).shown])
    return pictures


PATCHY = np.random.default_rng(0).uniform(0.1, 0.8, (len(CORNERS), 3))
PUPPET, PICTURES = painted(PATCHY), lit(PATCHY)


def fit_to(picture, puppet=PUPPET, plate=WALL):
    empty = np.ascontiguousarray(np.broadcast_to(plate, picture.shape))
    backdrop = Backdrop([empty] * 3, camera_moves=False, subject=np.zeros(picture.shape[:2], bool))
    return PictureFit(puppet, CAMERA, backdrop.cutout(picture, WHOLE))


def test_the_light_and_the_grading_are_found():
    graded = np.where(PICTURES[0] == WALL, WALL, (PICTURES[0] * [0.9, 0.7, 0.5]).astype(np.uint8))
    model = fit_to(graded).match(PUPPET.unmoved).model
    assert np.abs(model.drawing.picture.astype(int) - graded)[model.raster.covered].mean() < 4


def test_a_pale_subject_that_is_taken_for_a_shadow_gets_its_silhouette_back():
    colours = np.where(CORNERS[:, :1, 2] > 0.4, WALL / 270, 0.3)
    fit = fit_to(lit(colours)[0], puppet := painted(colours))
    model = fit.match(puppet.unmoved).model
    assert (model.raster.covered & ~fit.cutout.silhouette).sum() > 20 * (
        model.raster.covered ^ model.silhouette
    ).sum() + 500


def test_a_patch_of_the_backdrop_s_colour_is_no_part_of_the_subject():
    plate, picture = np.full_like(PICTURES[0], WALL), PICTURES[0].copy()
    plate[:20, :60] = picture[:20, :60] = picture[20:60, 140:180] = (250, 10, 250)
    fit = fit_to(picture, plate=plate)
    assert fit.cutout.silhouette[25:35, 145:175].all()
    assert not fit.match(PUPPET.unmoved).model.silhouette[25:35, 145:175].any()


def test_legs_that_open_taken_for_each_other_are_put_right_back_to_the_first_frame():
    wrong = PUPPET.mirrored(PUPPET.unmoved)
    assert leg_error(DOG, TROT[:1], PUPPET.motion(stack_poses([wrong]), 30).positions) > 20
    backdrop = Backdrop(PICTURES, camera_moves=False, subject="plain")
    tracker = Tracker(PUPPET, CAMERA, np.arange(4) / 30, backdrop, PinnedMarkers(np.zeros((4, 0, 2)), 1))
    complete(track_all(tracker, Opening(PUPPET, CAMERA, wrong), iter(PICTURES)))
    found = PUPPET.motion(stack_poses([each.pose for each in tracker.frames]), 30)
    assert leg_error(DOG, TROT[:1], found.positions[:1]) < 6 and leg_error(DOG, TROT, found.positions) < 6


def test_a_flipped_bone_is_elsewhere_and_shows_in_the_same_place():
    fit = replace(fit_to(PICTURES[0]), camera=camera_at(20, 26, focal=2400.0))
    poses = [each for limb in PUPPET.linkage.limbs for each in flipped(fit, PUPPET.unmoved, limb)]
    ends, own = PUPPET.bone_ends(stack_poses(poses))[..., 1, :], PUPPET.bone_ends(PUPPET.unmoved)[:, 1]
    assert distance(ends, own).max(1).min() > 0.02
    assert distance(fit.camera.project(ends), fit.camera.project(own)).max() < 2


def test_a_mirrored_pose_has_each_leg_where_its_twin_was():
    joint, pose = PUPPET.linkage.pairs[0][0][0], PUPPET.unmoved
    pose.turns[joint] = quat.from_rotvec(np.array([0.3, 0.2, 0.1]))
    (left, right), spans = (
        PUPPET.linkage.pairs[0],
        [np.diff(PUPPET.bone_ends(each), axis=1)[:, 0] for each in (pose, PUPPET.mirrored(pose))],
    )
    assert spans[1][right] == pytest.approx(spans[0][left] * (1 - 2 * X), abs=0.01)


def test_a_leg_that_keeps_still_and_was_not_found_is_not_taken_for_furniture():
    brown = np.tile([0.6, 0.35, 0.1], (len(CORNERS), 1))
    pictures, puppet = np.array([lit(brown)[0]] * 3), painted(brown)
    pictures[1:, :80] = WALL  # its top moves
    video, folded = PictureArray(pictures, 30), PUPPET.unmoved
    folded.turns[PUPPET.linkage.pairs[0][0][0]] = quat.about(X, 1.5)
    footage = complete(footage_at(video, CAMERA.size, False, (pictures[0] != WALL).any(-1)))
    again = complete(_seen_again(video, Beginning(footage, Opening(puppet, CAMERA, folded), True, 1.0)))
    assert again.first_cutout.silhouette.sum() > 0.99 * footage.first_cutout.silhouette.sum()
