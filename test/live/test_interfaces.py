"""The interface packages that the live tests use are Jazzy's own, as far as the wire can tell."""

import json
import os
import sys
from pathlib import Path

import pytest
from nav2_msgs.action import ComputePathToPose, NavigateThroughPoses, NavigateToPose
from nav2_msgs.msg import CollisionMonitorState
from tf2_msgs.msg import TFMessage

from support.children import SEGMENT, SHARED_MEMORY, env_without_interfaces
from support.domain import require_vacant
from support.live import Ros, wait_until
from support.type_hashes import HASHES

on_jazzy = pytest.mark.skipif(
    os.environ.get("ROS_DISTRO", "jazzy") != "jazzy", reason="the hashes are Jazzy's"
)


@on_jazzy
@pytest.mark.parametrize("name", HASHES)
def test_generated_type_hash(name):
    from ament_index_python.packages import get_package_share_directory

    package, _, path = name.removesuffix("_FeedbackMessage").partition("/")
    description = Path(get_package_share_directory(package), f"{path}.json").read_text()
    hashes = {
        each["type_name"]: each["hash_string"] for each in json.loads(description)["type_hashes"]
    }
    assert hashes[name] == f"RIHS01_{HASHES[name]}"


@on_jazzy
@pytest.mark.parametrize(
    "message_type",
    [
        TFMessage,
        CollisionMonitorState,
        NavigateToPose.Impl.FeedbackMessage,
        NavigateThroughPoses.Impl.FeedbackMessage,
    ],
)
def test_hash_announced_over_dds(ros, message_type):
    ros.node.create_publisher(message_type, "/announced", 1)
    (info,) = wait_until(lambda: ros.node.get_publishers_info_by_topic("/announced"))
    assert bytes(info.topic_type_hash.value).hex() == HASHES[info.topic_type]


def test_an_action_answers(ros):
    from rclpy.action import ActionClient, ActionServer

    def plan(handle):
        handle.succeed()
        result = ComputePathToPose.Result()
        result.path.poses = [handle.request.start, handle.request.goal]
        return result

    ActionServer(ros.node, ComputePathToPose, "plan", plan)
    client = ActionClient(ros.node, ComputePathToPose, "plan")
    wait_until(client.server_is_ready)
    goal = ComputePathToPose.Goal()
    goal.goal.pose.position.x = 2.5
    handle = wait_until(client.send_goal_async(goal).result)
    answer = wait_until(handle.get_result_async().result)
    assert [each.pose.position.x for each in answer.result.path.poses] == [0.0, 2.5]


def test_an_action_server_does_not_outlive_its_test(ros_domain):
    from rclpy.action import ActionServer

    ros = Ros()
    server = ActionServer(ros.node, ComputePathToPose, "plan", lambda _: None)
    with pytest.raises(OSError, match="in use"):
        require_vacant(ros_domain)
    ros.close()
    require_vacant(ros_domain)
    assert server not in ros.node.waitables


@pytest.mark.parametrize("package", ["tf2_msgs", "nav2_msgs"])
def test_a_child_can_be_started_without_them(spawn, package):
    command = [sys.executable, "-c", f"import rclpy, nav_msgs.msg, {package}"]
    assert spawn(command).wait() == 0
    child = spawn(command, env=env_without_interfaces())
    assert child.wait() == 1
    assert f"No module named '{package}'" in child.log


def segments(pid):
    mapped = Path(f"/proc/{pid}/maps").read_text()
    return {SHARED_MEMORY / name for name in SEGMENT.findall(mapped)}


def test_a_killed_child_loses_its_shared_memory_and_we_keep_ours(ros, spawn):
    script = (
        "import rclpy; from tf2_msgs.msg import TFMessage; rclpy.init();"
        "node = rclpy.create_node('talker'); tf = node.create_publisher(TFMessage, 'tf', 1);"
        "node.create_timer(0.05, lambda: tf.publish(TFMessage())); rclpy.spin(node)"
    )
    heard = ros.collect(TFMessage, "tf")
    ours = segments("self")
    child = spawn([sys.executable, "-c", script])
    child.wait_until(lambda: heard)
    theirs = segments(child.process.pid) - ours
    spawn.close()
    assert {path for path in ours | theirs if path.exists()} == ours
