"""A robot behind a real action server, whose clock runs four times as fast as the wall's."""

import math
import time

from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from tf2_msgs.msg import TFMessage

CLOCK_RATE = 4
SPEED = 1.0
CORRIDOR_Y = 4.5


class Robot:
    """Drives along the office's corridor. `script` says what becomes of each goal in turn."""

    def __init__(self, ros, namespace=""):
        self._ros, self.node = ros, ros.create_node("bt_navigator", namespace=namespace)
        self.script, self.goals, self.endings = [], [], []
        self.odom_x, self.map_x, self.target_x = 0.0, 1.0, None
        self.now_s, self.powered, self.released, self.closed = 100.0, True, False, False
        self.on_cancel = CancelResponse.ACCEPT
        self._odometry = self.node.create_publisher(Odometry, "odom", 50)
        self._tf = self.node.create_publisher(TFMessage, "tf", 50)
        self.node.create_subscription(PoseWithCovarianceStamped, "initialpose", self._place, 1)
        self._ticked_s, self._published_x = time.monotonic(), 0.0
        self.node.create_timer(0.025, self._tick)
        self.serve()

    @property
    def x(self):
        return self.map_x + self.odom_x

    def serve(self):
        self.server = ActionServer(
            self.node,
            NavigateToPose,
            "navigate_to_pose",
            self._execute,
            goal_callback=self._admit,
            cancel_callback=lambda _: self.on_cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def vanish(self):
        server, self.server, self.target_x = self.server, None, None
        self._ros.between_spins(server.destroy)

    def _admit(self, _goal):
        if self.script[:1] == ["reject"]:
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _execute(self, handle):
        """`hang` goes a third of the way, and on to the goal only once `released`."""
        act, server = self.script.pop(0) if self.script else "succeed", self.server
        goal_x, began_s = handle.request.pose.pose.position.x, self.now_s
        self.target_x = goal_x if act == "succeed" else self.x + (goal_x - self.x) / 3
        self.goals.append(goal_x)
        ending = None
        while not ending and not self.closed:
            time.sleep(0.02)
            if self.server is not server:
                continue
            if self.released:
                act, self.target_x, self.released = "succeed", goal_x, False
            if handle.is_cancel_requested:
                ending = "canceled"
            elif act != "hang" and self.now_s > began_s + 0.5 and self._has_arrived():
                ending = act
        if ending:
            self.target_x = None
            getattr(handle, ending)()
            self.endings.append(ending)
        return NavigateToPose.Result()

    def _has_arrived(self):
        """As Nav2 does, it goes by the odometry that has been published."""
        return abs(self.map_x + self._published_x - self.target_x) < 1e-6

    def _place(self, message):
        self.map_x = message.pose.pose.position.x - self.odom_x

    def _tick(self):
        before_s, self._ticked_s = self._ticked_s, time.monotonic()
        if not self.powered:
            return
        step_s = CLOCK_RATE * min(self._ticked_s - before_s, 0.05)
        self.now_s += step_s
        if (target_x := self.target_x) is not None:
            self.odom_x += math.copysign(
                min(abs(target_x - self.x), SPEED * step_s), target_x - self.x
            )
        odometry = Odometry(child_frame_id="base_link")
        stamp = odometry.header.stamp
        stamp.sec, stamp.nanosec = divmod(int(self.now_s * 1e9), 10**9)
        odometry.header.frame_id, odometry.pose.pose.position.x = "odom", self.odom_x
        self._odometry.publish(odometry)
        self._published_x = self.odom_x
        origin = TransformStamped(child_frame_id="odom")
        origin.header.frame_id, origin.header.stamp = "map", stamp
        origin.transform.translation.x, origin.transform.translation.y = self.map_x, CORRIDOR_Y
        self._tf.publish(TFMessage(transforms=[origin]))
