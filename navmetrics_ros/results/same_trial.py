"""Whether two episodes are one trial.

Simulated clocks start again at zero and simulators can be deterministic, so the same goal at the
same instant proves nothing. Two witnesses of one run, though, hold the same poses under the same
stamps.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.flags import Flag

if TYPE_CHECKING:
    from navmetrics_ros.core.arrays import Floats
    from navmetrics_ros.core.episode import Pose

BORDER_S = 1.0
"""How far apart two witnesses, or two releases, may put an episode's start or end."""

_SAME_PLACE_M = 0.05
_LIVE_AGAINST_BAG_M = 0.02
_ROUNDING_M = _ROUNDING_S = 0.002
_GOAL_FROM_PLAN_M = 0.75
_MEASURED = ("ne_m", "path_length_m", "geodesic_m", "collisions", "takeovers", "recoveries")
_HEIGHTS = ("start_height_m", "goal_height_m", "final_height_m")
_PARTIAL = {Flag.start_missed.name, Flag.cut_off.name, Flag.not_measured.name}


def is_partial(episode: Episode) -> bool:
    """Whether the start or the end of the trial went unseen."""
    return episode.end_reason == "interrupted" or not _PARTIAL.isdisjoint(episode.flags)


def is_same_trial(
    new: Episode,
    driven: Floats,
    old: Episode,
    old_driven: Callable[[], Floats | None],
    *,
    exact: bool,
) -> bool:
    """For episodes from different sources. `exact` says that both are from recordings, and so
    equal to the millimetre unless two recorders heard the run."""
    live = new.source is None or old.source is None
    if _contradict(new, old, live=live):
        return False
    same_goal_id = new.goal_id is not None and new.goal_id == old.goal_id
    proven = same_goal_id and is_random(new.goal_id or "")
    partial = is_partial(new) or is_partial(old)
    same_id = new.episode_id == old.episode_id
    if partial and (proven or (live and same_id)):
        return True
    if new.start_time is None and old.start_time is None:
        return same_id and _same_without_clock(new, driven, old, old_driven())
    if new.start_time is None or old.start_time is None:
        return same_id and _alike(new, old)
    start_s, end_s = _shifts_s(new, old)
    if start_s > BORDER_S or not _same_goal(new, old):
        return False
    if proven and live:
        return True
    if exact and needs_a_copy(new, old):
        # An id comes from the goal's id or its time of recording, and a copy keeps both.
        if not same_id or not (is_partial(new) != is_partial(old) or _measure_alike(new, old)):
            return False
    elif not partial and (end_s > BORDER_S or (exact and not proven and _count_apart(new, old))):
        return False
    tolerance_m = _LIVE_AGAINST_BAG_M if live else _ROUNDING_M
    return _same_drive(new, driven, old, old_driven(), tolerance_m, end_s if not partial else None)


def needs_a_copy(one: Episode, other: Episode) -> bool:
    """Whether two episodes are one trial only if one recording is a copy of the other. Not so if a
    random goal id vouches for them, or if only one recorder heard goal ids."""
    return (
        None not in (one.source, other.source)
        and (one.goal_id is None) == (other.goal_id is None)
        and not is_random(one.goal_id or "")
    )


def pair_up(new: Sequence[Episode], old: Sequence[Episode]) -> tuple[dict[int, str], set[int]]:
    """For two readings of one recording: the old id of each new episode that is the same trial
    beyond doubt, and the other new ones that share time with an old one that is left over."""
    edges = [(i, each) for i, one in enumerate(new) for each in old if overlap(one, each)]
    pairs: dict[int, str] = {}
    tests: tuple[Callable[[Episode, Episode], bool], ...] = (
        lambda a, b: _is_close(a, b, BORDER_S) and a.episode_id == b.episode_id,
        lambda a, b: _is_close(a, b, _ROUNDING_S) and a.path_length_m == b.path_length_m,
        lambda a, b: _is_close(a, b, BORDER_S),
        _same_goal,
    )
    for test in tests:
        fitting = [(i, each.episode_id) for i, each in edges if test(new[i], each)]
        # Borders that moved far leave no doubt only if nothing else shares the time.
        rivals = [(i, each.episode_id) for i, each in edges] if test is _same_goal else fitting
        counts = Counter(end for edge in rivals for end in edge)
        pairs |= {i: name for i, name in fitting if counts[i] == counts[name] == 1}
        taken = set(pairs.values())
        edges = [(i, each) for i, each in edges if i not in pairs and each.episode_id not in taken]
    return pairs, {i for i, _ in edges}


