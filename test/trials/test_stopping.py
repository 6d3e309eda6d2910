import pytest

from navmetrics_ros import NavmetricsError
from navmetrics_ros.trials.schedule import Schedule
from navmetrics_ros.trials.stopping import StopRule
from navmetrics_ros.trials.suite import Suite, SuiteRoute
from support.studies import labelled, on_route, write_folder

ROUTES = tuple(SuiteRoute(str(i), (0.0, 0.0, 0.0), (2.0 * i, 1.0, 0.0)) for i in range(12))
SCHEDULE = Schedule(Suite("s", None, "map", 1, None, ROUTES), trials=2, labels={"planner": "b"})


def trials(planner, count, **fields):
    return labelled([on_route(i, **fields) for i in range(count)], planner=planner, suite="s")


def rule_for(other, folder):
    rule = StopRule(other, where=(), measure="sr", budget=None)
    rule.prepare(SCHEDULE, folder)
    return rule


def test_one_folder_can_hold_both_methods_and_a_run_resumes(tmp_path):
    write_folder(tmp_path, trials("a", 12, ne_m=1.0) + trials("b", 3))
    rule = rule_for(tmp_path, tmp_path)
    found = rule.decision(SCHEDULE, tmp_path)
    assert (found.trials, found.budget, found.finished) == (3, 12, False)
    write_folder(tmp_path, trials("b", 8)[3:])
    assert rule.decision(SCHEDULE, tmp_path).winner == "b"


def test_too_few_partners_are_refused(tmp_path):
    write_folder(tmp_path, trials("a", 5, ne_m=1.0) + trials("b", 12))
    with pytest.raises(NavmetricsError, match="Only 5 trials"):
        rule_for(tmp_path, tmp_path)
