"""Several simulators, each against one set of real trials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from navmetrics_ros.analysis.comparison import Comparison, compare
from navmetrics_ros.analysis.selection import grouped, simulator_labels
from navmetrics_ros.core.episode import Episode
from navmetrics_ros.summary.counting import common_radius
from navmetrics_ros.summary.episodes import Episodes


@dataclass(frozen=True)
class Simulators:
    """Each simulator's comparison with the robot, by its name."""

    comparisons: Mapping[str, Comparison]
    notes: tuple[str, ...]


def compare_simulators(
    sim: Sequence[Episode],
    real: Sequence[Episode],
    *,
    by: Sequence[str],
    names: tuple[str, str] = ("sim", "real"),
    measures: Sequence[str] = (),
    success_radius: float | None = None,
) -> Simulators:
    """Of the labels `by`, those that the real trials lack name the simulators."""
    sim, real = Episodes.of(sim), Episodes.of(real)
    labels = simulator_labels(sim, real, by)
    if success_radius is None:
        success_radius = common_radius(Episodes.joined([sim, real]), None)[0]
    comparisons = {
        name: compare(
            episodes,
            real,
            by=[label for label in by if label not in labels],
            names=(name, names[1]),
            measures=measures,
            success_radius=success_radius,
        )
        for name, episodes in grouped(sim, labels, names[0]).items()
    }
    notes = [
        note
        if note.startswith(f"{name}:") or all(note in x.notes for x in comparisons.values())
        else f"With {name}: {note}"
        for name, found in comparisons.items()
        for note in found.notes
    ]
    return Simulators(comparisons, tuple(dict.fromkeys(notes)))
