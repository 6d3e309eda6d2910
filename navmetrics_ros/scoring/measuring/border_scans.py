"""Choosing the scan that shows best where the robot stood as an episode began or ended."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from navmetrics_ros.core.arrays import Floats
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.scoring.episodes.borders import FRESH, Border, is_seen, moment_of
from navmetrics_ros.scoring.episodes.conditions import Conditions
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring.laser import View, beam_ends
from navmetrics_ros.scoring.measuring.motion import Motion
from navmetrics_ros.scoring.observations import Scans
from navmetrics_ros.scoring.tracking import rigid
from navmetrics_ros.scoring.tracking.history import History
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.series import NEVER, SECOND
from navmetrics_ros.scoring.tracking.window import Window

_WITHIN_S, _WITHIN_M = 3.0, 0.5
"""How far odometry may carry a scan to the border."""
_AFTER = 2 * SECOND
_LONGEST_SWEEP_S = 0.2
_MOST_BLUR_M, _MOST_BLUR_RAD = 0.15, 0.08
_TYPICAL_RANGE_M = 3.0
_DRIFT = 0.05
_STILL_M = 0.02


@dataclass(frozen=True)
class BorderScans:
    """What the laser saw at each end of an episode. None where no scan is usable."""

    start: View | None
    end: View | None


def border_scans(
    span: Span, conditions: Conditions, locator: Locator, motion: Motion
) -> BorderScans | None:
    """None if there is nothing to check: no laser, no map, no pose on it, or ground truth."""
    assert span.end is not None
    history, window = conditions.history, locator.window
    if history.scans.first_arrival > window.until or locator.frame != locator.map_frame:
        return None
    if span.grid is None or motion.samples is None or motion.believed is None:
        return None
    if motion.true is not None:
        return None
    views = []
    # A map that SLAM is still making may not have reached the goal when the episode began.
    for border, row, grid in (
        (span.start, 0, span.grid),
        (span.end, -1, conditions.grid or span.grid),
    ):
        first, last = _window(history, border)
        scans = history.scans.between(max(first, window.since), min(last, window.until))
        time_s, belief = float(motion.samples.elapsed_s[row]), motion.believed[[row]]
        views.append(_view(scans, locator, grid, belief, time_s, border, is_end=row == -1))
    return BorderScans(*views)


def forget_scans(history: History, spans: Iterable[Span], reached: int) -> None:
    """Keep those around these spans' borders, and those of any border that is yet to be set."""
    if len(history.scans):
        borders = [each for span in spans for each in (span.start, span.end) if each]
        recent = history.look_back(history.look_back(reached)), NEVER
        history.scans.keep_only([recent, *(_window(history, each) for each in borders)])


def _window(history: History, border: Border) -> tuple[int, int]:
    return history.look_back(border.arrival), border.arrival + _AFTER


