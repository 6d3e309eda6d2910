"""Made-up message streams, and what the bag reader makes of them."""

import random

from navmetrics_ros.sources.bags.recording import open_recording

SECOND = 10**9
TYPE = "std_msgs/msg/String"


def message(time_ns, topic, number, size=40):
    """No two are alike, and none holds a zero at its end."""
    noise = random.Random(number).randbytes(size)
    return int(time_ns), topic, TYPE, b"\0\1\0\0" + number.to_bytes(4, "little") + noise + b"!"


def stream(count=3000, *, start_s=100, first_number=0, size=40):
    """Three topics in step at 50 Hz, so that log times tie."""
    topics = ("/odom", "/tf", "/scan")
    return [
        message(start_s * SECOND + i // 3 * SECOND // 50, topics[i % 3], first_number + i, size)
        for i in range(count)
    ]


def flatten(batches):
    """(arrival, topic, type, bytes) of every message, checking what each batch promises."""
    rows, until, progress = [], -1, 0
    for batch in batches:
        assert batch.until > until
        assert progress <= batch.progress <= 1
        assert len({raw.channel for raw in batch.messages}) == len(batch.messages)
        for raw in batch.messages:
            arrivals = raw.arrivals.tolist()
            assert arrivals == sorted(arrivals)
            assert until < arrivals[0] <= arrivals[-1] <= batch.until
            names = (raw.channel.topic, raw.channel.type_name)
            rows += [(arrival, *names, raw.message(i)) for i, arrival in enumerate(arrivals)]
        until, progress = batch.until, batch.progress
    assert len({row[0] for row in rows}) == len(rows)
    return sorted(rows)


def read(path, topics=None, *, damaged=False, **options):
    """All that a recording gives. `damaged` is what it must report; None accepts either."""
    with open_recording(path) as recording:
        topics = {channel.topic for channel in recording.channels} if topics is None else topics
        rows = flatten(recording.batches(topics, **options))
        assert damaged is None or recording.damaged == damaged
    return rows


def played(*passes):
    """The expected rows: each pass by log time, after the one before, with ties 1 ns apart."""
    rows = []
    for messages in passes:
        messages = sorted(messages, key=lambda message: message[0])
        shift = rows[-1][0] + 1 - messages[0][0] if rows else 0
        for time_ns, *rest in messages:
            rows.append((max(time_ns + shift, rows[-1][0] + 1 if rows else 0), *rest))
    return rows


def storage_file(bag):
    (file,) = (path for path in bag.iterdir() if path.name != "metadata.yaml")
    return file


def snapshot(folder):
    """Changes if any file is touched, or made and deleted again."""
    paths = [folder, *folder.rglob("*")]
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}
