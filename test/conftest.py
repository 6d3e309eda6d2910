"""The test tiers, and the isolation that every test gets. See docs/testing.md."""

import logging
import os
import sys
from collections import Counter, defaultdict
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Under colcon a plugin imports `launch`, whose loggers do not propagate.
logging.setLoggerClass(logging.Logger)

TESTS = Path(__file__).resolve().parent
sys.path.insert(0, str(TESTS))  # pytest 6 has no `pythonpath` setting.

from support.children import Spawner  # noqa: E402
from support.discovery import DiscoveryServer  # noqa: E402
from support.domain import private_domain  # noqa: E402
from support.live import Ros  # noqa: E402

TIERS = {
    "core": "needs only the Python dependencies",
    "live": "real rclpy processes over DDS",
    "launch": "needs an installed ROS 2",
    "gazebo": "needs Gazebo, and is opt-in",
}
PYTEST_7 = hasattr(pytest, "version_tuple")

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture
def ros_domain():
    """The id of the loopback-only ROS domain that this test and its children have to themselves."""
    return int(os.environ["ROS_DOMAIN_ID"])


@pytest.fixture
def discovery_server(ros_domain, tmp_path_factory, monkeypatch):
    """A Fast DDS Discovery Server on loopback, of which the test's children are plain clients."""
    server = DiscoveryServer(ros_domain, tmp_path_factory.mktemp("discovery"))
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", server.address)
    monkeypatch.setenv("ROS_SUPER_CLIENT", "false")
    yield server
    server.close()


@pytest.fixture(autouse=True)
def _discovery_server_if_asked_for(request):
    if os.environ.get("NAVMETRICS_DISCOVERY_SERVER") == "1" and tier_of(request.fspath) == "live":
        request.getfixturevalue("discovery_server")


@pytest.fixture
def ros():
    """A context, a node and an executor that spins in the background."""
    running = Ros()
    yield running
    running.close()


@pytest.fixture
def spawn(tmp_path, tmp_path_factory):
    """`spawn(command)` and `spawn.eval_node(**parameters)` start a `support.children.Child`."""
    spawner = Spawner(tmp_path_factory.mktemp("logs"), cwd=tmp_path)
    yield spawner
    spawner.close()


def tier_of(path):
    parts = Path(path).resolve().parts[len(TESTS.parts) :]
    return parts[0] if parts and parts[0] in TIERS else "core"


def reason_to_skip(tier):
    if tier != "core" and sys.platform != "linux":
        return "ROS is tested on Linux only"
    if tier == "launch" and find_spec("launch_testing") is None:
        return "needs an installed ROS 2 with launch_testing; run `colcon test`"
    if tier == "gazebo" and os.environ.get("NAVMETRICS_GAZEBO") != "1":
        return "opt-in; run `scripts/test --gazebo`"
    return None


class SkippedModule(pytest.Module):
    """A test file that is not even imported, since what it imports is absent."""

    def collect(self):
        pytest.skip(reason_to_skip(tier_of(self.fspath)), allow_module_level=True)


def make_module(path, parent):
    """Leave launch_testing its own tier only: it imports files by base name, and those repeat."""
    tier, where = tier_of(path), {"path" if PYTEST_7 else "fspath": path}
    if reason_to_skip(tier):
        return SkippedModule.from_parent(parent, **where)
    return None if tier == "launch" else pytest.Module.from_parent(parent, **where)


if PYTEST_7:

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(module_path, parent):
        return make_module(module_path, parent)

else:

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(path, parent):
        return make_module(path, parent)


def pytest_configure(config):
    for tier, meaning in TIERS.items():
        config.addinivalue_line("markers", f"{tier}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(tier_of(item.fspath))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol():
    """A hook and not a fixture, because launch tests take no fixtures."""
    with private_domain():
        yield


def pytest_terminal_summary(terminalreporter, config):
    outcomes = defaultdict(Counter)
    for outcome in ("passed", "failed", "error", "skipped"):
        for report in terminalreporter.stats.get(outcome, ()):
            outcomes[tier_of(config.rootpath / report.nodeid.split("::")[0])][outcome] += 1
    terminalreporter.section("tiers")
    for tier in TIERS:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes[tier].items())
        reason = reason_to_skip(tier)
        verdict = f"not run ({reason})" if reason else counts or "not run (none selected)"
        terminalreporter.line(f"{tier:7}{verdict}")
    if outcomes["live"].keys() & {"failed", "error"} and not all(
        map(find_spec, ("rclpy", "tf2_msgs", "nav2_msgs"))
    ):
        terminalreporter.line("The live tier needs ROS: run scripts/test, or use `-m core`.")
