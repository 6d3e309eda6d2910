"""A ROS domain on loopback that no robot is in. For the demo and the tests."""

from __future__ import annotations

import fcntl
import os
import random
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError

# Above the ids that robots ship with, and below those whose ports Linux hands out at random.
_DOMAINS = range(50, 102)
_FIRST_PORT = 7400
_PORTS_A_DOMAIN = 250
_SERVER_OFFSET = 3
"""Of a domain's ports, DDS uses the first two, and those from the eleventh on."""
# Each of these can lead discovery to another machine, whatever its range.
_OTHER_ROUTES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


@contextmanager
def private_domain() -> Iterator[int]:
    """Confine this process and its children to loopback, and to a domain that nobody is in."""
    before = dict(os.environ)
    with ExitStack() as held:
        domain = _claim_domain(held)
        ours = {"ROS_DOMAIN_ID": str(domain), **_localhost_setting()}
        for name in _OTHER_ROUTES:
            os.environ.pop(name, None)
        os.environ.update(ours)
        try:
            yield domain
        finally:
            for name in (*ours, *_OTHER_ROUTES):
                os.environ.pop(name, None)
                if name in before:
                    os.environ[name] = before[name]


def private_server(domain: int) -> str:
    """The address for a Discovery Server that serves only this private domain."""
    return f"127.0.0.1:{_FIRST_PORT + _PORTS_A_DOMAIN * domain + _SERVER_OFFSET}"


def require_localhost() -> None:
    """Refuse an environment in which discovery could leave this machine.

    Any Discovery Server but the private domain's own may be a robot's, even on loopback.
    """
    routes = {name: os.environ.get(name) for name in _OTHER_ROUTES}
    place = os.environ.get("ROS_DOMAIN_ID"), routes["ROS_DISCOVERY_SERVER"]
    if any(place == (str(domain), private_server(domain)) for domain in _DOMAINS):
        del routes["ROS_DISCOVERY_SERVER"]
    remedies = [f"unset {name}" for name, value in routes.items() if value]
    for name, value in _localhost_setting().items():
        if os.environ.get(name) != value:
            remedies.append(f"set {name}={value}")
    if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        remedies.append("set RMW_IMPLEMENTATION=rmw_fastrtps_cpp")
    if remedies:
        raise NavmetricsError(
            f"A replay could send goals to a real robot from here. First {', '.join(remedies)}."
        )


def require_vacant(domain: int) -> None:
    """Raise OSError if a discovery port is in use. The first participant may have left already."""
    first = _FIRST_PORT + _PORTS_A_DOMAIN * domain
    for port in range(first, first + _PORTS_A_DOMAIN, 2):
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", port))


def _claim_domain(held: ExitStack) -> int:
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        path = Path(tempfile.gettempdir(), f"navmetrics_domain_{domain}.lock")
        with ExitStack() as attempt:
            try:
                fcntl.flock(attempt.enter_context(path.open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
                require_vacant(domain)
            except OSError:
                continue
            held.enter_context(attempt.pop_all())
            return domain
    raise NavmetricsError("Every spare ROS domain is in use. Stop another test run or demo.")


def _localhost_setting() -> dict[str, str]:
    if os.environ.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
