"""The node's scheduling."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from navmetrics_ros.node.process import run_in_background
os.sched_setscheduler(0, int(sys.argv[1]), os.sched_param(0))
run_in_background()
print(ThreadPoolExecutor().submit(os.sched_getscheduler, 0).result())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has these policies.")
@pytest.mark.parametrize(("given", "taken"), [("OTHER", "BATCH"), ("IDLE", "IDLE")])
def test_later_threads_run_as_batch_unless_the_user_chose_a_policy(given, taken):
    command = [sys.executable, "-c", SCRIPT, str(getattr(os, f"SCHED_{given}"))]
    assert int(subprocess.check_output(command)) == getattr(os, f"SCHED_{taken}")
