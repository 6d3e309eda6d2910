"""Reading and measuring in a forked process."""

import logging
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from navmetrics_ros import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.pipeline.evaluate import score_recording
from navmetrics_ros.pipeline.processes import WorkerDiedError
from navmetrics_ros.pipeline.second_process import SecondProcess
from support.data import ROOT, SAMPLE, external

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks")
LOG = logging.getLogger("navmetrics_ros.test")
SHIPPED = sorted(
    {file.parent for top in (SAMPLE, ROOT / "test") for file in top.rglob("*.mcap")},
)


def is_alive(pid):
    return Path(f"/proc/{pid}").exists()


def outcome(bag, caplog, **options):
    caplog.clear()
    found = []
    try:
        for batch in score_recording(bag, Settings(), **options):
            found += [(each.episode, each.paths.driven.tolist()) for each in batch]
    except NavmetricsError as error:
        found.append(str(error))
    return found, sorted(caplog.messages)


def check_same(bags, caplog):
    assert bags
    caplog.set_level(logging.INFO, "navmetrics_ros")
    for bag in bags:
        assert outcome(bag, caplog, run=SecondProcess().run) == outcome(bag, caplog), bag


def test_shipped_recordings_score_the_same(caplog):
    check_same(SHIPPED, caplog)


def test_real_recordings_score_the_same(caplog):
    check_same(sorted({file.parent for file in external("nav2_in_use").rglob("*.mcap")}), caplog)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (NavmetricsError("No odometry."), NavmetricsError, "^No odometry.$"),
        (KeyError(lambda: None), RuntimeError, "KeyError"),
    ],
)
def test_what_came_before_an_error_is_kept(fault, kind, words, caplog):
    def items():
        yield os.getpid()
        LOG.warning("%d%% done", 50)
        yield 2
        raise fault

    coming = SecondProcess().run(items())
    pid = next(coming)
    assert (pid != os.getpid(), next(coming), caplog.messages) == (True, 2, ["50% done"])
    with pytest.raises(kind, match=words):
        next(coming)
    assert not is_alive(pid)


def test_a_killed_process_is_no_end_of_the_recording():
    def items():
        yield 1
        os.kill(os.getpid(), signal.SIGKILL)

    coming = SecondProcess().run(items())
    assert next(coming) == 1
    with pytest.raises(WorkerDiedError, match="killed by signal 9"):
        next(coming)


def test_dropping_one_run_stops_it_and_no_other():
    second = SecondProcess()
    dropped, kept = (second.run(iter(os.getpid, None)) for _ in range(2))
    pids = next(dropped), next(kept)
    dropped.close()
    assert [is_alive(pid) for pid in pids] == [False, True]
    kept.close()
    assert not is_alive(pids[1])


def test_a_map_is_sent_once_however_they_alternate():
    grids = [Grid(np.full((2, 2), value, np.int8), 0.05, (0.0, 0.0, 0.0)) for value in range(4)]
    picks = np.random.default_rng(0).integers(4, size=(40, 3)).tolist() + [[0, 1, 0]] * 2
    sent = [[grids[each] for each in pick] for pick in picks]
    came = list(SecondProcess().run(iter(sent)))
    assert [[int(grid.cells[0, 0]) for grid in each] for each in came] == picks
    assert came[-1][1] is came[-2][1]
