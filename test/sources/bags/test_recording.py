import os
import shutil
import sqlite3
import tempfile
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from mcap.reader import make_reader
from rosbags.rosbag1 import Reader, Writer

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.maps.grid import MAX_MAP_CELLS
from navmetrics_ros.sources.bags import compression, recording
from navmetrics_ros.sources.bags.finding import find_recordings
from navmetrics_ros.sources.bags.mcap import chunks as mcap_chunks
from navmetrics_ros.sources.bags.recording import open_recording
from navmetrics_ros.sources.bags.sqlite import rows as sqlite_rows
from navmetrics_ros.sources.bags.storage import MAX_CHUNK_BYTES, MAX_MESSAGE_BYTES
from support.bag_writer import write_bag
from support.data import SAMPLE, external
from support.recordings import SECOND, TYPE, message, played, read, snapshot, storage_file, stream

STORAGES = ["mcap", "sqlite3"]
LAYOUTS = [
    *(
        {"storage": storage, "compression": packing, **extra}
        for storage in STORAGES
        for packing in (None, "file", "message")
        for extra in ({}, {"metadata": False, "split_every": 250})
    ),
    {"compression": "chunk", "chunk_size": 5000},
    {"compression": "lz4", "chunk_size": 5000},
    {"chunk_size": 5000, "crc": False},
    {"chunk_size": 5000},
    {"chunked": False},
    {"chunked": False, "summary": False},
    {"summary": False, "chunk_size": 5000},
    {"indexed": False, "chunk_size": 5000},
    {"indexed": False, "summary": False, "crc": False, "compression": "chunk"},
    {"definitions": False},
    {"definitions": False, "missing_encoding": ""},
    {"storage": "sqlite3", "foxy": True},
    {"storage": "sqlite3", "definitions": False, "serialization": ""},
]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_gives_the_same_messages_and_is_left_alone(tmp_path, layout):
    messages = stream()
    bag = write_bag(tmp_path / "run", messages, empty_topics=[("/bumper", "x/msg/Y")], **layout)
    before = snapshot(tmp_path)
    assert read(bag) == played(messages)
    assert read(bag, ["/tf"], batch_bytes=1) == played(messages[1::3])
    assert read(bag, ["/bumper", "/absent"]) == []
    with open_recording(bag) as opened:
        counts = {channel.topic: count for channel, count in opened.channels.items()}
    assert counts == {"/bumper": 0, "/odom": 1000, "/tf": 1000, "/scan": 1000}
    assert snapshot(tmp_path) == before


def by_mcap_library(path):
    with path.open("rb") as file:
        found = make_reader(file).iter_messages(log_time_order=False)
        return [(m.log_time, channel.topic, schema.name, m.data) for schema, channel, m in found]


def by_sql(path):
    query = """SELECT timestamp, name, type, data FROM messages
        JOIN topics ON topics.id = topic_id ORDER BY messages.id"""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(query).fetchall()


def by_rosbags(path):
    with Reader(path) as reader:
        return [(time_ns, c.topic, c.msgtype, data) for c, time_ns, data in reader.messages()]


def test_the_sample_equals_the_mcap_library():
    bag = SAMPLE / "office_rough"
    assert read(bag) == played(by_mcap_library(bag / "office_rough_0.mcap"))


def test_recorded_bags_equal_their_libraries():
    oracles = {".mcap": by_mcap_library, ".db3": by_sql, ".bag": by_rosbags}
    names = ["nav2_jazzy/sqlite3", "nav2_jazzy/all_topics_wall_log_time", "public"]
    bags = find_recordings(map(external, names))
    for bag in (bag for bag in bags if bag.name != "empty" and "zstd" not in bag.name):
        files = [f for f in sorted(bag.iterdir() if bag.is_dir() else [bag]) if f.suffix in oracles]
        rows = [row for file in files for row in oracles[file.suffix](file)]
        assert read(bag) == played([(t, "/" + n.lstrip("/"), *rest) for t, n, *rest in rows]), bag


@pytest.mark.parametrize("name", ["zstd_db3", "zstd_mcap"])
def test_files_compressed_by_rosbag2(name):
    assert len(read(external(f"public/{name}"))) == 6


