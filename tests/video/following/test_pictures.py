"""Drawing a mesh, and telling a subject from its backdrop."""

import numpy as np
import pytest

from rigspace.video.camera import Camera
from rigspace.video.following.matching.backdrop import Backdrop
from rigspace.video.following.model.raster import cropped, rasterise

pytest.importorskip("cv2")
WHOLE = (slice(None), slice(None))


def test_a_pixel_shows_the_nearest_point_on_its_ray():
    camera = cropped(Camera((60, 40), 50.0), (slice(5, 35), slice(20, 60)))
    vertices = np.array([[-9, 3, -9], [9, 6, -9], [0, 4, 9], [0, 2, -0.3], [0.6, 2.5, 0], [0, 2, 0.3], [0, -1, 0]])
    raster = rasterise(vertices, np.array([[0, 1, 2], [3, 4, 5], [3, 4, 6]]), camera)
    rows, columns = np.nonzero(raster.covered)
    points = raster.points_at(rows, columns).among(vertices)
    assert raster.covered.all() and (raster.shown == 1).sum() == pytest.approx(90, abs=5)
    assert camera.project(points) == pytest.approx(np.column_stack([columns, rows]) + 0.5)
    assert points[:, 1] == pytest.approx(raster.nearest.ravel(), abs=1e-6)


@pytest.mark.parametrize("step", [1, 12], ids=["on the spot", "travelling"])
def test_the_silhouette_has_the_subject_and_neither_its_shadow_nor_the_furniture(step):
    frames, subject = np.full((7, 120, 160, 3), (150, 140, 120), np.uint8), np.zeros((7, 120, 160), bool)
    frames[:, 15:35, 120:145] = (40, 120, 40)
    for number, left in enumerate(20 + step * np.arange(7)):
        frames[number, 90:100, left : left + 45] = (120, 112, 96)
        subject[number, 40:90, left : left + 25] = True
    frames[subject] = (200, 40, 40)
    backdrop = Backdrop(list(frames), camera_moves=False, subject="plain")
    for frame, true in zip(frames, subject, strict=True):
        assert (backdrop.cutout(frame, WHOLE).silhouette ^ true).sum() < 0.03 * true.sum()


@pytest.mark.parametrize("kind", ["vignette", "bars", "black"])
def test_a_subject_that_only_waves_is_found_whole_before_a_studio_backdrop(kind):
    glow = 230 - 0.7 * np.hypot(*np.ogrid[-60:60, -80:80])
    wall = {"vignette": glow, "bars": np.pad(np.full((120, 110), 200), [(0, 0), (25, 25)]), "black": 0 * glow}[kind]
    frames, subject = np.tile(wall.astype(np.uint8)[..., None], (7, 1, 1, 3)), np.zeros((7, 120, 160), bool)
    for number in range(7):
        subject[number, 30:100, 65:85] = subject[number, 35 + 3 * number : 45 + 3 * number, 85:110] = True
    frames[subject] = (200, 40, 40)
    found = Backdrop(list(frames), camera_moves=False, subject="plain").cutout(frames[0], WHOLE).silhouette
    assert (found ^ subject[0]).sum() < 0.03 * subject[0].sum()


def test_a_crate_behind_a_subject_that_stays_on_the_spot_is_no_part_of_it():
    frames, subject = np.full((7, 120, 160, 3), (60, 110, 50), np.uint8), np.zeros((7, 120, 160), bool)
    frames[:, 60:95, 30:75], frames[:, 98:112, 92:120] = (110, 60, 140), (190, 190, 190)  # one has the subject's colour
    for number in range(7):
        subject[number, 30:100, 65:95] = subject[number, 30 + 3 * number : 50 + 3 * number, 95:125] = True
    frames[subject] = (190, 190, 190)
    found = Backdrop(list(frames), camera_moves=False, subject="busy").cutout(frames[0], WHOLE).silhouette
    assert (found ^ subject[0]).sum() < 0.1 * subject[0].sum()
