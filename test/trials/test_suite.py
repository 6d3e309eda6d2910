import math
from itertools import pairwise

import numpy as np
import pytest

from navmetrics_ros import Geodesic, NavmetricsError, load_map
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.trials.routes import Rules, choose_routes
from navmetrics_ros.trials.suite import check_suite, load_suite
from support.cli import navmetrics, refusal
from support.data import OFFICE


def generated(path, *flags):
    assert navmetrics("suite", OFFICE, "--out", path, *flags).exit_code == 0
    return load_suite(path)


def typed(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return load_suite(tmp_path / "mine.yaml")


def test_routes_are_a_closed_chain_clear_of_walls_and_spread(tmp_path):
    suite = generated(tmp_path / "a.yaml", "--count", 30, "--seed", 3, "--start", 1, 4.45)
    grid = load_map(suite.map_path)
    check_suite(suite, grid, robot_radius=0.22)
    routes, geodesic = suite.routes, Geodesic(grid)
    assert (len({route.id for route in routes}), routes[0].start[:2]) == (30, (1, 4.45))
    assert all(one.goal == other.start for one, other in pairwise([*routes, routes[0]]))
    assert geodesic.clearance([route.goal[:2] for route in routes]).min() > 0.46
    lengths = np.array([geodesic.length(route.start, route.goal) for route in routes])
    detours = lengths / [math.dist(route.start[:2], route.goal[:2]) for route in routes]
    assert 1 <= lengths.min() < 3 < 9 < lengths.max()
    assert min((detours < 1.05).sum(), (detours > 1.3).sum()) >= 5
    assert (tmp_path / "a.preview.png").read_bytes().startswith(b"\x89PNG")


def test_the_same_seed_gives_the_same_file_and_another_overwrites_nothing(tmp_path):
    first, other = generated(tmp_path / "a.yaml"), generated(tmp_path / "c.yaml", "--seed", 1)
    generated(tmp_path / "b.yaml")
    assert (tmp_path / "a.yaml").read_bytes() == (tmp_path / "b.yaml").read_bytes()
    assert {route.id for route in first.routes}.isdisjoint(route.id for route in other.routes)
    assert "--force" in refusal("suite", OFFICE, "--out", tmp_path / "a.yaml", "--seed", 1)


def test_unchained_routes_within_lengths(tmp_path):
    suite = generated(tmp_path / "a.yaml", "--no-chain", "--min-length", 2, "--max-length", 3)
    geodesic = Geodesic(load_map(OFFICE))
    assert all(2 <= geodesic.length(route.start, route.goal) <= 3 for route in suite.routes)
    assert not any(one.goal == other.start for one, other in pairwise(suite.routes))


def test_routes_stay_inside_a_building_whose_outside_is_free():
    cells = np.zeros((200, 200), np.int8)
    cells[60:140, 60:140] = 100
    cells[62:138, 62:138] = 0
    choices = choose_routes(Grid(cells, 0.1, (0, 0, 0)), Rules(5, 0, 0.22, 0.2, 1, math.inf, True))
    assert all(6 < value < 14 for choice in choices for value in choice.route.goal[:2])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--margin", 9], "no place"),
        (["--min-length", 90], "no new one"),
        (["--start", 0, 0], "not free"),
    ],
)
def test_impossible_wishes(tmp_path, flags, cause):
    assert cause in refusal("suite", OFFICE, "--out", tmp_path / "a.yaml", *flags)


def test_a_file_written_by_hand(tmp_path):
    text = "routes:\n- {start: [1, 4.45], goal: [3, 4.45, 1.5]}\n- id: 07\n  goal: {x: 5, y: 4}"
    suite = typed(tmp_path, text)
    assert (suite.name, suite.trials, suite.frame, suite.map_path) == ("mine", 1, "map", None)
    assert [(r.start, r.goal) for r in suite.routes] == [
        ((1, 4.45, 0), (3, 4.45, 1.5)),
        ((3, 4.45, 1.5), (5, 4, 0)),
    ]
    assert suite.routes[1].id == "07"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("route: []", "Use routes"),
        ("routes: []", "must list"),
        ("routes: [{goal: [1, 1]}]", "needs a start"),
        ("routes: [{start: [0, 0], gaol: [1, 1]}]", "route 1, there is no key 'gaol'. Use goal"),
        ("routes: [{start: [0, 0], goal: [1, 1, 90]}]", "radians"),
        ("routes: [{start: [0, 0], goal: [1,5, 2,5]}]", r"Give \[x, y\]"),
        ("routes: [{id: a, start: [0, 0], goal: [1, 1]}, {id: a, goal: [2, 2]}]", "2 routes are a"),
        ("trials: 1.5\nroutes: [{start: [0, 0], goal: [1, 1]}]", "whole number"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    with pytest.raises(NavmetricsError, match=cause):
        typed(tmp_path, text)


def test_the_check_names_every_bad_route(tmp_path):
    cells = np.zeros((50, 100), np.int8)
    cells[:, 50] = 100
    goals = {"fine": [2, 2], "far": [20, 2], "wall": [4.9, 2], "cut": [8, 2]}
    text = "routes:\n" + "".join(
        f"- {{id: {k}, start: [1, 1], goal: {v}}}\n" for k, v in goals.items()
    )
    with pytest.raises(
        NavmetricsError, match=r"routes:\n  far: .*off the map\n  wall: .*\n  cut: no path"
    ):
        check_suite(typed(tmp_path, text), Grid(cells, 0.1, (0, 0, 0)), robot_radius=0.22)
