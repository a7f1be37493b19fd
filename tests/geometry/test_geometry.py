"""Laws of the rotations, the IK and the curves."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from rigspace.geometry import components, curves, rotation_modes, two_bone
from rigspace.geometry import quaternions as quat
from rigspace.geometry.matrices import sparsely_along_rows, times
from rigspace.geometry.vectors import X, Y, Z, arctangent, cos_and_sin, length, unit

from support.measures import degrees_between, distance, random_rotations

ORDERS = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def as_scipy(rotations):
    return Rotation.from_quat(rotations[:, [1, 2, 3, 0]])


def tumble():
    """Two turns about each of two axes, through gimbal lock."""
    angle = np.linspace(0, 4 * np.pi, 721)
    return quat.multiply(quat.about(Y, angle), quat.about(unit(X + 0.3 * Z), angle))


@pytest.mark.parametrize("shape", [(5,), (0, 5), (7, 5), (2, 3, 5), (30_001, 5), (3, 9_000, 5)])
@pytest.mark.parametrize("other", [(5,), (5, 11)])
def test_times_is_the_matrix_product_whatever_the_size_and_the_layout(shape, other):
    random = np.random.default_rng(0)
    vectors, matrix = random.normal(size=shape), random.normal(size=other)
    for laid_out in (np.asarray, np.asfortranarray, lambda values: np.repeat(values, 2, -1)[..., ::2]):
        product = times(laid_out(vectors), laid_out(matrix))
        assert product.shape == (vectors @ matrix).shape and np.allclose(product, vectors @ matrix)


def test_a_running_mean_agrees_with_scipy_also_on_a_clip_shorter_than_its_reach():
    for count in (1, 2, 30):
        values = np.random.default_rng(count).normal(size=(2, count, 3))
        assert np.allclose(curves.running_mean(values, 3, axis=1), uniform_filter1d(values, 7, axis=1, mode="nearest"))


def test_products_and_matrices_agree_with_scipy():
    a, b = random_rotations(4500, 1), random_rotations(4500, 2)
    assert np.allclose(quat.to_matrix(quat.multiply(a, b)), (as_scipy(a) * as_scipy(b)).as_matrix())
    assert np.allclose(quat.to_rotvec(a), as_scipy(a).as_rotvec())
    assert degrees_between(quat.from_matrix(quat.to_matrix(a)), a).max() < 1e-9


@pytest.mark.parametrize("end", [Y, X, -X])
def test_between_lays_one_direction_on_another_even_if_opposite(end):
    assert np.allclose(quat.rotate(quat.between(X, end), X), end)


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_give_the_rotation_back(order):
    locked = rotation_modes.from_euler(np.full((3, 3), np.pi / 2), order)
    rotations = np.concatenate([random_rotations(100, 3), locked])
    assert (
        degrees_between(rotation_modes.from_euler(rotation_modes.to_euler(rotations, order), order), rotations).max()
        < 1e-3
    )


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("axis", [X, Y, Z])
def test_euler_angles_do_not_flip_through_two_full_turns(order, axis):
    angles = rotation_modes.to_euler(quat.about(axis, np.linspace(0, 4 * np.pi, 721)), order)
    assert np.degrees(np.abs(np.diff(angles, axis=0)).max()) < 1.01


def test_axis_angle_keys_interpolate_along_the_motion():
    rotations = tumble()
    keys = rotation_modes.to_axis_angle(rotations)
    assert degrees_between(rotation_modes.from_axis_angle(keys), rotations).max() < 1e-4
    assert degrees_between(rotation_modes.from_axis_angle((keys[1:] + keys[:-1]) / 2), rotations[1:]).max() < 2


@pytest.mark.parametrize("reach", [0.0, 0.1, 0.5, 0.9, 2.0])
def test_two_bones_keep_their_lengths_at_any_reach(reach):
    root, goal = np.zeros((1, 3)), reach * -Z[None]
    middle, end, _ = two_bone.solve(root, goal + 1e-9 * X, -Y[None], 0.5, 0.4)
    assert np.allclose([distance(root, middle), distance(middle, end)], [[0.5], [0.4]])
    assert np.allclose(distance(root, end), np.clip(reach, 0.1, 0.9))


def test_a_fitted_curve_does_not_depend_on_the_frame_rate():
    def fitted(fps):
        time = np.arange(3 * fps + 1) / fps
        return curves.fit_curve(np.sin(5 * time), np.ones_like(time), 0.0, 0.2**2, fps)

    assert np.abs(fitted(240)[::4] - fitted(60))[30:-30].max() < 0.005


def test_a_smooth_step_solves_its_least_squares():
    random = np.random.default_rng(0)
    rows, gradients = random.normal(size=(7, 4, 3)), random.normal(size=(7, 3))
    hessians, start = rows.swapaxes(1, 2) @ rows, random.normal(size=(7, 3))
    step = curves.smooth_step(start, hessians, gradients, np.full(3, 2.0), np.full(3, 0.1), 10)
    second = np.diff(np.eye(7), 2, axis=0)
    slope = (hessians @ step[..., None])[..., 0] + gradients + 2 * (np.eye(7) + second.T @ second) @ (start + step)
    assert np.abs(slope).max() < 1e-9


def test_the_angles_of_columns_do_not_depend_on_where_they_lie_in_memory():
    rng = np.random.default_rng(0)
    for count in rng.integers(20, 400, 300):
        points = rng.normal(size=(count, 3))
        angles = [arctangent(points[:, 2], points[:, 1]) for _ in range(8)]
        assert (angles == np.arctan2(points[:, 2].copy(), points[:, 1].copy())).all()


def test_products_do_not_depend_on_where_they_lie_in_memory():
    for count in np.random.default_rng(0).integers(1, 400, 300):
        a, b = random_rotations(count, 1), random_rotations(count, 2)
        products = [quat.multiply(a.copy(), b.copy()) for _ in range(8)]
        assert (products == products[0]).all()


@pytest.mark.parametrize("shapes", [((6, 1), (6, 5)), ((5,), (6, 5)), ((6, 0), (6, 1)), ((1,), (6,))])
def test_products_broadcast_whatever_the_layout(shapes):
    a, b = (random_rotations(30, seed)[: np.prod(shape)].reshape(*shape, 4) for seed, shape in enumerate(shapes))
    product = quat.multiply(np.asfortranarray(a), np.repeat(b, 2, -1)[..., ::2])
    assert np.allclose(quat.to_matrix(product), quat.to_matrix(a) @ quat.to_matrix(b))


def test_cosines_and_sines_hold_at_half_turns_too():
    angles = np.append(np.pi / 2 * np.arange(-8, 9), np.random.default_rng(0).uniform(-50, 50, 500))
    assert np.abs(np.array(cos_and_sin(angles)) - [np.cos(angles), np.sin(angles)]).max() < 1e-15


@pytest.mark.parametrize("frames", [1, 300, 9_000])
def test_a_product_that_skips_zeros_is_the_matrix_product(frames):
    random = np.random.default_rng(0)
    matrix, rows = np.triu(random.normal(size=(150, 40))), random.normal(size=(40, frames))
    assert np.allclose(sparsely_along_rows(matrix, rows), matrix @ rows)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 6])
def test_vectors_of_any_width_have_a_length(width):
    vectors = np.random.default_rng(0).normal(size=(5, 7, width))
    assert np.allclose(length(vectors), np.linalg.norm(vectors, axis=-1))


@pytest.mark.parametrize("keys", [[0, 4, 8, 12, 13], [3, 7, 11], [2, 6], [5, 6, 7], [4]])
def test_a_spline_is_scipys_between_its_keys_and_holds_outside_them(keys):
    keys, frames = np.array(keys), np.arange(14)
    values = np.random.default_rng(0).normal(size=(len(keys), 3))
    expected = CubicSpline(keys, values, bc_type="natural")(frames.clip(*keys[[0, -1]])) if len(keys) > 1 else values
    assert np.abs(curves.spline(keys, values, len(frames)) - expected).max() < 1e-12


@pytest.mark.parametrize("shape", [(), (5,)])
def test_transforms_as_columns_chain_and_invert_as_matrices_do(shape):
    random = np.random.default_rng(0)
    outer, inner = random.normal(size=(*shape, 4, 4)), random.normal(size=(5, 4, 4))
    outer[..., 3, :] = inner[..., 3, :] = 0, 0, 0, 1
    seen = components.chained(components.inverted(components.columns_of(outer)), components.columns_of(inner))
    assert np.abs(seen - components.columns_of(np.linalg.solve(outer, inner))).max() < 1e-11


def test_a_product_matrix_turns_as_the_product_does():
    left, middle, right = quat.from_rotvec(np.random.default_rng(0).normal(size=(3, 5, 3)))
    matrices = quat.product_matrices(left[0], right)
    assert middle @ matrices[3] == pytest.approx(quat.multiply(left[0], middle, right[3]))


def test_spin_axes_are_the_slopes_of_a_rotation_vectors_turn():
    rotvecs = np.vstack([np.zeros(3), np.random.default_rng(0).normal(size=(8, 3))])
    nudged = quat.from_rotvec(rotvecs[:, None] + 1e-6 * np.eye(3))
    spins = quat.to_rotvec(quat.multiply(nudged, quat.inverse(quat.from_rotvec(rotvecs))[:, None])) / 1e-6
    assert np.abs(quat.spin_axes(rotvecs) - spins).max() < 1e-5
