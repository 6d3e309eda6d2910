import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navmetrics_ros.sources.bags.blocks import Block
from navmetrics_ros.sources.bags.ordering import in_playing_order
from navmetrics_ros.sources.bags.storage import Piece
from support.bag_writer import write_bag
from support.recordings import SECOND, message, played, read, stream


def jittered(messages):
    rng = random.Random(0)
    return [(time_ns + rng.randrange(SECOND // 2), *rest) for time_ns, *rest in messages]


def by_topic(messages):
    return sorted(messages, key=lambda message: message[1])


def with_map(messages):
    return [message(messages[0][0], "/map", 10**6 + len(messages)), *messages]


SCENARIOS = {
    "slightly out of order": [jittered(stream())],
    "topic by topic": [by_topic(stream())],
    "dated a second ahead": [
        [(t + SECOND * (i % 7 == 0), *rest) for i, (t, *rest) in enumerate(stream())]
    ],
    "reset": [stream(), stream(first_number=3000)],
    "reset to an earlier time": [stream(), stream(start_s=0, first_number=3000)],
    "reset that a latched topic opens": [with_map(stream()), with_map(stream(2400))],
    "short pass, then a long one": [stream(600), stream(6000, first_number=600)],
    "three jittered passes": [jittered(stream(1500, first_number=1500 * i)) for i in range(3)],
}


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"chunk_size": 3000, "compression": "chunk"},
        {"chunk_size": 3000, "crc": False},
        {"storage": "sqlite3"},
        {"storage": "sqlite3", "split_every": 1500},
    ],
    ids=str,
)
def test_order_depends_on_neither_storage_nor_batch_size(tmp_path, name, layout):
    passes = SCENARIOS[name]
    bag = write_bag(tmp_path / "run", [message for one in passes for message in one], **layout)
    assert read(bag) == read(bag, batch_bytes=1) == played(*passes)


def ordered(rows, piece_rows, batch_bytes):
    blocks = [
        Block.pack(*zip(*rows[start : start + piece_rows], strict=True))
        for start in range(0, len(rows), piece_rows)
    ]
    pieces = [Piece(int(block.times_ns.min()), int(block.times_ns.max()), None) for block in blocks]
    return [
        (arrival, block.buffer[start : start + size])
        for block, *_ in in_playing_order(
            pieces, blocks.__getitem__, print, batch_bytes=batch_bytes
        )
        for arrival, start, size in zip(block.times_ns, block.starts, block.sizes, strict=True)
    ]


@settings(max_examples=300)
@given(
    steps=st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from([0, 0, 1, 1, 2, 5, -1, -1, -3, -9])),
        min_size=1,
        max_size=40,
    ),
    piece_rows=st.integers(1, 9),
    batch_bytes=st.sampled_from([1, 300, 10**6]),
)
def test_any_log_times_give_the_same_arrivals_however_they_are_cut(steps, piece_rows, batch_bytes):
    rows, time_s = [], 1000
    for number, (channel, step_s) in enumerate(steps):
        time_s += step_s
        rows.append((channel, time_s * SECOND, bytes([number]) * 200))
    whole = ordered(rows, len(rows), 10**6)
    assert sorted(data for _, data in whole) == [row[2] for row in rows]
    assert [arrival for arrival, _ in whole] == sorted({arrival for arrival, _ in whole})
    assert ordered(rows, piece_rows, batch_bytes) == whole
