import shutil

import pytest

from navmetrics_ros.sources.bags.finding import files_of
from navmetrics_ros.sources.bags.fingerprint import fingerprint
from support.bag_writer import write_bag
from support.recordings import storage_file, stream


def fingerprint_of(path):
    return fingerprint(files_of(path).files)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_it_follows_content_and_not_names(tmp_path, storage):
    messages = stream()
    bag = write_bag(tmp_path / "run", messages, storage=storage)
    moved = shutil.copy(storage_file(bag), tmp_path / "other name")
    assert fingerprint_of(moved) == fingerprint_of(bag)
    changed = list(messages)
    changed[1500] = (*messages[1500][:3], messages[1500][3][:-1] + b"?")
    variants = {"changed": changed, "grown": stream(3001)}
    others = [write_bag(tmp_path / name, one, storage=storage) for name, one in variants.items()]
    assert len({fingerprint_of(path) for path in [bag, *others]}) == 3


def test_it_sees_both_ends_of_a_large_file_and_its_journal(tmp_path):
    file, seen = tmp_path / "run.db3", set()
    for position in (0, 2**26 - 1):
        with file.open("ab"), file.open("r+b") as opened:
            opened.truncate(2**26)
            seen.add(fingerprint([file]))
            opened.seek(position)
            opened.write(b"x")
    seen.add(fingerprint([file]))
    (tmp_path / "run.db3-wal").write_bytes(b"more")
    assert len(seen | {fingerprint([file])}) == 4