def overlap(one: Episode, other: Episode) -> bool:
    """Whether two episodes on one clock began together or share more than a border's doubt. A
    random goal id that both have outranks their times."""
    if one.goal_id and one.goal_id == other.goal_id and is_random(one.goal_id):
        return True
    if one.start_time is None or other.start_time is None:
        return one.episode_id == other.episode_id
    shared_s = min(
        one.start_time + (one.duration_s or 0), other.start_time + (other.duration_s or 0)
    )
    shared_s -= max(one.start_time, other.start_time)
    if shared_s <= BORDER_S and abs(one.start_time - other.start_time) > BORDER_S:
        return False
    return (
        None in (one.goal_id, other.goal_id) or one.goal_id == other.goal_id or shared_s > BORDER_S
    )


def share_track(
    new: Episode,
    driven: Floats,
    old: Episode,
    old_driven: Floats | None,
    tolerance_m: float = _ROUNDING_M,
) -> bool:
    """Whether two episodes were in the same places for as long as both lasted."""
    shift_s = (new.start_time or 0.0) - (old.start_time or 0.0)
    return old_driven is None or _tracks_agree(driven, old_driven, shift_s, tolerance_m)


def have_same_outline(one: Floats, other: Floats, tolerance_m: float) -> bool:
    """Whether two driven paths have the same ends and length."""
    from navmetrics_ros.scoring.tracking.polylines import length_m

    if not len(one) or not len(other):
        return len(one) == len(other)
    apart_m = max(math.dist(one[row, 1:], other[row, 1:]) for row in (0, -1))
    return max(apart_m, abs(length_m(one[:, 1:]) - length_m(other[:, 1:])) / 2) <= tolerance_m


def _contradict(new: Episode, old: Episode, *, live: bool) -> bool:
    if new.source is None and old.source is None:
        labelled_apart = False
    elif live:  # A recording does not hold the labels that the node was started with.
        labelled_apart = any(old.labels.get(key, text) != text for key, text in new.labels.items())
    else:
        labelled_apart = new.labels != old.labels
    ids_differ = None not in (new.goal_id, old.goal_id) and new.goal_id != old.goal_id
    verdicts = {new.nav2_status, old.nav2_status} & {"succeeded", "aborted"}
    return labelled_apart or ids_differ or len(verdicts) > 1


def is_random(goal_id: str) -> bool:
    """Action clients draw 16 bytes at random. Counters and scripts repeat themselves."""
    return len({goal_id[at : at + 2] for at in range(0, len(goal_id), 2)}) >= 12


def _same_goal(one: Episode, other: Episode) -> bool:
    if one.goal_id and other.goal_id and one.goal_id != other.goal_id:
        return False
    inferred = Flag.goal_inferred.name in (*one.flags, *other.flags)
    moved = Flag.goal_moved.name in (*one.flags, *other.flags)
    limit_m = _GOAL_FROM_PLAN_M if inferred else _SAME_PLACE_M
    return moved or _apart_m(one.goal, other.goal) <= limit_m


def _is_close(one: Episode, other: Episode, border_s: float) -> bool:
    if max(_shifts_s(one, other)) > border_s:
        return False
    return one.goal_id == other.goal_id if one.goal_id and other.goal_id else _same_goal(one, other)


def _shifts_s(one: Episode, other: Episode) -> tuple[float, float]:
    """How far apart the starts are, and the ends. What is unknown does not differ."""
    start_s = (one.start_time or 0.0) - (other.start_time or 0.0)
    if one.duration_s is None or other.duration_s is None:
        return abs(start_s), 0.0
    return abs(start_s), abs(start_s + one.duration_s - other.duration_s)


