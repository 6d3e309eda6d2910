"""Files that are cut off, end in zeros, or have a hole."""

import random

import pytest
from mcap.reader import make_reader

from navmetrics_ros.core.errors import NavmetricsError
from support.bag_writer import write_bag
from support.recordings import played, read, storage_file, stream

MESSAGES = stream(1500)
CHUNKED = [
    {"chunk_size": 8000, "compression": packing, "crc": crc}
    for packing in (None, "chunk", "lz4")
    for crc in (True, False)
]


def chunks_of(file):
    with file.open("rb") as opened:
        return make_reader(opened).get_summary().chunk_indexes


def salvage(file, content, **options):
    file.write_bytes(content)
    try:
        return read(file, **options)
    except NavmetricsError:
        return []


@pytest.mark.parametrize("layout", CHUNKED, ids=str)
@pytest.mark.parametrize("zeros", [False, True])
def test_a_cut_mcap_gives_every_intact_chunk(tmp_path, layout, zeros):
    file = storage_file(write_bag(tmp_path / "run", MESSAGES, **layout))
    content, chunks, expected = file.read_bytes(), chunks_of(file), played(MESSAGES)
    ends = [chunk.chunk_start_offset + chunk.chunk_length for chunk in chunks]
    for cut in [*random.Random(0).sample(range(ends[-1]), 25), ends[2] - 1, ends[2], ends[2] + 1]:
        rows = salvage(file, content[:cut].ljust(len(content) * zeros, b"\0"), damaged=True)
        intact_ns = [c.message_end_time for c, end in zip(chunks, ends, strict=True) if end <= cut]
        assert rows == expected[: len(rows)]
        assert len(rows) >= sum(message[0] < max(intact_ns, default=0) for message in MESSAGES)


@pytest.mark.parametrize(
    ("layout", "at_most_lost"),
    [
        ({}, 0.25),
        ({"chunked": False}, 0.02),
        ({"compression": "chunk"}, 0.25),
        ({"compression": "file"}, 0.25),
        ({"storage": "sqlite3"}, 0.03),  # The tables before the first message take 2.5%.
        ({"storage": "sqlite3", "compression": "file"}, 0.25),
    ],
    ids=str,
)
@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize(("count", "size"), [(2400, 400), (120, 9000)])
def test_any_cut_file_gives_its_start(tmp_path, layout, at_most_lost, zeros, count, size):
    messages = stream(count, size=size)
    file = storage_file(write_bag(tmp_path / "run", messages, **layout))
    content, expected = file.read_bytes(), played(messages)
    for cut in random.Random(0).sample(range(len(content) * 19 // 20), 8):
        rows = salvage(file, content[:cut].ljust(len(content) * zeros, b"\0"), damaged=True)
        assert rows == expected[: len(rows)]
        two_pages_of_rows = 20 * ("storage" in layout)
        assert len(rows) >= (cut / len(content) - at_most_lost) * count - two_pages_of_rows - 1


def test_a_cut_warns_once(tmp_path, caplog):
    file = storage_file(write_bag(tmp_path / "run", MESSAGES))
    assert salvage(file, file.read_bytes()[:50_000], damaged=True)
    (warning,) = caplog.messages
    assert "run_0.mcap is cut off" in warning


def test_a_lost_summary_loses_no_message(tmp_path):
    file = storage_file(write_bag(tmp_path / "run", MESSAGES, chunk_size=8000))
    content = file.read_bytes()
    assert salvage(file, content[:-300]) == played(MESSAGES)
    assert salvage(file, content[:-300] + b"x" * 100 + content[-200:]) == played(MESSAGES)


@pytest.mark.parametrize("layout", CHUNKED, ids=str)
@pytest.mark.parametrize("summary_kept", [True, False])
@pytest.mark.parametrize("offset", [0, 300])
def test_a_damaged_chunk_is_reported_and_the_rest_read(
    tmp_path, caplog, layout, summary_kept, offset
):
    file = storage_file(write_bag(tmp_path / "run", MESSAGES, **layout))
    content, chunk = bytearray(file.read_bytes()), chunks_of(file)[5]
    start, end = chunk.chunk_start_offset + offset, chunk.chunk_start_offset + chunk.chunk_length
    content[start:end] = bytes(end - start)
    rows = salvage(file, content if summary_kept else content[:-100], damaged=True)
    span = range(chunk.message_start_time, chunk.message_end_time + 1)
    found = {row[3] for row in rows}
    assert {m[3] for m in MESSAGES if m[0] not in span} <= found < {m[3] for m in MESSAGES}
    (warning,) = caplog.messages
    assert "messages are missing there" in warning


def test_zeros_from_within_a_chunks_last_message_are_noticed(tmp_path):
    file = storage_file(write_bag(tmp_path / "run", MESSAGES, chunk_size=8000, crc=False))
    content, chunk = bytearray(file.read_bytes()), chunks_of(file)[5]
    end = chunk.chunk_start_offset + chunk.chunk_length
    content[end - 10 : end + 100] = bytes(110)
    assert {row[3] for row in salvage(file, content, damaged=True)} < {m[3] for m in MESSAGES}


def test_a_checksum_catches_one_changed_byte(tmp_path):
    file = storage_file(write_bag(tmp_path / "run", MESSAGES, chunk_size=8000))
    data = MESSAGES[700][3]
    rows = salvage(file, file.read_bytes().replace(data, data[:-1] + b"?"), damaged=True)
    found, all_data = {row[3] for row in rows}, [message[3] for message in MESSAGES]
    per_chunk = 8000 // (len(data) + 31) + 1
    assert {*all_data[: 700 - per_chunk], *all_data[700 + per_chunk :]} <= found
    assert found <= set(all_data) - {data}


@pytest.mark.parametrize("size", [400, 9000])
def test_a_hole_in_a_database_is_reported_and_the_rest_read(tmp_path, caplog, size):
    messages = stream(600, size=size)
    file = storage_file(write_bag(tmp_path / "run", messages, storage="sqlite3"))
    content = bytearray(file.read_bytes())
    start = content.index(messages[300][3][:40]) // 4096 * 4096
    content[start : start + 8192] = bytes(8192)
    found = {row[3] for row in salvage(file, content, damaged=True)}
    assert {m[3] for m in messages[:270] + messages[330:]} <= found < {m[3] for m in messages}
    (warning,) = caplog.messages
    assert "messages are missing there" in warning


def test_a_damaged_compressed_message_is_reported(tmp_path):
    messages = stream(30)
    broken = (*messages[-1][:3], b"\x28\xb5\x2f\xfd\xff\xff")
    assert read(write_bag(tmp_path / "run", [*messages, broken]), damaged=True) == played(messages)


@pytest.mark.parametrize(
    "layout",
    [*CHUNKED[1::2], {"chunked": False}, {"storage": "sqlite3"}, {"compression": "file"}],
    ids=str,
)
def test_random_damage_raises_nothing_but_a_clear_error(tmp_path, layout):
    file = storage_file(write_bag(tmp_path / "run", stream(300), **layout))
    content, rng, outcomes = file.read_bytes(), random.Random(0), []
    for _ in range(60):
        changed = bytearray(content)
        for at in rng.sample(range(len(content)), 20):
            changed[at] = rng.randrange(256)
        outcomes.append(len(salvage(file, changed, damaged=None)))
    assert max(outcomes) <= 300
