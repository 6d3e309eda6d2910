"""Scoring a recording with the live node."""

from navmetrics_ros import load_results
from navmetrics_ros.ros.replay import replay


def score_live(ros, spawn, bag, out, *, rate=15.0, skip=(), env=None, **parameters):
    """Start eval_node, replay the bag into it, press Ctrl-C, and return the stored episodes."""
    child = spawn.eval_node(out=out, env=env, **parameters)
    replay(ros.node, bag, rate=rate, skip=skip, namespace=parameters.get("namespace", ""))
    assert child.interrupt() == 0, child.log
    return load_results(out)
