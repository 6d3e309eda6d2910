"""Metrics that misbehave, and a worker that dies."""

import os
import signal
import sys
import time
from pathlib import Path


def sleeps(episode, paths):
    Path("sleeping").touch()
    time.sleep(1000)


def spins(episode, paths):
    while True:
        pass


def exits(episode, paths):
    sys.exit(3)


def edits(episode, paths):
    paths.driven[:] = 0
    episode.labels["edited"] = "yes"
    return 1


def reach(episode, paths):
    return paths.driven[:, 1].max()


def dies_in_run_3(episode, paths):
    if episode.source == "run_3":
        os.kill(os.getpid(), signal.SIGKILL)
