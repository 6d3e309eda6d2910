"""The raw decoder gives what rosbags gives, on generated messages and on the sample."""

from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader

from navmetrics_ros.scoring.observations import Feedback, Goal, GoalState
from support import messages as m
from support.data import SAMPLE

generated = settings(max_examples=50)

names = st.sampled_from(["map", "odo", "/odom", "base_link", ""]) | st.text(max_size=12)
numbers = st.floats(-1e7, 1e7)
stamps = st.floats(0, 2e9)
poses = st.tuples(numbers, numbers, st.floats(-3, 3))
orders = st.sampled_from(["cdr", "cdr_be"])
cuts = st.sets(st.integers(0, 12))


def parse(message, encoding="cdr", distribution="jazzy"):
    if encoding == "ros1":
        return m.typestore("ros1").deserialize_ros1(message[1], message[0])
    return m.typestore(distribution).deserialize_cdr(message[1], message[0])


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def expected_poses(stream, objects):
    streams = defaultdict(list)
    for arrival, message in enumerate(objects):
        for each in getattr(message, "transforms", [message]):
            edge = each.header.frame_id.lstrip("/"), getattr(each, "child_frame_id", "").lstrip("/")
            if hasattr(each, "transform"):
                if "" in edge or edge[0] == edge[1]:
                    continue
                at, turn = each.transform.translation, each.transform.rotation
            else:
                pose = getattr(each.pose, "pose", each.pose)
                at, turn = pose.position, pose.orientation
            values = [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
            streams[(stream, *edge)].append([arrival, seconds(each.header.stamp), *values])
    return streams


@st.composite
def batches(draw, make):
    """An encoding and messages in it; in CDR, of mixed byte order and with untidy padding."""
    ros1 = draw(st.sampled_from([False, False, True]))
    messages = []
    for _ in range(draw(st.integers(1, 10))):
        type_name, data = make(draw, "ros1" if ros1 else draw(orders))
        messages.append((type_name, data if ros1 else data + draw(st.binary(max_size=3))))
    return "ros1" if ros1 else "cdr", messages


def odometry(draw, encoding):
    frames = {"frame": draw(names), "child": draw(names)}
    return m.odometry(draw(stamps), *draw(poses), **frames, encoding=encoding)


def pose_stamped(draw, encoding):
    return m.pose_stamped(draw(stamps), *draw(poses), frame=draw(names), encoding=encoding)


def with_covariance(draw, encoding):
    return m.pose_with_covariance(draw(stamps), *draw(poses), frame=draw(names), encoding=encoding)


def transforms(draw, encoding):
    rows = draw(st.lists(st.tuples(stamps, names, names, poses), max_size=5))
    return m.tf([(*row[:3], *row[3]) for row in rows], encoding=encoding)


def path(draw, encoding):
    points = draw(st.lists(poses, min_size=1, max_size=6))
    frames = [draw(names) for _ in points] if draw(st.booleans()) else [draw(names)] * len(points)
    return m.path(1, points, frame=draw(names), pose_frames=frames, encoding=encoding)


@pytest.mark.parametrize(
    ("role", "make"),
    [
        ("odom", odometry),
        ("odom", pose_stamped),
        ("amcl_pose", with_covariance),
        ("tf", transforms),
    ],
)
@generated
@given(data=st.data(), cuts=cuts)
def test_poses(role, make, data, cuts):
    encoding, messages = data.draw(batches(make))
    expected = expected_poses(role, [parse(each, encoding) for each in messages])
    whole, dropped = m.decode(role, messages, encoding=encoding)
    assert (m.flatten(whole), dropped) == (expected, 0)
    assert len(whole) == len(expected)
    assert m.flatten(m.decode(role, messages, encoding=encoding, cuts=cuts)[0]) == expected


def check_plans(messages, encoding="cdr"):
    plans, dropped = m.decode("plan", messages, encoding=encoding)
    objects = [parse(each, encoding) for each in messages]
    assert dropped == 0
    for plan, each in zip(plans, [each for each in objects if each.poses], strict=True):
        assert plan.points.tolist() == [[p.pose.position.x, p.pose.position.y] for p in each.poses]
        frames = each.header.frame_id, each.poses[0].header.frame_id
        assert plan.frame == (frames[0].lstrip("/") or frames[1].lstrip("/"))


@generated
@given(batches(path))
def test_plans(batch):
    check_plans(batch[1], batch[0])


def check_feedback(messages, distribution="jazzy", cuts=()):
    expected = defaultdict(list)
    for arrival, message in enumerate(messages):
        each = parse(message, distribution=distribution)
        expected[bytes(each.goal_id.uuid).hex()].append(
            [arrival, each.feedback.number_of_recoveries]
        )
    found, dropped = m.decode("feedback", messages, cuts=cuts)
    assert (m.flatten(each for each in found if isinstance(each, Feedback)), dropped) == (
        expected,
        0,
    )
    return [each for each in found if isinstance(each, Goal)]


@pytest.mark.parametrize("distribution", ["humble", "kilted", "lyrical"])
@generated
@given(
    rows=st.lists(st.tuples(st.integers(0, 999), stamps, orders), min_size=1, max_size=10),
    frame=names,
    through=st.none() | st.lists(poses, max_size=3),
    cuts=cuts,
)
def test_feedback(distribution, rows, frame, through, cuts):
    options = {"frame": frame, "through": through, "distribution": distribution}
    messages = [
        m.feedback(index // 4, recoveries, t=t, remaining=t, encoding=order, **options)
        for index, (recoveries, t, order) in enumerate(rows)
    ]
    goals = check_feedback(messages, distribution, cuts)
    told = range(0, len(rows), 4) if through and distribution != "humble" else []
    assert [(goal.arrival, goal.goal_id) for goal in goals] == [
        (index * 10**9, m.goal_hex(index // 4)) for index in told
    ]
    for goal in goals:
        assert (goal.source, goal.frame) == ("action", frame.lstrip("/"))
        assert list(goal.poses) == [pytest.approx(pose) for pose in through]


def check_status(messages):
    found, _ = m.decode("status", messages)
    assert [each.goals for each in found] == [
        tuple(
            GoalState(bytes(g.goal_info.goal_id.uuid).hex(), seconds(g.goal_info.stamp), g.status)
            for g in parse(message).status_list
        )
        for message in messages
    ]


@generated
@given(st.lists(st.tuples(st.integers(0, 2**128 - 1), st.integers(0, 6), stamps)), orders)
def test_status(goals, order):
    check_status([m.status(goals, encoding=order)])


def test_the_sample_recording():
    topics = defaultdict(list)
    with (SAMPLE / "office_rough" / "office_rough_0.mcap").open("rb") as file:
        for schema, channel, message in make_reader(file).iter_messages():
            topics[channel.topic].append((schema.name, message.data))
    for role in ("odom", "tf", "tf_static", "amcl_pose"):
        messages = topics[f"/{role}"]
        expected = expected_poses(role, map(parse, messages))
        assert m.flatten(m.decode(role, messages, cuts=range(0, 5000, 97))[0]) == expected
    check_plans(topics["/plan"])
    check_status(topics["/navigate_to_pose/_action/status"])
    assert check_feedback(topics["/navigate_to_pose/_action/feedback"]) == []
    (update,), _ = m.decode("map", topics["/map"])
    assert update.grid.cells.ravel().tolist() == parse(topics["/map"][0]).data.tolist()
    goals = [each for each in m.decode("rosout", topics["/rosout"])[0] if hasattr(each, "poses")]
    assert (len(goals), goals[0].poses) == (8, ((2.8, 1.6, None),))
