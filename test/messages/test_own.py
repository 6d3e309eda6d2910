import numpy as np
import pytest

from navmetrics_ros.messages.own import answer_to_json, command_to_json, goal_to_json
from navmetrics_ros.scoring.observations import Command, Goal, PlannerAnswer
from support import messages as m


def receive(role, text):
    (found,), _ = m.decode(role, [m.string(text)])
    return found


def test_a_goal_comes_back_exactly():
    poses = ((0.1 + 0.2, 1e-17, None), (np.float32(0.1), -2.0, 1 / 3))
    goal = Goal(0, "topic", "map", poses, goal_id="ab" * 16, labels={"é": '"<'}, scored=False)
    assert receive("trial_goal", goal_to_json(goal)) == goal


def test_a_command_comes_back():
    command = Command(0, "labels", "01" * 16, {"planner": "navfn"})
    assert receive("command", command_to_json(command)) == command


@pytest.mark.parametrize("points", [None, np.random.default_rng(0).normal(size=(50, 2))])
def test_an_answer_comes_back_exactly(points):
    stops = np.array([[0.1, 1 / 3], [2 / 7, 5.0]])
    answer = receive("reference", answer_to_json(PlannerAnswer(99, "id", 0.22, stops, points)))
    assert (answer.arrival, answer.map_id, answer.robot_radius) == (0, "id", 0.22)
    assert np.array_equal(answer.stops, stops)
    assert np.array_equal(answer.points, points)


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("command", "end_episode"),
        ("command", "[]"),
        pytest.param("command", "[" * 100_000, id="deep"),
        ("command", '{"name": "explode"}'),
        ("command", '{"name": "labels", "labels": {"a": 1}}'),
        ("command", '{"name": "labels", "labels": {"a": "\\ud800"}}'),
        ("command", '{"name": "timeout", "goal_id": "12"}'),
        ("trial_goal", '{"poses": []}'),
        ("trial_goal", '{"poses": [[1]]}'),
        ("trial_goal", '{"poses": [[1, NaN]]}'),
        ("trial_goal", '{"poses": [[1, true]]}'),
        ("trial_goal", '{"poses": [[1, 2]], "scored": "no"}'),
        ("reference", '{"map_id": "a", "robot_radius": 0.2, "stops": [[0, 0]]}'),
        ("reference", '{"map_id": "a", "robot_radius": 0.2, "stops": [[0, 0], [1]]}'),
        (
            "reference",
            '{"map_id": "a", "robot_radius": 0, "stops": [[0, 0], [1, 1]], "points": []}',
        ),
        ("reference", '{"map_id": "a", "stops": [[0, 0], [1, 1]]}'),
    ],
)
def test_bad_text_is_dropped(role, text):
    assert m.decode(role, [m.string(text)]) == ([], 1)
