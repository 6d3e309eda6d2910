"""What `navmetrics record` asks of the recorder. test/launch/ runs the recorder itself."""

import os
import sys
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import QoSProfile, qos_profile_sensor_data

from navmetrics_ros.core.settings_input import make_settings
from navmetrics_ros.messages.topics import select_sources
from navmetrics_ros.record.command import command_line, is_covered, qos_overrides, select
from navmetrics_ros.ros.graph import Survey, survey
from navmetrics_ros.ros.qos import latched
from support.live import wait_until

STATUS = "/r1/navigate_to_pose/_action/status"
GZ_CONTACTS = "ros_gz_interfaces/msg/Contacts"
FLEET = [
    (f"/{robot}/{topic}", kind)
    for robot in ("r1", "r2")
    for topic, kind in {
        "odom": "nav_msgs/msg/Odometry",
        "tf": "tf2_msgs/msg/TFMessage",
        "shell/touch": GZ_CONTACTS,
        "bumper": "sensor_msgs/msg/PointCloud2",
        "scan": "sensor_msgs/msg/LaserScan",
        "camera/image_raw": "sensor_msgs/msg/Image",
        "global_costmap/costmap": "nav_msgs/msg/OccupancyGrid",
        "lookahead_collision_arc": "nav_msgs/msg/Path",
    }.items()
]


def selection(topics=(), **values):
    settings = make_settings({"namespace": "r1", **values})
    sources = select_sources(topics, settings, settings.namespace)
    offered = {each: [QoSProfile(depth=1)] for each in sources}
    return select(Survey(list(topics), offered, settings), settings)


def test_before_the_robot_starts_every_known_name_is_listed():
    names = """odom tf tf_static map plan goal_pose amcl_pose initialpose truth halt joy_vel bumper
        navmetrics/goal navmetrics/command navmetrics/reference collision_monitor_state scan
        navmetrics/robot goal_update behavior_tree_log global_costmap/published_footprint
        keepout_filter_mask costmap_filter_info"""
    actions = [
        f"{action}/_action/{part}"
        for action in ("navigate_to_pose", "navigate_through_poses")
        for part in ("status", "feedback", "send_goal/_service_event")
    ]
    chosen = set(selection(ground_truth_topic="truth", estop_topic="halt"))
    assert {f"/r1/{name}" for name in (*names.split(), *actions)} <= chosen
    assert {each for each in chosen if not each.startswith("/r1/")} == {
        "/rosout",
        "/tf",
        "/tf_static",
    }


def test_of_a_fleet_only_what_scores_our_robot_is_taken():
    chosen = selection(FLEET)
    assert {topic for topic, _ in FLEET} & set(chosen) == {
        "/r1/odom",
        "/r1/tf",
        "/r1/shell/touch",
        "/r1/scan",
    }
    assert "/tf" not in chosen


def test_settings_decide_on_scans_and_contacts():
    assert "/r1/scan" in selection(scan_collision_range=0.2)
    named = selection(FLEET, collision_topics=["hit"])
    assert "/r1/hit" in named
    assert not {"/r1/shell/touch", "/r1/contact"} & set(named)


def test_status_gets_a_deep_latched_queue_and_an_unseen_map_no_guess():
    overrides = qos_overrides(selection())
    assert overrides[STATUS]["durability"] == "transient_local"
    assert overrides[STATUS]["reliability"] == "reliable"
    assert overrides[STATUS]["depth"] >= 1000
    assert overrides["/r1/odom"]["reliability"] == "best_effort"
    assert overrides["/r1/goal_pose"]["durability"] == "volatile"
    assert not {"/r1/map", "/r1/tf_static"} & set(overrides)


def test_only_publishers_set_the_qos(ros):
    ros.node.create_subscription(OccupancyGrid, "/map", lambda _: None, latched(1))
    ros.node.create_subscription(PoseStamped, "/goal_pose", lambda _: None, 1)
    settings = make_settings({})
    assert select(survey(ros.node, settings), settings)["/map"] is None

    ros.node.create_publisher(OccupancyGrid, "/map", 1)
    ros.node.create_publisher(PoseStamped, "/goal_pose", qos_profile_sensor_data)
    wait_until(lambda: ros.node.count_publishers("/goal_pose"))
    overrides = qos_overrides(select(survey(ros.node, settings), settings))
    assert overrides["/map"]["durability"] == "volatile"
    assert overrides["/goal_pose"]["reliability"] == "best_effort"


def test_a_late_topic_is_missed_if_unlisted_or_of_a_weaker_qos():
    chosen = selection()
    assert is_covered(chosen, "/r1/odom", [qos_profile_sensor_data])
    assert is_covered(chosen, "/r1/map", [QoSProfile(depth=1)])
    assert is_covered(chosen, "/r1/plan", [latched(1)])
    assert not is_covered(chosen, "/r1/plan", [qos_profile_sensor_data])
    assert not is_covered(chosen, STATUS, [QoSProfile(depth=1)])
    assert not is_covered(chosen, "/r1/shell/touch", [latched(1)])


@pytest.mark.parametrize(
    ("distribution", "flags"),
    [
        ("humble", ""),
        ("jazzy", "--node-name navmetrics_recorder --topics "),
        ("kilted", "--actions /r1/navigate_to_pose --node-name navmetrics_recorder --topics "),
        ("lyrical", "--actions /r1/navigate_to_pose --node-name navmetrics_recorder --topics "),
    ],
)
def test_the_command_line(distribution, flags):
    chosen = dict.fromkeys(["/r1/odom", STATUS])
    command = command_line(chosen, Path("/a/bag"), Path("/q.yaml"), distribution=distribution)
    assert " ".join(command) == (
        "ros2 bag record --output /a/bag --include-hidden-topics --qos-profile-overrides-path "
        f"/q.yaml --polling-interval 50 {flags}{STATUS} /r1/odom"
    )


def record(spawn, bag, **options):
    child = spawn([sys.executable, "-m", "navmetrics_ros", "record", "--out", bag], **options)
    assert child.wait() == 2
    (line,) = child.log.splitlines()
    return line


def test_without_the_recorder_there_is_one_message_and_no_folder(spawn, tmp_path):
    line = record(spawn, tmp_path / "a/bag", env={**os.environ, "PATH": str(tmp_path)})
    assert "needs `ros2 bag`" in line
    assert not list(tmp_path.iterdir())


def test_an_existing_bag_is_left_alone(spawn, tmp_path):
    (tmp_path / "metadata.yaml").write_text("mine")
    assert "never overwritten" in record(spawn, tmp_path)
    assert (tmp_path / "metadata.yaml").read_text() == "mine"
