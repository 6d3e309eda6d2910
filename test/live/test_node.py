"""The real node, over real DDS."""

import json
import signal
import sys

import pytest
from pytest import approx

from navmetrics_ros import evaluate, load_results
from navmetrics_ros.core.settings import SPECS
from support import messages as m
from support.children import env_without_interfaces, node_command
from support.data import SAMPLE, external
from support.live import wait_until
from support.replay import replay
from support.robot import LiveRobot, Published
from support.scenario import EXECUTING, STATUS, SUCCEEDED
from support.truth import assert_agree, assert_matches_truth

RECORDINGS = [
    "sandbox",
    "depot",
    "goal_pose",
    "preempt_cancel_abort",
    "obstacles_contact",
    "sqlite3",
]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


def started(spawn, *arguments, **parameters):
    node = spawn.eval_node(*arguments, **parameters)
    node.wait_for_log("Results go to")
    return node


def figures(metrics, name):
    statuses = (each for message in metrics for each in message.status)
    return [
        {pair.key: float(pair.value) for pair in each.values}
        for each in statuses
        if each.name == f"navmetrics/{name}"
    ]


@pytest.mark.parametrize("name", ["office_clean", "office_rough", *RECORDINGS])
def test_live_and_offline_scores_agree(ros, spawn, out, name):
    bag = SAMPLE / name if name.startswith("office") else external(f"nav2_jazzy/{name}")
    offline = evaluate(bag, ground_truth_topic="/ground_truth")
    node = started(spawn, out=out, ground_truth_topic="/ground_truth")
    published = Published(ros)
    replay(ros.node, bag, rate=15)
    published.wait(len(offline))
    assert node.interrupt() == 0
    live = load_results(out)
    assert_agree(live, offline)
    assert_matches_truth(live, bag, ground_truth=True)
    assert [e.ne_estimated_m for e in live] == approx([e.ne_estimated_m for e in offline], abs=0.01)
    assert [each.data for each in published.raw] == (
        out / "episodes.jsonl"
    ).read_text().splitlines()
    assert node.log.count("]: Episode ") == len(offline)


def test_odometry_a_goal_and_a_map_are_enough(ros, spawn, out):
    node = started(spawn, out=out, env=env_without_interfaces())
    robot = LiveRobot(ros, best_effort=["/odom"])
    robot.correction, robot.odom_frame = None, "map"
    robot.wait(1).goal(2, 0).drive(1, 0.75).drive(2, 0).wait(3)
    (episode,) = Published(ros).wait(1)
    assert (episode["path_length_m"], episode["spl"]) == approx((2.5, 0.8))
    assert (episode["ne_m"], episode["end_reason"]) == (approx(0), "stopped")
    assert "nav2_msgs is not installed" in node.log


def test_unusual_qos_is_followed(ros, spawn, out):
    started(spawn, out=out)
    robot = LiveRobot(ros, best_effort=["/odom", "/tf", "/goal_pose"], volatile=["/map", STATUS])
    robot.status({}).navigate(1, 2, 0)
    (episode,) = Published(ros).wait(1)
    assert (episode["path_length_m"], episode["spl"]) == approx((2, 1))


def test_it_says_what_it_waits_for_and_keeps_to_its_own_topics(ros, spawn, out):
    node = started(spawn, out=out, use_sim_time="true")
    node.wait_for_log("Waiting for odometry on /odom")
    node.wait_for_log("Waiting for a map on /map")
    published = dict(ros.node.get_publisher_names_and_types_by_node("navmetrics", "/"))
    assert {name for name in published if not name.startswith("/navmetrics/")} == {
        "/rosout",
        "/parameter_events",
    }
    assert "/clock" not in dict(ros.node.get_subscriber_names_and_types_by_node("navmetrics", "/"))


def test_with_no_odometry_p_is_unknown(ros, spawn, out):
    started(spawn, out=out)
    LiveRobot(ros).status({}).goal(1, 0).status({1: EXECUTING}).status({1: 6})
    (episode,) = Published(ros).wait(1)
    assert (episode["path_length_m"], episode["ne_m"], episode["success"]) == (None, None, False)


def test_ctrl_c_interrupts_and_a_restart_continues_the_folder(ros, spawn, out):
    node = started(spawn, out=out)
    robot = LiveRobot(ros).status({}).wait(1).goal(3, 0).status({1: EXECUTING}).drive(1, 0)
    assert node.interrupt() == 0
    assert "1 episode, success radius 0.2 m" in node.log
    robot.status({1: SUCCEEDED})
    node = started(spawn, out=out)
    node.wait_until(lambda: robot.tick() and "Ready" in node.log)
    robot.navigate(2, 2, 0)
    node.wait_for_log("Episode 2")
    node.kill()
    assert [(e.end_reason, e.ne_m) for e in load_results(out)] == [
        ("interrupted", None),
        ("succeeded", approx(0)),
    ]


