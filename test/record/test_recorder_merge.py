"""The name of the file that is added to a closed bag."""

import pytest

from navmetrics_ros.record.merge import second_file


@pytest.mark.parametrize(
    ("bag", "first", "second"),
    [
        ("run", "run_0.mcap", "run_1.mcap"),
        ("0_a.b", "0_a.b_0.db3", "0_a.b_1.db3"),
        ("run", "0_run_2026_05_22-10_00_00.mcap", "1_run_2026_05_22-10_00_00.mcap"),
    ],
)
def test_it_follows_the_recorders_own_naming(bag, first, second):
    assert second_file(first, bag=bag) == second
