import numpy as np
import pytest

from rigspace.geometry.easing import limit_acceleration, second_differences
from rigspace.geometry.vectors import length


@pytest.mark.parametrize("lag", [1, 4])
def test_a_kink_is_rounded_to_the_limit_and_the_rest_stays(lag):
    points = np.abs(np.arange(-60, 61))[:, None, None] * np.array([0.1, 0.2, 0.0]) / lag
    eased = limit_acceleration(points, np.full((121, 1), 0.1), np.ones(121), lag)
    assert length(second_differences(eased, lag)).max() == pytest.approx(0.1, rel=0.1)
    assert np.abs(eased - points)[np.r_[:20, -20:0]].max() < 1e-3


def test_a_curve_within_its_limit_is_left_alone():
    points = np.sin(np.arange(30) / 5)[:, None, None] * np.ones(3)
    assert np.array_equal(limit_acceleration(points, np.full((30, 1), 0.1), np.ones(30), 1), points)


def test_the_change_does_not_jitter_under_uneven_limits():
    points = np.abs(np.arange(-60, 61))[:, None, None] * np.array([0.1, 0.0, 0.0])
    limits = np.random.default_rng(0).uniform(0.05, 0.15, (121, 1))
    eased = limit_acceleration(points, limits, np.ones(121), 4)
    assert np.abs(second_differences(eased, 4)).max() < 0.4 * np.abs(second_differences(points, 4)).max()
    assert np.abs(np.diff(eased, 2, axis=0))[:55].max() < 0.04  # a fifth of the kink
