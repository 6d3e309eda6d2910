import sys

import pytest

from navmetrics_ros import NavmetricsError
from navmetrics_ros.analysis.dataframe import to_dataframe
from support.studies import labelled, on_route


def test_labels_are_columns_and_hide_no_field():
    pytest.importorskip("pandas", reason="pandas is not installed")
    run = [on_route(0, custom={"wh": 2.0}), on_route(1, ne_m=1.0), on_route(2, ne_m=None)]
    frame = to_dataframe(labelled([*run, on_route(3, excluded="wet")], planner="a", spl="x"))
    assert frame[frame.counted].groupby("planner").success.mean().to_dict() == {"a": 0.5}
    assert (frame.spl[0], frame.label_spl[0], frame.wh[0]) == (0.8, "x", 2.0)
    assert "ne_m" in to_dataframe([])


def test_without_pandas_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(NavmetricsError, match="pip install pandas"):
        to_dataframe([])
