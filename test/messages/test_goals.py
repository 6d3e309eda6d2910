"""Goals from every source, plans and maps."""

import struct
from math import nan

import numpy as np
import pytest

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.topics import Source
from navmetrics_ros.scoring.observations import Goal
from support import messages as m

GRID = Grid(np.array([[0, 100, -1], [0, 0, 100]], np.int8), 0.05, (-1.5, 2.0, 0.0))


@pytest.mark.parametrize("encoding", ["cdr", "cdr_be", "ros1"])
def test_goal_topic(encoding):
    messages = [
        m.pose_stamped(0, 1, 2, yaw, frame="/map", encoding=encoding) for yaw in (2.5, None)
    ]
    messages.append(m.pose_stamped(0, nan, 2, encoding=encoding))
    (turned, free), dropped = m.decode("goal", messages, encoding=encoding)
    assert turned.poses[0] == pytest.approx((1, 2, 2.5))
    assert (free, dropped) == (Goal(10**9, "topic", "map", ((1, 2, None),)), 1)
    point = m.point_stamped(0, 3, 4, encoding=encoding)
    assert m.decode("goal", [point], encoding=encoding)[0][0].poses == ((3, 4, None),)


@pytest.mark.parametrize(("through", "complete"), [(None, True), (1, True), (12, False)])
def test_log_wordings(through, complete):
    line = m.begin_navigating(-3.25, 0.5, start=(-1, 7), through=through)
    (goal, verdict), _ = m.decode("rosout", [line, m.rosout("Goal succeeded")])
    assert (goal.source, goal.poses, goal.complete) == ("rosout", ((-3.25, 0.5, None),), complete)
    assert (goal.through_poses, verdict.what) == (through is not None, "succeeded")


@pytest.mark.parametrize(("namespace", "x"), [("", 0), ("/r1", 1), ("/r11", 2), ("/a/r1", 3)])
def test_only_our_own_navigator_is_believed(namespace, x):
    loggers = [f"{each}bt_navigator" for each in ("", "r1.", "r11.", "a.r1.")] + ["r1.echo", "echo"]
    lines = [m.begin_navigating(index, 0, name=name) for index, name in enumerate(loggers)]
    assert [goal.poses[0][0] for goal in m.decode("rosout", lines, namespace=namespace)[0]] == [x]


@pytest.mark.parametrize("distribution", ["jazzy", "kilted", "lyrical"])
@pytest.mark.parametrize("count", [None, 1, 2])
def test_introspection_gives_each_request_once(distribution, count):
    poses = ((1.125, 2.0, 0.0), (3.0, 4.0, None))[: count or 1]
    options = {"distribution": distribution, "through": poses if count else None}
    events = [m.send_goal_event(7, poses[0], event_type=kind, **options) for kind in range(4)]
    goal = Goal(0, "action", "map", poses, goal_id=m.goal_hex(7))
    assert m.decode("introspection", events) == ([goal], 0)


@pytest.mark.parametrize("action", ["navigate_to_pose", "navigate_through_poses"])
def test_status_names_its_action(action):
    (found,), _ = m.decode("status", [m.status([])], topic=f"/r1/{action}/_action/status")
    assert (found.action, found.goals) == (action, ())


def test_plans():
    messages = [m.path(0, []), m.path(0, [(0, nan), (1, 1)]), m.path(0, [(0, 0, 0), (1, 1, -2)])]
    (plan,), dropped = m.decode("plan", messages)
    assert (plan.end, dropped) == (pytest.approx((1, 1, -2)), 1)


def test_a_plan_that_begins_like_the_last_is_dropped_wherever_it_is_cut():
    type_name, whole = m.path(0, [(0, 0), (1, 1), (2, 3)])
    messages = [whole, *(whole[:size] for size in range(len(whole))), whole + bytes(8), whole]
    plans, dropped = m.decode("plan", [(type_name, each) for each in messages])
    assert [plan.points.tolist() for plan in plans] == [[[0, 0], [1, 1], [2, 3]]] * 2
    assert dropped == len(messages) - 2


@pytest.mark.parametrize("encoding", ["cdr", "cdr_be", "ros1"])
def test_a_map_is_a_view_of_its_message(encoding):
    message = m.occupancy_grid(GRID, encoding=encoding)
    batch = m.raw([message], encoding=encoding)
    (update,) = Decoder(Settings(), "", None).decode(Source("/map", message[0], "map"), batch)
    grid = update.grid
    assert (update.frame, grid.resolution, grid.origin, grid.id) == (
        "map",
        0.05,
        GRID.origin,
        GRID.id,
    )
    assert np.shares_memory(grid.cells, np.frombuffer(batch.buffer, np.int8))


@pytest.mark.parametrize(
    ("resolution", "width", "height", "reason"),
    [
        (0.05, 20_000, 20_000, "over the limit"),
        (0.05, 3, 3, "6 cells for a map of 3 x 3"),
        (0.0, 3, 2, "resolution"),
        (-1.0, 3, 2, "resolution"),
        (nan, 3, 2, "resolution"),
    ],
)
def test_bad_maps_are_refused(resolution, width, height, reason, caplog):
    type_name, data = m.occupancy_grid(GRID)
    info = struct.pack("<fII", resolution, width, height)
    data = data.replace(struct.pack("<fII", 0.05, 3, 2), info)
    assert m.decode("map", [(type_name, data)]) == ([], 1)
    assert reason in caplog.text
