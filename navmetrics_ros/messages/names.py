"""What the names of topics and of simulated bodies say."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CONTACT = _set(
    "bump bumps bumped bumper bumpers collision collisions collided contact contacts crash crashed"
)
_NOT_CONTACT = _set(
    # Avoidance.
    "monitor detector avoid avoidance avoiding prevention free warn warning warnings alert risk "
    "imminent predicted prediction possible potential near ahead zone check checker checking "
    "distance range probability cost virtual stop "
    # Switches and other facts about a sensor.
    "enable enabled disable disabled toggle mode reset clear cleared ignore override bypass cmd "
    "set no not ok ready heartbeat connected error fault led threshold sensitivity time duration "
    "id type "
    # Contact that is meant.
    "charge charger charging dock docked docking battery foot feet ground floor gripper finger self"
)
_READING = _set(
    "state states status event events count counter pressed hit triggered detected data raw "
    "left right front rear back center centre middle side"
)
_TRUTH = re.compile(r"truth|p3d|mocap|vicon|optitrack|qualisys|vrpn", re.IGNORECASE)
_NOT_ODOMETRY = _set(
    "gps gnss navsat rtk fix utm plan planned path trajectory goal target reference ref setpoint "
    "desired predicted cmd"
)
_BUMPER = _set("bump bumps bumper bumpers")
_NO_SWITCH = _NOT_CONTACT | _set(
    "header layout stamp timestamp seq sequence index count counter num number light signal "
    "voltage temperature cliff drop"
)
_PRESSED = _set("pressed hit triggered bumped state states")
_BY_HAND = _set(
    "joy joystick gamepad xbox teleop teleoperation remote rc key keyboard manual marker"
)
_NOT_BY_HAND = _set(
    "nav navigation auto autonomous autonomy planner assisted feedback odom measured limit max"
)
_MASK = _set("keepout mask filter zone zones nogo forbidden prohibited restricted")
_FILLER = _set("link collision geom body model mesh plane surface tile tiles box")


def words(name: str) -> list[str]:
    """The words of a name in snake or camel case, in lower case and without numbers."""
    return [word.lower() for word in _WORD.findall(name)]


def is_truth_name(topic: str) -> bool:
    """Whether a topic is named like a simulator's or a motion capture system's true pose."""
    return bool(_TRUTH.search(topic) or {"gt", "true"} & set(words(topic)))


def is_odometry_name(topic: str) -> bool:
    """Whether an Odometry topic may be odometry, and not ground truth, a GPS fix or a plan."""
    return not (is_truth_name(topic) or _NOT_ODOMETRY & set(words(topic)))


def is_contact_name(topic: str) -> bool:
    """Whether a topic is plainly a contact sensor, like front_bumper or bumper/left."""
    parent, last = (set(words(part)) for part in f"/{topic}".split("/")[-2:])
    if (parent | last) & _NOT_CONTACT:
        return False
    return bool(last & _CONTACT or (parent & _CONTACT and last <= _READING))


def is_bumper_name(topic: str) -> bool:
    """Whether a topic is a contact sensor, and a bumper at that."""
    return is_contact_name(topic) and bool(_BUMPER & set(words(topic)))


@lru_cache(maxsize=256)
def switch_fields(names: tuple[str, ...]) -> list[str]:
    """Of a bumper message's fields, those that may say that it is pressed.

    Constants, which ROS writes in capitals, do not, nor do ids, stamps and light sensors.
    """
    fields = [
        name
        for name in names
        if not (name.startswith("_") or name.isupper() or _NO_SWITCH & set(words(name)))
    ]
    return [name for name in fields if _PRESSED & set(words(name))] or fields


def is_teleop_name(topic: str) -> bool:
    """Whether a velocity topic is named like a joystick, teleop or remote control."""
    found = set(words(topic))
    return bool(found & _BY_HAND and not found & _NOT_BY_HAND)


def is_mask_name(topic: str) -> bool:
    """Whether a grid may be the mask of a costmap filter. A costmap's own layers are not."""
    is_layer = any(part.endswith("_costmap") for part in topic.split("/")[:-1])
    return not is_layer and (is_keepout_name(topic) or bool(_MASK & set(words(topic))))


def is_keepout_name(topic: str) -> bool:
    """Whether a mask's own name says that it is a keepout filter's."""
    return "keepout" in "".join(words(topic.rpartition("/")[2]))


def laser_rank(topic: str) -> tuple[bool, bool, int, str]:
    """Sorts a robot's scans: a real laser before a camera's, the front before the rear."""
    found = set(words(topic))
    is_made = bool(found & {"camera", "depth", "virtual", "sonar", "ultrasonic", "ir"})
    return is_made, bool(found & {"rear", "back"}), len(topic), topic


def same_model(first: str, second: str) -> bool:
    """Whether two bodies, each named model::link::collision, belong to one model."""
    model, separator, _ = first.partition("::")
    return bool(model and separator) and second.startswith(model + separator)


@lru_cache(maxsize=1024)
def floor_by_name(body: str, floor_names: tuple[str, ...]) -> Literal["yes", "maybe", "no"]:
    """Whether a body, named model::link::collision, is the floor.

    The innermost part that says something decides, and in it the last word: ground_plane and
    office::kitchen_floor are floors, but second_floor_office and floor_2::wall are not.
    floor_lamp and floor_concrete may be, as may any part of a model that is called floor.
    """
    answer: Literal["maybe", "no"] = "no"
    for name in floor_names:
        wanted = words(name)
        filler = _FILLER.difference(wanted)
        parts = [
            [word for word in words(part) if len(word) > 1 and word not in filler]
            for part in body.split("::")
        ]
        wanted = [word for word in wanted if len(word) > 1]
        inner = next((part for part in reversed(parts) if part), [])
        if name and (body == name or (body.startswith(f"{name}::") and "::" in name)):
            return "yes"
        if not wanted or ({"wall", "walls"} & set(inner)) - set(wanted):
            continue
        if inner[-len(wanted) :] == wanted:
            return "yes"
        if inner[: len(wanted)] == wanted or wanted in parts:
            answer = "maybe"
    return answer
