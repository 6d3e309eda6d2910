"""The roles of our own topics."""

from __future__ import annotations

from functools import partial

from navmetrics_ros.messages import own
from navmetrics_ros.messages.role import Role

_own = partial(Role, readers={"std_msgs/msg/String": own.OwnReader}, subscribes_early=True)

TRIAL_GOAL = _own("trial_goal", topics=(own.TRIAL_GOAL_TOPIC,), is_border=True)
COMMAND = _own("command", topics=(own.COMMAND_TOPIC,), is_border=True)
REFERENCE = _own("reference", topics=(own.REFERENCE_TOPIC,), available="reference")
ROBOT = _own("robot", topics=(own.ROBOT_TOPIC,), latched="usually")
