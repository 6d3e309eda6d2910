"""Our own topics: JSON in a std_msgs/String, so that any recording can carry them."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.core.episode import Pose
from navmetrics_ros.messages.reader import MessageReader
from navmetrics_ros.messages.wire import MAX_COORDINATE, BadMessageError
from navmetrics_ros.scoring.observations import Command, Goal, Observation, PlannerAnswer, Robot

TRIAL_GOAL_TOPIC = "navmetrics/goal"
COMMAND_TOPIC = "navmetrics/command"
REFERENCE_TOPIC = "navmetrics/reference"
ROBOT_TOPIC = "navmetrics/robot"

_COMMANDS = ("end_episode", "takeover", "timeout", "labels", "server_lost")


def goal_to_json(goal: Goal) -> str:
    """The text for TRIAL_GOAL_TOPIC."""
    poses = [[None if each is None else float(each) for each in pose] for pose in goal.poses]
    return _dump(
        frame=goal.frame,
        **({"any_of": goal.any_of} if goal.any_of else {"poses": poses}),
        complete=goal.complete,
        goal_id=goal.goal_id,
        labels=dict(goal.labels),
        scored=goal.scored,
    )


def command_to_json(command: Command) -> str:
    """The text for COMMAND_TOPIC."""
    return _dump(name=command.name, goal_id=command.goal_id, labels=dict(command.labels))


def answer_to_json(answer: PlannerAnswer) -> str:
    """The text for REFERENCE_TOPIC."""
    return _dump(
        map_id=answer.map_id,
        robot_radius=float(answer.robot_radius),
        stops=answer.stops.tolist(),
        points=None if answer.points is None else answer.points.tolist(),
    )


def robot_to_json(robot: Robot) -> str:
    """The text for ROBOT_TOPIC."""
    return _dump(radius_m=robot.radius_m, max_speed=robot.max_speed)


def goal_from_json(arrival: int, text: str) -> Goal:
    """A trial goal, with `poses` or `any_of`. Raises BadMessageError, as the next three do."""
    fields = _load(text)
    if "any_of" in fields and fields.get("poses"):
        raise BadMessageError("it has both poses and any_of")
    name = "any_of" if "any_of" in fields else "poses"
    poses = tuple(_pose(row, name) for row in _field(fields, name, list))
    if not poses:
        raise BadMessageError(f"its {name} are empty")
    any_of = tuple((x, y, z or 0.0) for x, y, z in poses) if name == "any_of" else ()
    return Goal(
        arrival,
        "topic",
        _field(fields, "frame", str, "").lstrip("/"),
        ((*any_of[0][:2], None),) if any_of else poses,
        any_of=any_of,
        complete=_field(fields, "complete", bool, True),
        goal_id=_goal_id(fields),
        labels=_labels(fields),
        scored=_field(fields, "scored", bool, True),
    )


def command_from_json(arrival: int, text: str) -> Command:
    """A command. Only `name` is required."""
    fields = _load(text)
    name = _field(fields, "name", str)
    if name not in _COMMANDS:
        raise BadMessageError(f"its name must be one of {', '.join(_COMMANDS)}")
    return Command(arrival, name, _goal_id(fields), _labels(fields))


def answer_from_json(arrival: int, text: str) -> PlannerAnswer:
    """An answer of the reference planner."""
    fields = _load(text)
    radius_m = _number(fields.get("robot_radius"))
    stops = _points(_field(fields, "stops", list))
    if radius_m < 0 or len(stops) < 2:
        raise BadMessageError("it needs a start, a goal and a robot_radius of 0 or more")
    found = fields.get("points") is not None
    points = _points(_field(fields, "points", list)) if found else None
    return PlannerAnswer(arrival, _field(fields, "map_id", str), radius_m, stops, points)


def robot_from_json(arrival: int, text: str) -> Robot:
    """What the node read in Nav2's parameters."""
    fields = _load(text)
    given = [fields.get("radius_m"), fields.get("max_speed")]
    radius_m, speed = (None if each is None else _number(each) for each in given)
    if (radius_m is not None and radius_m < 0) or (speed is not None and speed <= 0):
        raise BadMessageError("its radius_m must be 0 or more, and its max_speed above 0")
    return Robot(arrival, radius_m, speed)


class OwnReader(MessageReader):
    """Any of these topics."""

    def read_one(self, arrival: int, data: bytes) -> list[Observation]:
        cursor = self.cursor(data)
        text = cursor.text()
        cursor.finish()
        if self.context.role == "trial_goal":
            return [goal_from_json(arrival, text)]
        if self.context.role == "command":
            return [command_from_json(arrival, text)]
        if self.context.role == "robot":
            return [robot_from_json(arrival, text)]
        return [answer_from_json(arrival, text)]


def _dump(**fields: Any) -> str:
    return json.dumps(fields, allow_nan=False, separators=(",", ":"))


def _load(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadMessageError(f"it is not JSON ({error})") from None
    if not isinstance(fields, dict):
        raise BadMessageError("it is not a JSON object")
    return fields


def _field(fields: dict[str, Any], name: str, kind: type, default: object = None) -> Any:
    value = fields.get(name, default)
    if not isinstance(value, kind):
        raise BadMessageError(f"its {name} must be a {kind.__name__}")
    return value


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < MAX_COORDINATE:
        raise BadMessageError(f"{value!r:.40} is not a finite number")
    return float(value)


def _pose(row: Any, name: str) -> Pose:
    if not isinstance(row, list) or len(row) not in (2, 3):
        third = "yaw" if name == "poses" else "z"
        raise BadMessageError(f"each of its {name} must be [x, y] or [x, y, {third}]")
    x, y, yaw = [*row, None][:3]
    return _number(x), _number(y), None if yaw is None else _number(yaw)


def _points(rows: list[Any]) -> Floats:
    if not rows or not all(isinstance(row, list) and len(row) == 2 for row in rows):
        raise BadMessageError("its stops and points must each be one or more [x, y]")
    return np.array([_number(each) for row in rows for each in row], np.float64).reshape(-1, 2)


def _goal_id(fields: dict[str, Any]) -> str | None:
    goal_id = fields.get("goal_id")
    if goal_id is None:
        return None
    if not isinstance(goal_id, str) or not re.fullmatch(r"[0-9a-fA-F]{32}", goal_id):
        raise BadMessageError("its goal_id must be 32 hex digits")
    return goal_id.lower()


def _labels(fields: dict[str, Any]) -> dict[str, str]:
    labels: dict[str, str] = _field(fields, "labels", dict, {})
    if not all(isinstance(value, str) for value in labels.values()):
        raise BadMessageError("the values of its labels must be strings")
    if re.search("[\ud800-\udfff]", "".join([*labels, *labels.values()])):
        raise BadMessageError("its labels are not valid Unicode")
    return labels
