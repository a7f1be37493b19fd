"""Key reduction, on arrays."""

import numpy as np
import pytest

from rigspace.demo import clips
from rigspace.demo.builds import AVERAGE
from rigspace.demo.mannequins import mannequin
from rigspace.editing.key_reduction import Allowance, planted_bones, thin_keys
from rigspace.geometry.sparse_curves import Track
from rigspace.retarget.progress import complete
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.pose import pose_of

from support.measures import bone, distance

FRAMES, LINKS = 200, 8


def chain(frames, angles):
    """(F, J, 3, 4) the tips of a flat chain of unit links."""
    headings = np.cumsum(np.hstack(angles), 1)
    matrices = np.zeros((*headings.shape, 3, 4))
    matrices[..., 0, 3], matrices[..., 1, 3] = np.cumsum(np.cos(headings), 1), np.cumsum(np.sin(headings), 1)
    return matrices


@pytest.mark.parametrize("levers", [np.triu(np.ones((LINKS, LINKS))), np.zeros((LINKS, LINKS))], ids=["rough", "none"])
def test_errors_that_add_up_along_a_chain_stay_within_the_tolerance(levers):
    tracks = [Track(0.3 * np.sin(np.arange(FRAMES)[:, None] / (15 + i))) for i in range(LINKS)]
    allowed = np.full((FRAMES, LINKS), 0.002)
    allowed[60:90, -1] = 1e-4
    reduced = complete(thin_keys(tracks, chain, levers, Allowance(allowed, np.zeros(LINKS))))
    before, after = chain(None, [t.values for t in tracks]), chain(None, [t.through(t.keys) for t in reduced])
    assert (distance(before[..., 3], after[..., 3]) <= allowed).all()
    assert sum(len(track.keys) for track in reduced) < 0.15 * FRAMES * LINKS


def test_a_hold_between_two_keys_is_flat():
    track = Track(np.clip(np.arange(30.0), 10, 20)[:, None])
    curve = track.through(np.array([0, 10, 20, 29]))
    assert np.ptp(curve[:11]) == 0 and np.ptp(curve[20:]) == 0


def test_standing_feet_and_hanging_hands_count_as_planted():
    character = mannequin(AVERAGE)
    rig, foot, hand = fit_rig(character), bone(character, AVERAGE, "foot.L"), bone(character, AVERAGE, "hand.L")
    walking, hanging = (planted_bones(pose_of(rig, clip(AVERAGE)), 30) for clip in (clips.walk, clips.hang))
    assert 0.4 < walking[:, foot].mean() < 0.8 and not walking[:, hand].any()
    assert hanging[:, hand].all() and hanging[:, foot].mean() < 0.2
