import shutil

import pytest

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.sources.bags.finding import find_recordings
from navmetrics_ros.sources.bags.recording import open_recording
from navmetrics_ros.sources.bags.splits import recordings_in
from support.bag_writer import write_bag
from support.data import external
from support.recordings import played, read, storage_file, stream

MESSAGES = stream(1100)


def bare_file(target, messages):
    target.parent.mkdir(exist_ok=True)
    bag = write_bag(target.parent / "scratch", messages, metadata=False)
    storage_file(bag).rename(target)
    bag.rmdir()
    return target


def test_a_tree_is_listed_in_natural_order_each_bag_once(tmp_path):
    names = ["a/run2", "a/run10", "b/deep/run1"]
    bags = [write_bag(tmp_path / name, stream(3), metadata=name != "a/run2") for name in names]
    loose = bare_file(tmp_path / "c.mcap", stream(3))
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "._c.mcap").write_bytes(b"resource fork")
    assert find_recordings([tmp_path]) == [*bags, loose]
    assert find_recordings([bags[1] / "metadata.yaml", str(tmp_path / "a/run10")]) == [bags[1]]


def test_a_broken_bag_is_listed_but_a_path_with_none_is_refused(tmp_path):
    bag = write_bag(tmp_path / "run", stream(3))
    storage_file(bag).unlink()
    (tmp_path / "notes").mkdir()
    assert find_recordings([tmp_path]) == [bag]
    for name, reason in {"notes": "holds no recording", "gone": "does not exist"}.items():
        with pytest.raises(NavmetricsError, match=reason):
            find_recordings([tmp_path / name])


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_splits_without_metadata_are_one_bag_in_numeric_order(tmp_path, caplog, storage):
    bag = write_bag(tmp_path / "run", MESSAGES, storage=storage, split_every=100, metadata=False)
    bag = bag.rename(tmp_path / "renamed")
    assert find_recordings([tmp_path]) == [bag]
    assert read(bag) == played(MESSAGES)
    assert "read as one recording" in caplog.text
    assert read(next(bag.glob("run_1.*"))) == played(MESSAGES[100:200])


def lyrical_names(bag, folder, *, hour=8):
    """Move the splits into `folder`, under the names that Lyrical gives them."""
    folder.mkdir(exist_ok=True)
    return [
        (bag / f"run_{n}.mcap").rename(folder / f"{n}_run_2025_10_09-{hour:02}_53_{n:02}.mcap")
        for n in range(len(list(bag.glob("*.mcap"))))
    ]


@pytest.mark.parametrize("listed", [0, 4, 11])
def test_splits_under_lyricals_names_are_one_bag(tmp_path, listed):
    bag = write_bag(tmp_path / "run", MESSAGES, split_every=100, metadata=False)
    names = [file.name for file in lyrical_names(bag, bag)]
    if listed:
        (bag / "metadata.yaml").write_text(f"relative_file_paths: [{', '.join(names[:listed])}]")
    assert find_recordings([tmp_path]) == [bag]
    assert read(bag) == played(MESSAGES)


def test_two_of_lyricals_runs_in_one_folder_are_not_merged(tmp_path):
    for hour, split_every in ((8, None), (9, 400)):
        bag = write_bag(tmp_path / str(hour) / "run", MESSAGES, split_every=split_every)
        lyrical_names(bag, tmp_path / "all", hour=hour)
    assert [len(each.files) for each in recordings_in(tmp_path / "all")] == [1, 3]


@pytest.mark.parametrize("starts_s", [(100, 100, 100), (100, 130, 160), (100, 50, 0)])
def test_numbered_trials_are_not_merged(tmp_path, starts_s):
    files = [
        bare_file(tmp_path / "trial" / f"trial_{number}.mcap", stream(900, start_s=start_s))
        for number, start_s in enumerate(starts_s)
    ]
    assert find_recordings([tmp_path]) == files
    with pytest.raises(NavmetricsError, match="3 separate recordings"):
        open_recording(tmp_path / "trial")


def test_public_trials_are_not_merged():
    found = find_recordings([external("public/nav2_gazebo_labelled")])
    assert [path.stem for path in found] == ["rec_5", "rec_9", "rec_11", "rec_21"]


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff\xfe{[",
        b"rosbag2_bagfile_information:\n  relative_file_paths: []\n  storage_identifier: ''\n",
        b"rosbag2_bagfile_information:\n  relative_file_paths:\n    - old_0.db3\n",
        b"rosbag2_bagfile_information:\n  relative_file_paths:\n    - run/run_0.mcap\n",
        b"rosbag2_bagfile_information:\n  relative_file_paths: [run_1.mcap, run_0.mcap]\n",
        b"rosbag2_bagfile_information:\n  relative_file_paths: [[\n",
    ],
)
def test_the_storage_files_outrank_the_metadata(tmp_path, text):
    bag = write_bag(tmp_path / "run", MESSAGES, split_every=400)
    (bag / "metadata.yaml").write_bytes(text)
    assert read(bag) == played(MESSAGES)


@pytest.mark.parametrize("metadata", [True, False])
@pytest.mark.parametrize(("name", "lost"), [("run_2.mcap", 2), ("run_0.mcap", 0)])
def test_a_missing_split_is_reported(tmp_path, caplog, metadata, name, lost):
    bag = write_bag(tmp_path / "run", MESSAGES, split_every=300, metadata=metadata)
    (bag / name).unlink()
    assert read(bag, damaged=True) == played(MESSAGES[: 300 * lost] + MESSAGES[300 * lost + 300 :])
    assert "is missing" in caplog.text


def test_an_empty_last_split_costs_nothing_else(tmp_path, caplog):
    bag = write_bag(tmp_path / "run", MESSAGES, metadata=False)
    (bag / "run_1.mcap").touch()
    assert read(bag, damaged=True) == played(MESSAGES)
    assert "run_1.mcap is empty" in caplog.text


@pytest.mark.parametrize("cut", ["run_0.mcap.zstd", "run_0.mcap"])
def test_of_a_compressed_file_and_its_plain_copy_the_whole_one_is_read(tmp_path, cut):
    bag = write_bag(tmp_path / "run", MESSAGES, compression="file", metadata=cut == "run_0.mcap")
    shutil.copy(storage_file(write_bag(tmp_path / "plain" / "run", MESSAGES)), bag)
    assert read(bag) == played(MESSAGES)
    (bag / cut).write_bytes((bag / cut).read_bytes()[:20_000])
    assert read(bag) == played(MESSAGES)
