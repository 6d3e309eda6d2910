"""An output file never replaces a record of a results folder."""

import pytest

from navmetrics_ros.analysis.saving import save
from navmetrics_ros.core.errors import NavmetricsError


@pytest.mark.parametrize("name", ["episodes.jsonl", "annotations.jsonl", "attempts.jsonl"])
def test_a_record_is_not_overwritten(tmp_path, name):
    (tmp_path / "episodes.jsonl").touch()
    (tmp_path / name).write_text("kept\n")
    with pytest.raises(NavmetricsError, match="belongs to a results folder"):
        save(tmp_path / name, "a table")
    assert (tmp_path / name).read_text() == "kept\n"
