"""A robot in a scene, and towards any of several goals."""

import json
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from navmetrics_ros import load_results
from navmetrics_ros.maps.scene_files import load_scene
from navmetrics_ros.messages.own import goal_from_json, goal_to_json
from navmetrics_ros.messages.wire import BadMessageError
from navmetrics_ros.results.floors import load_floors
from navmetrics_ros.results.reading import load_paths
from support import messages as m
from support.cli import navmetrics, refusal
from support.scenario import EXECUTING, SUCCEEDED, Scenario, room
from support.scenes import BUILDING, RUNS, SCENES

TERRAIN = SCENES / "terrain.navmesh"


def any_of(run, *goals):
    return run.say("/navmetrics/goal", m.string(json.dumps({"any_of": goals})))


def walk(points, *goals, bounce_m=0.0):
    """Through rows of x, y, z with y up, as a robot with z up reports it."""
    run = Scenario(grid=False, at=(points[0][0], -points[0][2]))
    run.odom_frame = run.correction = None
    heights_m = [points[0][1]]

    def report():
        z = heights_m[0] + bounce_m * np.sin(12 * run.t)
        pose = {"position": {"x": run.x, "y": run.y, "z": z}, "orientation": {"w": 1.0}}
        header = {"stamp": {"sec": int(run.t), "nanosec": int(run.t % 1 * 1e9)}, "frame_id": "map"}
        fields = {"header": header, "child_frame_id": "base_link", "pose": {"pose": pose}}
        run.say("/odom", m.build("nav_msgs/msg/Odometry", fields))

    run.each_tick.append(report)
    any_of(run.wait(1), *goals)
    for one, other in pairwise(points):
        for run.x, heights_m[0], z in np.linspace(one, other, 11)[1:].tolist():
            run.y = -z
            run.tick()
    return run.wait(4)


@pytest.mark.parametrize("bounce_m", [0, 0.03])
def test_a_legged_robot_with_no_map_gets_its_spl_upstairs(bounce_m):
    episode = walk(RUNS[1]["positions"], (8, -6, 3.2), bounce_m=bounce_m).only(scene=BUILDING)
    assert episode.spl == approx(RUNS[1]["optimum"]["spl"], abs=0.005)
    assert episode.path_length_m == approx(RUNS[1]["path_m"], rel=0.005)
    heights_m = episode.start_height_m, episode.final_height_m, episode.goal_height_m
    assert heights_m == approx((0.2, 3.2, 3.2), abs=0.031)


def test_a_goal_with_no_height_is_on_the_floor_where_the_robot_last_came_near():
    episode = walk(RUNS[0]["positions"], (8, -6)).only(scene=BUILDING, episodes_from="goals")
    assert episode.shortest_path_m == approx(RUNS[0]["optimum"]["shortest_m"], rel=0.02)


def test_a_planar_localiser_on_a_hill_gets_a_planar_l():
    pytest.importorskip("trimesh")
    run, hill = Scenario(grid=False, at=(3, -10)).navigate(1, 17, -10), SCENES / "terrain.obj"
    episode = run.only(scene=hill, up="y", robot_radius=0.1)
    assert (episode.shortest_path_m, episode.path_length_m) == approx((14, 14), abs=0.05)
    assert (episode.map_id, "no_map" in episode.flags) == (load_scene(hill, up="y").id, False)


def test_a_way_that_the_assumed_robot_cannot_take_leaves_l_unknown():
    run = walk([(8, 0.2, 9), (8, 0.2, 10.35)], (8, -10.35, 0.2))
    assumed, given = run.only(scene=BUILDING), run.only(scene=BUILDING, robot_radius=0.1)
    assert (assumed.spl, "radius_contradicted" in assumed.flags) == (None, True)
    assert "path_below_shortest" in given.flags


def test_a_start_outside_the_scene_costs_only_l(caplog):
    episode = Scenario(grid=False, at=(-9, 9)).navigate(1, -8, 9).only(scene=TERRAIN)
    assert (episode.success, episode.spl, "no_route" in episode.flags) == (True, None, True)
    assert "on no walkable surface" in caplog.text


def test_bags_in_a_scene_are_stored_alike_by_workers(tmp_path):
    for at in (0, 2):
        walk(RUNS[at]["positions"], (8, -6, 3.2)).write(tmp_path / "bags" / str(at))
    for jobs in "12":
        arguments = "eval", tmp_path / "bags", "--out", tmp_path / jobs, "--jobs", jobs, "--scene"
        assert "Cannot use the scene" in refusal(*arguments, tmp_path / "absent.obj")
        assert navmetrics(*arguments, BUILDING).exit_code == 0
    up, below = load_results(tmp_path / "1")
    assert [up, below] == load_results(tmp_path / "2")
    assert (up.spl, below.success, below.ne_m) == approx((1, False, 3), abs=0.02)
    assert np.ptp(load_paths(tmp_path / "2")[up.episode_id].heights_m) == approx(3, abs=0.01)
    assert len(load_floors(tmp_path / "2", up.map_id)) > 1


def test_any_goal_will_do_and_the_robots_own_goals_on_the_way_start_nothing():
    run = any_of(Scenario(grid=room((-3, 0.4, 3, 0.5))).wait(1), (0, 1), (4, 0.1), (-2, 0))
    run.drive(2, 0).goal(4, 0).drive(4, 0).wait(3)
    episode = any_of(run, (0, 1), (4, 0.1), (-2, 0)).wait(3).only()
    assert (episode.ne_m, episode.shortest_path_m, episode.spl) == approx((0.1, 2, 0.5), abs=0.01)
    assert (episode.goal, episode.end_reason) == ((4, 0.1, None), "stopped")
    assert (episode.closest_approach_m, episode.ne_geodesic_m) == approx((0.1, 0.1))


def test_the_goal_that_nav2_was_sent_is_no_conflict():
    run = any_of(Scenario().wait(1), (1, 2), (3, 0)).log_goal(3, 0).status({1: EXECUTING})
    episode = run.drive(3, 0).status({1: SUCCEEDED}).wait(1).only()
    assert (episode.spl, "goal_conflict" in episode.flags) == (approx(5**0.5 / 3, abs=0.01), False)


def test_any_of_as_json():
    goal = goal_from_json(0, '{"any_of": [[1, 2], [3, 4, 5]]}')
    assert goal.any_of == ((1, 2, 0), (3, 4, 5))
    assert goal_from_json(0, goal_to_json(goal)) == goal
    for text in '{"any_of": []}', '{"any_of": [[1]]}', '{"any_of": [[1, 2]], "poses": [[1, 2]]}':
        with pytest.raises(BadMessageError, match="any_of"):
            goal_from_json(0, text)
