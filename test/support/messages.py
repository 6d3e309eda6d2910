"""Builders of serialised messages. Each returns (type_name, bytes), made by rosbags.

Times are seconds. A pose is (x, y) or (x, y, yaw). A goal id is 32 hex digits or a small integer.
Every builder takes `encoding=`: "cdr" (the default), "cdr_be" (big-endian) or "ros1".
"""

import math
from functools import cache
from itertools import pairwise

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.raw import Channel, RawMessages
from navmetrics_ros.messages.topics import Source
from navmetrics_ros.scoring.observations import Feedback, Poses
from navmetrics_ros.sources.bags.definitions import definitions
from navmetrics_ros.sources.bags.types import Deserializer

ROBOT = "robot::base_link::collision"
WALL = "office::wall_1::collision"
GROUND = "ground_plane::link::collision"

_TIME, _HEADER = "builtin_interfaces/Time", "std_msgs/Header header"
_CHANGE = "nav2_msgs/msg/BehaviorTreeStatusChange"
_OTHER_TYPES = {
    _CHANGE: (
        f"{_TIME} timestamp, string node_name, uint16 uid, string previous_status, "
        "string current_status"
    ),
    "nav2_msgs/msg/BehaviorTreeLog": f"{_TIME} timestamp, BehaviorTreeStatusChange[] event_log",
    "nav2_msgs/msg/CostmapFilterInfo": (
        f"{_HEADER}, uint8 type, string filter_mask_topic, float32 base, float32 multiplier"
    ),
    "actionlib_msgs/msg/GoalID": f"{_TIME} stamp, string id",
    "actionlib_msgs/msg/GoalStatus": "GoalID goal_id, uint8 status, string text",
    "actionlib_msgs/msg/GoalStatusArray": f"{_HEADER}, GoalStatus[] status_list",
    "move_base_msgs/msg/MoveBaseGoal": "geometry_msgs/PoseStamped target_pose",
    "move_base_msgs/msg/MoveBaseActionGoal": (
        f"{_HEADER}, actionlib_msgs/GoalID goal_id, MoveBaseGoal goal"
    ),
}


@cache
def typestore(distribution="jazzy"):
    """ROS's common types and ours, for humble, jazzy, kilted, lyrical or ros1."""
    store = get_typestore(Stores.ROS1_NOETIC if distribution == "ros1" else Stores.ROS2_JAZZY)
    texts = definitions(distribution if distribution in ("kilted", "lyrical") else "jazzy")
    texts |= {name: text.replace(", ", "\n") for name, text in _OTHER_TYPES.items()}
    if distribution == "humble":
        texts[_CHANGE] = texts[_CHANGE].replace("uint16 uid\n", "")
    if distribution == "ros1":
        texts["tf2_msgs/msg/TFMessage"] = "geometry_msgs/TransformStamped[] transforms"
    types = {}
    for name, text in texts.items():
        if name not in store.fielddefs:
            types.update(get_types_from_msg(text, name))
    store.register(types)
    return store


def _value(store, description, given):
    kind, detail = description
    if kind == Nodetype.NAME:
        return fill(store, detail, given or {})
    if kind == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    item, length = detail
    if given is None:
        given = [0] * length if kind == Nodetype.ARRAY else []
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.asarray(given, "uint8" if item[1][0] in ("char", "byte") else item[1][0])
    return [_value(store, item, each) for each in given]


def fill(store, type_name, given):
    """A message object of a type store, from nested dicts and lists."""
    fields = store.fielddefs[type_name][1]
    unknown = set(given) - {name for name, _ in fields}
    assert not unknown, f"{type_name} has no {unknown}"
    return store.types[type_name](*(_value(store, kind, given.get(name)) for name, kind in fields))


def build(type_name, fields, *, encoding="cdr", distribution="jazzy"):
    """Any message, from nested dicts and lists. Fields that are left out are zero."""
    store = typestore("ros1" if encoding == "ros1" else distribution)
    message = fill(store, type_name, fields)
    if encoding == "ros1":
        return type_name, bytes(store.serialize_ros1(message, type_name))
    data = store.serialize_cdr(message, type_name, little_endian=encoding == "cdr")
    return type_name, bytes(data)


