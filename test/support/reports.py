"""Making reports, for their tests."""

import numpy as np

from navmetrics_ros import Paths
from support.cli import navmetrics
from support.studies import AWKWARD

PLANNERS = (*AWKWARD, "$\\bad{$")


def report(out, *arguments):
    result = navmetrics("report", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    return out.read_text(encoding="utf-8")


def paths_of(driven, **fields):
    return Paths(np.array(driven, dtype=float), np.empty((0, 2)), np.empty((0, 2)), **fields)
