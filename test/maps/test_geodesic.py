import heapq
import json
import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy.ndimage import distance_transform_edt

from navmetrics_ros import Geodesic, load_map
from navmetrics_ros.maps import mesh, search
from navmetrics_ros.maps.geodesic import SearchLimitError
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.maps.raster import inflate
from support.data import SAMPLE, external


def drawn(*rows, radius=0.0, resolution=1.0):
    """The first row is the top; # is occupied and ? unknown."""
    cells = [[{"#": 100, "?": -1}.get(each, 0) for each in row] for row in rows[::-1]]
    return Geodesic(Grid(np.array(cells, np.int8), resolution, (0, 0, 0)), robot_radius=radius)


def test_the_published_any_angle_lengths():
    rows = external("anyangle/AcrosstheCape.map").read_text().splitlines()[4:]
    geodesic = drawn(*("".join("." if each in ".GS" else "#" for each in row) for row in rows))
    cases = external("anyangle/AcrosstheCape.map.scen").read_text().splitlines()[1:]
    assert len(cases) == 201
    for case in cases:
        x0, y0, x1, y1, length = map(float, case.split()[4:])
        assert geodesic.length((x0, 768 - y0), (x1, 768 - y1)) == approx(length, abs=1e-4), case


class BruteForce:
    """Dijkstra over every lattice point, with sight judged in exact fractions."""

    def __init__(self, free):
        self.free = free
        height, width = free.shape
        points = [(x, y) for x in range(width + 1) for y in range(height + 1)]
        self.corners = [point for point in points if sum(self.around(*point)) == 3]

    def is_free(self, x, y):
        return 0 <= x < self.free.shape[1] and 0 <= y < self.free.shape[0] and bool(self.free[y, x])

    def around(self, x, y):
        columns, rows = (math.ceil(x) - 1, math.floor(x)), (math.ceil(y) - 1, math.floor(y))
        return [self.is_free(column, row) for row in rows for column in columns]

    def is_pinch(self, x, y):
        return self.around(x, y) in ([True, False, False, True], [False, True, True, False])

    def sees(self, a, b):
        def at(share):
            return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])

        cuts = {Fraction(0), Fraction(1)}
        for u, v in zip(a, b, strict=True):
            lines = range(math.floor(min(u, v)) + 1, math.ceil(max(u, v)))
            cuts |= {Fraction(line - u) / (v - u) for line in lines}
        cuts = sorted(cuts)
        return all(any(self.around(*at((s + t) / 2))) for s, t in pairwise(cuts)) and not any(
            self.is_pinch(*at(share)) for share in cuts[1:-1]
        )

    def length(self, start, goal):
        queue, done = [(math.dist(start, goal), 0.0, start, start)], set()
        while queue:
            _, so_far, point, before = heapq.heappop(queue)
            if point in done or not self.sees(before, point):
                continue
            if point == goal:
                return so_far
            done.add(point)
            for other in {*self.corners, goal} - done:
                further = so_far + math.dist(point, other)
                heapq.heappush(queue, (further + math.dist(other, goal), further, other, point))
        return None