def _view(
    scans: list[tuple[Scans, int]],
    locator: Locator,
    grid: Grid,
    belief: Floats,
    time_s: float,
    border: Border,
    *,
    is_end: bool,
) -> View | None:
    """The scan nearest to the border inside the episode, or a stiller one of the same place.

    Drivers disagree on the direction of their sweep and on which end of it they stamp, so the
    blur of a moving laser is avoided rather than undone.
    """
    if not (scans := _with_odometry(scans, locator)):
        return None
    times_s, doubt_s = _times_s(scans, locator.window)
    moments_s = np.concatenate(([time_s], times_s, times_s - doubt_s, times_s + doubt_s))
    tree, frames = locator.tree, locator.frames
    fixed = frames.odom if tree.links(frames.odom, frames.base) else locator.frame
    poses = tree.lookup(fixed, frames.base, moments_s)
    if poses is None:
        return None
    places, yaws = poses[:, 0] + 1j * poses[:, 1], rigid.yaws(poses)
    now, before, after = places[1:].reshape(3, -1)
    yaw, yaw_before, yaw_after = np.exp(1j * yaws[1:]).reshape(3, -1)
    blur_m = np.maximum(np.abs(now - before), np.abs(after - now))
    blur_rad = np.maximum(np.abs(np.angle(yaw / yaw_before)), np.abs(np.angle(yaw_after / yaw)))
    carried_m = np.abs(now - places[0])
    usable = np.flatnonzero((np.abs(times_s - time_s) <= _WITHIN_S) & (carried_m <= _WITHIN_M))
    if not len(usable):
        return None

    # Outside the episode, a simulator may have moved the robot without odometry's knowledge.
    late = np.array([run.arrivals[row] > border.arrival for run, row in scans])[usable]
    if is_end:
        inside = usable[(times_s[usable] <= time_s) & ~late]
        nearest = int(inside[-1] if len(inside) else usable[0])
    else:
        inside = usable[(times_s[usable] >= time_s) & late]
        nearest = int(inside[0] if len(inside) else usable[-1])
    errors_m = blur_m + _TYPICAL_RANGE_M * blur_rad + _DRIFT * carried_m
    errors_m += _STILL_M * np.abs(times_s - time_s) / _WITHIN_S
    chosen = int(usable[errors_m[usable].argmin()])

    def seen(index: int) -> View | None:
        run, row = scans[index]
        laser = tree.lookup(fixed, run.frame, times_s[[index]])
        if laser is None:
            return None
        origin = rigid.from_planar(places[0].real, places[0].imag, yaws[0])
        mount = rigid.compose(rigid.invert(origin), laser)
        return View.of(grid, belief, mount, beam_ends(run, row, mount))

    view = seen(nearest)
    if view and errors_m[chosen] < errors_m[nearest] - _STILL_M:
        stiller = seen(chosen)
        if stiller and _is_same_place(view, stiller, blur_m[nearest], blur_rad[nearest]):
            view, nearest = stiller, chosen
    is_sharp = blur_m[nearest] <= _MOST_BLUR_M and blur_rad[nearest] <= _MOST_BLUR_RAD
    return view if is_sharp else None


def _with_odometry(scans: list[tuple[Scans, int]], locator: Locator) -> list[tuple[Scans, int]]:
    """Nothing carries a scan to the border from a gap across which the robot moved."""
    clock, track = locator.window.clock, locator.believed_track
    arrivals = np.array([run.arrivals[row] for run, row in scans], np.int64)
    ages = (arrivals - clock.arrivals[clock.index_at(arrivals)]).tolist()
    return [
        scan
        for scan, arrival, age in zip(scans, arrivals.tolist(), ages, strict=True)
        if age <= FRESH or (track and is_seen(track, moment_of(Border(arrival, arrival), clock)))
    ]


def _times_s(scans: list[tuple[Scans, int]], window: Window) -> tuple[Floats, float]:
    """When each scan was taken, and by how much that may be out.

    That is a sweep, or the stamps' lag if it is longer: it may be a delay or a clock that is off.
    """
    arrivals = np.array([run.arrivals[row] for run, row in scans])
    stamps_s = np.array([run.stamps_s[row] for run, row in scans])
    times_s = window.times("The laser", arrivals, stamps_s)[1]
    heard_s = window.clock.elapsed_s[window.clock.index_at(arrivals)]
    lag_s, times_s = np.median(heard_s - times_s), np.minimum(times_s, heard_s + _LONGEST_SWEEP_S)
    period_s = np.ptp(times_s) / (len(times_s) - 1) if len(times_s) > 1 else _LONGEST_SWEEP_S
    return times_s, float(max(min(period_s, _LONGEST_SWEEP_S), abs(lag_s)))


def _is_same_place(blurred: View, sharp: View, blur_m: float, blur_rad: float) -> bool:
    ends, others = (each.ends @ (1, 1j) for each in (blurred, sharp))
    if not len(ends) or not len(others):
        return False
    ends = ends[:: 1 + len(ends) // 100]
    apart_m = np.abs(ends[:, None] - others).min(axis=1)
    return bool(np.mean(apart_m <= 0.1 + blur_m + blur_rad * np.abs(ends)) >= 0.8)
