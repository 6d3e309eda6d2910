"""How the robot moved during a span: where it went, how far and for how long."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from navmetrics_ros.arrays import Floats, Ints
from navmetrics_ros.scoring import polylines
from navmetrics_ros.scoring.flags import Flag
from navmetrics_ros.scoring.locator import Locator
from navmetrics_ros.scoring.odometry import Track
from navmetrics_ros.scoring.series import SECOND
from navmetrics_ros.scoring.span import Span
from navmetrics_ros.scoring.travel import JUMP_M, Travel, find_jumps, measure_travel
from navmetrics_ros.settings import Settings

_SAMPLE_EVERY_M = 0.05
_MOST_SAMPLES = 4000
_GAP_S = 1.0
_NOISY_M = 0.005
_RESET_WINDOW_S = 0.5
_LOCALISER_DELAY_S = 1.5
_OLDEST_GOAL_S = 24 * 3600.0
_JITTER = SECOND // 10
_LATE_START = SECOND
_LATE_END = 2 * SECOND
_LOST = 10 * SECOND


@dataclass
class Motion:
    """The pose arrays have one row for each row of `samples`."""

    samples: Track | None = None
    """A pose every 5 cm, with both ends and both sides of every jump."""
    believed: Floats | None = None
    true: Floats | None = None
    length_m: float | None = None
    odometry_length_m: float | None = None
    breaks: tuple[int, ...] = ()
    teleports: list[int] = field(default_factory=list)
    """The arrival of each."""
    jumps: int = 0
    complete: bool = True
    """False if the last sample is not where the episode ended."""
    flags: set[Flag] = field(default_factory=set)

    @property
    def best(self) -> Floats | None:
        """Ground truth where there is any, else the robot's estimate."""
        return self.believed if self.true is None else self.true


def measure_motion(span: Span, locator: Locator, settings: Settings) -> Motion:
    """Follow the robot from the span's start to its end."""
    track = _track_of(span, locator, settings)
    if track is None:
        return Motion(complete=False, flags={Flag.no_odometry})
    motion = Motion()
    _check_coverage(motion, span, track, resumed=locator.track.arrivals[-1] > track.arrivals[-1])
    odometry = measure_travel(track.elapsed_s, track.poses, max_speed=(settings.max_speed or 2.0))
    truth, truth_jumps = _true_travel(track, locator, settings)
    travel = truth or odometry
    if motion.complete:
        motion.length_m, motion.odometry_length_m = travel.length_m, odometry.length_m
    if travel.noise_m > _NOISY_M:
        motion.flags.add(Flag.odometry_noisy)
    if len(odometry.jumps):
        motion.flags.add(Flag.odometry_jump)

    teleports = truth_jumps if truth else _teleports(track, odometry.jumps, locator, settings)
    motion.teleports = track.arrivals[teleports].tolist()
    motion.jumps = max(len(odometry.jumps), len(teleports))
    jumps = np.union1d(odometry.jumps, teleports)
    rows = _sample_rows(track, jumps)
    motion.samples = Track(
        track.arrivals[rows], track.stamps_s[rows], track.elapsed_s[rows], track.poses[rows]
    )
    motion.breaks = tuple(rows.searchsorted(jumps).tolist())
    motion.believed = locator.believed(motion.samples.stamps_s)
    motion.true = locator.true(motion.samples.stamps_s)
    if motion.true is None and (settings.ground_truth_topic or settings.ground_truth_frame):
        motion.flags.add(Flag.ground_truth_frame_unknown if truth else Flag.no_ground_truth)
    return motion


def _track_of(span: Span, locator: Locator, settings: Settings) -> Track | None:
    assert span.end is not None
    whole = locator.track
    first = int(whole.arrivals.searchsorted(span.start.pose))
    end = int(whole.arrivals.searchsorted(span.end.pose, "right"))
    if end <= first:
        # No pose came during the span; the one before it still says where the robot stood.
        if end == 0 or span.start.arrival - whole.arrivals[end - 1] > _LOST:
            return None
        first = end - 1
    track = whole[first:end]
    if first > 0 and whole.arrivals[first] > span.start.pose:
        track = _from_rest(whole[first - 1 : end], span.accepted_s)
    # A simulator resets the robot as it hands out the next goal, and either may be heard first.
    opening = track[: int(track.elapsed_s.searchsorted(track.elapsed_s[0] + _RESET_WINDOW_S)) + 1]
    jumps = _any_jumps(opening, locator, settings)
    if len(jumps) and polylines.length_m(opening.poses[: jumps[0], :2]) < _SAMPLE_EVERY_M:
        track = track[int(jumps[0]) :]
    if span.ended_by_goal:
        closing = max(
            0, int(track.elapsed_s.searchsorted(track.elapsed_s[-1] - _RESET_WINDOW_S)) - 1
        )
        if len(jumps := _any_jumps(track[closing:], locator, settings)):
            track = track[: closing + int(jumps[-1])]
    return track


