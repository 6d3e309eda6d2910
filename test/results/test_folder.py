"""Nothing that has been written is ever lost."""

import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import time
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros import NavmetricsError, load_results
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.reading import load_paths
from support.cli import navmetrics, refusal
from support.data import ROOT
from support.records import edit_lines, scored, table_rows

FORK = multiprocessing.get_context("fork")


def add(path, *numbers, **fields):
    folder = ResultsFolder(path, Settings())
    return [folder.add([scored(number, **fields)], Settings()) for number in numbers]


def numbers(path):
    return [int(episode.episode_id[2:]) for episode in load_results(path)]


def test_what_is_written_reads_back(tmp_path):
    ((written,),) = add(tmp_path, 1, labels={"who": "naïve"})
    assert load_results(tmp_path) == [written]
    assert load_paths(tmp_path)[written.episode_id].driven.tolist() == [[0, 1, 2]]
    assert json.loads((tmp_path / "episodes.jsonl").read_text())["format_version"] == 1
    assert json.loads((tmp_path / "summary.json").read_text())["spl"] == 0.8


@pytest.mark.parametrize(
    ("heights_m", "stored"), [([0, 1.5004], [0, 1.5]), ([2, 2.0001], None), (None, None)]
)
def test_heights_are_stored_where_they_vary(tmp_path, heights_m, stored):
    one, driven = scored(1), np.array([[0.0, 1, 2], [1, 2, 2]])
    paths = replace(one.paths, driven=driven, heights_m=heights_m and np.array(heights_m, float))
    ResultsFolder(tmp_path).add([replace(one, paths=paths)], Settings())
    (found,) = (each.heights_m for each in load_paths(tmp_path).values())
    assert (None if found is None else found.tolist()) == stored


def test_a_folder_of_format_1_opens_whole():
    folder = ROOT / "test/results/format_1"
    episodes = load_results(folder)
    lines = [json.loads(line) for line in (folder / "episodes.jsonl").read_text().splitlines()]
    assert json.loads(json.dumps(episodes[0].to_dict())).items() >= lines[0].items()
    assert (episodes[1].ne_m, episodes[1].pose_source, episodes[1].note) == (
        0.05,
        "measured",
        "tape",
    )
    assert load_paths(folder).keys() == {episode.episode_id for episode in episodes}


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "episodes.jsonl").write_text('{"format_version": 2, "episode_id": "a"}\n')
    with pytest.raises(NavmetricsError, match="Upgrade"):
        load_results(tmp_path)


def test_the_same_episode_is_stored_once_but_another_with_its_id_is_not_lost(tmp_path):
    assert [len(added) for added in add(tmp_path, 1, 1)] == [1, 0]
    assert [len(added) for added in add(tmp_path, 1, 1, start=(5.0, 0.0, 0.0))] == [1, 0]
    assert len(load_results(tmp_path)) == 2


@pytest.mark.parametrize("other", ["map", "floor", "way"])
def test_episodes_without_a_clock_that_share_an_id_and_their_ends_can_be_two(tmp_path, other):
    def drive(*, map_id="a", height_m=0.0, via=0.0):
        one = scored(1, source="runs.jsonl", map_id=map_id, goal_height_m=height_m)
        driven = np.array([[0, 0, 0], [1, 1, via], [2, 2, 0]])
        return replace(one, paths=replace(one.paths, driven=driven))

    change = {"map": {"map_id": "b"}, "floor": {"height_m": 3.0}, "way": {"via": 0.04}}[other]
    folder, drives = ResultsFolder(tmp_path), [drive(), drive(**change)]
    assert [len(folder.add([each], Settings())) for each in drives * 2] == [1, 1, 0, 0]


def test_the_rest_of_a_goal_that_has_its_episode_is_not_another(tmp_path):
    (first,) = add(tmp_path, 1, end_reason="interrupted", ne_m=3.0)
    rest = {"start": (5.0, 0.0, 0.0), "flags": ("start_missed",)}
    assert [len(added) for added in add(tmp_path, 1, 2, **rest)] == [0, 1]
    assert load_results(tmp_path)[:1] == first


def test_other_rules_are_refused(tmp_path):
    add(tmp_path, 1)
    with pytest.raises(NavmetricsError, match=r"success_radius 0\.2, not 0\.25"):
        ResultsFolder(tmp_path, Settings(success_radius=0.25))


def test_labels_get_columns_and_stay_text(tmp_path):
    folder = ResultsFolder(tmp_path)
    for number, labels in enumerate([{}, {"a": "=1+1"}, {"a": 'x,"y"', "b": "naïve"}]):
        folder.add([scored(number, labels=labels)], Settings())
    rows = [(row["label_a"], row["label_b"]) for row in table_rows(tmp_path)]
    assert rows == [("", ""), ("'=1+1", ""), ('x,"y"', "naïve")]
    assert not list(tmp_path.glob("*edited*"))