def goal_hex(goal_id):
    """A goal id as the results give it."""
    return f"{goal_id:032x}" if isinstance(goal_id, int) else goal_id


def _uuid(goal_id):
    return {"uuid": list(bytes.fromhex(goal_hex(goal_id)))}


def _stamp(t):
    seconds, nanoseconds = divmod(round(t * 1e9), 10**9)
    return {"sec": seconds, "nanosec": nanoseconds}


def _header(t, frame):
    return {"stamp": _stamp(t), "frame_id": frame}


def _xyz(values):
    return dict(zip("xyzw", values, strict=False))


def _pose(x, y, yaw=0.0, quaternion=None):
    """A yaw of None gives the all-zero quaternion."""
    if quaternion is None:
        quaternion = () if yaw is None else (0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
    return {"position": _xyz((x, y)), "orientation": _xyz(quaternion)}


def _stamped(t, frame, pose):
    return {"header": _header(t, frame), "pose": _pose(*pose)}


def odometry(t, x, y, yaw=0.0, *, frame="odom", child="base_link", quaternion=None, **options):
    pose = {"pose": _pose(x, y, yaw, quaternion)}
    fields = {"header": _header(t, frame), "child_frame_id": child, "pose": pose}
    return build("nav_msgs/msg/Odometry", fields, **options)


def pose_stamped(t, x, y, yaw=0.0, *, frame="map", **options):
    return build("geometry_msgs/msg/PoseStamped", _stamped(t, frame, (x, y, yaw)), **options)


def pose_with_covariance(t, x, y, yaw=0.0, *, frame="map", **options):
    """For amcl_pose and initialpose."""
    fields = {"header": _header(t, frame), "pose": {"pose": _pose(x, y, yaw)}}
    return build("geometry_msgs/msg/PoseWithCovarianceStamped", fields, **options)


def point_stamped(t, x, y, *, frame="map", **options):
    fields = {"header": _header(t, frame), "point": _xyz((x, y))}
    return build("geometry_msgs/msg/PointStamped", fields, **options)


def tf(transforms, **options):
    """Each transform is (t, parent, child, x, y, yaw), and may end with a quaternion to use."""
    rows = []
    for t, parent, child, *planar in transforms:
        pose = _pose(*planar)
        transform = {"translation": pose["position"], "rotation": pose["orientation"]}
        rows.append({"header": _header(t, parent), "child_frame_id": child, "transform": transform})
    return build("tf2_msgs/msg/TFMessage", {"transforms": rows}, **options)


def path(t, poses, *, frame="map", pose_frames=None, **options):
    frames = pose_frames or [frame] * len(poses)
    rows = [_stamped(t, *each) for each in zip(frames, poses, strict=True)]
    return build("nav_msgs/msg/Path", {"header": _header(t, frame), "poses": rows}, **options)


def occupancy_grid(grid, *, t=0.0, frame="map", **options):
    height, width = grid.cells.shape
    info = {"resolution": grid.resolution, "width": width, "height": height}
    info["origin"] = _pose(*grid.origin)
    fields = {"header": _header(t, frame), "info": info, "data": grid.cells.ravel()}
    return build("nav_msgs/msg/OccupancyGrid", fields, **options)


def status(goals, **options):
    """Each goal is (id, status code, stamp)."""
    rows = [
        {"goal_info": {"goal_id": _uuid(goal_id), "stamp": _stamp(t)}, "status": code}
        for goal_id, code, t in goals
    ]
    return build("action_msgs/msg/GoalStatusArray", {"status_list": rows}, **options)


def feedback(goal_id, recoveries=0, *, t=0.0, frame="map", remaining=0.0, through=None, **options):
    """NavigateToPose feedback, or NavigateThroughPoses if `through` lists the poses."""
    distribution = options.get("distribution", "jazzy")
    fields = {
        "current_pose": _stamped(t, frame, (0, 0)),
        "number_of_recoveries": recoveries,
        "distance_remaining": remaining,
    }
    if distribution == "lyrical":
        fields |= {"position_tracking_error": t / 7, "heading_tracking_error": t / 9}
    if through is not None:
        fields["number_of_poses_remaining"] = len(through)
        if distribution in ("kilted", "lyrical"):
            fields["waypoint_statuses"] = [
                {"waypoint_index": index, "waypoint_pose": _stamped(0, frame, pose)}
                for index, pose in enumerate(through)
            ]
    action = "NavigateToPose" if through is None else "NavigateThroughPoses"
    message = {"goal_id": _uuid(goal_id), "feedback": fields}
    return build(f"nav2_msgs/action/{action}_FeedbackMessage", message, **options)


def send_goal_event(goal_id, pose=None, *, through=None, frame="map", event_type=1, **options):
    """An introspection event. Types 0 and 1 carry the request, 2 and 3 the response."""
    if through is None:
        action, goal = "NavigateToPose", {"pose": _stamped(0, frame, pose)}
    else:
        poses = [_stamped(0, frame, each) for each in through]
        nested = options.get("distribution") in ("kilted", "lyrical")
        action, goal = "NavigateThroughPoses", {"poses": {"goals": poses} if nested else poses}
    fields = {"info": {"event_type": event_type}}
    if event_type < 2:
        fields["request"] = [{"goal_id": _uuid(goal_id), "goal": goal}]
    else:
        fields["response"] = [{"accepted": True}]
    return build(f"nav2_msgs/action/{action}_SendGoal_Event", fields, **options)


def rosout(text, *, name="bt_navigator", t=0.0, **options):
    fields = {"stamp": _stamp(t), "level": 20, "name": name, "msg": text, "file": "a.cpp"}
    return build("rcl_interfaces/msg/Log", fields, **options)


def begin_navigating(x, y, *, start=(0.0, 0.0), through=None, **options):
    """The navigator's log line for a goal; `through` is the number of poses."""
    way = f"({start[0]:.2f}, {start[1]:.2f})" if through is None else f"through {through} poses"
    return rosout(f"Begin navigating from current location {way} to ({x:.2f}, {y:.2f})", **options)


def boolean(value, **options):
    return build("std_msgs/msg/Bool", {"data": value}, **options)


def empty(**options):
    return build("std_msgs/msg/Empty", {}, **options)


def counter(value, *, kind="UInt32", **options):
    return build(f"std_msgs/msg/{kind}", {"data": value}, **options)


def string(text, **options):
    return build("std_msgs/msg/String", {"data": text}, **options)


def twist(linear=0.0, angular=0.0, *, stamped=False, t=0.0, **options):
    fields = {"linear": {"x": linear}, "angular": {"z": angular}}
    if stamped:
        fields = {"header": _header(t, "base_link"), "twist": fields}
    return build("geometry_msgs/msg/Twist" + "Stamped" * stamped, fields, **options)


def scan(t, ranges, *, range_min=0.05, frame="laser", **options):
    fields = {"header": _header(t, frame), "range_min": range_min, "range_max": 12.0}
    return build("sensor_msgs/msg/LaserScan", fields | {"ranges": ranges}, **options)


def _pairs(pairs):
    for first, second, *rest in pairs:
        yield first, second, [_xyz(normal) for normal in (rest[0] if rest else [])]


def contacts(pairs, *, t=0.0, **options):
    """Gazebo Classic. Each pair is (body, body) or (body, body, [normal, ...])."""
    states = [
        {
            "info": f"time:{t}",
            "collision1_name": first,
            "collision2_name": second,
            "wrenches": [{"force": {"z": t}} for _ in normals],
            "contact_positions": [{"x": t} for _ in normals],
            "contact_normals": normals,
            "depths": [t / 1e6 for _ in normals],
        }
        for first, second, normals in _pairs(pairs)
    ]
    fields = {"header": _header(t, "world"), "states": states}
    return build("gazebo_msgs/msg/ContactsState", fields, **options)


def gz_contacts(pairs, *, t=0.0, **options):
    """ros_gz. The pairs are those of `contacts`."""
    rows = [
        {
            "collision1": {"id": 1, "name": first},
            "collision2": {"id": 2, "name": second},
            "positions": [{"x": t} for _ in normals or [None]],
            "normals": normals,
            "depths": [t / 1e6 for _ in normals],
            "wrenches": [{"body_1_name": {"data": first}} for _ in normals],
        }
        for first, second, normals in _pairs(pairs)
    ]
    fields = {"header": _header(t, ""), "contacts": rows}
    return build("ros_gz_interfaces/msg/Contacts", fields, **options)


def hazards(types, *, t=0.0, **options):
    """Create 3. Type 1 is a bump."""
    rows = [{"header": _header(t, "bump_left"), "type": each} for each in types]
    fields = {"header": _header(t, "base_link"), "detections": rows}
    return build("irobot_create_msgs/msg/HazardDetectionVector", fields, **options)


def kobuki(bumper, pressed, **options):
    fields = {"bumper": bumper, "state": int(pressed)}
    return build("kobuki_ros_interfaces/msg/BumperEvent", fields, **options)


def collision_monitor(action_type, polygon_name="", **options):
    fields = {"action_type": action_type, "polygon_name": polygon_name}
    return build("nav2_msgs/msg/CollisionMonitorState", fields, **options)


def footprint(corners, *, t=0.0, **options):
    fields = {"header": _header(t, "map"), "polygon": {"points": [_xyz(each) for each in corners]}}
    return build("geometry_msgs/msg/PolygonStamped", fields, **options)


def filter_info(kind, mask_topic, **options):
    """Kind 0 is a keepout filter, 1 and 2 are speed filters."""
    fields = {"type": kind, "filter_mask_topic": mask_topic}
    return build("nav2_msgs/msg/CostmapFilterInfo", fields, **options)


def tree_log(changes, **options):
    """Each change is (node, status before, status after)."""
    keys = "node_name", "previous_status", "current_status"
    rows = [dict(zip(keys, each, strict=True)) for each in changes]
    return build("nav2_msgs/msg/BehaviorTreeLog", {"event_log": rows}, **options)


def move_base_status(goals, *, t=0.0, **options):
    """Each goal is (id as text, actionlib's code, stamp), and may end with the status text."""
    rows = [
        {"goal_id": {"stamp": _stamp(stamp), "id": name}, "status": code, "text": "".join(text)}
        for name, code, stamp, *text in goals
    ]
    fields = {"header": _header(t, ""), "status_list": rows}
    return build("actionlib_msgs/msg/GoalStatusArray", fields, **options)


def move_base_goal(name, x, y, *, frame="/map", **options):
    fields = {"goal_id": {"id": name}, "goal": {"target_pose": _stamped(0, frame, (x, y))}}
    return build("move_base_msgs/msg/MoveBaseActionGoal", fields, **options)


def raw(messages, *, topic="/topic", encoding="cdr", first=0):
    """Built messages as one batch. Message number i arrives at (first + i) seconds."""
    channel = Channel(topic, messages[0][0], encoding="ros1" if encoding == "ros1" else "cdr")
    arrivals = [(first + index) * 10**9 for index in range(len(messages))]
    return RawMessages.join(channel, arrivals, [data for _, data in messages])


def decode(role, messages, *, topic="/topic", encoding="cdr", namespace="", cuts=(), **settings):
    """The observations in built messages, and how many were dropped. `cuts` ends batches."""
    decoder = Decoder(Settings(**settings), namespace, Deserializer())
    source = Source(topic, messages[0][0], role)
    found = []
    for start, end in pairwise(sorted({0, *cuts, len(messages)})):
        if messages[start:end]:
            batch = raw(messages[start:end], topic=topic, encoding=encoding, first=start)
            found += decoder.decode(source, batch)
    return found, decoder.dropped[topic]


def flatten(observations):
    """Observations as plain lists, one for each stream, whatever the batches were."""
    streams = {}
    for each in observations:
        if isinstance(each, Poses):
            key = (each.stream, each.frame, each.child)
            rows = np.column_stack([each.arrivals / 1e9, each.stamps_s, each.values]).tolist()
        elif isinstance(each, Feedback):
            key, rows = (
                each.goal_id,
                np.column_stack([each.arrivals / 1e9, each.recoveries]).tolist(),
            )
        else:
            key, rows = "events", [repr(each)]
        streams.setdefault(key, []).extend(rows)
    return streams
