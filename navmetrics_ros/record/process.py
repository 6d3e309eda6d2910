"""One `ros2 bag record` process, which never outlives us."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

import yaml

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.record.command import Selection, command_line, qos_overrides

_PR_SET_PDEATHSIG = 1
_ASK_EVERY_S = 4.0
_ASKINGS = 5
_LINES_SHOWN = 5


class RecorderProcess:
    """Runs in a session of its own with no terminal, so only `interrupt` or our death stops it."""

    def __init__(self, selection: Selection, bag: Path, scratch: Path) -> None:
        """`scratch` is a new folder for its QoS file and its log."""
        self.selection, self.bag = selection, bag
        scratch.mkdir()
        self._log, qos_file = scratch / "log", scratch / "qos.yaml"
        qos_file.write_text(yaml.safe_dump(qos_overrides(selection)))
        distribution = os.environ.get("ROS_DISTRO", "")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command_line(selection, bag, qos_file, distribution=distribution),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=_die_with_parent if sys.platform == "linux" else None,
            )

    def check(self) -> None:
        """Raises NavmetricsError if it has stopped by itself."""
        if self._process.poll() is not None:
            lines = self._log.read_text(errors="replace").strip().splitlines()[-_LINES_SHOWN:]
            raise NavmetricsError(
                f"`ros2 bag record` stopped with exit code {self._process.returncode} while "
                f"recording {self.bag}. It said:\n" + "\n".join(lines)
            )

    def interrupt(self) -> None:
        """Ask it to close its bag."""
        self._process.send_signal(signal.SIGINT)

    def wait(self) -> None:
        """Until it has gone. A bag that it never closes is still readable."""
        for _ in range(_ASKINGS):
            try:
                self._process.wait(_ASK_EVERY_S)
                return
            except subprocess.TimeoutExpired:
                self.interrupt()  # One that comes while it is starting can be lost.
        self._process.kill()
        self._process.wait()


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGINT))
