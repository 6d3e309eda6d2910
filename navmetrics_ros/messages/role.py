"""What a topic is read as. Everything about a role is declared once, beside its reader.

To add a role, add a module to this package that holds a reader and a `Role`:

    class HornReader(MessageReader):
        def read_one(self, arrival, data): ...

    HORN = Role("horn", {"std_msgs/msg/Empty": HornReader}, topics=("horn",))

No list needs editing: `topics.roles()` finds each `Role` at the top level of these modules. The
node, `eval` and `doctor` then read the topic, and `record` records it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from navmetrics_ros.core.settings import DEFAULTS, Settings
from navmetrics_ros.messages.reader import Reader


@dataclass(frozen=True, eq=False)
class Role:
    """Which topics serve, and how they are read. Names are relative to the robot's namespace."""

    name: str
    readers: Mapping[str, type[Reader]]
    """By message type, the conventional one first."""
    _: KW_ONLY
    other_reader: Callable[[str], type[Reader] | None] = lambda type_name: None
    max_bytes: int = 16 << 20
    """A larger message is dropped. This is a plan of 200,000 poses."""

    when: Callable[[Settings], bool] = lambda settings: True
    """Whether these settings call for the role at all."""
    topics: tuple[str, ...] = ()
    setting: str = ""
    """The setting that names its topics."""
    checks_type: bool = True
    """Whether to complain if the setting names a topic of another type."""
    search: Callable[[str, str, Settings], bool] | None = None
    """Whether another topic of a readable type serves, by its name (like /odom) and its type."""
    rank: Callable[[str], Any] | None = None
    """If given, a search takes only the name that sorts first."""
    is_sensor: bool = False
    """A search then passes over topics that may be another robot's."""

    announcement: str = ""
    """Begins the sentence that tells the user which topic was taken."""
    available: Any = None
    """The kind of `Available` to pass on when the topic exists, if its silence has a meaning."""
    is_counted: bool = False
    """Its events are counted, so a topic that cannot be read must not pass for a silent one."""
    is_border: bool = False
    """It may start or end an episode, so the node reads it at once."""

    subscribes_early: bool = False
    """Whether to subscribe with the conventional type before the topic exists."""
    reliable: bool = True
    """The QoS until a publisher shows. Drivers differ, and best effort matches any."""
    latched: Literal["usually", "if_offered", "never"] = "never"
    depth: int = 20_000

    record: Literal["usual_qos", "publisher_qos", "no"] = "usual_qos"
    """The publisher's QoS is for topics that some robots latch and others do not."""
    usual: tuple[str, ...] = ()
    """Names that a search would take, which `record` lists before they exist."""

    def reader(self, type_name: str) -> type[Reader] | None:
        """The reader of a topic of this type, if it can serve."""
        return self.readers.get(type_name) or self.other_reader(type_name)


def is_default(settings: Settings, name: str) -> bool:
    """Whether a setting was left alone. One that is given ends a search."""
    return bool(getattr(settings, name) == getattr(DEFAULTS, name))