@pytest.mark.parametrize("packing", [None, Writer.CompressionFormat.BZ2])
def test_ros1_types_are_named_as_in_ros2_and_a_reset_is_kept(tmp_path, packing):
    passes = stream(900), stream(900, first_number=900)
    writer = Writer(tmp_path / "old.bag")
    writer.chunk_threshold = 5000
    if packing:
        writer.set_compression(packing)
    with writer:
        connections = {
            topic: writer.add_connection(topic, TYPE, msgdef="string data", md5sum="0" * 32)
            for topic in ("/odom", "/tf", "/scan")
        }
        for time_ns, topic, _, data in passes[0] + passes[1]:
            writer.write(connections[topic], time_ns, data)
    assert read(writer.path) == played(*passes)
    with open_recording(writer.path) as opened:
        assert {(c.encoding, c.definition) for c in opened.channels} == {("ros1", "string data")}
    assert read(writer.path, ["/tf"]) == played(*(each[1::3] for each in passes))
    with writer.path.open("r+b") as file:
        file.seek(4300)  # Within the first chunk.
        file.write(bytes(400))
    later = [row[1:] for row in read(writer.path, damaged=True)]
    assert later[-1700:] == [row[1:] for row in played(*passes)[-1700:]]
    os.truncate(writer.path, 20_000)
    with pytest.raises(NavmetricsError, match="rosbag reindex"):
        open_recording(writer.path)


@pytest.mark.parametrize("storage", STORAGES)
def test_channels_carry_definitions_and_absolute_names(tmp_path, storage):
    kinds = [("odom", TYPE), ("/odom", "acme/msg/Odd")]
    bag = write_bag(tmp_path / "run", [(1, *kind, b"") for kind in kinds], storage=storage)
    with open_recording(bag / "metadata.yaml") as opened:
        assert (opened.path, opened.name) == (bag, "run")
        found = [(c.topic, c.type_name, c.definition.strip()) for c in opened.channels]
    assert found == [("/odom", TYPE, "string data"), ("/odom", "acme/msg/Odd", "")]
    assert read(bag) == [(1, "/odom", TYPE, b""), (2, "/odom", "acme/msg/Odd", b"")]


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("name", ["a b?c#d%20e", "naïve [1]*'", os.fsdecode(b"latin\xe9")])
def test_odd_paths_in_read_only_folders(tmp_path, monkeypatch, storage, name):
    bag = write_bag(tmp_path / "run", stream(30), storage=storage).rename(tmp_path / name)
    bag.chmod(0o555)
    monkeypatch.chdir(tmp_path)
    assert read(name) == played(stream(30))
    bag.chmod(0o755)


def test_a_wal_file_left_by_a_killed_recorder_is_read_and_left_alone(tmp_path, monkeypatch):
    messages = stream(60)
    bag = write_bag(tmp_path / "live", messages[:30], storage="sqlite3", metadata=False)
    with closing(sqlite3.connect(storage_file(bag))) as database:
        database.execute("PRAGMA journal_mode = WAL")
        insert = "INSERT INTO messages SELECT NULL, id, ?1, ?4 FROM topics WHERE name = ?2"
        database.executemany(insert, messages[30:])
        database.commit()
        killed = shutil.copytree(bag, tmp_path / "killed")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = snapshot(killed)
    assert read(killed) == played(messages)
    assert snapshot(killed) == before
    assert not list(scratch.iterdir())
    before = snapshot(bag)
    assert read(bag) == played(messages)
    assert snapshot(bag) == before


def test_a_topic_deleted_with_sql_leaves_no_damage(tmp_path):
    bag = write_bag(tmp_path / "run", stream(9000), storage="sqlite3")
    with closing(sqlite3.connect(storage_file(bag))) as database, database:
        database.execute("DELETE FROM messages WHERE topic_id != 1 OR id BETWEEN 301 AND 6000")
    assert read(bag) == played(stream(9000)[:300:3] + stream(9000)[6000::3])


def test_channels_that_are_not_cdr_are_named_and_left_out(tmp_path, caplog):
    bag = write_bag(tmp_path / "run", stream(30), storage="sqlite3")
    with closing(sqlite3.connect(storage_file(bag))) as database, database:
        database.execute("UPDATE topics SET serialization_format = 'json' WHERE name != '/tf'")
    assert read(bag, ["/tf", "/odom"]) == played(stream(30)[1::3])
    assert "/odom (json)" in caplog.text
    with pytest.raises(NavmetricsError, match=r"no ROS messages.*protobuf"):
        open_recording(write_bag(tmp_path / "other", stream(3), serialization="protobuf"))


