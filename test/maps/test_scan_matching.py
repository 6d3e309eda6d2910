import math

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros.maps.files import load_map
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.scan_matching import match_scan
from support import lasers
from support.data import OFFICE

AROUND = np.radians(np.arange(-180, 180))
OFFICE_MAP = load_map(OFFICE)


def seen(grid, pose, *, angles=AROUND, clutter=0.0, seed=0, **options):
    rng = np.random.default_rng(seed)
    ranges_m = lasers.with_clutter(lasers.cast(grid, pose, angles, **options), angles, clutter, rng)
    return lasers.ends_of(ranges_m + rng.normal(0, 0.02, len(angles)), angles)


def corridor(slant_rad=0.0, rough=False):
    def is_wall(x, y):
        aside = np.abs((y - 20) * math.cos(slant_rad) - (x - 20) * math.sin(slant_rad))
        return aside > 1 + rough * np.random.default_rng(0).uniform(-0.04, 0.04, x.shape)

    return lasers.drawn(40, 40, is_wall)


def test_a_scan_among_clutter_pins_the_pose_or_gives_none():
    rng, places, errors_m = np.random.default_rng(7), lasers.places(OFFICE_MAP), []
    for seed in range(25):
        pose = (*places[rng.integers(len(places))], rng.uniform(-3, 3))
        ends = seen(OFFICE_MAP, pose, clutter=rng.uniform(0, 0.3), seed=seed)
        match = match_scan(OFFICE_MAP, lasers.displaced(pose, 0, 1, 0.3, rng), ends)
        if match.pose:
            errors_m.append(math.dist(match.pose[:2], pose[:2]))
            assert math.remainder(match.pose[2] - pose[2], math.tau) == approx(0, abs=0.01)
    assert len(errors_m) >= 22
    assert max(errors_m) < 0.02


def test_a_robot_far_from_its_belief_is_found():
    pose = (2.5, 6.2, 0.4)
    match = match_scan(OFFICE_MAP, (6.5, 4.5, 3.0), seen(OFFICE_MAP, pose))
    assert match.pose == approx(pose, abs=0.02)


@pytest.mark.parametrize("depth_m", [0.0, 0.05])
def test_the_answer_does_not_depend_on_where_in_its_cell_a_wall_is(depth_m):
    room = lasers.drawn(9, 6, lambda x, y: (abs(x - 4.5) > 4) | (abs(y - 3) > 2.5), cell_m=0.1)
    pose = (1.5, 1.4, 0.3)
    grown = lasers.drawn(
        9, 6, lambda x, y: (abs(x - 4.5) > 4 + depth_m) | (abs(y - 3) > 2.5 + depth_m), cell_m=0.025
    )
    assert match_scan(room, (1.8, 1.2, 0.2), seen(grown, pose)).pose == approx(pose, abs=0.01)


def test_the_two_sides_of_a_thin_wall_are_not_confused():
    room = lasers.drawn(
        9, 7, lambda x, y: abs(np.maximum(abs(x - 4.5) - 1, abs(y - 3.5)) - 2.975) < 0.02
    )
    pose = (1.5, 1.4, 0.0)
    assert match_scan(room, (1.4, 1.3, 0.0), seen(room, pose)).pose == approx(pose, abs=0.01)


@pytest.mark.parametrize("slant_rad", [0.0, 0.1, 0.6])
@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("clutter", [0.0, 0.3])
def test_a_bare_corridor_decides_nothing(slant_rad, rough, clutter):
    grid = corridor(slant_rad, rough)
    belief = (20 + 0.6 * math.cos(slant_rad), 20 + 0.6 * math.sin(slant_rad), 0.2)
    assert (
        match_scan(grid, belief, seen(grid, (20, 20, 0.2), clutter=clutter)).verdict == "undecided"
    )


def test_a_corridor_still_contradicts_a_belief_on_its_other_side():
    grid = corridor()
    assert match_scan(grid, (20, 20.4, 0), seen(grid, (20, 19.7, 0))).verdict == "contradicted"


def test_one_box_in_a_corridor_is_not_trusted_to_have_stayed():
    def with_box(at):
        return lasers.drawn(
            40, 4, lambda x, y: (abs(y - 2) > 1) | ((abs(x - at) < 0.25) & (y > 2.5))
        )

    match = match_scan(with_box(22.0), (20, 2, 0), seen(with_box(22.4), (20, 2, 0)))
    assert match.verdict == "undecided"


def test_walls_outvote_furniture_that_has_moved():
    def with_sofa(at):
        return lasers.drawn(
            8,
            6,
            lambda x, y: (
                (abs(x - 4) > 3.8) | (abs(y - 3) > 2.8) | ((abs(x - at) < 0.4) & (abs(y - 3) < 0.7))
            ),
        )

    match = match_scan(with_sofa(4.0), (2.2, 3, 0), seen(with_sofa(3.7), (2, 3, 0)))
    assert match.pose == approx((2, 3, 0), abs=0.02)


@pytest.mark.parametrize("bays_off", [0, 1])
def test_repeated_bays_decide_nothing(bays_off):
    bays = lasers.drawn(60, 7, lambda x, y: (abs(y - 3.5) > 3) | ((x % 2.5 < 0.2) & (y > 3)))
    match = match_scan(bays, (31.3 + 2.5 * bays_off, 2, 0), seen(bays, (31.3, 2, 0)))
    assert match.verdict == "undecided"


def test_a_room_is_told_from_its_mirror_image_only_by_a_belief_that_fits():
    room = lasers.drawn(7, 5, lambda x, y: (abs(x - 3.5) > 3) | (abs(y - 2.5) > 2))
    pose = (2.0, 1.5, 0.0)
    assert match_scan(room, (2.2, 1.6, 0.1), seen(room, pose)).pose == approx(pose, abs=0.01)
    assert match_scan(room, (4.0, 3.0, 3.0), seen(room, pose)).verdict == "contradicted"


def test_open_space_and_a_crowd_decide_nothing():
    hall = lasers.drawn(60, 60, lambda x, y: (abs(x - 30) > 29) | (abs(y - 30) > 29), cell_m=0.1)
    for pose in (30, 30, 0), (30, 4, 0):
        assert match_scan(hall, pose, seen(hall, pose, clutter=0.5)).verdict == "undecided"
    ring = lasers.ends_of(np.full(360, 0.6), AROUND)
    assert match_scan(OFFICE_MAP, (6, 4.5, 0), ring).verdict == "undecided"


def test_a_scan_from_another_building_contradicts_the_belief():
    hall = lasers.drawn(20, 20, lambda x, y: np.hypot(x - 10, 1.3 * (y - 10)) > 8)
    assert match_scan(OFFICE_MAP, (6, 4.5, 0), seen(hall, (9, 9, 0))).verdict == "contradicted"


def test_nothing_to_match_decides_nothing():
    ends = seen(OFFICE_MAP, (6, 4.5, 0))
    empty = Grid(np.zeros((40, 40), np.int8), 0.05, (0.0, 0.0, 0.0))
    assert match_scan(empty, (1, 1, 0), ends).verdict == "undecided"
    assert match_scan(OFFICE_MAP, (1e4, -1e4, 0), ends).verdict == "undecided"
    for few in ends[:0], ends[:5], ends * np.nan, ends + np.inf, ends * 0:
        assert match_scan(OFFICE_MAP, (6, 4.5, 0), few).verdict == "undecided"
