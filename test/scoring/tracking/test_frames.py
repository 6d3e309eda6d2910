import json

import numpy as np

from navmetrics_ros.scoring.tracking.frames import Edge, Tree
from navmetrics_ros.scoring.tracking.track import Track
from support.data import external


def test_lookups_equal_tf2s():
    vectors = json.loads(external("vectors/tf2_lookups.json").read_text())

    def edge_above(child):
        rows = [each for each in vectors["transforms"] if each["child"] == child]
        stamps_s = np.array([each["stamp_ns"] / 1e9 for each in rows])
        poses = np.array([each["translation"] + each["rotation_xyzw"] for each in rows])
        return Edge(rows[0]["parent"], Track(stamps_s, stamps_s, stamps_s, poses)) if rows else None

    tree = Tree(edge_above)
    assert len(vectors["lookups"]) == 80
    for each in vectors["lookups"]:
        (pose,) = tree.lookup(each["target"], each["source"], np.array([each["stamp_ns"] / 1e9]))
        np.testing.assert_allclose(pose[:3], each["translation"], rtol=0, atol=1e-6)
        same_sign = pose[3:] * np.sign(pose[3:] @ each["rotation_xyzw"])
        np.testing.assert_allclose(same_sign, each["rotation_xyzw"], rtol=0, atol=1e-6)


def test_unlinked_frames_and_loops_have_no_answer():
    still = Track(*np.zeros((3, 1)), np.array([[0, 0, 0, 0, 0, 0, 1.0]]))
    tree = Tree({"a": Edge("b", still), "b": Edge("a", still)}.get)
    assert tree.lookup("map", "a", np.zeros(1)) is None
