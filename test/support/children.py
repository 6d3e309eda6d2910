"""Child processes for the live tests. The fixture `spawn` hands these out."""

import fcntl
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.data import ROOT
from support.live import PATIENCE_S, wait_until

INTERFACES = Path(sys.prefix) / "interfaces"
SHARED_MEMORY = Path("/dev/shm")
SEGMENT = re.compile(r"(?m)/dev/shm/(fast[a-z]+_[0-9a-f]+)$")


def env_without_interfaces():
    """The environment for a child that can import neither tf2_msgs nor nav2_msgs."""
    env = dict(os.environ)
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH"):
        entries = filter(None, env.get(name, "").split(os.pathsep))
        env[name] = os.pathsep.join(
            entry for entry in entries if not Path(entry).is_relative_to(INTERFACES)
        )
    if not INTERFACES.exists():  # An installed ROS keeps them among its other packages.
        env["PYTHONPATH"] = f"{ROOT / 'test/interfaces/absent'}{os.pathsep}{env['PYTHONPATH']}"
    return env


def node_command(*ros_args, **parameters):
    """The command line of eval_node: node_command("-r", "__ns:=/r1", out=folder, timeout=5.0)."""
    command = [sys.executable, "-m", "navmetrics_ros.node.main", "--ros-args", *ros_args]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={value}"]
    return command


class Child:
    """A process in a group of its own, with both output streams in `log`."""

    def __init__(self, command, log_path, *, env=None, cwd=None, stdin=subprocess.DEVNULL):
        self._log_path = log_path
        self._shared_memory = set()
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                stdin=stdin,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={**(os.environ if env is None else env), "PYTHONUNBUFFERED": "1"},
                cwd=cwd,
                start_new_session=True,
                # A shell's background jobs ignore SIGINT, and their children would inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    def wait_until(self, condition, *, timeout_s=PATIENCE_S, what="the condition"):
        """Like the function, but gives up as soon as the child has exited."""

        def check():
            code = self.process.poll()
            value = condition()
            assert value or code is None, f"Exited with {code} before {what}:\n{self.log}"
            return value

        return wait_until(check, timeout_s=timeout_s, describe=lambda: f"{what}:\n{self.log}")

    def wait_for_log(self, text, *, timeout_s=PATIENCE_S):
        self.wait_until(lambda: text in self.log, timeout_s=timeout_s, what=repr(text))

    def wait(self, *, timeout_s=PATIENCE_S):
        """The exit code."""
        self.wait_until(lambda: self.process.poll() is not None, timeout_s=timeout_s, what="exit")
        return self.process.returncode

    def interrupt(self, number=signal.SIGINT, *, timeout_s=PATIENCE_S):
        """Signal the whole group, as Ctrl-C does, and return the exit code."""
        self._signal(number)
        return self.wait(timeout_s=timeout_s)

    def kill(self):
        self._signal(signal.SIGKILL)
        self.process.wait()

    def remove_shared_memory(self):
        """Remove the segments that Fast DDS leaves when killed, unless their owner is alive.

        Its port files must stay. All domains share their names, and the last process to let go of
        an unlinked one would remove its successor, whose owner would then hear nothing.
        """
        for name in self._shared_memory:
            lock = SHARED_MEMORY / f"{name}_el"
            with suppress(OSError), lock.open() as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (SHARED_MEMORY / name).unlink(missing_ok=True)
                lock.unlink()

    def _signal(self, number):
        members = list(self._members())
        for pid in members:
            with suppress(OSError):
                mapped = Path(f"/proc/{pid}/maps").read_text()
                self._shared_memory.update(SEGMENT.findall(mapped))
        if members:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)

    def _members(self):
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getpgid(int(folder.name)) == self.process.pid:
                    yield folder.name


class Spawner:
    """Starts children, and kills those that a test leaves running."""

    def __init__(self, folder, *, cwd):
        self._cwd = cwd
        self._folder = folder
        self._children = []

    def __call__(self, command, **options):
        log_path = self._folder / f"child_{len(self._children)}.log"
        self._children.append(Child(command, log_path, **{"cwd": self._cwd, **options}))
        return self._children[-1]

    def eval_node(self, *ros_args, env=None, **parameters):
        return self(node_command(*ros_args, **parameters), env=env)

    def close(self):
        for child in self._children:
            child.kill()
        for child in self._children:
            child.remove_shared_memory()
            print(f"$ {' '.join(child.process.args)}\n{child.log}")  # Shown if the test failed.
