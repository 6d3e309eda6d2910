"""The blocks in the index give what the lines give, whatever has happened to either."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import fields, replace

import pytest

from navmetrics_ros import Episode, NavmetricsError, load_results
from navmetrics_ros.results import blocks
from navmetrics_ros.results.index import Index, locked, read_record
from navmetrics_ros.results.record import Record
from navmetrics_ros.results.values import all_fit, first_fault
from support.records import episode

ODD = (None, True, 0, 2, -1, 0.0, -0.0, 2.0, 0.5, -0.5, 1e100, 10**400, "", "a", "aborted")
ODD += (float("nan"), float("inf"), -float("inf"), [], ["a"], [1, 2, None], [1, None, 3], {})
ODD += ({"a": "b"}, {"a": 1.5}, [{"x": 1.0}], [{"x": float("nan")}])


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4000)


def fill(folder, count):
    episodes = [episode(number, ne_m=number / 100) for number in range(count)]
    with locked(folder) as index:
        for each in episodes:
            index.append("episodes.jsonl", [each.to_dict()])
    return episodes


def seen(record, caplog):
    found = repr(list(record.annotated())), list(record.faults.items()), caplog.messages
    caplog.clear()
    return found


@pytest.mark.parametrize("seed", range(8))
def test_indexed_and_plain_readings_agree_after_any_change(tmp_path, seed, caplog):
    chance, path = random.Random(seed), tmp_path / "episodes.jsonl"

    def line():
        changes = [{}] * 6 + [{"spl": "x"}, {"restored_after": episode(3).episode_id}]
        stored = episode(chance.randrange(40), ne_m=chance.random()).to_dict()
        return stored | chance.choice(changes)

    def text(count):
        return "".join(json.dumps(line()) + "\n" for _ in range(count)).encode()

    def edited(data):
        at = chance.randrange(len(data) + 1)
        return data[:at] + data[at:].replace(b'"ne_m":0.', b'"ne_m":7.', 1)

    fill(tmp_path, 20)
    changes = (
        edited,
        lambda data: data + text(4),
        lambda data: data[: -chance.randrange(1, 5000)],
        lambda data: text(1) + data,
        lambda data: b"".join(sorted(data.splitlines(keepends=True), reverse=True)),
        lambda _: text(20),
    )
    with_blocks = 0
    for _ in range(25):
        if chance.random() < 0.5:
            path.write_bytes(chance.choice(changes)(path.read_bytes()))
        else:
            with locked(tmp_path) as index:
                index.append("episodes.jsonl", [line() for _ in range(chance.randrange(5))])
                assert list(index.annotated()) == list(index.values())
        with_blocks += bool(Index(tmp_path).stored_blocks())
        caplog.clear()
        plain = seen(Record(tmp_path, as_objects=True), caplog)
        assert seen(Record(tmp_path), caplog) == plain
        assert seen(read_record(tmp_path, as_objects=chance.random() < 0.5), caplog) == plain
    assert with_blocks > 15


def test_only_the_lines_after_the_last_block_are_parsed(tmp_path, monkeypatch):
    episodes, parsed = fill(tmp_path, 20), []
    monkeypatch.setattr(blocks, "_check_version", parsed.append)
    assert load_results(tmp_path) == episodes
    assert {line["episode_id"] for line in parsed} == {x.episode_id for x in episodes[18:]}


def edit_line(folder, number):
    lines = (path := folder / "episodes.jsonl").read_text().splitlines(keepends=True)
    lines[number] = json.dumps(json.loads(lines[number]) | {"note": "edited"}) + "\n"
    path.write_text("".join(lines))


@pytest.mark.parametrize("change", ["removed", "edited"])
def test_a_reader_leaves_a_large_folder_indexed(tmp_path, monkeypatch, change):
    episodes = fill(tmp_path, 90)
    edit_line(tmp_path, 9)
    episodes[9] = replace(episodes[9], note="edited")
    if change == "removed":
        (tmp_path / ".index.sqlite").unlink()
    assert list(read_record(tmp_path).episodes) == episodes
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "_check_version", (parsed := []).append)
        assert list(read_record(tmp_path).episodes) == episodes
    assert len(parsed) < 5
    with locked(tmp_path) as index:
        index.append("episodes.jsonl", [episode(90).to_dict()])
        assert list(index.values()) == load_results(tmp_path) == [*episodes, episode(90)]


def test_a_reader_does_not_wait_for_a_writer(tmp_path):
    episodes = fill(tmp_path, 90)
    (tmp_path / ".index.sqlite").unlink()
    with locked(tmp_path):
        assert list(read_record(tmp_path).episodes) == episodes
    assert not (tmp_path / ".index.sqlite").exists()


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blocks SET data = (SELECT data FROM blocks ORDER BY end LIMIT 1)",
        "UPDATE blocks SET data = substr(data, 1, 300)",
        "UPDATE blocks SET data = NULL",
        "UPDATE blocks SET end = end + 1",
        "DELETE FROM blocks WHERE end = (SELECT min(end) FROM blocks)",
        "DROP TABLE blocks",
    ],
)
def test_damage_that_the_index_does_not_notice_changes_nothing(tmp_path, monkeypatch, damage):
    monkeypatch.setattr("navmetrics_ros.results.database.stamp_of", lambda _: "")
    episodes = fill(tmp_path, 20)
    assert Index(tmp_path).stored_blocks()
    with closing(sqlite3.connect(tmp_path / ".index.sqlite")) as db, db:
        db.execute(damage)
    assert load_results(tmp_path) == episodes


def test_values_keep_their_types(tmp_path):
    odd = {"timeout": 60, "collisions": 2.0, "start": (-0.0, 1, None), "note": "caf\udce9"}
    episodes = [replace(episode(number), **odd if number % 2 else {}) for number in range(9)]
    with locked(tmp_path) as index:
        index.append("episodes.jsonl", [each.to_dict() | {"new": 1} for each in episodes])
    assert Index(tmp_path).stored_blocks()
    assert repr(load_results(tmp_path)) == repr(episodes)


@pytest.mark.parametrize("name", ["spl", "soft_spl", "sct", "ndtw", "sdtw"])
def test_a_share_that_was_typed_as_a_percentage_is_refused(tmp_path, name):
    (tmp_path / "episodes.jsonl").write_text(json.dumps(episode(1).to_dict() | {name: 85}) + "\n")
    with pytest.raises(NavmetricsError, match=f"line 1.*{name}.*from 0 to 1"):
        load_results(tmp_path)


def test_columns_fit_exactly_when_every_line_does():
    chance, good = random.Random(0), json.loads(json.dumps(episode().to_dict()))
    for field in fields(Episode):
        fitting = [x for x in ODD if not first_fault({field.name: x}, Episode)]
        for odd in ODD:
            alike = [x for x in fitting if type(x) is type(odd)] or fitting
            values = chance.choices(chance.choice([alike, fitting]), k=4)
            values.insert(chance.randrange(5), odd)
            columns = {name: [x] for name, x in good.items()} | {field.name: values}
            assert all_fit(columns, Episode) == (not first_fault({field.name: odd}, Episode))
