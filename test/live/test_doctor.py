"""`navmetrics doctor` beside real publishers."""

import sys
import time

import numpy as np
from action_msgs.msg import GoalStatusArray
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.srv import GetParameters
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.ros.qos import latched
from support import messages as m
from support.children import env_without_interfaces

GRID = m.occupancy_grid(Grid(np.zeros((20, 40), np.int8), 0.25, (-2.0, -2.0, 0.0)))[1]


def start_robot(ros, namespace="", *, map_qos=None, odom_qos=10, has_odometry=True):
    """A localised robot at rest, with the topics of an idle Nav2."""
    base = ros.create_node("base", namespace=namespace)
    odometry = base.create_publisher(Odometry, "odom", odom_qos)
    tf = base.create_publisher(TFMessage, "tf", 10)
    base.create_publisher(Bool, "bumper", 10)
    base.create_publisher(OccupancyGrid, "map", map_qos or latched(1)).publish(GRID)
    navigator = ros.create_node("bt_navigator", namespace=namespace)
    navigator.create_publisher(GoalStatusArray, "navigate_to_pose/_action/status", latched(1))

    def tick():
        t = time.time()
        if has_odometry:
            odometry.publish(m.odometry(t, 1, 0)[1])
        tf.publish(m.tf([(t + 1, "map", "odom", 0, 0), (t, "odom", "base_link", 1, 0)])[1])

    base.create_timer(0.05, tick)


def doctor(spawn, *flags, **options):
    command = [sys.executable, "-m", "navmetrics_ros", "doctor", "--seconds", "3", *flags]
    child = spawn(command, **options)
    return child.wait(), " ".join(child.log.split())


def test_a_healthy_robot_among_others_with_stock_tolerance(ros, spawn):
    start_robot(ros, "/r1")
    start_robot(ros, "/r2")
    controller = ros.create_node("controller_server", namespace="/r1")
    controller.declare_parameter("goal_checker_plugins", ["general"])
    controller.declare_parameter("general.xy_goal_tolerance", 0.25)
    code, text = doctor(spawn, "--namespace", "r1", "--scan-check", "off")

    assert code == 0
    assert "0 failures, 1 warning" in text
    assert "warning Goal tolerance general.xy_goal_tolerance is 0.25 m" in text
    assert "ok Odometry /r1/odom at" in text
    assert "ok TF map -> odom -> base_link" in text
    assert "ok Goals From the navigator on /rosout" in text
    assert "ok Contact sensor /r1/bumper." in text
    assert "look like robots: /r2." in text


def test_the_only_robot_is_found_in_its_namespace(ros, spawn):
    start_robot(ros, "/r1")
    code, text = doctor(spawn)
    assert code == 0
    assert "ok Robots /r1 is checked." in text
    assert "ok Odometry /r1/odom at" in text


def test_of_two_robots_one_must_be_chosen(ros, spawn):
    start_robot(ros, "/r1")
    start_robot(ros, "/r2")
    code, text = doctor(spawn)
    assert code == 2
    assert "failure Robots There are several robots: /r1, /r2." in text


def test_faulty_wiring_is_named_and_a_mute_controller_is_not_waited_for(ros, spawn):
    start_robot(ros, map_qos=1, odom_qos=qos_profile_sensor_data)
    ros.node.create_subscription(Odometry, "odom", lambda _: None, 10)
    ros.node.create_publisher(Odometry, "odom", 10)
    ros.node.create_publisher(Clock, "/clock", 10)
    mute = ros.create_node("controller_server", start_parameter_services=False)
    ros.executor.remove_node(mute)
    mute.create_service(GetParameters, "~/get_parameters", lambda _, response: response)
    code, text = doctor(spawn)

    assert code == 0
    assert "/test cannot hear /base on /odom: it asks for reliable" in text
    assert "/base publishes /map as volatile" in text
    assert "warning Map There is no map on /map" in text
    assert "/odom has 2 publishers" in text
    assert "/clock is published, but odometry is stamped with wall time" in text
    assert "/controller_server did not give it" in text


def test_odometry_that_is_silent_at_rest_is_no_failure(ros, spawn):
    start_robot(ros, has_odometry=False)
    code, text = doctor(spawn)
    assert code == 0
    assert "ok Odometry TF at" in text


def test_a_missing_message_package_is_named(ros, spawn):
    start_robot(ros)
    code, text = doctor(spawn, env=env_without_interfaces())
    assert code == 2
    assert "tf2_msgs is not installed here, so /tf cannot be read" in text
    assert "failure TF The link map -> odom is missing" in text
