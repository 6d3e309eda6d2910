import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from mcap.reader import make_reader
from pytest import approx

from navmetrics_ros import NavmetricsError, evaluate, load_map, load_results
from navmetrics_ros.results.reading import load_stored_map
from support import messages as m
from support.cli import navmetrics, refusal
from support.data import SAMPLE
from support.scenario import Scenario


@pytest.fixture
def bag(tmp_path):
    return Scenario().navigate(1, 2, 0).navigate(2, 2, 2, stop_at=(2, 1.75)).write(tmp_path / "bag")


def test_the_sample_gives_a_table_and_a_whole_folder(tmp_path):
    result = navmetrics("eval", SAMPLE / "office_rough", "--out", tmp_path, "--label", "a=b, c=d")
    assert result.exit_code == 0
    assert "canceled" in result.output
    episodes = load_results(tmp_path)
    assert episodes == evaluate(SAMPLE / "office_rough", labels={"a": "b, c=d"})
    stored = load_stored_map(tmp_path, episodes[0].map_id)
    assert (stored.cells == load_map(SAMPLE / "office.yaml").cells).all()
    shown = json.loads(navmetrics("summary", tmp_path, "--json").output)
    assert shown == json.loads((tmp_path / "summary.json").read_text())
    assert shown["episodes"] == 8


def test_scoring_again_adds_nothing_and_other_settings_are_refused(bag, tmp_path):
    out = tmp_path / "out"
    navmetrics("eval", bag, "--out", out)
    before = (out / "episodes.jsonl").read_bytes()
    assert "scored already" in navmetrics("eval", bag, "--out", out).output
    assert len(evaluate(bag, out=out)) == 2
    assert "success_radius 0.2, not 0.3" in refusal(
        "eval", bag, "--out", out, "--success-radius", 0.3
    )
    assert "plan_topic" in refusal("eval", bag, "--out", out, "--plan-topic", "other")
    assert "labels" in refusal("eval", bag, "--out", out, "--label", "a=b")
    assert (out / "episodes.jsonl").read_bytes() == before


def test_flags_override_the_file(bag, tmp_path):
    (tmp_path / "c.yaml").write_text("success_radius: 0.3\ntimeout: 50\nlabels: [a=1]\n")
    flags = ("--config", tmp_path / "c.yaml", "--timeout", 60, "--label", "b=2")
    navmetrics("eval", bag, "--out", tmp_path / "out", *flags)
    last = load_results(tmp_path / "out")[1]
    assert (last.success, last.timeout, last.labels) == (True, 60, {"a": "1", "b": "2"})


def test_a_negative_goal(bag, tmp_path):
    navmetrics("eval", bag, "--out", tmp_path / "out", "--goal", "-1", "-2.25")
    assert load_results(tmp_path / "out")[0].ne_m == approx(5)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--odom-topic", "wheels"], "no odometry on /wheels"),
        (["--ground-truth-topic", "truth"], "no ground truth on truth"),
        (["--collision-topics", "bumpr"], "no topic /bumpr"),
        (["--goal-topic", "odom"], "its type is nav_msgs/msg/Odometry"),
        (["--map", "absent.yaml"], "absent.yaml"),
        (["--config", "absent.yaml"], "absent.yaml"),
        (["--success-radius", "nan"], "give a number"),
        (["--label", "planner"], "KEY=VALUE"),
        (["--label", "planner=\udcff"], "UTF-8"),
        (["--metrics", "no_such_module:f"], "module:function"),
        (["--out", "/proc/results"], "Cannot write results"),
        (["--path-labels", "{a}/x/{b}"], "does not end in the pattern"),
    ],
)
def test_bad_input_names_its_cause(bag, tmp_path, flags, cause):
    assert cause in refusal("eval", bag, "--out", tmp_path / "out", *flags)


def test_a_missing_bag_and_a_folder_that_holds_no_results(tmp_path):
    assert "nowhere" in refusal("eval", tmp_path / "nowhere", "--out", tmp_path / "out")
    assert "not a results folder" in refusal("summary", tmp_path)


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from navmetrics_ros.cli.main import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "sys.exit(' '.join({'numpy', 'rich', 'yaml', 'scipy', 'rclpy'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_a_recording_cut_anywhere_keeps_every_episode_that_ended_in_an_intact_chunk(tmp_path):
    run, ends_ns = Scenario(hz=10), []
    for name in range(1, 6):
        run.wait(1).goal(name, 0).status({name: 2}).drive(name, 0).status({name: 4})
        ends_ns.append(run.messages[-1][0])
    file = run.wait(1).write(tmp_path / "bag", compression="chunk", chunk_size=8000) / "bag_0.mcap"
    whole, data = evaluate(file), file.read_bytes()
    with file.open("rb") as stream:
        chunks = make_reader(stream).get_summary().chunk_indexes
    endings = set()
    for offset in random.Random(0).sample(range(len(data)), 50):
        file.write_bytes(data[:offset])
        intact = [c for c in chunks if c.chunk_start_offset + c.chunk_length <= offset]
        count = sum(any(c.message_end_time >= end for c in intact) for end in ends_ns)
        try:
            episodes = evaluate(file)
        except NavmetricsError:
            episodes = []
        assert episodes[:count] == whole[:count]
        endings |= {episode.end_reason for episode in episodes[count + 1 :]}
        endings |= {e.end_reason for e in episodes[count : count + 1] if e not in whole}
    assert endings == {"interrupted"}


def test_one_split_alone_names_what_it_lacks(tmp_path):
    run = Scenario().navigate(1, 1, 0)
    first = len(run.messages)
    bag = run.navigate(2, 2, 0).write(tmp_path / "bag", split_every=first + 1)
    result = navmetrics("eval", bag / "bag_1.mcap", "--out", tmp_path / "out")
    assert "--map" in result.output
    assert load_results(tmp_path / "out")[0].shortest_path_m is None


@pytest.mark.parametrize(
    "options",
    [
        {"storage": "sqlite3", "definitions": False},
        {"compression": "file"},
        {"compression": "message", "storage": "sqlite3"},
        {"compression": "chunk", "definitions": False},
        {"split_every": 30, "metadata": False},
    ],
)
def test_every_way_of_saving_gives_the_same_episodes(tmp_path, options):
    run = Scenario().navigate(1, 2, 0).say("/other", ("acme/msg/Thing", b"?")).navigate(2, 2, 2)
    run.say("/odom", (m.odometry(0, 0, 0)[0], b"\0\1\0\0broken"))
    episodes = evaluate(run.write(tmp_path / "bag", **options))
    assert [replace(each, recording=None) for each in episodes] == run.score()


def test_a_hole_in_a_recording_marks_the_episode_that_it_falls_in(tmp_path):
    run = Scenario(grid=False).navigate(1, 3, 0).navigate(2, 6, 0).navigate(3, 9, 0)
    file = run.write(tmp_path / "bag", compression="chunk", chunk_size=8000) / "bag_0.mcap"
    with file.open("r+b") as stream:
        chunks = make_reader(stream).get_summary().chunk_indexes
        stream.seek(chunks[len(chunks) // 2].chunk_start_offset + 60)
        stream.write(bytes(40))
    assert ["recording_damaged" in each.flags for each in evaluate(file)] == [False, True, False]


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    assert "pip install zstandard" in refusal("eval", SAMPLE / "office_clean", "--out", tmp_path)
