"""How the robot moved during a span: where it went, how far and for how long."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from navmetrics_ros.core.arrays import Floats, Ints, rows_where
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.scoring.episodes.borders import STILL_M, Moment, is_seen, moment_of
from navmetrics_ros.scoring.episodes.span import Span
from navmetrics_ros.scoring.measuring import distance
from navmetrics_ros.scoring.tracking import polylines
from navmetrics_ros.scoring.tracking.locator import Locator
from navmetrics_ros.scoring.tracking.teleports import teleports
from navmetrics_ros.scoring.tracking.track import Track

_SAMPLE_EVERY_M = 0.05
_MOST_SAMPLES = 4000
_CLOCK_JUMP_S = 1.0
_OLDEST_GOAL_S = 24 * 3600.0
_ELSEWHERE_M = 0.25


@dataclass
class Motion:
    """The pose arrays have one row for each row of `samples`."""

    samples: Track | None = None
    """A pose every 5 cm, with both ends and both sides of every jump."""
    believed: Floats | None = None
    true: Floats | None = None
    believed_ends: tuple[bool, bool] = (False, False)
    """Whether the belief is known at the start, and at the end."""
    duration_s: float | None = None
    length_m: float | None = None
    odometry_length_m: float | None = None
    breaks: tuple[int, ...] = ()
    teleports: list[int] = field(default_factory=list)
    """The arrival of each."""
    jumps: int = 0
    flags: set[Flag] = field(default_factory=set)

    @property
    def best(self) -> Floats | None:
        """Ground truth where there is any, else the robot's estimate."""
        return self.believed if self.true is None else self.true


def measure_motion(span: Span, locator: Locator, settings: Settings) -> Motion:
    """Follow the robot from the span's start to its end."""
    assert span.end is not None
    clock, own = locator.window.clock, locator.odometry.track() or locator.believed_track
    truth = locator.truth.track if locator.truth else None
    if not len(clock) or not (own or truth):
        return Motion(flags={Flag.no_odometry, *locator.faults()})
    start, end = _moments(span, locator)
    motion = Motion()
    if start.is_exact and end.is_exact:
        motion.duration_s = end.time_s - start.time_s
    is_true = truth is not None and is_seen(truth, start) and is_seen(truth, end)
    track = truth if truth and (is_true or not own) else own
    assert track is not None
    _sample(motion, track.cut(start.time_s, end.time_s), locator, own)
    assert motion.samples is not None
    motion.believed = locator.believed(motion.samples.elapsed_s)
    motion.true = locator.true(motion.samples.elapsed_s) if track is truth else None
    if motion.true is None and (settings.ground_truth_topic or settings.ground_truth_frame):
        motion.flags.add(Flag.ground_truth_frame_unknown if is_true else Flag.no_ground_truth)

    believed = distance.by_own_account(locator, start, end)
    best = believed
    if truth and track is truth:
        best = distance.by_truth(truth, own, start, end)
    motion.length_m, motion.odometry_length_m = best.length_m, believed.length_m
    motion.flags |= {*best.flags, *locator.faults()}

    motion.believed_ends = _is_believed(locator, start), _is_believed(locator, end)
    seen = motion.believed_ends
    if motion.true is not None or motion.believed is None:
        seen = is_seen(track, start), is_seen(track, end)
    if end.earliest_s < clock.elapsed_s[0] - clock.holds_s:
        seen = seen[0], False  # It may have been put back at its start before the first pose.
    unseen = zip((Flag.start_unseen, Flag.end_unseen), seen, strict=True)
    motion.flags.update(flag for flag, is_known in unseen if not is_known)
    if _was_running(span, motion):
        motion.flags.add(Flag.start_missed)
    stamps_s, times_s = motion.samples.stamps_s, motion.samples.elapsed_s
    if abs(stamps_s.max() - stamps_s.min() - (times_s[-1] - times_s[0])) > _CLOCK_JUMP_S:
        motion.flags.add(Flag.clock_jump)
    return motion


def _is_believed(locator: Locator, moment: Moment) -> bool:
    """Whether the robot's own estimate is known: its odometry, and the corrections to that."""
    belief = locator.believed_track
    if belief is None or not is_seen(belief, moment):
        return False
    return locator.missed_correction_m(moment.earliest_s, moment.latest_s) <= STILL_M


def _moments(span: Span, locator: Locator) -> tuple[Moment, Moment]:
    assert span.end is not None
    clock = locator.window.clock
    start, end = moment_of(span.start, clock), moment_of(span.end, clock)
    if span.action is None and span.start.pose < clock.arrivals[0]:
        # A policy cannot set off before it knows where it is.
        start = Moment.exactly(start.time_s)
    for teleport in teleports(locator, start.time_s, end.time_s)[:1]:
        if teleport.opens(start.time_s):
            start = Moment.exactly(teleport.after_s)
    if end.time_s < start.time_s:
        end = Moment(start.time_s, min(end.earliest_s, start.time_s), start.time_s)
    return start, end


def _sample(motion: Motion, track: Track, locator: Locator, own: Track | None) -> None:
    first_s, last_s = track.elapsed_s[[0, -1]].tolist()
    carried = teleports(locator, first_s, last_s)
    motion.teleports = [each.arrival for each in carried]
    own_jumps_s = own.elapsed_s[own.jumps] if own else np.empty(0)
    own_jumps = np.count_nonzero((own_jumps_s > first_s + 1e-6) & (own_jumps_s <= last_s + 1e-6))
    if own_jumps:
        motion.flags.add(Flag.odometry_jump)
    motion.jumps = max(int(own_jumps), len(carried))
    rows = _sample_rows(track)
    motion.samples, motion.breaks = track[rows], tuple(rows.searchsorted(track.jumps).tolist())


def _sample_rows(track: Track) -> Ints:
    arcs_m = polylines.arc_lengths(track.poses)
    marks = np.floor(arcs_m / max(_SAMPLE_EVERY_M, arcs_m[-1] / _MOST_SAMPLES))
    keep = np.ones(len(track), bool)
    keep[1:-1] = marks[1:-1] != marks[:-2]
    keep[track.jumps] = keep[track.jumps - 1] = True
    return rows_where(keep)


def _was_running(span: Span, motion: Motion) -> bool:
    """Whether a goal that was there as the data began is older, by its stamp or by the place
    where the navigator logged that it began."""
    assert motion.samples is not None
    if not span.joined or "topic" in span.goals:
        return False
    age_s = motion.samples.stamps_s[0] - span.accepted_s
    if not span.accepted_s or abs(age_s) < _OLDEST_GOAL_S:
        return bool(span.accepted_s and age_s > 1)
    # The stamp is on another clock.
    logged = span.goals["rosout"].sent_from if "rosout" in span.goals else None
    if logged is None or motion.believed is None:
        return False
    return math.dist(motion.believed[0, :2], logged) > _ELSEWHERE_M
