"""A suite of routes, and its YAML file."""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.yaml_files import finite_number, read_yaml

if TYPE_CHECKING:
    from navmetrics_ros.maps.grid import Grid

MAX_ROUTES = 10_000

Place = tuple[float, float, float]
"""x, y and yaw on the map."""

_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class SuiteRoute:
    """One route."""

    id: str
    start: Place
    goal: Place


@dataclass(frozen=True)
class Suite:
    """Routes to drive in order, `trials` times over."""

    name: str
    map_path: Path | None
    frame: str
    trials: int
    timeout_s: float | None
    routes: tuple[SuiteRoute, ...]


def route_id(start: Place, goal: Place) -> str:
    """The same for the same start and goal to the centimetre, in any suite."""
    text = " ".join(str(round(value * 100)) for value in (*start[:2], *goal[:2]))
    return "r" + hashlib.sha256(text.encode()).hexdigest()[:8]


def load_suite(path: str | Path) -> Suite:
    """Read a suite file. An omitted start is the previous goal, and an omitted yaw is 0."""
    path = Path(path).expanduser()
    fields = read_yaml(path, what="suite file")
    try:
        _check_keys(fields, ("name", "map", "frame", "trials", "timeout", "routes"))
        trials = _number(fields.get("trials") or 1, "trials")
        timeout_s = _number(fields["timeout"], "timeout") if fields.get("timeout") else None
        if trials < 1 or trials % 1 or (timeout_s is not None and timeout_s <= 0):
            raise ValueError("trials must be a whole number from 1, and timeout above 0")
        map_name = _text(fields, "map")
        return Suite(
            name=_text(fields, "name") or path.stem,
            map_path=path.parent / Path(map_name).expanduser() if map_name else None,
            frame=_text(fields, "frame").lstrip("/") or "map",
            trials=int(trials),
            timeout_s=timeout_s,
            routes=_routes(fields.get("routes")),
        )
    except ValueError as error:
        raise NavmetricsError(f"The suite file {path}: {error}.") from None


def suite_text(suite: Suite, *, heading: str, remarks: list[str]) -> str:
    """The suite as YAML with one line a route, each followed by its remark."""
    lines = [f"# {heading}", f"name: {json.dumps(suite.name, ensure_ascii=False)}"]
    if suite.map_path:
        lines.append(f"map: {json.dumps(suite.map_path.as_posix(), ensure_ascii=False)}")
    lines += [f"frame: {suite.frame}", f"trials: {suite.trials}"]
    if suite.timeout_s:
        lines.append(f"timeout: {suite.timeout_s:g}")
    lines.append("routes:  # Poses are [x, y, yaw], in metres and radians.")
    lines += [
        f"  - {{id: {json.dumps(route.id, ensure_ascii=False)}, start: {list(route.start)}, "
        f"goal: {list(route.goal)}}}  # {remark}"
        for route, remark in zip(suite.routes, remarks, strict=True)
    ]
    return "\n".join(lines) + "\n"


def check_suite(suite: Suite, grid: Grid, *, robot_radius: float) -> None:
    """Raise, naming each route that is off the map, too near a wall or unreachable."""
    from navmetrics_ros.maps.geodesic import Geodesic

    geodesic, problems = Geodesic(grid, robot_radius=robot_radius), []
    left, right, bottom, top = grid.extent
    for route in suite.routes:
        faults = []
        for name, (x, y, _) in (("start", route.start), ("goal", route.goal)):
            if not (left <= x <= right and bottom <= y <= top):
                faults.append(f"its {name} ({x:g}, {y:g}) is off the map")
            elif not geodesic.is_free((x, y)):
                faults.append(
                    f"its {name} ({x:g}, {y:g}) is unknown space or within {robot_radius:g} m of "
                    "a wall"
                )
        if not faults and not geodesic.connects(route.start, route.goal):
            faults.append("no path over known space leads from its start to its goal")
        problems += [f"  {route.id}: {fault}" for fault in faults]
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        shown = problems[:_PROBLEMS_SHOWN] + [f"  and {more} more"] * (more > 0)
        raise NavmetricsError(
            "\n".join([f"The suite {suite.name} does not fit the map. Mend these routes:", *shown])
        )


def _routes(entries: Any) -> tuple[SuiteRoute, ...]:
    if not isinstance(entries, list) or not 0 < len(entries) <= MAX_ROUTES:
        raise ValueError(
            f"routes must list 1 to {MAX_ROUTES:,} routes, each like `- {{start: [0, 0], goal: "
            "[2, 1]}`"
        )
    routes: list[SuiteRoute] = []
    for number, entry in enumerate(entries, 1):
        try:
            if not isinstance(entry, dict) or "goal" not in entry:
                _check_keys(entry if isinstance(entry, dict) else (), ("id", "start", "goal"))
                raise ValueError("it has no goal")
            _check_keys(entry, ("id", "start", "goal"))
            if not entry.get("start") and not routes:
                raise ValueError("the first route needs a start")
            start = _place(entry["start"], "start") if entry.get("start") else routes[-1].goal
            goal = _place(entry["goal"], "goal")
            routes.append(SuiteRoute(_text(entry, "id") or route_id(start, goal), start, goal))
        except ValueError as error:
            raise ValueError(f"in route {number}, {error}") from None
    name, count = Counter(route.id for route in routes).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} routes are {name}. Give each its own id, or use trials")
    return tuple(routes)


def _place(value: Any, name: str) -> Place:
    if isinstance(value, dict):
        _check_keys(value, ("x", "y", "yaw"))
        value = [value.get("x"), value.get("y"), value.get("yaw", 0)]
    if not isinstance(value, list) or len(value) not in (2, 3):
        raise ValueError(f"{name} is {value!r}. Give [x, y] or [x, y, yaw]")
    x, y, yaw = (_number(each, name) for each in [*value, 0][:3])
    if abs(yaw) > math.tau + 0.01:
        raise ValueError(f"the yaw of {name} is {yaw:g}. Give radians, not degrees")
    return x, y, yaw


def _number(text: Any, name: str) -> float:
    number = finite_number(text)
    if number is None:
        raise ValueError(f"{name} has {text!r}. Give a number such as 1.5")
    return number


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise ValueError(f"{key} must be one piece of text")
    return value


def _check_keys(keys: Collection[str], known: tuple[str, ...]) -> None:
    for key in keys:
        if key not in known:
            close = get_close_matches(key.lower(), known, n=1)
            raise ValueError(f"there is no key {key!r}. Use {' or '.join(close or known)}")
