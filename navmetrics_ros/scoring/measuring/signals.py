"""Counting collisions, takeovers and the like from signals."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from navmetrics_ros.scoring.observations import Signal
from navmetrics_ros.scoring.tracking.history import History

SAME_EVENT_S = 1.0


def _readings(history: History, kinds: Collection[str], start: int, end: int) -> list[Signal]:
    """Signals of these kinds up to `end`, from early enough to know the state at `start`."""
    found = []
    for (kind, _), log in history.signals.items():
        if kind in kinds:
            since = history.look_back(start)
            for signal in log.between(since, end, previous=True):
                if signal.arrival >= since:
                    found.append(signal)
                elif signal.on and signal.held:
                    found.append(replace(signal, arrival=since - 1))
    return found


def onsets(history: History, signals: list[Signal]) -> list[Signal]:
    """The first signal of each event. Signals under a second apart, on any sensors, are one."""
    firsts, last_s = [], -float("inf")
    held: set[str] = set()
    for signal in sorted(signals, key=lambda each: (each.arrival, each.sensor)):
        if not signal.on and signal.sensor not in held:
            continue
        now_s = history.clock.elapsed_at(signal.arrival)
        if signal.on and not held and now_s - last_s >= SAME_EVENT_S - 1e-6:
            firsts.append(signal)
        if signal.on and signal.held:
            held.add(signal.sensor)
        elif not signal.on:
            held.remove(signal.sensor)
        last_s = now_s
    return firsts


def events_begun(history: History, kind: str, start: int, end: int) -> list[Signal]:
    """The events that began after `start`. One that was under way belongs to what went before."""
    found = onsets(history, _readings(history, (kind,), start, end))
    return [signal for signal in found if signal.arrival > start]


def active_during(history: History, kinds: Collection[str], start: int, end: int) -> list[Signal]:
    """The signals after `start`, led by those that were being held then."""
    signals = _readings(history, kinds, start, end)
    before = {signal.sensor: signal for signal in signals if signal.arrival <= start}
    held = [replace(s, arrival=start) for s in before.values() if s.on and s.held]
    return held + [signal for signal in signals if signal.arrival > start]
