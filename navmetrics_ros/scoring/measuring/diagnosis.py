"""Why an episode went as it did: its events, its cause, and the measures of its motion."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from navmetrics_ros.core.causes import LOST_M, cause_of, ended_lost
from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.scoring.measuring.causes import driving, localisation, log, slip
from navmetrics_ros.scoring.measuring.causes.findings import Finding, as_events
from navmetrics_ros.scoring.measuring.causes.scan_motion import has_changed
from navmetrics_ros.scoring.measuring.evidence import Evidence as Evidence
from navmetrics_ros.scoring.measuring.evidence import gather as gather
from navmetrics_ros.scoring.measuring.smoothness import motion_measures

_MOST_SHORTFALL = 0.02
_CONTACT_LAG_S = 2.0
_GO_WRONG = ("no_path", "blocked", "collision", "stuck", "oscillation", "no_progress", "recovery")
"""What a robot that is lost may be the reason for."""
_UNTRUE_ODOMETRY = {Flag.odometry_frozen.name, Flag.odometry_disagrees.name}


def conclude(episode: Episode, paths: Paths, evidence: Evidence) -> tuple[Episode, Paths]:
    """Called once the episode has its scores."""
    recoveries_s = [each.time_s for each in evidence.recoveries]
    setbacks = log.Setbacks.of(episode, recoveries_s, evidence.end_s)
    found = [
        *_collisions(episode),
        *_silences(evidence, setbacks),
        *log.judged(evidence.complaints, setbacks),
        *evidence.incidents,
        *evidence.recoveries,
    ]
    found += _driving(episode, evidence, found)
    if evidence.true is not None:
        found = [*_by_truth(evidence), *found]
    else:
        by_laser, slipped_m = _by_laser(episode, paths, evidence, found)
        found = [*by_laser, *found]
        if slipped_m > _MOST_SHORTFALL * (episode.path_length_m or 0.0):
            episode = rescore(episode, flags=(*episode.flags, Flag.wheels_slipped.name))
    if episode.end_reason not in ("succeeded", "stopped"):
        found.append(Finding(evidence.end_s, episode.end_reason, "the episode ended"))

    is_untrue = not _UNTRUE_ODOMETRY.isdisjoint(episode.flags)
    drive = evidence.truth or (None if is_untrue else evidence.odometry)
    episode = episode.changed(
        events=as_events(_after_contacts(found), paths.driven, episode.start_time),
        energy_wh=None if episode.duration_s is None else evidence.energy_wh,
        **motion_measures(episode, drive),
    )
    paths = replace(paths, headings_rad=evidence.headings_rad, commands=evidence.commands)
    return episode.changed(cause=cause_of(episode)), paths


def _collisions(episode: Episode) -> list[Finding]:
    how = "a reading close by" if Flag.collisions_estimated.name in episode.flags else "contact"
    return [
        Finding(
            (each["time"] or 0.0) - (episode.start_time or 0.0),
            "collision",
            f"{how} on {each['sensor']}",
        )
        for each in episode.collision_events
    ]


def _silences(evidence: Evidence, setbacks: log.Setbacks) -> list[Finding]:
    """A silence may be the recording's alone. It is a cause if Nav2 suffered from it too."""
    missed = [each for each in evidence.complaints if each.kind in ("no_transform", "stale")]
    found = []
    for each in evidence.silences:
        is_missed = any(m.time_s <= each.until_s and m.until_s >= each.time_s for m in missed)
        # Where Nav2 gives another reason, odometry may only be one that is silent at rest.
        is_lost = is_missed or (not evidence.complaints and setbacks.follow(each))
        found.append(replace(each, kind="sensor_lost") if is_lost else each)
    return found


def _driving(episode: Episode, evidence: Evidence, known: list[Finding]) -> list[Finding]:
    drive, sweeps = evidence.odometry, evidence.sweeps
    if drive is None:
        return []
    found = driving.weaving(evidence.truth or drive)
    # What the robot does in a silence is unseen, and after a takeover it obeys someone else.
    excuses = [*evidence.silences, *(each for each in known if each.kind == "takeover")]
    excused_s = min((each.time_s for each in excuses if each.kind == "takeover"), default=math.inf)
    for each in driving.stuck(
        drive, np.empty(0) if evidence.commands is None else evidence.commands
    ):
        if each.until_s < excused_s and not any(
            other.time_s < each.until_s and other.until_s > each.time_s for other in excuses
        ):
            found.append(_unless_frozen(each, evidence))
    for each in known:
        if each.kind == "no_progress" and sweeps and not _during(found, each.time_s):
            gap_m = sweeps.gap_ahead_m(each.time_s, episode.robot_radius)
            if gap_m is not None:
                words = f"it made no progress, and the laser shows something {gap_m:.2f} m ahead"
                found.append(Finding(each.time_s, "blocked", words))
        if each.kind == "no_progress" and not _during(found, each.time_s):
            stops = [o for o in known if o.kind == "avoidance" and o.time_s <= each.time_s]
            if stops and _stood_still(evidence, stops[-1].time_s + 1, each.time_s):
                found.append(replace(stops[-1], kind="blocked", until_s=each.time_s))
    return found


