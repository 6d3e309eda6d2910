"""A run that the node scored is not counted again from its recording."""

from navmetrics_ros import load_results
from support.bag_writer import write_bag
from support.cli import navmetrics
from support.data import SAMPLE
from support.recordings import read
from support.replay import replay
from support.robot import Published


def test_with_and_without_hidden_topics(ros, spawn, tmp_path):
    bag, out = SAMPLE / "office_rough", tmp_path / "out"
    node, published = spawn.eval_node(out=out, labels="planner=navfn"), Published(ros)
    node.wait_for_log("Results go to")
    replay(ros.node, bag, rate=15)
    published.wait(8)
    assert node.interrupt() == 0
    live = load_results(out)
    shown = [message for message in read(bag) if "/_action/" not in message[1]]
    for recording in (bag, write_bag(tmp_path / "plain", shown, definitions=False)):
        assert "8 duplicates skipped" in navmetrics("eval", recording, "--out", out).output
    assert load_results(out) == live
