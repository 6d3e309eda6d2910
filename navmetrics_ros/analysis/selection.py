"""Choosing and grouping episodes by a label, or by a field of their record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import listed, natural_order
from navmetrics_ros.summary.episodes import Episodes, rows_by

_FIELDS = frozenset(each.name for each in fields(Episode)) - {"labels", "custom"}


def value_of(episode: Episode, key: str) -> object:
    """The label of this name, else the field, else the metric of the user's own, else None."""
    if key in episode.labels:
        return episode.labels[key]
    return getattr(episode, key) if key in _FIELDS else episode.custom.get(key)


def has_value(episode: Episode, key: str) -> bool:
    """Whether `value_of` finds one."""
    return value_of(episode, key) is not None


def has_key(episodes: Episodes, key: str) -> bool:
    """Whether any episode has a value for it."""
    return bool(episodes.mask(has_value, key).any())


def label_keys(episodes: Episodes) -> set[str]:
    """The labels that any episode has."""
    return {key for keys in episodes.tally(_label_keys) for key in keys}


def label_pairs(episodes: Episodes) -> set[tuple[str, str]]:
    """Each label with each of its values."""
    keys = label_keys(episodes)
    return {(key, x) for key in keys for x in episodes.tally(label_of, key) if x is not None}


def label_of(episode: Episode, key: str) -> str | None:
    """One label's value, if the episode has it."""
    return episode.labels.get(key)


def _label_keys(episode: Episode) -> tuple[str, ...]:
    return tuple(episode.labels)


def require_labels(episodes: Episodes, labels: Sequence[str], name: str) -> None:
    """Refuse a label that no episode has, unless it is a field of the record."""
    for label in labels:
        if label not in _FIELDS and not has_key(episodes, label):
            present = sorted(label_keys(episodes))
            remedy = f"Use one of {listed(present, limit=8)}, or add" if present else "Add"
            raise NavmetricsError(
                f"No episode of {name} has the label {label!r}. {remedy} it when scoring, with "
                f"--label {label}=VALUE."
            )


def group_name(episode: Episode, labels: Sequence[str]) -> str:
    """The episode's values for these labels, as its group is called."""
    values = ((label, value_of(episode, label)) for label in labels)
    return " / ".join([f"(no {label})" if x is None else _text(x) for label, x in values])


def group_names(episodes: Episodes, labels: Sequence[str]) -> list[str]:
    """`group_name` of each."""
    return episodes.values(group_name, tuple(labels)).tolist() if labels else [""] * len(episodes)


def grouped(episodes: Episodes, labels: Sequence[str], name: str) -> dict[str, Episodes]:
    """The episodes by `group_name`, in natural order."""
    require_labels(episodes, labels, name)
    rows = rows_by(group_names(episodes, labels))
    return {group: episodes.take(rows[group]) for group in sorted(rows, key=natural_order)}


def simulator_labels(sim: Episodes, real: Episodes, by: Sequence[str]) -> list[str]:
    """The labels that tell simulators apart: only simulation has them, with several values."""
    labels = [label for label in by if has_key(sim, label) and not has_key(real, label)]
    return labels if labels and len(grouped(sim, labels, "sim")) > 1 else []


def rows_where(episodes: Sequence[Episode], conditions: Sequence[str], name: str) -> list[int]:
    """The places of the episodes that meet every KEY=VALUE and KEY!=VALUE. There must be some.

    Of several values for one key, any will do.
    """
    tests: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for condition in conditions:
        key, equals, value = (part.strip() for part in condition.partition("="))
        if not (equals and key.rstrip("!")):
            raise NavmetricsError(f"--where {condition} is not KEY=VALUE or KEY!=VALUE.")
        tests[key.rstrip("! "), not key.endswith("!")].append(value)
    keys = list(dict.fromkeys(key for key, _ in tests))
    require_labels(episodes := Episodes.of(episodes), keys, name)
    met = [
        episodes.mask(_has_any, key, tuple(values)) == wanted
        for (key, wanted), values in tests.items()
    ]
    rows: list[int] = np.flatnonzero(np.all(met, axis=0)).tolist()
    if not rows:
        found = (f"{key} is {listed(grouped(episodes, [key], name), limit=8)}" for key in keys)
        raise NavmetricsError(
            f"No episode of {name} has {listed(conditions)}. There, {'; '.join(found)}."
        )
    return rows


def _has_any(episode: Episode, key: str, wanted: Sequence[str]) -> bool:
    return any(_matches(value_of(episode, key), each) for each in wanted)


def _matches(value: object, wanted: str) -> bool:
    if isinstance(value, tuple):
        return wanted in value
    if isinstance(value, str):
        return value == wanted
    if value is None or isinstance(value, bool):
        return _text(value) == wanted.lower()
    try:
        return value == float(wanted)
    except ValueError:
        return False


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(map(str, value)) or "none"
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )
