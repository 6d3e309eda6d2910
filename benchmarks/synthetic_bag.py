"""A made-up Nav2 run of any length, as serialised messages or as a bag.

A robot rests, is sent to a random free goal, drives the shortest route there, and so on. The same
seed gives the same bytes. `Run(...).messages()` needs no bag writer, so it can be replayed live.

    python benchmarks/synthetic_bag.py /tmp/hour --minutes 60 --profile busy --storage sqlite3
"""

import argparse
import struct
import sys
from collections import deque
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path

import numpy as np

import navmetrics_ros

ROOT = Path(__file__).resolve().parents[1]
START_S = 1_700_000_000
TYPES = {
    "/odom": "nav_msgs/msg/Odometry",
    "/tf": "tf2_msgs/msg/TFMessage",
    "/tf_static": "tf2_msgs/msg/TFMessage",
    "/map": "nav_msgs/msg/OccupancyGrid",
    "/plan": "nav_msgs/msg/Path",
    "/rosout": "rcl_interfaces/msg/Log",
    "/bumper": "std_msgs/msg/Bool",
    "/navigate_to_pose/_action/status": "action_msgs/msg/GoalStatusArray",
    "/navigate_to_pose/_action/feedback": "nav2_msgs/action/NavigateToPose_FeedbackMessage",
    "/camera/image_raw": "sensor_msgs/msg/Image",
}
ODOM, TF, TF_STATIC, MAP, PLAN, ROSOUT, BUMPER, STATUS, FEEDBACK, CAMERA = TYPES
LATCHED = (MAP, TF_STATIC, STATUS, ROSOUT)
FEEDBACK_FIELDS = """unique_identifier_msgs/UUID goal_id
geometry_msgs/PoseStamped current_pose
builtin_interfaces/Duration navigation_time
builtin_interfaces/Duration estimated_time_remaining
int16 number_of_recoveries
float32 distance_remaining
"""
"""Jazzy's feedback message, flattened, which leaves its bytes the same."""

CDR = b"\0\1\0\0"
EXECUTING, SUCCEEDED = 2, 4
SPEED_M_S = 0.3
STATUS_EXPIRY_S = 900
LOCALISER_HZ = 10
ODOM_ORIGIN_M = np.array([0.5, -0.25])
IMAGE_ROWS, IMAGE_COLUMNS = 480, 640


@dataclass(frozen=True)
class Rates:
    """Messages a second. TF counts the localiser's ten."""

    odometry_hz: float
    tf_hz: float
    feedback_hz: float
    camera_hz: float = 0.0


PROFILES = {"light": Rates(30, 40, 38), "stock": Rates(50, 60, 100), "busy": Rates(250, 100, 100)}


@dataclass(frozen=True)
class Leg:
    """A rest, then one goal. Times are seconds from the start of the run."""

    goal_id: bytes
    points: np.ndarray
    rest_s: float
    start_s: float
    bumps: bool

    @property
    def marks_m(self):
        return np.append(0, np.cumsum(np.hypot(*np.diff(self.points, axis=0).T)))

    @property
    def end_s(self):
        return self.start_s + self.marks_m[-1] / SPEED_M_S + 0.5

    def poses(self, times_s):
        """x, y, z and a quaternion for each time, in the map frame."""
        marks_m = self.marks_m
        driven_m = (np.asarray(times_s) - self.start_s) * SPEED_M_S
        steps = np.diff(self.points, axis=0)
        segments = np.searchsorted(marks_m[1:-1], driven_m)
        half_yaw = np.arctan2(steps[:, 1], steps[:, 0])[segments] / 2
        poses = np.zeros((len(driven_m), 7))
        for axis in (0, 1):
            poses[:, axis] = np.interp(driven_m, marks_m, self.points[:, axis])
        poses[:, 5], poses[:, 6] = np.sin(half_yaw), np.cos(half_yaw)
        return poses


