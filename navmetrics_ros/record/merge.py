"""Adding to a closed bag what its recorder could not be told of in time."""

from __future__ import annotations

import heapq
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from navmetrics_ros.core.yaml_files import read_yaml

Message = tuple[str, bytes, int]
"""The topic, the serialised message and its time in nanoseconds."""


def message_counts(bag: Path) -> dict[str, int]:
    """The topics of a closed bag, with the number of messages on each."""
    entries = _metadata(bag)["topics_with_message_count"] or ()
    return {entry["topic_metadata"]["name"]: int(entry["message_count"]) for entry in entries}


def merge_into(bag: Path, others: Sequence[Path]) -> None:
    """Rewrite `bag` with the other bags' messages. It is replaced once the new one is complete."""
    with tempfile.TemporaryDirectory(prefix=f".{bag.name}.", dir=bag.parent) as scratch:
        merged = Path(scratch, "new", bag.name)
        merged.parent.mkdir()
        readers = [_reader(each) for each in (bag, *others)]
        topics = {
            each.name: each for reader in readers for each in reader.get_all_topics_and_types()
        }
        messages = heapq.merge(*map(_messages, readers), key=itemgetter(2))
        _write(merged, _storage(bag), topics.values(), messages)
        old = bag.rename(Path(scratch, "old"))
        try:
            merged.rename(bag)
        except OSError:
            old.rename(bag)
            raise


def append_to(bag: Path, topic: str, messages: Sequence[bytes]) -> None:
    """Add messages on one of the bag's topics, as a second file, which is quick for any bag.

    They are timed as its very end. Any later, and its last episode would seem to go on without
    odometry.
    """
    import rosbag2_py

    metadata, storage = _metadata(bag), _storage(bag)
    start_ns = int(metadata["starting_time"]["nanoseconds_since_epoch"])
    end_ns = start_ns + int(metadata["duration"]["nanoseconds"]) + 1
    topics = [each for each in _reader(bag).get_all_topics_and_types() if each.name == topic]
    with tempfile.TemporaryDirectory(prefix=f".{bag.name}.", dir=bag.parent) as scratch:
        tail = Path(scratch, "tail")
        _write(tail, storage, topics, [(topic, data, end_ns) for data in messages])
        (file,) = _metadata(tail)["relative_file_paths"]
        (tail / file).rename(bag / second_file(metadata["relative_file_paths"][0], bag=bag.name))
    rosbag2_py.Reindexer().reindex(rosbag2_py.StorageOptions(uri=str(bag), storage_id=storage))


def second_file(first: str, *, bag: str) -> str:
    """The name that follows NAME_0.mcap, or from Lyrical on 0_NAME_TIME.mcap, when reindexing."""
    path = Path(first)
    return f"{bag}_1{path.suffix}" if path.stem == f"{bag}_0" else f"1{first.removeprefix('0')}"


def _write(bag: Path, storage: str, topics: Iterable[Any], messages: Iterable[Message]) -> None:
    """The writer closes its bag when it goes out of scope; Humble's has no other way."""
    writer = _open("SequentialWriter", bag, storage)
    for topic in topics:
        writer.create_topic(topic)
    for message in messages:
        writer.write(*message)


def _reader(bag: Path) -> Any:
    return _open("SequentialReader", bag, _storage(bag))


def _open(kind: str, bag: Path, storage: str) -> Any:
    import rosbag2_py
    from rclpy.impl.logging_severity import LoggingSeverity
    from rclpy.logging import set_logger_level

    # It logs an error for each action's feedback, whose definition it cannot find. Real ones raise.
    set_logger_level("rosbag2_cpp", LoggingSeverity.FATAL)
    handle = getattr(rosbag2_py, kind)()
    options = rosbag2_py.StorageOptions(uri=str(bag), storage_id=storage)
    handle.open(options, rosbag2_py.ConverterOptions("", ""))
    return handle


def _messages(reader: Any) -> Iterator[Message]:
    while reader.has_next():
        yield reader.read_next()


def _storage(bag: Path) -> str:
    return str(_metadata(bag)["storage_identifier"])


def _metadata(bag: Path) -> Any:
    return read_yaml(bag / "metadata.yaml", what="bag metadata")["rosbag2_bagfile_information"]