@pytest.mark.parametrize("storage", STORAGES)
def test_an_empty_bag_is_refused(tmp_path, storage):
    bag = write_bag(tmp_path / "run", [], storage=storage, empty_topics=[("/odom", TYPE)])
    with pytest.raises(NavmetricsError, match="is empty"):
        open_recording(bag)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (bytes(5000), "is empty"),
        (b"x,y\n1,2\n", "is not a bag"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"SQLite format 3\0" + b"x" * 5000, "too damaged"),
        (b"SQLite format 3\0", "too damaged"),
        (b"\x89MCAP0\r\n", "no intact message"),
        (b"#ROSBAG V1.2\n", "not supported"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_bag_is_refused(tmp_path, content, reason):
    (tmp_path / "run.mcap").write_bytes(content)
    for path in (tmp_path, tmp_path / "run.mcap"):
        with pytest.raises(NavmetricsError, match=reason):
            open_recording(path)


def test_other_things_are_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE prices(item)")
    os.mkfifo(tmp_path / "pipe")
    reasons = {"gone": "not exist", "": "no recording", "shop.db": "tables", "pipe": "neither"}
    for name, reason in reasons.items():
        with pytest.raises(NavmetricsError, match=reason):
            open_recording(tmp_path / name)


def test_the_limits_admit_the_largest_map():
    assert MAX_MAP_CELLS + 2**20 < MAX_MESSAGE_BYTES < MAX_CHUNK_BYTES


@pytest.mark.parametrize(
    ("layout", "module", "limit"),
    [
        ({}, recording, "MAX_MESSAGE_BYTES"),
        ({"storage": "sqlite3"}, sqlite_rows, "MAX_MESSAGE_BYTES"),
        ({"compression": "message"}, compression, "MAX_MESSAGE_BYTES"),
        ({"compression": "chunk"}, mcap_chunks, "MAX_CHUNK_BYTES"),
    ],
)
def test_what_is_over_a_limit_is_refused(tmp_path, monkeypatch, layout, module, limit):
    messages = [*stream(30), (101 * SECOND, "/map", TYPE, bytes(9 * 2**20))]
    bag = write_bag(tmp_path / "run", messages, **layout)
    assert read(bag) == played(messages)
    monkeypatch.setattr(module, limit, 8 * 2**20)
    with pytest.raises(NavmetricsError, match="9 MiB, over the limit of 8 MiB"):
        read(bag)


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's I/O counters")
@pytest.mark.parametrize("layout", [{"crc": False}, {"storage": "sqlite3"}], ids=str)
def test_images_are_not_read(tmp_path, layout):
    messages = stream(600)
    images = [message(time_ns, "/camera", 0, 2**19) for time_ns, *_ in messages[::15]]
    bag = write_bag(tmp_path / "run", sorted(messages + images, key=lambda m: m[0]), **layout)
    assert read(bag, ["/camera"]) == played(images)
    before = bytes_read()
    assert read(bag, ["/odom", "/tf", "/scan"]) == played(messages)
    assert bytes_read() - before < storage_file(bag).stat().st_size / 10


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("by_topic", [False, True])
def test_memory_grows_with_neither_length_nor_images(tmp_path, storage, by_topic):
    def peak_bytes(name, count, images):
        messages = stream(count, size=4000)
        frame = message(0, "/camera", 0, 2**19)[1:]
        messages += [(time_ns, *frame) for time_ns, *_ in messages[::30] if images]
        messages.sort(key=lambda message: message[1] if by_topic else message[0])
        bag = write_bag(tmp_path / name, messages, storage=storage)
        tracemalloc.start()
        with open_recording(bag) as opened:
            batches = opened.batches(["/odom", "/tf", "/scan"], batch_bytes=2**20)
            assert sum(len(raw) for batch in batches for raw in batch.messages) == count
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        shutil.rmtree(bag)
        return peak

    short = peak_bytes("short", 6000, images=False)
    assert peak_bytes("long", 24000, images=False) < 1.3 * short
    assert peak_bytes("laden", 6000, images=True) < 1.3 * short
