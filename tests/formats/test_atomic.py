"""Files that appear whole or not at all."""

import pytest

from rigspace.character import RetargetError
from rigspace.formats.atomic import atomic_write


def test_a_draft_is_made_in_a_folder_that_is_not_private(tmp_path):
    """On Windows it would stay private after it has been renamed."""
    (tmp_path / "ordinary").mkdir()
    with atomic_write(tmp_path / "walk.bvh") as draft:
        draft.write_text("new")
        assert draft.parent.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ordinary", "walk.bvh"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "walk.bvh"
    path.write_text("old")
    with pytest.raises(RetargetError, match="No space"), atomic_write(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
