import math

import numpy as np
from pytest import approx

from navmetrics_ros.maps.files import load_map
from navmetrics_ros.scoring.measuring.laser import beam_ends, match_newest
from navmetrics_ros.scoring.observations import Scans
from navmetrics_ros.scoring.tracking import rigid
from support import lasers
from support.data import OFFICE

UPSIDE_DOWN = np.array([[0.0, 0, 0, 1, 0, 0, 0]])


def scans(ranges_m, first_rad=0.0, step_rad=math.pi / 2):
    rows = np.array([ranges_m], np.float32)
    return Scans("laser", first_rad, step_rad, 0.1, 12.0, np.zeros(1, int), np.zeros(1), rows)


def test_only_returns_become_points():
    ranges_m = [1, 2, math.nan, math.inf, -math.inf, 0, 0.05, 12, 13]
    ends = beam_ends(scans(ranges_m), 0, rigid.from_planar(0.5, 0, 0))
    assert ends == approx(np.array([[1.5, 0], [0.5, 2]]))
    assert beam_ends(scans([math.nan]), 0, rigid.IDENTITY).shape == (0, 2)


def test_beams_that_point_at_the_floor_are_dropped():
    pitched = np.array([[0, 0, 1, 0, math.sin(0.3), 0, math.cos(0.3)]])
    assert beam_ends(scans([1, 2]), 0, pitched) == approx(np.array([[0, 2]]))


def test_the_newest_scan_of_a_laser_that_is_upside_down_pins_it():
    grid, pose, angles = load_map(OFFICE), (2.5, 6.2, 0.4), np.radians(np.arange(-135, 135))
    seen = scans(lasers.cast(grid, pose, -angles), angles[0], math.radians(1))
    laser = rigid.compose(rigid.from_planar(2.8, 6.0, 0.5), UPSIDE_DOWN)
    assert match_newest(grid, seen, laser).pose == approx(pose, abs=0.015)
