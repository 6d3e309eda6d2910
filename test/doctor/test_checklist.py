"""`navmetrics doctor BAG`, on one healthy run with one thing broken at a time."""

import re

import numpy as np
import pytest

from navmetrics_ros.maps.grid import Grid
from support import messages as m
from support.bag_writer import write_bag
from support.cli import navmetrics
from support.data import SAMPLE, external
from support.lasers import cast
from support.scenario import STATUS

EPOCH_S = 1.8e9
CELLS = np.pad(np.zeros((98, 198), np.int8), 1, constant_values=100)
CELLS[70:, 120:140] = 100
GRID = Grid(CELLS, 0.05, (-2.0, -2.0, 0.0))
ANGLES = np.arange(360) * np.pi / 180
TIMES = [i / 10 for i in range(1, 121)]


def x_at(t):
    """The robot drives 3 m between 2 s and 8 s."""
    return min(max(t - 2, 0), 6) / 2


def odometry(stamp=lambda t: t, times=TIMES, **options):
    return [(t, m.odometry(stamp(t), x_at(t), 0, **options)) for t in times]


def transforms(*, localised=TIMES, map_stamp=lambda t: t, root="map"):
    rows = [(t, m.tf([(t, "odom", "base_link", x_at(t), 0)])) for t in TIMES]
    return rows + [(t, m.tf([(map_stamp(t), root, "odom", 0, 0)])) for t in localised]


def status(stamp=2.0):
    return [(1, m.status([])), (2, m.status([(1, 2, stamp)])), (9, m.status([(1, 4, stamp)]))]


def tolerance_event(node="/controller_server", **values):
    rows = [{"name": name, "value": value} for name, value in values.items()]
    return 1, m.build("rcl_interfaces/msg/ParameterEvent", {"node": node, "new_parameters": rows})


def scan(x=3.0, *, ranges=None, frame="base_link"):
    fields = {
        "header": {"stamp": {"sec": 11}, "frame_id": frame},
        "angle_increment": ANGLES[1],
        "range_max": 12.0,
        "ranges": cast(GRID, (x, 0, 0), ANGLES) if ranges is None else ranges,
    }
    return [(11, m.build("sensor_msgs/msg/LaserScan", fields))]


def healthy():
    return {
        "/odom": odometry(),
        "/tf": transforms(),
        "/map": [(0.05, m.occupancy_grid(GRID))],
        "/rosout": [(2, m.begin_navigating(3, 0))],
        "/plan": [(2.1, m.path(2.1, [(0, 0), (3, 0)]))],
        STATUS: status(),
        "/bumper": [(1, m.boolean(False))],
        "/scan": scan(),
    }


def run(*arguments):
    """The exit code, and for each check its verdicts and text."""
    result = navmetrics("doctor", *arguments)
    lines = {}
    for verdict, name, text in re.findall(
        r"^(ok|warning|failure) +(\w+(?: \w+)?)  +(.*(?:\n +Fix: .*)?)", result.output, re.M
    ):
        assert verdict == "ok" or name == "Input" or "Fix: " in text
        lines[name] = f"{lines.get(name, '')}{verdict}: {text}\n"
    return result.exit_code, lines or result.output


@pytest.fixture
def doctor(tmp_path):
    def examine(changes=(), *flags, topics=None):
        rows = [
            (round((EPOCH_S + t) * 1e3) * 10**6, topic, *message)
            for topic, messages in ({**(topics or healthy()), **dict(changes)}).items()
            for t, message in messages or ()
        ]
        bag = tmp_path / f"bag_{len(list(tmp_path.iterdir()))}"
        return run(write_bag(bag, sorted(rows, key=lambda row: row[0])), *flags)

    return examine


def test_a_healthy_run_is_ok_throughout(doctor):
    code, lines = doctor()
    assert code == 0
    assert all(text.startswith("ok") and text.count("\n") == 1 for text in lines.values())
    assert "/odom at 10 Hz (odom -> base_link)" in lines["Odometry"]
    assert "Also heard: TF. The robot's frame is base_link." in lines["Odometry"]
    assert re.search(r"pins the robot on the map, 0.0[0-3] m", lines["Laser"])
    assert "map -> odom -> base_link" in lines["TF"]
    assert "200 x 100 cells of 0.05 m" in lines["Map"]
    assert "1 episode: 1 from /rosout" in lines["Goals"]
    assert "simulated time" in lines["Clocks"]
    assert "cannot be known" in lines["Goal tolerance"]


