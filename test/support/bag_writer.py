"""Writes bags as rosbag2 lays them out, from messages that are already serialised."""

import functools
import itertools
import sqlite3
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import yaml
import zstandard
from mcap.writer import CompressionType, IndexType, Writer


def write_bag(
    path,
    messages,
    *,
    storage="mcap",
    empty_topics=(),
    split_every=None,
    compression=None,
    metadata=True,
    definitions=True,
    **storage_options,
):
    """Write the bag folder `path` and return it.

    messages: (log_time_ns, topic, type_name, cdr_bytes), stored in the order given.
    storage: "mcap" or "sqlite3". The files are NAME_0.mcap or NAME_0.db3, and so on.
    empty_topics: (topic, type_name) pairs, or a mapping, of channels with no messages.
    split_every: the number of messages in each file.
    compression: None, "file", "message", and for MCAP "chunk" (the same as "zstd") or "lz4".
    metadata: whether to write metadata.yaml.
    definitions: True stores those of the standard types, a mapping from type name to text adds
        to them, and False stores none.
    storage_options: for MCAP `chunk_size`, `chunked`, `indexed`, `summary`, `crc` and
        `missing_encoding`; for sqlite3 `foxy`; for both `serialization`.
    """
    path = Path(path)
    path.mkdir(parents=True)
    file_class = {"mcap": _McapFile, "sqlite3": _SqliteFile}[storage]
    if compression in ("chunk", "zstd", "lz4"):
        storage_options["chunk_compression"] = compression
    if compression == "message":
        pack = zstandard.ZstdCompressor().compress
        messages = ((*message[:3], pack(message[3])) for message in messages)
    empty = empty_topics.items() if isinstance(empty_topics, Mapping) else empty_topics
    counts = Counter(dict.fromkeys(map(tuple, empty), 0))
    files = []
    for number, part in enumerate(_parts(messages, split_every)):
        target = path / f"{path.name}_{number}{file_class.suffix}"
        entry = _fill(file_class(target, **storage_options), part, counts, definitions)
        if compression == "file":
            target = _compress(target)
        files.append({"path": target.name, **entry})
    if metadata:
        mode = compression.upper() if compression in ("file", "message") else ""
        document = {"rosbag2_bagfile_information": _metadata(storage, mode, files, counts)}
        (path / "metadata.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return path


def _parts(messages, size):
    messages = iter(messages)
    yield itertools.islice(messages, size)
    for first in messages:
        yield itertools.chain([first], itertools.islice(messages, size - 1))


def _fill(file, messages, counts, definitions):
    ids = {key: file.add_channel(*key, _definition(key[1], definitions)) for key in counts}
    before, earliest, latest = sum(counts.values()), 2**63 - 1, 0
    for time_ns, topic, type_name, data in messages:
        key, time_ns = (topic, type_name), int(time_ns)
        if key not in ids:
            ids[key] = file.add_channel(*key, _definition(type_name, definitions))
        file.add_message(ids[key], time_ns, data)
        counts[key] += 1
        earliest, latest = min(earliest, time_ns), max(latest, time_ns)
    file.close()
    return _extent(earliest, latest, sum(counts.values()) - before)


def _extent(earliest, latest, count):
    return {
        "starting_time": {"nanoseconds_since_epoch": earliest},
        "duration": {"nanoseconds": max(0, latest - earliest)},
        "message_count": count,
    }


def _compress(path):
    packed = path.with_name(path.name + ".zstd")
    with path.open("rb") as source, packed.open("wb") as target:
        zstandard.ZstdCompressor().copy_stream(source, target, size=path.stat().st_size)
    path.unlink()
    return packed


def _metadata(storage, mode, files, counts):
    starts = [file["starting_time"]["nanoseconds_since_epoch"] for file in files]
    ends = [t + file["duration"]["nanoseconds"] for t, file in zip(starts, files, strict=True)]
    topic = {"serialization_format": "cdr", "offered_qos_profiles": "", "type_description_hash": ""}
    return {
        "version": 8,
        "storage_identifier": storage,
        **_extent(min(starts), max(ends), sum(counts.values())),
        "topics_with_message_count": [
            {"topic_metadata": {"name": name, "type": kind, **topic}, "message_count": count}
            for (name, kind), count in counts.items()
        ],
        "compression_format": "zstd" if mode else "",
        "compression_mode": mode,
        "relative_file_paths": [file["path"] for file in files],
        "files": files,
        "custom_data": None,
        "ros_distro": "jazzy",
    }


def _definition(type_name, definitions):
    if isinstance(definitions, Mapping):
        return definitions.get(type_name) or _standard_definition(type_name)
    return _standard_definition(type_name) if definitions else ""


@functools.cache
def _standard_types():
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)


