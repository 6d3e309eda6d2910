import pytest

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.topics import (
    Source,
    availability,
    resolve,
    select_sources,
    standard_sources,
    wrong_types,
)
from navmetrics_ros.scoring.observations import Available

BOOL = "std_msgs/msg/Bool"
ODOMETRY = "nav_msgs/msg/Odometry"
STATUS = "action_msgs/msg/GoalStatusArray"
TF = "tf2_msgs/msg/TFMessage"


def chosen(topics, namespace="", **settings):
    sources = select_sources(topics, Settings(**settings), namespace)
    return sorted((each.topic, each.role) for each in sources)


def robot(namespace):
    names = {"odom": ODOMETRY, "tf": TF, "bumper": BOOL, "navigate_to_pose/_action/status": STATUS}
    return [(f"{namespace}/{name}", type_name) for name, type_name in names.items()]


def test_resolve():
    names = [resolve("odom", ""), resolve("a/odom", "/r1"), resolve("/odom", "/r1")]
    assert names == ["/odom", "/r1/a/odom", "/odom"]


@pytest.mark.parametrize("namespace", ["", "/r1", "/r11"])
def test_a_robot_takes_nothing_from_another(namespace):
    fleet = robot("") + robot("/r1") + robot("/r11")
    assert [topic for topic, _ in chosen(fleet, namespace)] == sorted(dict(robot(namespace)))


def test_a_namespace_whose_odometry_we_read_is_ours():
    found = chosen(robot("/r1") + robot("/r2"), odom_topic="/r1/odom")
    assert found == [("/r1/bumper", "contact"), ("/r1/odom", "odom")]


def test_a_second_odometry_does_not_hide_the_bumper_beside_it():
    topics = [("/odom", ODOMETRY), ("/camera/odom", ODOMETRY), ("/base/bumper", BOOL)]
    assert chosen(topics) == [
        ("/base/bumper", "contact"),
        ("/camera/odom", "odom"),
        ("/odom", "odom"),
    ]


def test_shared_tf_serves_a_robot_without_its_own():
    shared = [("/tf", TF), ("/tf_static", TF)]
    assert chosen(shared, "/r1") == [("/tf", "tf"), ("/tf_static", "tf_static")]
    assert chosen([*shared, ("/r1/tf", TF)], "/r1") == [("/r1/tf", "tf")]


def test_other_actions_are_ignored():
    assert chosen([(f"/{name}/_action/status", STATUS) for name in ("spin", "follow_path")]) == []


@pytest.mark.parametrize(
    "name",
    [
        "bumper",
        "front_bumper",
        "bumper/left",
        "sensors/bumperPressed",
        "bump0",
        "collision",
        "collision_event",
        "collision_count",
        "collision_detected",
        "in_contact",
    ],
)
@pytest.mark.parametrize("kind", ["Bool", "Empty", "UInt32"])
def test_plain_contact_names(name, kind):
    assert chosen([(f"/{name}", f"std_msgs/msg/{kind}")]) == [(f"/{name}", "contact")]
    assert bool(chosen([(f"/{name}", "std_msgs/msg/Float32")])) == ("bump" in name)
    assert chosen([(f"/{name}", "sensor_msgs/msg/PointCloud2")]) == []


@pytest.mark.parametrize(
    "name",
    [
        "collision_monitor/state",
        "collision_detector",
        "bumper_enabled",
        "collision_free",
        "collision_warning",
        "collision_avoidance/active",
        "charger_contact",
        "dock/contact",
        "reset_collision_count",
        "left_foot_contact",
        "contactor",
        "bumper_bot/lights",
        "no_collision",
    ],
)
def test_names_that_are_no_contact(name):
    assert chosen([(f"/{name}", BOOL)]) == []


def test_the_namespace_is_no_part_of_the_name():
    assert chosen([("/bumper/state", BOOL)], "/bumper") == []
    assert chosen([("/dock_bot/bumper", BOOL)], "/dock_bot") == [("/dock_bot/bumper", "contact")]


def test_collision_topics_replace_the_search():
    topics = [("/bumper", BOOL), ("/ouch", BOOL), ("/x", "ros_gz_interfaces/msg/Contacts")]
    assert chosen(topics) == [("/bumper", "contact"), ("/x", "contact")]
    assert chosen(topics, collision_topics=("ouch", "/ouch")) == [("/ouch", "contact")]


