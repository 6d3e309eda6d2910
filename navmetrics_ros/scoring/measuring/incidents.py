"""What befell the robot between two arrivals: collisions, help and avoidance.

Each function gives fields of the episode, and adds to its flags.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from navmetrics_ros.core.flags import Flag
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring import signals
from navmetrics_ros.scoring.observations import Signal
from navmetrics_ros.scoring.tracking.history import SETTLE, History
from navmetrics_ros.scoring.tracking.locator import Locator

_SETTLING_IN_S = 0.5
"""An initial pose this soon after the start was sent for the start."""


def collisions(
    history: History, start: int, end: int, locator: Locator, flags: set[Flag]
) -> dict[str, Any]:
    """By contact sensors, or failing those by the laser; with neither, unknown."""
    kind = next((k for k in ("contact", "scan_contact") if history.has(k, end + SETTLE)), None)
    if kind is None:
        flags.add(Flag.no_contact_sensor)
        return {}
    if kind == "scan_contact":
        flags.add(Flag.collisions_estimated)
    touches = signals.events_begun(history, kind, start, end)
    if signals.active_during(history, (f"unreadable_{kind}",), start, end):
        flags.add(Flag.contact_unreadable)
        if not touches:
            return {}
    times_s = np.array([locator.window.time_at(touch.arrival) for touch in touches])
    places = locator.best(times_s) if touches else None
    events = tuple(
        {
            "time": locator.window.stamp_at(touch.arrival),
            "x": None if places is None else float(places[row, 0]),
            "y": None if places is None else float(places[row, 1]),
            "sensor": touch.sensor,
        }
        for row, touch in enumerate(touches)
    )
    return {"collisions": len(events), "collision_events": events}


def takeovers(
    history: History, start: int, end: int, teleports: list[int], flags: set[Flag]
) -> dict[str, Any]:
    """Driving by hand, relocalising and carrying, which count as one when they come together."""
    elapsed_at = history.clock.elapsed_at
    by_hand = signals.active_during(history, ("teleop", "estop"), start, end)
    relocalised = [
        signal
        for signal in signals.active_during(history, ("initialpose",), start, end)
        if elapsed_at(signal.arrival) - elapsed_at(start) > _SETTLING_IN_S
    ]
    carried = [Signal(arrival, "teleop", "teleport") for arrival in teleports]
    causes = {Flag.takeover: by_hand, Flag.relocalised: relocalised, Flag.teleport: carried}
    flags.update(flag for flag, found in causes.items() if any(each.on for each in found))
    return {"takeovers": len(signals.onsets(history, by_hand + relocalised + carried))}


def avoidance(history: History, start: int, end: int) -> dict[str, Any]:
    """What the collision monitor did, if there is one."""
    unreadable = signals.active_during(history, ("unreadable_collision_monitor",), start, end)
    if unreadable or not history.has("collision_monitor", end + SETTLE):
        return {}
    return {
        "avoidance_events": len(signals.events_begun(history, "avoidance", start, end)),
        "sensor_faults": len(signals.events_begun(history, "sensor_fault", start, end)),
    }


def recoveries(history: History, start: int, end: int, span: Span) -> dict[str, Any]:
    """Nav2's own count in the last feedback of each goal, since preemption resets it.

    If feedback was not heard to the end, they are counted in the tree's log, or in /rosout.
    """
    logs = filter(None, map(history.feedback.get, span.goal_ids))
    heard = [log.between(start, end + SETTLE) for log in logs]
    heard = [(arrivals, rows) for arrivals, rows in heard if len(rows)]
    if heard and end - heard[-1][0][-1] <= 2 * SETTLE:
        return {"recoveries": sum(int(rows[-1, 0]) for _, rows in heard)}
    begun = Counter(each.source for each in history.recoveries.between(start + 1, end))
    if span.action and (begun["tree"] or history.has("tree", end)):
        return {"recoveries": begun["tree"]}
    return {"recoveries": begun["rosout"]} if span.action and "rosout" in span.goals else {}
