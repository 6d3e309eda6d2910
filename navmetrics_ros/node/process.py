"""How the node's process asks the system to treat it."""

from __future__ import annotations

import os
from contextlib import suppress

from navmetrics_ros.core.memory import reuse_blocks


def run_in_background() -> None:
    """Call it before numpy is imported and before DDS starts its threads, which inherit it.

    A batch thread keeps its full share of the CPU, but does not interrupt another on waking. So
    the robot's publishers finish their bursts, which DDS then receives in one go.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(AttributeError, OSError):  # Only Linux has it, and a sandbox may refuse.
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    reuse_blocks()