@dataclass(frozen=True)
class Run:
    """It ends with the first goal that is finished after `duration_s`."""

    duration_s: float
    rates: Rates = PROFILES["stock"]
    seed: int = 0
    map_file: Path = ROOT / "sample" / "office.yaml"

    def legs(self):
        """Each goal in turn: what scoring the run should find."""
        random = np.random.default_rng(self.seed)
        grid = navmetrics_ros.load_map(self.map_file)
        geodesic = navmetrics_ros.Geodesic(grid, robot_radius=0.3)
        free = grid.to_metres(np.argwhere(grid.cells == 0)[:, ::-1] + 0.5)
        here, now_s = None, 0.0
        while now_s < self.duration_s:
            start, goal = np.round(free[random.integers(len(free), size=2)], 2)
            route = geodesic.route(start if here is None else here, goal)
            if not route or route.endpoint_moved or route.through_unknown or route.length_m < 1:
                continue
            start_s = now_s + random.uniform(2, 6)
            leg = Leg(random.bytes(16), route.points, now_s, start_s, random.random() < 0.1)
            yield leg
            here, now_s = goal, leg.end_s

    def messages(self):
        """(log_time_ns, topic, type_name, cdr_bytes) in order of time."""
        random = np.random.default_rng([self.seed, 1])
        yield from _logged(MAP, [0], [_map(navmetrics_ros.load_map(self.map_file))])
        laser = _transforms("base_link", "laser", [0], np.array([[0.1, 0, 0.2, 0, 0, 0, 1]]))
        yield from _logged(TF_STATIC, [0], laser)
        finished = deque()
        for leg in self.legs():
            while finished and finished[0].end_s < leg.start_s - STATUS_EXPIRY_S:
                finished.popleft()
            sensed = _sensed(leg, self.rates, random, leg.rest_s, leg.end_s)
            yield from sorted([*sensed, *_navigated(leg, self.rates, finished)], key=itemgetter(0))
            finished.append(leg)
        last_rest = _sensed(leg, self.rates, random, leg.end_s, leg.end_s + 2)
        yield from sorted(last_rest, key=itemgetter(0))


def _sensed(leg, rates, random, from_s, to_s):
    def ticks(rate_hz):
        return _ticks(from_s, to_s, rate_hz)

    def in_odom(times_s):
        poses = leg.poses(times_s)
        poses[:, :2] += random.normal(0, 2e-5, (len(poses), 2)) - ODOM_ORIGIN_M
        return poses

    times_s = ticks(rates.odometry_hz)
    frames = _aligned(_text(_text(CDR + bytes(8), "odom"), "base_link"), 8)
    speeds = np.where((times_s > leg.start_s) & (times_s < leg.end_s - 0.5), SPEED_M_S, 0)
    fields = {4: _stamps(times_s), len(frames): in_odom(times_s), len(frames) + 344: speeds}
    yield from _logged(ODOM, times_s, _patched(frames + bytes(680), fields))
    times_s = ticks(rates.tf_hz - LOCALISER_HZ)
    yield from _logged(TF, times_s, _transforms("odom", "base_link", times_s, in_odom(times_s)))
    times_s = ticks(LOCALISER_HZ)
    corrections = np.tile([*ODOM_ORIGIN_M, 0, 0, 0, 0, 1], (len(times_s), 1))
    corrections[:, :2] += random.normal(0, 0.005, (len(times_s), 2))
    yield from _logged(TF, times_s, _transforms("map", "odom", times_s + 1, corrections))
    times_s = ticks(10)
    pressed = leg.bumps & (np.abs(times_s - leg.start_s - 2) < 0.2)
    yield from _logged(BUMPER, times_s, _patched(CDR + bytes(4), {4: pressed}))
    if rates.camera_hz:
        times_s = ticks(rates.camera_hz)
        yield from _logged(CAMERA, times_s, [_image(random)] * len(times_s))


def _navigated(leg, rates, finished):
    (x0, y0), (x1, y1) = leg.points[[0, -1]]
    line = f"Begin navigating from current location ({x0:.2f}, {y0:.2f}) to ({x1:.2f}, {y1:.2f})"
    yield from _logged(ROSOUT, [leg.start_s + 0.002], [_log(leg.start_s, line)])
    arrays = [_statuses(finished, leg, status) for status in (EXECUTING, SUCCEEDED)]
    yield from _logged(STATUS, [leg.start_s, leg.end_s], arrays)
    times_s = _ticks(leg.start_s + 0.01, leg.end_s, rates.feedback_hz)
    template = _text(CDR + leg.goal_id + bytes(8), "map") + bytes(80)
    elapsed = _stamps(times_s - leg.start_s - START_S)
    remaining_m = ((leg.end_s - times_s) * SPEED_M_S).astype("<f4")
    fields = {20: _stamps(times_s), 36: leg.poses(times_s), 92: elapsed, 112: remaining_m}
    yield from _logged(FEEDBACK, times_s, _patched(template, fields))
    times_s = np.arange(leg.start_s + 0.02, leg.end_s - 0.5)
    yield from _logged(PLAN, times_s, [_plan(leg, time_s) for time_s in times_s])


def _ticks(from_s, to_s, rate_hz):
    return np.arange(np.ceil(from_s * rate_hz), np.ceil(to_s * rate_hz)) / rate_hz


