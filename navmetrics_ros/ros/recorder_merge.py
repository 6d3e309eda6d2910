"""Adding to a closed bag what its recorder could not be told of in time."""

from __future__ import annotations

import heapq
import tempfile
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from navmetrics_ros.yaml_files import read_yaml


def message_counts(bag: Path) -> dict[str, int]:
    """The topics of a closed bag, with the number of messages on each."""
    entries = _metadata(bag)["topics_with_message_count"] or ()
    return {entry["topic_metadata"]["name"]: int(entry["message_count"]) for entry in entries}


def merge_into(bag: Path, others: Sequence[Path], last: Sequence[tuple[str, bytes]]) -> None:
    """Rewrite `bag` with the messages of the other bags, and then `last` (topic, bytes).

    Those are timed as the very end of the recording: later, they would make its last episode seem
    to go on without odometry. The bag is replaced only once the new one is complete.
    """
    with tempfile.TemporaryDirectory(prefix=f".{bag.name}.", dir=bag.parent) as scratch:
        merged = Path(scratch, "new", bag.name)
        merged.parent.mkdir()
        _write(merged, [bag, *others], last)
        old = bag.rename(Path(scratch, "old"))
        try:
            merged.rename(bag)
        except OSError:
            old.rename(bag)
            raise


def _write(target: Path, bags: Sequence[Path], last: Sequence[tuple[str, bytes]]) -> None:
    """The writer closes its bag when it goes out of scope; Humble's has no other way."""
    import rosbag2_py

    storage = _metadata(bags[0])["storage_identifier"]

    def opened(kind: Any, path: Path) -> Any:
        handle = kind()
        options = rosbag2_py.StorageOptions(uri=str(path), storage_id=storage)
        handle.open(options, rosbag2_py.ConverterOptions("", ""))
        return handle

    readers = [opened(rosbag2_py.SequentialReader, bag) for bag in bags]
    writer = opened(rosbag2_py.SequentialWriter, target)
    topics = {
        topic.name: topic for reader in readers for topic in reader.get_all_topics_and_types()
    }
    for topic in topics.values():
        writer.create_topic(topic)
    time_ns = 0
    for name, data, time_ns in heapq.merge(*map(_messages, readers), key=itemgetter(2)):
        writer.write(name, data, time_ns)
    for name, data in last:
        if name in topics:
            writer.write(name, data, time_ns)


def _messages(reader: Any) -> Iterator[tuple[str, bytes, int]]:
    while reader.has_next():
        yield reader.read_next()


def _metadata(bag: Path) -> Any:
    return read_yaml(bag / "metadata.yaml", what="bag metadata")["rosbag2_bagfile_information"]
