import sys

import pytest

from navmetrics_ros import messages
from navmetrics_ros.core.settings import DEFAULTS
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.topics import (
    Source,
    announcements,
    availability,
    roles,
    select_sources,
    standard_sources,
)
from navmetrics_ros.scoring.observations import Available, Signal

EMPTY = "std_msgs/msg/Empty"
HORN = Source("/r1/horn", EMPTY, "horn")
MODULE = """
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.role import Role
from navmetrics_ros.scoring.observations import Signal

class HornReader(MessageReader):
    def read_one(self, arrival, data):
        return [Signal(arrival, "avoidance", self.context.channel.topic)]

HORN = Role({name!r}, {{"std_msgs/msg/Empty": HornReader}}, topics=("horn",), **{options!r})
"""


@pytest.fixture
def declare(tmp_path, monkeypatch):
    """Adds one module to the package, and nothing else."""

    def add(name="horn", **options):
        (tmp_path / "horn.py").write_text(MODULE.format(name=name, options=options))
        monkeypatch.setattr(messages, "__path__", [*messages.__path__, str(tmp_path)])
        roles.cache_clear()

    yield add
    sys.modules.pop(f"{messages.__name__}.horn", None)
    roles.cache_clear()


def test_a_role_in_one_new_file_is_selected_announced_and_decoded(declare):
    declare(announcement="The horn is", available="collision_monitor", subscribes_early=True)
    assert select_sources([("/r1/horn", EMPTY), ("/r2/horn", EMPTY)], DEFAULTS, "/r1") == [HORN]
    assert HORN in standard_sources(DEFAULTS, "/r1")
    assert announcements([HORN]) == ["The horn is /r1/horn."]
    assert availability(HORN, 3) == Available(3, "collision_monitor")
    raw = RawMessages.join(Channel(HORN.topic, EMPTY), [7], [b"\0\1\0\0\0"])
    assert Decoder(DEFAULTS, "/r1", None).decode(HORN, raw) == [Signal(7, "avoidance", HORN.topic)]


@pytest.mark.parametrize("record", ["usual_qos", "publisher_qos", "no"])
def test_it_is_subscribed_to_and_recorded_as_it_declares(declare, record):
    pytest.importorskip("rclpy")
    from navmetrics_ros.record.command import select
    from navmetrics_ros.ros.graph import Survey
    from navmetrics_ros.ros.qos import qos_for

    declare(reliable=False, latched="usually", depth=5, record=record)
    qos = qos_for("horn", [])
    assert (qos.reliability.name, qos.durability.name) == ("BEST_EFFORT", "TRANSIENT_LOCAL")
    assert qos.depth == 5
    listed = select(Survey([], {}, DEFAULTS), DEFAULTS).get("/horn", "absent")
    assert listed is None if record == "publisher_qos" else (listed == "absent") == (record == "no")
    published = select(Survey([], {HORN: [qos]}, DEFAULTS), DEFAULTS)
    assert (HORN.topic in published) == (record != "no")


def test_two_roles_cannot_share_a_name(declare):
    declare("odom")
    with pytest.raises(ValueError, match="Two roles are called odom"):
        roles()