def interleaved(**options):
    return odometry() + [(t + 0.05, m.odometry(t + 0.05, 20, 0, **options)) for t in TIMES]


def alone(*arguments, **options):
    """Odometry that TF cannot stand in for."""
    return {"/odom": odometry(*arguments, **options), "/tf": LOCALISER}


LOCALISER = transforms()[len(TIMES) :]
NO_POSES = {"/odom": None, "/tf": None}
TRUTH = {"/truth": odometry(frame="world")}
USE_TRUTH = ["--ground-truth-topic", "/truth"]
NOT_LOCALISED = {"/tf": transforms(localised=[])}
AMCL = [(0.5, m.pose_with_covariance(0.5, 0, 0))]
CASES = {
    "no odometry": (NO_POSES, [], "Odometry", "failure", "Record the robot's"),
    "only truth": ({**NO_POSES, **TRUTH}, [], "Odometry", "failure", "--odom-topic: /truth"),
    "only tf": ({"/odom": None}, [], "Odometry", "ok", "TF at 10 Hz"),
    "odometry by tf": ({}, ["--odom-topic", "tf"], "Odometry", "ok", "TF at 10 Hz"),
    "misnamed odometry": ({}, ["--odom-topic", "w"], "Odometry", "failure", "Leave out"),
    "one other odometry": ({"/odom": None, "/w": odometry()}, [], "Odometry", "ok", "/w at"),
    "the odometry that agrees with tf": (
        {"/odom": [(t, m.odometry(t, x_at(t) * 2, 0)) for t in TIMES], "/w": odometry()},
        [],
        "Odometry",
        "ok",
        "/w at",
    ),
    "frozen stamps": (alone(lambda t: 5), [], "Odometry", "failure", "stay at 5.000"),
    "milliseconds for seconds": (
        {"/odom": odometry(lambda t: t * 2000)},
        [],
        "Odometry",
        "warning",
        "keep no time",
    ),
    "zero stamps": (alone(lambda t: 0), [], "Odometry", "warning", "are zero"),
    "coarse stamps": (alone(lambda t: t // 0.5 / 2 + 1), [], "Odometry", "warning", "repeat"),
    "slow": (alone(times=TIMES[::5]), [], "Odometry", "warning", "at 2 Hz"),
    "gap": (alone(times=TIMES[:30] + TIMES[49:]), [], "Odometry", "warning", "2.0 s"),
    "silent at rest": (alone(times=TIMES[:85] + TIMES[115:]), [], "Odometry", "ok", "10 Hz"),
    "two publishers": ({"/odom": interleaved()}, [], "Odometry", "warning", "/odom alternates"),
    "two publishers and no tf": (
        {"/odom": interleaved(), "/tf": LOCALISER},
        [],
        "Odometry",
        "failure",
        "/odom alternates",
    ),
    "frozen pose": (
        {"/odom": [(t, m.odometry(t, 0, 0)) for t in TIMES]},
        [],
        "Odometry",
        "warning",
        "/odom stands still",
    ),
    "two localisers": (
        {
            "/tf": transforms()
            + [(t + 0.05, m.tf([(t + 0.05, "map", "odom", 1, 0)])) for t in TIMES]
        },
        [],
        "TF",
        "failure",
        "alternates between two answers",
    ),
    "no laser": ({"/scan": None}, [], "Laser", "warning", "--scan-check off"),
    "another laser": ({"/scan": None, "/lidar/scan": scan()}, [], "Laser", "ok", "/lidar/scan"),
    "loose laser": ({"/scan": scan(frame="laser")}, [], "Laser", "warning", "frame 'laser'"),
    "laser without map": ({"/map": None}, [], "Laser", "warning", "no map to match"),
    "lost robot": ({"/scan": scan(4.0)}, [], "Laser", "warning", "m from its own estimate"),
    "open space": ({"/scan": scan(ranges=[np.inf] * 360)}, [], "Laser", "warning", "does not pin"),
    "odometry of another type": (
        {"/odom": [(1, m.twist())]},
        ["--odom-topic", "/odom"],
        "Input",
        "failure",
        "its type is",
    ),
    "not localised": (NOT_LOCALISED, [], "TF", "failure", "map -> odom is missing"),
    "own goal in odom": (NOT_LOCALISED, ["--goal", "3", "0"], "TF", "warning", "SPL is unknown"),
    "by amcl_pose": ({**NOT_LOCALISED, "/amcl_pose": AMCL}, [], "TF", "warning", "by /amcl_pose"),
    "other root": ({"/tf": transforms(root="w")}, [], "TF", "failure", "--map-frame w"),
    "loose base": ({}, ["--base-frame", "b"], "TF", "failure", "Correct --base-frame"),
    "localiser died": ({"/tf": transforms(localised=TIMES[:9])}, [], "TF", "warning", "stopped"),
    "odometry on the map": (
        {"/tf": None, "/odom": odometry(frame="map")},
        [],
        "TF",
        "ok",
        "map -> base_link",
    ),
    "no map": ({"/map": None}, [], "Map", "warning", "--map"),
    "map file": ({"/map": None}, ["--map", SAMPLE / "office.yaml"], "Map", "ok", "280 x 220"),
    "map file beside another map": (
        {},
        ["--map", SAMPLE / "office.yaml"],
        "Input",
        "warning",
        "is used, not",
    ),
    "keepout mask": (
        {"/keepout_mask": [(1, m.occupancy_grid(Grid(CELLS[:9, :9], 1.0, (0, 0, 0))))]},
        [],
        "Map",
        "ok",
        "200 x 100",
    ),
    "absent map file": ({}, ["--map", "absent.yaml"], "Input", "failure", "absent.yaml"),
    "wrong map": (
        {"/map": [(1, m.occupancy_grid(Grid(GRID.cells, 0.25, (50, 50, 0))))]},
        [],
        "Map",
        "warning",
        "off the map",
    ),
    "plan only": ({"/rosout": None}, [], "Goals", "warning", "0.7 m"),
    "no goal": ({"/rosout": None, "/plan": None}, [], "Goals", "failure", "In 1 of 1 episode"),
    "introspection": (
        {"/navigate_to_pose/_action/send_goal/_service_event": [(2, m.send_goal_event(1, (3, 0)))]},
        [],
        "Goals",
        "ok",
        "the action itself",
    ),
    "goals that never ran": (
        {STATUS: status()[:1]},
        [],
        "Goals",
        "failure",
        "--episodes-from goals",
    ),
    "no hidden topics": ({STATUS: None}, [], "Action status", "ok", "/rosout give its verdicts"),
    "no status": (
        {STATUS: None, "/rosout": None},
        [],
        "Action status",
        "warning",
        "--include-hidden-topics",
    ),
    "status required": (
        {STATUS: None, "/rosout": None},
        ["--episodes-from", "status"],
        "Action status",
        "failure",
        "needs",
    ),
    "no bumper": ({"/bumper": None}, [], "Contact sensor", "warning", "--scan-collision-range"),
    "contact by type": ({"/x": [(1, m.hazards([]))]}, [], "Contact sensor", "ok", "/bumper, /x"),
    "misnamed bumper": ({}, ["--collision-topics", "bmp"], "Contact sensor", "failure", "/bmp"),
    "misnamed e-stop": ({}, ["--estop-topic", "halt"], "Input", "failure", "/halt"),
    "no truth": (
        TRUTH,
        ["--ground-truth-topic", "gt"],
        "Ground truth",
        "failure",
        "There is /truth",
    ),
    "world is not map": (TRUTH, USE_TRUTH, "Ground truth", "failure", "--ground-truth-to-map"),
    "world placed": (
        TRUTH,
        [*USE_TRUTH, "--ground-truth-to-map", 0, 0, 0],
        "Ground truth",
        "ok",
        "0.00 m",
    ),
    "world misplaced": (
        TRUTH,
        [*USE_TRUTH, "--ground-truth-to-map", 0, 2, 0],
        "Ground truth",
        "warning",
        "2.00 m",
    ),
    "tf on wall time": (
        {"/tf": transforms(map_stamp=lambda t: t + EPOCH_S)},
        [],
        "Clocks",
        "warning",
        "map -> odom is stamped 1800000000.0 s ahead",
    ),
    "status ahead": ({STATUS: status(62)}, [], "Clocks", "warning", "60 s ahead"),
    "clock reset": (
        alone(lambda t: t if t < 10 else t - 9),
        [],
        "Clocks",
        "warning",
        "1 jump back",
    ),
    "clock set": (
        alone(lambda t: t if t < 11 else t + 999),
        [],
        "Clocks",
        "warning",
        "1 jump forward",
    ),
    "bad message": (
        {"/bumper": [(1, ("std_msgs/msg/Bool", b"\0\1\0\0\7"))]},
        [],
        "Input",
        "warning",
        "/bumper",
    ),
    "stops short": (
        {"/rosout": [(2, m.begin_navigating(3.24, 0))]},
        [],
        "Goal tolerance",
        "warning",
        "up to 0.24 m",
    ),
    "another robot": ({f"/r2{STATUS}": status()}, [], "Robots", "ok", "/r2"),
}


@pytest.mark.parametrize("case", CASES)
def test_each_fault_gets_its_line(doctor, case):
    changes, flags, check, verdict, phrase = CASES[case]
    code, lines = doctor(changes, *flags)
    assert re.search(rf"^{verdict}: .*(\n +Fix: .*)?{re.escape(phrase)}", lines[check], re.M), lines
    assert code == (2 if verdict == "failure" else 0), lines
    assert check == "Input" or "Input" not in lines


def test_what_the_readers_warn_of_is_a_finding_and_is_not_logged(tmp_path, caplog):
    whole = (SAMPLE / "office_clean" / "office_clean_0.mcap").read_bytes()
    (tmp_path / "cut.mcap").write_bytes(whole[: len(whole) * 2 // 3])
    _, lines = run(tmp_path / "cut.mcap")
    assert "is cut off" in lines["Input"]
    assert not caplog.records


def test_a_bag_with_no_odometry_still_gets_the_other_checks(doctor):
    code, lines = doctor(NO_POSES)
    assert code == 2
    assert [name for name, text in lines.items() if text.startswith("failure")] == [
        "Odometry",
        "TF",
    ]
    assert {"TF", "Map", "Goals", "Action status", "Contact sensor"} <= set(lines)


def test_of_two_robots_one_must_be_chosen(doctor):
    both = {f"/{name}{topic}": rows for name in ("a", "b") for topic, rows in healthy().items()}
    code, lines = doctor(topics=both)
    assert code == 2
    assert "--namespace /a" in lines["Robots"]
    code, lines = doctor((), "--namespace", "b", topics=both)
    assert code == 0
    assert "/b/odom" in lines["Odometry"]


@pytest.mark.parametrize(("tolerance_m", "verdict"), [(0.25, "warning"), (0.1, "ok")])
def test_the_tolerance_is_the_goal_checkers_last(doctor, tolerance_m, verdict):
    name = "near.xy_goal_tolerance"
    events = [
        tolerance_event(goal_checker_plugins={"string_array_value": ["near"]}),
        tolerance_event(**{name: {"double_value": 0.5}}),
        tolerance_event(**{name: {"double_value": tolerance_m}}),
        tolerance_event(**{"FollowPath.xy_goal_tolerance": {"double_value": 0.9}}),
        tolerance_event("/r2/controller_server", **{name: {"double_value": 0.9}}),
    ]
    code, lines = doctor({"/parameter_events": events})
    assert code == 0
    assert lines["Goal tolerance"].startswith(f"{verdict}: {name} is {tolerance_m} m")
    assert "0.9" not in lines["Goal tolerance"]


def test_a_frame_name_cannot_steer_the_terminal(doctor):
    _, lines = doctor(alone(child="a\x1b[2Jb"))
    assert "odom -> a [2Jb" in lines["Odometry"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["absent"], "absent"), (["--seconds", "nan"], "--seconds"), (["--timeout", "x"], "timeout")],
)
def test_bad_input_is_one_message(arguments, cause):
    code, output = run(*arguments)
    assert code == 2
    assert output.startswith("Error: ")
    assert cause in output


@pytest.mark.parametrize("name", ["office_clean", "office_rough"])
def test_the_samples_pass(name):
    code, lines = run(SAMPLE / name, "--ground-truth-topic", "/ground_truth")
    assert code == 0
    assert "8 episodes" in lines["Goals"]
    assert not [text for text in lines.values() if "warning" in text]


def test_stock_nav2_is_found_out_by_where_it_stops():
    _, lines = run(external("nav2_jazzy/sqlite3"))
    assert lines["Goal tolerance"].startswith("warning: 2 of 2 goals")
