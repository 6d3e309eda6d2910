from types import SimpleNamespace

import pytest

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.trials.schedule import Schedule

SUITE = SimpleNamespace(name="hall", routes=[SimpleNamespace(id=name) for name in "ab"])
SCHEDULE = Schedule(SUITE, trials=2, labels={"planner": "navfn"})


def episode(route, trial, end_reason="succeeded", *, excluded=None, **labels):
    labels = {"suite": "hall", "planner": "navfn", "route": route, "trial": str(trial), **labels}
    return Episode("ep", labels=labels, end_reason=end_reason, excluded=excluded)


def remaining(*episodes):
    return [(each.route.id, each.number, each.attempt) for each in SCHEDULE.remaining(episodes)]


def test_every_route_is_run_before_any_is_repeated():
    assert remaining() == [("a", 1, 1), ("b", 1, 1), ("a", 2, 1), ("b", 2, 1)]
    assert len(SCHEDULE) == 4


@pytest.mark.parametrize("end_reason", ["succeeded", "aborted", "timeout", "stopped"])
def test_a_finished_trial_is_never_retried(end_reason):
    assert remaining(episode("b", 1, end_reason)) == [("a", 1, 1), ("a", 2, 1), ("b", 2, 1)]


@pytest.mark.parametrize("end_reason", ["canceled", "preempted", "interrupted"])
def test_a_trial_that_was_cut_off_gets_another_attempt(end_reason):
    cut_off = [episode("a", 1, end_reason, attempt=number) for number in "12"]
    assert remaining(*cut_off)[0] == ("a", 1, 3)
    assert remaining(*cut_off, episode("a", 1, attempt="3"))[0] == ("b", 1, 1)


def test_a_trial_that_a_person_excluded_is_run_again():
    assert remaining(episode("a", 1, "aborted", excluded="door shut"))[0] == ("a", 1, 2)


def test_other_labels_are_another_set():
    others = [episode("a", 1, planner="smac"), episode("a", 1, site="lab")]
    unrelated = [episode("a", 1, suite="yard"), Episode("ep", end_reason="succeeded")]
    assert remaining(*others, *unrelated) == remaining()
    assert SCHEDULE.others([*others, *unrelated, episode("a", 1)]) == 2


def test_the_labels_of_a_trial_settle_that_trial():
    trials = SCHEDULE.remaining([])
    for trial in trials:
        done = Episode("ep", labels=SCHEDULE.labels_of(trial), end_reason="succeeded")
        assert SCHEDULE.remaining([done]) == [each for each in trials if each != trial]


@pytest.mark.parametrize("name", ["suite", "route", "trial", "attempt"])
def test_the_runners_own_labels_are_refused(name):
    with pytest.raises(NavmetricsError, match=f"sets the label {name} itself"):
        Schedule(SUITE, trials=1, labels={name: "x"})
