"""Publishing a recording over DDS, where no robot can hear it. For the demo and the tests."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.core.errors import NavmetricsError
from support.domain import require_localhost

if TYPE_CHECKING:
    from navmetrics_ros.messages.raw import Channel, RawMessages

_LOG = logging.getLogger(__name__)

_COMMAND_TYPES = ("/Twist", "/TwistStamped", "/Joy")
_LATCHED = ("/map", "/tf_static", "/_action/status", "/rosout")
"""Not AMCL's pose: the node would subscribe to that anew, and behind a Discovery Server we might
wait for ever for its first subscription to acknowledge."""
_GLOBAL = ("/rosout", "/clock")
_DEPTH = 5000
_SETTLE_S = 2.5
_PATIENCE_S = 60.0


def replay(
    node: Any,
    bag_path: str | Path,
    *,
    rate: float,
    topics: Collection[str] | None = None,
    skip: Collection[str] = (),
    namespace: str = "",
) -> int:
    """Publish a recording's bytes in order of arrival, `rate` times as fast; return how many.

    `topics` and `skip` are names as recorded. `namespace` moves every topic but /rosout and
    /clock. Velocity commands, and types that are not installed, are left out. It starts once a
    listener has settled, and returns once the listener has everything. `node` need not spin.
    The publishers stay with it, since an action server that vanishes interrupts its episode.
    """
    require_localhost()
    if not rate > 0:
        raise NavmetricsError(f"The replay rate must be above 0, not {rate}.")
    from rclpy.duration import Duration

    from navmetrics_ros.sources.bags.recording import open_recording

    with open_recording(bag_path) as recording:
        publishers = {
            channel: publisher
            for channel in recording.channels
            if (topics is None or channel.topic in topics) and channel.topic not in skip
            if (publisher := _create_publisher(node, channel, namespace)) is not None
        }
        _wait_for_listener(publishers)
        _require_no_driver(node)
        batches = recording.batches({channel.topic for channel in publishers})
        count = _publish((batch.messages for batch in batches), publishers, rate)
    for channel, publisher in publishers.items():
        if not publisher.wait_for_all_acked(Duration(seconds=_PATIENCE_S)):
            raise NavmetricsError(f"The listener stopped taking {channel.topic}.")
    return count


def _require_no_driver(node: Any) -> None:
    """Loopback is no protection on the robot's own computer."""
    for topic, _ in node.get_topic_names_and_types():
        if "cmd_vel" in topic and node.count_publishers(topic):
            raise NavmetricsError(
                f"Something publishes {topic}, so a replayed goal could move a robot. "
                "Use a ROS_DOMAIN_ID of its own for the replay."
            )


def _create_publisher(node: Any, channel: Channel, namespace: str) -> Any | None:
    from rclpy.qos import DurabilityPolicy, QoSProfile

    from navmetrics_ros.ros.message_types import message_class

    topic = channel.topic
    if channel.encoding != "cdr":
        raise NavmetricsError("A ROS 1 bag cannot be replayed. Score it with `navmetrics eval`.")
    if "cmd_vel" in topic or channel.type_name.endswith(_COMMAND_TYPES):
        return None
    try:
        message_type = message_class(channel.type_name)
    except ImportError:
        _LOG.info("Not replaying %s: %s is not installed.", topic, channel.type_name)
        return None
    qos = QoSProfile(depth=_DEPTH)
    if topic.endswith(_LATCHED):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    if namespace.strip("/") and topic not in _GLOBAL:
        topic = f"/{namespace.strip('/')}{topic}"
    return node.create_publisher(message_type, topic, qos)


def _wait_for_listener(publishers: dict[Channel, Any]) -> None:
    """Until odometry is heard and no subscription has come for a while: some come by polling."""
    odometry = [channel for channel in publishers if channel.type_name.endswith("/Odometry")]
    counts: dict[Channel, int] = {}
    started_s = changed_s = time.monotonic()
    while (now_s := time.monotonic()) < started_s + _PATIENCE_S:
        latest = {channel: each.get_subscription_count() for channel, each in publishers.items()}
        if latest != counts:
            counts, changed_s = latest, now_s
        if now_s > changed_s + _SETTLE_S and any(map(counts.get, odometry or publishers)):
            return
        time.sleep(0.05)
    raise NavmetricsError(
        f"Nothing subscribed to the recording's odometry within {_PATIENCE_S:.0f} s. "
        "Start the listener first, in the same domain and namespace."
    )


def _publish(
    batches: Iterable[Iterable[RawMessages]], publishers: dict[Channel, Any], rate: float
) -> int:
    count, origin_s = 0, None
    for batch in batches:
        queue = [
            (arrival_ns, publishers[messages.channel], messages.message(index))
            for messages in batch
            if messages.channel in publishers
            for index, arrival_ns in enumerate(messages.arrivals.tolist())
        ]
        for arrival_ns, publisher, data in sorted(queue, key=lambda entry: entry[0]):
            due_s = arrival_ns * 1e-9 / rate
            early_s = 0.0 if origin_s is None else origin_s + due_s - time.monotonic()
            if early_s > 0.001:
                time.sleep(early_s)
            elif origin_s is None or early_s < -0.05:  # After a stall, go on without a burst.
                origin_s = time.monotonic() - due_s
            publisher.publish(bytes(data))
        count += len(queue)
    return count
