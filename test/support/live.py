"""Real ROS processes for the live tests. The fixtures `ros` and `spawn` hand these out."""

import fcntl
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from support.data import ROOT

INTERFACES = Path(sys.prefix) / "interfaces"
SHARED_MEMORY = Path("/dev/shm")
PATIENCE_S = 30.0


def wait_until(condition, *, timeout_s=PATIENCE_S, describe=lambda: "the condition"):
    """The first true value that `condition()` gives; fails the test if none comes in time."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"Waited {timeout_s:g} s for {describe()}"
        time.sleep(0.02)
    return value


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
    command = [sys.executable, "-m", "navmetrics_ros.ros.main", "--ros-args", *ros_args]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={value}"]
    return command


class Ros:
    """An rclpy context whose nodes spin in the background. `node` is the first of them."""

    def __init__(self):
        import rclpy
        from rclpy.executors import MultiThreadedExecutor

        # This executor polls while a callback waits for the GIL, which by default takes 5 ms.
        self._switch_interval_s = sys.getswitchinterval()
        sys.setswitchinterval(1e-4)
        self.context = rclpy.Context()
        self.context.init(args=[])
        self.executor = MultiThreadedExecutor(4, context=self.context)
        self._nodes, self._errors = [], []
        self._closing = threading.Event()
        self.node = self.create_node("test")
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def create_node(self, name, **options):
        from rclpy.node import Node

        node = Node(name, context=self.context, **options)
        self._nodes.append(node)
        self.executor.add_node(node)
        return node

    def collect(self, message_type, topic, *, latched=False):
        """A list that fills with the topic's messages."""
        from rclpy.qos import DurabilityPolicy, QoSProfile

        messages, qos = [], QoSProfile(depth=5000)
        if latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def close(self):
        """Stop everything, and raise the first error that a callback met."""
        from rclpy.action import ActionClient, ActionServer

        self._closing.set()
        self.executor.wake()
        self._thread.join(PATIENCE_S)
        self.executor._executor.shutdown()  # Its threads, which rclpy does not wait for.
        self.executor.shutdown(timeout_sec=2.0)
        for node in self._nodes:
            # These outlive their node, and would keep it in the domain for a later test to meet.
            for waitable in list(node.waitables):
                if isinstance(waitable, ActionServer | ActionClient):
                    waitable.destroy()
            node.destroy_node()
        self.context.try_shutdown()
        sys.setswitchinterval(self._switch_interval_s)
        if self._errors:
            raise self._errors[0]

    def _spin(self):
        from rclpy.exceptions import InvalidHandle

        while not self._closing.is_set():
            try:
                with suppress(InvalidHandle):  # A test destroyed what was being waited on.
                    self.executor.spin_once(timeout_sec=0.1)
            except Exception as error:
                self._errors.append(error)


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
        """Remove what Fast DDS leaves behind when killed, unless a living process has it locked."""
        for name in self._shared_memory:
            locks = [SHARED_MEMORY / f"{name}_el", SHARED_MEMORY / f"{name}_sl"]
            with ExitStack() as held, suppress(OSError):
                for lock in filter(Path.exists, locks):
                    fcntl.flock(held.enter_context(lock.open()), fcntl.LOCK_EX | fcntl.LOCK_NB)
                for path in (SHARED_MEMORY / name, SHARED_MEMORY / f"sem.{name}_mutex", *locks):
                    path.unlink(missing_ok=True)

    def _signal(self, number):
        members = list(self._members())
        for pid in members:
            with suppress(OSError):
                mapped = Path(f"/proc/{pid}/maps").read_text()
                self._shared_memory.update(re.findall(r"/dev/shm/(fast(?:rtps|dds)_\w+)", mapped))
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
