"""A private domain is one that nobody else is in."""

import os
import socket

import pytest

from navmetrics_ros.core.errors import NavmetricsError
from support.domain import private_domain


def test_a_domain_is_held_until_it_is_given_back(ros_domain, monkeypatch):
    with private_domain() as second:
        assert os.environ["ROS_DOMAIN_ID"] == str(second) != str(ros_domain)
    assert os.environ["ROS_DOMAIN_ID"] == str(ros_domain)

    monkeypatch.setattr("support.domain._DOMAINS", [ros_domain])
    with pytest.raises(NavmetricsError, match="in use"), private_domain():
        pass


@pytest.mark.parametrize("participant", [0, 1, 31, 119])
def test_a_domain_with_any_participant_left_in_it_is_not_taken(participant, monkeypatch):
    with socket.socket(type=socket.SOCK_DGRAM) as resident:
        with private_domain() as domain:
            resident.bind(("127.0.0.1", 7410 + 250 * domain + 2 * participant))
        monkeypatch.setattr("support.domain._DOMAINS", [domain])
        with pytest.raises(NavmetricsError, match="in use"), private_domain():
            pass
