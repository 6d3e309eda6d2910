"""`navmetrics_ros.score`."""

import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import NavmetricsError, Scorer, load_results, load_scene, score
from navmetrics_ros.results.floors import load_floors
from navmetrics_ros.results.reading import load_paths
from support.scenario import room
from support.scenes import BUILDING, RUNS, SCENES, goals_of

LINE = np.column_stack((np.linspace(0, 4, 17), np.zeros(17)))


def test_the_wanderland_preset_counts_points():
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(300):
        columns, limit = random.integers(2, 4), int(random.integers(20, 120))
        reference = random.normal(size=(random.integers(2, 80), columns)).cumsum(axis=0)
        positions = random.normal(size=(random.integers(2, 120), columns)).cumsum(axis=0)
        positions[-1] = reference[-1] + random.normal(scale=0.13, size=columns)
        episode = score(positions, reference=reference, max_steps=limit, preset="wanderland")
        ne_m = math.dist(positions[-1], reference[-1])
        success, timed_out = ne_m < 0.2, len(positions) >= limit
        spl = success * len(reference) / max(len(reference), len(positions))
        assert (episode.ne_m, episode.spl) == approx((ne_m, spl), abs=1e-12)
        assert (episode.success, episode.intervention) == (success, not success and not timed_out)
        outcomes.add((success, timed_out))
    assert len(outcomes) == 4


@pytest.mark.parametrize("file", ["building.navmesh", "building.obj"])
@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["task"] + run["episode_id"])
def test_habitats_scores_in_a_building(run, file):
    positions, goals = np.array(run["positions"]), np.array(goals_of(run))
    if file.endswith(".obj"):
        pytest.importorskip("trimesh")
    episode = score(
        positions,
        goals,
        scene=load_scene(SCENES / file, up="y"),
        stopped=run["stop"],
        preset="habitat",
        success_radius=run["success_distance"],
    )
    right = run["optimum"]
    assert episode.success == right["success"]
    assert (episode.spl, episode.soft_spl) == approx((right["spl"], right["soft_spl"]), abs=0.02)
    assert episode.path_length_m == approx(run["path_m"], abs=1e-3)
    assert (episode.start_height_m, episode.final_height_m) == tuple(positions[[0, -1], 1])


def test_every_step_is_travel_however_long_or_ragged():
    episode = score([(0, 0), (0.01, 0), (0, 0), (0, 30), (0, 30)], (0, 30), shortest_path_m=15.01)
    assert (episode.path_length_m, episode.spl, episode.jumps) == approx((30.02, 0.5, 0))


def test_l_is_from_the_map_else_given_else_from_the_reference():
    detour, wall = [(0, 0), (2, 1.5), (4, 0)], room((1.95, -1, 2.05, 1))
    sources = [{"map": wall, "robot_radius": 0}, {"shortest_path_m": 4.5}, {}]
    found = [
        score(LINE, reference=detour, **{k: v for each in sources[at:] for k, v in each.items()})
        for at in range(3)
    ]
    assert [each.shortest_path_source for each in found] == ["geodesic", "given", "reference"]
    assert [each.shortest_path_m for each in found] == approx([4.48, 4.5, 5], abs=0.05)
    assert len({each.ndtw for each in found}) == 1
    bare = score(LINE, (4, 0))
    assert (bare.success, bare.spl, "no_map" in bare.flags) == (True, None, True)


def test_height_counts_except_in_p_on_a_map():
    slope = np.column_stack((LINE, LINE[:, 0] * 0.75))
    episode = score(slope, (4, 0, 3.5))
    assert (episode.ne_m, episode.path_length_m) == approx((0.5, 5))
    on_map = score(slope, (4, 0), map=room())
    assert (on_map.ne_m, on_map.path_length_m, on_map.spl) == approx((0, 4, 1))
    turned = score(slope[:, [0, 2, 1]] + (0, 0, 1), (4, 1), up="y")
    assert (turned.final, turned.final_height_m, turned.ne_m) == ((4, -1, None), 3, 0)


def test_of_several_goals_ne_is_to_the_straight_nearest_and_l_to_the_nearest_on_foot():
    episode = score(LINE, [(0, 1), (4, 0.1), (-2, 0)], map=room((-3, 0.4, 3, 0.5)))
    assert (episode.ne_m, episode.shortest_path_m, episode.spl) == approx((0.1, 2, 0.5))
    assert (episode.goal, "several_goals" in episode.flags) == ((4, 0.1, None), True)


def test_ndtw_is_exact_and_ignores_turning_on_the_spot():
    random = np.random.default_rng(1)
    reference, positions = (random.normal(size=(n, 3)).cumsum(axis=0) for n in (12, 30))
    best = np.full((13, 31), np.inf)
    best[0, 0] = 0
    for i, j in np.ndindex(12, 30):
        best[i + 1, j + 1] = math.dist(reference[i], positions[j]) + min(
            best[i, j], best[i + 1, j], best[i, j + 1]
        )
    episode = score(positions.repeat(2, axis=0), reference=reference, preset="vlnce")
    assert episode.ndtw == approx(math.exp(-best[-1, -1] / (12 * 3.0)))


