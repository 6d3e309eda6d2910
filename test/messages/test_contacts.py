from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.topics import Source
from support import messages as m

UP, SIDE = [(0, 0, 1), (0, 0.01, -1)], [(0, 0, 1), (-1, 0, 0)]
simulators = pytest.mark.parametrize("build", [m.contacts, m.gz_contacts])


def signals(messages, **options):
    """(second, on, held) of each signal, which must not depend on the batches."""
    found, dropped = m.decode("contact", messages, **options)
    assert (found, 0) == m.decode("contact", messages, cuts=range(9), **options)
    assert dropped == 0
    assert all(each.kind == "contact" for each in found)
    return [(each.arrival // 10**9, each.on, each.held) for each in found]


def touches(messages, **options):
    found = signals(messages, **options)
    assert all(on and not held for _, on, held in found)
    return [second for second, _, _ in found]


@pytest.mark.parametrize("encoding", ["cdr", "ros1"])
def test_a_bool_is_a_level_once_it_has_been_false(encoding):
    messages = [m.boolean(value, encoding=encoding) for value in (1, 1, 0, 0, 1, 1, 0)]
    assert signals(messages, encoding=encoding) == [
        (0, True, False),
        (1, True, False),
        (2, False, True),
        (4, True, True),
        (6, False, True),
    ]


@pytest.mark.parametrize("encoding", ["cdr", "ros1"])
def test_each_empty_is_a_touch(encoding):
    assert touches([m.empty(encoding=encoding)] * 3, encoding=encoding) == [0, 1, 2]


@pytest.mark.parametrize("kind", ["UInt8", "Int32", "UInt64"])
def test_a_counter_touches_when_it_rises(kind):
    assert touches([m.counter(value, kind=kind) for value in (5, 5, 6, 6, 0, 1)]) == [2, 5]


def test_only_bumps_among_hazards():
    assert touches([m.hazards(each) for each in ([], [2], [1], [0, 3, 4, 5], [5, 1])]) == [2, 4]


def test_kobuki_has_three_held_sensors():
    found, _ = m.decode("contact", [m.kobuki(0, True), m.kobuki(2, True), m.kobuki(0, False)])
    assert [(each.sensor, each.on, each.held) for each in found] == [
        ("/topic:left", True, True),
        ("/topic:right", True, True),
        ("/topic:left", False, True),
    ]


@simulators
@pytest.mark.parametrize(
    ("body", "normals", "counts"),
    [
        (m.WALL, SIDE, True),
        (m.WALL, [], True),
        (m.WALL, [(0, 0, 0)], True),
        ("playground::link::collision", [], True),
        ("second_floor_office::link::collision", [], True),
        ("second_floor_office::wall_3::collision", SIDE, True),
        ("floor_2::wall::collision", [], True),
        ("ground_floor::door::collision", [], True),
        ("floor_lamp::link::collision", SIDE, True),
        ("robot_2::base_link::collision", SIDE, True),
        ("", SIDE, True),
        ("", [], True),
        ("", UP, False),
        (m.GROUND, [], False),
        (m.GROUND, SIDE, False),
        ("office::KitchenFloor2::collision", [], False),
        ("office::link::floor_collision", [], False),
        ("floor_concrete::link::collision", [], False),
        ("asphalt::link::collision", UP, False),
        ("ramp::link::collision", [(0.26, 0, 0.97)], False),
        ("robot::wheel::collision", SIDE, False),
    ],
)
def test_floor_and_self_contact_are_none(build, body, normals, counts):
    messages = [build([(m.ROBOT, body, normals)]), build([(body, m.ROBOT, normals)])]
    assert touches(messages) == [0, 1] * counts


@simulators
def test_two_nameless_bodies_are_not_one_model(build):
    assert touches([build([("", "", SIDE)]), build([("", "", UP)])]) == [0]


@simulators
@pytest.mark.parametrize("name", ["carpet", "red_carpet", "hall::red_carpet"])
def test_floor_names_can_be_set(build, name):
    messages = [build([(m.ROBOT, "hall::red_carpet::collision")]), build([(m.ROBOT, m.GROUND)])]
    assert touches(messages, floor_names=(name,)) == [1]


@simulators
@pytest.mark.parametrize("encoding", ["cdr", "cdr_be", "ros1"])
def test_a_wall_is_found_among_constant_floor_contact(build, encoding):
    always = [(m.ROBOT, m.GROUND, UP), (m.ROBOT, "robot::wheel::collision", SIDE)]
    normals = {3: SIDE, 4: UP, 7: SIDE}
    messages = [
        build(
            [*always, (m.ROBOT, m.WALL, normals[t])] if t in normals else always,
            t=t,
            encoding=encoding,
        )
        for t in range(9)
    ]
    assert touches([*messages, build([], encoding=encoding)], encoding=encoding) == [3, 7]


def test_thinning_keeps_the_gaps_between_touches():
    arrivals_ms = np.r_[3:203, 1207:1407]
    batch = replace(m.raw([m.empty()] * 400), arrivals=arrivals_ms * 10**6)
    source = Source("/topic", batch.channel.type_name, "contact")
    kept_ms = [each.arrival / 1e6 for each in Decoder(Settings(), "", None).decode(source, batch)]
    assert (kept_ms[0], len(kept_ms) < 100) == (3, True)
    assert 1005 <= np.diff(kept_ms).max() < 1010
