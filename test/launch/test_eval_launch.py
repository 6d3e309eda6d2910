"""eval.launch.py under launch_testing: a live robot is scored with the real reference planner."""

import json
import tempfile
import unittest
from pathlib import Path

import launch
import launch_testing
import pytest
from ament_index_python.packages import get_package_share_directory
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from navmetrics_ros import load_results
from navmetrics_ros.maps.files import save_map
from support.live import Ros, wait_until
from support.robot import LiveRobot, Published
from support.scenario import EXECUTING, SUCCEEDED, room


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name)
    save_map(room((1.5, -1, 1.6, 1)), path / "map.yaml")
    (path / "settings.yaml").write_text("robot_radius: 0.3\nsuccess_radius: 0.5\nlabels: [a=1]")
    arguments = {
        "namespace": "r1",
        "use_sim_time": "true",
        "params_file": path / "settings.yaml",
        "map": path / "map.yaml",
        "out": path / "results",
        "labels": "planner=50%_a&b,trial=007",
        "success_radius": "0.1",
    }
    file = Path(get_package_share_directory("navmetrics_ros"), "launch", "eval.launch.py")
    included = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(file)),
        launch_arguments=[(name, str(value)) for name, value in arguments.items()],
    )
    actions = [included, launch_testing.actions.ReadyToTest()]
    return launch.LaunchDescription(actions), {"folder": folder}


class TestWhileRunning(unittest.TestCase):
    def test_an_episode_takes_its_length_from_the_private_planner(self):
        from lifecycle_msgs.srv import GetState

        ros = Ros()
        self.addCleanup(ros.close)
        state = ros.node.create_client(GetState, "/r1/navmetrics/planner/planner_server/get_state")

        def is_active():
            future = state.call_async(GetState.Request())
            wait_until(future.done)
            return future.result().current_state.label == "active"

        assert state.wait_for_service(60)
        wait_until(is_active, timeout_s=60)
        robot = LiveRobot(ros, grid=False, namespace="/r1").status({}).wait(1)
        robot.goal(3, 0).status({1: EXECUTING}).drive(1.5, 2).drive(3, 0).status({1: SUCCEEDED})
        (episode,) = Published(ros, "/r1/navmetrics/episode").wait(1)
        assert episode["shortest_path_source"] == "nav2", json.dumps(episode)
        assert episode["shortest_path_m"] == pytest.approx(episode["geodesic_m"], rel=0.05)
        assert (episode["robot_radius"], episode["success_radius"]) == (0.3, 0.1)
        assert episode["labels"] == {"a": "1", "planner": "50%_a&b", "trial": "007"}

        ours = [n for n in ros.node.get_node_names_and_namespaces() if "navmetrics" in "".join(n)]
        assert len(ours) >= 4
        for node in ours:
            for topic, _ in ros.node.get_publisher_names_and_types_by_node(*node):
                assert topic.startswith("/r1/navmetrics/") or topic in (
                    "/rosout",
                    "/parameter_events",
                )
        robot.goal(0, 0).status({2: EXECUTING}).drive(3, 1)


@launch_testing.post_shutdown_test()
class TestAfterShutdown(unittest.TestCase):
    def test_the_open_episode_was_interrupted(self, proc_info, folder):
        launch_testing.asserts.assertExitCodes(proc_info, process="eval_node")
        episodes = load_results(Path(folder.name, "results"))
        assert [episode.end_reason for episode in episodes] == ["succeeded", "interrupted"]