def _logged(topic, times_s, messages):
    times_ns = START_S * 10**9 + np.round(np.multiply(times_s, 1e9)).astype(np.int64)
    pairs = zip(times_ns.tolist(), messages, strict=True)
    return [(time_ns, topic, TYPES[topic], message) for time_ns, message in pairs]


def _stamps(times_s):
    seconds, nanoseconds = np.divmod(np.round(np.multiply(times_s, 1e9)).astype(np.int64), 10**9)
    return np.stack([seconds + START_S, nanoseconds], axis=-1).astype("<i4")


def _aligned(data, size):
    return data + bytes(-(len(data) - len(CDR)) % size)


def _text(data, text):
    return _aligned(data, 4) + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


def _patched(template, fields):
    """One copy of the template for each row of the arrays, which go at the offsets given."""
    count = len(next(iter(fields.values())))
    rows = np.tile(np.frombuffer(template, np.uint8), (count, 1))
    for offset, values in fields.items() if count else ():
        columns = np.ascontiguousarray(values).view(np.uint8).reshape(count, -1)
        rows[:, offset : offset + columns.shape[1]] = columns
    return rows.view(f"V{len(template)}").ravel().tolist()


def _transforms(parent, child, times_s, poses):
    frames = _aligned(_text(_text(CDR + struct.pack("<I8x", 1), parent), child), 8)
    return _patched(frames + bytes(56), {8: _stamps(times_s), len(frames): poses})


def _plan(leg, time_s):
    """The rest of the route, with a pose every 5 cm."""
    times_s = np.append(np.arange(time_s, leg.end_s - 0.5, 0.05 / SPEED_M_S), leg.end_s)
    return _path(time_s, leg.poses(times_s))


def _path(time_s, poses):
    header = _text(CDR + _stamps(time_s).tobytes(), "map")
    stamped = _patched(header[4:] + bytes(56), {16: poses})
    first = _aligned(header + struct.pack("<I", len(poses)) + header[4:], 8) + stamped[0][16:]
    return first + b"".join(stamped[1:])


def _statuses(finished, current, status):
    entries = [*((leg, SUCCEEDED) for leg in finished), (current, status)]
    data = CDR + struct.pack("<I", len(entries))
    for leg, code in entries:
        data = _aligned(data + leg.goal_id, 4) + _stamps(leg.start_s).tobytes() + bytes([code])
    return data


def _log(time_s, line):
    data = CDR + _stamps(time_s).tobytes() + bytes([20])
    for text in ("bt_navigator", line, "navigate_to_pose.cpp", "initializeGoalPose"):
        data = _text(data, text)
    return _aligned(data, 4) + struct.pack("<I", 255)


def _map(grid):
    rows, columns = grid.cells.shape
    data = _text(CDR + _stamps(0).tobytes(), "map")
    data = _aligned(data + struct.pack("<8xfII", grid.resolution, columns, rows), 8)
    origin = struct.pack("<7dI", *grid.origin[:2], 0, 0, 0, 0, 1, grid.cells.size)
    return data + origin + grid.cells.tobytes()


def _image(random):
    data = _aligned(_text(CDR + _stamps(0).tobytes(), "camera"), 4)
    data = _text(data + struct.pack("<II", IMAGE_ROWS, IMAGE_COLUMNS), "rgb8") + b"\0"
    pixels = random.bytes(IMAGE_ROWS * IMAGE_COLUMNS * 3)
    return _aligned(data, 4) + struct.pack("<II", IMAGE_COLUMNS * 3, len(pixels)) + pixels


def write(path, run, *, storage="mcap"):
    """Write a run with rosbag2's defaults (no compression, no checksums), readable by rosbags."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    sys.path.append(str(ROOT / "test"))
    from support.bag_writer import write_bag

    store, name = get_typestore(Stores.ROS2_JAZZY), "nav2_msgs/msg/Feedback"
    store.register(get_types_from_msg(FEEDBACK_FIELDS, name))
    definitions = {TYPES[FEEDBACK]: store.generate_msgdef(name, ros_version=2)[0]}
    options = {"crc": False} if storage == "mcap" else {}
    return write_bag(path, run.messages(), storage=storage, definitions=definitions, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bag", type=Path, help="the folder to create")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--profile", choices=PROFILES, default="stock")
    parser.add_argument("--storage", choices=["mcap", "sqlite3"], default="mcap")
    parser.add_argument("--camera-hz", type=float, default=0)
    parser.add_argument("--map", type=Path, default=Run.map_file)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rates = replace(PROFILES[options.profile], camera_hz=options.camera_hz)
    run = Run(options.minutes * 60, rates, options.seed, options.map)
    print(write(options.bag, run, storage=options.storage))


if __name__ == "__main__":
    main()