@pytest.mark.parametrize(
    ("options", "success", "timed_out"),
    [
        ({}, True, False),
        ({"stopped": False}, False, False),
        ({"max_steps": 18}, True, False),
        ({"max_steps": 17}, False, True),
        ({"max_steps": 16, "stopped": True}, True, True),
        ({"max_steps": 15, "stopped": True}, False, True),
    ],
)
def test_habitat_wants_a_stop_within_the_step_limit(options, success, timed_out):
    episode = score(LINE, (4, 0), map=room(), preset="habitat", **options)
    assert (episode.success, episode.timed_out) == (success, timed_out)


def test_a_geodesic_rule_with_no_map_decides_only_failures():
    near, far = (score(LINE, (x, 0), preset="vlnce", shortest_path_m=x) for x in (5, 8))
    assert (near.success, far.success, "no_geodesic" in near.flags) == (None, False, True)


def test_times_give_the_duration_and_the_timeout():
    episode = score(LINE, (4, 0), times=np.arange(17), shortest_path_m=4, max_speed=1)
    assert (episode.duration_s, episode.sct, episode.mean_speed_mps) == (16, 0.25, 0.25)
    late = score(LINE, (4, 0), times=np.arange(17), timeout=8)
    assert (late.ne_m, late.timed_out, late.intervention) == (2, True, False)


def test_with_no_heights_l_is_as_planar_as_p():
    pytest.importorskip("trimesh")
    scene = load_scene(SCENES / "terrain.obj", up="y")
    route = scene.route((3, 0.2, 10), (17, 0.2, 10))
    episode = score(route.points[:, [0, 2]], (17, 10), scene=scene)
    assert episode.shortest_path_m == approx(episode.path_length_m)
    assert episode.shortest_path_m < route.length_m - 0.1


@pytest.mark.parametrize(
    ("positions", "options", "cause"),
    [
        ([(0, 0), (math.nan, 0)], {}, "Row 1 of the positions.*NaN"),
        (LINE.T, {}, r"shape of the positions is \(2, 17\)"),
        ([], {}, "shape"),
        ([(0, 0), (1, 0, 0)], {}, "rows of one length"),
        (LINE, {"goal": None}, "no goal"),
        (LINE, {"times": [0, 1]}, "for 17 positions"),
        (LINE, {"times": -np.arange(17)}, "runs back"),
        (LINE, {"shortest_path_m": -1}, "Give metres"),
        (LINE, {"max_steps": 2.5}, "whole number"),
        (LINE, {"preset": "wanderland"}, "reference"),
        ([(8, 30, 6)], {"scene": BUILDING}, "no walkable surface.*--up"),
        ([(800, 20, 600)], {"scene": BUILDING}, "must be in metres"),
        ([(8, 6)], {"scene": BUILDING}, "Give three numbers"),
        ([(8, 0.2, 6)], {"scene": BUILDING, "goal": (8, 6)}, "Give three numbers"),
    ],
)
def test_bad_input_is_named(positions, options, cause):
    with pytest.raises(NavmetricsError, match=cause):
        score(positions, **{"goal": (4, 0), **options})


def test_episodes_are_stored_once_with_their_heights_and_floors(tmp_path):
    with Scorer(scene=BUILDING, out=tmp_path, labels={"agent": "a"}) as scorer:
        episodes = [scorer.score(run["positions"], goals_of(run)) for run in RUNS[:3]]
    again = {"scene": BUILDING, "out": tmp_path, "goal": goals_of(RUNS[0])}
    assert score(RUNS[0]["positions"], labels={"agent": "a"}, **again) == episodes[0]
    episodes.append(score(RUNS[0]["positions"], labels={"agent": "b"}, **again))
    assert load_results(tmp_path) == episodes
    assert load_paths(tmp_path)[episodes[0].episode_id].heights_m[[0, -1]] == approx([0.2, 3.2])
    stored, floors = load_floors(tmp_path, episodes[0].map_id), load_scene(BUILDING).floors
    assert [(each.grid.id, each.low_m) for each in stored] == [(f.grid.id, f.low_m) for f in floors]


def test_only_a_mesh_needs_the_extras():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["trimesh", "pxr", "rosbags", "rclpy"]))
from navmetrics_ros import score
run = [(8, 0.2, 6), (9, 0.2, 6)], (9, 0.2, 6)
print(round(score(*run, scene={str(BUILDING)!r}).spl, 3))
score(*run, scene={str(SCENES / "building.obj")!r})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.stdout == "1.0\n"
    assert "pip install" in done.stderr.splitlines()[-1]