def _from_rest(track: Track, accepted_s: float) -> Track:
    """Odometry was silent as the span began. A robot that stood still began at the last pose."""
    if polylines.length_m(track.poses[:2, :2]) > JUMP_M:
        return track[1:]
    steps_s = np.diff(track.elapsed_s[:3])
    waited_s = track.stamps_s[1] - accepted_s
    lead_s = waited_s if 0 < waited_s < steps_s[0] else steps_s.min() * (len(steps_s) > 1)
    stamps_s, elapsed_s = track.stamps_s.copy(), track.elapsed_s.copy()
    stamps_s[0], elapsed_s[0] = stamps_s[1] - lead_s, elapsed_s[1] - lead_s
    return Track(track.arrivals, stamps_s, elapsed_s, track.poses)


def _any_jumps(track: Track, locator: Locator, settings: Settings) -> Ints:
    poses = track.poses
    if locator.truth is not None and len(locator.truth.poses) > 1:
        poses = locator.truth.at(track.stamps_s)
    return find_jumps(track.elapsed_s, poses, (settings.max_speed or 2.0))


def _check_coverage(motion: Motion, span: Span, track: Track, *, resumed: bool) -> None:
    assert span.end is not None
    steps_s = np.diff(track.elapsed_s)
    gaps = np.flatnonzero(steps_s > max(_GAP_S, 3 * steps_s.sum() / max(1, len(steps_s))))
    # Some drivers fall silent at rest, which loses nothing.
    if any(polylines.length_m(track.poses[row : row + 2, :2]) > _SAMPLE_EVERY_M for row in gaps):
        motion.flags.add(Flag.odometry_gap)
    stamped_s = track.stamps_s[-1] - track.stamps_s[0]
    if abs(stamped_s - (track.elapsed_s[-1] - track.elapsed_s[0])) > _GAP_S:
        motion.flags.add(Flag.clock_jump)
    # A stamp that is older still is on another clock, and a goal heard on its topic is new.
    was_running = 1 < track.stamps_s[0] - span.accepted_s < _OLDEST_GOAL_S
    if (span.joined and span.accepted_s and was_running and "topic" not in span.goals) or (
        span.goal_ids and track.arrivals[0] - span.start.arrival > _LATE_START
    ):
        motion.flags.add(Flag.start_missed)
    silence = span.end.arrival - int(track.arrivals[-1])
    stalled = (silence > _GAP_S * SECOND or not resumed) and _drove_on(track, silence)
    if span.nav2_status is not None and (silence > _LATE_END or stalled):
        motion.complete = silence <= _LOST
        motion.flags.add(Flag.odometry_gap if motion.complete else Flag.no_odometry)


def _drove_on(track: Track, silence: int) -> bool:
    """Whether the robot, at its last pace, would have moved on in an unusually long silence."""
    last = track[-10:]
    steps = np.diff(last.arrivals)
    if not len(steps) or silence <= max(_JITTER, 3 * steps.max()):
        return False
    moved_m = polylines.length_m(last.poses[[0, -1], :2])
    return bool(moved_m * silence > _SAMPLE_EVERY_M * steps.sum())


def _true_travel(track: Track, locator: Locator, settings: Settings) -> tuple[Travel | None, Ints]:
    """Travel by ground truth, and the rows of the track at which it had jumped."""
    truth, ends_s = locator.truth, track.stamps_s[[0, -1]]
    if truth is None or not locator.truth_covers(ends_s):
        return None, np.empty(0, np.int64)
    inside = slice(
        truth.stamps_s.searchsorted(ends_s[0], "right"), truth.stamps_s.searchsorted(ends_s[1])
    )
    ends = truth.at(ends_s)
    stamps_s = np.concatenate((ends_s[:1], truth.stamps_s[inside], ends_s[1:]))
    xy = np.concatenate((ends[:1, :2], truth.poses[inside, :2], ends[-1:, :2]))
    travel = measure_travel(stamps_s, xy, max_speed=(settings.max_speed or 2.0))
    return travel, np.minimum(track.stamps_s.searchsorted(stamps_s[travel.jumps]), len(track) - 1)


def _teleports(track: Track, jumps: Ints, locator: Locator, settings: Settings) -> Ints:
    """The jumps of odometry that the localiser did not undo, so that the robot ended elsewhere."""
    if not len(jumps) or locator.believed_source == "odom":
        return jumps
    later = track.elapsed_s.searchsorted(track.elapsed_s[jumps] + _LOCALISER_DELAY_S)
    later = np.minimum(later, len(track) - 1)
    before, after = (locator.believed(track.stamps_s[rows]) for rows in (jumps - 1, later))
    if before is None or after is None:
        return jumps
    driven_m = np.hypot(*(track.poses[later, :2] - track.poses[jumps, :2]).T)
    moved: Ints = jumps[np.hypot(*(after[:, :2] - before[:, :2]).T) > driven_m + JUMP_M]
    return moved


def _sample_rows(track: Track, jumps: Ints) -> Ints:
    arcs_m = polylines.arc_lengths(track.poses[:, :2])
    marks = np.floor(arcs_m / max(_SAMPLE_EVERY_M, arcs_m[-1] / _MOST_SAMPLES))
    keep = np.ones(len(track), bool)
    keep[1:-1] = marks[1:-1] != marks[:-2]
    keep[jumps] = keep[np.maximum(jumps - 1, 0)] = True
    return np.flatnonzero(keep)
