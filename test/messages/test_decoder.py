"""Damaged and oversized messages, and batches that share a buffer."""

import random
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.topics import Source, roles
from navmetrics_ros.scoring.observations import Plan, Poses
from navmetrics_ros.sources.bags.types import Deserializer
from support import messages as m

TOUCH = [(m.ROBOT, m.WALL, [(1, 0, 0)])]
CASES = [
    ("odom", m.odometry(1, 2, 3)),
    ("ground_truth", m.pose_stamped(1, 2, 3)),
    ("tf", m.tf([(1, "map", "odom", 1, 2, 0), (2, "map", "odom", 3, 4, 1)])),
    ("map", m.occupancy_grid(Grid(np.zeros((3, 4), np.int8), 0.05, (0, 0, 0)))),
    ("plan", m.path(1, [(0, 0), (1, 1), (2, 2)])),
    ("goal", m.pose_stamped(1, 2, 3)),
    ("goal", m.point_stamped(1, 2, 3)),
    ("status", m.status([(1, 2, 3), (2, 2, 4)])),
    ("feedback", m.feedback(1, 2)),
    ("feedback", m.feedback(1, 2, through=[(1, 2)])),
    ("introspection", m.send_goal_event(1, (1, 2))),
    ("rosout", m.begin_navigating(1, 2)),
    ("contact", m.boolean(True)),
    ("contact", m.kobuki(1, True)),
    ("contact", m.hazards([1])),
    ("contact", m.contacts(TOUCH)),
    ("contact", m.gz_contacts(TOUCH)),
    ("scan", m.scan(1, [0.1] * 5)),
    ("collision_monitor", m.collision_monitor(1, "stop")),
    ("teleop", m.twist(1, stamped=True)),
    ("estop", m.boolean(True)),
    ("initialpose", m.pose_with_covariance(1, 2, 3)),
    ("footprint", m.footprint([(0, 0), (1, 0), (1, 1), (0, 1)])),
    ("tree", m.tree_log([("Spin", "RUNNING", "SUCCESS")])),
    ("status", m.move_base_status([("a", 1, 2)])),
    ("goal", m.move_base_goal("a", 1, 2)),
    ("robot", m.string('{"max_speed": 0.5}')),
    ("trial_goal", m.string('{"poses": [[1, 2]]}')),
]
every_type = pytest.mark.parametrize(
    ("role", "message"), CASES, ids=[f"{role}-{each[0].split('/')[-1]}" for role, each in CASES]
)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@every_type
def test_every_truncation_is_dropped_and_the_next_message_is_read(role, message, caplog):
    type_name, data = message
    broken = [(type_name, data[:size]) for size in range(len(data))]
    found, dropped = m.decode(role, [*broken, message], scan_collision_range=0.2)
    faults = [each for each in found if getattr(each, "kind", "").startswith("unreadable")]
    assert [each.on for each in faults] == ([True, False] if roles()[role].is_counted else [])
    (only,) = (each for each in found if each not in faults)
    arrivals = list(only.arrivals) if hasattr(only, "arrivals") else [only.arrival]
    assert set(arrivals) == {len(broken) * 10**9}
    assert dropped == sum(role != "rosout" or b"Begin navigating" in each for _, each in broken)
    assert len(caplog.records) == 1
    assert "/topic" in caplog.text


@every_type
def test_flipped_bits_never_raise_and_batches_do_not_matter(role, message):
    type_name, data = message
    chance = random.Random(1)
    messages = []
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(chance.choice([0, 1, 1, 3])):
            damaged[chance.randrange(min(len(data), 250))] ^= chance.choice([1, 4, 64, 128, 255])
        messages.append((type_name, bytes(damaged)))
    apart, dropped_apart = m.decode(role, messages, cuts=range(300), scan_collision_range=0.2)
    tracemalloc.start()
    whole, dropped = m.decode(role, messages, scan_collision_range=0.2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (m.flatten(whole), dropped) == (m.flatten(apart), dropped_apart)
    assert 0 < dropped < 300
    assert peak_bytes < 10e6
    for each in whole:
        if isinstance(each, Poses | Plan):
            assert np.isfinite(each.values if isinstance(each, Poses) else each.points).all()


@every_type
def test_messages_may_lie_anywhere_in_the_buffer(role, message):
    packed = m.raw([message] * 2)
    spread = replace(
        packed,
        buffer=b"abc" + message[1] + b"\xff" * 5 + message[1],
        starts=np.array([len(message[1]) + 8, 3]),
    )
    decoder = Decoder(Settings(scan_collision_range=0.2), "", Deserializer())
    found = decoder.decode(Source("/topic", message[0], role), spread)
    assert m.flatten(found) == m.flatten(m.decode(role, [message] * 2, scan_collision_range=0.2)[0])


def test_an_oversized_message_is_dropped(caplog):
    huge = ("std_msgs/msg/String", bytes(roles()["command"].max_bytes + 1))
    found, dropped = m.decode("command", [huge, m.string('{"name": "takeover"}')])
    assert ([each.name for each in found], dropped) == (["takeover"], 1)
    assert "over 16 MiB" in caplog.text


def test_an_empty_batch_gives_nothing():
    batch = m.raw([m.odometry(1, 2, 3)])
    batch = batch.join(batch.channel, [], [])
    source = Source("/topic", batch.channel.type_name, "odom")
    assert Decoder(Settings(), "", None).decode(source, batch) == []