@functools.cache
def _standard_definition(type_name):
    store = _standard_types()
    return store.generate_msgdef(type_name, ros_version=2)[0] if type_name in store.types else ""


class _McapFile:
    suffix = ".mcap"

    def __init__(
        self,
        path,
        *,
        chunk_compression=None,
        chunk_size=768 * 1024,
        chunked=True,
        indexed=True,
        summary=True,
        crc=True,
        missing_encoding="unknown",
        serialization="cdr",
    ):
        kinds = {None: CompressionType.NONE, "lz4": CompressionType.LZ4}
        indexes = IndexType.MESSAGE if indexed else IndexType.NONE
        self._missing_encoding, self._serialization = missing_encoding, serialization
        self._stream = path.open("wb")
        self._writer = Writer(
            self._stream,
            chunk_size=chunk_size,
            compression=kinds.get(chunk_compression, CompressionType.ZSTD),
            index_types=indexes | IndexType.CHUNK if summary else indexes,
            repeat_channels=summary,
            repeat_schemas=summary,
            use_chunking=chunked,
            use_statistics=summary,
            use_summary_offsets=summary,
            enable_crcs=crc,
        )
        self._writer.start(profile="ros2")

    def add_channel(self, topic, type_name, definition):
        encoding = "ros2msg" if definition else self._missing_encoding
        schema = self._writer.register_schema(type_name, encoding, definition.encode())
        qos = {"offered_qos_profiles": ""}
        return self._writer.register_channel(topic, self._serialization, schema, qos)

    def add_message(self, channel, time_ns, data):
        self._writer.add_message(channel, time_ns, data, time_ns)

    def close(self):
        self._writer.finish()
        self._stream.close()


_FOXY_TABLES = """
CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
    serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,
    timestamp INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
"""
_JAZZY_ADDITIONS = """
ALTER TABLE topics ADD type_description_hash TEXT NOT NULL DEFAULT '';
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
INSERT INTO schema VALUES (4, 'jazzy');
CREATE TABLE metadata(id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL,
    metadata TEXT NOT NULL);
CREATE TABLE message_definitions(id INTEGER PRIMARY KEY, topic_type TEXT NOT NULL,
    encoding TEXT NOT NULL, encoded_message_definition TEXT NOT NULL,
    type_description_hash TEXT NOT NULL);
"""


class _SqliteFile:
    suffix = ".db3"

    def __init__(self, path, *, foxy=False, serialization="cdr"):
        self._foxy, self._serialization = foxy, serialization
        self._database = sqlite3.connect(path)
        self._database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")
        self._database.executescript(_FOXY_TABLES if foxy else _FOXY_TABLES + _JAZZY_ADDITIONS)

    def add_channel(self, topic, type_name, definition):
        if not self._foxy:
            self._database.execute(
                "INSERT INTO message_definitions VALUES (NULL, ?, ?, ?, '')",
                (type_name, "ros2msg" if definition else "unknown", definition),
            )
        return self._database.execute(
            "INSERT INTO topics(name, type, serialization_format, offered_qos_profiles) "
            "VALUES (?, ?, ?, '')",
            (topic, type_name, self._serialization),
        ).lastrowid

    def add_message(self, channel, time_ns, data):
        row = (channel, time_ns, data)
        self._database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", row)

    def close(self):
        self._database.commit()
        self._database.close()