def test_the_laser_is_matched_by_default_and_counts_collisions_on_request():
    topics = [("/scan", "sensor_msgs/msg/LaserScan")]
    assert chosen(topics) == [("/scan", "laser")]
    assert chosen(topics, scan_check="off") == []
    assert chosen(topics, scan_check="off", scan_collision_range=0.2) == [("/scan", "scan")]


def test_a_laser_of_another_name_is_found():
    names = ["/cam/depth/scan", "/sensors/lidar2d_1/scan", "/sensors/lidar2d_0/scan", "/rear/scan"]
    topics = [(name, "sensor_msgs/msg/LaserScan") for name in names]
    assert chosen(topics) == [("/sensors/lidar2d_0/scan", "laser")]
    assert chosen([*topics, ("/scan", topics[0][1])]) == [("/scan", "laser")]
    assert chosen(topics, scan_topic="rear/scan") == [("/rear/scan", "laser")]
    assert chosen(topics, scan_topic="gone") == []


def test_velocities_named_like_a_persons_are_takeovers():
    by_hand = ["/cmd_vel_mux/input/teleop", "/joy_teleop/cmd_vel", "/rc/cmd_vel", "/remoteVel"]
    others = ["/cmd_vel", "/cmd_vel_nav", "/remote_nav/cmd_vel", "/arc_vel", "/turnkey/cmd_vel"]
    topics = [(name, "geometry_msgs/msg/Twist") for name in by_hand + others]
    assert [name for name, role in chosen(topics) if role == "teleop"] == by_hand
    given = chosen(topics, teleop_topics=("arc_vel",))
    assert given == [("/arc_vel", "teleop"), ("/cmd_vel", "velocity_command")]


def test_the_topics_of_move_base():
    path, pose = "nav_msgs/msg/Path", "geometry_msgs/msg/PoseStamped"
    topics = {
        "/move_base/GlobalPlanner/plan": (path, "plan"),
        "/move_base/DWAPlannerROS/global_plan": (path, None),
        "/move_base/goal": ("move_base_msgs/msg/MoveBaseActionGoal", "goal"),
        "/move_base/status": ("actionlib_msgs/msg/GoalStatusArray", "status"),
        "/move_base_simple/goal": (pose, "goal"),
    }
    found = chosen([(name, kind) for name, (kind, _) in topics.items()])
    assert found == [(name, role) for name, (_, role) in topics.items() if role]


def test_only_grids_named_like_masks_are_read():
    names = ["/filter_mask", "/global_costmap/costmap", "/global_costmap/keepout_filter"]
    topics = [(name, "nav_msgs/msg/OccupancyGrid") for name in names]
    assert chosen(topics) == [("/filter_mask", "mask")]


def test_one_topic_may_have_two_roles():
    found = chosen([("/odom", ODOMETRY)], ground_truth_topic="odom")
    assert found == [("/odom", "ground_truth"), ("/odom", "odom")]


def test_wrong_types_name_the_setting():
    topics = [("/r1/odom", BOOL), ("/r1/map", "nav_msgs/msg/OccupancyGrid"), ("/r1/scan", BOOL)]
    (message,) = wrong_types(topics, Settings(), "/r1")
    assert all(part in message for part in ("/r1/odom", BOOL, "odom_topic", ODOMETRY))
    assert chosen(topics, "/r1") == [("/r1/map", "map")]


def test_standard_sources_guess_no_type_that_varies():
    settings = Settings(ground_truth_topic="truth", collision_topics=("bump",), estop_topic="stop")
    sources = standard_sources(settings, "/r1")
    assert {each.role for each in sources} == {
        *("odom", "tf", "tf_static", "map", "plan", "amcl_pose", "goal", "status", "rosout"),
        *("initialpose", "estop", "trial_goal", "command", "reference", "robot"),
    }
    existing = [(each.topic, each.type_name) for each in sources]
    assert set(select_sources(existing, settings, "/r1")) == set(sources)
    assert "odom" not in {each.role for each in standard_sources(Settings(odom_topic="tf"), "")}


def test_availability():
    assert availability(Source("/scan", "", "scan"), 5) == Available(5, "scan_contact")
    assert availability(Source("/odom", ODOMETRY, "odom"), 5) is None
