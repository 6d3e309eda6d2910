"""Gathering the facts of a recording."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.listener import Listener, quiet_evaluator
from navmetrics_ros.doctor.tolerance import CHECKERS, CONTROLLER, TOLERANCE, goal_tolerances
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.topics import resolve, select_sources
from navmetrics_ros.sources.bags.choosing import robots_in, topics_of
from navmetrics_ros.sources.bags.observing import decode
from navmetrics_ros.sources.bags.recording import open_recording
from navmetrics_ros.sources.bags.types import Deserializer

_PARAMETER_EVENTS = ("/parameter_events", "rcl_interfaces/msg/ParameterEvent")
_BATCH_BYTES = 1 << 20
"""The evaluator is asked about the last seconds of each batch, so they are kept short."""


@quiet_evaluator()
def examine_bag(path: str | Path, settings: Settings) -> Facts:
    """Read the recording once. Raises NavmetricsError only if it cannot be opened."""
    warnings: list[str] = []
    parameters: dict[str, object] = {}
    with open_recording(path, warnings.append) as recording:
        robots, topics = robots_in(recording, settings), topics_of(recording)
        if len(robots) == 1:
            settings = replace(settings, namespace=robots[0])
        sources, listener = select_sources(topics, settings, settings.namespace), Listener(settings)
        controller, deserialize = resolve(CONTROLLER, settings.namespace), Deserializer()
        also = _PARAMETER_EVENTS[:1]
        for step in decode(recording, sources, settings, batch_bytes=_BATCH_BYTES, also=also):
            listener.feed(step.observations, step.until)
            for raw in step.messages:
                if (raw.channel.topic, raw.channel.type_name) == _PARAMETER_EVENTS:
                    parameters.update(_parameters(raw, controller, deserialize))
    return Facts(
        settings,
        topics,
        sources,
        listener.finish(),
        robots=robots,
        map_file=listener.map_file,
        tolerances_m=goal_tolerances(parameters),
        refusals=listener.refusals,
        warnings=warnings,
    )


def _parameters(
    raw: RawMessages, node: str, deserialize: Deserializer
) -> Iterator[tuple[str, object]]:
    """The values that one node's goal checkers were given, in order."""
    for data in map(raw.message, range(len(raw))):
        if TOLERANCE.encode() not in data and CHECKERS.encode() not in data:
            continue
        with suppress(NavmetricsError):  # Then the tolerance is inferred, as if unrecorded.
            event = deserialize(raw.channel, data)
            if event.node == node:
                for each in (*event.new_parameters, *event.changed_parameters):
                    yield each.name, each.value
