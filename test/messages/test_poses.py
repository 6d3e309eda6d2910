from math import inf, nan

import pytest

from support import messages as m


def test_odometry_is_mended_where_its_meaning_is_plain():
    found, dropped = m.decode(
        "odom",
        [
            m.odometry(0, 1, 2, None),
            m.odometry(1, nan, 2),
            m.odometry(2, 1, 2, quaternion=(0, 0, 3, 4)),
            m.odometry(3, 1, inf),
            m.odometry(4, 1, 2, quaternion=(0, 0, nan, 1)),
            m.odometry(5, 1e300, 2),
        ],
    )
    assert found[0].stamps_s.tolist() == [0, 2]
    assert found[0].values.tolist() == [[1, 2, 0, 0, 0, 0, 1], [1, 2, 0, 0, 0, 0.6, 0.8]]
    assert dropped == 4


@pytest.mark.parametrize("bad", [(nan, 0, 0), (0, 0, None), (0, 0, 0, (0, 0, 0, 1.01))])
def test_tf_drops_what_tf2_drops_and_keeps_the_rest_of_the_message(bad):
    message = m.tf([(1, "map", "odom", *bad), (1, "/odom", "base", 0, 0, 0, (0, 0, 0, 1.004))])
    found, dropped = m.decode("tf", [message])
    assert ([(each.frame, each.child) for each in found], dropped) == ([("odom", "base")], 1)


def test_hundreds_of_interleaved_edges_keep_their_order():
    messages = [m.tf([(t, "map", f"tag{t % 200:03}", t, 0, 0)]) for t in range(600)]
    found, _ = m.decode("tf", messages)
    assert {each.child: each.values[:, 0].tolist() for each in found} == {
        f"tag{tag:03}": [tag, tag + 200, tag + 400] for tag in range(200)
    }
