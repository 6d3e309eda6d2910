"""Choosing and grouping episodes by a label, or by a field of their record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

from navmetrics_ros.core.episode import Episode
from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.core.wording import listed, natural_order

_FIELDS = frozenset(each.name for each in fields(Episode)) - {"labels", "custom"}


def value_of(episode: Episode, key: str) -> object:
    """The label of this name, else the field, else the metric of the user's own, else None."""
    if key in episode.labels:
        return episode.labels[key]
    return getattr(episode, key) if key in _FIELDS else episode.custom.get(key)


def has_key(episodes: Sequence[Episode], key: str) -> bool:
    """Whether any episode has a value for it."""
    return any(value_of(episode, key) is not None for episode in episodes)


def require_labels(episodes: Sequence[Episode], labels: Sequence[str], name: str) -> None:
    """Refuse a label that no episode has, unless it is a field of the record."""
    for label in labels:
        if label not in _FIELDS and not has_key(episodes, label):
            present = sorted({key for episode in episodes for key in episode.labels})
            remedy = f"Use one of {listed(present, limit=8)}, or add" if present else "Add"
            raise NavmetricsError(
                f"No episode of {name} has the label {label!r}. {remedy} it when scoring, with "
                f"--label {label}=VALUE."
            )


def group_name(episode: Episode, labels: Sequence[str]) -> str:
    """The episode's values for these labels, as its group is called."""
    values = ((label, value_of(episode, label)) for label in labels)
    return " / ".join([f"(no {label})" if x is None else _text(x) for label, x in values])


def grouped(
    episodes: Sequence[Episode], labels: Sequence[str], name: str
) -> dict[str, list[Episode]]:
    """The episodes by `group_name`, in natural order."""
    require_labels(episodes, labels, name)
    groups = defaultdict(list)
    for episode in episodes:
        groups[group_name(episode, labels)].append(episode)
    return {group: groups[group] for group in sorted(groups, key=natural_order)}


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
    require_labels(episodes, keys, name)
    rows = [
        row
        for row, episode in enumerate(episodes)
        if all(
            any(_matches(value_of(episode, key), value) for value in values) == wanted
            for (key, wanted), values in tests.items()
        )
    ]
    if not rows:
        found = (f"{key} is {listed(grouped(episodes, [key], name), limit=8)}" for key in keys)
        raise NavmetricsError(
            f"No episode of {name} has {listed(conditions)}. There, {'; '.join(found)}."
        )
    return rows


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
