"""A cause follows from the record, so it holds at any radius and after a tape measure."""

from dataclasses import replace

import pytest

from navmetrics_ros.core.causes import cause_of
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.metrics import rescore
from navmetrics_ros.results.annotations import Annotation, apply_annotation
from navmetrics_ros.summary.explanation import explanation
from navmetrics_ros.summary.text import episode_line


def arrival(ne_m, **fields):
    return rescore(Episode("ep", end_reason="succeeded", ne_m=ne_m, pose_source="tf"), **fields)


def event(kind, **more):
    return {"time": 104.0, "x": 1.0, "y": 0.0, "kind": kind, "evidence": "seen", **more}


def annotated(episode, **changes):
    return apply_annotation(episode, Annotation("ep", **changes)).cause


def test_another_radius():
    assert rescore(arrival(0.24), success_radius=0.3).cause is None
    assert "cause goal_tolerance" in episode_line(arrival(0.24))
    assert cause_of(arrival(0.24)) == "goal_tolerance"
    assert cause_of(arrival(0.24, success_radius=0.3)) is None
    assert cause_of(arrival(0.15, success_radius=0.1)) == "goal_tolerance"
    assert cause_of(arrival(0.24, success_radius=0.3, events=(event("blocked"),))) == "blocked"


@pytest.mark.parametrize(
    ("believed_m", "taped_m", "cause"),
    [
        (0.24, 0.1, None),
        (0.1, 0.3, "localisation"),
        (0.24, 0.27, "goal_tolerance"),
        (0.24, 0.6, "localisation"),
        (3.0, 3.0, "unknown"),
    ],
)
def test_a_tape_measure(believed_m, taped_m, cause):
    assert annotated(arrival(believed_m), ne_m=taped_m) == cause


def test_a_person_overrules_the_sensors():
    laser = {"pose_source": "scan", "ne_estimated_m": 0.1, "localisation_error_m": 1.0}
    lost = arrival(1.0, events=(event("localisation", to_the_end=True),), **laser)
    assert cause_of(lost) == annotated(lost, ne_m=0.9) == "localisation"
    assert annotated(lost, ne_m=0.05) is None
    assert annotated(arrival(0.1, collisions=1, events=(event("collision"),)), collisions=0) is None
    assert annotated(arrival(0.1), collisions=1) == "collision"


def test_a_goal_in_doubt_blames_no_tolerance():
    assert cause_of(arrival(0.4, flags=("goal_inferred",))) == "unknown"


def test_the_sentence():
    events = (event("warning"), event("stuck"), event("collision"))
    stuck = arrival(3.0, end_reason="aborted", start_time=100.0, events=events)
    assert explanation(replace(stuck, cause=cause_of(stuck))) == (
        "Failure: at 4.0 s the robot did not move as it was commanded (seen), and the navigator "
        "gave up with 3.00 m to go."
    )
    assert explanation(arrival(0.1)) == (
        "Success: the navigator called the goal reached with 0.10 m to go."
    )
