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
