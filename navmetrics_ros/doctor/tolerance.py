"""Whether Nav2 may stop where the success radius calls it a failure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from navmetrics_ros.core.wording import count_of
from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.findings import Finding, ok, warning

CONTROLLER = "controller_server"
CHECKERS = "goal_checker_plugins"
TOLERANCE = "xy_goal_tolerance"

_STOCK_M = 0.25


def goal_tolerances(parameters: Mapping[str, Any]) -> dict[str, float]:
    """The goal checkers' tolerances among the controller's ParameterValue messages.

    DWB has a parameter of the same name, which only says where it begins to turn.
    """
    checkers = list(parameters[CHECKERS].string_array_value) if CHECKERS in parameters else []
    found = {}
    for name, value in parameters.items():
        plugin, _, key = name.rpartition(".")
        is_checker = plugin in checkers if checkers else "checker" in plugin.lower()
        if key == TOLERANCE and is_checker and value.double_value > 0:
            found[name] = float(value.double_value)
    return found


def check_tolerance(facts: Facts) -> Iterator[Finding]:
    """By the controller's parameters, else by where the goals that Nav2 called reached ended."""
    radius_m = facts.settings.success_radius
    for name, tolerance_m in facts.tolerances_m.items():
        if tolerance_m > radius_m:
            yield warning(
                _too_wide(name, tolerance_m, radius_m),
                _remedy(name, radius_m, f"give --success-radius {tolerance_m:g}"),
            )
        else:
            yield ok(f"{name} is {tolerance_m:g} m, within the success radius of {radius_m:g} m.")
    if not facts.tolerances_m:
        yield _inferred(facts, radius_m)


def warnings_before_trials(tolerances_m: Mapping[str, float], radius_m: float) -> list[str]:
    """What `navmetrics run` says of the controller's tolerances before the robot moves."""
    if not tolerances_m and radius_m < _STOCK_M:
        unknown = f"{CONTROLLER} did not give its goal tolerance"
        return [" ".join(_stock_is_above(unknown, radius_m))]
    return [
        f"{_too_wide(name, tolerance_m, radius_m)} "
        + _remedy(name, radius_m, f"start the evaluator with success_radius:={tolerance_m:g}")
        for name, tolerance_m in tolerances_m.items()
        if tolerance_m > radius_m
    ]


def _inferred(facts: Facts, radius_m: float) -> Finding:
    if not facts.topics_in("status", "plan"):
        return ok("There is no sign of Nav2, so none applies.")
    # Nav2 stops by its own estimate, not by ground truth.
    errors_m = [
        each.ne_estimated_m if each.pose_source == "ground_truth" else each.ne_m
        for each in facts.heard.episodes
        if each.nav2_status == "succeeded"
    ]
    known_m = [error_m for error_m in errors_m if error_m is not None]
    reached = f"{count_of(len(known_m), 'goal')} that Nav2 called reached"
    if beyond_m := [error_m for error_m in known_m if error_m >= radius_m]:
        return warning(
            f"{len(beyond_m)} of {reached} ended beyond the success radius of {radius_m:g} m (up "
            f"to {max(beyond_m):.2f} m), so its tolerance is probably above it.",
            _remedy(
                f"the goal checker's {TOLERANCE}", radius_m, "give --success-radius to match it"
            ),
        )
    unknown = "It cannot be known from this recording, which holds no parameter event for it"
    if facts.graph:
        unknown = f"It cannot be known: {facts.absolute(CONTROLLER)} did not give it"
    if known_m:
        return ok(f"{unknown}. None of the {reached} ended beyond the success radius.")
    if radius_m >= _STOCK_M:
        return ok(f"{unknown}. Nav2's stock {_STOCK_M} m is within the success radius.")
    return warning(*_stock_is_above(unknown, radius_m))


def _too_wide(name: str, tolerance_m: float, radius_m: float) -> str:
    return (
        f"{name} is {tolerance_m:g} m, above the success radius of {radius_m:g} m. A goal that "
        "Nav2 calls reached can be scored as a failure."
    )


def _stock_is_above(unknown: str, radius_m: float) -> tuple[str, str]:
    return (
        f"{unknown}. Nav2's stock {_STOCK_M} m is above the success radius of {radius_m:g} m.",
        f"Check that the goal checker's {TOLERANCE} in Nav2's parameters is below {radius_m:g}.",
    )


def _remedy(parameter: str, radius_m: float, otherwise: str) -> str:
    return f"Lower {parameter} in {CONTROLLER}'s parameters to {radius_m / 2:g}, or {otherwise}."
