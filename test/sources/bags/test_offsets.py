import os

import pytest
import yaml
from mcap.reader import make_reader

from navmetrics_ros import evaluate
from navmetrics_ros.sources.bags.recording import open_recording
from support.bag_writer import write_bag
from support.data import SAMPLE
from support.recordings import SECOND, flatten, message, stream


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("layout", [{}, {"split_every": 400}], ids=str)
@pytest.mark.parametrize("restart_s", [95, 3])
def test_offsets_count_from_the_earliest_log_time(tmp_path, storage, layout, restart_s):
    unread = message(90 * SECOND, "/camera", 10**6)
    messages = [*stream(900), *stream(900, start_s=restart_s, first_number=900)]
    bag = write_bag(tmp_path / "run", [unread, *messages], storage=storage, **layout)
    earliest_ns = min(90, restart_s) * SECOND
    with open_recording(bag) as recording:
        rows = flatten(recording.batches({"/odom", "/tf", "/scan"}, batch_bytes=2000))
        found = [recording.offset_s(arrival) for arrival, *_ in rows]
    assert found == [(time_ns - earliest_ns) / SECOND for time_ns, *_ in messages]


def test_an_episode_names_its_recording_and_the_offset_of_its_first_status():
    bag = SAMPLE / "office_clean"
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    start_ns = metadata["starting_time"]["nanoseconds_since_epoch"]
    with (bag / "office_clean_0.mcap").open("rb") as file:
        found = make_reader(file).iter_messages()
        statuses = [each for _, channel, each in found if channel.topic.endswith("_action/status")]
    for episode in evaluate(os.path.relpath(bag)):
        first = next(each for each in statuses if bytes.fromhex(episode.goal_id) in each.data)
        assert episode.recording == str(bag.resolve())
        assert 0 <= (first.log_time - start_ns) / SECOND - episode.recording_offset_s < 0.001
