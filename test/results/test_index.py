"""The index never says other than the record, and a large folder's exports are never stale."""

import json
import os
import random
import shutil
import sqlite3

import pytest

from navmetrics_ros import load_results, summarise
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.results import blocks, exports, folder, record
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.index import Index, locked
from navmetrics_ros.results.reading import load_paths
from support.cli import navmetrics, refusal
from support.records import edit_lines, episode, scored, table_rows


def add(path, *numbers, **fields):
    return ResultsFolder(path).add([scored(number, **fields) for number in numbers], Settings())


def stored_summary(path):
    return json.loads((path / "summary.json").read_text())


@pytest.fixture
def large(tmp_path, monkeypatch):
    """Five episodes, where three are ordinary."""
    for module in (exports, folder):
        monkeypatch.setattr(module, "ORDINARY_EPISODES", 3)
    add(tmp_path, 1, 2, 3, 4, 5)
    ResultsFolder(tmp_path, refresh=True)
    return tmp_path


@pytest.mark.parametrize("damage", ["deleted", "cut", "text", "other id", "older"])
def test_a_damaged_index_is_rebuilt_also_under_a_running_writer(tmp_path, damage):
    add(tmp_path, 1)
    writer, index = ResultsFolder(tmp_path), tmp_path / ".index.sqlite"
    older = index.read_bytes()
    writer.add([scored(2)], Settings())
    now = index.read_bytes()
    index.unlink()
    if damage != "deleted":
        other = now.replace(b"ep00000000000002", b"ep00000000000007")
        index.write_bytes({"cut": now[:9000], "other id": other, "older": older}.get(damage, b"x"))
    assert writer.add([scored(2), scored(3)], Settings()) == [episode(3)]
    assert len(writer) == len(load_results(tmp_path)) == len(table_rows(tmp_path)) == 3


def test_an_index_that_fails_in_use_is_rebuilt(tmp_path):
    add(tmp_path, 1, 2)
    with locked(tmp_path) as index:
        index.rows("DROP TABLE episodes")
        assert list(index.values()) == [episode(1), episode(2)]


def test_episodes_are_stored_where_no_index_can_be_written(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def without_space(home, **options):
        connection = connect(home, **options)
        if home != ":memory:":
            connection.execute("PRAGMA max_page_count = 1")
        return connection

    monkeypatch.setattr(sqlite3, "connect", without_space)
    assert [len(add(tmp_path, number)) for number in (1, 1, 2)] == [1, 0, 1]
    assert len(table_rows(tmp_path)) == 2


def test_an_edit_that_keeps_the_size_and_time_is_noticed(tmp_path):
    add(tmp_path, 1, 2)
    path = tmp_path / "episodes.jsonl"
    status = path.stat()
    path.write_text(path.read_text().replace('"ne_m":0.1', '"ne_m":"a"', 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "episodes.jsonl, line 1: ne_m is" in refusal("annotate", tmp_path, 1, "--note", "a")


@pytest.mark.parametrize("seed", range(5))
def test_the_index_agrees_with_the_record_after_any_appends_and_edits(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / "episodes.jsonl"
    names = [episode(number).episode_id for number in range(12)]
    path.touch()
    for _ in range(25):
        line = episode(chance.randrange(12), ne_m=chance.random()).to_dict()
        line |= chance.choice([{}, {}, {"spl": "x"}, {"restored_after": chance.choice(names)}])
        if chance.random() < 0.2:
            path.write_bytes(path.read_bytes()[: -chance.randrange(1, 3000)])
        with locked(tmp_path) as index:
            index.append("episodes.jsonl", [line])
            index.append("annotations.jsonl", [vars(Annotation(chance.choice(names), 0.3))])
            truth = record.Record(tmp_path)
            assert (index.annotated(), index.faults()) == (list(truth.annotated()), truth.faults)


def test_writers_in_turn_keep_the_exports_current(tmp_path):
    writers = ResultsFolder(tmp_path), ResultsFolder(tmp_path)
    for number in range(8):
        writer, name = writers[number % 2], episode(number).episode_id
        writer.add([scored(number, ne_m=number / 20)], Settings())
        if number % 3 == 0:
            writer.annotate([Annotation(name, ne_m=1.0)])
        episodes = load_results(tmp_path)
        assert stored_summary(tmp_path) == writer.summary() == summarise(episodes)
        assert [float(row["ne_m"]) for row in table_rows(tmp_path)] == [e.ne_m for e in episodes]


def test_a_large_folder_has_current_exports_or_none(large, caplog):
    add(large, 6)
    assert len(table_rows(large)) == 6
    assert not (large / "summary.json").exists()
    assert "navmetrics refresh" in caplog.text
    assert "Episode 2:" in navmetrics("annotate", large, 2, "--ne", "45cm").output
    assert not (large / "episodes.csv").exists()
    assert "hold 6 episodes" in navmetrics("refresh", large).output
    assert table_rows(large)[1]["ne_m"] == "0.45"
    assert stored_summary(large) == summarise(load_results(large))


def test_a_writer_that_was_asked_for_a_large_summary_keeps_it_current(large):
    writer = ResultsFolder(large)
    writer.summary()
    add(large, 6, ne_m=1.0)
    writer.add([scored(7)], Settings())
    assert stored_summary(large) == writer.summary() == summarise(load_results(large))


def test_an_edited_table_of_a_large_folder_is_kept(large):
    (large / "episodes.csv").write_text("my edits")
    add(large, 6)
    assert (large / "episodes.edited-1.csv").read_text() == "my edits"


def test_a_large_folder_is_not_read_to_add_or_annotate_an_episode(large, monkeypatch):
    checked, check = set(), blocks._check_version
    monkeypatch.setattr(
        blocks, "_check_version", lambda line: checked.add(line["episode_id"]) or check(line)
    )
    add(large, 6)
    assert navmetrics("annotate", large, 3, "--note", "a").exit_code == 0
    assert checked == {episode(number).episode_id for number in (1, 3, 6)}


@pytest.mark.parametrize("index", ["current", "outdated", "absent"])
def test_reading_a_small_folder_writes_nothing_and_needs_no_index(tmp_path, index):
    episodes, copy = add(tmp_path / "run", 1, 2), tmp_path / "run"
    if index == "absent":
        copy = shutil.copytree(copy, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    elif index == "outdated":
        edit_lines(copy / "episodes.jsonl", lambda line: line)
    files = {path: path.stat().st_ctime_ns for path in (copy, *copy.iterdir())}
    assert load_results(copy) == list(Index(copy).values()) == episodes
    assert len(load_paths(copy)) == 2
    assert navmetrics("summary", copy).exit_code == 0
    assert {path: path.stat().st_ctime_ns for path in (copy, *copy.iterdir())} == files


def test_paths_are_found_in_lines_that_were_written_otherwise(tmp_path):
    add(tmp_path, 1, 2)
    edit_lines(tmp_path / "trajectories.jsonl", lambda line: dict(sorted(line.items())))
    assert [each.driven.tolist() for each in load_paths(tmp_path).values()] == [[[0, 1, 2]]] * 2


def test_a_name_that_is_no_unicode_is_stored(tmp_path):
    assert [len(add(tmp_path, 1, source="caf\udce9")) for _ in range(2)] == [1, 0]
