from math import inf, nan

import pytest

from support import messages as m


def seen(role, messages, **options):
    found, _ = m.decode(role, messages, **options)
    assert found == m.decode(role, messages, cuts=range(9), **options)[0]
    return [(each.arrival // 10**9, each.kind, each.on, each.held) for each in found]


@pytest.mark.parametrize("stamped", [False, True])
def test_teleop_is_any_command_to_move(stamped):
    speeds = [(0, 0), (0.2, 0), (-0.0, 0), (0, -1), (nan, 0)]
    messages = [m.twist(*each, stamped=stamped) for each in speeds]
    assert seen("teleop", messages) == [(1, "teleop", True, False), (3, "teleop", True, False)]


@pytest.mark.parametrize("engaged", [True, False])
def test_estop_is_held_in_either_polarity(engaged):
    messages = [m.boolean(pressed == engaged) for pressed in (False, False, True, True, False)]
    expected = [(2, "estop", True, True), (4, "estop", False, True)]
    assert seen("estop", messages, estop_engaged=engaged) == expected


def test_initialpose_is_an_instant():
    messages = [m.pose_with_covariance(0, 1, 2)]
    assert seen("initialpose", messages) == [(0, "initialpose", True, False)]


@pytest.mark.parametrize(
    ("ranges", "counts"),
    [
        ([1, 0.15, 0.16, 1], True),
        ([1, 0.15, 1, 0.15], False),
        ([0, 0, nan, nan, inf, inf, -inf, -inf], False),
        ([0.01, 0.01], False),
        ([0.25, 0.25], False),
        ([], False),
    ],
)
def test_scan_needs_two_valid_neighbouring_beams(ranges, counts):
    found = seen("scan", [m.scan(0, ranges)], scan_collision_range=0.2)
    assert found == [(0, "scan_contact", True, False)] * counts


def test_zeros_are_no_readings_even_without_a_minimum_range():
    assert seen("scan", [m.scan(0, [0, 0, 0], range_min=0)], scan_collision_range=0.2) == []


def test_the_collision_monitor_avoids_or_lacks_data():
    states = [(3, "near"), (1, "stop"), (0, ""), (1, "invalid source"), (0, ""), (2, "slow")]
    found = seen("collision_monitor", [m.collision_monitor(*each) for each in states])
    assert [each[:2] for each in found] == [(0, "avoidance"), (3, "sensor_fault"), (5, "avoidance")]
