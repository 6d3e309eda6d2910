"""What the shipped configuration must say for each distribution and robot."""

import yaml

from support.data import ROOT


def test_the_gazebo_navigator_has_no_parameter_that_kilted_refuses():
    nav2 = yaml.safe_load((ROOT / "config/gazebo/nav2.yaml").read_text())
    assert "error_code_names" not in nav2["bt_navigator"]["ros__parameters"]
