"""gazebo.launch.py in real Gazebo: Nav2 drives, ros_gz_bridge bridges, `navmetrics run` sends.

It needs ROS 2 Jazzy with Nav2 and ros_gz, and this package built and sourced. The scores are
checked against poses from Gazebo's own transport, which pass through neither ROS nor our code.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from itertools import pairwise

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import Twist
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from ros_gz_interfaces.msg import Contacts
from std_msgs.msg import String
from unique_identifier_msgs.msg import UUID

from navmetrics_ros.results.reading import load_results
from support.data import SAMPLE
from support.live import wait_until

MAP = SAMPLE / "office.yaml"
SLOW_S = 900
STOPS = [
    (2.0, 4.5, 0),
    (4.2, 4.5, 1.57),
    (4.6, 6.4, 0),
    (6.0, 6.4, 3.14),
    (4.2, 4.6, 0),
    (6.8, 2.4, 0),
]
WAIT_TREE = """<root BTCPP_format="4" main_tree_to_execute="Idle">
  <BehaviorTree ID="Idle"><Wait wait_duration="300"/></BehaviorTree>
</root>"""


class Simulation:
    def __init__(self, spawn, folder):
        self._spawn, self.folder, self.out = spawn, folder, folder / "results"
        self.launch = spawn(
            [
                *("ros2", "launch", "navmetrics_ros", "gazebo.launch.py", "headless:=true"),
                *(f"map:={MAP}", f"out:={self.out}", "x:=2.0", "y:=4.5"),
            ]
        )
        self.launch.wait_for_log("Ready: everything that scoring needs", timeout_s=SLOW_S / 3)
        topics = subprocess.check_output(["gz", "topic", "-l"], text=True, timeout=60).split()
        (topic,) = (name for name in topics if name.endswith("/dynamic_pose/info"))
        self._poses = spawn(["gz", "topic", "-e", "--json-output", "-t", topic])
        self._poses.wait_for_log("robot")

    def run(self, name, legs, *options):
        routes = [
            {"id": f"{name}{number}", "start": list(start), "goal": list(goal)}
            for number, (start, goal) in enumerate(legs)
        ]
        suite = self.folder / f"{name}.yaml"
        suite.write_text(yaml.safe_dump({"name": name, "map": str(MAP), "routes": routes}))
        command = [sys.executable, "-m", "navmetrics_ros", "run", suite, "--trials", "1", "--yes"]
        runner = self._spawn([*command, "--patience", "120", *options])
        assert runner.wait(timeout_s=SLOW_S) == 0, runner.log
        return [each for each in load_results(self.out) if each.labels.get("suite") == name]

    def true_path(self, episode):
        """The robot's x, y during the episode, as Gazebo tells it."""
        rows = []
        for line in self._poses.log.splitlines()[:-1]:
            message = json.loads(line)
            stamp = message["header"]["stamp"]
            (place,) = (each["position"] for each in message["pose"] if each["name"] == "robot")
            time_s = int(stamp.get("sec", 0)) + stamp.get("nsec", 0) / 1e9
            rows.append((time_s, place.get("x", 0), place.get("y", 0)))
        times_s, xs, ys = np.array(rows).T
        start_s, end_s = episode.start_time, episode.start_time + episode.duration_s
        assert times_s[0] <= start_s < end_s <= times_s[-1]
        during_s = [start_s, *times_s[(times_s > start_s) & (times_s < end_s)], end_s]
        return np.column_stack([np.interp(during_s, times_s, each) for each in (xs, ys)])

    def check(self, episode):
        path = self.true_path(episode)
        length_m = np.hypot(*np.diff(path, axis=0).T).sum()
        print(f"p {episode.path_length_m:.4f} m, by Gazebo {length_m:.4f} m")
        assert episode.path_length_m == pytest.approx(length_m, rel=0.01)
        assert episode.ne_m == pytest.approx(np.hypot(*(path[-1] - episode.goal[:2])), abs=0.01)
        assert (episode.pose_source, episode.takeovers) == ("ground_truth", 0)


@pytest.fixture
def simulation(spawn, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "GZ_IP", "127.0.0.1")
    monkeypatch.setitem(os.environ, "GZ_PARTITION", uuid.uuid4().hex)
    running = Simulation(spawn, tmp_path)
    yield running
    running.launch.interrupt(timeout_s=90)


def touches(ros, word):
    """A list that grows while the robot touches a body with this word in its name."""
    found = []

    def look(data):
        if word.encode() in data:
            found.append(time.monotonic())

    ros.node.create_subscription(Contacts, "contacts", look, 1, raw=True)
    return found


def test_routes_are_scored_as_gazebo_saw_them(simulation):
    episodes = simulation.run("tour", pairwise(STOPS))
    assert len(episodes) == 5
    for episode in episodes:
        simulation.check(episode)
        assert (episode.end_reason, episode.goal_source) == ("succeeded", "topic")
        assert episode.collisions == 0
        assert episode.shortest_path_m == pytest.approx(episode.geodesic_m, rel=0.05)

    legs = [((9.0, 4.5, 3.14), (7.5, 4.5, 3.14)), ((2.0, 2.2, 1.57), (2.0, 4.2, 1.57))]
    episodes = simulation.run("reset", legs, "--between", "reset")
    for episode, (start, _) in zip(episodes, legs, strict=True):
        simulation.check(episode)
        assert episode.start == pytest.approx(start, abs=0.02)
        assert (episode.end_reason, episode.collisions, episode.jumps) == ("succeeded", 0, 0)
        assert episode.ne_m < 0.3


def test_a_wall_is_one_collision_and_the_floor_none(simulation, ros):
    """Nav2 avoids walls, so it holds a goal and idles while the test drives into one."""
    tree = simulation.folder / "idle.xml"
    tree.write_text(WAIT_TREE)
    goal = NavigateToPose.Goal(behavior_tree=str(tree))
    goal.pose.header.frame_id = "map"
    goal.pose.pose.position.x, goal.pose.pose.position.y = 1.0, 4.5
    client = ActionClient(ros.node, NavigateToPose, "navigate_to_pose")
    assert client.wait_for_server(60)
    wheels = ros.node.create_publisher(Twist, "cmd_vel", 1)
    goals = ros.node.create_publisher(String, "navmetrics/goal", 1)
    floor, wall = touches(ros, "ground_plane"), touches(ros, "walls")

    def send():
        time.sleep(1)
        name = uuid.uuid4()
        told = {"poses": [[1.0, 4.5]], "frame": "map", "goal_id": name.hex}
        goals.publish(String(data=json.dumps(told)))
        future = client.send_goal_async(goal, goal_uuid=UUID(uuid=list(name.bytes)))
        wait_until(future.done)
        return future.result() if future.result().accepted else None

    def drive(speed, until):
        command = Twist()
        command.linear.x = speed
        wait_until(lambda: wheels.publish(command) or until(), timeout_s=120)

    handle = wait_until(send, timeout_s=120)
    drive(-0.4, lambda: wall and time.monotonic() > wall[0] + 2)
    drive(0.3, lambda: time.monotonic() > wall[-1] + 2)
    stopping_s = time.monotonic()
    drive(0.0, lambda: time.monotonic() > stopping_s + 2)
    handle.cancel_goal_async()

    (episode,) = wait_until(lambda: load_results(simulation.out))
    time.sleep(1)
    assert len(floor) > len(wall) > 10
    assert episode.collisions == 1
    # The corridor's end wall is at x = 0, and the robot's radius is 0.2 m.
    assert episode.collision_events[0]["x"] == pytest.approx(0.2, abs=0.03)
    simulation.check(episode)