def test_a_restart_in_the_middle_of_a_goal_adds_no_second_episode(ros, spawn, out):
    node = started(spawn, out=out)
    robot = LiveRobot(ros).status({}).wait(1).goal(3, 0).status({1: EXECUTING}).drive(1, 0)
    assert node.interrupt() == 0
    node = started(spawn, out=out)
    node.wait_until(lambda: robot.tick() and "Ready" in node.log)
    robot.drive(3, 0).status({1: SUCCEEDED}).navigate(2, 4, 0)
    node.wait_for_log("Episode 2")
    assert [(e.end_reason, e.goal[0]) for e in load_results(out)] == [
        ("interrupted", 3),
        ("succeeded", 4),
    ]


def test_services_labels_and_pictures(ros, spawn, out):
    from diagnostic_msgs.msg import DiagnosticArray
    from rcl_interfaces.srv import DescribeParameters, SetParameters
    from rclpy.parameter import Parameter
    from visualization_msgs.msg import MarkerArray

    def call(service, name, request):
        client = ros.node.create_client(service, f"/navmetrics/{name}")
        assert client.wait_for_service(30)
        future = client.call_async(request)
        wait_until(future.done)
        return future.result()

    def change(name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return call(SetParameters, "set_parameters", request).results[0].successful

    started(spawn, out=out, labels="[planner=a,site=lab]", timeout=60)
    markers = ros.collect(MarkerArray, "/navmetrics/markers", latched=True)
    metrics = ros.collect(DiagnosticArray, "/navmetrics/metrics")
    published, robot = Published(ros), LiveRobot(ros).status({}).say("/bumper", m.boolean(False))
    assert not robot.call("end_episode").success
    robot.wait(1).goal(3, 0).status({1: EXECUTING}).drive(1, 0).say("/bumper", m.boolean(True))
    assert robot.call("mark_takeover").success
    assert change("labels", ["planner=b"])
    assert not change("timeout", 5.0)
    robot.keep(1)
    assert robot.call("end_episode").success
    (first,) = published.wait(1)
    assert (first["end_reason"], first["ne_m"], first["takeovers"]) == ("stopped", approx(2), 1)
    wait_until(lambda: markers and "reference" in {each.ns for each in markers[-1].markers})
    shown = {each.ns for each in markers[-1].markers}
    assert shown == {"", "driven", "reference", "collisions", "goal", "radius", "score"}
    assert wait_until(lambda: figures(metrics, "episode"))[0]["collisions"] == 1

    assert change("exclude_reason", "door shut")
    robot.status({1: 5}).navigate(2, 2, 0)
    assert robot.call("exclude_last_episode").success
    assert [(e.labels, e.excluded) for e in load_results(out)] == [
        ({"planner": "a", "site": "lab"}, None),
        ({"planner": "b"}, "door shut"),
    ]
    assert Published(ros, "/navmetrics/summary").wait(1)[-1]["episodes"] == 1
    described = call(
        DescribeParameters, "describe_parameters", DescribeParameters.Request(names=list(SPECS))
    )
    assert {each.description for each in described.descriptors} == {s.help for s in SPECS.values()}


def test_metrics_are_published_as_the_robot_drives(ros, spawn, out):
    from diagnostic_msgs.msg import DiagnosticArray

    def shows(driven_m, to_go_m, collisions):
        wanted = {"path_length_m": driven_m, "ne_m": to_go_m, "collisions": collisions}
        last = figures(metrics, "running")[-1:]
        return last and {name: last[0].get(name) for name in wanted} == approx(wanted, abs=0.01)

    started(spawn, out=out)
    metrics = ros.collect(DiagnosticArray, "/navmetrics/metrics")
    robot = LiveRobot(ros).status({}).say("/bumper", m.boolean(False)).wait(1)
    robot.goal(3, 0).status({1: EXECUTING}).drive(1, 0)
    assert robot.keep(30, until=lambda: shows(1, 2, 0))
    robot.say("/bumper", m.boolean(True)).drive(2.5, 0)
    assert robot.keep(30, until=lambda: shows(2.5, 0.5, 1))
    assert not figures(metrics, "episode")


def test_two_robots_at_once(ros, spawn, tmp_path):
    spawn(node_command("-r", "__ns:=/r1"), cwd=tmp_path)
    spawn(node_command(namespace="r2"), cwd=tmp_path)
    robots = {x: LiveRobot(ros, namespace=f"/r{n}").status({}).wait(1) for n, x in ((1, 2), (2, 5))}
    for x, robot in robots.items():
        robot.advertise("/rosout", "rcl_interfaces/msg/Log")
        robot.status({x: EXECUTING}).log_goal(x, 0)
    for x, robot in robots.items():
        robot.drive(x, 0).status({x: SUCCEEDED})
    for x, robot in robots.items():
        (episode,) = Published(ros, f"{robot.namespace}/navmetrics/episode").wait(1)
        assert (episode["path_length_m"], episode["ne_m"]) == approx((x, 0))
        assert len(load_results(tmp_path / f"navmetrics_results{robot.namespace}")) == 1


def test_teleop_of_either_type_is_heard_without_adding_a_type(ros, spawn, out):
    started(spawn, out=out)
    robot = LiveRobot(ros).status({}).wait(1).goal(2, 0).status({1: EXECUTING})
    for topic, stamped in (("/joy_vel", False), ("/key_vel", True)):
        for _ in range(40):
            robot.tick().say(topic, m.twist(0.1, stamped=stamped))
        robot.wait(2)
        assert len(dict(ros.node.get_topic_names_and_types())[topic]) == 1
    robot.drive(2, 0).status({1: SUCCEEDED})
    assert Published(ros).wait(1)[0]["takeovers"] == 2


def test_bad_messages_and_a_vanishing_server_do_not_stop_it(ros, spawn, out):
    node = started(spawn, out=out)
    published, robot = Published(ros), LiveRobot(ros).status({}).wait(1)
    robot.goal(3, 0).status({1: EXECUTING}).drive(1, 0).jump(float("nan"), 0).jump(1, 0)
    robot.say("/odom", (m.odometry(0, 0, 0)[0], b"\0\1\0\0broken!!"))
    robot.say("/navmetrics/command", m.string("{not json"))
    node.wait_for_log("Ready")
    robot.keep(3)
    ros.between_spins(robot.node.destroy_publisher, robot.publishers.pop(STATUS))
    robot.keep(60, until=lambda: published.raw)
    (first,) = published.wait(1)
    assert (first["end_reason"], first["path_length_m"]) == ("interrupted", approx(1))
    assert ("server_lost" in first["flags"], first["success"]) == (True, False)
    robot.t -= 90
    robot.status({}).navigate(2, 2, 0)
    assert published.wait(2)[1]["spl"] == approx(1)


def test_busy_topics_lose_nothing(ros, spawn, out, tmp_path):
    started(spawn, out=out)
    robot = LiveRobot(ros, hz=250).status({}).wait(1)
    robot.advertise("/navigate_to_pose/_action/feedback", m.feedback(1)[0])
    robot.each_tick.append(
        lambda: robot.say("/navigate_to_pose/_action/feedback", m.feedback(1, 3))
    )
    robot.goal(1, 1).status({1: EXECUTING}).drive(1, 0).drive(1, 1).status({1: SUCCEEDED})
    Published(ros).wait(1)
    (live,), offline = load_results(out), robot.only()
    assert (live.path_length_m, live.ne_m, live.recoveries) == (approx(2), offline.ne_m, 3)


def test_a_bag_is_scored_and_the_node_exits(spawn, out):
    command = [sys.executable, "-m", "navmetrics_ros.node.main", "--bag", SAMPLE / "office_rough"]
    node = spawn([*command, "--ros-args", "-p", f"out:={out}"])
    assert node.wait() == 0
    assert load_results(out) == evaluate(SAMPLE / "office_rough")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"sucess_radius": 0.3}, "Did you mean success_radius"),
        ({"timeout": -1}, "above 0"),
        ({"map": "absent.yaml"}, "absent.yaml"),
        ({"out": "/proc/results"}, "Cannot write results"),
    ],
)
def test_bad_settings_give_one_message_and_code_2(spawn, parameters, cause):
    node = spawn.eval_node(**parameters)
    assert node.wait() == 2
    assert cause in node.log
    assert "Traceback" not in node.log


def test_a_settings_file_and_sigterm(ros, spawn, out, tmp_path):
    (tmp_path / "c.yaml").write_text(
        "eval_node:\n ros__parameters:\n  success_radius: 1\n  timeout: 9"
    )
    node = started(spawn, "--params-file", tmp_path / "c.yaml", out=out, timeout=7)
    LiveRobot(ros).status({}).navigate(1, 2, 0, stop_at=(1.5, 0))
    assert node.interrupt(signal.SIGTERM) == 0
    line = json.loads((out / "episodes.jsonl").read_text())
    assert (line["success"], line["success_radius"], line["timeout"]) == (True, 1, 7)
