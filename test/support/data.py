"""Where the test data lies."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "sample"
OFFICE = SAMPLE / "office.yaml"
EXTERNAL = Path(os.environ.get("NAVMETRICS_TEST_DATA", ROOT.parent / "shared" / "data"))


def external(relative):
    """A path in the large data set that is not shipped; skips the test where it is absent."""
    path = EXTERNAL / relative
    if not path.exists():
        pytest.skip("the external data set is absent (NAVMETRICS_TEST_DATA names its folder)")
    return path
