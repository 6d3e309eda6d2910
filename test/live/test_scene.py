"""The real node in a scene, with no map."""

from pytest import approx

from support import messages as m
from support.robot import LiveRobot, Published
from support.scenes import SCENES


def test_any_of_several_goals_in_a_scene(ros, spawn, tmp_path):
    node = spawn.eval_node(out=tmp_path / "results", scene=SCENES / "building.navmesh")
    node.wait_for_log("Results go to")
    robot = LiveRobot(ros, grid=False, at=(26.0, -10.0))
    robot.wait(1).say("/navmetrics/goal", m.string('{"any_of": [[26, -12], [26, -7.5]]}'))
    robot.wait(0.5).drive(26, -7.5).wait(3)
    (episode,) = Published(ros).wait(1)
    assert (episode["shortest_path_m"], episode["spl"]) == approx((2, 0.8), abs=0.01)
    assert (episode["goal"], episode["final_height_m"]) == ([26, -7.5, None], 0)
