"""Small synthetic recordings, each of one set-up that users have, scored with default settings."""

import json
from pathlib import Path

import pytest
from pytest import approx

from navmetrics_ros import evaluate

SITUATIONS = sorted(Path(__file__).with_name("situations").iterdir())
TOLERANCES = {"ne_m": 0.015, "robot_radius": 0.015, "duration_s": 0.3}


@pytest.mark.parametrize("folder", SITUATIONS, ids=lambda folder: folder.name)
def test_gives_the_expected_values(folder):
    expected = json.loads((folder / "expected.json").read_text())["episodes"]
    episodes = evaluate(next(folder.glob("bag*")))
    assert len(episodes) == len(expected)
    for episode, values in zip(episodes, expected, strict=True):
        may_be_null = values.pop("or_null", [])
        for name, value in values.items():
            found = getattr(episode, name)
            if found is None and name in may_be_null:
                assert set(episode.flags) - {"no_contact_sensor"}
            elif isinstance(value, float):
                tolerance = TOLERANCES.get(name, 0.02 * value)
                assert found == approx(value, abs=tolerance), (name, episode.flags)
            else:
                assert found == value, (name, episode.flags)
