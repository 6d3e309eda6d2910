"""A recording that lacks something gives the same numbers as the whole one, or none."""

from functools import cache

import pytest
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer

from navmetrics_ros import evaluate
from support.data import EXTERNAL, SAMPLE, external

BAGS = [
    file.parent
    for folder in (SAMPLE, EXTERNAL / "nav2_jazzy")
    for file in sorted(folder.glob("*/*.mcap"))
]
POSES = ("/odom", "/tf", "/ground_truth", "/amcl_pose", "/feedback")

THINNINGS = {
    "no hidden topics": lambda topic, time_s: [] if "/_action/" in topic else [topic],
    "no odom": lambda topic, time_s: [] if topic == "/odom" else [topic],
    "odom renamed": lambda topic, time_s: (
        ["/wheel/odometry", "/odometry/filtered"] if topic == "/odom" else [topic]
    ),
    "no rosout": lambda topic, time_s: [] if topic == "/rosout" else [topic],
    "dropouts": lambda topic, time_s: [] if topic.endswith(POSES) and time_s % 19 > 14 else [topic],
}


@cache
def messages_of(bag):
    with next(bag.glob("*.mcap")).open("rb") as stream:
        return list(make_reader(stream).iter_messages())


def thin(bag, topics_for, path):
    """Copy each message to the topics that `topics_for` gives for its topic and time."""
    messages, channels = messages_of(bag), {}
    first_ns = messages[0][2].log_time
    with path.open("wb") as stream:
        writer = Writer(stream, compression=CompressionType.NONE, enable_crcs=False)
        writer.start("ros2")
        for schema, channel, message in messages:
            for topic in topics_for(channel.topic, (message.log_time - first_ns) / 1e9):
                if topic not in channels:
                    schema_id = writer.register_schema(schema.name, schema.encoding, schema.data)
                    channels[topic] = writer.register_channel(topic, "cdr", schema_id)
                writer.add_message(
                    channels[topic], message.log_time, message.data, message.log_time
                )
        writer.finish()
    return path


def judge(episode, whole):
    """Right, unknown, or the name of a value that is wrong."""
    tolerances = {
        "ne_m": 0.7 if episode.goal_source == "plan" else 0.03,
        "path_length_m": 0.02 * (whole.path_length_m or 0) + 0.05,
        "duration_s": 0.5,
    }
    verdict = "right"
    for name, tolerance in tolerances.items():
        found, expected = getattr(episode, name), getattr(whole, name)
        if found is None:
            verdict = verdict if expected is None else "unknown"
        elif expected is None or abs(found - expected) > tolerance:
            return f"{name} is {found}, not {expected}: {episode.flags}"
    return verdict


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The verdicts for each thinning, and the wrong values."""
    tmp_path = tmp_path_factory.mktemp("thinned")
    verdicts = {name: [] for name in THINNINGS}
    wrong = []
    for bag in BAGS:
        wholes = evaluate(bag)
        for name, topics_for in THINNINGS.items():
            episodes = evaluate(thin(bag, topics_for, tmp_path / "thin.mcap"))
            assert [e.end_reason for e in episodes] == [e.end_reason for e in wholes], (bag, name)
            found = list(map(judge, episodes, wholes))
            verdicts[name] += found
            wrong += [(bag.name, name, row, v) for row, v in enumerate(found) if " " in v]
        messages_of.cache_clear()
    return verdicts, wrong


def test_each_episode_is_right_or_unknown(judged):
    verdicts, wrong = judged
    assert wrong == []
    for name, found in verdicts.items():
        if name != "dropouts":
            assert found.count("right") >= 0.9 * len(found), name


def test_a_quarter_of_episodes_stay_known_through_dropouts(judged):
    external("nav2_jazzy")  # Nearly all of the sample's episodes are long enough to meet one.
    found = judged[0]["dropouts"]
    assert found.count("right") >= 0.25 * len(found)