def _same_drive(
    new: Episode,
    driven: Floats,
    old: Episode,
    old_driven: Floats | None,
    tolerance_m: float,
    end_shift_s: float | None,
) -> bool:
    if (new.pose_source == "ground_truth") != (old.pose_source == "ground_truth"):
        lengths_m = new.path_length_odom_m or 0.0, old.path_length_odom_m or 0.0
        return math.isclose(*lengths_m, rel_tol=0.01, abs_tol=_SAME_PLACE_M)
    if old_driven is None or min(len(driven), len(old_driven)) < 2:
        return _alike(new, old)
    if end_shift_s is not None:
        # A robot that has arrived stands still, wherever the border is put.
        moving = {new.end_reason, old.end_reason} - {"succeeded", "stopped"}
        speed = 2 * (new.path_length_m or 0.0) / (new.duration_s or 1.0) if moving else 0.0
        if _apart_m(_end(new), _end(old)) > _SAME_PLACE_M + speed * end_shift_s:
            return False
    return share_track(new, driven, old, old_driven, tolerance_m)


def _same_without_clock(
    new: Episode, driven: Floats, old: Episode, old_driven: Floats | None
) -> bool:
    """With no time to go by, only the same drive on the same floor of the same map is one trial."""
    heights_m = ((getattr(new, name), getattr(old, name)) for name in _HEIGHTS)
    return (
        new.map_id == old.map_id
        and _alike(new, old)
        and all(None in pair or abs(pair[0] - pair[1]) <= _SAME_PLACE_M for pair in heights_m)
        and (
            old_driven is None
            or (
                driven.shape == old_driven.shape
                and not (abs(driven - old_driven)[:, 1:] > _ROUNDING_M).any()
            )
        )
    )


def _tracks_agree(one: Floats, other: Floats, shift_s: float, tolerance_m: float) -> bool:
    """Where both have a stamp they have one position. Between its rows, `other` is known only to
    within the step from one to the next."""
    import numpy as np

    if len(other) < 2:
        return True
    times_s = one[:, 0] + shift_s
    inside = (times_s >= other[0, 0]) & (times_s <= other[-1, 0])
    times_s, xy = times_s[inside], one[inside, 1:]
    later = np.searchsorted(other[:, 0], times_s).clip(1, len(other) - 1)
    before, after = other[later - 1], other[later]
    nearer = np.where((times_s - before[:, 0] < after[:, 0] - times_s)[:, None], before, after)
    step_m = np.hypot(*(after - before)[:, 1:].T).clip(min=_SAME_PLACE_M)
    slack_m = np.where(np.abs(times_s - nearer[:, 0]) <= _ROUNDING_S, 0.0, step_m + _SAME_PLACE_M)
    return bool((np.hypot(*(xy - nearer[:, 1:]).T) <= tolerance_m + slack_m).all())


def _measure_alike(one: Episode, other: Episode) -> bool:
    values = [(getattr(one, name), getattr(other, name)) for name in _MEASURED]
    return (
        max(_shifts_s(one, other)) <= _ROUNDING_S
        and _apart_m(_end(one), _end(other)) <= _ROUNDING_M
        and all(None in pair or abs(pair[0] - pair[1]) <= _ROUNDING_M for pair in values)
    )


def _count_apart(one: Episode, other: Episode) -> bool:
    counts = ((one.collisions, other.collisions), (one.takeovers, other.takeovers))
    return any(None not in pair and pair[0] != pair[1] for pair in counts)


def _alike(one: Episode, other: Episode) -> bool:
    places = ((one.start, other.start), (one.goal, other.goal), (_end(one), _end(other)))
    return all(_apart_m(*pair) <= _SAME_PLACE_M for pair in places)


def _end(episode: Episode) -> Pose | None:
    """As far as the laser has no say in it, since a recording may lack the scans."""
    believed = episode.final_estimated or episode.final
    return episode.final if episode.pose_source == "ground_truth" else believed


def _apart_m(one: Pose | None, other: Pose | None) -> float:
    return math.dist(one[:2], other[:2]) if one and other else 0.0
