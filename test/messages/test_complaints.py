"""Nav2's complaints, as each distribution words them."""

import pytest

from support import messages as m

PLAN = 'GridBased plugin failed to plan from (1.00, 2.00) to (3.00, 4.00): "{}"'
STALE = "The /scan observation buffer has not been updated for 1.20 seconds, and it should be"
ACK = "Timed out while waiting for action server to acknowledge goal request for follow_path"


@pytest.mark.parametrize(
    ("logger", "line", "what"),
    [
        ("planner_server", PLAN.format("no valid path found"), "no_path"),
        ("planner_server", PLAN.format("Unable to get start pose"), "no_transform"),
        ("planner_server", PLAN.format("Costmap timed out waiting for update"), "stale"),
        ("planner_server", "Planning algorithm A failed to generate a valid path to", "no_path"),
        ("controller_server", "RotationShimController detected collision ahead!", "obstacle"),
        ("controller_server", "No valid trajectories out of 419! ", "obstacle"),
        ("controller_server", "Optimizer fail to compute path", "obstacle"),
        ("controller_server", "Controller patience exceeded", "no_control"),
        ("controller_server", "Failed to make progress", "no_progress"),
        ("local_costmap.local_costmap", STALE, "stale"),
        ("bt_navigator_navigate_to_pose_rclcpp_node", ACK, "no_answer"),
        ("controller_server", "Control loop missed its desired rate of 20.0000Hz", None),
        ("amcl", "Failed to transform initial pose in time", None),
        ("r2.controller_server", "Failed to make progress", None),
    ],
)
def test_lines(logger, line, what):
    found, dropped = m.decode("rosout", [m.rosout(line, name=logger)])
    assert ([each.what for each in found], dropped) == ([what] if what else [], 0)
