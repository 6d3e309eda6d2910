"""A scripted robot that publishes over real DDS, with its clock running fast."""

import json
import time

from navmetrics_ros.ros.message_types import message_class
from support.live import wait_until
from support.scenario import Scenario

_LATCHED = ("/map", "/tf_static", "/_action/status", "/rosout")


class LiveRobot(Scenario):
    """A Scenario whose messages are published as they are said, and also kept for a bag."""

    def __init__(self, ros, *, best_effort=(), volatile=(), **options):
        self.node = ros.create_node("robot" + options.get("namespace", "").replace("/", "_"))
        self._ros, self._best_effort, self._volatile = ros, best_effort, volatile
        self.publishers = {}
        super().__init__(**options)

    def say(self, topic, message):
        super().say(topic, message)
        _, name, type_name, data = self.messages[-1]
        self.advertise(name, type_name).publish(data)
        time.sleep(0.0005)
        return self

    def drive(self, x, y, **options):
        """The first pose after a goal shows the robot still at rest, however late it comes."""
        self.tick()
        return super().drive(x, y, **options)

    def keep(self, seconds, *, until=lambda: False):
        """Stand and send odometry in real time, and say whether `until` came true."""
        deadline_s = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline_s:
            self.tick()
            time.sleep(1 / self.hz)
        return bool(until())

    def advertise(self, name, type_name):
        """The topic's publisher, once the node has subscribed to it."""
        from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

        if name not in self.publishers:
            qos = QoSProfile(depth=1000)
            if name.endswith(_LATCHED) and name not in self._volatile:
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            if name in self._best_effort:
                qos.reliability = ReliabilityPolicy.BEST_EFFORT
            publisher = self.node.create_publisher(message_class(type_name), name, qos)
            wait_until(publisher.get_subscription_count, describe=lambda: f"a reader of {name}")
            time.sleep(0.2)
            self.publishers[name] = publisher
        return self.publishers[name]

    def call(self, service):
        from std_srvs.srv import Trigger

        client = self.node.create_client(Trigger, f"{self.namespace}/navmetrics/{service}")
        assert client.wait_for_service(30)
        future = client.call_async(Trigger.Request())
        wait_until(future.done, describe=lambda: service)
        return future.result()


class Published:
    """The JSON messages on one of the node's latched topics."""

    def __init__(self, ros, topic="/navmetrics/episode"):
        from std_msgs.msg import String

        self.raw = ros.collect(String, topic, latched=True)

    def wait(self, count):
        wait_until(lambda: len(self.raw) >= count, describe=lambda: f"{count} of {self.raw}")
        return [json.loads(message.data) for message in self.raw]
