import pytest

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.robots import find_robots
from navmetrics_ros.messages.topics import select_sources

STATUS = "navigate_to_pose/_action/status"
TYPES = {
    "status": "action_msgs/msg/GoalStatusArray",
    "tf": "tf2_msgs/msg/TFMessage",
    "goal_pose": "geometry_msgs/msg/PoseStamped",
    "plan": "nav_msgs/msg/Path",
    "bumper": "std_msgs/msg/Bool",
    "command": "std_msgs/msg/String",
}


def typed(names):
    return [(n, TYPES.get(n.split("/")[-1], "nav_msgs/msg/Odometry")) for n in names.split()]


def read_as(role, names, namespace="", **settings):
    sources = select_sources(typed(names), Settings(**settings), namespace)
    return " ".join(sorted(each.topic for each in sources if each.role == role))


@pytest.mark.parametrize(
    ("names", "robots"),
    [
        ("/odom /r1/odom /r1/tf", [""]),
        (f"/{STATUS} /r1/odom /r1/tf", [""]),
        ("/a200/platform/odom /a200/platform/odom/filtered /a200/tf", ["/a200"]),
        (f"/tf /goal_pose /ground_truth /r1/{STATUS}", ["/r1"]),
        ("/r1/tf /r1/goal_pose", ["/r1"]),
        ("/r1/odom /r1/plan /navmetrics/planner/tf /navmetrics/planner/plan", ["/r1"]),
        ("/tf /left/odom /left/plan /right/odom /right/goal_pose", ["/left", "/right"]),
        ("/tf /tb3_0/odom /tb3_1/odom", ["/tb3_0", "/tb3_1"]),
        ("/tf /wheel/odom /camera/odom", []),
        ("/tf /goal_pose /model/car/tf /model/car/odometry", []),
        ("/tf /base/odom /move_base/NavfnROS/plan", []),
    ],
)
def test_finding_the_robot(names, robots):
    assert find_robots(typed(names), Settings()) == robots


def test_a_setting_decides_between_robots():
    fleet = typed("/r1/odom /r1/tf /r2/odom /r2/tf")
    assert find_robots(fleet, Settings(namespace="/r2")) == ["/r2"]
    assert find_robots(fleet, Settings(odom_topic="/r2/odom")) == ["/r2"]


def test_every_odometry_of_the_robot_is_read_unless_one_is_named():
    ours = "/Odometry /odom /odometry/filtered /wheel/odom"
    names = f"{ours} /ground_truth/odom /odom_gt /p3d /odometry/gps /planned /r2/odom /r2/tf"
    assert read_as("odom", names) == ours
    assert read_as("odom", names, odom_topic="/odom") == "/odom"
    assert read_as("odom", names, odom_topic="p3d") == "/p3d"
    assert read_as("odom", names, odom_topic="tf") == ""
    assert read_as("odom", "/odom /sim", ground_truth_topic="sim") == "/odom"
    assert read_as("ground_truth", names) == ""
    assert read_as("odom", "/gps_bot/wheels", "/gps_bot") == "/gps_bot/wheels"


def test_a_bumper_beside_a_second_odom_may_be_another_robots():
    assert read_as("contact", "/odom /bumper /other/odom /other/bumper") == "/bumper"
    assert read_as("contact", "/r/tf /r/base/odom /r/base/bumper", "/r") == "/r/base/bumper"


def test_a_numbered_namespace_lends_nothing_to_a_robot_that_navigates():
    names = "/r2/odom /r2/bumper /wheel/odom"
    assert read_as("odom", f"{names} /{STATUS}") == "/wheel/odom"
    assert read_as("contact", names) == ""
    assert read_as("contact", names, odom_topic="/r2/odom") == "/r2/bumper"


def test_a_node_in_the_root_namespace_speaks_for_the_only_robot():
    names = "/navmetrics/command /r1/odom /r1/tf"
    assert read_as("command", names, "/r1") == "/navmetrics/command"
    assert read_as("command", f"{names} /odom", "/r1") == ""
