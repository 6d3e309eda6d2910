"""Message objects from a recording's bytes, through rosbags."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any, get_args

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.libraries import library
from navmetrics_ros.messages.raw import Channel
from navmetrics_ros.sources.bags.definitions import Distribution, definitions

MAX_DEFINITION_CHARACTERS = 200_000

_HEADER = "std_msgs/msg/Header"
_IDL_SEPARATOR = "=" * 80 + "\nIDL: "


class Deserializer:
    """Call it with a channel and a message's bytes to get the message.

    The recording's own definition is tried first, then the built-in ones of each distribution.
    Only the types in use are ever built, and rosbags is not imported until the first call.
    """

    def __init__(self) -> None:
        self._working: dict[Channel, Any] = {}

    def __call__(self, channel: Channel, data: bytes) -> Any:
        """Raises NavmetricsError if the type is unknown or no definition fits the bytes."""
        problem = "the recording holds no usable definition of that type"
        for store in self._stores(channel):
            read = store.deserialize_cdr if channel.encoding == "cdr" else store.deserialize_ros1
            try:
                message = read(data, channel.type_name)
            except Exception as error:  # Which kind rosbags raises depends on its release.
                problem = f"it is damaged or of another version ({error})"
            else:
                self._working[channel] = store
                return message
        raise NavmetricsError(f"Cannot read a {channel.type_name} on {channel.topic}: {problem}.")

    def _stores(self, channel: Channel) -> Iterator[Any]:
        if channel in self._working:
            yield self._working[channel]
        name = channel.type_name
        makers: list[Callable[[], Any]] = [partial(_recorded_store, name, channel.definition)]
        makers += [
            partial(_built_in_store, name, each, channel.encoding)
            for each in get_args(Distribution)
        ]
        if name not in definitions("jazzy"):
            makers.append(partial(standard_store, channel.encoding))
        for make in makers:
            store = make()
            if store is not None and name in store.fielddefs:
                yield store


def _nested_types(fields: Any) -> Iterator[str]:
    """The message types that rosbags' description of some fields refers to."""
    for _, (_, detail) in fields:
        inner = detail[0][1] if isinstance(detail[0], tuple) else detail
        if isinstance(inner, str):
            yield inner


def _store(type_name: str, parsed: dict[str, Any], texts: dict[str, str]) -> Any:
    """A type store with one type and those within it, from `parsed` or else from `texts`."""
    typesys = library("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.EMPTY)
    needed: dict[str, Any] = {}
    waiting = [type_name]
    while waiting:
        name = waiting.pop()
        if name not in needed and name not in store.fielddefs:
            known = parsed if name in parsed else typesys.get_types_from_msg(texts[name], name)
            needed[name] = known[name]
            waiting += _nested_types(needed[name][1])
    store.register(needed)
    return store


@cache
def _recorded_store(type_name: str, definition: str) -> Any:
    """None for a definition that is empty or incomplete, or that is a service's or an action's."""
    if not definition.strip() or len(definition) > MAX_DEFINITION_CHARACTERS:
        return None
    typesys = library("rosbags.typesys")
    with suppress(Exception):
        parsed = {}
        if definition.startswith(_IDL_SEPARATOR):
            for section in definition.split(_IDL_SEPARATOR)[1:]:
                parsed.update(typesys.get_types_from_idl(section.partition("\n")[2]))
        else:
            parsed = typesys.get_types_from_msg(definition, type_name)
        return _store(type_name, parsed, {})
    return None


@cache
def _built_in_store(type_name: str, distribution: Distribution, encoding: str) -> Any:
    texts = definitions(distribution)
    if encoding == "ros1":
        texts[_HEADER] = f"uint32 seq\n{texts[_HEADER]}"
    return _store(type_name, {}, texts) if type_name in texts else None


@cache
def standard_store(encoding: str) -> Any:
    """All of ROS's common interfaces, which take a while to load."""
    typesys = library("rosbags.typesys")
    stores = typesys.Stores
    return typesys.get_typestore(stores.ROS2_JAZZY if encoding == "cdr" else stores.ROS1_NOETIC)
