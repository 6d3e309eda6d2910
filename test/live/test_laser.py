"""The laser's check in the real node."""

from navmetrics_ros import evaluate, load_results
from support.data import external
from support.replay import replay
from support.robot import Published
from support.truth import assert_agree


def test_live_and_offline_agree_on_where_the_laser_puts_the_robot(ros, spawn, tmp_path):
    bag, out = external("nav2_jazzy/teleport"), tmp_path / "results"
    offline = evaluate(bag)
    node = spawn.eval_node(out=out)
    node.wait_for_log("Results go to")
    published = Published(ros)
    replay(ros.node, bag, rate=5)
    published.wait(len(offline))
    assert node.interrupt() == 0
    live = load_results(out)
    assert {each.pose_source for each in (*live, *offline)} == {"scan"}
    assert max(each.localisation_error_m for each in live) > 1
    assert_agree(live, offline)
