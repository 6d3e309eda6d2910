"""Recordings of real Nav2, against what the simulator or their authors say happened."""

import math

import pytest
from pytest import approx

from navmetrics_ros import NavmetricsError, evaluate
from support.data import SAMPLE, external
from support.truth import assert_matches_truth

NAV2_RUNS = [
    "all_topics_wall_log_time",
    "depot",
    "depot_noisy",
    "goal_pose",
    "obstacles_contact",
    "preempt_cancel_abort",
    "sandbox",
    "sandbox_noisy",
    "sqlite3",
    "teleport",
    "third_party_planner",
    "through_poses_waypoints",
    "wall_time",
]


@pytest.mark.parametrize("ground_truth", [False, True])
@pytest.mark.parametrize("name", ["office_clean", "office_rough", *NAV2_RUNS])
def test_matches_the_simulator(name, ground_truth):
    bag = SAMPLE / name if name.startswith("office") else external(f"nav2_jazzy/{name}")
    episodes = evaluate(bag, ground_truth_topic="/ground_truth" if ground_truth else "")
    assert_matches_truth(episodes, bag, ground_truth=ground_truth)


def test_a_robot_that_was_carried_is_told_from_one_moved_between_goals():
    episodes = evaluate(external("nav2_jazzy/teleport"), ground_truth_topic="/ground_truth")
    assert [episode.takeovers for episode in episodes] == [0, 0, 0, 1, 0]
    assert {"teleport", "relocalised"} <= set(episodes[3].flags)
    kidnapped = episodes[4]
    assert (kidnapped.nav2_status, kidnapped.success) == ("succeeded", False)
    assert kidnapped.ne_estimated_m < 0.3 < 1 < kidnapped.ne_m


@pytest.mark.parametrize(
    ("name", "reached", "ne_m", "driven_m", "collisions"),
    [
        ("rec_5", True, 0.216, 9.690, 1),
        ("rec_11", True, 0.245, 9.705, 0),
        # These two robots tip over. Their NE is by TF in three dimensions, as tf2 resolves it, and
        # agrees with AMCL's last pose. Flattening each transform first gives 5.469 and 4.456.
        ("rec_9", False, math.dist((5.225, -0.476), (9, 0)), 7.533, 3),
        ("rec_21", False, math.dist((4.542, -0.613), (9, 0)), 5.643, 3),
    ],
)
def test_gazebo_trials_labelled_by_their_author(name, reached, ne_m, driven_m, collisions):
    bag = external(f"public/nav2_gazebo_labelled/{name}.db3")
    (episode,) = evaluate(bag, scan_check="off")
    assert episode.ne_m == approx(ne_m, abs=0.03)
    assert episode.path_length_m == approx(driven_m, rel=0.01)
    assert episode.collisions == collisions
    assert [each.success for each in evaluate(bag, success_radius=0.25)] == [reached]


@pytest.mark.parametrize(("name", "end"), [("rec_5", (8.969, -0.094)), ("rec_11", (8.965, -0.101))])
def test_the_laser_brings_an_end_nearer_to_where_gazebo_has_it(name, end):
    """`end` is the last of Gazebo's odometry, from the spawn pose at which the map begins."""
    (episode,) = evaluate(external(f"public/nav2_gazebo_labelled/{name}.db3"))
    assert episode.pose_source == "scan"
    assert math.dist(episode.final[:2], end) < math.dist(episode.final_estimated[:2], end) - 0.03


@pytest.mark.parametrize(
    ("topic", "tolerance"), [("/odom", 0.005), ("/odom_kf", 0.03), ("/odom_noisy", 0.12)]
)
def test_noise_adds_no_distance(topic, tolerance):
    (episode,) = evaluate(external("public/noisy_odom"), odom_topic=topic, goal=(0, 0))
    assert episode.path_length_m == approx(10.77, rel=tolerance)


def test_a_ros1_bag_is_scored_from_its_only_odometry():
    bag = external("public/ros1_husky/test1.bag")
    with pytest.raises(NavmetricsError, match=r"no action status, no goal.*--goal X Y"):
        evaluate(bag)
    (episode,) = evaluate(bag, goal=(0, 0))
    assert (episode.pose_source, episode.goal_source) == ("odom", "given")
    assert episode.path_length_m > episode.ne_m > 1


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("rosbag2/empty", "is empty"),
        ("rosbag2/mcap_services", "no odometry"),
        ("rosbag2/mcap_split", "no odometry"),
        ("rosbag2/mcap_talker", "no odometry"),
        ("rosbag2/sqlite3_services", "no odometry"),
        ("rosbag2/sqlite3_split", "no odometry"),
        ("rosbag2/sqlite3_talker", "no odometry"),
        ("zstd_db3", "no odometry"),
        ("zstd_mcap", "no odometry"),
        ("noisy_odom", "no goal"),
    ],
)
def test_other_bags_are_refused_with_the_true_reason(name, reason):
    with pytest.raises(NavmetricsError, match=reason):
        evaluate(external(f"public/{name}"))
