import json

import pytest

from navmetrics_ros.analysis.selection import rows_where
from support.cli import navmetrics, refusal
from support.studies import labelled, on_route, write_folder

EPISODES = [
    *labelled([on_route(0, source="monday.mcap"), on_route(1, ne_m=1.0)], planner="a", floor="1"),
    *labelled([on_route(0, collisions=2, flags=("takeover",))], planner="b", floor="1"),
    *labelled([on_route(1, collisions=None, custom={"wh": 3.0})], planner="b=c", floor="2"),
]


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        (["planner=a"], [0, 1]),
        (["planner = b", "planner=b=c"], [2, 3]),
        (["planner!=a", "floor=1"], [2]),
        (["success=False"], [1]),
        (["flags=takeover"], [2]),
        (["collisions=2.0"], [2]),
        (["collisions=null"], [3]),
        (["wh=3"], [3]),
    ],
)
def test_conditions(conditions, rows):
    assert rows_where(EPISODES, conditions, "run") == rows


def test_every_command_obeys_where(tmp_path):
    folder, out = write_folder(tmp_path / "run", EPISODES), tmp_path / "report.html"
    where = "--where", "planner=b"
    said = navmetrics("summary", folder, *where).output
    assert "1 episode" in said and said.splitlines()[2].split()[0] == "3"
    assert navmetrics("gate", folder, "--min-sr", 1, *where).exit_code == 0
    assert "(n=1)" in navmetrics("compare", folder, folder, *where).output
    navmetrics("report", folder, *where, "--out", out)
    assert "1 of 1 episode succeeded" in out.read_text()
    assert "planner is a, b and b=c" in refusal("summary", folder, "--where", "planner=x")
    assert "label 'planer'" in refusal("summary", folder, "--where", "planer=a")
    assert "KEY=VALUE" in refusal("summary", folder, "--where", "planner")


def test_the_summary_takes_several_labels_and_shows_them(tmp_path):
    folder = write_folder(tmp_path, EPISODES)
    found = json.loads(navmetrics("summary", folder, "--by=floor", "--by=planner", "--json").output)
    assert {name: each["episodes"] for name, each in found.items()} == {
        "floor=1, planner=a": 2,
        "floor=1, planner=b": 1,
        "floor=2, planner=b=c": 1,
    }
    row = navmetrics("summary", folder).output.splitlines()[2]
    assert "monday.mcap" in row and "planner=a" in row
