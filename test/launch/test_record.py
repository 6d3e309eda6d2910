"""`navmetrics record` with the real `ros2 bag record`."""

import os
import signal
import sys
from pathlib import Path

import pytest
from action_msgs.msg import GoalStatusArray
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, String

from navmetrics_ros import evaluate, load_results
from navmetrics_ros.record.merge import message_counts
from navmetrics_ros.ros.qos import latched
from support import messages as m
from support.data import SAMPLE
from support.live import wait_until
from support.recordings import read
from support.replay import replay

RECORD = [sys.executable, "-m", "navmetrics_ros", "record", "--out"]


def start(spawn, bag, *flags, before=()):
    child = spawn([*before, *RECORD, bag, *flags])
    child.wait_for_log("Recording to")
    return child


def recorded_by(child, node, topic):
    def is_heard():
        subscribers = node.get_subscriptions_info_by_topic(topic)
        return any("recorder" in each.node_name for each in subscribers)

    child.wait_until(is_heard, what=f"a recorder on {topic}")


def delivered(publisher, messages):
    from rclpy.duration import Duration

    for message in messages:
        publisher.publish(message)
    assert publisher.wait_for_all_acked(Duration(seconds=10))


def processes_naming(path):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] if os.fsencode(path) in file.read_bytes() else []
        except OSError:
            continue
    return found


def test_the_bag_scores_as_the_live_node_did(ros, spawn, tmp_path):
    bag = tmp_path / "new/folder/bag"
    node = spawn.eval_node(out=tmp_path / "live", namespace="r1")
    recorder = start(spawn, bag, "--namespace", "r1")
    replay(ros.node, SAMPLE / "office_rough", rate=8, namespace="r1", skip=["/rosout"])
    recorder.process.send_signal(signal.SIGINT)
    assert node.interrupt() == recorder.wait() == 0

    live, offline = load_results(tmp_path / "live"), evaluate(bag)
    assert len(live) == len(offline) == 8
    for one, other in zip(live, offline, strict=True):
        for name in ("episode_id", "end_reason", "goal_source", "collisions", "recoveries"):
            assert getattr(one, name) == getattr(other, name)
        assert other.ne_m == pytest.approx(one.ne_m, abs=0.01)
        assert other.path_length_m == pytest.approx(one.path_length_m, rel=0.005)
    assert not {"/r1/scan", "/clock", "/r1/ground_truth"} & set(message_counts(bag))


def test_latched_and_late_topics_and_the_last_answer_are_kept(ros, spawn, tmp_path):
    bag, node = tmp_path / "bag", ros.node
    node.create_publisher(OccupancyGrid, "/map", latched(1)).publish(OccupancyGrid())
    node.create_publisher(Image, "/crash_cam/image", latched(1)).publish(Image())
    for name in ("/odom", "/r2/odom"):
        node.create_publisher(Odometry, name, 1)
    node.create_subscription(GoalStatusArray, "/navigate_through_poses/_action/status", print, 1)
    answers = node.create_publisher(String, "/navmetrics/reference", 10)
    child = start(spawn, bag)

    node.create_publisher(Bool, "/r2/bumper", 10)
    bumper = node.create_publisher(Bool, "/base/left_bumper", 10)
    status = node.create_publisher(
        GoalStatusArray, "/navigate_to_pose/_action/status", latched(100)
    )
    delivered(status, [m.status([(goal, 2, 1.0)])[1] for goal in range(50)])
    for publisher in (answers, status, bumper):
        recorded_by(child, node, publisher.topic_name)
    wait_until(bumper.get_subscription_count)
    node.create_timer(0.05, lambda: bumper.publish(Bool()))
    ticks = ros.collect(Bool, bumper.topic_name)
    wait_until(lambda: len(ticks) > 20)
    child.process.send_signal(signal.SIGINT)
    child.wait_until((bag / "metadata.yaml").exists, what="the bag to close")
    delivered(answers, [String(data="late")])
    ros.between_spins(node.destroy_publisher, answers)
    assert child.wait() == 0

    counts = message_counts(bag)
    assert counts.pop("/base/left_bumper") >= 10
    del counts["/rosout"], counts["/odom"]
    assert counts == {"/map": 1, "/navigate_to_pose/_action/status": 50, "/navmetrics/reference": 1}
    assert list(tmp_path.iterdir()) == [bag]
    *_, before, last = read(bag)
    assert last[:2] == (before[0] + 1, "/navmetrics/reference")


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL", "parent dies"])
def test_however_it_ends_the_bag_is_closed_and_nothing_is_left(ros, spawn, tmp_path, how):
    bag = tmp_path / "bag"
    ros.node.create_publisher(OccupancyGrid, "/map", latched(1)).publish(OccupancyGrid())
    child = start(spawn, bag, before=["sh", "-c", '"$@"; :', "sh"] if how == "parent dies" else [])
    recorded_by(child, ros.node, "/map")
    child.process.send_signal(getattr(signal, how, signal.SIGKILL))

    wait_until(lambda: not processes_naming(bag), describe=lambda: f"the end:\n{child.log}")
    assert "/map" in message_counts(bag)
    assert child.wait() == (0 if how in ("SIGINT", "SIGTERM") else -signal.SIGKILL)


def test_an_unwritable_place_is_one_message(spawn, tmp_path):
    (tmp_path / "file").touch()
    child = spawn([*RECORD, tmp_path / "file/bag"])
    assert child.wait() == 2
    assert child.log.startswith("Error: Cannot write to")
