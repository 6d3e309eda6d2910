from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from navmetrics_ros.core.episode import Episode, Paths
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.results.annotations import Annotation
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.results.layout import ATTEMPTS
from navmetrics_ros.results.reading import load_results
from navmetrics_ros.scoring.scorer import Scored
from navmetrics_ros.trials.progress import Attempt, AttemptLog, open_attempts
from navmetrics_ros.trials.progress_repair import repair_record
from navmetrics_ros.trials.schedule import Schedule

SETTINGS = Settings(success_radius=0.3)
LABELS = {"suite": "hall", "route": "a", "trial": "1", "attempt": "1"}
ATTEMPT = Attempt("0" * 32, "map", (2.0, 1.0, None), LABELS, True, 60.0, 5.0, "ab", accepted=True)


def schedule(goal=(2.0, 1.0, 0.0), **labels):
    suite = SimpleNamespace(name="hall", routes=[SimpleNamespace(id="a", goal=goal)])
    return Schedule(suite, trials=1, labels=labels)


@pytest.fixture
def log(tmp_path):
    ResultsFolder(tmp_path, SETTINGS)
    return AttemptLog(tmp_path)


def store(log, **fields):
    episode = Episode("ep1", **{"goal_id": ATTEMPT.goal_id, "labels": LABELS, **fields})
    paths = Paths(np.empty((0, 3)), np.empty((0, 2)), np.empty((0, 2)))
    ResultsFolder(log.folder).add([Scored(episode, paths, None)], SETTINGS)


def repaired(log, attempt):
    log.write(attempt)
    repair_record(log, SETTINGS)
    return load_results(log.folder)


def test_the_log_keeps_the_latest_word_and_survives_a_torn_line(log):
    log.write(replace(ATTEMPT, accepted=False))
    log.write(ATTEMPT)
    with (log.folder / ATTEMPTS).open("a") as stream:
        stream.write('{"goal_id": "1')
    assert AttemptLog(log.folder).attempts == {ATTEMPT.goal_id: ATTEMPT}
    later = AttemptLog(log.folder).write(replace(ATTEMPT, goal_id="1" * 32))
    assert AttemptLog(log.folder).last == later


def test_a_foreign_log_is_refused(log):
    (log.folder / ATTEMPTS).write_text('{"name": "mine"}\n')
    with pytest.raises(NavmetricsError, match="Move it away"):
        AttemptLog(log.folder)


def test_one_runner_works_in_a_folder_at_a_time(tmp_path):
    with open_attempts(tmp_path), pytest.raises(NavmetricsError, match="Another"):  # noqa: SIM117
        with open_attempts(tmp_path):
            pass
    with open_attempts(tmp_path) as log:
        assert log.last is None


def test_a_route_may_not_change_under_its_id(log):
    log.write(ATTEMPT)
    for allowed in (schedule(), schedule((5.0, 1.0, 0.0), planner="smac")):
        log.check_unchanged(allowed)
    with pytest.raises(NavmetricsError, match=r"Route a led to \(2, 1\)"):
        log.check_unchanged(schedule((5.0, 1.0, 0.0)))


@pytest.mark.parametrize(
    ("verdict", "end_reason", "retried"),
    [
        (None, "interrupted", True),
        ("canceled", "interrupted", True),
        ("succeeded", "interrupted", True),
        ("aborted", "aborted", False),
        ("timeout", "timeout", False),
    ],
)
def test_an_attempt_with_no_episode_becomes_an_unmeasured_one(log, verdict, end_reason, retried):
    (episode,) = repaired(log, replace(ATTEMPT, verdict=verdict))
    outcome = (None, None) if retried else (False, 0)
    assert (episode.end_reason, episode.success, episode.spl) == (end_reason, *outcome)
    assert (episode.ne_m, episode.path_length_m, episode.collisions) == (None, None, None)
    assert episode.intervention == (None if retried else verdict == "aborted")
    assert (episode.labels, episode.goal, episode.success_radius) == (LABELS, ATTEMPT.goal, 0.3)
    assert episode.note
    assert not episode.excluded
    assert bool(schedule().remaining([episode])) == retried

    before = {path: path.read_bytes() for path in log.folder.glob("*.jsonl")}
    repair_record(log, SETTINGS)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("change", [{"accepted": False}, {"scored": False}])
def test_a_rejected_goal_or_a_drive_to_a_start_is_no_episode(log, change):
    assert repaired(log, replace(ATTEMPT, **change)) == []


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"end_reason": "canceled"}, "Route a, trial 1 was cut off in attempt 1."),
        ({"end_reason": "succeeded", "duration_s": 90.0}, "ran past the timeout of 60 s"),
    ],
)
def test_an_irregular_episode_gets_a_note(log, fields, words):
    store(log, **fields)
    (episode,) = repaired(log, ATTEMPT)
    assert words in episode.note


@pytest.mark.parametrize(
    ("verdict", "end_reason", "attempts"),
    [("succeeded", "interrupted", [2]), ("aborted", "aborted", [])],
)
def test_the_last_stretch_that_a_late_evaluator_saw_does_not_stand_for_the_attempt(
    log, verdict, end_reason, attempts
):
    store(log, end_reason=verdict, nav2_status=verdict, labels={})
    stretch, whole = episodes = repaired(log, ATTEMPT)
    assert (stretch.excluded, whole.excluded) == ("not a whole trial", None)
    assert "only the last stretch" in stretch.note
    assert (whole.labels, whole.goal_source, whole.end_reason) == (LABELS, "topic", end_reason)
    assert [trial.attempt for trial in schedule().remaining(episodes)] == attempts

    ResultsFolder(log.folder).annotate([Annotation(stretch.episode_id, excluded="")])
    assert [each.excluded for each in repaired(log, ATTEMPT)] == [None, None]


def test_a_drive_to_a_start_that_a_late_evaluator_scored_is_excluded(log):
    store(log, end_reason="succeeded", labels={})
    (episode,) = repaired(log, replace(ATTEMPT, labels={}, scored=False))
    assert episode.excluded == "not a whole trial"


def test_what_a_stalled_evaluator_adds_to_an_unmeasured_attempt_is_excluded(log):
    repaired(log, ATTEMPT)
    store(log, end_reason="canceled")
    unmeasured, late = repaired(log, ATTEMPT)
    assert (unmeasured.excluded, late.excluded) == (None, "not a whole trial")


def test_a_regular_episode_gets_no_note(log):
    store(log, end_reason="aborted", duration_s=30.0)
    assert repaired(log, ATTEMPT)[0].note is None


def test_a_persons_note_is_kept(log):
    store(log, end_reason="canceled")
    ResultsFolder(log.folder).annotate([Annotation("ep1", note="cable")])
    assert repaired(log, ATTEMPT)[0].note == "cable"
