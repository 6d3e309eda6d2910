"""What is taken from the history for an episode's diagnosis, before that is forgotten.

Nothing here is costly, since a running episode is measured again and again.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring import signals
from navmetrics_ros.scoring.measuring.causes.findings import Finding
from navmetrics_ros.scoring.measuring.causes.log import bursts
from navmetrics_ros.scoring.measuring.causes.silences import silences
from navmetrics_ros.scoring.measuring.causes.sweeps import Sweeps
from navmetrics_ros.scoring.measuring.drive import Drive
from navmetrics_ros.scoring.measuring.energy import energy_wh
from navmetrics_ros.scoring.measuring.motion import Motion
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.history import History
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.series import SECOND

_LATE_LINE = SECOND // 5
"""The line that explains an abort may come this long after it."""
_LOOK_EVERY_S = 0.5
_SIGNALS = {
    "teleop": ("takeover", "a person drove, by {}"),
    "estop": ("takeover", "the emergency stop on {} was engaged"),
    "initialpose": ("relocalised", "a pose was given on {}"),
    "avoidance": ("avoidance", "the collision monitor slowed or stopped the robot"),
    "sensor_fault": ("stale", "the collision monitor lacked the data of a sensor"),
}
_RECOVERIES = {"tree": "the behaviour tree", "rosout": "Nav2's log"}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Times are in seconds since the episode's start."""

    end_s: float
    complaints: list[Finding]
    recoveries: list[Finding]
    incidents: list[Finding]
    silences: list[Finding] = field(default_factory=list)
    commands: Floats | None = None
    energy_wh: float | None = None
    headings_rad: Floats | None = None
    odometry: Drive | None = None
    truth: Drive | None = None
    times_s: Floats = field(default_factory=lambda: np.empty(0))
    """Every half second. The next two have a pose for each, if anything can check the belief."""
    believed: Floats | None = None
    true: Floats | None = None
    sweeps: Sweeps | None = None
    grid: Grid | None = None


def gather(span: Span, conditions: Conditions, locator: Locator, motion: Motion) -> Evidence:
    """Called as a span is measured."""
    assert span.end is not None
    history, window, samples = conditions.history, locator.window, motion.samples
    start, end = span.start.arrival, span.end.arrival
    start_s = float(samples.elapsed_s[0]) if samples else 0.0

    def since_start_s(arrivals: Ints) -> Floats:
        if not samples:
            return (arrivals - start) / SECOND
        return window.clock.elapsed_s[window.clock.index_at(arrivals)] - start_s

    def timed(items: list[tuple[int, str, str]]) -> list[Finding]:
        times_s = since_start_s(np.array([each[0] for each in items], np.int64)).tolist()
        return [Finding(at_s, *each[1:]) for at_s, each in zip(times_s, items, strict=True)]

    lines = history.complaints.between(start + 1, end + _LATE_LINE * (span.end_reason == "aborted"))
    noted = timed([(each.arrival, each.what, f"Nav2 logged: {each.line}") for each in lines])
    incidents = timed(_incidents(history, start, end, motion))
    noted += [each for each in incidents if each.kind == "stale"]
    evidence = Evidence(
        float(samples.elapsed_s[-1]) - start_s if samples else (end - start) / SECOND,
        bursts(sorted(noted, key=lambda each: each.time_s)),
        timed(_recoveries(history, start, end)),
        [each for each in incidents if each.kind != "stale"],
    )
    if not samples:
        return evidence

    driving_s = max(0.0, evidence.end_s - span.rest_s)
    own = locator.odometry.track() or locator.believed_track
    truth = locator.truth.track if locator.truth and motion.true is not None else None
    odometry, true_drive = (
        Drive.of(track.cut(start_s, start_s + driving_s)) if track else None
        for track in (own, truth)
    )
    nothing = np.empty(0, np.int64), np.empty((0, 3))
    sent, speeds = history.readings_between("velocity_command", start + 1, end) or nothing
    battery = history.readings_between("battery", window.since, end)
    times_s = np.arange(0.0, evidence.end_s + 1e-6, _LOOK_EVERY_S)
    borders, clock = (start, end), window.clock
    scanned, stamps = history.scans.stamps.between(window.since, end, previous=True)
    silent = silences(
        "the laser", scanned, (clock.arrivals, clock.elapsed_s), window, borders, start_s
    )
    witness = (scanned, stamps[:, 0]) if len(scanned) > 1 else (sent, (sent - start) / SECOND)
    if own and len(witness[0]):
        silent += silences("odometry", np.sort(own.arrivals), witness, window, borders, start_s)
    scans = history.scans.samples_between(start + 1, end)
    sweeps = Sweeps.of(scans, locator, start_s) if scans else None
    return replace(
        evidence,
        silences=silent,
        commands=np.column_stack((since_start_s(sent), speeds)) if len(sent) else None,
        energy_wh=battery and energy_wh(since_start_s(battery[0]), battery[1][:, 0], driving_s),
        headings_rad=None if motion.best is None else rigid.yaws(motion.best),
        odometry=odometry,
        truth=true_drive,
        times_s=times_s,
        believed=locator.believed(start_s + times_s) if truth or sweeps else None,
        true=locator.true(start_s + times_s) if truth else None,
        sweeps=sweeps,
        grid=conditions.grid or span.grid,
    )


def _recoveries(history: History, start: int, end: int) -> list[tuple[int, str, str]]:
    """By the tree's log if it has any, since /rosout repeats them."""
    begun = history.recoveries.between(start + 1, end)
    begun = [each for each in begun if each.source == "tree"] or begun
    return [(each.arrival, "recovery", f"in {_RECOVERIES[each.source]}") for each in begun]


def _incidents(
    history: History, start: int, end: int, motion: Motion
) -> list[tuple[int, str, str]]:
    found = [(arrival, "teleport", "its position jumped") for arrival in motion.teleports]
    for source, (kind, words) in _SIGNALS.items():
        begun = signals.onsets(history, signals.active_during(history, (source,), start, end))
        found += [(each.arrival, kind, words.format(each.sensor)) for each in begun]
    return found
