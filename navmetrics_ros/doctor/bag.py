"""Gathering the facts of a recording."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.doctor.facts import Facts
from navmetrics_ros.doctor.listener import Listener, remarks
from navmetrics_ros.doctor.tolerance import CHECKERS, CONTROLLER, TOLERANCE, goal_tolerances
from navmetrics_ros.messages.decoder import Decoder
from navmetrics_ros.messages.raw import RawMessages
from navmetrics_ros.messages.topics import availability, resolve, select_sources
from navmetrics_ros.scoring.observations import Observation
from navmetrics_ros.sources.bags.choosing import robots_in, topics_of
from navmetrics_ros.sources.bags.recording import Recording, open_recording
from navmetrics_ros.sources.bags.types import Deserializer

_PARAMETER_EVENTS = ("/parameter_events", "rcl_interfaces/msg/ParameterEvent")
_BATCH_BYTES = 1 << 20
"""The evaluator is asked about the last seconds of each batch, so they are kept short."""


def examine_bag(path: str | Path, settings: Settings) -> Facts:
    """Read the recording once. Raises NavmetricsError only if it cannot be opened."""
    with remarks() as logged, open_recording(path) as recording:
        robots = robots_in(recording, settings)
        if len(robots) == 1:
            settings = replace(settings, namespace=robots[0])
        facts = _read(recording, settings)
    return replace(facts, robots=robots, remarks=logged)


def _read(recording: Recording, settings: Settings) -> Facts:
    topics, deserialize = topics_of(recording), Deserializer()
    sources = select_sources(topics, settings, settings.namespace)
    witness, decoder = Listener(settings), Decoder(settings, settings.namespace, deserialize)
    controller = resolve(CONTROLLER, settings.namespace)
    parameters: dict[str, object] = {}
    found: list[Observation] = [each for source in sources if (each := availability(source, 0))]
    for batch in recording.batches(
        {_PARAMETER_EVENTS[0], *(source.topic for source in sources)}, batch_bytes=_BATCH_BYTES
    ):
        for raw in batch.messages:
            channel = raw.channel.topic, raw.channel.type_name
            if channel == _PARAMETER_EVENTS:
                parameters.update(_parameters(raw, controller, deserialize))
            for source in sources:
                if (source.topic, source.type_name) == channel:
                    found += decoder.decode(source, raw)
        witness.feed(found, batch.until)
        found = []
    return Facts(
        settings,
        topics,
        sources,
        witness.finish(),
        map_file=witness.map_file,
        tolerances_m=goal_tolerances(parameters),
        refusals=witness.refusals,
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