@pytest.mark.parametrize("seed", range(40))
def test_equals_brute_force_on_random_grids(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(mesh, "TILE_CELLS", (4, 512)[seed % 2])
    free = random.random((random.integers(2, 10), random.integers(2, 10))) > random.uniform(
        0.1, 0.4
    )
    geodesic = Geodesic(Grid(np.where(free, 0, 100).astype(np.int8), 1.0, (0, 0, 0)), 0)
    brute = BruteForce(free)
    # Quarters of a cell put many of the points on edges and vertices.
    points = [
        tuple(Fraction(int(random.integers(4 * n + 1)), 4) for n in free.shape[::-1])
        for _ in range(14)
    ]
    points = [point for point in points if any(brute.around(*point)) and not brute.is_pinch(*point)]
    for start, goal in pairwise(points):
        found = geodesic.length(tuple(map(float, start)), tuple(map(float, goal)))
        assert found == approx(brute.length(start, goal), abs=1e-9), (start, goal)


@pytest.mark.parametrize("radius", [0, 1, 2.2, 4.4, 5])
def test_inflation_is_by_the_distance_between_centres(radius):
    occupied = np.random.default_rng(0).random((40, 50)) < 0.01
    assert (inflate(occupied, radius) == (distance_transform_edt(~occupied) <= radius)).all()


def test_no_slipping_between_diagonal_neighbours():
    assert drawn("#.", ".#").length((0.5, 0.5), (1.5, 1.5)) is None


def test_unknown_cells_are_opened_only_if_there_is_no_other_way():
    round_it = drawn("...", ".?.").route((0.5, 0.5), (2.5, 0.5))
    assert (round_it.length_m, round_it.through_unknown) == (approx(1 + math.sqrt(2)), False)
    through = drawn(".#.", ".?.").route((0.5, 0.5), (2.5, 0.5))
    assert (through.length_m, through.through_unknown) == (approx(2), True)


def test_an_end_in_the_inflation_moves_but_never_through_a_wall():
    geodesic = drawn(*["#..#" + "." * 20] * 5, radius=0.22, resolution=0.1)
    moved = geodesic.route((0.45, 0.25), (2.0, 0.25))
    assert (moved.length_m, moved.endpoint_moved) == (approx(1.55), True)
    assert geodesic.route((0.25, 0.25), (2.0, 0.25)) is None


def test_ends_off_the_map_or_not_finite_have_no_route():
    for end in ((-0.1, 0.5), (0.5, 1e30), (math.nan, 0.5)):
        assert drawn("..").length((0.5, 0.5), end) is None


def test_clearance():
    assert drawn("#...").clearance([(3.5, 4.5), (0.5, 0.75)]).tolist() == approx([5, 0.25])
    assert drawn("..").clearance([(1, 1)]).tolist() == [math.inf]


def test_a_search_past_its_limit_says_so(monkeypatch):
    monkeypatch.setattr(search, "MAX_SEARCH_STEPS", 1)
    with pytest.raises(SearchLimitError, match="Remove the speckle"):
        drawn(".....", ".#.#.", ".#.#.").length((0.5, 0.5), (4.5, 0.5))


def assert_matches_truth(map_file, run):
    geodesic = Geodesic(load_map(map_file))
    goals = json.loads((run / "truth.json").read_text())["goals"]
    goals = [goal for goal in goals if goal["geodesic_length"] is not None]
    assert goals
    for goal in goals:
        found = geodesic.length(goal["true_start_pose"], goal["goal_pose"])
        assert found == approx(goal["geodesic_length"], abs=1e-3)


@pytest.mark.parametrize("run", ["office_clean", "office_rough"])
def test_the_lengths_of_the_sample_runs(run):
    assert_matches_truth(SAMPLE / "office.yaml", SAMPLE / run)


@pytest.mark.parametrize(
    ("map_file", "run"),
    [("nav2_tb3_sandbox/tb3_sandbox.yaml", "sandbox"), ("nav2_depot/depot.yaml", "depot")],
)
def test_the_lengths_on_nav2s_maps(map_file, run):
    assert_matches_truth(external(f"maps/{map_file}"), external(f"nav2_jazzy/{run}"))


@pytest.mark.parametrize(("resolution", "radius"), [(0.05, 0.25), (0.03, 0.3), (0.1, 0.2)])
def test_a_float32_resolution_blocks_the_same_cells(resolution, radius):
    rows = ["." * 25] * 12 + ["." * 12 + "#" + "." * 12] + ["." * 25] * 12
    decimal, single = (
        drawn(*rows, radius=radius, resolution=each).space().free
        for each in (resolution, float(np.float32(resolution)))
    )
    assert (decimal == single).all()
    assert np.count_nonzero(~single[12]) == 2 * round(radius / resolution) + 1


@pytest.mark.parametrize("seed", range(20))
def test_equals_brute_force_between_vertices_among_unknown_cells(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(mesh, "TILE_CELLS", (5, 512)[seed % 2])
    cells = random.choice(np.int8([0, 100, -1]), size=(12, 12), p=(0.68, 0.16, 0.16))
    geodesic = Geodesic(Grid(cells, 1.0, (0, 0, 0)), 0)
    known, opened = BruteForce(cells == 0), BruteForce(cells != 100)
    points = [tuple(point) for point in random.integers(13, size=(8, 2)).tolist()]
    for start, goal in pairwise(point for point in points if any(known.around(*point))):
        over_known = known.length(start, goal)
        expected = opened.length(start, goal) if over_known is None else over_known
        route = geodesic.route(start, goal)
        assert (route and route.length_m) == approx(expected, abs=1e-9), (start, goal)
        assert not route or route.through_unknown == (over_known is None)


@pytest.mark.parametrize("seed", range(12))
def test_several_goals_give_the_least_of_their_lengths(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(mesh, "TILE_CELLS", (8, 512)[seed % 2])
    cells = np.where(random.random((30, 30)) < (0.3, 0.04)[seed % 3 > 0], 100, 0).astype(np.int8)
    cells[12, 3:] = 100
    geodesic = Geodesic(Grid(cells, 0.1, (0, 0, 0)), (0, 0.1)[seed % 3 > 0])
    goals = random.uniform((-0.2, 1.3), 3.2, size=(40, 2))
    goals[::3] = goals[::3].round(1)
    for start in random.uniform(0, (3, 1.2), size=(4, 2)):
        lengths = [geodesic.length(start, goal) for goal in goals]
        least = min((each for each in lengths if each is not None), default=None)
        route = geodesic.route(start, goals)
        assert (route and route.length_m) == approx(least, abs=1e-9)
        if route:
            assert lengths[route.goal_index] == approx(least, abs=1e-9)
            assert route.points[-1] == approx(goals[route.goal_index])


def test_goals_that_cannot_be_reached_are_passed_over():
    geodesic = drawn("....#.")
    route = geodesic.route((3.5, 0.5), [(5.5, 0.5), (math.nan, 0), (4.5, 0.5), (9, 9), (0.5, 0.5)])
    assert (route.length_m, route.goal_index) == (approx(3), 4)
    assert geodesic.route((3.5, 0.5), []) is None
