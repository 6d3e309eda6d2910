import math
import subprocess
import sys
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx
from scipy.special import stdtr

from navmetrics_ros.summary.student import student_quantile

TAILS = (0.05, 0.025, 1e-3, 1e-6, 1e-9)


@pytest.mark.parametrize("tail", TAILS)
def test_the_closed_forms(tail):
    assert student_quantile(1, tail) == approx(1 / math.tan(math.pi * tail), rel=1e-13)
    two = (1 - 2 * tail) / math.sqrt(2 * tail * (1 - tail))
    assert student_quantile(2, tail) == approx(two, rel=1e-13)
    assert student_quantile(1e16, tail) == approx(-NormalDist().inv_cdf(tail), rel=1e-13)


@pytest.mark.parametrize("tail", TAILS)
def test_scipy_finds_that_tail_beyond_it(tail):
    for freedom in (10 ** np.random.default_rng(0).uniform(0, 4, 200)).tolist():
        assert stdtr(freedom, -student_quantile(freedom, tail)) / tail == approx(1, rel=1e-10)


def test_a_summary_needs_no_scipy():
    program = (
        "import sys; from navmetrics_ros import Episode, summarise\n"
        "assert summarise([Episode('', ne_m=x) for x in (1.0, 2.0, 4.0)])['ne_m_ci95']\n"
        "assert 'scipy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
