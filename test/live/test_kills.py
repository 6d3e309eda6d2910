"""A published episode survives SIGKILL. NAVMETRICS_KILLS sets how often the node is killed."""

import json
import os
import random
import threading
import time

from navmetrics_ros import load_results
from support.robot import LiveRobot, Published
from support.scenario import EXECUTING, SUCCEEDED


def test_no_published_episode_is_lost(ros, spawn, tmp_path):
    out, chance, done = tmp_path / "out", random.Random(0), threading.Event()
    node, published = spawn.eval_node(out=out), Published(ros)
    robot = LiveRobot(ros).status({}).tick().goal(0, 0)

    def drive():
        name = 0
        while not done.is_set():
            name += 1
            x = name % 2 / 10
            robot.goal(x, 0).status({name: EXECUTING}).drive(x, 0).status({name: SUCCEEDED})

    driver = threading.Thread(target=drive)
    driver.start()
    try:
        for _ in range(int(os.environ.get("NAVMETRICS_KILLS", "5"))):
            heard = len(published.raw)
            node.wait_until(lambda heard=heard: len(published.raw) > heard + 3, what="episodes")
            time.sleep(chance.uniform(0, 0.2))
            node.kill()
            node = spawn.eval_node(out=out)
            node.wait_for_log("Results go to")
    finally:
        done.set()
        driver.join()
    node.kill()
    stored = {episode.episode_id for episode in load_results(out)}
    assert {json.loads(each.data)["episode_id"] for each in published.raw} <= stored
