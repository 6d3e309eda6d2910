"""`navmetrics eval` when it, or a worker, is stopped.

NAVMETRICS_INTERRUPTS=100 makes the long run of the Ctrl-C test.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from navmetrics_ros import load_results
from support.cli import navmetrics
from support.data import ROOT
from support.scenario import Scenario

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
PATIENCE_S = 60


@pytest.fixture
def start(tmp_path):
    """Starts the command as a shell would, in a process group of its own."""
    for number in range(1, 7):
        run = Scenario(grid=False, hz=10).navigate(number, number, 0).navigate(10 + number, 0, 1)
        run.write(tmp_path / f"bags/run_{number}", compression="file")
    (tmp_path / "temp").mkdir()
    path = os.pathsep.join([str(ROOT), str(ROOT / "test"), os.environ.get("PYTHONPATH", "")])

    def start(*flags):
        return subprocess.Popen(
            [sys.executable, "-m", "navmetrics_ros", "eval", "bags", "--out=out", *flags],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": path, "TMPDIR": str(tmp_path / "temp")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    yield start
    for pid in processes_in(tmp_path):
        os.kill(pid, signal.SIGKILL)


def processes_in(folder):
    """Those that `start` began, which alone have this temporary folder."""
    found, mark = [], f"TMPDIR={folder}/temp\0".encode()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(process.name)] * (mark in (process / "environ").read_bytes())
    return found


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def add_a_large_bag(folder):
    """Large enough to be read in a second process."""
    run = Scenario(grid=False, hz=10)
    for number in range(20, 50):
        run.say("/camera", ("sensor_msgs/msg/Image", bytes(2**20)))
        run.navigate(number, number % 2, 1)
    run.write(folder / "bags/run_0")


@pytest.mark.parametrize("flags", [["-j2"], []])
def test_ctrl_c_at_any_moment_is_clean_and_resuming_gives_the_same(start, tmp_path, flags):
    add_a_large_bag(tmp_path)
    out, began = tmp_path / "out", time.monotonic()
    start(*flags).communicate(timeout=PATIENCE_S)
    lasts_s, whole, chance = time.monotonic() - began, load_results(out), random.Random(0)
    table, left = (out / "episodes.csv").read_bytes(), int(os.getenv("NAVMETRICS_INTERRUPTS", "3"))
    while left:
        shutil.rmtree(out)
        process = start(*flags)
        # Until Python has started and runs the command, a traceback is not ours to prevent.
        wait_for(lambda: out.exists() or any((tmp_path / "temp").iterdir()))
        time.sleep(chance.uniform(0, lasts_s))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=PATIENCE_S)[0]
        assert "Traceback" not in output, output
        assert process.returncode in (0, -signal.SIGINT, 130), output
        wait_for(lambda: not processes_in(tmp_path))
        assert not list((tmp_path / "temp").iterdir())
        left -= process.returncode != 0
        assert navmetrics("eval", tmp_path / "bags", "--out", out, "-j1").exit_code == 0
        assert load_results(out) == whole
        assert [each.read_bytes() for each in out.glob("*.csv")] == [table]


@pytest.mark.parametrize("flags", [["-j2"], []])
def test_workers_end_with_their_parent(start, tmp_path, flags):
    add_a_large_bag(tmp_path)
    process = start(*flags, "--metrics=support.bad_metrics:sleeps")
    wait_for((tmp_path / "sleeping").exists)
    process.kill()
    assert "Traceback" not in process.communicate(timeout=PATIENCE_S)[0]
    wait_for(lambda: not processes_in(tmp_path))


def test_a_killed_worker_costs_only_its_bag(start, tmp_path):
    process = start("-j2", "--metrics=support.bad_metrics:dies_in_run_3")
    output = process.communicate(timeout=PATIENCE_S)[0]
    assert "run_3 could not be scored: its worker was killed by signal 9" in output
    assert process.returncode == 2
    assert {each.source[-1] for each in load_results(tmp_path / "out")} == set("12456")
