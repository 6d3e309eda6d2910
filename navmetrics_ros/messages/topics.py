"""Which topics matter, and as what."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any

from navmetrics_ros import messages
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.messages.robots import Topics, find_robots, own_sensors, own_topics
from navmetrics_ros.messages.role import Role, is_default
from navmetrics_ros.scoring.observations import Available, Signal

POSE_ROLES = ("odom", "tf", "ground_truth", "amcl_pose")
"""Any one of these says where the robot is."""


@cache
def roles() -> dict[str, Role]:
    """Every role that a module of this package declares, by name."""
    found: dict[str, Role] = {}
    for module in pkgutil.iter_modules(messages.__path__, f"{messages.__name__}."):
        for each in vars(import_module(module.name)).values():
            if isinstance(each, Role) and found.setdefault(each.name, each) is not each:
                raise ValueError(f"Two roles are called {each.name}.")
    return found


@dataclass(frozen=True)
class Source:
    """A topic to read, and what it is read as. One topic may serve in several roles."""

    topic: str
    type_name: str
    role: str

    @property
    def is_own(self) -> bool:
        """Whether it is one of navmetrics' own topics."""
        return any(each.startswith("navmetrics/") for each in roles()[self.role].topics)


def resolve(name: str, namespace: str) -> str:
    """The absolute name of a topic. `namespace` is empty or like /r1."""
    return name if name.startswith("/") else f"{namespace}/{name}"


def select_sources(
    topics: Iterable[tuple[str, str]], settings: Settings, namespace: str
) -> list[Source]:
    """Of the (topic, type) pairs that exist, those that tell about our robot."""
    existing = sorted(set(topics))
    present = {topic for topic, _ in existing}
    wanted = [(each.topic, each.role) for each in named_sources(settings, namespace)]
    if f"{namespace}/tf" not in present:
        wanted.append(("/tf", "tf"))
        if f"{namespace}/tf_static" not in present:
            wanted.append(("/tf_static", "tf_static"))
    wanted.append((f"{namespace}/rosout", "rosout"))
    if find_robots(existing, replace(settings, namespace="")) == [namespace]:
        # A node in the root namespace scores the only robot, but speaks where it was started.
        wanted += [(each.topic, each.role) for each in named_sources(settings, "") if each.is_own]
    wanted += _discovered(existing, settings, namespace)
    types: dict[str, list[str]] = {}
    for topic, type_name in existing:
        types.setdefault(topic, []).append(type_name)
    return [
        Source(topic, type_name, role)
        for topic, role in dict.fromkeys(wanted)
        for type_name in types.get(topic, ())
        if roles()[role].reader(type_name)
    ]


def named_sources(settings: Settings, namespace: str) -> list[Source]:
    """The topics that are known by name, each with its role's conventional type."""
    named = list(_configured(settings, namespace))
    named += [
        (resolve(name, namespace), role) for role in _wanted(settings) for name in role.topics
    ]
    return [Source(topic, next(iter(role.readers)), role.name) for topic, role in named]


def standard_sources(settings: Settings, namespace: str) -> list[Source]:
    """The sources whose type is fixed or conventional, so that one may subscribe to them early."""
    named = named_sources(settings, namespace)
    return [each for each in named if roles()[each.role].subscribes_early]


def usual_sources(settings: Settings, namespace: str) -> list[Source]:
    """The usual ones of the topics that a search would take, if they existed. They have no type."""
    return [
        Source(resolve(name, namespace), "", role.name)
        for role in _wanted(settings)
        for name in role.usual
        if role.search and any(role.search(f"/{name}", each, settings) for each in role.readers)
    ]


def wrong_types(topics: Topics, settings: Settings, namespace: str) -> dict[str, bool]:
    """A message for each topic that a setting names but cannot use, and whether it was given."""
    problems = {}
    for topic, role in _configured(settings, namespace):
        found = sorted({type_name for name, type_name in topics if name == topic})
        if role.checks_type and found and not any(map(role.reader, found)):
            problems[
                f"{topic} is not read, because its type is {' and '.join(found)}. Set "
                f"{role.setting} to a topic of one of these types: {', '.join(role.readers)}."
            ] = not is_default(settings, role.setting)
    return problems


def announcements(sources: Iterable[Source]) -> list[str]:
    """A sentence for each source that was found by a search, or that the user should see."""
    starts = [(roles()[each.role].announcement, each.topic) for each in sources]
    return [f"{start} {topic}." for start, topic in starts if start]


def availability(source: Source, arrival: int) -> Available | None:
    """What the existence of this source says, if its silence has a meaning."""
    what = roles()[source.role].available
    return Available(arrival, what) if what else None


def unreadable(source: Source, arrival: int, *, on: bool = True) -> Signal:
    """Says that a source in a counted role cannot be read, or can be after all."""
    kind: Any = f"unreadable_{roles()[source.role].available}"
    return Signal(arrival, kind, source.topic, on, held=True)


def _wanted(settings: Settings) -> list[Role]:
    return [role for role in roles().values() if role.when(settings)]


def _configured(settings: Settings, namespace: str) -> Iterator[tuple[str, Role]]:
    """Each topic that a setting names, by its absolute name."""
    for role in _wanted(settings):
        value = getattr(settings, role.setting, ())
        for name in filter(None, dict.fromkeys([value] if isinstance(value, str) else value)):
            yield resolve(name, namespace), role


def _discovered(existing: Topics, settings: Settings, namespace: str) -> Iterator[tuple[str, str]]:
    """Our robot's topics that are known by their type, or by what their name is like."""
    own = own_topics(existing, settings, namespace)
    sensors = own_sensors(own, settings, namespace)
    named = {topic for topic, _ in _configured(settings, namespace)}
    for role in _wanted(settings):
        names = [
            name
            for topic, type_name in (sensors if role.is_sensor else own)
            if role.search
            and role.reader(type_name)
            and role.search(name := topic.removeprefix(namespace), type_name, settings)
        ]
        for name in sorted(names, key=role.rank)[:1] if role.rank else names:
            if namespace + name not in named:
                yield namespace + name, role.name
