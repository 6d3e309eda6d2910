"""The interface packages that the live tests use are Jazzy's own, as far as the wire can tell."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from nav2_msgs.action import ComputePathToPose, NavigateThroughPoses, NavigateToPose
from nav2_msgs.msg import CollisionMonitorState
from tf2_msgs.msg import TFMessage

from navmetrics_ros.ros.domain import require_vacant
from support.children import env_without_interfaces
from support.live import Ros, wait_until

# Taken from a running Nav2 1.3.13. An action's hash covers its goal, result and feedback.
HASHES = {
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    "nav2_msgs/action/NavigateToPose": (
        "a56dba8a3234a1215e610180dc703ae25bbf406dded8b54887891c9732857eab"
    ),
    "nav2_msgs/action/NavigateToPose_FeedbackMessage": (
        "9d1f6fa2eb975ce733b419ac2e97b134d8ff92b6478b6559feed9a50bdfd82b3"
    ),
    "nav2_msgs/action/NavigateThroughPoses": (
        "4e680a34fd27772095da6ffdb32ae348adbc3d948248d38cf8d5ca3fc7a3a6c4"
    ),
    "nav2_msgs/action/NavigateThroughPoses_FeedbackMessage": (
        "073962415ad2a226b3de7245b142aeb414268a4d35ef1321ff2a484e2130e2b1"
    ),
    "nav2_msgs/action/ComputePathToPose": (
        "b11d50c914791956069419b8f4ad441e3c66fcfbd9461f8e87110b77dc6febe9"
    ),
    "nav2_msgs/msg/CollisionMonitorState": (
        "848f43f40716d6b3ac12a698cc3974a7eb2bf00158c5fca7bb93a128850d5a1e"
    ),
}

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
    return set(map(Path, re.findall(r"(?m)/dev/shm/fast[a-z]+_[0-9a-f]+$", mapped)))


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
