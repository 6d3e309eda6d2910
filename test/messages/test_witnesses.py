"""What Nav2 and move_base say beside the status: footprints, masks, recoveries, moved goals."""

import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.maps.grid import Grid
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.topics import Source
from navmetrics_ros.scoring.observations import Available, Feedback, Recovery, Robot, Status
from navmetrics_ros.sources.bags.observing import RecordedRun
from navmetrics_ros.sources.bags.recording import open_recording
from navmetrics_ros.sources.bags.types import Deserializer
from support import messages as m
from support.data import external
from support.scenario import Scenario

BOX = np.array([(0.5, 0.2), (-0.1, 0.2), (-0.1, -0.2), (0.5, -0.2)])


def placed(corners, x, yaw):
    turn = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    return m.footprint((corners @ turn + (x, -x)).tolist())


def test_a_footprint_gives_its_radius_once_wherever_the_robot_drives():
    messages = [placed(BOX * (1 if i < 20 else 2), 37.0 * i, i) for i in range(30)]
    expected = [Robot(0, 0.2), Robot(20 * 10**9, 0.4)], 0
    assert m.decode("footprint", messages) == expected
    assert m.decode("footprint", messages, cuts=range(30)) == expected


@pytest.mark.parametrize("corners", [BOX + 4e6, BOX * (1, 0), BOX * math.nan, BOX[:2]])
def test_a_footprint_that_cannot_be_measured_gives_no_radius(corners):
    assert m.decode("footprint", [m.footprint(corners.tolist())]) == ([], 1)


@pytest.mark.parametrize("info_first", [True, False])
@pytest.mark.parametrize(
    ("topic", "info", "blocks"),
    [
        ("/r1/keepout_filter_mask", None, True),
        ("/r1/keepout_filter_mask", (1, "/r1/speed_filter_mask"), True),
        ("/r1/keepout_filter_mask", (1, "/r1/keepout_filter_mask"), False),
        ("/r1/filter_mask", None, False),
        ("/r1/filter_mask", (0, "filter_mask"), True),
        ("/r1/filter_mask", (2, "/r1/filter_mask"), False),
        ("/r1/speed_filter_mask", (0, "filter_mask"), False),
    ],
)
def test_only_the_lethal_cells_of_a_keepout_mask_block(topic, info, blocks, info_first):
    grid = Grid(np.array([[-1, 0, 99, 100]], np.int8), 0.05, (0, 0, 0))
    said = [(topic, "mask", m.occupancy_grid(grid))]
    said += [("/r1/info", "filter_info", m.filter_info(*info))] if info else []
    decoder, cells = Decoder(Settings(), "/r1", None), [[0] * 4]
    for second, (name, role, message) in enumerate(said[::-1] if info_first else said):
        batch = m.raw([message], topic=name, first=second)
        for update in decoder.decode(Source(name, message[0], role), batch):
            assert (update.is_keepout, update.arrival) == (True, second * 10**9)
            cells = update.grid.cells.tolist()
    assert cells == [[0, 0, 0, 100 * blocks]]


@pytest.mark.parametrize("distribution", ["humble", "jazzy"])
def test_a_recovery_is_the_start_of_a_recovery_node(distribution):
    ticks = [
        [("FollowPath", "IDLE", "RUNNING")],
        [("ClearingActions", "IDLE", "RUNNING"), ("ClearLocalCostmap-Subtree", "IDLE", "SUCCESS")],
        [("Spin", "IDLE", "RUNNING"), ("CancelingControlAndWait", "IDLE", "RUNNING")],
        [("Spin", "RUNNING", "FAILURE"), ("Spin", "FAILURE", "IDLE"), ("Wait", "IDLE", "SKIPPED")],
        [("BackUpRecovery", "IDLE", "RUNNING")],
    ]
    found, dropped = m.decode("tree", [m.tree_log(t, distribution=distribution) for t in ticks])
    assert found == [Available(0, "tree"), *(Recovery(s * 10**9, "tree") for s in (1, 2, 4))]
    assert dropped == 0


@pytest.mark.parametrize(
    "name", ["nav2_faults/office_3", "nav2_jazzy/sandbox_noisy", "nav2_jazzy/preempt_cancel_abort"]
)
@pytest.mark.parametrize("source", ["tree", "rosout"])
def test_the_logs_count_each_goals_recoveries_as_the_feedback_does(name, source):
    with open_recording(external(name)) as recording:
        steps = RecordedRun(recording, Settings()).steps()
        found = [each for step in steps for each in step.observations]
    told = {each.goal_id: int(each.recoveries[-1]) for each in found if isinstance(each, Feedback)}
    statuses = sorted((each for each in found if isinstance(each, Status)), key=lambda s: s.arrival)
    counted = Counter(
        goal.goal_id
        for each in found
        if isinstance(each, Recovery) and each.source == source
        for status in [s for s in statuses if s.arrival <= each.arrival][-1:]
        for goal in status.active[-1:]
    )
    assert counted == +Counter(told)
    assert counted


