"""A scripted robot whose messages become a bag."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from navmetrics_ros import evaluate
from navmetrics_ros.maps.grid import Grid
from support import messages as m
from support.bag_writer import write_bag

STATUS = "/navigate_to_pose/_action/status"
THROUGH_STATUS = "/navigate_through_poses/_action/status"
FEEDBACK = "/navigate_to_pose/_action/feedback"
EXECUTING, CANCELING, SUCCEEDED, CANCELED, ABORTED = 2, 3, 4, 5, 6


def room(*boxes):
    """A free square from -10 to 10 m, with walls given as (x0, y0, x1, y1)."""
    cells = np.zeros((400, 400), np.int8)
    for box in boxes:
        x0, y0, x1, y1 = (round((value + 10) / 0.05) for value in box)
        cells[y0:y1, x0:x1] = 100
    return Grid(cells, 0.05, (-10.0, -10.0, 0.0))


class Scenario:
    """Call its methods in the order in which things happen, then `score` or `write` it.

    `t` is the robot's clock. Log time starts at 1.7e9 and runs `slowdown` times as fast.
    """

    def __init__(self, *, grid=None, at=(0.0, 0.0), t=100.0, hz=20, namespace="", slowdown=1):
        self.t, self.hz, self.namespace, self.slowdown = t, hz, namespace, slowdown
        self.x, self.y, self.yaw = *at, 0.0
        self.correction = (0.0, 0.0, 0.0)
        """map->odom, or None for no TF."""
        self.odom_frame = "odom"
        self.each_tick = []
        self.messages = []
        self._log_ns = 1_700_000_000 * 10**9
        self._stamps = {}
        if grid is not False:
            self.say("/map", m.occupancy_grid(grid or room()))

    def say(self, topic, message):
        self._log_ns += 1000
        prefix = "" if topic == "/rosout" else self.namespace
        self.messages.append((self._log_ns, prefix + topic, *message))
        return self

    def tick(self):
        self.t += 1 / self.hz
        self._log_ns += round(1e9 * self.slowdown / self.hz)
        if self.odom_frame:
            self.say("/odom", m.odometry(self.t, self.x, self.y, self.yaw, frame=self.odom_frame))
        if self.correction is not None:
            body = (self.t, "odom", "base_link", self.x, self.y, self.yaw)
            self.say("/tf", m.tf([body, (self.t + 1, "map", "odom", *self.correction)]))
        for act in self.each_tick:
            act()
        return self

    def wait(self, seconds):
        for _ in range(round(seconds * self.hz)):
            self.tick()
        return self

    def drive(self, x, y, *, speed=0.5):
        steps = max(1, round(math.dist((self.x, self.y), (x, y)) / speed * self.hz))
        for self.x, self.y in np.linspace((self.x, self.y), (x, y), steps + 1)[1:].tolist():  # noqa: B020
            self.tick()
        return self

    def jump(self, x, y):
        self.x, self.y = x, y
        return self.tick()

    def status(self, goals, *, topic=STATUS):
        rows = [(name, code, self._stamps.setdefault(name, self.t)) for name, code in goals.items()]
        return self.say(topic, m.status(rows))

    def goal(self, x, y, yaw=0.0, **options):
        return self.say("/goal_pose", m.pose_stamped(0, x, y, yaw, **options))

    def log_goal(self, x, y, **options):
        options = {"start": (self.x, self.y), "t": self.t, **options}
        return self.say("/rosout", m.begin_navigating(x, y, name=self._logger(), **options))

    def log(self, line, node="bt_navigator"):
        return self.say("/rosout", m.rosout(line, name=self._logger(node), t=self.t))

    def _logger(self, node="bt_navigator"):
        return f"{self.namespace.strip('/')}.{node}".lstrip(".")

    def plan(self, *points):
        return self.say("/plan", m.path(self.t, [(self.x, self.y), *points]))

    def navigate(self, name, x, y, *, stop_at=None, verdict=SUCCEEDED):
        """A whole Nav2 goal, with a pause on either side."""
        self.wait(1).goal(x, y).status({name: EXECUTING}).drive(*(stop_at or (x, y)))
        return self.status({name: verdict}).wait(1)

    def write(self, path, *others, **options):
        messages = sorted(sum((each.messages for each in others), self.messages))
        return write_bag(path, messages, **options)

    def score(self, *others, empty_topics=(), **settings):
        with tempfile.TemporaryDirectory() as folder:
            bag = self.write(Path(folder, "bag"), *others, empty_topics=empty_topics)
            return [replace(each, recording=None) for each in evaluate(bag, **settings)]

    def only(self, **settings):
        (episode,) = self.score(**settings)
        return episode
