"""The command that installs a missing library."""

import sys

import pytest

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.libraries import library


@pytest.mark.parametrize(
    ("module", "prefix", "command"),
    [
        ("zstandard", "/usr", "sudo apt install python3-zstandard"),
        ("lz4.frame", "/usr", "sudo apt install python3-lz4"),
        ("rosbags.typesys", "/usr", "PIP_BREAK_SYSTEM_PACKAGES=1 pip install rosbags --user"),
        ("zstandard", "/home/me/venv", "pip install zstandard"),
    ],
)
def test_it_suits_the_python_that_is_running(module, prefix, command, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(sys, "base_prefix", "/usr")
    monkeypatch.setattr(sys, "prefix", prefix)
    with pytest.raises(NavmetricsError, match=f"needs {module.split('.')[0]}: {command}"):
        library(module)