def test_nav2s_stock_footprint_is_its_stock_radius():
    with open_recording(external("nav2_faults/office_5")) as recording:
        steps = RecordedRun(recording, Settings()).steps()
        robots = [each for step in steps for each in step.observations if isinstance(each, Robot)]
    assert [each.radius_m for each in robots] == [0.22]


def test_a_goal_update_keeps_its_height():
    fields = {"header": {"frame_id": "map"}, "pose": {"position": {"x": 1, "y": 2, "z": 3}}}
    message = m.build("geometry_msgs/msg/PoseStamped", fields)
    for role, source in (("goal", "topic"), ("goal_update", "goal_update")):
        (goal,), _ = m.decode(role, [message])
        assert (goal.source, goal.poses, goal.height_m) == (source, ((1, 2, None),), 3)


def test_move_bases_status_is_passed_on_when_it_changes():
    codes = [1, 1, 1, 3, 3]
    messages = [
        m.move_base_status([("a", c, 7)], t=t, encoding="ros1") for t, c in enumerate(codes)
    ]
    found, _ = m.decode("status", messages, encoding="ros1")
    (goal,), _ = m.decode("goal", [m.move_base_goal("a", 1, 2, encoding="ros1")], encoding="ros1")
    assert [(each.arrival // 10**9, each.goals[0].status) for each in found] == [(0, 2), (3, 4)]
    assert (goal.source, goal.frame, goal.goal_id) == ("action", "map", found[0].goals[0].goal_id)


def test_move_bases_verdicts_end_the_episodes():
    run, goals = Scenario(), {}

    def status(name, code, text=""):
        goals[name] = (name, code, goals.get(name, (0, 0, run.t))[2], text)
        run.say("/move_base/status", m.move_base_status(goals.values(), t=run.t))

    def send(name, x):
        run.say("/move_base/goal", m.move_base_goal(name, x, 0))

    run.say("/move_base/status", m.move_base_status([])).wait(1)
    for name, x, stop_x, verdict in (("a", 2, 2, 3), ("b", 5, 3, 4), ("c", 6, 4, 2)):
        send(name, x), status(name, 1), run.drive(stop_x, 0), status(name, verdict), run.wait(2)
    send("d", 9), status("d", 1), run.drive(5, 0), send("e", 6), status("e", 0)
    status("d", 2, "This goal was canceled because another goal was received by the simple action")
    status("e", 1), run.drive(6, 0), status("e", 3), run.wait(1)
    episodes = run.score()
    reasons = ["succeeded", "aborted", "canceled", "preempted", "succeeded"]
    assert [each.end_reason for each in episodes] == reasons
    assert [each.ne_m for each in episodes] == approx([0, 2, 2, 4, 0], abs=0.03)


def vendor_signals(definition, rows):
    """(second, kind, on) of the signals from a bumper whose type only its definition gives."""
    name, text = "acme_msgs/msg/Bumper", definition.replace(", ", "\n")
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg(text, name))
    data = [bytes(store.serialize_cdr(m.fill(store, name, row), name)) for row in rows]
    channel = Channel("/bumper", name, store.generate_msgdef(name, ros_version=2)[0])
    batch = RawMessages.join(channel, range(len(rows)), data)
    found = Decoder(Settings(), "", Deserializer()).decode(
        Source("/bumper", name, "contact"), batch
    )
    return [(each.arrival, each.kind, each.on) for each in found]


@pytest.mark.parametrize(
    ("definition", "always", "pressed"),
    [
        ("int8 left, int8 right", {}, {"right": 1}),
        ("uint8 PRESSED=1, std_msgs/Header header, bool front", {}, {"front": True}),
        ("uint8 version, float32[2] force", {"version": 3}, {"force": [0, 2.5]}),
        ("bool is_left_pressed, uint16 light_signal", {}, {"is_left_pressed": True}),
        ("uint8 which, uint8 state", {}, {"state": 1}),
    ],
)
def test_a_bumper_of_plain_numbers_is_pressed_while_one_is_not_zero(definition, always, pressed):
    def row(second):
        changing = {"header": {"stamp": {"sec": second}}, "light_signal": second, "which": second}
        others = {name: value for name, value in changing.items() if name in definition}
        return always | others | (pressed if second in (2, 3, 6) else {})

    found = vendor_signals(definition, [row(second) for second in range(8)])
    assert found == [(s, "contact", on) for s, on in ((2, True), (4, False), (6, True), (7, False))]


@pytest.mark.parametrize(
    ("definition", "row"), [("float32 force", {"force": 0.1}), ("string body, bool left", {})]
)
def test_a_bumper_that_shows_no_switch_is_unreadable(definition, row):
    assert vendor_signals(definition, [row] * 3) == [(0, "unreadable_contact", True)]


def test_the_collision_monitor_needs_no_library():
    message = m.collision_monitor(1, "stop")
    source = Source("/topic", message[0], "collision_monitor")
    (signal,) = Decoder(Settings(), "", None).decode(source, m.raw([message]))
    assert signal.kind == "avoidance"