def _during(findings: list[Finding], time_s: float) -> bool:
    return any(each.time_s <= time_s <= max(each.time_s, each.until_s) + 1 for each in findings)


def _stood_still(evidence: Evidence, first_s: float, last_s: float) -> bool:
    assert evidence.odometry is not None
    places = evidence.odometry.at(np.array([first_s, last_s]))[0]
    return bool(abs(places[1] - places[0]) < LOST_M)


def _unless_frozen(stuck: Finding, evidence: Evidence) -> Finding:
    """If the robot moved after all, it is its odometry that stood still."""
    sweeps, first_s, last_s = evidence.sweeps, stuck.time_s + 1, stuck.until_s - 0.5
    moved = False
    if evidence.truth:
        places = evidence.truth.at(np.array([first_s, last_s]))[0]
        moved = abs(places[1] - places[0]) > LOST_M
    elif sweeps:
        first, last = sweeps.before(first_s), sweeps.before(last_s)
        if first is not None and last is not None:
            laser = complex(*sweeps.mounts[first, :2])
            moved = has_changed(sweeps.ends(first), sweeps.ends(last), laser)
    words = f"{stuck.evidence}, but the robot moved"
    return replace(stuck, kind="sensor_lost", evidence=words) if moved else stuck


def _by_truth(evidence: Evidence) -> list[Finding]:
    found = []
    if evidence.odometry and evidence.truth:
        slips = slip.slips_by_truth(evidence.odometry, evidence.truth)
        found += [each.finding("ground truth says") for each in slips]
    if evidence.believed is not None and evidence.true is not None:
        found += localisation.lost_by_truth(evidence.times_s, evidence.believed, evidence.true)
    return found


def _by_laser(
    episode: Episode, paths: Paths, evidence: Evidence, known: list[Finding]
) -> tuple[list[Finding], float]:
    """Slips, with the distance lost, and being lost. Only a suspect episode is worth the work."""
    sweeps, odometry = evidence.sweeps, evidence.odometry
    if sweeps is None or odometry is None:
        return [], 0.0
    suspect_s = sorted(each.time_s for each in known if each.kind in _GO_WRONG)[:1]
    if Flag.scan_contradicts_start.name in episode.flags or (
        episode.start and math.dist(episode.start[:2], paths.driven[0, 1:]) > LOST_M
    ):
        suspect_s.append(0.0)
    if (
        ended_lost(episode, beyond_m=LOST_M / 2)
        or episode.recoveries
        or episode.end_reason in ("aborted", "timeout")
        or Flag.odometry_disagrees.name in episode.flags
    ):
        suspect_s.append(evidence.end_s)
    if evidence.believed is not None:
        suspect_s += localisation.corrections_s(odometry, evidence.times_s, evidence.believed)
    if not suspect_s:
        return [], 0.0
    slips = slip.slips_by_laser(odometry, sweeps)
    found = [each.finding("the laser shows") for each in slips]
    if evidence.grid:
        found += localisation.lost_by_laser(
            sweeps, evidence.grid, odometry, suspect_s, to_the_end=ended_lost(episode)
        )
    return found, sum(each.claimed_m - each.moved_m for each in slips)


def _after_contacts(found: list[Finding]) -> list[Finding]:
    """A stall or slip that begins with a contact follows from it, though it is timed roughly."""
    contacts_s = [each.time_s for each in found if each.kind == "collision"]
    ordered = []
    for each in found:
        near_s = [at_s for at_s in contacts_s if 0 <= at_s - each.time_s <= _CONTACT_LAG_S]
        follows = near_s and each.kind in ("stuck", "slipping")
        ordered.append(replace(each, time_s=near_s[0] + 1e-3) if follows else each)
    return ordered