def test_files_of_others_are_not_overwritten(tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    with pytest.raises(NavmetricsError, match="Choose another folder"):
        ResultsFolder(tmp_path)
    add(tmp_path / "run", 1)
    (tmp_path / "run/episodes.csv").write_text("my edits")
    add(tmp_path / "run", 2)
    assert (tmp_path / "run/episodes.edited-1.csv").read_text() == "my edits"
    assert len(table_rows(tmp_path / "run")) == 2


def test_a_torn_last_line_costs_only_itself(tmp_path, caplog):
    add(tmp_path, 1, 2)
    record = tmp_path / "episodes.jsonl"
    record.write_bytes(record.read_bytes()[:-40])
    assert numbers(tmp_path) == [1]
    assert "Line 2" in caplog.text
    add(tmp_path, 3)
    assert numbers(tmp_path) == [1, 3]
    assert len(table_rows(tmp_path)) == 2


def test_a_full_disk_loses_nothing_and_leaves_no_half_line(tmp_path):
    folder = ResultsFolder(tmp_path)
    folder.add([scored(1), scored(2)], Settings())
    before = (tmp_path / "episodes.jsonl").read_bytes()

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100,) * 2)
        with pytest.raises(NavmetricsError, match="Cannot write results"):
            folder.add([scored(3)], Settings())

    child = FORK.Process(target=fill)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert (tmp_path / "episodes.jsonl").read_bytes() == before
    folder.add([scored(3)], Settings())
    assert numbers(tmp_path) == [1, 2, 3]


def test_two_writers(tmp_path):
    children = [FORK.Process(target=add, args=(tmp_path, *range(n, 60, 2))) for n in (0, 1)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert sorted(numbers(tmp_path)) == list(range(60))
    assert (
        len(table_rows(tmp_path))
        == json.loads((tmp_path / "summary.json").read_text())["episodes"]
        == 60
    )


def test_fifty_kills_lose_no_acknowledged_episode(tmp_path):
    add(tmp_path, 0)
    chance, acknowledged = random.Random(0), set()
    for attempt in range(1, 51):
        reader, writer = os.pipe()

        def write(first=attempt * 10_000, writer=writer):
            folder = ResultsFolder(tmp_path)
            for number in range(first, first + 10_000):
                folder.add([scored(number)], Settings())
                os.write(writer, b"%d " % number)

        child = FORK.Process(target=write)
        child.start()
        os.close(writer)
        with os.fdopen(reader, "rb", buffering=0) as stream:
            heard = stream.read(1)
            time.sleep(chance.uniform(0, 0.01))
            child.kill()
            child.join()
            acknowledged |= set(map(int, (heard + stream.readall()).split()))
    assert len(acknowledged) >= 50
    assert acknowledged <= set(numbers(tmp_path))
    ResultsFolder(tmp_path)
    assert len(table_rows(tmp_path)) == len(numbers(tmp_path))


def test_a_writer_with_other_rules_is_refused_while_the_folder_is_still_empty(tmp_path):
    first = ResultsFolder(tmp_path, Settings())
    with pytest.raises(NavmetricsError, match=r"success_radius 0\.2, not 0\.3"):
        ResultsFolder(tmp_path, Settings(success_radius=0.3))
    del first
    wider = Settings(success_radius=0.3)
    late = ResultsFolder(tmp_path)
    ResultsFolder(tmp_path, wider).add([scored(1)], wider)
    with pytest.raises(NavmetricsError, match=r"success_radius 0\.3, not 0\.2"):
        late.add([scored(2)], Settings())
    assert len(ResultsFolder(tmp_path, wider)) == 1


@pytest.mark.parametrize(
    ("stored", "measured", "now", "accepted"),
    [
        ({"robot_radius": 0.22, "max_speed": 2.0}, {}, {}, True),
        ({"robot_radius": 0.22}, {}, {"robot_radius": 0.24}, True),
        ({"robot_radius": 0.22}, {}, {"robot_radius": 0.25}, False),
        ({"robot_radius": 0.4}, {}, {}, False),
        ({"max_speed": 0.5}, {}, {}, False),
        ({}, {"robot_radius": 0.105}, {"robot_radius": 0.1}, True),
        ({}, {"robot_radius": 0.105}, {"robot_radius": 0.22}, False),
        ({}, {"max_speed": 0.5}, {"max_speed": 0.5}, True),
        ({}, {}, {"max_speed": 0.5}, False),
    ],
)
def test_rules_that_can_be_read_from_nav2(tmp_path, stored, measured, now, accepted):
    ResultsFolder(tmp_path).add([scored(1, **stored, **measured)], Settings(**stored))
    with nullcontext() if accepted else pytest.raises(NavmetricsError, match="were scored with"):
        assert ResultsFolder(tmp_path, Settings(**now)).add([scored(2)], Settings(**now))


def test_a_folder_of_format_1_takes_new_episodes(tmp_path):
    folder = shutil.copytree(ROOT / "test/results/format_1", tmp_path / "old")
    before = load_results(folder)
    ((added,),) = add(folder, 1, robot_radius=0.105)
    assert load_results(folder) == [*before, added]


@pytest.mark.parametrize(
    ("file", "edit"),
    [
        ("episodes", {"ne_m": "0,18"}),
        ("episodes", {"spl": float("nan")}),
        ("episodes", {"success": "yes"}),
        ("episodes", {"start": 3}),
        ("episodes", {"labels": {"trial": 1}}),
        ("episodes", {"flags": None}),
        ("episodes", {"success_radius": 0}),
        ("annotations", {"ne_m": "0,18"}),
        ("annotations", {"collisions": -1}),
    ],
)
def test_a_bad_value_is_named_by_readers_and_stops_no_writer(tmp_path, file, edit):
    add(tmp_path, 1)
    navmetrics("annotate", tmp_path, 1, "--note", "a")
    edit_lines(tmp_path / f"{file}.jsonl", lambda line: line | edit)
    for command in (["summary"], ["gate", "--min-sr", 0.5], ["compare", tmp_path]):
        assert f"{file}.jsonl, line 1: {min(edit)} is" in refusal(*command, tmp_path)
    assert len(add(tmp_path, 2)[0]) == 1
